"""Finds a thing by its name, with OWL-ViT (Minderer et al. 2022)."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from attnframe import hub_file, keep_loaded, resample, torch_threads

OWL, OWL_REVISION = "google/owlvit-base-patch32", "cbc355fb364588351c5d51c7f74465e8e7ec6f72"
_FILES = ("model.safetensors", "config.json", "vocab.json", "merges.txt", "tokenizer_config.json")
_INPUT_SIZE = (768, 768)
_MEAN = np.array([0.48145466, 0.4578275, 0.40821073], np.float32)
_SD = np.array([0.26862954, 0.26130258, 0.27577711], np.float32)
_MOST_TOKENS = 16


def detector_files() -> list[Path]:
    return [hub_file(OWL, name, revision=OWL_REVISION) for name in _FILES]


def detect(rgb: NDArray[np.uint8], words: str, device: str) -> tuple[NDArray[Any], NDArray[Any]]:
    """Boxes as `match_of_boxes` takes them, and how surely each holds the thing, from 0 to 1."""
    import torch

    network, tokenizer = _detector(device, *detector_files())
    text = tokenizer([words], padding="max_length", max_length=_MOST_TOKENS, truncation=True, return_tensors="pt")
    pixels = torch.from_numpy((resample(rgb, _INPUT_SIZE) / np.float32(255) - _MEAN) / _SD).permute(2, 0, 1)[None]
    with torch_threads(1), torch.inference_mode():
        found = network(pixel_values=pixels.to(device), **text.to(device))
    return found.pred_boxes[0].cpu().numpy(), found.logits[0, :, 0].sigmoid().cpu().numpy()


@keep_loaded
def _detector(device: str, weights: Path, config: Path, *vocabulary: Path) -> tuple[Any, Any]:
    from safetensors.torch import load_file
    from transformers import CLIPTokenizer, OwlViTConfig, OwlViTForObjectDetection
    from transformers.utils import logging

    logging.disable_progress_bar()
    # The positions' numbers are no weights, and transformers would print a report about them.
    state = {name: values for name, values in load_file(weights).items() if not name.endswith("position_ids")}
    network: Any = OwlViTForObjectDetection.from_pretrained(
        None, config=OwlViTConfig.from_json_file(config), state_dict=state
    )
    return network.eval().to(device), CLIPTokenizer.from_pretrained(vocabulary[0].parent, local_files_only=True)

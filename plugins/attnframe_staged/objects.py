"""Objects of COCO's 80 kinds, found by DETR (Carion et al. 2020) or Mask R-CNN (He et al. 2017)."""

import functools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import pydantic
from numpy.typing import NDArray

from attnframe import Frame, Map, View, hub_file, keep_loaded, url_file
from attnframe_staged import networks
from attnframe_staged.networks import DownloadedFeature, InputSide, Score
from attnframe_staged.regions import Region, ellipses, paint

DETR, DETR_REVISION = "facebook/detr-resnet-50", "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b"
MASK_RCNN_URL = "https://download.pytorch.org/models/maskrcnn_resnet50_fpn_coco-bf2d0c1e.pth"
MASK_RCNN_SHA256 = "bf2d0c1efbc936eeee2bc95a48e80ebc86b891f61b0106485937fc29f9315fc0"
SMALL_OBJECT_SHARE = 0.01


class Objects(DownloadedFeature):
    """The region of each person, animal, vehicle or everyday thing. Empty if there is none.

    A region that covers a share a of the image has the height (0.01 / a)^area_power, and at most 1.
    """

    name = "objects"
    reads_conditions = ()

    network: Literal["detr", "mask_rcnn"] = "detr"
    """`detr` gives boxes, drawn as ellipses. `mask_rcnn`, the paper's, gives masks."""
    min_score: Score = 0.7
    """The confidence that an object needs."""
    area_power: Annotated[float, pydantic.Field(ge=0, le=2)] = 0.5
    """How much a large region is lowered, so that a table does not flood the map. 0 makes all equal."""
    long_side_px: InputSide = 640
    """The image is scaled to this before the search."""

    def files(self, view: View) -> list[Path]:
        if self.network == "mask_rcnn":
            return [self.weights or url_file(MASK_RCNN_URL, MASK_RCNN_SHA256, advice=networks.WITH_HUB)]
        from_hub = functools.partial(hub_file, DETR, revision=DETR_REVISION, advice=networks.WITHOUT_HUB)
        return [self.weights or from_hub("model.safetensors"), from_hub("config.json")]

    def compute(self, frame: Frame) -> Map:
        picture = networks.scaled_picture(frame, self.long_side_px)
        load, find = (_detr, detr_masks) if self.network == "detr" else (_mask_rcnn, mask_rcnn_masks)
        network = load(*self.files(frame.view), frame.view.device)
        with networks.serial_inference():
            masks = find(network, picture, self.min_score, frame.view.device)
        return paint(by_area(masks, self.area_power), picture.shape)


def by_area(masks: Iterable[NDArray[Any]], power: float) -> Iterator[Region]:
    for mask in masks:
        share = np.count_nonzero(mask) / mask.size
        yield mask, (SMALL_OBJECT_SHARE / max(share, SMALL_OBJECT_SHARE)) ** power


def detr_masks(network: Any, picture: NDArray[np.uint8], min_score: float, device: str) -> Iterable[NDArray[Any]]:
    found = network(networks.as_batch(picture, device))
    # The last class is "no object".
    scores = found.logits[0].softmax(-1)[:, :-1].amax(-1)
    centers, sizes = np.hsplit(found.pred_boxes[0, scores >= min_score].cpu().numpy(), 2)
    height, width = picture.shape[:2]
    boxes = np.hstack([centers - sizes / 2, centers + sizes / 2]) * [width, height, width, height]
    return ellipses(boxes, picture.shape)


def mask_rcnn_masks(network: Any, picture: NDArray[np.uint8], min_score: float, device: str) -> Iterable[NDArray[Any]]:
    # It would otherwise scale the picture again, to its own fixed size.
    network.transform.min_size, network.transform.max_size = (min(picture.shape[:2]),), max(picture.shape[:2])
    (found,) = network(networks.as_batch(picture, device, standardize=False))
    return (found["masks"][found["scores"] >= min_score, 0] > 0.5).cpu().numpy()


@keep_loaded
def _detr(weights: Path, config: Path, device: str) -> Any:
    from safetensors.torch import load_file
    from transformers import DetrConfig, DetrForObjectDetection
    from transformers.utils import logging

    logging.disable_progress_bar()
    with networks.loading(weights, "DETR"):
        # Frozen batch norms have no counters, and transformers would print a report about them.
        state = {key: value for key, value in load_file(weights).items() if "num_batches_tracked" not in key}
        loaded: Any = DetrForObjectDetection.from_pretrained(
            None, config=DetrConfig.from_json_file(config), state_dict=state, output_loading_info=True
        )
        network, report = loaded
        if report["missing_keys"]:
            raise KeyError(report["missing_keys"])
    return networks.prepared(network, device)


@keep_loaded
def _mask_rcnn(weights: Path, device: str) -> Any:
    import torch
    from torchvision.models.detection import maskrcnn_resnet50_fpn

    network = maskrcnn_resnet50_fpn(weights=None, weights_backbone=None)
    for layer in network.modules():
        # These weights were trained with frozen batch norms that add nothing to the variance.
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.eps = torch.finfo(torch.float32).tiny
    with networks.loading(weights, "Mask R-CNN"):
        network.load_state_dict(networks.checkpoint(weights, MASK_RCNN_SHA256))
    return networks.prepared(network, device)

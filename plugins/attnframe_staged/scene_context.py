"""The second stage of a viewing: the parts of the image that tell what kind of scene it is."""

from pathlib import Path
from typing import Any, Literal

import numpy as np

from attnframe import Frame, Map, View, hub_file, keep_loaded, resample, url_file
from attnframe_staged import networks

IMAGENET, IMAGENET_REVISION = "timm/resnet18.a1_in1k", "491b427b45c94c7fb0e78b5474cc919aff584bbf"
PLACES365_URL = "http://places2.csail.mit.edu/models_places365/wideresnet18_places365.pth.tar"
PLACES365_SHA256 = "f00745d59b9dd703863a5db3d9e28b63688397668cf73d9bffc13f1561dcb1c6"
INPUT_SIZE = (224, 224)


class SceneContext(networks.DownloadedFeature):
    """The class activation map of the class that a network sees in the image (section 2.2 of the staged paper).

    M = Σₖ max(wₖ, 0)·fₖ, where fₖ are the channels of the last convolutional layer and wₖ their weights for the
    top class (Zhou et al. 2016). Its minimum is subtracted.
    """

    name = "scene_context"
    reads_conditions = ()

    network: Literal["imagenet", "places365"] = "imagenet"
    """A ResNet-18 that knows ImageNet's 1,000 classes, or the paper's wide one that knows 365 kinds of place."""

    def files(self, view: View) -> list[Path]:
        if self.network == "places365":
            return [self.weights or url_file(PLACES365_URL, PLACES365_SHA256, advice=networks.WITH_HUB)]
        return [
            self.weights
            or hub_file(IMAGENET, "model.safetensors", revision=IMAGENET_REVISION, advice=networks.WITHOUT_HUB)
        ]

    def compute(self, frame: Frame) -> Map:
        picture = resample(frame.full, INPUT_SIZE)
        # On one flat colour the network responds only to its own padding, in the corners.
        if (picture == picture[0, 0]).all():
            return np.zeros((1, 1), np.float32)
        (weights,) = self.files(frame.view)
        body, classifier = resnet(self.network, weights, frame.view.device)
        with networks.serial_inference():
            channels = body(networks.as_batch(picture, frame.view.device))[0]
            top_class = classifier(channels.mean((1, 2))).argmax()
            activation = (classifier.weight[top_class].clamp(min=0)[:, None, None] * channels).sum(0)
            return (activation - activation.min()).cpu().numpy()


@keep_loaded
def resnet(kind: str, weights: Path, device: str) -> tuple[Any, Any]:
    """The convolutional layers, and the linear one that classifies their means."""
    import torch
    from safetensors.torch import load_file
    from torchvision.models import resnet18

    network = resnet18(num_classes=365 if kind == "places365" else 1000)
    with networks.loading(weights, f"the {kind} ResNet-18"):
        if kind == "places365":
            # "Wide" means this alone. With the pooling left in, the weights load and the network is wrong.
            network.maxpool = torch.nn.Identity()
            state = networks.checkpoint(weights, PLACES365_SHA256)["state_dict"]
        else:
            state = load_file(weights)
        network.load_state_dict({key.removeprefix("module."): value for key, value in state.items()})
    *body, _, classifier = networks.prepared(network, device).children()
    return torch.nn.Sequential(*body), classifier

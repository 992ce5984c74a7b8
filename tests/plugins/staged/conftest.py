import numpy as np
import pytest
from PIL import Image


@pytest.fixture(scope="session")
def photo(portrait):
    return np.asarray(Image.open(portrait).convert("RGB"))


@pytest.fixture(scope="session")
def places365(tmp_path_factory):
    """An untrained network in the format of the released checkpoint, whose own host is often down."""
    import torch
    from torchvision.models import resnet18

    torch.manual_seed(0)
    state = {f"module.{name}": values for name, values in resnet18(num_classes=365).state_dict().items()}
    path = tmp_path_factory.mktemp("weights") / "wideresnet18_places365.pth.tar"
    torch.save({"arch": "wideresnet18", "state_dict": state}, path)
    return path

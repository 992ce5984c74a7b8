import pytest

from attnframe import UsageError
from attnframe.support.devices import check_device

pytestmark = pytest.mark.slow


def test_a_card_that_is_listed_but_cannot_compute_is_refused_at_once(monkeypatch):
    import torch

    def ones(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device\nFor debugging...")

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch, "ones", ones)
    with pytest.raises(UsageError, match=r"cannot compute on 'cuda': .*no kernel image.*device\. Install"):
        check_device("cuda")


def test_mps_says_why_it_is_not_there(monkeypatch):
    import torch

    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    with pytest.raises(UsageError, match="needs a Mac"):
        check_device("mps")

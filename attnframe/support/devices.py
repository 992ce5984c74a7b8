"""The devices that a run can ask for."""

import re

from attnframe.support.errors import UsageError


def check_device(device: str) -> None:
    if device == "cpu":
        return
    if not (match := re.fullmatch(r"cuda(?::(\d+))?", device)):
        raise UsageError(f"Unknown device '{device}'. Use cpu, cuda or cuda:N.")
    import torch

    if int(match[1] or 0) >= (count := torch.cuda.device_count()):
        raise UsageError(f"The device '{device}' is not there: PyTorch sees {count} CUDA devices. Use --device cpu.")

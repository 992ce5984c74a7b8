"""The devices that a run can ask for, and PyTorch's share of the cores."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from attnframe.support.errors import UsageError
from attnframe.support.threads import spare_cores


def check_device(device: str) -> None:
    """Computes on it once, since PyTorch also lists cards for which it has no kernels."""
    if device == "cpu":
        return
    if not (match := re.fullmatch(r"cuda(?::(\d+))?|mps", device)):
        raise UsageError(f"Unknown device '{device}'. Use cpu, cuda, cuda:N or mps.")
    import torch

    if device == "mps" and not torch.backends.mps.is_available():
        raise UsageError("The device 'mps' is not there: it needs a Mac with Apple's GPU. Use --device cpu.")
    if device != "mps" and int(match[1] or 0) >= (count := torch.cuda.device_count()):
        raise UsageError(f"The device '{device}' is not there: PyTorch sees {count} CUDA devices. Use --device cpu.")
    try:
        torch.fft.rfft(torch.ones(4, device=device).exp()).abs().sum().item()
    except Exception as error:  # Each backend has errors of its own.
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise UsageError(
            f"PyTorch {torch.__version__} cannot compute on '{device}': {cause}. "
            "Install a build of PyTorch that supports this device, or use --device cpu."
        ) from error


@contextmanager
def torch_threads(most: int | None = None) -> Iterator[None]:
    """Holds PyTorch to so many threads. Unset: to this process's share of the cores."""
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(min(most or spare_cores(), before))
    try:
        yield
    finally:
        torch.set_num_threads(before)

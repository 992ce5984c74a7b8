"""Finds the weights of pretrained networks. A copy on this machine comes first, so a warm run needs no network."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from attnframe.support.errors import AttnframeError
from attnframe.support.files import cache_dir
from attnframe.support.progress import download_bar

_DAY_S = 86_400


class WeightsError(AttnframeError):
    """A network's weights cannot be had. No other network stands in for it."""


def hub_file(repository: str, filename: str, *, revision: str | None = None, advice: str = "") -> Path:
    """A file of a model on the Hugging Face hub, downloaded on first use. `advice` ends the error if that fails.

    Give the commit's hash as `revision`, so that every machine gets the same weights whatever is uploaded later.
    """
    by_hand = cache_dir() / "weights" / repository / filename
    if by_hand.is_file():
        return by_hand

    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

    # The variable is read on import, which the caller's program may have done already.
    constants.HF_HUB_DISABLE_TELEMETRY = True
    # Set to years, as it is for slow mirrors, it overflows the client's timer.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _DAY_S)
    if isinstance(cached := try_to_load_from_cache(repository, filename, revision=revision), str):
        return Path(cached)
    try:
        return Path(hf_hub_download(repository, filename, revision=revision, tqdm_class=download_bar(repository)))
    except Exception as error:  # The client's errors have no common base, and differ between its versions.
        raise _unavailable(f"https://huggingface.co/{repository}", by_hand, error, advice) from error


def hub_revisions(paths: Iterable[Path]) -> dict[str, str]:
    """The revision of each model on the hub that any of these files came from."""
    found = (re.search(r"/models--([^/]+)/snapshots/(\w+)/", path.as_posix()) for path in paths)
    return {match[1].replace("--", "/"): match[2] for match in found if match}


def url_file(url: str, sha256: str, *, advice: str = "") -> Path:
    """The file at an address, downloaded on first use and kept only if it has this hash."""
    path = cache_dir() / "weights" / url.rpartition("/")[2]
    if path.is_file():
        return path

    import pooch

    bar = download_bar(path.name)
    # A bar without a total cannot say whether it is true.
    shown = bar(total=1) if bar else True
    try:
        return Path(pooch.retrieve(url, f"sha256:{sha256}", fname=path.name, path=path.parent, progressbar=shown))
    except (OSError, ValueError) as error:
        raise _unavailable(url, path, error, advice) from error


def _unavailable(source: str, path: Path, error: Exception, advice: str) -> WeightsError:
    cause = str(error).strip().partition("\n")[0].rstrip(".")
    return WeightsError(
        f"Could not download {path.name} from {source}: {cause}. Check the connection and run again, "
        f"or fetch the file by hand and put it in {path.parent}. {advice}".strip()
    )

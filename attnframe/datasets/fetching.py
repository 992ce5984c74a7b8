"""Downloads the files of a data set. Each takes its place only once it is whole and verified."""

import functools
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pooch

from attnframe.datasets.reader import DatasetReader, Download
from attnframe.stimuli import Stimulus
from attnframe.support import progress
from attnframe.support.errors import InputError
from attnframe.support.files import atomic_write

CONNECTIONS = 4


def fetch(reader: DatasetReader, root: Path) -> int:
    """Get whatever `root` lacks, verify the rest, and return the number of files that were downloaded."""
    pooch.get_logger().setLevel("WARNING")
    downloads, fetched = reader.downloads(), 0
    with ThreadPoolExecutor(CONNECTIONS) as pool, progress.bar(f"Fetching {reader.name}", len(downloads)) as bar:
        for is_new in pool.map(functools.partial(_fetch_file, root), downloads):
            fetched += is_new
            if bar:
                bar.advance()
    return fetched


def _fetch_file(root: Path, download: Download) -> bool:
    path = root / download.path
    if path.exists():
        if not _is_intact(path, download):
            raise InputError(f"{path} differs from the published file. Move it away, or fetch to another --root.")
        return False
    try:
        with atomic_write(path) as partial:
            pooch.retrieve(download.url, None, partial.name, partial.parent)
            if not _is_intact(partial, download):
                raise OSError("what arrived is cut off, or is not the published file")
    except OSError as error:
        raise InputError(
            f"{download.path} could not be downloaded from {download.url}: {error}. Nothing of it was kept. "
            f"Run the command again, or put the file at {path}."
        ) from error
    return True


def _is_intact(path: Path, download: Download) -> bool:
    if download.checksum:
        algorithm, _, expected = download.checksum.partition(":")
        return bool(pooch.file_hash(str(path), algorithm) == expected.lower())
    try:
        return all(True for _ in Stimulus.of(path).frames())
    except InputError:
        return False

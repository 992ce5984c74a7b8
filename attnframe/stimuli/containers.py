"""Tells a cut-off video from a whole one by the lengths that its container declares.

A decoder cannot: it ends quietly either way, and frame counts and durations are often wrong in whole files.
"""

from __future__ import annotations

from pathlib import Path
from typing import BinaryIO

_MP4_BOXES = (
    b"ftyp",
    b"moov",
    b"mdat",
    b"moof",
    b"free",
    b"skip",
    b"wide",
    b"sidx",
    b"styp",
    b"uuid",
    b"meta",
    b"mfra",
)
_MATROSKA = b"\x1a\x45\xdf\xa3"
_TRANSPORT_PACKET = 188


def is_cut_off(path: Path) -> bool:
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(_TRANSPORT_PACKET + 1)
        file.seek(0)
        if head.startswith(_MATROSKA):
            return _matroska_end(file) > size
        if head[:1] == head[_TRANSPORT_PACKET:] == b"G":
            return size % _TRANSPORT_PACKET != 0
        end = 0
        while end < size and (length := _chunk_length(file, end)):
            end += length
        return end > size


def _chunk_length(file: BinaryIO, start: int) -> int:
    """The length of the MP4 box or AVI chunk there, or 0 if there is none or it runs to the end of the file."""
    file.seek(start)
    head = file.read(16)
    if head[:4] == b"RIFF":
        length = int.from_bytes(head[4:8], "little")
        return 0 if length in (0, 0xFFFFFFFF) else length + 8
    if head[4:8] in _MP4_BOXES:
        length = int.from_bytes(head[:4], "big")
        return int.from_bytes(head[8:], "big") if length == 1 else length
    return 0


def _matroska_end(file: BinaryIO) -> int:
    """Steps over the header and the segment. A live recording gives its segment no length, so there it steps inside."""
    end = 0
    while (name := _variable_integer(file)) and (length := _variable_integer(file)):
        value, width = length
        unknown = value == (1 << 7 * width) - 1
        end = file.seek(0 if unknown else value, 1)
        if name[0] == 0x08538067 and not unknown:
            break
    return end


def _variable_integer(file: BinaryIO) -> tuple[int, int] | None:
    first = file.read(1)
    if first in (b"", b"\0"):
        return None
    width = 9 - first[0].bit_length()
    return int.from_bytes(first + file.read(width - 1), "big") & ((1 << 7 * width) - 1), width

"""Tells a cut-off video from a whole one by the lengths that its container declares.

A decoder cannot: it ends quietly either way, and frame counts and durations are often wrong in whole files.
"""

from __future__ import annotations

from pathlib import Path
from typing import BinaryIO

_MP4_BOXES = {b"ftyp", b"mdat", b"meta", b"mfra", b"moof", b"moov", b"free", b"sidx", b"skip", b"uuid", b"wide"}
_MATROSKA, _MATROSKA_SEGMENT = b"\x1a\x45\xdf\xa3", 0x08538067
_ASF, _ASF_FILE_PROPERTIES = bytes.fromhex("3026b2758e66cf11"), bytes.fromhex("a1dcab8c47a9cf11")
_OGG_PAGE = b"OggS\0"
_MPEG_PACK, _MPEG_END = b"\0\0\1\xba", b"\0\0\1\xb9"
# Transport streams: a packet's length, and where its first byte, "G", lies.
_TRANSPORT_PACKETS = ((188, 0), (192, 4))
_WINDOW = 1 << 17


def is_cut_off(path: Path) -> bool:
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(_WINDOW)
        file.seek(max(0, size - _WINDOW))
        tail = file.read()
        file.seek(0)
        if head.startswith(_MATROSKA):
            return _matroska_end(file) > size
        if head.startswith(_ASF) and (start := head.find(_ASF_FILE_PROPERTIES)) > 0:
            return int.from_bytes(head[start + 40 : start + 48], "little") > size
        if head.startswith(_OGG_PAGE):
            return _ogg_is_cut_off(tail[tail.rfind(_OGG_PAGE) :])
        if head.startswith(_MPEG_PACK):
            return _mpeg_is_cut_off(tail[tail.rfind(_MPEG_PACK) :].removesuffix(_MPEG_END))
        if head.startswith(b"FLV"):
            # Each tag is followed by its length, which the tag's own header repeats.
            length = int.from_bytes(tail[-4:], "big")
            file.seek(max(size - 3 - length, 0))
            return int.from_bytes(file.read(3), "big") + 11 != length
        for length, start in _TRANSPORT_PACKETS:
            if head[start::length][:4] == b"GGGG":
                return size % length != 0
        end = 0
        while end < size and (length := _chunk_length(file, end)):
            end += length
        return end > size


def _ogg_is_cut_off(last_page: bytes) -> bool:
    if len(last_page) < 27:
        return True
    ends_stream, segments = last_page[5] & 4, last_page[26]
    return not ends_stream or 27 + segments + sum(last_page[27 : 27 + segments]) > len(last_page)


def _mpeg_is_cut_off(last_pack: bytes) -> bool:
    end = last_pack.find(b"\0\0\1", 12)
    while end > 0 and last_pack[end : end + 3] == b"\0\0\1":
        end += 6 + int.from_bytes(last_pack[end + 4 : end + 6], "big")
    return end > len(last_pack)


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
        if name[0] == _MATROSKA_SEGMENT and not unknown:
            break
    return end


def _variable_integer(file: BinaryIO) -> tuple[int, int] | None:
    first = file.read(1)
    if first in (b"", b"\0"):
        return None
    width = 9 - first[0].bit_length()
    return int.from_bytes(first + file.read(width - 1), "big") & ((1 << 7 * width) - 1), width

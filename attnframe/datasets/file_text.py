"""The text of a file, which may be large, gzipped or a workbook, in pieces of whole lines."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from attnframe.support.errors import InputError
from attnframe.support.files import text_encoding

BLOCK_BYTES = 32_000_000
MAX_LINES_IN_A_CELL = 100
NOT_ASCII = bytes(range(128, 256))
WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """The bytes of a file, unpacked if it is gzipped."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield file  # type: ignore[misc]
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}.") from None


def text_blocks(path: Path, size: int | None = None) -> Iterator[str]:
    """Each line ends in `\\n`. A workbook gives its first sheet, with tabs."""
    return (block.decode().replace("\r\n", "\n") for block in utf8_blocks(path, size))


def utf8_blocks(path: Path, size: int | None = None) -> Iterator[bytes]:
    """The same as UTF-8, in which a line may also end in `\\r\\n`."""
    size = size or BLOCK_BYTES
    with opened(path) as file:
        head = file.read(size)
        if head.startswith(WORKBOOK_SIGNATURES):
            yield _workbook_as_text(path, head + file.read()).encode()
            return
        # A cut through a letter would make the text look like another encoding.
        encoding = text_encoding(head if len(head) < size else head.rstrip(NOT_ASCII))
        if encoding is None or not head:
            raise InputError(f"{path} is empty, or is not text. Save the table as CSV in UTF-8.")
        # Most large files are as they should be, and decoding them would take as long as parsing them.
        is_as_it_should_be = len(head) == size and encoding == "utf_8" and b"\n" in head
        file.seek(0)
        try:
            for block in _whole_lines(file if is_as_it_should_be else io.TextIOWrapper(file, encoding), size):
                if not block.isascii():
                    block = block.decode().removeprefix("\ufeff").encode()
                yield block if block.endswith(b"\n") else block + b"\n"
        except UnicodeError:
            raise InputError(f"{path} is not in one encoding throughout. Save it as UTF-8.") from None


def _whole_lines(stream: IO[bytes] | IO[str], size: int) -> Iterator[bytes]:
    def as_bytes(text: str | bytes) -> bytes:
        return text.encode() if isinstance(text, str) else text

    while block := as_bytes(stream.read(size)):
        lines = [block, as_bytes(stream.readline())]
        # A quoted cell may hold a line's end.
        quotes = sum(each.count(b'"') for each in lines if b'"' in each)
        while quotes % 2 and len(lines) < MAX_LINES_IN_A_CELL:
            lines.append(as_bytes(stream.readline()))
            quotes += lines[-1].count(b'"')
        yield b"".join(lines)


def _workbook_as_text(path: Path, content: bytes) -> str:
    import fastexcel
    import polars as pl

    try:
        sheet = fastexcel.read_excel(content).load_sheet(0, header_row=None, skip_rows=0, dtypes="string")
    except fastexcel.FastExcelError as error:
        raise InputError(f"{path} is not a workbook that can be read: {str(error).splitlines()[0]}.") from None
    return pl.DataFrame(sheet).write_csv(include_header=False, separator="\t") or "\n"

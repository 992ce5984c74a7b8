"""A script that writes the lines of an .asc that are read: `edf_to_text.py EDF ASC fixations|samples`.

It uses eyelinkio's bindings, because its `read_edf` closes the pauses between recordings, so that messages lose
their times.
"""

import ctypes
import os
import sys
from collections.abc import Iterator

END_OF_FIXATION, MESSAGE, RECORDING, SAMPLE = 8, 24, 30, 200
EYES = {1: [0], 2: [1], 3: [0, 1]}
LOST = 1e7


def lines(path: str, with_samples: bool) -> Iterator[str]:
    from eyelinkio.edf import _edf2py as library

    error, eyes = ctypes.c_int(), EYES[1]
    file = library.edf_open_file(os.fsencode(path), 2, 1, with_samples, ctypes.byref(error))
    if error.value or not file:
        sys.exit("it is damaged or cut off")
    while kind := library.edf_get_next_data(file):
        item = library.edf_get_float_data(file).contents
        if kind == SAMPLE:
            positions = (f"{_position(item.fs.gx[eye])} {_position(item.fs.gy[eye])} 0" for eye in eyes)
            yield f"{item.fs.time} {' '.join(positions)}"
        elif kind == END_OF_FIXATION:
            times = f"{item.fe.sttime} {item.fe.entime} {item.fe.entime - item.fe.sttime}"
            yield f"EFIX {'LR'[item.fe.eye]} {times} {_position(item.fe.gavx)} {_position(item.fe.gavy)}"
        elif kind == MESSAGE:
            message = item.fe.message.contents
            text = ctypes.string_at(ctypes.addressof(message) + library.LSTRING.c.offset, message.len)
            words = text.partition(b"\0")[0].decode(errors="replace")
            yield f"MSG {item.fe.sttime} {' '.join(words.splitlines())}"
        elif kind == RECORDING:
            eyes = EYES.get(item.rec.eye, eyes)
            names = " ".join(("LEFT", "RIGHT")[eye] for eye in eyes)
            yield f"{'START' if item.rec.state else 'END'} {item.rec.time} {names}"


def _position(value: float) -> str:
    return f"{value:.1f}" if abs(value) < LOST else "."


def main(source: str, target: str, rows: str) -> None:
    found = list(lines(source, with_samples=False))
    has_enough = rows != "samples" and any(line.startswith("EFIX") for line in found)
    with open(target, "w", encoding="utf-8") as text:
        text.writelines(line + "\n" for line in (found if has_enough else lines(source, with_samples=True)))


if __name__ == "__main__":
    main(*sys.argv[1:])

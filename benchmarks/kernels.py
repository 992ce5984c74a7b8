"""What the wave's hand-emitted vector code gains, and what Numba's private option `_nrt=False` would.

Each variant is a copy of the plugin with one change, and runs the whole job on one core, in turns with the others.
"""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import attnframe_wave
from benchmarks.measuring import Table, duration, python

ROUNDS = 3
PRESETS = ("wave", "wave-imp", "poisson", "gravity")

_JOB = """
import sys, time
sys.path.insert(0, sys.argv[1])
import attnframe, attnframe_wave
assert attnframe_wave.__file__.startswith(sys.argv[1])
def seconds(pipeline):
    start = time.process_time()
    pipeline.run(sys.argv[2])
    return time.process_time() - start
print(*(min(seconds(attnframe.load(name)) for _ in range(3)) for name in sys.argv[3:]))
"""

# The innermost loops as plain ones over rows, in the form that LLVM vectorises best: with unsigned indices.
_PLAIN_STENCIL = """
@inlined
def _weigh(state, passes, index, swap, box):
    terms = passes[index]
    target = state[_plane(terms[0], swap)]
    around, first = state[_plane(terms[1], swap)], state[_plane(terms[3], swap)]
    second, third = state[_plane(terms[5], swap)], state[_plane(terms[7], swap)]
    around_weight, first_weight, second_weight, third_weight = terms[2], terms[4], terms[6], terms[8]
    has_third, flush, one = terms[7] != MASS, np.float32(FLUSH), np.uintp(1)
    top, bottom, left, right = box
    line = np.empty(target.shape[1], np.float32)
    for row in range(top, bottom):
        up, here, down = around[row - 1], around[row], around[row + 1]
        a, b, c, out = first[row], second[row], third[row], target[row]
        start, stop = np.uintp(max(left, 1)), np.uintp(right)
        # A loop that reads the row which it writes is vectorised only if it calls both by one name.
        if terms[5] == terms[0] and not has_third:
            for x in range(start, stop):
                value = flush + first_weight * a[x] + second_weight * out[x]
                out[x] = value + around_weight * (here[x - one] + here[x + one] + (up[x] + down[x])) - flush
        else:
            for x in range(start, stop):
                value = flush + first_weight * a[x] + second_weight * b[x] + has_third * third_weight * c[x]
                line[x] = value + around_weight * (here[x - one] + here[x + one] + (up[x] + down[x])) - flush
            for x in range(start, stop):
                out[x] = line[x]


@inlined
def _drive(grid, state, index, tick, swap, box):
    _weigh(state, grid.passes, index, swap, box)
    mass, weight, blend = grid.mass, grid.passes[index, 8], grid.blend
    target, open_shares, gaze = state[1 - swap], state[-1], grid.profiles[tick]
    origin = (len(target) - mass.shape[1]) // 2
    top, bottom = max(box[0] - origin, 0), min(box[1] - origin, mass.shape[1])
    left, right = max(box[2] - origin, 0), min(box[3] - origin, grid.width)
    across, kept, gained, steady = gaze[0], np.float32(1 - blend), np.float32(blend), np.float32(len(mass) - 1)
    for y in range(top, bottom):
        shares, out, down = open_shares[origin + y, origin:], target[origin + y, origin:], gained * gaze[1, y]
        inhibitable, other = mass[0, y], mass[-1, y]
        for x in range(np.uintp(left), np.uintp(max(left, right))):
            shares[x] = share = kept * shares[x] + (gained - down * across[x])
            out[x] += weight * (inhibitable[x] * share + steady * other[x])
"""
_PLAIN_SUMMATION = """
@(lambda function: kernel(function, fastmath=True))
def sum_pixels(window, source, table, top, left, box):
    period_y, period_x = _period(table)
    for row in range(SIDE):
        for column in range(SIDE):
            total = np.float32(0)
            for y in range(box[0], box[1]):
                line = table[top + row - y + period_y // 2, period_x // 2 - left - column + box[2] :]
                values = source[y, box[2] :]
                for x in range(np.uintp(box[3] - box[2])):
                    total += values[x] * line[x]
            window[row, column] = total
"""


def tables(data: Path) -> Iterator[Table]:
    photo = min((data / "mit1003/STIMULI").iterdir())
    with tempfile.TemporaryDirectory() as scratch:
        folders = {name: Path(scratch, str(index)) for index, name in enumerate(VARIANTS)}
        for name, folder in folders.items():
            VARIANTS[name](shutil.copytree(attnframe_wave.__path__[0], folder / "attnframe_wave"))
        rounds = [
            {
                name: python("-c", _JOB, folder, photo, *PRESETS, cores=1).output.split()
                for name, folder in folders.items()
            }
            for _ in range(ROUNDS)
        ]
    best = {
        name: [min(float(each[name][index]) for each in rounds) for index in range(len(PRESETS))] for name in folders
    }
    rows = [
        (
            name,
            *(f"{duration(own)} ({own / shipped:.2f})" for own, shipped in zip(times, best["as shipped"], strict=True)),
        )
        for name, times in best.items()
    ]
    yield Table("Kernels, for a photo and 10 observers (and against those shipped)", ("kernels", *PRESETS), rows)


def _with_options(package: Path, options: str) -> None:
    source = (package / "lanes.py").read_text(encoding="utf-8")
    assert 'error_model="numpy"' in source
    source = source.replace('error_model="numpy"', f'error_model="numpy", {options}')
    (package / "lanes.py").write_text(source, encoding="utf-8")


def _with_plain_loops(package: Path) -> None:
    _with_options(package, "fastmath={'contract'}")
    for name, plain in (("stencil.py", _PLAIN_STENCIL), ("summation.py", _PLAIN_SUMMATION)):
        with (package / name).open("a", encoding="utf-8") as file:
            file.write(plain)


VARIANTS = {
    "as shipped": lambda package: None,
    "with `_nrt=False`": lambda package: _with_options(package, "_nrt=False"),
    "with plain loops": _with_plain_loops,
}

"""The wave against plain PyTorch, each solver against ex2, and the wave paper's Fig. 3. All with one core."""

import itertools
import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from benchmarks.measuring import Table, duration, python

PLOT = Path(__file__).resolve().parents[1] / "docs/images/scaling.png"
SOLVERS = {"ex2": "wave", "ex1": "wave-ex1", "imp": "wave-imp", "poisson": "poisson", "gravity": "gravity"}
PHOTOS_BY_RETINA = {(224, 224): 10, (1024, 768): 1}
GPU_OBSERVERS = (10, 100)
SWEPT_SIDES = (112, 224, 448, 896, 1792)
# The paper runs G-Eymol at the rate of a video, since it has no stability limit.
SWEPT = {"wave": ("wave", 142), "gravity": ("gravity", 142), "gravity at 25 Hz": ("gravity", 25)}

_CARD = "import torch; print(torch.cuda.get_device_name() if torch.cuda.is_available() else '')"
_WHOLE_JOB = """
import json, sys, tempfile, time
import attnframe
pipeline, device, photos = attnframe.load(sys.argv[1], overrides=json.loads(sys.argv[2])), sys.argv[3], sys.argv[4:]
def seconds(pipeline, photos):
    with tempfile.TemporaryDirectory() as out, attnframe.Executor(workers=1) as executor:
        start = time.perf_counter()
        attnframe.run(pipeline, photos, out=out, pictures=False, device=device, executor=executor)
        return time.perf_counter() - start
seconds(pipeline.with_overrides({"duration_s": 0.1}), photos[:1])
print(min(seconds(pipeline, photos) for _ in range(2)) / len(photos) / pipeline.spec.observers)
"""


def tables(data: Path, baseline: Path | None = None) -> Iterator[Table]:
    photos = sorted((data / "mit1003/STIMULI").iterdir())[::30]
    baseline = baseline or data.parent / "bench/plain_torch.py"
    yield against_baseline(photos, baseline)
    if card := python("-c", _CARD).output.strip():
        yield on_a_gpu(photos, baseline, card)
    yield against_ex2(photos)
    yield as_the_retina_grows(photos[0])


def seconds_per_observer(
    preset: str, photos: Sequence[Path], retina: Sequence[int], device: str = "cpu", **settings: float
) -> float:
    """For the whole job: decoding, features, 3 s of viewing by each observer, and the results on disk."""
    overrides = json.dumps({"retina.size": retina, **settings})
    return float(python("-c", _WHOLE_JOB, preset, overrides, device, *photos, cores=1).output)


def against_baseline(photos: Sequence[Path], baseline: Path) -> Table:
    rows = []
    for retina, count in PHOTOS_BY_RETINA.items():
        # Its time does not depend on the picture.
        plain_s = float(python(baseline.resolve(), photos[0], "--retina", *retina, cores=1).output)
        wave_s = seconds_per_observer("wave", photos[:count], retina)
        rows.append((_name(retina), duration(plain_s), duration(wave_s), f"{plain_s / wave_s:.1f}"))
    return Table("The wave, per observer of 10, on one core", ("retina", "plain PyTorch", "`wave`", "ratio"), rows)


def on_a_gpu(photos: Sequence[Path], baseline: Path, card: str) -> Table:
    rows = []
    for retina, observers in itertools.product(PHOTOS_BY_RETINA, GPU_OBSERVERS):
        options = "--retina", *retina, "--observers", observers, "--device", "cuda"
        plain_s = float(python(baseline.resolve(), *photos[:3], *options, cores=1).output)
        wave_s = seconds_per_observer("wave", photos[:10], retina, "cuda", observers=observers)
        times = (duration(seconds * observers) for seconds in (plain_s, wave_s))
        rows.append((_name(retina), str(observers), *times, f"{plain_s / wave_s:.1f}"))
    header = "retina", "observers", "plain PyTorch", "`wave`", "ratio"
    return Table(f"The wave, per photo, on one core and an {card}", header, rows)


def against_ex2(photos: Sequence[Path]) -> Table:
    seconds = {
        solver: [seconds_per_observer(preset, photos[:count], retina) for retina, count in PHOTOS_BY_RETINA.items()]
        for solver, preset in SOLVERS.items()
    }
    rows = [
        (f"`{solver}`", *(f"{duration(own)} ({own / ex2:.1f})" for own, ex2 in zip(times, seconds["ex2"], strict=True)))
        for solver, times in seconds.items()
    ]
    return Table("Solvers, per observer (and against ex2)", ("solver", *map(_name, PHOTOS_BY_RETINA)), rows)


def as_the_retina_grows(photo: Path) -> Table:
    seconds = {
        label: [seconds_per_observer(preset, [photo], (side, side), rate_hz=rate, observers=2) for side in SWEPT_SIDES]
        for label, (preset, rate) in SWEPT.items()
    }
    _plot(seconds)
    rows = [
        (_name((side, side)), *map(duration, times))
        for side, *times in zip(SWEPT_SIDES, *seconds.values(), strict=True)
    ]
    return Table("Wave against gravity as the retina grows, per observer of 2", ("retina", *SWEPT), rows)


def _plot(seconds: Mapping[str, Sequence[float]]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(5.5, 3.6), layout="constrained")
    axes = figure.subplots()
    for label, times in seconds.items():
        axes.loglog(SWEPT_SIDES, times, "o-", label=label)
    axes.set_xticks(SWEPT_SIDES, list(map(str, SWEPT_SIDES)))
    axes.set_xticks([], minor=True)
    axes.set(xlabel="side of the retina (px)", ylabel="seconds for 3 s of viewing")
    axes.legend(frameon=False)
    PLOT.parent.mkdir(exist_ok=True)
    figure.savefig(PLOT, dpi=120)


def _name(retina: Sequence[int]) -> str:
    return f"{retina[0]} x {retina[1]}"

"""From moving a slider of `explore` to the new picture, timed inside Chromium."""

import statistics
from collections.abc import Iterator
from pathlib import Path

from attnframe.workflows.explore.server import explore
from benchmarks.measuring import Table, duration
from tests.workflows.explore.support import chromium

MOVES = 15

# Each position is new, so that no simulation is remembered. The last frame is the one that paints the picture.
_MOVE = """async ([path, position]) => {
  const columns = document.getElementById("columns");
  const slider = document.querySelector(path ? `[data-path="${path}"] > .head [type=range]` : "#time");
  const watched = { attributeFilter: ["data-answered"] };
  const shown = new Promise((resolve) => new MutationObserver(resolve).observe(columns, watched));
  const began = performance.now();
  slider.value = path ? position : position * slider.max;
  slider.dispatchEvent(new Event("input"));
  await shown;
  await new Promise(requestAnimationFrame);
  const problem = document.getElementById("problems").textContent;
  if (problem) throw new Error(problem);
  return (performance.now() - began) / 1000;
}"""


def tables(data: Path) -> Iterator[Table]:
    photo, clip = sorted((data / "mit1003/STIMULI").iterdir())[-1], data / "samples/stimuli/triple_jump.mp4"
    rows = []
    with chromium() as browser:
        for name, stimulus, paths in [
            ("photo", photo, ["potential.drag", "mass.weights.details", "features.details.power", ""]),
            ("6 s of video", clip, ["potential.drag", ""]),
        ]:
            with explore("wave", stimulus, browser=False) as explorer:
                page = browser.new_page(viewport={"width": 1366, "height": 768})
                page.goto(explorer.url)
                page.wait_for_selector("#columns[data-answered]", timeout=120_000)
                for path in paths:
                    times = [page.evaluate(_MOVE, [path, 0.51 + 0.02 * move]) for move in range(MOVES)]
                    rows.append(
                        (name, f"`{path}`" if path else "time", *map(duration, (statistics.median(times), max(times))))
                    )
                page.close()
    yield Table(f"`explore wave`, over {MOVES} moves of a slider", ("stimulus", "slider", "median", "slowest"), rows)

"""Draws one stimulus's figures or films."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from attnframe.core.maps import Pixels
from attnframe.core.scanpath import Scanpath
from attnframe.pictures import figures
from attnframe.pictures.canvas import encode
from attnframe.pictures.film import write_film
from attnframe.pictures.heatmaps import heat_levels, with_heat
from attnframe.pictures.scanpaths import during, mark_scanpaths
from attnframe.stimuli import Stimulus
from attnframe.support import progress
from attnframe.support.errors import InputError

# In a film, a fixation stays for this long after it is over.
_TRAIL_S = 0.3


@dataclass(frozen=True)
class Drawer:
    kind: str
    folder: Path

    def __call__(self, item: tuple[Stimulus, Mapping[str, Sequence[Scanpath]]]) -> str | None:
        """Takes the scanpaths of each file to write, and returns what is wrong with the stimulus, if anything."""
        stimulus, files = item
        picture = functools.cache(stimulus.picture)
        try:
            for name, scanpaths in files.items():
                (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
                if stimulus.is_video:
                    write_film(self._frames(stimulus, scanpaths), path)
                elif path.suffix == ".png":
                    path.write_bytes(encode(self._over(picture(), stimulus, scanpaths), path.suffix))
                else:
                    plot = figures.plot_heatmap if self.kind == "heatmap" else figures.plot_scanpaths
                    figures.write_vector(plot, stimulus, scanpaths, path)
        except InputError as error:
            return str(error)
        return None

    def _over(self, picture: Pixels, stimulus: Stimulus, scanpaths: Sequence[Scanpath]) -> Pixels:
        if self.kind == "heatmap":
            return with_heat(picture, heat_levels(scanpaths, stimulus.size, figures.degree_px(stimulus)))
        return figures.with_scanpaths(picture, scanpaths)

    def _frames(self, stimulus: Stimulus, scanpaths: Sequence[Scanpath]) -> Iterator[tuple[Pixels, float]]:
        whole = replace(stimulus, duration_s=None)
        for pixels, time_s in whole.frames():
            progress.report_video(time_s, whole.nominal_length_s)
            recent, numbers = during(scanpaths, time_s - _TRAIL_S, time_s + 1e-6)
            if self.kind == "heatmap":
                yield self._over(pixels, stimulus, recent), time_s
            else:
                mark_scanpaths(marked := pixels.copy(), stimulus.size, recent, numbers)
                yield marked, time_s

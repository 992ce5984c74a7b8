"""One observer's own maps and mass, where features depend on the gaze."""

import math

from attnframe.core.frame import Look
from attnframe.core.maps import Map
from attnframe.core.mass import Mass
from attnframe.core.scanpath import Fixation
from attnframe.core.view import Point, View
from attnframe.engine.scene import Pending, Span, assemble
from attnframe.engine.tally import MassTally
from attnframe.spec.definition import Spec

# A gaze that moves on every tick has come to rest once it has stayed this near one point for this long.
REST_RADIUS_DEG, REST_S = 0.7, 0.05


class Sight:
    """The engine tells rests by a rule of its own, since a detector reports a fixation only when it is over."""

    def __init__(self, spec: Spec, view: View, tally: MassTally | None) -> None:
        self._spec, self._view, self._tally = spec, view, tally
        self._radius_px = [REST_RADIUS_DEG * each for each in view.retina_px_per_degree]
        self._start = self._look = Look(view.start or view.center)
        self._onset_s: float | None = None
        self._pause = view.center, 0.0
        """Where the gaze has stayed, and since when."""
        self._own: dict[str, tuple[Pending, Look, Map]] = {}
        self._made: tuple[Mass, Look] | None = None
        self._counted_s = 0.0
        self.maps: dict[str, Map] = {}
        self.mass: Mass

    def follow(self, xy: Point, time_s: float, is_landing: bool) -> None:
        """Takes each position of the gaze. A jump's end and an imposed position are rests at once."""
        if self._onset_s is None:
            self._look, self._onset_s = self._start if xy == self._start.gaze else Look(xy), time_s
        if is_landing or self._is_away(xy, self._pause[0]) or not time_s:
            self._pause = xy, time_s
        onset_s, gaze = self._pause[1], self._look.gaze
        is_new = self._is_away(xy, gaze) if self._spec.gaze.continuous else xy != gaze
        if is_new and (is_landing or time_s - onset_s >= REST_S):
            ended = Fixation(*gaze, self._onset_s, onset_s - self._onset_s)
            self._look, self._onset_s = Look(xy, (*self._look.fixations, ended)), onset_s

    def mass_in(self, span: Span, time_s: float) -> Mass:
        """The same object for as long as neither the span's mass nor the look changes."""
        if self._made is None or self._made[0] is not span.mass or self._made[1] is not self._look:
            self.count(max(time_s, span.start_s))
            self.maps = {**span.maps, **{name: self._map(name, span) for name in span.pending}}
            self.mass = assemble(self._spec.mass, self.maps, span.start_s, self._view)
            self._made = span.mass, self._look
        return self.mass

    def count(self, until_s: float) -> None:
        """Adds the present mass to the tally, for the time that it has stood."""
        if self._tally and self._made and until_s > self._counted_s:
            self._tally.add(self.mass, until_s - self._counted_s)
            self._counted_s = until_s

    def _map(self, name: str, span: Span) -> Map:
        pending, look = span.pending[name], self._look
        if name not in self._own or self._own[name][0] is not pending or self._own[name][1] is not look:
            self._own[name] = pending, look, span.maps[name] if look is self._start else pending.map(look)
        return self._own[name][2]

    def _is_away(self, xy: Point, other: Point) -> bool:
        return math.hypot((xy[0] - other[0]) / self._radius_px[0], (xy[1] - other[1]) / self._radius_px[1]) > 1

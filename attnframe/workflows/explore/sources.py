"""How much each feature puts into the mass at one place."""

from typing import Any

import numpy as np

from attnframe.core.maps import Map, gaussian_profile
from attnframe.core.stages import MassAssembler
from attnframe.core.view import Point
from attnframe.engine.playback import Playback
from attnframe.engine.scene import assemble

REACH_DEG = 1.0


def sources_at(playback: Playback, assembler: MassAssembler, xy: Point) -> dict[str, Any]:
    """Each feature's share of the mass around a point of the retina, and of the whole mass, both after inhibition."""
    view, inhibition = playback.scene.view, playback.mass.inhibition
    across, down = map(
        gaussian_profile, view.retina, xy, (max(REACH_DEG * px, 0.5) for px in view.retina_px_per_degree), strict=True
    )
    around, left = np.outer(down, across), np.maximum(1 - playback.inhibition, 0)
    here, everywhere, uninhibited = {}, {}, 0.0
    for name in playback.maps:
        part = _part(playback, assembler, name)
        uninhibited += float(np.vdot(part, around))
        part = part if inhibition is None or name in inhibition.exempt else part * left
        here[name], everywhere[name] = float(np.vdot(part, around)), float(part.sum())
    total, whole = sum(here.values()), sum(everywhere.values())
    return {
        "sources": [
            {"name": name, "here": here[name] / (total or 1), "everywhere": everywhere[name] / (whole or 1)}
            for name in here
        ],
        "inhibited": 1 - total / uninhibited if uninhibited else 0.0,
        "density": total / float(around.sum()) / (whole / around.size) if whole else 0.0,
    }


def _part(playback: Playback, assembler: MassAssembler, name: str) -> Map:
    values, mass = playback.maps[name], playback.mass
    if mass.totals:
        return values * np.float32(mass.totals.get(name, 0) / (float(values.sum()) or 1))
    # A mass that does not say what went into it: what it loses without this feature.
    maps = {**playback.maps, name: np.zeros_like(values)}
    return np.maximum(mass.array() - assemble(assembler, maps, playback.time_s, playback.scene.view).array(), 0)

"""The link from any potential to a density for the next fixation.

    P(cell) = softmax( w·habits(cell, earlier fixations) + v·cues(cell, potential) )

The habits are what people do whatever they look at. The cues do not depend on the potential's scale or offset.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from attnframe.core.maps import blur, resample
from attnframe.metrics.kinds import Setting
from attnframe.metrics.likelihood import LogDensity
from attnframe.metrics.maps import cells_of

GRID = (64, 48)
CELLS = GRID[0] * GRID[1]
POTENTIAL_CUES = 4
REMEMBERED_FIXATIONS = 10
RIVAL_CELLS = 63
_FLAT_SHARE = 1e-6

Cues = NDArray[np.float32]
"""[cue, cell]"""
LinkWeights = NDArray[np.float64]


class Habits:
    """The cues of habit on one stimulus. Those of a jump are cut from tables that are twice the grid's size."""

    def __init__(self, setting: Setting) -> None:
        self._size = setting.size
        cell_deg = np.divide(setting.size, GRID) / setting.pixels_per_degree
        dx, dy = np.meshgrid(*(np.arange(1 - side, side) * step for side, step in zip(GRID, cell_deg, strict=True)))
        length_deg = np.hypot(dx, dy)
        heading = (dx + 1j * dy) / np.maximum(length_deg, 1e-9)
        log_length = np.log(length_deg + cell_deg.mean() / 2)
        jump = [log_length, log_length**2, np.sqrt(length_deg), (heading**2).real, (heading**4).real]
        self._jump, self._heading = np.array(jump, np.float32), heading.astype(np.complex64)
        self._near = np.exp(-(np.minimum(length_deg / max(1.0, cell_deg.max()), 8) ** 2) / 2).astype(np.float32)
        across, down = np.meshgrid(*(np.linspace(-1, 1, side) ** 2 for side in GRID))
        self._center = np.array([across, down], np.float32)

    def cells(self, scanpath: NDArray[np.float64]) -> list[int]:
        return cells_of(scanpath[:, :2], self._size, GRID).tolist()

    def cues(self, earlier: list[int], index: int) -> Cues:
        """For the fixation at `index` of a scanpath whose cells are `earlier`, from those before it alone.

        They are the jump's length (three), its nearness to the axes (two), its turn from the last jump (two), return
        to the last place and to older ones, and the distance from the centre, which counts more at first (three).
        """
        *before, now = earlier[max(index - 1 - REMEMBERED_FIXATIONS, 0) : index]
        cues = np.zeros((12, *GRID[::-1]), np.float32)
        cues[:5] = _around(self._jump, now)
        if before:
            turn = _around(self._heading, now) * _around(self._heading, before[-1]).flat[now].conjugate()
            cues[5], cues[6], cues[7] = turn.real, (turn * turn).real, _around(self._near, before[-1])
            for cell in before[:-1]:
                np.maximum(cues[8], _around(self._near, cell), out=cues[8])
        cues[9:11], cues[11] = self._center, self._center.sum(axis=0) / index
        return cues.reshape(-1, CELLS)


def potential_cues(potential: NDArray[Any]) -> Cues:
    """Its height from 0 to 1, the logarithm of that, and how it stands out from a narrow and a wide surround."""
    values = resample(np.asarray(potential, np.float32), GRID)
    low, high = float(values.min()), float(values.max())
    if high - low <= _FLAT_SHARE * max(abs(low), abs(high)):
        return np.zeros((POTENTIAL_CUES, CELLS), np.float32)
    height = (values - low) / (high - low)
    details = (height - blur(height, (sigma, sigma)) for sigma in (1.5, 5.0))
    standing = [np.arcsinh(each / np.float32(max(np.sqrt(np.vdot(each, each) / CELLS), 1e-5))) for each in details]
    return np.array([height, np.log(height + np.float32(1e-3)), *standing]).reshape(-1, CELLS)


def linked_density(weights: LinkWeights, cues: Cues) -> LogDensity:
    drive = weights.astype(np.float32) @ cues
    drive -= drive.max()
    # Far below the peak, exponentials would be denormal floats, which are slow.
    return (drive - np.log(np.exp(np.maximum(drive, -60)).sum())).reshape(GRID[::-1])


class Choice(NamedTuple):
    """The cell that a person chose, and then a sample of its rivals, which is all that a fit needs (McFadden 1978)."""

    cues: NDArray[np.float32]
    """[cell, cue]"""
    log_chances: NDArray[np.float64]
    """Of each cell's being drawn as a rival, for which the fit corrects."""

    @classmethod
    def of(cls, cues: Cues, chosen: int, rng: np.random.Generator) -> Choice:
        # Half of the rivals lie near the gaze, as most choices do. The first cue is the log of the jump's length.
        nearness = np.exp(-2.0 * cues[0].astype(np.float64))
        chances = (nearness / nearness.sum() + 1 / CELLS) / 2
        cells = [chosen, *rng.choice(CELLS, RIVAL_CELLS, p=chances)]
        return cls(cues[:, cells].T, np.log(chances[cells]))


def fit_link(choices: list[Choice], start: LinkWeights | None = None) -> LinkWeights:
    """The likeliest weights, under a standard normal prior on those of the standardised cues.

    The problem has one optimum, so `start` only saves time.
    """
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    cues, log_chances = (np.array(each, np.float64) for each in zip(*choices, strict=True))
    cues -= cues[:, :1].copy()
    flat = cues.reshape(-1, cues.shape[2])
    scale = np.maximum(np.sqrt(np.einsum("ij,ij->j", flat, flat) / len(flat)), 1e-3)
    cues /= scale

    def log_shares(weights: LinkWeights) -> NDArray[np.float64]:
        return log_softmax((flat @ weights).reshape(log_chances.shape) - log_chances, axis=1)

    def cost(weights: LinkWeights) -> tuple[float, LinkWeights]:
        logs = log_shares(weights)
        return float(weights @ weights / 2 - logs[:, 0].sum()), weights + np.exp(logs).ravel() @ flat

    def curvature(weights: LinkWeights) -> NDArray[np.float64]:
        shares = np.exp(log_shares(weights))
        means = (shares[:, None] @ cues)[:, 0]
        return (flat.T * shares.ravel()) @ flat - means.T @ means + np.eye(len(scale))

    first = np.zeros(len(scale)) if start is None else start * scale
    options = {"gtol": 1e-2, "initial_trust_radius": 8.0}
    return minimize(cost, first, jac=True, hess=curvature, method="trust-exact", options=options).x / scale


def _around(table: NDArray[Any], cell: int) -> NDArray[Any]:
    """The part of a table of offsets that covers the grid, as seen from a cell."""
    row, column = divmod(cell, GRID[0])
    top, left = GRID[1] - 1 - row, GRID[0] - 1 - column
    return table[..., top : top + GRID[1], left : left + GRID[0]]

"""Eqs. 2 to 4 and 8 to 10 as the paper prints them, in plain double precision on the whole padded grid."""

import numpy as np
from scipy import fft, signal

from attnframe import Inhibition, Mass, View

PAPER_INHIBITION = Inhibition(rate_per_s=14.2, sigma_retina_px=60.4)


def make_view(width, height, padding_px=0):
    return View((width, height), (width, height), pixels_per_degree=7.5, padding_px=padding_px)


def random_mass(view, seed=0, inhibition=PAPER_INHIBITION, steady=False):
    inhibitable, other = np.random.default_rng(seed).random((2, *view.shape), dtype=np.float32) ** 4
    return Mass(inhibitable, other if steady else None, inhibition)


def laplacian(values):
    around = np.pad(values, 1)
    return around[2:, 1:-1] + around[:-2, 1:-1] + around[1:-1, 2:] + around[1:-1, :-2] - 4 * values


def solve_screened(right_side, screening, coupling):
    """u, where screening·u − coupling·∇²u = right_side and u is 0 just outside the array."""
    down, across = (4 * np.sin(np.pi * np.arange(1, n + 1) / (2 * n + 2)) ** 2 for n in right_side.shape)
    return fft.idstn(fft.dstn(right_side, type=1) / (screening + coupling * (down[:, None] + across)), type=1)


def force(potential):
    return np.stack(np.gradient(potential.astype(np.float64)))


def force_error(potential, truth):
    """The largest error of the force, as a share of the true force's peak."""
    return np.hypot(*(force(potential) - force(truth))).max() / max(np.hypot(*force(truth)).max(), 1e-300)


class Oracle:
    """The potential of any of the five solvers. The grid holds the pixels inside the wall."""

    def __init__(self, solver, view):
        self.solver, self.view = solver, view
        self.free = max(view.padding_px - 1, 0)
        self.level = np.zeros(view.shape)
        self.now = self.before = np.pad(self.level, self.free)

    def advance(self, mass, gaze, dt):
        if inhibition := mass.inhibition:
            y, x = np.indices(self.view.shape)
            spot = np.exp(-((x - gaze[0]) ** 2 + (y - gaze[1]) ** 2) / (2 * inhibition.sigma_retina_px**2))
            self.level = spot + (self.level - spot) * np.exp(-inhibition.rate_per_s * dt)
        source = mass.inhibitable * (1 - self.level) + (0 if mass.steady is None else mass.steady)
        self.now, self.before = self._next(np.pad(source, self.free), dt), self.now

    def map(self):
        height, width = self.view.shape
        return self.now[self.free : self.free + height, self.free : self.free + width]

    def _next(self, source, dt):
        name, now, before = self.solver.name, self.now, self.before
        if name == "poisson":
            return solve_screened(source, 0, 1)
        if name == "gravity":
            y, x = (np.arange(1 - n, n) for n in source.shape)
            distance = np.hypot(y[:, None], x)
            # The geometric mean of the distance from a pixel's centre to its points.
            steps = np.linspace(-0.5, 0.5, 2001)[1::2]
            distance[distance == 0] = np.exp(np.log(np.hypot(steps[:, None], steps)).mean())
            return signal.fftconvolve(source, np.log(1 / distance) / (2 * np.pi), mode="same")
        inertia, drag, c2 = self.solver.inertia / dt**2, self.solver.drag / dt, self.solver.speed**2
        known = source + inertia * (2 * now - before)
        if name == "ex1":
            return (known + drag * before / 2 + c2 * laplacian(now)) / (inertia + drag / 2)
        if name == "ex2":
            return (known + drag * now + c2 * laplacian(now)) / (inertia + drag)
        return solve_screened(known + drag * now, inertia + drag, c2)


def scanning_gaze(view, time_s):
    """Four saccades a second, between seeded points that include the border."""
    share = np.random.default_rng(int(4 * time_s)).uniform(-0.1, 1.1, 2).clip(0, 1)
    return tuple((share * np.subtract(view.retina, 1)).tolist())


def in_step(fields, view, masses, rate_hz, duration_s):
    """Advances the fields under one imposed gaze, through `masses` in turn. Yields the gaze after every tick."""
    ticks = round(rate_hz * duration_s)
    for tick in range(ticks):
        gaze = scanning_gaze(view, tick / rate_hz)
        for field in fields:
            field.advance(masses[tick * len(masses) // ticks], gaze, 1 / rate_hz)
        yield gaze

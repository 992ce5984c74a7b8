import numpy as np

from attnframe import Field, Frame, View


class Still(Field):
    """A potential that never changes."""

    def __init__(self, values):
        self.values = np.asarray(values, np.float32)

    def advance(self, mass, gaze, dt):
        pass

    def map(self):
        return self.values


def view_of(values):
    size = values.shape[1], values.shape[0]
    return View(size, size, pixels_per_degree=max(size) / 30)


def frame_of(picture):
    return Frame(picture, view_of(picture))


def walk(stage, values, shifts, seed=0, start=None, view=None):
    """The landing points (x, y) of a jumping gaze on a map, the start included."""
    field = Still(values)
    gaze = stage.start(view or view_of(field.values), np.random.default_rng(seed), 0.001)
    if start:
        gaze.impose(*start, 0.0)
    points = [start or gaze.begin(field)[:2]]
    return np.array(points + [gaze.step(field, 0.0)[:2] for _ in range(shifts)])


def peak_of(values, size):
    """The middle of a map's highest part, as (x, y) on a picture of that size."""
    rows, columns = np.nonzero(values >= 0.999 * values.max())
    return (np.array([columns.mean(), rows.mean()]) + 0.5) * size / values.shape[::-1] - 0.5

import numpy as np
import pytest

from attnframe import InputError
from attnframe.datasets import Cleaner, Trial


def notes_on(size):
    points = np.random.default_rng(0).uniform(0, size, (40, 2))
    cleaner = Cleaner("study")
    cleaner.clean([Trial("a", "1", np.column_stack([points, np.arange(40) / 4, np.full(40, 0.2)]))], (800, 600), 10)
    return cleaner.finish()


def test_coordinates_in_another_unit_are_told_by_their_corner():
    assert notes_on((800, 600)) == []
    assert "smaller copy" in notes_on((224, 224))[0]
    for degrees_or_percent in ((33, 25), (100, 100)):
        with pytest.raises(InputError, match="top left corner"):
            notes_on(degrees_or_percent)

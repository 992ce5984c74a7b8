from pathlib import Path

import av
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import attnframe
from attnframe.pictures.figures import plot_heatmap, plot_scanpaths, with_scanpaths
from attnframe.pictures.film import write_film
from attnframe.pictures.heatmaps import heat_levels, with_heat
from attnframe.pictures.scanpaths import COLOURS, during

BLACK = np.zeros((301, 440, 3), np.uint8)


def centroid(weights):
    return [np.average(axis, weights=weights) for axis in np.indices(weights.shape)[::-1]]


def test_a_disc_lies_on_its_fixation_and_its_area_is_the_duration():
    areas = []
    for duration_s in (0.25, 1):
        marked = with_scanpaths(BLACK, [np.array([[300, 70, 0, duration_s]])]).any(axis=2)
        assert centroid(marked) == pytest.approx([300, 70], abs=0.2)
        areas.append(marked.sum())
    assert areas[1] / areas[0] == pytest.approx(4, rel=0.1)


def test_heat_is_a_gaussian_of_that_width_and_leaves_the_rest_alone():
    levels = heat_levels([np.array([[300.0, 70]])], (440, 301), sigma_px=12)
    full = attnframe.resample(levels, (440, 301))
    assert centroid(full) == pytest.approx([300, 70], abs=0.05)
    assert full[70, 312] / full[70, 300] == pytest.approx(np.exp(-0.5), abs=0.01)
    photo = np.random.default_rng(0).integers(0, 256, BLACK.shape, np.uint8)
    np.testing.assert_array_equal(with_heat(photo, levels)[:, :240], photo[:, :240])
    np.testing.assert_array_equal(with_heat(photo, heat_levels([], (440, 301), 12)), photo)


@pytest.mark.parametrize("plot", [plot_scanpaths, plot_heatmap])
def test_plots_take_an_axes_whose_units_become_pixels(plot):
    canvas = FigureCanvasAgg(figure := Figure((9, 3), facecolor="black"))
    other, ax = figure.subplots(1, 2, subplot_kw={"facecolor": "black"})
    assert plot(BLACK, [np.array([[300, 70], [np.nan, np.nan]])], ax) is ax
    assert (other.has_data(), ax.get_xlim(), ax.get_ylim()) == (False, (-0.5, 439.5), (300.5, -0.5))
    canvas.draw()
    x, y = centroid(np.asarray(canvas.buffer_rgba())[::-1, :, :3].max(axis=2) > 60)
    assert ax.transData.inverted().transform((x + 0.5, y + 0.5)) == pytest.approx([300, 70], abs=1.5)


def test_each_scanpath_has_a_colour():
    marked = with_scanpaths(BLACK, [np.array([[50 * number + 30, 70, 0, 1]]) for number in range(3)])
    assert [tuple(marked[70, 50 * number + 38]) for number in range(3)] == COLOURS[:3]


def test_a_fixation_without_a_duration_lasts_until_the_next():
    path = np.array([[0, 0, 0, np.nan], [1, 1, 1, 0.2], [2, 2, 2, np.nan]])
    found = {time_s: during([path, path[:0]], time_s, time_s + 1e-6) for time_s in (0.9, 1.1, 1.5, 2.1)}
    assert [(inside[0][:, 0].tolist(), numbers[0]) for inside, numbers in found.values()] == [
        ([0], 1), ([1], 2), ([], 3), ([2], 3)
    ]  # fmt: skip


@pytest.mark.parametrize("times_s", [[0], [0, 1001 / 30000, 2002 / 30000], [0, 0.04, 0.5, 0.6]])
def test_a_film_keeps_its_frames_times_and_length(times_s):
    write_film(((BLACK, time_s) for time_s in times_s), Path("film.mp4"))
    film = attnframe.Stimulus.of("film.mp4")
    assert [time_s for _, time_s in film.frames()] == pytest.approx(times_s, abs=1e-4)
    with av.open("film.mp4") as container:
        assert container.streams.video[0].codec_context.name == "h264"
        assert container.duration / 1e6 == pytest.approx(film.length_s(), abs=2e-3)

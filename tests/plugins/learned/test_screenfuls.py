import numpy as np
import pytest

import attnframe
from attnframe import metrics
from attnframe_learned.screenfuls import joined, screenfuls


@pytest.mark.parametrize("size", [(800, 600), (2390, 1000), (390, 844), (1, 1)])
def test_what_fits_a_screen_is_seen_whole(size):
    assert screenfuls(size) == [(0, 0, *size)]


@pytest.mark.parametrize("seed", range(30))
def test_screenfuls_cover_a_long_picture_and_their_maps_join_without_seams(seed):
    rng = np.random.default_rng(seed)
    short = int(rng.choice([3, 200, 1280]))
    size = tuple(rng.permutation([short, int(short * np.exp(rng.uniform(1, 5)))]).tolist())
    boxes, covered = screenfuls(size), np.zeros(max(size), int)
    for left, top, width, height in boxes:
        assert left + width <= size[0]
        assert top + height <= size[1]
        covered[left + top :][: height if size[1] > size[0] else width] += 1
    assert covered.min() > 0
    assert len(boxes) < 80
    whole = joined([np.full((3, 12, 16), 1 / 192, np.float32)] * len(boxes), size)
    np.testing.assert_allclose(whole * whole[0].size, 1, rtol=1e-4)


@pytest.mark.slow
def test_stacked_pages_keep_three_quarters_of_their_nss(data):
    pipeline = attnframe.load("sampler-learned")
    pages = attnframe.load_dataset(data / "webpages", split="validation").viewings
    pictures = [each.stimulus.picture() for each in pages]
    points = [np.concatenate([trial.scanpath[:, :2] for trial in each.trials]) for each in pages]
    tops = np.cumsum([0, *map(len, pictures)])

    def nss(picture, fixations):
        return metrics.nss(attnframe.resample(pipeline.feature_maps(picture)["late"], picture.shape[1::-1]), fixations)

    stacked = nss(
        np.vstack(pictures), np.vstack([np.add(each, (0, top)) for each, top in zip(points, tops, strict=False)])
    )
    assert stacked > 0.75 * np.mean(list(map(nss, pictures, points, strict=True)))


@pytest.mark.slow
def test_saccades_stay_within_a_screenful_however_tall_the_page():
    pipeline = attnframe.load("sampler-fast")
    level = dict.fromkeys(pipeline.spec.features, np.ones((2, 2)))

    def saccades_px(height, seed):
        live = pipeline.start(size=(1024, height), pixels_per_degree=34, seed=seed)
        for time_s in (0, 10):
            live.step(time_s=time_s, maps=level)
        return np.hypot(*np.diff(np.array(live.finish())[:, :2], axis=0).T)

    short, tall = (np.concatenate([saccades_px(height, seed) for seed in range(12)]) for height in (3000, 12_000))
    assert np.median(tall) == pytest.approx(np.median(short), rel=0.25)
    assert np.percentile(tall, 95) < 768

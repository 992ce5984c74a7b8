import shutil
import subprocess
import tracemalloc

import cv2
import numpy as np
import pytest

import attnframe
from attnframe import InputError, Stimulus
from tests.conftest import require

SOURCE = ["-f", "lavfi", "-i", "testsrc=size=160x120:rate=25:duration=2"]


def encode(path, *options, source=SOURCE):
    require(shutil.which("ffmpeg"), "ffmpeg is not installed")
    subprocess.run(["ffmpeg", "-loglevel", "error", "-y", *source, "-pix_fmt", "yuv420p", *options, path], check=True)
    return path


def times(path):
    return [time_s for _, time_s in Stimulus.of(path).frames()]


CONTAINERS = {
    "index-last.mp4": [],
    "index-first.mp4": ["-movflags", "faststart"],
    "fragments.mp4": ["-movflags", "frag_keyframe+empty_moov", "-g", "10"],
    "a.mov": ["-movflags", "faststart"],
    "a.avi": [],
    "b-frames.avi": ["-c:v", "libx264"],
    "a.mkv": [],
    "live.mkv": ["-live", "1"],
    "a.webm": ["-deadline", "realtime"],
    "a.mts": [],
    "a.mpg": [],
    "a.ogv": [],
    "a.wmv": [],
    "a.flv": [],
    "a.ts": [],
}


@pytest.mark.slow
@pytest.mark.parametrize("name", CONTAINERS)
def test_a_whole_video_is_read_and_a_cut_one_is_refused(tmp_path, name):
    path = encode(tmp_path / name, *CONTAINERS[name])
    np.testing.assert_allclose(times(path), np.arange(50) / 25, atol=1e-3)
    whole = path.read_bytes()
    for share in (0.4, 0.7, 0.9):
        path.write_bytes(whole[: int(len(whole) * share) | 1])
        with pytest.raises(InputError, match=name):
            times(path)


def test_damage_in_the_middle_is_not_taken_for_the_end(tmp_path):
    path = encode(tmp_path / "a.mp4")
    content = bytearray(path.read_bytes())
    middle = content.index(b"moov") * 3 // 4
    content[middle : middle + 400] = bytes(400)
    path.write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        times(path)


@pytest.mark.slow
def test_a_container_that_outlasts_its_pictures_is_whole(data):
    assert 16 < times(data / "videos/stimuli/012.mp4")[-1] < 17


def test_a_variable_frame_rate_keeps_its_own_times(tmp_path):
    path = encode(tmp_path / "a.mp4", "-vf", "select='lt(n,10)+not(mod(n,5))'", "-fps_mode", "vfr")
    np.testing.assert_allclose(times(path), np.array([*range(10), *range(10, 50, 5)]) / 25, atol=1e-3)


def test_time_starts_at_a_late_first_frame(tmp_path):
    np.testing.assert_allclose(
        times(encode(tmp_path / "a.mkv", "-output_ts_offset", "5")), np.arange(50) / 25, atol=1e-3
    )


def test_rotation_is_applied(tmp_path):
    content = bytearray((upright := encode(tmp_path / "a.mp4")).read_bytes())
    # The track's display matrix, set to a quarter turn clockwise as a phone writes it.
    matrix = content.index(b"tkhd") + 44
    content[matrix : matrix + 20] = np.array([0, 65536, 0, -65536, 0], ">i4").tobytes()
    (tmp_path / "turned.mp4").write_bytes(content)
    turned = Stimulus.of(tmp_path / "turned.mp4")
    assert turned.size == (120, 160)
    np.testing.assert_array_equal(turned.picture(), np.rot90(Stimulus.of(upright).picture(), -1))


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["wave-video", "cle-itti", "sampler-fast"])
def test_stepping_a_clip_by_hand_gives_the_fixations_of_a_run(tmp_path, preset):
    path = encode(tmp_path / "clip.mp4")
    pipeline = attnframe.load(preset)
    expected = pipeline.run(path, seed=3, observers=2).scanpaths[1]
    live = pipeline.start(size=(160, 120), seed=3, name="clip.mp4", observer=1)
    capture = cv2.VideoCapture(str(path))
    for index in range(50):
        step = live.step(capture.read()[1][..., ::-1], time_s=1000 + index / 25)
    assert len(step.fixations) > 1
    np.testing.assert_array_equal(step.fixations, expected[: len(step.fixations)])
    np.testing.assert_array_equal(live.finish(), expected)


def test_a_video_runs_to_its_end_unless_it_is_cut_short(tmp_path):
    path = encode(tmp_path / "a.mp4")
    pipeline = attnframe.load("wave-video").with_overrides({"observers": 1, "duration_s": 0.5})
    assert pipeline.run(path).duration_s == 2
    assert pipeline.run(path, duration_s=1.01).duration_s == 1.01


@pytest.mark.slow
def test_memory_does_not_grow_with_the_clip(tmp_path):
    path = encode(tmp_path / "a.mp4", source=["-f", "lavfi", "-i", "testsrc=size=160x120:rate=25:duration=16"])
    pipeline = attnframe.load("wave-video").with_overrides({"observers": 2, "retina.long_side": 96})
    peaks = []
    for duration_s in (1, 2, 16):
        tracemalloc.start()
        pipeline.run(path, duration_s=duration_s)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]


def test_pixels_that_are_not_square_are_stretched_as_a_player_does(tmp_path):
    stimulus = Stimulus.of(encode(tmp_path / "a.mp4", "-vf", "setsar=3/2"))
    assert stimulus.size == next(stimulus.frames())[0].shape[1::-1] == (240, 120)


@pytest.mark.parametrize(("name", "codec"), [("a.mpg", "mpeg2video"), ("a.mts", "libx264")])
def test_interlaced_video_gives_its_frames(tmp_path, name, codec):
    plain = encode(tmp_path / "plain.mp4", "-crf", "0")
    woven = encode(tmp_path / name, "-c:v", codec, "-b:v", "2M", "-vf", "setfield=tff", "-flags", "+ildct+ilme")
    for (first, _), (second, _) in zip(Stimulus.of(plain).frames(), Stimulus.of(woven).frames(), strict=True):
        assert np.abs(first.astype(int) - second).mean() < 4


@pytest.mark.slow
@pytest.mark.parametrize("name", ["index-last.mp4", "b-frames.avi", "a.mkv", "a.mts", "a.webm"])
def test_the_frame_at_a_time_is_the_one_that_plays_then(tmp_path, name):
    video = Stimulus.of(encode(tmp_path / name, *CONTAINERS[name]))
    frames = [pixels for pixels, _ in video.frames()]
    for time_s, index in ((0, 0), (0.99, 25), (1.5, 38), (60, 49)):
        np.testing.assert_array_equal(video.picture(time_s), frames[index])
    assert video.length_s() == pytest.approx(2, abs=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi", "a.flv", "a.mts", "a.wmv", "a.ogv"])
def test_a_video_whose_sound_outlasts_it_is_whole(tmp_path, name):
    path = encode(tmp_path / name, source=[*SOURCE, "-f", "lavfi", "-i", "sine=duration=4"])
    assert len(times(path)) == 50


def test_frames_that_share_a_timestamp_are_a_frame_apart(data):
    assert np.diff(times(data / "samples/stimuli/triple_jump.mp4")).min() == pytest.approx(0.04)

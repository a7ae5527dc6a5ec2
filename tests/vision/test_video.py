from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from kunugi.vision.inputs.paths import gather, load_inputs
from kunugi.vision.inputs.photo import PhotoError
from kunugi.vision.inputs.video import FRAMES, MAX_SECONDS, load_video

SCENE = np.random.default_rng(0).integers(0, 255, (12, 60), np.uint8).repeat(8, 0).repeat(8, 1)


def view(step):
    return np.dstack([SCENE[:, 2 * step : 2 * step + 128]] * 3)


def record(path, frames, codec="libx264", rate=10, rotation=0):
    with av.open(str(path), "w") as container:
        options = {"preset": "ultrafast", "crf": "12", "x265-params": "log-level=none"}
        stream = container.add_stream(codec, rate=rate, width=128, height=96, options=options)
        if rotation:
            stream.set_display_rotation(rotation)
        for pixels in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        container.mux(stream.encode())
    return path


def steps(photos):
    return [round(10 * float(photo.name.split()[-2])) for photo in photos]


@pytest.mark.parametrize(("name", "codec"), [("walk.mp4", "libx264"), ("WALK.MOV", "libx265")])
def test_sharp_frames_are_taken_from_all_of_the_walk(tmp_path, name, codec):
    frames = [view(step) if step % 3 == 0 else cv2.blur(view(step), (5, 1)) for step in range(150)]
    record(tmp_path / name, frames, codec)
    photos, warnings = load_inputs(gather([tmp_path]))
    taken = steps(photos)
    assert (len(taken), warnings) == (FRAMES, [])
    assert all(step % 3 == 0 for step in taken)
    assert max(np.diff([0, *taken, 150])) < 25


def test_a_pause_costs_no_frames(tmp_path):
    frames = [view(0)] * 200 + [view(step) for step in range(60)]
    taken = steps(load_video(record(tmp_path / "walk.mp4", frames)))
    assert sum(step > 200 for step in taken) >= FRAMES - 1


@pytest.mark.parametrize("rotation", [-90, 90, 180])
def test_the_rotation_flag_turns_frames_upright(tmp_path, rotation):
    [photo] = load_video(record(tmp_path / "walk.mov", [view(0)] * 3, rotation=rotation).read_bytes())
    assert np.abs(photo.pixels - np.rot90(view(0), rotation // 90).astype(int)).mean() < 4


def test_a_long_video_is_refused(tmp_path):
    path = record(tmp_path / "long.mp4", [view(0)] * (MAX_SECONDS // 10 + 2), rate=Fraction(1, 10))
    with pytest.raises(PhotoError, match="longer than 5 minutes"):
        load_video(path)


def test_a_damaged_video_is_named(tmp_path):
    whole = record(tmp_path / "walk.mp4", [view(step) for step in range(5)]).read_bytes()
    for content in (b"", b"not a video", whole[: len(whole) // 2]):
        with pytest.raises(PhotoError, match=r"walk\.mp4"):
            load_video(content, "walk.mp4")

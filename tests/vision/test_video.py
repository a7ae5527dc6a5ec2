from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image

from kunugi.vision.inputs.frames import FRAMES, MAX_SECONDS
from kunugi.vision.inputs.paths import gather, load_inputs
from kunugi.vision.inputs.photo import PhotoError
from kunugi.vision.inputs.video import load_video

SCENE = np.random.default_rng(0).integers(0, 255, (12, 60), np.uint8).repeat(8, 0).repeat(8, 1)


def view(step):
    return np.dstack([SCENE[:, 2 * step : 2 * step + 128]] * 3)


def record(path, frames, codec="libx264", rate=10, turn=(), start=0, stretch=1, tags=(), **muxing):
    with av.open(str(path), "w", options=muxing) as container:
        container.metadata.update(tags)
        options = {"preset": "ultrafast", "crf": "12", "x265-params": "log-level=none"}
        stream = container.add_stream(codec, rate=rate, width=128, height=96, options=options)
        stream.codec_context.sample_aspect_ratio = Fraction(stretch)
        if turn:
            stream.set_display_rotation(*turn)
        for number, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts = start * rate + number if start else None
            container.mux(stream.encode(frame))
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


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("rotation", [0, -90, 90, 180])
def test_the_display_matrix_turns_frames_upright(tmp_path, rotation, mirrored):
    [photo] = load_video(record(tmp_path / "walk.mov", [view(0)] * 3, turn=(rotation, mirrored)).read_bytes())
    upright = np.rot90(view(0), rotation // 90)[:, :: -1 if mirrored else 1]
    assert np.abs(photo.pixels - upright.astype(int)).mean() < 4


def test_wide_pixels_are_made_square(tmp_path):
    assert load_video(record(tmp_path / "walk.mp4", [view(0)] * 3, stretch=2))[0].size == (256, 96)


@pytest.mark.parametrize(
    ("name", "muxing"),
    [
        ("walk.mp4", {}),
        ("walk.mp4", {"movflags": "frag_keyframe+empty_moov+delay_moov"}),
        ("walk.3gp", {}),
        ("walk.mkv", {}),
        ("walk.mts", {}),
    ],
)
def test_a_short_clip_is_read_whatever_its_container_or_clock(tmp_path, name, muxing):
    record(tmp_path / name, [view(step) for step in range(30)], start=4000, **muxing)
    taken = steps(load_inputs(gather([tmp_path]))[0])
    assert (len(taken), min(taken) < 3, 26 < max(taken) < 30) == (FRAMES, True, True)


def test_a_long_video_is_refused(tmp_path):
    path = record(tmp_path / "long.mp4", [view(0)] * (MAX_SECONDS // 10 + 2), rate=Fraction(1, 10))
    with pytest.raises(PhotoError, match="longer than 5 minutes"):
        load_video(path)


@pytest.mark.parametrize("muxing", [{}, {"movflags": "faststart"}])
def test_a_damaged_video_is_named_with_the_cause(tmp_path, muxing):
    whole = record(tmp_path / "walk.mp4", [view(3 * step) for step in range(40)], **muxing).read_bytes()
    causes = {b"": "is empty", b"not a video": "no video", whole[: len(whole) // 2]: "is cut short"}
    for content, cause in causes.items():
        with pytest.raises(PhotoError, match=rf"walk\.mp4 .*{cause}"):
            load_video(content, "walk.mp4")


def test_a_playlist_is_not_followed(tmp_path):
    record(tmp_path / "part.ts", [view(0)] * 3)
    (tmp_path / "walk.mp4").write_text("ffconcat version 1.0\nfile part.ts\n")
    with pytest.raises(PhotoError, match="no video"):
        load_video(tmp_path / "walk.mp4")


@pytest.mark.parametrize(
    ("name", "seconds", "tags", "is_clip"),
    [
        ("IMG_1.MOV", 3, {}, True),
        ("IMG_1.MOV", 12, {}, False),
        ("IMG_1.MOV", 3, {"creation_time": "2031-01-31T13:29:59Z"}, True),
        ("IMG_1.MOV", 3, {"creation_time": "2031-01-31T19:40:00Z"}, False),
        ("other.MOV", 3, {}, False),
        ("other.MOV", 3, {"com.apple.quicktime.creationdate": "2031-01-31T18:59:59+0530"}, True),
        ("other.MOV", 6, {"com.apple.quicktime.content.identifier": "A1B2-C3D4"}, True),
    ],
)
def test_a_live_photos_clip_is_known_by_its_length_time_or_identifier(tmp_path, name, seconds, tags, is_clip):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif).update(
        {
            ExifTags.Base.DateTimeOriginal: "2031:01:31 19:00:00",
            ExifTags.Base.MakerNote: b"Apple\0A1B2-C3D4\0",
        }
    )
    Image.fromarray(view(0)).save(tmp_path / "IMG_1.JPG", exif=exif)
    record(tmp_path / name, map(view, range(seconds)), rate=1, tags=tags, movflags="use_metadata_tags")
    assert gather([tmp_path]).videos == (() if is_clip else (tmp_path / name,))

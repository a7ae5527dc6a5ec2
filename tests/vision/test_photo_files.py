import io
import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from pictures import photograph, picture
from PIL import ExifTags, Image

from kunugi.vision.inputs.images import load_photo
from kunugi.vision.inputs.paths import MAX_PHOTOS, InputError, gather, load_inputs
from kunugi.vision.inputs.photo import LONG_SIDE, PhotoError

CLEAN = picture()
# How a camera stores an upright picture under each EXIF orientation.
STORED = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def saved(image, kind="JPEG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def assert_shows(content, expected=CLEAN):
    photo = load_photo(content, "photo.jpg")
    assert (photo.size, photo.pixels.dtype) == (expected.size, np.uint8)
    assert np.abs(photo.pixels - np.asarray(expected.convert("RGB"), int)).mean() < 3


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
@pytest.mark.parametrize("orientation", STORED)
def test_every_orientation_in_every_format(kind, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    assert_shows(saved(CLEAN.transpose(STORED[orientation]), kind, exif=exif))


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
def test_a_large_turned_photo_is_shrunk_upright(kind):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    photo = load_photo(saved(picture(size=(3200, 2400)).transpose(STORED[6]), kind, exif=exif))
    assert (photo.size, photo.pixels.shape) == ((3200, 2400), (1200, LONG_SIDE, 3))
    assert np.abs(photo.pixels - np.asarray(picture(size=(1600, 1200)), int)).mean() < 3


def test_unusual_kinds_of_jpeg_and_png():
    assert_shows(saved(CLEAN.convert("CMYK")))
    assert_shows(saved(CLEAN, progressive=True))
    assert_shows(saved(CLEAN, "MPO", save_all=True, append_images=[picture(1)]))
    assert_shows(saved(CLEAN) + b"a motion photo's clip")
    assert_shows(saved(CLEAN.convert("RGBA"), "PNG"))
    assert_shows(saved(CLEAN.quantize(), "PNG"), CLEAN.quantize())
    assert_shows(cv2.imencode(".png", np.asarray(CLEAN, np.uint16)[..., ::-1] * 257)[1].tobytes())


def test_a_turned_heic_is_read_whatever_its_name():
    assert_shows((Path(__file__).parents[1] / "files" / "turned.heic").read_bytes())


def test_grey_photos():
    grey = CLEAN.convert("L")
    assert_shows(saved(grey), grey)
    assert_shows(saved(Image.fromarray(np.asarray(grey, np.uint16) * 257), "PNG"), grey)


def test_focal_length_comes_from_exif():
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = 27
    assert load_photo(saved(picture(size=(300, 200)), exif=exif)).focal == pytest.approx(27 / 36)
    assert load_photo(saved(CLEAN)).focal is None


def png_claiming(width, height):
    content = bytearray(saved(CLEAN, "PNG"))
    content[16:24] = struct.pack(">II", width, height)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    return bytes(content)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"a shopping list", "not a photo"),
        (saved(CLEAN)[:2000], "cut short"),
        (saved(CLEAN, "PNG")[:2000], "cut short"),
        (png_claiming(30_000, 30_000), "900 megapixels"),
        (saved(picture(size=(4, 4))), "too small"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_photos_are_named_with_the_cause(content, cause):
    with pytest.raises(PhotoError, match=f"IMG_1.jpg .*{cause}"):
        load_photo(content, "IMG_1.jpg")


def test_a_folder_as_a_phone_leaves_it(tmp_path):
    folder = photograph(tmp_path / "Spiel für zwei", 2)
    picture(3).save(folder / "IMG 10 é.JPG")
    picture(4, (240, 320)).save(folder / "10.PNG")
    for litter in (".DS_Store", "._1.jpg", "Thumbs.db", "IMG 10 é.AAE", "IMG 10 é.MOV", "truth.json"):
        (folder / litter).write_bytes(b"litter")
    photos, warnings = load_inputs(gather([folder]))
    assert [photo.name for photo in photos] == ["1.jpg", "2.jpg", "10.PNG", "IMG 10 é.JPG"]
    assert warnings == []


def test_copies_and_damaged_photos_are_left_out_by_name(tmp_path):
    photograph(tmp_path, 2)
    picture(1, (200, 150)).save(tmp_path / "messenger.jpg", quality=50)
    (tmp_path / "cut.jpg").write_bytes(saved(CLEAN)[:2000])
    (tmp_path / "raw.dng").write_bytes(b"raw")
    photos, warnings = load_inputs(gather([tmp_path, tmp_path / "1.jpg"]))
    assert [photo.name for photo in photos] == ["1.jpg", "2.jpg"]
    assert len(warnings) == 3
    assert all(name in " ".join(warnings) for name in ("messenger.jpg", "cut.jpg", "raw.dng"))


def test_too_many_photos_are_refused_before_any_is_read(tmp_path):
    for number in range(MAX_PHOTOS + 1):
        (tmp_path / f"{number}.jpg").touch()
    with pytest.raises(InputError, match="limit for one tree is 60"):
        gather([tmp_path])

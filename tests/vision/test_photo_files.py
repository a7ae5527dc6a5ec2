import io
import struct
import zlib
from datetime import datetime
from pathlib import Path

import cv2
import numpy as np
import pytest
from pictures import photograph, picture
from PIL import ExifTags, Image, PngImagePlugin

from kunugi.vision.inputs.images import load_photo
from kunugi.vision.inputs.paths import MAX_PHOTOS, InputError, gather, load_inputs
from kunugi.vision.inputs.photo import LONG_SIDE, PhotoError
from kunugi.vision.inputs.times import time_in

CLEAN = picture()
HEIC = (Path(__file__).parents[1] / "files" / "turned.heic").read_bytes()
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


@pytest.mark.parametrize("brand", [b"heic", b"mif1", b"mif2", b"miaf", b"MiHB"])
def test_heic_and_avif_are_read_whatever_their_name_or_brand(brand):
    for content in (HEIC, saved(CLEAN, "AVIF")):
        assert_shows(content[:8] + brand + content[12:])


@pytest.mark.parametrize("mode", ["RGBA", "CMYK", "L", "LA", "P"])
@pytest.mark.parametrize("compression", ["raw", "tiff_lzw"])
def test_a_turned_tiff_in_any_mode(tmp_path, mode, compression):
    upright = CLEAN.convert(mode)
    upright.transpose(STORED[6]).save(tmp_path / "a.tif", compression=compression, tiffinfo={274: 6})
    assert_shows(tmp_path / "a.tif", upright)


def turned_with_tag(tag, kind, value):
    """EXIF with the orientation 6, and one more tag of any type and four bytes."""
    entries = struct.pack("<HHII", 274, 3, 1, 6) + struct.pack("<HHIi", tag, kind, 1, value)
    return b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + entries + bytes(4)


@pytest.mark.filterwarnings("ignore:.*(EXIF|Truncated File)")
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize(
    "tag", [(282, 9, -72), (296, 2, 65), (0x8769, 4, 9999), (0x8769, 9, -1), (0x8825, 2, 65)]
)
def test_odd_metadata_spoils_no_picture(kind, tag):
    assert_shows(saved(CLEAN.transpose(STORED[6]), kind, exif=turned_with_tag(*tag)))


def test_unreadable_or_huge_metadata_is_passed_over():
    for kind in ("JPEG", "PNG", "WEBP"):
        assert_shows(saved(CLEAN, kind, exif=b"Exif\0\0not EXIF at all"))
    (history := PngImagePlugin.PngInfo()).add_text("history", "saved " * 500_000, zip=True)
    assert_shows(saved(CLEAN, "PNG", pnginfo=history))


@pytest.mark.parametrize(
    "options", [{}, {"progressive": True}, {"restart_marker_rows": 1}, {"subsampling": 0}]
)
def test_a_jpeg_needs_all_its_pixels_but_no_end_marker(options):
    content = saved(CLEAN, **options)
    assert_shows(content[:-2])
    with pytest.raises(PhotoError, match="cut short"):
        load_photo(content[: len(content) // 2])


@pytest.mark.parametrize(
    ("text", "time"),
    [
        ("2031:01:31 19:42:07", (19, 42, 7)),
        ("PXL_20310131_194207123.MP.jpg", (19, 42, 7)),
        ("WhatsApp Image 2031-01-31 at 19.42.07.jpeg", (19, 42, 7)),
        ("IMG-20310131-WA0001.jpg", (0, 0, 0)),
        ("0000:00:00 00:00:00", None),
        ("IMG_2031.JPG", None),
        ("20311399.jpg", None),
    ],
)
def test_times_in_tags_and_names(text, time):
    assert time_in(text) == (time and datetime(2031, 1, 31, *time))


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
        (saved(CLEAN)[:100], "cut short"),
        (saved(CLEAN, "WEBP")[:300], "cut short"),
        (saved(CLEAN, "AVIF")[:200], "cut short"),
        (HEIC[:200], "cut short"),
        (HEIC[:-500], "cut short"),
        (b"\0\0\0\x10ftypisom\0\0\0\0\0\0\0\x08mdat", "not a photo"),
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


COMPANIONS = (
    *("IMG_1.MOV", "IMG_1_HEVC.MOV", "IMG_1.JPG.mov", "IMG_E1.JPG", "IMG_E1.MOV", "IMG_O1.AAE", "IMG_1.DNG"),
    *("IMG_1-edited.JPG", "IMG_1.JPG.supplemental-metadata.json", "IMG_1.JPG(1).json", "IMG_1.json"),
    *("metadata.json", "Photo Details.csv", "IMG_1.JPG.xmp", "PXL_2.MP", "PXL_2.mp4", "desktop.ini"),
)


def test_what_lies_beside_a_photo_is_passed_over_in_a_folder_or_by_name(tmp_path):
    kept = ["IMG_1.JPG", "IMG_E7.JPG", "PXL_2.MP.jpg", "walk.mov"]
    for name in (*kept, *COMPANIONS):
        (tmp_path / name).touch()
    for paths in ([tmp_path], list(tmp_path.iterdir())):
        inputs = gather(paths)
        assert ([file.name for file in (*inputs.photos, *inputs.videos)], inputs.warnings) == (kept, ())


@pytest.mark.parametrize(("size", "quality"), [((200, 150), 95), ((320, 240), 40)])
def test_of_two_copies_the_better_is_used(tmp_path, size, quality):
    picture(1, size).save(tmp_path / "a copy.jpg", quality=quality)
    picture(1).save(tmp_path / "original.jpg", quality=90)
    assert [photo.name for photo in load_inputs(gather([tmp_path]))[0]] == ["original.jpg"]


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


def test_an_edited_copy_is_known_by_its_time_or_its_looks_in_any_language(tmp_path):
    def save(name, image, time=None):
        exif = Image.Exif()
        exif[ExifTags.Base.DateTime] = f"2031:01:31 {time}" if time else ""
        image.save(tmp_path / name, exif=exif)

    save("1.jpg", picture(1), "19:00:00")
    save("1-breytt.jpg", picture(1).crop((40, 40, 200, 200)), "19:00:00")
    save("1-back.jpg", picture(2), "19:00:08")
    save("2.jpg", picture(3))
    save("2-đã chỉnh sửa.jpg", picture(3).point(lambda level: level * 0.7))
    save("2-ha editado.jpg", picture(3).rotate(90))
    save("2-left.jpg", picture(4))
    assert {file.name for file in gather([tmp_path]).photos} == {"1.jpg", "1-back.jpg", "2.jpg", "2-left.jpg"}

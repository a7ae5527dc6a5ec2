"""Games that several devices have photographed: their clocks differ, and a front camera mirrors."""

from collections import Counter
from dataclasses import replace
from datetime import datetime, timedelta

from batches import batch
from hypothesis import given
from hypothesis import strategies as st
from pictures import CountingReader, picture
from PIL import ExifTags, Image

from kunugi.evaluation.trials import Trial
from kunugi.games.cache import PhotoCache
from kunugi.games.grouping import FolderPhotos
from kunugi.games.input_folders import list_inputs
from kunugi.vision.pipeline import reconstruct_scene
from kunugi.vision.reconstruction import incremental
from kunugi.vision.reconstruction.mirroring import flipped, mirrored_in
from kunugi.vision.separation.candidates import PhotoSummary
from kunugi.vision.separation.split import Splitter
from kunugi.vision.separation.verification import VerifiedTree, Verifier

EVENING = datetime(2031, 1, 31, 19)


class Knowing(Verifier):
    """A photo's source is the number of its game."""

    def verify(self, sources):
        [(game, count)] = Counter(sources).most_common(1)
        sure = frozenset(place for place, source in enumerate(sources) if source == game)
        return VerifiedTree(sure, sure, [game], 1, 1) if count >= 3 else None

    def locates(self, tree, source):
        return tree.landmarks == [source]


@given(st.integers(1, 10), st.integers(-2000, 2000) | st.just(-(10**7)), st.integers(1, 4))
def test_the_tree_decides_whatever_the_second_clock_says(games, minutes, second_photos):
    summaries = [
        PhotoSummary(
            game,
            [game % 3, game // 3],
            EVENING + timedelta(minutes=50 * game + skew, seconds=8 * photo + 40 * rank),
            100 * rank + 5 * game + photo,
            clock=str(rank),
        )
        for rank, (skew, photos) in enumerate([(0, 3), (minutes, second_photos)])
        for game in range(games)
        for photo in range(photos)
    ]
    summaries.sort(key=lambda summary: summary.taken)
    found = [[summaries[photo].source for photo in game] for game in Splitter(summaries, Knowing()).split()]
    assert sorted(found) == [[game] * (3 + second_photos) for game in range(games)]


def photograph(root, *shots):
    (root / "in/a").mkdir(parents=True)
    for number, (camera, time, offset) in enumerate(shots, 1):
        exif = Image.Exif()
        exif[ExifTags.Base.Model] = camera
        tags = {ExifTags.Base.DateTimeOriginal: time, ExifTags.Base.OffsetTimeOriginal: offset}
        exif.get_ifd(ExifTags.IFD.Exif).update(tags)
        picture(number).save(root / f"in/a/{number}.jpg", exif=exif)


def test_photos_are_ordered_by_their_offsets_from_utc(tmp_path):
    day = "2031:01:31"
    photograph(
        tmp_path,
        ("A", f"{day} 19:00:00", "+02:00"),
        ("B", f"{day} 13:30:10", "-03:30"),
        ("A", f"{day} 19:00:20", "+02:00"),
    )
    found, cache = (
        FolderPhotos(*list_inputs(tmp_path / "in", tmp_path).folders),
        PhotoCache(tmp_path, tmp_path),
    )
    found.list_files(str)
    for key, path in found.keys.items():
        cache.add(key, path, CountingReader())
    found.collect(cache, {})
    assert [(one.taken - EVENING).seconds for one in found.summaries] == [0, 10, 20]


def test_a_clock_that_was_never_set_does_not_date_the_game(tmp_path):
    unset = [("B", f"2000:01:01 00:00:0{second}", "") for second in (1, 2)]
    photograph(tmp_path, ("A", "2031:01:31 19:00:00", ""), *unset)
    assert batch(tmp_path)[0]["a"]["date"] == "2031-01-31 19:00"


def test_a_mirrored_photo_is_left_out_even_where_it_finds_a_camera(rendered, monkeypatch):
    photos = Trial(rendered[0], true_detections=True).predictions()[::2]
    scene = reconstruct_scene(photos)
    assert mirrored_in(scene) == []
    mirrored = flipped(scene.predictions[0])
    photos = [mirrored, *scene.predictions[1:]]
    tracks = incremental.match(photos, scene.cameras, incremental.FINAL_TOLERANCE)
    misled = [replace(scene, predictions=photos, tracks=tracks)]
    monkeypatch.setattr(
        "kunugi.vision.pipeline.reconstruct",
        lambda some: misled.pop() if misled else incremental.reconstruct(some),
    )
    assert set(reconstruct_scene(photos).predictions) == set(photos) - {mirrored}

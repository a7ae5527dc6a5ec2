import io
import json
from datetime import datetime
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from kunugi.games.input_folders import input_folders, unpacked
from kunugi.vision.inputs import archives
from kunugi.vision.inputs.paths import InputError


def zipped(files):
    with ZipFile(content := io.BytesIO(), "w", ZIP_DEFLATED) as file:
        for name, data in files.items():
            file.writestr(name, data)
    return content.getvalue()


def folders(root, content):
    (root / "evening.zip").write_bytes(content)
    return input_folders(unpacked(root / "evening.zip", root / "scratch", ()), ())[0]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("1.jpg 2.jpg 2.mov 3.jpg notes/a.txt", {"": "1.jpg 2.jpg 3.jpg"}),
        ("club/a/1.jpg club/b/1.jpg club/b/out/2.jpg __MACOSX/a/1.jpg", {"a": "1.jpg", "b": "1.jpg"}),
        ("a/photos/1.jpg b/1.jpg c/ flyer.png", {"a": "1.jpg", "b": "1.jpg", "c": "", "": "flyer.png"}),
        ("a\\1.jpg b\\1.jpg", {"a": "1.jpg", "b": "1.jpg"}),
        ("DCIM/100APPLE/9.jpg DCIM/101APPLE/1.jpg", {"": "9.jpg 1.jpg"}),
        ("iCloud/Photos/1.jpg iCloud/Albums/a.csv iCloud/Shared/b/2.jpg", {"": "1.jpg 2.jpg"}),
        ("Takeout/a.html Takeout/Fotos/Club/1.jpg Takeout/Fotos/Trash/2.jpg", {"": "1.jpg"}),
    ],
)
def test_layouts(tmp_path, names, expected):
    found = folders(tmp_path, zipped(dict.fromkeys(names.split(), "")))
    assert {folder.name: " ".join(file.name for file in folder.media) for folder in found} == expected


def test_an_export_in_parts_is_one_roll_with_the_times_of_its_sidecars(tmp_path):
    taken = datetime(2031, 1, 31, 19, 42)
    sidecar = json.dumps({"photoTakenTime": {"timestamp": str(int(taken.timestamp()))}})
    year, long = "Takeout/Google Photos/Photos from 2031/", "a long name from a messenger.jpg"
    first = {year + "1.jpg": "", year + "1.jpg.supplemental-metadata.json": sidecar}
    second = {year + long: "", year + f"{long}.supplemental-metadata"[:46] + ".json": sidecar}
    [roll] = folders(tmp_path, zipped({"takeout-1.zip": zipped(first), "takeout-2.zip": zipped(second)}))
    assert list(roll.media.values()) == [taken, taken]


def test_a_game_file_at_the_top_is_the_default_for_all(tmp_path):
    files = {"game.toml": 'cards = "green"', "a/1.jpg": "", "b/1.jpg": "", "b/game.toml": 'cards = "museum"'}
    assert [(folder.defaults | folder.stated)["cards"] for folder in folders(tmp_path, zipped(files))] == [
        ("green",),
        ("museum",),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (zipped({"../../../../outside.jpg": ""}), "outside itself"),
        (zipped({"/outside.jpg": ""}), "outside itself"),
        (zipped({"a/" * 13 + "1.jpg": ""}), "12 deep"),
        (zipped({f"{number}.jpg": "" for number in range(11)}), "more than 10 files"),
        (zipped({"1.jpg": bytes(200_000)}), "20 times"),
        (
            zipped({"a.zip": zipped({"1.jpg": bytes(60_000)}), "b.zip": zipped({"2.jpg": bytes(60_000)})}),
            "20 times",
        ),
        (zipped({"a.zip": zipped({"b.zip": zipped({})})}), "zip inside a zip inside"),
        (zipped({"1.jpg": "photo"})[:-30], "cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_archives_past_a_limit_are_refused(tmp_path, monkeypatch, content, cause):
    monkeypatch.setattr(archives, "MAX_FILES", 10)
    monkeypatch.setattr(archives, "ANY_RATIO_BYTES", 100_000)
    with pytest.raises(InputError, match=cause):
        folders(tmp_path, content)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["evening.zip", "scratch"]

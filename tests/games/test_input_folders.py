import io
import json
import re
import struct
import zlib
from datetime import datetime
from zipfile import ZIP_DEFLATED, ZipFile

import inflate64
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kunugi.games.input_folders import list_inputs
from kunugi.vision.inputs import archives
from kunugi.vision.inputs.paths import InputError


def zipped(files):
    with ZipFile(content := io.BytesIO(), "w", ZIP_DEFLATED) as file:
        for name, data in files.items():
            file.writestr(name, data)
    return content.getvalue()


def folders(root, content):
    (root / "evening.zip").write_bytes(content)
    return list_inputs(root / "evening.zip", root / "scratch").folders


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("1.jpg 2.jpg 2.mov 3.jpg notes/a.txt", {"": "1.jpg 2.jpg 3.jpg"}),
        ("club/a/1.jpg club/b/1.jpg club/b/out/2.jpg __MACOSX/a/1.jpg", {"a": "1.jpg", "b": "1.jpg"}),
        ("a/photos/1.jpg b/1.jpg c/ flyer.png", {"a": "1.jpg", "b": "1.jpg", "c": "", "": "flyer.png"}),
        ("/ a/1.jpg b/1.jpg", {"a": "1.jpg", "b": "1.jpg"}),
        ("Takeout/Fotos/2031/1.jpg Takeout/Fotos/Papierkorb/2.jpg", {"": "1.jpg"}),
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


def listed(root, files):
    for name, content in files.items():
        (root / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (root / "in" / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    listing = list_inputs(root / "in", root / "scratch")
    return {one.name: [file.name for file in one.media] for one in listing.folders}, listing


def deflate64_zip(content, checksum):
    deflater = inflate64.Deflater()
    packed = deflater.deflate(content) + deflater.flush()
    with ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("1.jpg", packed)
    data = bytearray(file.getvalue())
    for header in (8, data.rindex(b"PK\1\2") + 10):
        struct.pack_into("<HIIII", data, header, 9, 0, checksum, len(packed), len(content))
    return bytes(data)


def test_deflate64_is_unpacked_and_checked(tmp_path):
    content = b"".join(str(number**3).encode() for number in range(9000)) * 2
    [roll] = folders(tmp_path, deflate64_zip(content, zlib.crc32(content)))
    assert [file.read_bytes() for file in roll.media] == [content]
    with pytest.raises(InputError, match="bad checksum"):
        folders(tmp_path, deflate64_zip(content, 1))


def test_a_zip_is_a_folder_wherever_it_lies_and_a_bad_one_stops_nothing(tmp_path):
    games, listing = listed(
        tmp_path,
        {
            "a/1.jpg": "a",
            "a.zip": zipped({"1.jpg": "a"}),
            "b.zip": zipped({"2.jpg": "", "empty.zip": "", "bare.zip": zipped({})}),
            "c/photos.zip": zipped({"3.jpg": ""}),
            "tables.zip": zipped({"d/4.jpg": "", "e/5.jpg": ""}),
            "cut.zip": zipped({"6.jpg": ""})[:-30],
        },
    )
    assert games == {name: [f"{number}.jpg"] for number, name in enumerate("abcde", 1)}
    assert all(
        name in " ".join(listing.named) for name in ("(a.zip)", "empty.zip is empty", "cut.zip cannot")
    )
    assert listing.left_out[-1] == "2 zips could not be unpacked."


def test_an_export_says_in_any_language_what_was_deleted_and_when_a_photo_was_taken(tmp_path):
    def sidecar(title, time, **more):
        return json.dumps({"title": title, "photoTakenTime": {"timestamp": str(time)}, **more})

    files = {
        "Rusl/1.jpg": "",
        "Rusl/1.jpg.json": sidecar("1.jpg", 2e9, trashed=True),
        "Myndir/2.jpg": "",
        "Myndir/2(1).jpg": "",
        "Myndir/2.jpg.lýsigögn.json": sidecar("2.jpg", 2_000_000_000),
        "Myndir/2.jpg.lýsigögn(1).json": sidecar("2.jpg", 2_000_000_060),
        "Tómt/lýsigögn.json": '{"title": "Tómt"}',
        "Photos/3.jpg": "",
        "Photos/Details.csv": "imgName,deleted\n3.jpg,yes\n",
    }
    games, listing = listed(tmp_path, {f"Takeout/{name}": content for name, content in files.items()})
    assert games == {"": ["2(1).jpg", "2.jpg"]}
    assert [time.timestamp() for time in listing.folders[0].media.values()] == [2_000_000_060, 2e9]
    assert "2 files: deleted photos." in listing.left_out


PLACES = st.sampled_from(["", "a/", "a/more/", "b/", "DCIM/", "DCIM/Trash/"])
NAMES = st.sampled_from(
    ["1.jpg", "1.mov", "1-edited.jpg", "2.jpg", "2.xmp", "notes.pdf", ".DS_Store", "tree.json"]
)


@given(st.sets(st.tuples(PLACES, NAMES).map("".join), min_size=1))
def test_every_file_is_used_or_counted_and_results_name_none(tmp_path_factory, names):
    _, listing = listed(tmp_path_factory.mktemp("roll"), dict.fromkeys(names, ""))
    used = sum(1 if folder.tree_file else len(folder.media) for folder in listing.folders)
    assert used + sum(int(sentence.split()[0]) for sentence in listing.left_out) == len(names)
    assert not re.search("jpg|mov|pdf", " ".join(listing.left_out))

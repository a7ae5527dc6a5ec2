from datetime import datetime

import pytest

from kunugi.games.game_file import stated_among
from kunugi.vision.inputs.paths import InputError


def settings(folder, files):
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return stated_among(sorted(folder.iterdir()))


def test_a_game_file_as_people_save_it(tmp_path):
    text = (
        'Cards = "Green Tree, MUSEUM"\r\nHouse-Rules = ["Stacked count"]\r\n'
        'Name = " Table  2"\r\nplayers = ["Zoë", "Li, Jr."]\r\ndate = "2031-01-31 19:30"\r\n'
        "left = { Lanterns = 3, nest = 0 }\r\n"
    )
    assert settings(tmp_path, {"game.toml": text.encode("utf-8-sig")}) == {
        "cards": ("green", "museum"),
        "house_rules": ("stacked-count",),
        "name": "Table 2",
        "players": ("Zoë", "Li, Jr."),
        "date": datetime(2031, 1, 31, 19, 30),
        "left": {"lantern": 3, "nest": 0},
    }


@pytest.mark.parametrize(
    "name",
    ["Game.TOML.txt", "cards.toml", "game.txt", "game.toml.toml", "game (1).toml", "settings.ini", "game"],
)
def test_a_misnamed_game_file_is_used(tmp_path, name):
    assert settings(tmp_path, {name: b'cards = "green"', "notes.txt": b"A fine evening"})["cards"] == (
        "green",
    )


def test_of_several_files_only_the_right_name_wins(tmp_path):
    with pytest.raises(InputError, match=r"cards\.toml and game\.txt"):
        settings(tmp_path, {"cards.toml": b"", "game.txt": b""})
    assert settings(tmp_path, {"game.toml": b'cards = "green"'})["cards"] == ("green",)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"cards = green", "line 1"),
        (b"crads = []", "Unknown setting 'crads'"),
        (b"left = 3", "must be a table"),
        (b"left = { lantern = 13 }", "the box holds 12"),
        (b"acorns = 12", "must be a list"),
        (b'players = "A, B, C, D, E"', "5 players"),
        (b"players = [[1]]", "text in quotes"),
        (b'date = "01/02/2031"', "year, month and day"),
        ('cards = "green"'.encode("utf-16"), "UTF-8"),
    ],
)
def test_a_faulty_game_file_names_the_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=f"game.toml.*{cause}"):
        settings(tmp_path, {"game.toml": content})

"""Each game's settings without the page: `games.toml`, and the options of `score`."""

import json

import pytest
import tomlkit
from batches import HAND, batch, columns, photograph_games, run_batch
from trees import grow
from typer.testing import CliRunner

from kunugi.cli import app
from kunugi.games.migration import open_results
from kunugi.vision import InputError


@pytest.fixture
def file(tmp_path):
    photograph_games(tmp_path, **{"a": [1, 2], "table 2.b": [3]})
    batch(tmp_path, {})
    return tmp_path / "out/games.toml"


def retype(file, old, new):
    file.write_text(
        file.read_text("utf-8-sig").replace(f"\n{old}", f"\n{new}", 1), "utf-8-sig", newline="\r\n"
    )


def test_the_table_follows_the_file_and_the_file_follows_the_page(tmp_path, file):
    retype(file, "players = []", 'Players = "Zoë, Bo"  # Bo came late')
    retype(file, "cards = []", 'cards = "Lighting, green, singing, hallowed, colossus"\ndate = 2031-01-31')
    batch(tmp_path, {})
    assert columns(tmp_path, "players", "total", "date") == {
        "a": ("Zoë, Bo", "0", "2031-01-31"),
        "table 2.b": ("", "", ""),
    }

    results = open_results(tmp_path / "out")
    [game] = (game for game in results.store.games() if game.title == "a")
    with results.store.changing(game.id) as [game]:
        game.set_up(game.setup.updated({"name": 'The "oak"', "acorns": (3, None), "left": {"nest": 2}}))
    retype(file, "date = 2031-01-31", "")
    results.catch_up()
    assert columns(tmp_path, "name", "players", "date")["a"] == ('The "oak"', "Zoë, Bo", "")
    assert tomlkit.parse(file.read_text("utf-8"))["a"]["name"] == 'The "oak"'
    assert "# Bo came late" in file.read_text("utf-8")
    assert batch(tmp_path, {})[1] == 0

    retype(file, 'Players = "Zoë, Bo"', 'players = ["Cy"]')
    league = json.loads(CliRunner().invoke(app, ["standings", str(tmp_path / "out"), "--json"]).stdout)
    assert [player["name"] for player in league["players"]] == ["Cy"]
    assert results.store.load(game.id).setup.acorns == (3, None)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("cards = []", 'cards = "gren"', r"\[a\]: Unknown card 'gren'"),
        ("players = []", "players = [Ann]", "not valid TOML"),
        ("[a]", "[c]", r"\[c\] is none of the games"),
        ("[a]", "", "belongs to no game"),
    ],
)
def test_a_mistake_is_named_and_the_file_is_kept(tmp_path, file, old, new, cause):
    retype(file, old, new)
    typed = file.read_bytes()
    with pytest.raises(InputError, match=cause):
        batch(tmp_path)
    (results := open_results(tmp_path / "out")).catch_up()
    assert "games.toml" in results.problem
    assert file.read_bytes() == typed


def test_a_name_longer_than_the_file_takes_is_kept(tmp_path, file):
    results = open_results(tmp_path / "out")
    with results.store.changing(results.store.ids()[0]) as [game]:
        game.set_up(game.setup.updated({"name": "oak " * 30}))
    batch(tmp_path)
    retype(file, "players = []", 'players = "Bo"')
    assert "oak " * 30 in [row["name"] for row in batch(tmp_path)[0].values()]


def test_options_and_files_without_effect_are_named(tmp_path):
    photograph_games(tmp_path, a=[1])
    for name in ("game.toml", "cards.toml"):
        (tmp_path / "in/a" / name).write_text('cards = "green"')
    said = " ".join(run_batch(tmp_path, HAND | {"acorns": (1, 2)})[0])
    assert all(words in said for words in ("cards.toml", "--cards has no effect", "--acorns has no effect"))


def test_score_takes_players_and_a_name(tmp_path):
    (tmp_path / "tree.json").write_text(json.dumps(grow("t1:T").to_json()))
    options = [
        "--players",
        "Ann, Bo",
        "--players",
        "Cy",
        "--name",
        "Oak",
        "--cards",
        "green",
        "--acorns",
        "1,2",
    ]
    done = CliRunner().invoke(
        app, ["score", str(tmp_path / "tree.json"), *options, "--out", tmp_path / "out"]
    )
    assert done.stdout.startswith("Oak: Ann, Bo, Cy\n") and "--acorns has no effect" in done.stderr
    saved = json.loads((tmp_path / "out/tree.kunugi").read_text())
    assert (saved["name"], saved["players"]) == ("Oak", ["Ann", "Bo", "Cy"])

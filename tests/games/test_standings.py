"""A league's standings, and the pictures to post."""

import csv
import io
import json
import shutil
from datetime import datetime
from pathlib import Path
from xml.etree import ElementTree

import pytest
import resvg_py
from batches import batch, photograph_games
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from trees import grow
from typer.testing import CliRunner

from kunugi.cli import app
from kunugi.reports import poster
from kunugi.reports.standings import Entry, standings_html, standings_json

MET = dict.fromkeys(("lighting", "green", "singing", "hallowed", "colossus"), (True, False, None))


def entry(total, *players, date=None, name="A game", settled=True):
    return Entry(name, name, date, players, total, "Adult tree", (total, total + 2), settled, MET)


def standings(*arguments):
    return CliRunner().invoke(app, ["standings", *map(str, arguments)])


def test_players_earn_their_teams_totals_whatever_their_case_and_spacing():
    league = standings_json(
        [
            entry(10, "Mary Ann", "Bo"),
            entry(15, " maryann", "MARY  ANN", "Cy", settled=False),
            entry(15, "Di"),
        ]
    )
    keys = "place", "name", "games", "mean", "best", "unsettled"
    assert [tuple(map(player.get, keys)) for player in league["players"]] == [
        (1, "Cy", 1, 15, 15, 1),
        (1, "Di", 1, 15, 15, 0),
        (3, "Mary Ann", 2, 12.5, 15, 1),
        (4, "Bo", 1, 10, 10, 0),
    ]
    assert [one["met"] for one in league["cards"][0]["conditions"]] == [3, 0, 0]


@pytest.mark.parametrize(
    ("one", "other", "near"),
    [
        ("Zoe", "Zoë", True),
        ("Ann", "Anna", True),
        ("Maira", "Maria", True),
        ("Kim", "Kim Lee", True),
        ("Tim", "Tom", False),
    ],
)
def test_near_names_are_pointed_out_unless_they_played_together(one, other, near):
    apart = standings_json([entry(1, one), entry(2, other)])
    assert (len(apart["players"]), apart["similar_names"]) == (2, [[one, other]] * near)
    assert standings_json([entry(1, one, other)])["similar_names"] == []


def test_a_game_after_midnight_belongs_to_the_evening_before():
    dates = datetime(2026, 1, 31, 23), datetime(2026, 2, 1, 0, 30), datetime(2026, 2, 1).astimezone(), None
    league = standings_json(entry(9, date=date) for date in dates)
    assert [(one["evening"], len(one["games"])) for one in league["evenings"]] == [
        ("2026-02-01", 1),
        ("2026-01-31", 2),
        ("undated", 1),
    ]


@settings(max_examples=15)
@given(st.text(max_size=90), st.lists(st.text(min_size=1, max_size=90), max_size=4))
def test_any_name_stays_text(name, players):
    game = entry(13, *players, name=f"<script>{name}")
    picture = ElementTree.fromstring(poster.game_poster(game, poster.drawn(grow("t1:T l1:t1"), {})))
    texts = [node.text or "" for node in picture.iter("{http://www.w3.org/2000/svg}text")]
    assert {"13", "Adult tree", "Lighting"} < set(texts)
    assert any(text.startswith("<script>") for text in texts)
    assert "<script" not in standings_html(standings_json([game]))


def test_a_poster_has_its_words_on_a_computer_without_fonts(monkeypatch):
    draw = resvg_py.svg_to_bytes
    monkeypatch.setattr(
        resvg_py, "svg_to_bytes", lambda *svg, **fonts: draw(*svg, **fonts, skip_system_fonts=True, zoom=1)
    )
    picture = Image.open(io.BytesIO(poster.png_of(poster.game_poster(entry(9), poster.drawn(grow(""), {})))))
    assert picture.size == (1080, 1350)
    assert len(picture.crop((60, 110, 400, 170)).getcolors()) > 10


def test_standings_over_evenings_count_each_game_once_and_name_the_rest(tmp_path):
    for day, games in (("2026-01-31", {"a": [1, 2], "b": [3]}), ("2026-02-07", {"a": range(4, 11)})):
        photograph_games(root := tmp_path / day, **games)
        (root / "in/game.toml").write_text(f'date = {day}\nplayers = ["=Red", "Blue {day}"]')
        (root / "in/empty").mkdir()
        batch(root)
        assert (root / f"out/evening-{day}.png").is_file() and (root / "out/games/a/poster.png").is_file()
    shutil.copytree(root / "out", tmp_path / "copy")
    done = standings(tmp_path, root / "out/scores.csv", "--json", "--out", tmp_path / "league")
    league = json.loads(done.stdout)
    assert [(one["games"], one["best"]) for one in league["players"]] == [(1, 3), (3, 3), (2, 0)]
    assert "counted already" in done.stderr and "empty has no total" in done.stderr
    with (tmp_path / "league/standings.csv").open(encoding="utf-8-sig") as file:
        assert [row["name"] for row in csv.DictReader(file)][1] == "'=Red"
    assert "Totals over time: 0, 0, 3" in (tmp_path / "league/standings.html").read_text()

    (root / "out/games/a/tree.json").write_text(json.dumps(grow("t1:T").to_json()))
    assert json.loads(standings(root / "out", "--json").stdout)["players"][0]["best"] == 0
    (root / "in/game.toml").write_text("date = 2026-02-08")
    batch(root)
    assert [file.name for file in root.glob("out/*.png")] == ["evening-2026-02-08.png"]


@pytest.mark.parametrize(("name", "cause"), [("", "holds no scored games"), ("lost", "There is no folder")])
def test_standings_of_nothing_say_why(tmp_path, name, cause):
    done = standings(tmp_path / name)
    assert (done.exit_code, cause in done.stderr) == (1, True)


def test_earlier_releases_evenings_count_whole_though_their_games_share_a_name(tmp_path):
    for number in (1, 2):
        shutil.copytree(
            Path(__file__).parents[1] / f"files/batch-format-{number}/out", tmp_path / str(number)
        )
    league = json.loads(standings(tmp_path, "--json").stdout)
    assert (league["games"], league["not_counted"]) == (5, [])

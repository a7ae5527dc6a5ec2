"""A batch's evening, finished in the page."""

import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from batches import batch, columns, photograph_games, table
from pictures import CountingReader, picture
from playwright.sync_api import expect
from serving import PHONE, chromium, client_of, expect_total, press, step, visit
from typer.testing import CliRunner

from kunugi.cli import app
from kunugi.games.migration import open_results
from kunugi.system import files
from kunugi.web.server.listener import Server
from kunugi.web.table.routes import table_app

CARDS = ("Lighting Tree", "Green Tree", "Singing Tree", "Hallowed Tree", "Colossus Tree")


class Watched(CountingReader):
    """Notes the number of photos in each reading, and may look at none."""

    def __init__(self):
        self.readings = []

    def predict(self, photo):
        raise AssertionError(f"{photo.name} was looked at again")

    def assemble(self, photos):
        self.readings.append(len(photos))
        return super().assemble(photos)


@contextmanager
def serving(root, reader=None):
    results = open_results(root / "out")
    with Server(
        table_app(results.store.root, root, reader or Watched(), results), "127.0.0.1", 0
    ).running() as server:
        yield server


@contextmanager
def session(root):
    """A client, and the path of each game by its name."""
    with serving(root) as server, client_of(server.address) as client:
        yield client, {game["name"]: f"games/{game['id']}" for game in client.get("games").json()}


def until(holds):
    """The results are written after the answer."""
    deadline = time.monotonic() + 60
    while not (outcome := holds()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return outcome


def test_the_table_follows_cards_names_answers_and_a_moved_photo(tmp_path):
    photograph_games(tmp_path, a=range(4), b=range(10, 16))
    picture(99).save(tmp_path / "in" / "stray.jpg")
    assert batch(tmp_path, {})[0]["a"]["total"] == ""
    reader = Watched()
    with (
        serving(tmp_path, reader) as server,
        chromium() as browser,
        visit(browser, server.address, **PHONE) as page,
    ):
        expect(page.get_by_role("heading", name="2 of 2 still to finish")).to_be_visible()
        for name in "ab":
            page.get_by_role("link").filter(has=page.get_by_text(name, exact=True)).press("Enter")
            for card in CARDS:
                page.get_by_role("checkbox", name=card).press("Space")
            expect_total(page, 1)
            if name == "a":
                page.get_by_label("Name 1").fill("Ann")
                first = page.url
                page.get_by_role("link", name="All games").press("Enter")
        step(page, "Photos")
        press(page, "Enlarge stray photo 1")
        expect(page.get_by_role("dialog")).to_contain_text("stray.jpg")
        page.goto(first)
        expect(page.get_by_label("Name 1")).to_have_value("Ann")
        page.get_by_role("link", name="See the score").press("Enter")
        press(page, "Skip", "4")
        expected = {"a": ("Ann", "1", "yes"), "b": ("", "1", "yes")}
        until(lambda: columns(tmp_path, "players", "total", "settled") == expected)
        assert reader.readings == []

        step(page, "Photos")
        press(page, "Enlarge photo 4", "Move to another game")
        page.get_by_role("list", name="Other games").get_by_role("button").press("Enter")
        until(lambda: [row["photos"].count(".jpg") for row in table(tmp_path).values()] == [3, 7])
        assert columns(tmp_path, "total", "place")["b"] == ("3", "1")
        assert sorted(reader.readings) == [3, 7]
    assert "Ann" in (tmp_path / "out" / "index.html").read_text(encoding="utf-8")
    assert len(list((tmp_path / "out" / "games" / "b").glob("overlay-*"))) == 7


def test_the_work_outlasts_a_restart_and_another_batch(tmp_path):
    photograph_games(tmp_path, a=range(4))
    batch(tmp_path)
    with session(tmp_path) as (client, games):
        client.patch(games["a"], json={"name": "Ours"})
        client.post(f"{games['a']}/edits", json={"edit": {"op": "confirm", "verdicts": {"green.2": True}}})
        until(lambda: table(tmp_path)["a"]["total"] == "3")
    photograph_games(tmp_path, b=range(10, 12))
    assert batch(tmp_path)[1] == 1
    assert columns(tmp_path, "name", "total") == {"a": ("Ours", "3"), "b": ("", "0")}
    with session(tmp_path) as (client, games):
        assert games.keys() == {"Ours", "b"}
        client.post(f"{games['Ours']}/edits", json={"edit": {"op": "undo"}})
        until(lambda: table(tmp_path)["a"]["total"] == "1")


def test_a_page_left_open_goes_on_with_its_own_game_after_a_later_batch(tmp_path):
    photograph_games(tmp_path, a=range(4))
    batch(tmp_path)
    with session(tmp_path) as (client, games):
        photograph_games(tmp_path, a=range(10, 17))
        batch(tmp_path)
        client.patch(games["a"], json={"name": "January"})
        expected = {"a": ("", "3"), "a-earlier-1": ("January", "1")}
        until(lambda: columns(tmp_path, "name", "total") == expected)
        assert client.get("lag").json() is None


def test_a_table_that_a_spreadsheet_holds_open_is_written_once_it_is_closed(tmp_path, monkeypatch):
    photograph_games(tmp_path, a=range(4))
    batch(tmp_path)
    replace, held = Path.replace, ["scores.csv"]

    def refusing(source, target):
        if Path(target).name in held:
            raise PermissionError(13, "Access is denied", str(source))
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", refusing)
    monkeypatch.setattr(files, "PAUSES", (0,))
    with session(tmp_path) as (client, games):
        client.patch(games["a"], json={"name": "Ours"})
        assert "scores.csv" in until(lambda: client.get("lag").json())
        held.clear()
        until(lambda: client.get("lag").json() is None)
    assert table(tmp_path)["a"]["name"] == "Ours"


@pytest.mark.parametrize("name", ["", "missing"])
def test_a_folder_without_results_is_refused_and_left_alone(tmp_path, name):
    outcome = CliRunner().invoke(app, ["serve", str(tmp_path / name), "--host", "127.0.0.1", "--port", "0"])
    assert (outcome.exit_code, list(tmp_path.iterdir())) == (1, [])
    assert "holds no results" in outcome.output

"""All games as one file, the share sheet, and what the list of games shows."""

import json
import zipfile
from unittest.mock import Mock

import pytest
from playwright.sync_api import expect
from scripted import photo
from serving import PHONE, Table, client_of, file_of, press, step, table_server, visit
from typer.testing import CliRunner

from kunugi.cli import app
from kunugi.commands import serve
from kunugi.games.saved_game import parse_saved_game
from kunugi.games.store import Store

NAMES = ["Zoë's tree", "Zoë's tree", "Pad"]


@pytest.fixture(scope="module")
def all_games(browser, tmp_path_factory):
    """The zip of two photographed games of one name and a score pad. An empty game lay beside them."""
    folder = tmp_path_factory.mktemp("saved")
    with table_server(folder) as server, client_of(server.address) as client:
        *trees, pad = (Table(client, name=name, seats={0: {"name": "Red"}}) for name in NAMES)
        for table, bearings in zip(trees, [(0, 120, 240), (60, 180, 300)], strict=True):
            table.photograph(bearings)
        pad.edit("rest")
        client.put("games/0123456789ab").raise_for_status()
        with visit(browser, server.address, **PHONE) as page:
            with page.expect_download() as started:
                press(page, "Save all games")
            started.value.save_as(folder / "all.zip")
    return folder / "all.zip"


def members(file):
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_the_zip_holds_a_saved_game_for_each(all_games):
    games = [parse_saved_game(content)[0] for content in members(all_games).values()]
    assert sorted((game.title, len(game.photos)) for game in games) == [("Pad", 0), *[(NAMES[0], 3)] * 2]


def test_opening_it_again_doubles_nothing_and_overwrites_nothing(browser, server, all_games, tmp_path):
    with visit(browser, server.address, **PHONE) as page, client_of(server.address) as client:
        page.set_input_files("#saved-game", all_games)
        expect(page.get_by_role("listitem")).to_have_count(3)
        expect(page.locator("#notice")).to_contain_text("Opened 3 games.")
        (pad,) = (game["id"] for game in client.get("games").json() if game["name"] == "Pad")
        client.patch(f"games/{pad}", json={"name": "Changed"}).raise_for_status()
        for outcome in ("Here already: 2. Changed since, and now here in both versions: 1.", "already: 3."):
            page.set_input_files("#saved-game", all_games)
            expect(page.locator("#notice")).to_contain_text(outcome)
    assert sorted(game.title for game in Store(tmp_path / "games").games()) == sorted(["Changed", *NAMES])


def test_a_repacked_zip_opens_and_what_is_damaged_is_named(browser, server, all_games, tmp_path):
    with zipfile.ZipFile(repacked := tmp_path / "repacked.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in {**members(all_games), "cut.kunugi": b"{", "._cut.kunugi": b""}.items():
            archive.writestr(f"Games/{name}", content)
    whole = all_games.read_bytes()
    files = [
        (whole[: len(whole) // 2], "is no zip, or it is cut short"),
        (b"PK\5\6" + bytes(18), "holds no saved game"),
        (whole.replace(b'"Pad"', b'"Bad"'), "kunugi was not opened. It is damaged."),
        (repacked.read_bytes(), "Opened 1 game. Here already: 2.\ncut.kunugi was not opened."),
    ]
    with visit(browser, server.address, **PHONE) as page:
        for content, message in files:
            page.set_input_files("#saved-game", file_of("games.zip", content))
            expect(page.locator("#notice")).to_contain_text(message)
        expect(page.get_by_role("listitem")).to_have_count(3)


def test_the_commands_open_it(all_games, tmp_path, monkeypatch):
    def run(*arguments):
        outcome = CliRunner().invoke(app, list(map(str, arguments)))
        assert outcome.exit_code == 0, outcome.output
        return outcome.stdout

    run("batch", all_games, "--out", tmp_path / "out")
    for source in (all_games, tmp_path / "out"):
        assert json.loads(run("standings", source, "--json"))["players"][0]["games"] == 3
    monkeypatch.setattr(serve, "open_server", lambda *_: Mock(phone_addresses=[]))
    for _ in range(2):
        run("serve", all_games, "--data", tmp_path)
    assert sorted(game.title for game in Store(tmp_path / "games").games()) == sorted(NAMES)


def test_a_kind_of_file_that_the_share_sheet_refuses_is_downloaded(browser, server):
    """As Chrome on Android does."""
    with client_of(server.address) as client, visit(browser, server.address, **PHONE) as page:
        Table(client)
        page.evaluate("""() => {
          Object.defineProperty(navigator, "userActivation", { value: { isActive: true } });
          navigator.canShare = () => true;
          navigator.share = async () => { throw new DOMException((window.asked = true), "NotAllowedError") };
        }""")
        with page.expect_download():
            press(page, "Save all games")
        assert page.evaluate("asked")


@pytest.mark.parametrize("start", ["Score a finished tree", "Play a game"])
def test_back_leaves_no_empty_game_but_lists_one_that_is_still_unsent(browser, server, start):
    with visit(browser, server.address, **PHONE) as page:
        press(page, start)
        page.get_by_text("Tree of").wait_for()
        page.go_back()
        page.route("**/api/games/*", lambda route: route.abort())
        press(page, "Score a finished tree")
        step(page, "Keep")
        page.get_by_label("Name of this game").fill("Unsent")
        page.get_by_role("link", name="All games").press("Enter")
        expect(page.get_by_role("listitem")).to_contain_text(["Unsent"])
        assert page.get_by_role("listitem").count() == 1


QUEUE_AS_0_3_0_DID = """([game, bytes]) => new Promise((oncomplete) => {
  const entry = { game, what: "old.jpg", name: "old.jpg", key: "1-0123456789ab" };
  localStorage[`kunugi-outbox ${entry.key}`] = JSON.stringify(entry);
  Object.assign(indexedDB.open("kunugi-outbox"), {
    onupgradeneeded: ({ target }) => target.result.createObjectStore("files"),
    onsuccess: ({ target }) => Object.assign(target.result.transaction("files", "readwrite"), { oncomplete })
      .objectStore("files").put(new File([new Uint8Array(bytes)], entry.name), entry.key),
  });
})"""


def test_a_photo_that_an_earlier_release_queued_is_sent(browser, server):
    with client_of(server.address) as client:
        table = Table(client)
        with visit(browser, f"{server.address}#{table.id}/photos", **PHONE) as page:
            page.evaluate(QUEUE_AS_0_3_0_DID, [table.id, list(photo(0))])
            page.reload()
            expect(page.get_by_role("img", name="Photo 1: old.jpg")).to_be_visible()

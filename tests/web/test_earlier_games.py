"""A data folder that the first release wrote opens whole. `shown.json` is what its page showed."""

import json
import shutil
from pathlib import Path

import pytest
from serving import client_of, table_server

from kunugi.reports.saved import parse_game_file

DATA = Path(__file__).parents[1] / "files" / "data-format-1"
SHOWN = json.loads((DATA / "shown.json").read_bytes())


@pytest.fixture
def client(tmp_path):
    shutil.copytree(DATA / "games", tmp_path / "games")
    with table_server(tmp_path) as server, client_of(server.address) as client:
        yield client


def shown(game):
    result = game["result"] or {}
    return {key: game[key] for key in ("name", "cards", "acorns", "house_rules", "redo")} | {
        "undo": game["undo"].get(""),
        "marks": [sorted(photo["marks"]) for photo in game["photos"]],
        "total": result.get("total"),
        "tree": result.get("tree"),
    }


def test_every_game_shows_what_it_did_and_is_not_rewritten_by_a_look(client, tmp_path):
    listed = {game["id"]: client.get(f"games/{game['id']}").json() for game in client.get("games").json()}
    assert {game_id: shown(game) for game_id, game in listed.items()} == SHOWN
    assert not any(game["unread"] for game in listed.values())
    for file in DATA.glob("games/*/*"):
        assert (tmp_path / file.relative_to(DATA)).read_bytes() == file.read_bytes()


@pytest.mark.parametrize("game_id", [game_id for game_id, game in SHOWN.items() if game["tree"]])
def test_a_game_keeps_its_steps_photos_and_doubts_once_it_is_stored_anew(client, game_id):
    path, old = f"games/{game_id}", json.loads((DATA / "games" / game_id / "game.json").read_bytes())

    def travel(op):
        return client.post(f"{path}/edits", json={"edit": {"op": op}}).raise_for_status().json()

    position = len(old["steps"]) - 1 - old["undone"]
    for step in reversed(old["steps"][:position]):
        assert travel("undo")["result"]["tree"] == step["tree"]
    for _ in range(position):
        game = travel("redo")
    assert shown(game) == SHOWN[game_id]
    saved = parse_game_file(client.get(f"{path}/file").content)
    assert len(saved.reading.doubts) == len(old["steps"][position]["doubts"])
    photos = [DATA / "games" / game_id / f"photo-{photo['id']}.jpg" for photo in old["photos"]]
    assert [picture.jpeg for picture in saved.pictures] == [photo.read_bytes() for photo in photos]
    assert client.get(f"{path}/sheet").text.count("data:image/jpeg") == len(photos)

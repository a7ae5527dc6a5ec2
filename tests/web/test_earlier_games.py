"""The data folders of earlier releases open whole. Each `shown.json` is what their page showed."""

import json
import shutil
from pathlib import Path

import pytest
from serving import client_of, table_server

from kunugi.games.saved_game import parse_saved_game

FOLDERS = [Path(__file__).parents[1] / "files" / f"data-format-{number}" for number in (1, 2)]
SHOWN = {
    name: game for data in FOLDERS for name, game in json.loads((data / "shown.json").read_bytes()).items()
}
STORED = {game.name: game for data in FOLDERS for game in (data / "games").iterdir()}


@pytest.fixture
def client(tmp_path):
    for name, folder in STORED.items():
        shutil.copytree(folder, tmp_path / "games" / name)
    with table_server(tmp_path) as server, client_of(server.address) as client:
        yield client


def shown(game):
    result = game["result"] or {}
    keys = SHOWN[game["id"]].keys() & {"name", "cards", "acorns", "seats", "house_rules", "redo"}
    return {key: game[key] for key in keys} | {
        "undo": game["undo"].get(""),
        "marks": [sorted(photo["marks"]) for photo in game["photos"]],
        "total": result.get("total"),
        "tree": result.get("tree"),
    }


def test_every_game_shows_what_it_did_and_is_not_rewritten_by_a_look(client, tmp_path):
    listed = {game["id"]: client.get(f"games/{game['id']}").json() for game in client.get("games").json()}
    assert {game_id: shown(game) for game_id, game in listed.items()} == SHOWN
    assert not any(game["unread"] for game in listed.values())
    for file in (file for folder in STORED.values() for file in folder.iterdir()):
        assert (tmp_path / "games" / file.parent.name / file.name).read_bytes() == file.read_bytes()


@pytest.mark.parametrize("game_id", [game_id for game_id, game in SHOWN.items() if game["tree"]])
def test_a_game_keeps_its_steps_photos_and_doubts_once_it_is_stored_anew(client, game_id):
    path, old = f"games/{game_id}", json.loads((STORED[game_id] / "game.json").read_bytes())

    def travel(op):
        return client.post(f"{path}/edits", json={"edit": {"op": op}}).raise_for_status().json()

    position = len(old["steps"]) - 1 - old["undone"]
    for step in reversed(old["steps"][:position]):
        travel("undo")
        tree = parse_saved_game(client.get(f"{path}/file").content)[0].step.tree
        assert (tree and tree.to_json()) == step["tree"]
    for _ in range(position):
        game = travel("redo")
    assert shown(game) == SHOWN[game_id]
    saved, _ = parse_saved_game(client.get(f"{path}/file").content)
    assert len(saved.step.doubts) == len(old["steps"][position]["doubts"])
    photos = [STORED[game_id] / f"photo-{photo['id']}.jpg" for photo in old["photos"]]
    assert [photo.jpeg() for photo in saved.photos] == [photo.read_bytes() for photo in photos]
    assert client.get(f"{path}/sheet").text.count("data:image/jpeg") == len(photos)

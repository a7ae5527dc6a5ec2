"""An acknowledged change stays: among two devices, batch runs, and kills at any write."""

import json
import random
import shutil

import pytest
from batches import HAND, batch, columns, photograph_games, run_batch, table
from devices import Device, device_on, killed_at
from pictures import CountingReader
from scripted import CARDS, photo, played, read, scripted_reader

from kunugi.games.batch import score_games
from kunugi.games.corrections import correct
from kunugi.games.edits import Confirm, Remove
from kunugi.games.folder import write_folder
from kunugi.games.game import PlayedGame
from kunugi.games.migration import open_results
from kunugi.games.opening import open_game
from kunugi.games.setup import Setup, parse_stated
from kunugi.games.store import Store
from kunugi.vision import InputError
from kunugi.web.table.service import Service

OTHER_HAND = parse_stated(cards="lighting,green,singing,hallowed,museum")


def page_on(root, assemble=None):
    results = open_results(root / "out")
    return results, Service(results.store.root, assemble or CountingReader().assemble)


def two_devices(tmp_path, game):
    service = Service(tmp_path / "games", read)
    service.store.add(game)
    return Device(service, game.id), Device(service, game.id)


def photograph_sides(root, *bearings):
    (root / "in" / "a").mkdir(parents=True, exist_ok=True)
    for bearing in bearings:
        (root / "in" / "a" / f"{bearing}.jpg").write_bytes(photo(bearing))


# What a device can say: for each subject, its values, how to say one, and how to read it back.
SUBJECTS = {
    "name": (
        ["Oak", "Elm", ""],
        lambda one, value: one.set_up(name=value),
        lambda one: one.game["typed_name"],
    ),
    "acorns": (
        [0, 4, 9],
        lambda one, value: one.set_up(seats={1: {"acorns": value}}),
        lambda one: one.game["seats"][1]["acorns"],
    ),
    "left": (
        [11, None],
        lambda one, value: one.set_up(left={"nest": value}),
        lambda one: one.game["left"].get("nest"),
    ),
    "verdict": (
        [True, False, None],
        lambda one, value: one.confirm("singing.2", value),
        lambda one: one.verdicts.get("singing.2"),
    ),
    "support": (
        ["twig1", "twig3", "trunk"],
        lambda one, value: one.edit("put", id="leaf2", kind="leaf", on=[value], only="on"),
        lambda one: one.pieces["leaf2"]["on"][0],
    ),
    "notches": (
        [1, 2],
        lambda one, value: one.edit("notches", number=value),
        lambda one: one.game["result"]["tree"]["free_trunk_notches"],
    ),
}


@pytest.mark.parametrize("seed", range(4))
def test_all_that_was_acknowledged_is_there_at_the_end(tmp_path, seed):
    chance, sides = random.Random(seed), iter(range(60, 360, 10))
    photograph_sides(tmp_path, 0)
    run_batch(tmp_path, reader=scripted_reader)
    results, service = page_on(tmp_path, read)
    *devices, witness = (device_on(service, "a") for _ in range(3))
    expected = {name: stored(witness) for name, (_, _, stored) in SUBJECTS.items()}
    said = {}  # by subject: the last device to speak, and the revision that its word made

    def speak(device, name, value):
        speaker, revision = said.get(name, (device, 0))
        unseen = speaker is not device and revision > device.game["revision"] and value != expected[name]
        refusal = SUBJECTS[name][1](device, value)
        assert refusal or not unseen
        assert unseen or not refusal or "read again" in refusal
        if not refusal:
            expected[name], said[name] = value, (device, device.game["revision"])

    for _ in range(40):
        device, name = chance.choice(devices), chance.choice(list(SUBJECTS))
        value = chance.choice(SUBJECTS[name][0])
        action = chance.choice(["speak"] * 6 + ["look", "views", "batch"])
        writes = {"speak": 2, "look": 1, "views": 20, "batch": 40}[action]
        with killed_at(chance.randrange(writes) if chance.random() < 0.4 else None):
            if action == "speak":
                speak(device, name, value)
            elif action == "look":
                device.look()
            elif action == "views":
                results.catch_up()
            else:
                photograph_sides(tmp_path, *[next(sides)] * chance.randrange(2))
                run_batch(tmp_path, chance.choice([HAND, OTHER_HAND, {}]), reader=scripted_reader)
        revision = witness.look()["revision"]
        if (
            action == "speak" and SUBJECTS[name][2](witness) == value != expected[name]
        ):  # made, but not answered
            expected[name], said[name] = value, (device, revision)
        assert {name: stored(witness) for name, (_, _, stored) in SUBJECTS.items()} == expected

    run_batch(tmp_path, reader=scripted_reader)
    game = witness.look()
    assert {name: stored(witness) for name, (_, _, stored) in SUBJECTS.items()} == expected
    assert columns(tmp_path, "name", "total") == {"a": (expected["name"], str(game["result"]["total"]))}
    assert open_game(tmp_path / "out/games/a").result() == game["result"]
    assert not [*tmp_path.glob("out/games/a/earlier-*"), *tmp_path.glob("out/*-edited-*")]


def test_a_batch_that_is_killed_at_any_write_loses_no_answer_or_photo(tmp_path):
    photograph_games(start := tmp_path / "start", a=range(2))
    batch(start)
    assert not device_on(page_on(start)[1], "a").confirm("green.2", True)
    photograph_games(start, a=range(3))
    for write in range(1000):
        root = shutil.copytree(start, tmp_path / str(write))
        with killed_at(write) as tried:
            batch(root, OTHER_HAND)
        with killed_at(None):
            batch(root, OTHER_HAND)
        assert columns(root, "total", "museum", "photos") == {"a": ("3", "1", "1.jpg, 2.jpg, 3.jpg")}
        if len(tried) <= write:
            break
    assert write > 20


def test_a_folder_of_results_that_is_killed_at_any_write_opens_as_the_old_game_or_the_new(tmp_path):
    game = played([0])
    correct(game, Confirm(verdicts={"singing.2": True}))
    write_folder(tmp_path / "start", game)
    for write in range(1000):
        folder = shutil.copytree(tmp_path / "start", tmp_path / str(write))
        correct(changed := open_game(folder), Remove(id="leaf7"))
        with killed_at(write) as tried:
            write_folder(folder, changed, [folder])
        assert open_game(folder).result() in (game.result(), changed.result())
        if len(tried) <= write:
            break
    assert open_game(folder).result() == changed.result() != game.result()


def test_a_batch_with_another_card_and_an_open_page_both_keep_their_changes(tmp_path):
    photograph_games(tmp_path, a=range(4))
    batch(tmp_path)
    device = device_on(page_on(tmp_path)[1], "a")
    batch(tmp_path, OTHER_HAND)
    assert not device.set_up(name="Ours") and not device.confirm("green.2", True)
    page_on(tmp_path)[0].catch_up()
    assert columns(tmp_path, "name", "green", "museum", "colossus") == {"a": ("Ours", "2", "1", "")}


def test_cards_that_the_players_picked_win_over_the_options(tmp_path):
    photograph_games(tmp_path, a=range(4))
    batch(tmp_path)
    device_on(page_on(tmp_path)[1], "a").set_up(cards={"colossus": False, "sylvan": True})
    batch(tmp_path, OTHER_HAND)
    assert columns(tmp_path, "sylvan", "museum") == {"a": ("0", "")}
    assert "new 'cards' is not used" in table(tmp_path)["a"]["message"]


def test_one_device_moves_a_leaf_and_another_changes_its_kind(tmp_path):
    one, other = two_devices(tmp_path, played([0]))
    assert not one.edit("put", id="leaf2", kind="leaf", on=["twig1"], only="on")
    assert not other.edit("put", id="leaf2", kind="lantern", on=["twig2"], only="kind")
    assert other.pieces["lantern2"]["on"] == ["twig1"]


def test_the_rest_are_the_blanks_as_they_stand_and_not_as_a_screen_shows_them(tmp_path):
    one, other = two_devices(tmp_path, PlayedGame(setup=Setup(cards=tuple(CARDS))))
    assert not one.confirm("green.2", True) and not other.edit("rest")
    assert (other.game["tally"]["total"], other.game["tally"]["settled"]) == (2, True)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (
            {"op": "confirm", "verdicts": {"green.2": True}},
            {"op": "answer", "question": "condition:green.2", "index": 1},
        ),
        (
            {"op": "answer", "question": "count:leaf", "index": 6},
            {"op": "answer", "question": "count:leaf", "index": 7},
        ),
        ({"op": "put", "id": "leaf2", "kind": "leaf", "on": ["trunk"]}, {"op": "remove", "id": "leaf2"}),
        ({"op": "put", "kind": "nest", "on": ["trunk"]}, {"op": "clear"}),
        ({"op": "remove", "id": "leaf2"}, {"op": "vouch"}),
    ],
)
def test_a_change_that_contradicts_an_unseen_one_is_refused_until_it_is_seen(tmp_path, first, second):
    one, other = two_devices(tmp_path, played([0]))
    assert not one.edit(**first)
    assert "Another screen" in other.edit(**second)
    assert other.look() == one.game
    assert not other.edit(**second)


def test_a_batch_without_cards_keeps_those_of_the_last(tmp_path):
    photograph_games(tmp_path, a=range(7))
    rows, _ = batch(tmp_path)
    assert batch(tmp_path, {}) == (rows, 0)


def test_a_second_evening_joins_the_first_in_the_table(tmp_path):
    photograph_games(tmp_path, a=range(7), b=range(10, 14))
    batch(tmp_path)
    shutil.rmtree(tmp_path / "in")
    photograph_games(tmp_path, a=range(20, 22), c=range(30, 34))
    assert batch(tmp_path)[1] == 3
    assert columns(tmp_path, "total") == {"a": ("0",), "a-earlier-1": ("3",), "b": ("1",), "c": ("1",)}
    assert open_game(tmp_path / "out/games/a-earlier-1").result()["total"] == 3


def test_a_renamed_folder_keeps_its_game_and_a_deleted_game_leaves_the_results(tmp_path):
    photograph_games(tmp_path, a=range(2), b=range(10, 12))
    batch(tmp_path)
    results, service = page_on(tmp_path)
    device_on(service, "a").confirm("green.2", True)
    (tmp_path / "in" / "a").rename(tmp_path / "in" / "oak")
    batch(tmp_path)
    device_on(service, "b").send("DELETE")
    results.catch_up()
    assert columns(tmp_path, "total") == {"oak": ("2",)}
    assert [path.name for path in (tmp_path / "out" / "games").iterdir()] == ["oak"]


def test_a_second_batch_into_one_folder_is_refused_and_the_first_goes_on(tmp_path):
    photograph_games(tmp_path, a=range(2))
    refusals = []

    def meanwhile(step, done, total):
        with pytest.raises(InputError, match="Another batch is writing") as refusal:
            batch(tmp_path)
        refusals.append(refusal)

    score_games(tmp_path / "in", tmp_path / "out", HAND, None, 1, meanwhile, CountingReader)
    assert (bool(refusals), table(tmp_path)["a"]["status"]) == (True, "ok")


def test_what_score_answers_in_a_games_folder_reaches_the_store(tmp_path):
    photograph_games(tmp_path, a=range(2))
    batch(tmp_path)
    correct(game := open_game(folder := tmp_path / "out/games/a"), Confirm(verdicts={"green.2": True}))
    game.set_up(game.setup.updated(OTHER_HAND))
    write_folder(folder, game, [folder])
    batch(tmp_path)
    assert columns(tmp_path, "total", "museum") == {"a": ("3", "1")}
    assert device_on(page_on(tmp_path)[1], "a").verdicts == {"green.2": True}


def test_a_tree_file_that_was_edited_while_the_game_changed_is_kept_and_the_table_says_so(tmp_path):
    photograph_games(tmp_path, a=range(2))
    batch(tmp_path)
    tree_file = tmp_path / "out/games/a/tree.json"
    tree_file.write_text(mine := json.dumps(json.loads(tree_file.read_text()) | {"free_trunk_notches": 0}))
    device_on(page_on(tmp_path)[1], "a").confirm("green.2", True)
    row = batch(tmp_path)[0]["a"]
    assert (row["total"], "kept in earlier-1" in row["message"]) == ("2", True)
    assert (tree_file.parent / "earlier-1" / "tree.json").read_text() == mine


def test_a_batch_does_not_remove_a_failed_game_that_is_answered_at_that_moment(tmp_path, monkeypatch):
    photograph_games(tmp_path, a=range(2), empty=())
    batch(tmp_path)
    (tmp_path / "in" / "empty").rmdir()
    device, delete = device_on(page_on(tmp_path)[1], "empty"), Store.delete

    def answer_and_delete(*arguments):
        assert not device.confirm("green.2", True)
        delete(*arguments)

    monkeypatch.setattr(Store, "delete", answer_and_delete)
    assert batch(tmp_path)[0]["empty"]["total"] == "2"

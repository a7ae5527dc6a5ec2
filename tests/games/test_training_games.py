"""Checked games as training data."""

from labelled import by_id, contents, run, write
from scripted import READER, TREE, photo, played
from serving import Table, client_of, table_server

from kunugi.datasets.labels.check import valid_labels
from kunugi.datasets.labels.examples import find_examples, is_played, photo_sets, true_tree
from kunugi.datasets.labels.sidecar import KINDS, Vouched, read_labels, write_labels
from kunugi.datasets.targets import targets
from kunugi.games.corrections import correct
from kunugi.games.edits import Answer, Confirm, Remove, Vouch
from kunugi.games.game import PlayedGame
from kunugi.games.labels import add_game
from kunugi.games.saved_game import dump_game
from kunugi.web.labelling.album import Album


def game(*edits, bearings=(0, 120, 240)):
    """With these edits made. Without any, the players have found every piece right."""
    found = played(bearings)
    for edit in edits or [Vouch()]:
        correct(found, edit)
    return found


def taught(folder):
    """Of the first photo: the example, the pieces that are not asked for, and each one's first holder."""
    example = find_examples(folder)[0]
    names = list(by_id(example.path))
    holders = {
        name: names[holder] for name, holder in zip(names, example.holders[:, 0], strict=True) if holder >= 0
    }
    return example, {name for name, seen in zip(names, example.seen, strict=True) if not seen.any()}, holders


def test_a_reading_that_nobody_has_checked_is_no_truth_and_teaches_no_piece(tmp_path):
    folder, message = add_game(played(), tmp_path)
    assert "what nobody has checked: 13 pieces, the supports of 13 pieces" in message
    example, ignored, holders = taught(tmp_path)
    assert (true_tree(folder), ignored, holders) == (None, {piece.id for piece in TREE.pieces}, {})
    wanted, nest = targets(example), KINDS.index("nest")
    assert (wanted["heat"][nest].max(), wanted["heat_weight"][nest].min()) == (0, 0)


def test_only_what_the_players_vouched_for_is_taught(tmp_path):
    answered = game(
        Answer(question="count:leaf", index=7), Answer(question="support:lantern1", pieces=["twig3"])
    )
    folder, _ = add_game(answered, tmp_path)
    _, ignored, holders = taught(tmp_path)
    assert ignored == {"twig1", "twig2", "twig3", "shimenawa1", "nest1"}
    assert (holders, true_tree(folder)) == ({"lantern1": "twig3"}, None)

    correct(answered, Vouch())
    assert add_game(answered, tmp_path) == (folder, "Brought the labels of 3 photos up to date.")
    _, ignored, holders = taught(tmp_path)
    assert (ignored, holders["leaf1"], true_tree(folder)) == (set(), "trunk", answered.score().tree)


def test_verdicts_and_counts_are_recorded_and_travel_with_the_labels(tmp_path):
    checked = game(Answer(question="count:leaf", index=7), Confirm(verdicts={"green.1": True}))
    folder, _ = add_game(checked, tmp_path / "own")
    run("dataset", "pack", tmp_path / "own", "--out", tmp_path / "set.zip", "--licence", "CC0-1.0")
    run("dataset", "export", tmp_path / "own", "--out", tmp_path / "yolo", "--all")
    run("dataset", "export", tmp_path / "own", "--out", tmp_path / "coco", "--all", "--format", "coco")
    for source in ("set.zip", "yolo", "coco"):
        assert (
            run(
                "dataset", "import", tmp_path / source, "--out", back := tmp_path / f"from {source}"
            ).exit_code
            == 0
        )
        assert [(one.confirmed, one.game.vouched) for one in valid_labels(back).values()] == 3 * [
            (False, Vouched(conditions={"green.1": True}, counts={"leaf": 7}))
        ]
        assert (taught(back)[1], true_tree(*photo_sets(back))) == (taught(folder)[1], None)


def test_games_with_open_checks_give_no_truth_to_measure_or_pack(tmp_path):
    write(tmp_path / "saved" / "oak.kunugi", dump_game(played()))
    assert run("dataset", "add", tmp_path / "saved", "--out", tmp_path / "own").exit_code == 0
    assert "No photo sets" in run("evaluate", tmp_path / "own").stderr
    packed = run("dataset", "pack", tmp_path / "own", "--out", tmp_path / "set.zip", "--licence", "CC0-1.0")
    assert "1, 0 with a truth.json" in packed.stdout


def test_a_label_that_nobody_confirmed_after_an_import_is_not_taught(tmp_path):
    folder, _ = add_game(game(), tmp_path / "own")
    run("dataset", "export", tmp_path / "own", "--out", tmp_path / "yolo", "--all")
    for file in (tmp_path / "yolo" / "labels").rglob("*.txt"):
        write(file, file.read_text() + "3 .9 .9 .1 .1 .9 .9 2 .88 .9 2 .92 .9 2")
    run("dataset", "import", tmp_path / "yolo", "--out", tmp_path / "own", "--replace")
    assert [name.rstrip("0123456789") for name in taught(folder)[1]] == ["nest"]


def test_restore_does_not_bring_back_a_truth_that_the_players_took_back(tmp_path):
    folder, _ = add_game(game(), tmp_path)
    add_game(played(), tmp_path)
    assert (run("dataset", "restore", tmp_path).exit_code, true_tree(folder)) == (1, None)


def test_a_counted_piece_that_no_photo_places_is_not_taught_as_absent(tmp_path):
    folder, message = add_game(game(Answer(question="count:nest", index=2), Vouch()), tmp_path)
    assert "any nest that has no label" in message
    assert is_played(folder) and not is_played(tmp_path)
    assert taught(tmp_path)[0].unplaced == (KINDS.index("nest"),)
    assert sum(piece.kind == "nest" for piece in true_tree(folder).pieces) == 2


def test_a_tree_that_the_players_overruled_is_no_truth(tmp_path):
    folder, _ = add_game(game(), tmp_path)
    _, message = add_game(game(Vouch(), Confirm(verdicts={"green.1": False})), tmp_path)
    assert ("no truth.json is kept" in message, true_tree(folder), "leaf1" in taught(tmp_path)[1]) == (
        True,
        None,
        True,
    )


def test_adding_a_changed_game_says_what_was_and_was_not_copied(tmp_path):
    folder, _ = add_game(game(), tmp_path)
    mine, other, removed = (
        next(file for file in folder.glob("*.jpg") if file.read_bytes() == photo(turn))
        for turn in (0, 120, 240)
    )
    write_labels(mine, read_labels(mine).model_copy(update={"confirmed": True}))
    _, message = add_game(game(Remove(id="leaf6"), Vouch(), bearings=(60, 0, 120)), tmp_path)
    assert message.startswith(
        "Added 1 photo with labels. Brought the labels of 1 photo up to date. "
        "Removed 1 photo that the game no longer uses. "
        "Did not copy the game's labels over your own in 1 photo."
    )
    assert ("leaf6" in by_id(mine), "leaf6" in by_id(other), list(folder.glob(f"{removed.name}*"))) == (
        True,
        False,
        [],
    )
    assert run("dataset", "check", tmp_path).exit_code == 0
    before = contents(tmp_path)
    list(Album(tmp_path).propose(READER, again=True))
    assert contents(tmp_path) == before


def test_games_saved_from_a_phone_are_added_once_and_bad_ones_are_named(tmp_path):
    write(tmp_path / "saved" / "oak.kunugi", dump_game(game()))
    write(tmp_path / "saved" / "oak (1).kunugi", dump_game(game()))
    write(tmp_path / "saved" / "cut.kunugi", dump_game(game())[:5000])
    write(tmp_path / "saved" / "pad.kunugi", dump_game(PlayedGame()))
    outcome = run("dataset", "add", tmp_path / "saved", "--out", tmp_path / "photos")
    assert (outcome.exit_code, "Left 3 photos unchanged" in outcome.stdout) == (1, True)
    assert all(
        words in outcome.stderr for words in ("cut short", "pad.kunugi: This tree was not read from photos")
    )
    [folder] = (tmp_path / "photos").iterdir()
    assert true_tree(folder) == TREE
    assert "3 from games" in run("dataset", "check", tmp_path / "photos").stdout


def test_the_laptops_games_are_added_once_they_are_checked(tmp_path):
    with table_server(tmp_path) as server, client_of(server.address) as client:
        table = Table(client)
        assert "nothing to train on" in client.post(f"{table.path}/data-set").json()["detail"]
        table.photograph([0, 120])
        assert "open questions" in run("dataset", "add", "--data", tmp_path).stderr
        assert "Added 2 photos" in client.post(f"{table.path}/data-set").json()["message"]
        table.edit("remove", id="leaf7")
        table.edit("put", id="lantern1", kind="nest", on=["twig3"])
        table.edit("vouch")
        assert "Brought the labels of 2 photos up to date" in run("dataset", "add", "--data", tmp_path).stdout
    example, ignored, holders = taught(tmp_path / "photos")
    assert (len(example.kinds), ignored, holders["nest2"]) == (13, set(), "twig3")

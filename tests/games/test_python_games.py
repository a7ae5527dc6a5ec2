"""Games as programs use them."""

from dataclasses import replace

import networkx as nx
import pytest
from batches import batch, photograph_games
from scripted import PLACES, TREE

from kunugi.games import Game, sheet_text
from kunugi.scoring import GameError, Piece
from kunugi.vision import InputError, Reading


def test_a_saved_game_is_opened_changed_scored_and_saved(tmp_path):
    photograph_games(tmp_path, a=[1, 2])
    batch(tmp_path)
    game = Game.open(file := tmp_path / "out/games/a/tree.kunugi")
    game.set_up(name="Oak", players=["Ann", "Bo"], left={"nest": 12})
    game.confirm({"Colossus.2": True, "singing.1": True})
    game.confirm({"singing.1": None})
    game.tree = replace(game.tree, pieces=(*game.tree.pieces, Piece("new", "leaf", "trunk")))
    for path in (file, tmp_path / "copy.kunugi"):
        game.save(path)
        again = Game.open(str(path))
        assert (again.settings, again.tree, again.score().total) == (game.settings, game.tree, 3)
    assert "Total: 3 of 20" in sheet_text(again.score()) and "\x1b" not in sheet_text(again.score())
    assert batch(tmp_path)[0]["a"]["players"] == "Ann, Bo"


def test_mistakes_are_refused_and_change_nothing(tmp_path):
    game = Game()
    game.set_up(cards="green", name="Oak")
    game.set_up(name=None)
    for mistake in (
        lambda: game.set_up(name="Elm", cards="gren"),
        lambda: game.set_up(colour="red"),
        lambda: game.confirm({"museum.1": True}),
    ):
        with pytest.raises(GameError):
            mistake()
    with pytest.raises(InputError, match="End it with"):
        game.save(tmp_path / "tree.json")
    assert (game.settings["name"], game.settings["cards"]) == ("", ("green",))


@pytest.mark.parametrize("kind", ["graphml", "gexf"])
def test_a_graph_survives_a_file_with_its_places_and_bearings(tmp_path, kind):
    Game(Reading(TREE, places=PLACES)).save(tmp_path / "a.kunugi")
    getattr(nx, f"write_{kind}")(Game.open(tmp_path / "a.kunugi").tree.to_networkx(), tmp_path / "graph")
    graph = getattr(nx, f"read_{kind}")(tmp_path / "graph")
    assert [graph.edges[twig, "shimenawa1"]["bearing"] for twig in ("twig2", "twig3")] == [20, 140]
    assert tuple(map(graph.nodes["nest1"].get, "xyz")) == PLACES["nest1"].centre

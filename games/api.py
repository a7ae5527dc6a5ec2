"""A game as programs use it."""

import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import Any

from ..reports.result import result_json
from ..reports.terminal import sheet_text as styled_sheet
from ..scoring import GameError, Result, Tree
from ..scoring.cards import condition_id
from ..scoring.edits import carry_edits
from ..scoring.setup import parse_confirmed
from ..system.files import write_whole
from ..vision import InputError, Reading
from .corrections import correct
from .edits import Confirm
from .game import PlayedGame
from .game_file import parse_settings
from .opening import game_of, load_tree_file, open_game
from .privacy import without_private_names
from .saved_game import SAVED_SUFFIX, dump_game
from .setup import Setup


class Game:
    """A game's settings, tree, photos and answers. Without a reading, it starts as a score pad."""

    def __init__(self, reading: Reading | None = None) -> None:
        self._game = game_of(reading) if reading else PlayedGame()
        self._game.set_up(Setup(date=datetime.now()))

    @classmethod
    def open(cls, path: str | PathLike[str]) -> "Game":
        """Open a saved game, a tree file or a game's folder of results. Raises `InputError` or `OSError`."""
        game = cls()
        game._game = open_game(Path(path))
        return game

    @property
    def settings(self) -> dict[str, Any]:
        """A copy, with the keys of `game.toml`."""
        setup = self._game.setup
        return setup.model_dump() | {"acorns": setup.scored_acorns}

    def set_up(self, **settings: Any) -> None:
        """Change settings, given as in `game.toml`. None clears one. Raises `GameError`."""
        stated = parse_settings({key: "" if value is None else value for key, value in settings.items()})
        self._game.set_up(self._game.setup.updated(stated), retyped=tuple(stated.get("left", ())))

    def confirm(self, verdicts: Mapping[str, bool | None]) -> None:
        """Give verdicts, as in `{"sanctuary.3": False}`. None takes one back. Raises `GameError`."""
        said: dict[str, bool | None] = {}
        for name, met in verdicts.items():
            [(key, verdict)] = parse_confirmed([(name, met or False)]).items()
            if key[0] not in (cards := self._game.setup.rules().cards):
                raise GameError(f"{key[0]} is not among the game's cards, which are {', '.join(cards)}.")
            said[condition_id(key)] = None if met is None else verdict
        correct(self._game, Confirm(verdicts=said))

    @property
    def tree(self) -> Tree:
        """The tree that is scored. Setting it corrects the game, and settles the doubts on what changes."""
        places = reading.places if (reading := self._game.reading()) else {}
        return replace(self._game.score().tree, centres={name: one.centre for name, one in places.items()})

    @tree.setter
    def tree(self, tree: Tree) -> None:
        shown, step = self._game.score(), self._game.step
        tree, doubts = carry_edits(shown.tree, shown.doubts, shown.tree, tree)
        change = {"change": "changed the tree", "tree": tree, "doubts": doubts, "by_hand": True, "edit": None}
        self._game.advance(step.model_copy(update=change))

    def score(self) -> Result:
        return replace(self._game.score(), tree=self.tree, warnings=tuple(self._game.result()["warnings"]))

    def save(self, path: str | PathLike[str]) -> None:
        """Write a `.kunugi` file. Raises `InputError` for another suffix, or `OSError`."""
        if (path := Path(path)).suffix.lower() != SAVED_SUFFIX:
            raise InputError(f"{path.name} is no name for a saved game. End it with {SAVED_SUFFIX}.")
        game, opened = without_private_names(self._game), self._game.tree_file
        # Among results, it notes what the tree file holds, so that later edits to that are carried over.
        is_beside = opened and opened.resolve() == path.with_suffix(".json").resolve() and opened.is_file()
        write_whole(path, dump_game(game, load_tree_file(opened) if opened and is_beside else None))


def sheet_text(result: Result) -> str:
    """The score sheet as `kunugi score` prints it."""
    return re.sub(r"\x1b\[[0-9;]*m", "", styled_sheet(result_json(result), str))

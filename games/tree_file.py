"""A tree file with its optional `game` key: the verdicts and settings that make it score the same again."""

import json
from dataclasses import dataclass, field
from typing import Any

from ..scoring import GameError, Tree, TreeError
from ..scoring.cards import condition_id
from ..scoring.file import dump_tree, loads_tree
from ..scoring.setup import parse_confirmed
from .game import PlayedGame, Step
from .setup import Setup, Stated, parse_stated

SETTINGS = ("cards", "acorns", "house_rules")


@dataclass(frozen=True)
class TreeFile:
    tree: Tree
    confirmed: dict[str, bool] = field(default_factory=dict)
    stated: Stated = field(default_factory=dict)

    def text(self) -> str:
        about = self.stated | ({"confirmed": self.confirmed} if self.confirmed else {})
        keys = f'"game": {json.dumps(about)}, ' if about else ""
        return dump_tree(self.tree).replace('"pieces": [', f'{keys}"pieces": [', 1)

    def open_in(self, game: PlayedGame, change: str) -> None:
        """Make this the game's tree. The game's own verdicts and settings win over the file's."""
        game.set_up(game.setup.merged(Setup(), Setup(**self.stated)))
        game.advance(Step(change=change, tree=self.tree, confirmed=self.confirmed | game.step.verdicts))


def tree_file_of(game: PlayedGame, settings: bool = True) -> TreeFile:
    """The tree that the players see. Without `settings`, it is for a folder whose saved game has those."""
    setup = game.setup.updated({"acorns": game.setup.scored_acorns})
    stated = {key: value for key, value in setup.stated().items() if settings and key in SETTINGS}
    return TreeFile(game.score().tree, game.step.confirmed, stated)


def parse_tree_file(content: bytes) -> TreeFile:
    """Raises `TreeError`."""
    tree, about = loads_tree(content), json.loads(content).get("game")
    typed: dict[str, Any] = about if isinstance(about, dict) else {}
    try:
        verdicts = parse_confirmed(typed.get("confirmed") or ())
        stated = parse_stated(**{key: typed.get(key) for key in SETTINGS})
    except GameError as error:
        raise TreeError([f"In 'game': {error}"]) from None
    except (TypeError, LookupError):
        raise TreeError([f"In 'game', {', '.join(SETTINGS)} are lists, and confirmed an object."]) from None
    return TreeFile(tree, {condition_id(key): met for key, met in verdicts.items()}, stated)

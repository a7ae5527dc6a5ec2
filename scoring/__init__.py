"""The rules of Tales of Kunugi: a tree, its file, and its score.

>>> tree = Tree((Piece("leaf1", "leaf", on=("trunk",)),))
>>> score(tree, cards=["green"]).cards[0].points
1
"""

from ._file import load_tree
from ._game import GameError
from ._result import Result
from ._score import score
from ._tree import Piece, Tree, TreeError

__all__ = ["GameError", "Piece", "Result", "Tree", "TreeError", "load_tree", "score"]

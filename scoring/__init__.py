"""The rules of Tales of Kunugi: a tree, its file, and its score.

>>> tree = Tree((Piece("leaf1", "leaf", on=("trunk",)),))
>>> score(tree, cards=["green"]).cards[0].points
1
"""

from .file import load_tree
from .pieces import Piece, TreeError
from .result import Result
from .scorer import score
from .setup import GameError
from .tree import Tree

__all__ = ["GameError", "Piece", "Result", "Tree", "TreeError", "load_tree", "score"]

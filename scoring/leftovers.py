"""Bring a reading to the counts that follow from the leftovers, unless the photos plainly contradict them."""

from collections.abc import Sequence

from .answers import counted
from .doubts import Doubt, Doubts, counts_in
from .pieces import IN_THE_BOX
from .sampling import chance_of_count
from .setup import Game
from .tree import Tree

MISCOUNTED = 0.002  # the chance that the leftovers give one particular wrong count, as when a piece is lost


def with_leftovers(tree: Tree, doubts: Sequence[Doubt], game: Game) -> tuple[Tree, Doubts, dict[str, int]]:
    """The tree, its doubts, and by kind the counts that were not believed.

    A count that the players took on the tree itself stands. Any other is trusted as far as the photos allow.
    """
    contradicted, on_the_tree = {}, counts_in(doubts)
    for kind, left in game.left:
        if kind not in on_the_tree:
            number = IN_THE_BOX[kind] - left
            chance = chance_of_count(tree, doubts, kind, number)
            if (trust := chance / (chance + MISCOUNTED * (1 - chance))) < 0.5:
                contradicted[kind] = number
            elif doubts:
                after = counted(tree, doubts, kind, number, trust)
                if sum(piece.kind == kind for piece in after[0].pieces) == number:
                    tree, doubts = after
                else:  # the tree has nothing for another piece to rest on
                    contradicted[kind] = number
    return tree, tuple(doubts), contradicted

"""What no photo shows: the far side of a tree, and what lies beyond the frame."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ..scoring import Piece, Tree
from ..scoring.doubts import Doubt, Doubts, Option
from ..scoring.edits import new_id
from ..scoring.guesses import anywhere, first_guess
from ..scoring.pieces import IN_THE_BOX, KINDS
from .reading import Mark, View

WIDEST_GAP = 150  # degrees between neighbouring photos
OVER_THE_EDGE = 0.005  # of the photo, by which a box must pass its edge to be cut off
# The chance that one more piece of a kind is unseen, and the factor by which it falls for each further one.
BEYOND_THE_FRAME, ON_THE_FAR_SIDE = (0.65, 0.75), (0.3, 0.5)
LEAST_CHANCE = 0.03


def is_cut(mark: Mark) -> bool:
    return min(mark.box) < -OVER_THE_EDGE or max(mark.box) > 1 + OVER_THE_EDGE


def beyond_the_frame(tree: Tree, views: Sequence[View]) -> list[str]:
    """The pieces that too few photos show whole to tell what they carry."""
    enough = 2 if len(views) > 2 else 1
    return [
        piece.id for piece in tree.pieces if sum(not is_cut(view.marks[piece.id]) for view in views) < enough
    ]


def has_far_side(views: Sequence[View]) -> bool:
    """Whether the photos leave a side of the tree unseen."""
    bearings = np.sort([view.bearing or 0 for view in views])
    return bool(np.diff(np.r_[bearings, bearings[0] + 360]).max() > WIDEST_GAP)


def with_unseen(tree: Tree, doubts: Sequence[Doubt], views: Sequence[View]) -> Doubts:
    """The doubts, and those on pieces that the photos could not have shown, as far as the box has them."""
    cut = beyond_the_frame(tree, views)
    if not cut and not has_far_side(views):
        return tuple(doubts)
    first, factor = BEYOND_THE_FRAME if cut else ON_THE_FAR_SIDE
    counts, found = Counter(piece.kind for piece in tree.pieces), list(doubts)
    for kind in KINDS:
        for chance in (first * factor**more for more in range(IN_THE_BOX[kind] - counts[kind])):
            if chance > LEAST_CHANCE:
                options = Option(1 - chance, False), Option(chance, True, first_guess(tree, kind, cut))
                found.append(Doubt("hidden", options, new_id(tree, found, kind), kind, f"unseen {kind}"))
    unseen = [Piece(doubt.piece, doubt.kind, doubt.there.on) for doubt in found[len(doubts) :]]
    near = [*cut, *(piece.id for piece in unseen)]
    return (*found, *(anywhere(tree, found, piece, near=near) for piece in unseen if cut))

"""The conditions that one more piece would turn. No reading can rule that out until the kind is counted."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations

from .cards import CONDITIONS, Key
from .doubts import Doubts, counts_in
from .draft import Draft
from .guesses import placed
from .pieces import IN_THE_BOX, SHIMENAWA, TRUNK, TWIG, Piece, may_rest_on
from .posterior import survey_of
from .setup import Game
from .tree import Tree


def turned_by_one_more(tree: Tree, doubts: Doubts, game: Game, keys: Iterable[Key]) -> dict[Key, set[str]]:
    """By condition: the kinds that would turn it, of those that may have a hidden piece."""
    draft, turned = Draft(tree), defaultdict[Key, set[str]](set)
    survey = survey_of(draft, game)
    before = {key: CONDITIONS[key].test(survey) for key in keys}
    # One piece moves a margin by one at most, except that a shimenawa can join two sequences.
    close = [key for key, found in before.items() if abs(found.margin) <= 1 or key[0] == "sanctuary"]
    for kind in {doubt.kind for doubt in doubts if doubt.topic == "hidden"} - counts_in(doubts).keys():
        for piece in _places(tree, kind) if close and draft.count(kind) < IN_THE_BOX[kind] else ():
            draft.pieces[piece.id] = piece
            survey = survey_of(draft, game)
            for key in close:
                if kind not in turned.get(key, ()) and CONDITIONS[key].test(survey).met != before[key].met:
                    turned[key].add(kind)
            del draft.pieces[piece.id]
    return dict(turned)


def _places(tree: Tree, kind: str) -> Iterator[Piece]:
    """One more piece in every place that a card can tell apart."""
    wood = [TRUNK, *(piece.id for piece in tree.pieces if piece.kind == TWIG)]
    others = {
        piece.kind: piece.id for piece in tree.pieces if piece.kind != TWIG and may_rest_on(kind, piece.kind)
    }
    ways = (
        [*combinations(wood, 2), *combinations(others.values(), 2)]
        if kind == SHIMENAWA
        else zip([*wood, *others.values()])
    )
    return (placed(tree, "", kind, on) for on in ways)

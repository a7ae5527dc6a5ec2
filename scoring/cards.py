"""The eleven objective cards, and the ranks."""

from dataclasses import dataclass

from . import measures as m
from .measures import Test, at_least
from .pieces import LANTERN, LEAF, NEST, SHIMENAWA

HAND = 5  # cards in a game, whatever the number of players
WORTHS = (1, 2, 1)
RANKS = (  # by the lowest total that earns each
    (20, "Kami of the forest"),
    (18, "Secular tree"),
    (16, "Majestic tree"),
    (12, "Adult tree"),
    (7, "Young sapling"),
    (0, "Dead tree"),
)


@dataclass(frozen=True)
class Condition:
    text: str
    worth: int
    test: Test


@dataclass(frozen=True)
class Card:
    id: str
    name: str
    level: str
    conditions: tuple[Condition, ...]


def rank(total: int) -> str:
    return next(name for lowest, name in RANKS if total >= lowest)


def _card(card_id: str, name: str, level: str, *conditions: tuple[str, Test]) -> Card:
    paired = zip(conditions, WORTHS, strict=True)
    return Card(card_id, name, level, tuple(Condition(text, worth, test) for (text, test), worth in paired))


def _pair_card(card_id: str, name: str, one: str, other: str) -> Card:
    return _card(
        card_id,
        name,
        "medium",
        (f"2 {one} and {other} pairs on one twig", at_least(2, m.pairs_on_best_twig(one, other))),
        (f"5 {one} and {other} pairs on the tree", at_least(5, m.pairs_on_tree(one, other))),
        (f"3 twigs with both a {one} and a {other}", at_least(3, m.twigs_with_pair(one, other))),
    )


_DECK = (
    _card(
        "lighting",
        "Lighting Tree",
        "easy",
        ("A lantern hanging from a shimenawa", at_least(1, m.hung_on_shimenawa(LANTERN))),
        ("7 lanterns on the tree", at_least(7, m.on_tree(LANTERN))),
        ("4 lanterns on last twigs", at_least(4, m.on_last_twigs(LANTERN))),
    ),
    _card(
        "green",
        "Green Tree",
        "easy",
        ("A leaf slotted into the trunk", at_least(1, m.on_trunk(LEAF))),
        ("7 leaves on the tree", at_least(7, m.on_tree(LEAF))),
        ("4 leaves on last twigs", at_least(4, m.on_last_twigs(LEAF))),
    ),
    _card(
        "singing",
        "Singing Tree",
        "easy",
        ("A nest held by decorations alone", at_least(1, m.stacked(NEST))),
        ("7 nests on the tree", at_least(7, m.on_tree(NEST))),
        ("4 nests on last twigs", at_least(4, m.on_last_twigs(NEST))),
    ),
    _card(
        "hallowed",
        "Hallowed Tree",
        "easy",
        ("A shimenawa held by decorations alone", at_least(1, m.stacked(SHIMENAWA))),
        ("7 shimenawas on the tree", at_least(7, m.on_tree(SHIMENAWA))),
        ("2 shimenawas on last twigs", at_least(2, m.on_last_twigs(SHIMENAWA))),
    ),
    _card(
        "sylvan",
        "Sylvan Exposition",
        "medium",
        ("All 4 kinds of decoration on the trunk", at_least(4, m.kinds_on_trunk)),
        ("4 decorations of every kind on the tree", at_least(4, m.scarcest_kind)),
        ("All 4 kinds of decoration on one twig", at_least(4, m.kinds_on_best_twig)),
    ),
    _pair_card("revered", "Revered Tree", SHIMENAWA, LANTERN),
    _pair_card("natural", "Natural Tree", NEST, LEAF),
    _card(
        "museum",
        "Museum Tree",
        "hard",
        ("All 12 decorations of one kind on the tree", at_least(12, m.commonest_kind)),
        ("20 decorations on the tree", at_least(20, m.decorations)),
        ("No bare twig", m.every_twig_decorated),
    ),
    _card(
        "sanctuary",
        "Sanctuary Tree",
        "hard",
        ("Shimenawas in a closed loop around the trunk", m.loop_around_trunk),
        ("5 shimenawas in one sequence", at_least(5, m.longest_sequence)),
        ("2 separate sequences of shimenawas", at_least(2, m.distinct_sequences)),
    ),
    _card(
        "harvester",
        "Harvester",
        "hard",
        ("12 acorns left in the team", at_least(12, m.acorns(sum, "acorns in the team"))),
        ("9 acorns left with one player", at_least(9, m.acorns(max, "acorns for the richest player"))),
        ("An acorn left with every player", at_least(1, m.acorns(min, "acorn for the poorest player"))),
    ),
    _card(
        "colossus",
        "Colossus Tree",
        "hard",
        ("No free notch in the trunk", m.trunk_is_full),
        ("4 branches at least 3 twigs long", at_least(4, m.branches_of_length(3))),
        ("A branch at least 5 twigs long", at_least(5, m.longest_branch)),
    ),
)
CARDS = {card.id: card for card in _DECK}

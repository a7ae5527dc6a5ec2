"""The eleven objective cards, and the ranks."""

from dataclasses import dataclass

from . import measures as m
from .measures import Test, at_least
from .pieces import LANTERN, LEAF, NEST, SHIMENAWA, plural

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
    question: str  # to which "yes" means that it is met
    test: Test
    worth: int


@dataclass(frozen=True)
class Card:
    id: str
    name: str
    level: str
    conditions: tuple[Condition, ...]


def rank(total: int) -> str:
    return next(name for lowest, name in RANKS if total >= lowest)


def _card(card_id: str, name: str, level: str, *conditions: tuple[str, str, Test]) -> Card:
    paired = zip(conditions, WORTHS, strict=True)
    return Card(card_id, name, level, tuple(Condition(*condition, worth) for condition, worth in paired))


def _pair_card(card_id: str, name: str, one: str, other: str) -> Card:
    return _card(
        card_id,
        name,
        "medium",
        (
            f"2 {one} and {other} pairs on one twig",
            f"Does one twig hold 2 {plural(one)} and 2 {plural(other)}?",
            at_least(2, m.pairs_on_best_twig(one, other)),
        ),
        (
            f"5 {one} and {other} pairs on the tree",
            f"Are there at least 5 {plural(one)} and 5 {plural(other)}?",
            at_least(5, m.pairs_on_tree(one, other)),
        ),
        (
            f"3 twigs with both a {one} and a {other}",
            f"Do 3 or more twigs each hold a {one} and a {other}?",
            at_least(3, m.twigs_with_pair(one, other)),
        ),
    )


_DECK = (
    _card(
        "lighting",
        "Lighting Tree",
        "easy",
        (
            "A lantern hanging from a shimenawa",
            "Does a lantern hang from a shimenawa?",
            at_least(1, m.hung_on_shimenawa(LANTERN)),
        ),
        (
            "7 lanterns on the tree",
            "Are there 7 or more lanterns on the tree?",
            at_least(7, m.on_tree(LANTERN)),
        ),
        (
            "4 lanterns on last twigs",
            "Do 4 or more lanterns hang from last twigs?",
            at_least(4, m.on_last_twigs(LANTERN)),
        ),
    ),
    _card(
        "green",
        "Green Tree",
        "easy",
        (
            "A leaf slotted into the trunk",
            "Is a leaf slotted into the trunk itself?",
            at_least(1, m.on_trunk(LEAF)),
        ),
        ("7 leaves on the tree", "Are there 7 or more leaves on the tree?", at_least(7, m.on_tree(LEAF))),
        (
            "4 leaves on last twigs",
            "Are 4 or more leaves slotted into last twigs?",
            at_least(4, m.on_last_twigs(LEAF)),
        ),
    ),
    _card(
        "singing",
        "Singing Tree",
        "easy",
        (
            "A nest held by decorations alone",
            "Does a nest lie on decorations alone, touching no twig and not the trunk?",
            at_least(1, m.stacked(NEST)),
        ),
        ("7 nests on the tree", "Are there 7 or more nests on the tree?", at_least(7, m.on_tree(NEST))),
        (
            "4 nests on last twigs",
            "Do 4 or more nests lie on last twigs?",
            at_least(4, m.on_last_twigs(NEST)),
        ),
    ),
    _card(
        "hallowed",
        "Hallowed Tree",
        "easy",
        (
            "A shimenawa held by decorations alone",
            "Does a shimenawa rest on decorations at both of its ends?",
            at_least(1, m.stacked(SHIMENAWA)),
        ),
        (
            "7 shimenawas on the tree",
            "Are there 7 or more shimenawas on the tree?",
            at_least(7, m.on_tree(SHIMENAWA)),
        ),
        (
            "2 shimenawas on last twigs",
            "Do 2 or more shimenawas have an end on a last twig?",
            at_least(2, m.on_last_twigs(SHIMENAWA)),
        ),
    ),
    _card(
        "sylvan",
        "Sylvan Exposition",
        "medium",
        (
            "All 4 kinds of decoration on the trunk",
            "Does the trunk itself hold a lantern, a leaf, a nest and a shimenawa?",
            at_least(4, m.kinds_on_trunk),
        ),
        (
            "4 decorations of every kind on the tree",
            "Are there 4 or more of each of the four decorations?",
            at_least(4, m.scarcest_kind),
        ),
        (
            "All 4 kinds of decoration on one twig",
            "Does one twig hold a lantern, a leaf, a nest and a shimenawa?",
            at_least(4, m.kinds_on_best_twig),
        ),
    ),
    _pair_card("revered", "Revered Tree", SHIMENAWA, LANTERN),
    _pair_card("natural", "Natural Tree", NEST, LEAF),
    _card(
        "museum",
        "Museum Tree",
        "hard",
        (
            "All 12 decorations of one kind on the tree",
            "Are all 12 of one kind of decoration on the tree?",
            at_least(12, m.commonest_kind),
        ),
        (
            "20 decorations on the tree",
            "Are there 20 or more decorations on the tree?",
            at_least(20, m.decorations),
        ),
        ("No bare twig", "Does every twig hold a decoration?", m.every_twig_decorated),
    ),
    _card(
        "sanctuary",
        "Sanctuary Tree",
        "hard",
        (
            "Shimenawas in a closed loop around the trunk",
            "Does a closed chain of shimenawas go all the way around the trunk?",
            m.loop_around_trunk,
        ),
        (
            "5 shimenawas in one sequence",
            "Are 5 or more shimenawas linked in one sequence?",
            at_least(5, m.longest_sequence),
        ),
        (
            "2 separate sequences of shimenawas",
            "Are there two separate sequences, each of 2 or more linked shimenawas?",
            at_least(2, m.distinct_sequences),
        ),
    ),
    _card(
        "harvester",
        "Harvester",
        "hard",
        (
            "12 acorns left in the team",
            "Has the team 12 or more acorns left?",
            at_least(12, m.acorns(sum, "in the team")),
        ),
        (
            "9 acorns left with one player",
            "Has one player 9 or more acorns left?",
            at_least(9, m.acorns(max, "for the richest player")),
        ),
        (
            "An acorn left with every player",
            "Has every player an acorn left?",
            at_least(1, m.acorns(min, "for the poorest player")),
        ),
    ),
    _card(
        "colossus",
        "Colossus Tree",
        "hard",
        ("No free notch in the trunk", "Is every notch of the trunk filled?", m.trunk_is_full),
        (
            "4 branches at least 3 twigs long",
            "Are 4 or more branches at least 3 twigs long?",
            at_least(4, m.branches_of_length(3)),
        ),
        (
            "A branch at least 5 twigs long",
            "Is a branch at least 5 twigs long?",
            at_least(5, m.longest_branch),
        ),
    ),
)
CARDS = {card.id: card for card in _DECK}

Key = tuple[str, int]  # a card's id, and the index of a condition on it
CONDITIONS = {(card.id, index): one for card in _DECK for index, one in enumerate(card.conditions)}
LOOP, FULL_TRUNK = ("sanctuary", 0), ("colossus", 0)


def condition_id(key: Key) -> str:
    """A condition as players name it: "sanctuary.3" is the card's third."""
    return f"{key[0]}.{key[1] + 1}"

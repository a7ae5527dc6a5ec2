"""The best use of some acorns on a scored tree: branch and bound over the sets of conditions to meet."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

from .cards import CONDITIONS, Key
from .measures import Survey
from .needs import TWO_SEQUENCES
from .pieces import DECORATIONS, IN_THE_BOX, SHIMENAWA, TWIG, Piece
from .planner import Plan, Planner
from .play import NEW_PRICE
from .reach import Ends
from .result import Result
from .setup import ACORNS_IN_THE_BOX, GameError
from .tree import Tree

WORK = 50_000  # lower bounds, after which the best plan so far is given


@dataclass(frozen=True)
class Addition:
    piece: Piece
    gain: int  # on top of the additions before it, less what Harvester loses by it
    helps: tuple[Key, ...]  # the conditions that the plan would miss without it


@dataclass(frozen=True)
class Advice:
    additions: tuple[Addition, ...] = ()
    paid: tuple[int, ...] | None = None  # the acorns that each player spends, where Harvester minds
    harvester_loses: int = 0
    exact: bool = True  # False if the search was cut short, so that a better plan may exist

    @property
    def gain(self) -> int:
        return sum(addition.gain for addition in self.additions)


def check_spend(spend: int) -> None:
    if not 0 <= spend <= ACORNS_IN_THE_BOX:
        raise GameError(f"The acorns to spend are from 0 to {ACORNS_IN_THE_BOX}: not {spend}.")


def advise(
    result: Result,
    spend: int,
    ends: Ends | None = None,
    reserve: Mapping[str, int] | None = None,
    enough: int | None = None,
    work: int = WORK,
) -> Advice:
    """The most points that `spend` acorns can add, with the fewest decorations. Raises `GameError`.

    `ends` are the pieces' places, which limit a shimenawa's reach. `reserve` limits each kind further than
    the box and the leftovers do. No more is spent once `enough` points are gained. A verdict in which the
    players overruled the tree stays as it is.
    """
    check_spend(spend)
    on_tree = Counter(piece.kind for piece in result.tree.pieces)
    stock = {
        kind: max(0, min(free, result.left.get(kind, free), (reserve or {}).get(kind, free)))
        for kind in DECORATIONS
        for free in [IN_THE_BOX[kind] - on_tree[kind]]
    }
    planner = Planner(result.tree, result.house_rules, stock, ends or {}, work)
    verdicts = {(card.id, index): one for card in result.cards for index, one in enumerate(card.conditions)}
    bare = Survey((), None, None, result.acorns, ())
    keys = [
        key
        for key, verdict in verdicts.items()
        if bool(verdict.met)
        == bool(CONDITIONS[key].test(bare if key[0] == "harvester" else planner.start).met)
    ]
    payments = _payments(result.acorns, [key for key in keys if key[0] == "harvester"], spend // NEW_PRICE)
    keys, most = [key for key in keys if key[0] != "harvester"], len(payments) - 1

    def met_with(plan: Plan) -> list[Key]:
        tree = planner.survey(plan)
        return [key for key in keys if CONDITIONS[key].test(tree).met]

    before = met_with(())

    def gain_of(plan: Plan) -> int:
        return _worth(met_with(plan)) - _worth(before) - payments[len(plan)][0]

    def capped(gain: int) -> int:
        return min(gain, enough or gain)

    best, best_gain = Plan(), 0
    # Joining two sequences loses their point, so keeping it is a goal like any other.
    at_stake = _worth([key for key in before if key == TWO_SEQUENCES])

    def limit(goals: list[Key], plan: Plan) -> int:
        """How many pieces these goals may take, for an extension of `plan` that beats the best."""
        hope = capped(_worth(goals) - at_stake - payments[len(plan)][0])
        return most if hope > best_gain else len(best) - 1 if hope == best_gain else -1

    def branch(goals: list[Key], plan: Plan, fewest: dict[Key, int]) -> None:
        """Try each further goal, given a lower bound on the pieces with it."""
        nonlocal best, best_gain
        met, others, plans = met_with(plan), [*fewest], dict[Key, Plan]()
        for index, key in enumerate(others):
            if (size := limit([*goals, *plans, *others[index:]], plan)) < len(plan):
                return
            if key in met:
                plans[key] = plan
            elif (longer := planner.plan([*goals, key], max(len(plan), fewest[key]), size)) is not None:
                plans[key] = longer
                if ((gain := capped(gain_of(longer))), -len(longer)) > (best_gain, -len(best)):
                    best, best_gain = longer, gain
        for index, (key, longer) in enumerate(plans.items()):
            rest = {later: len(plans[later]) for later in [*plans][index + 1 :]}
            if rest and limit([*goals, key, *rest], longer) >= len(longer) and not planner.gives_up():
                branch([*goals, key], longer, rest)

    goals = [
        key for key in keys if (key not in before or key == TWO_SEQUENCES) and planner.consider(key, most)
    ]
    goals.sort(key=lambda key: planner.at_least([key]) / CONDITIONS[key].worth)
    branch([], (), dict.fromkeys(goals, 0))

    best = _spread(best, result.tree, gain_of)
    gained = [key for key in met_with(best) if key not in before]
    additions = tuple(
        Addition(
            piece,
            gain_of(best[: index + 1]) - gain_of(best[:index]),
            tuple(key for key in gained if key not in met_with(_without(best, piece))),
        )
        for index, piece in enumerate(best)
    )
    lost, paid = payments[len(best)]
    return Advice(additions, paid, lost, planner.exact)


def _spread(plan: Plan, tree: Tree, gain_of: Callable[[Plan], int]) -> Plan:
    """Where it costs no point, move each piece that needs one support to the twig with the most room."""
    gain, twigs = gain_of(plan), [piece.id for piece in tree.pieces if piece.kind == TWIG]
    for index, piece in enumerate(plan):
        load = Counter(name for other in (*tree.pieces, *plan) if other != piece for name in other.on)
        if piece.kind == SHIMENAWA or load[piece.id] or piece.on[0] not in twigs:
            continue
        for twig in sorted(twigs, key=load.__getitem__):
            moved = (*plan[:index], replace(piece, on=(twig,)), *plan[index + 1 :])
            if gain_of(moved) >= gain:
                plan = moved
                break
    return plan


def _worth(keys: Sequence[Key]) -> int:
    return sum(CONDITIONS[key].worth for key in keys)


def _without(plan: Plan, piece: Piece) -> Plan:
    gone = {piece.id}
    for other in plan:
        if not gone.isdisjoint(other.on):
            gone.add(other.id)
    return tuple(other for other in plan if other.id not in gone)


def _payments(
    acorns: tuple[int, ...] | None, harvester: Sequence[Key], most: int
) -> list[tuple[int, tuple[int, ...] | None]]:
    """For each number of decorations that can be paid for: the least that Harvester loses, and who pays."""
    if acorns is None or not harvester:
        return [(0, None)] * (most + 1)

    def points(paid: Sequence[int]) -> int:
        purses = Survey((), None, None, [held - price for held, price in zip(acorns, paid, strict=True)], ())
        return _worth([key for key in harvester if CONDITIONS[key].test(purses).met])

    unspent, options = points([0] * len(acorns)), dict[int, tuple[int, tuple[int, ...]]]()
    for paid in product(*(range(0, min(held, most * NEW_PRICE) + 1, NEW_PRICE) for held in acorns)):
        if (bought := sum(paid) // NEW_PRICE) <= most:
            option = unspent - points(paid), paid
            options[bought] = min(option, options.get(bought, option))
    return [options[bought] for bought in sorted(options)]

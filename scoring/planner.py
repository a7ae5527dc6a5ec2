"""Find the fewest new decorations that meet a set of conditions: IDA* on a set multicover problem."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import combinations, count, product
from typing import NamedTuple

from .cards import CONDITIONS, Key
from .measures import STACKED_COUNT, Survey, longest_sequence
from .needs import (
    LONG_SEQUENCE,
    TWO_SEQUENCES,
    Links,
    Need,
    Needs,
    Where,
    Zone,
    fewest_by_kind,
    ropes_to_link,
    together,
    ways_to_meet,
)
from .pieces import DECORATIONS, LEAF, NEST, SHIMENAWA, TRUNK, TWIG, Piece, may_rest_on
from .reach import Ends, Reach
from .structures import sequences
from .tree import Tree

Plan = tuple[Piece, ...]
Way = tuple[int, Needs]  # with a lower bound on its pieces

WORK_A_TRY = 8000  # on one set of conditions at one depth, so that a hard one leaves work for the others
MOVES_A_UNIT = 60  # sorting out so many moves is as much work as one lower bound
SURVEY_WORK = 8  # and scoring a tree is so many times as much
FEW_SUPPORTS = 12  # a tree with no more than these may lack wood, so every place on it is tried


class Move(NamedTuple):
    kind: str
    on: tuple[str, ...]
    serves: frozenset[Need]


class Planner:
    """`stock` is what is free of each kind. After `work` lower bounds it gives up, and is not `exact`."""

    def __init__(
        self, tree: Tree, house_rules: Collection[str], stock: Mapping[str, int], ends: Ends, work: int
    ) -> None:
        self._tree, self._rules, self._stock, self._reach = tree, house_rules, stock, Reach(tree.pieces, ends)
        self.work, self.exact, self._stop = work, True, 0
        self.start = self.survey(())
        self._kinds = {piece.id: piece.kind for piece in tree.pieces} | {TRUNK: TRUNK}
        self._wood = [*sorted(self.start.on_twig, key=lambda twig: twig not in self.start.last_twigs), TRUNK]
        self._longest = (longest_sequence(self.start).number or 0) - self._margin(LONG_SEQUENCE)
        self._ways: dict[Key, list[Way]] = {}
        self._old_moves: dict[tuple[str, bool], list[Move]] = {}
        self._made: dict[tuple[str, tuple[str, ...]], Move] = {}
        self._goals: Sequence[Key] = ()

    def survey(self, plan: Plan) -> Survey:
        """The tree with these pieces added."""
        tree, free = self._tree, self._free_notches(plan)
        self.work -= SURVEY_WORK
        return Survey((*tree.pieces, *plan), free, tree.loop_around_trunk, None, self._rules)

    def consider(self, key: Key, most: int) -> bool:
        """Whether `most` pieces might meet a condition. Only one that passed this can be a goal."""
        ways = ways_to_meet(key, self.start, self._reach, most)
        sized = [(size, needs) for needs in ways if (size := self._fewest(needs, Links())) <= most]
        self._ways[key] = sorted(sized, key=lambda way: way[0])
        return bool(sized) and self.at_least([key]) <= most

    def at_least(self, goals: Sequence[Key]) -> int:
        """A quick lower bound on the pieces that these goals take."""
        self._goals = goals
        alone = (self._ways[key][0][0] for key in goals)
        return max(self._fewest(self._fixed_needs(), self._links(())), *alone)

    def plan(self, goals: Sequence[Key], fewest: int, most: int) -> Plan | None:
        """The shortest plan that meets all the goals, if it has from `fewest` to `most` pieces."""
        for size in range(max(fewest, self.at_least(goals)), most + 1):
            self._stop = max(0, self.work - WORK_A_TRY)
            choices = [ways for key in goals if len(ways := self._ways[key]) > 1]
            for needs in self._combined(self._fixed_needs(), choices, self._links(()), size):
                if (plan := self._cover(needs, (), size)) is not None:
                    return plan
        return None

    def gives_up(self) -> bool:
        self._stop = 0
        return self._is_spent()

    def _margin(self, key: Key) -> int:
        return CONDITIONS[key].test(self.start).margin

    def _free_notches(self, plan: Plan) -> int | None:
        free = self._tree.free_trunk_notches
        return free and free - sum(piece.kind == LEAF and piece.on == (TRUNK,) for piece in plan)

    def _is_spent(self) -> bool:
        self.exact &= self.work > self._stop
        return self.work <= self._stop

    def _fixed_needs(self) -> Needs:
        needs: Needs = {}
        for key in self._goals:
            if len(ways := self._ways[key]) == 1:
                needs = together(needs, ways[0][1])
        return needs

    def _fewest(self, needs: Needs, links: Links, plan: Plan = ()) -> int:
        """A lower bound on the pieces still to add. It is past any budget if the box or trunk lacks room."""
        self.work -= 1
        fewest = fewest_by_kind(needs, self.start, STACKED_COUNT in self._rules, links)
        total, kinds, free = sum(fewest.values()), [piece.kind for piece in plan], self._free_notches(plan)
        possible = (
            all(fewest[kind] + kinds.count(kind) <= self._stock[kind] for kind in DECORATIONS)
            and total + len(plan) <= sum(self._stock.values())
            and (free is None or needs.get((LEAF, TRUNK), 0) <= free)
        )
        return total if possible else 1000

    def _combined(self, needs: Needs, choices: list[list[Way]], links: Links, size: int) -> Iterator[Needs]:
        """The needs of one way from each choice, for all that might take `size` pieces: forward checking."""
        if not choices:
            yield needs
            return
        fitting = []
        for ways in sorted(choices, key=len):
            bounded = (
                (self._fewest(together(needs, way), links), way)
                for fewest, way in ways
                if fewest <= size and not self._is_spent()
            )
            fitting.append(sorted((way for way in bounded if way[0] <= size), key=lambda way: way[0]))
            if not fitting[-1]:
                return
        first, *others = sorted(fitting, key=len)
        for _, way in first:
            yield from self._combined(together(needs, way), others, links, size)

    def _groups(self, plan: Plan) -> list[tuple[Piece, ...]] | None:
        """The linked groups of shimenawas, largest first. None if no goal depends on them."""
        if LONG_SEQUENCE not in self._goals and TWO_SEQUENCES not in self._goals:
            return None
        ropes = {piece.id: piece for piece in (*self.start.ropes, *plan) if piece.kind == SHIMENAWA}
        linked = [tuple(map(ropes.pop, ids)) for ids in sequences(tuple(ropes.values()), self.start.joins)]
        return linked + [(rope,) for rope in ropes.values()]

    def _links(self, plan: Plan) -> Links:
        if (groups := self._groups(plan)) is None:
            return Links()
        self.work -= 2
        longest, two = self._longest * (LONG_SEQUENCE in self._goals), TWO_SEQUENCES in self._goals
        ropes = ropes_to_link([*map(len, groups)], longest, two)
        return Links(ropes, 0 if self.start.joins else ropes - max(0, 1 + two - len(groups)))

    def _cover(self, needs: Needs, plan: Plan, size: int) -> Plan | None:
        ropes = (links := self._links(plan)).ropes
        if self._is_spent() or len(plan) + self._fewest(needs, links, plan) > size:
            return None
        if not needs and not ropes:
            tree = self.survey(plan)
            return plan if all(CONDITIONS[key].test(tree).met for key in self._goals) else None
        for move, served in self._worth_trying(needs, plan, ropes):
            rest = {need: left for need, number in needs.items() if (left := number - (need in served))}
            if (found := self._cover(rest, (*plan, self._piece(move, plan)), size)) is not None:
                return found
        return None

    def _worth_trying(self, needs: Needs, plan: Plan, ropes: int) -> list[tuple[Move, frozenset[Need]]]:
        """The moves for the narrowest need, less those that another of their kind does as well as."""
        first = min(needs, key=_breadth, default=None)
        # Sequences and stacks may first need any other piece, as a support.
        if first and (first[1] in (Zone.STACKED, Zone.ON_SHIMENAWA) or (ropes and first[1] == Zone.COUNTED)):
            first = None
        joined, groups = dict(self.start.joins), self._groups(plan)
        group_at = {
            joined.get(name, name): number
            for number, group in enumerate(groups or (), 1)
            for rope in group
            for name in (rope.id, *rope.on)
        }
        wanted, used = frozenset(needs), Counter(piece.kind for piece in plan)
        full = self._free_notches(plan) == 0
        classes: dict[object, dict[frozenset[Need], Move]] = {}
        for kind in [first[0]] if first and first[0] else DECORATIONS:
            links_matter = groups is not None and kind == SHIMENAWA
            stacks = links_matter or not wanted.isdisjoint(product([kind], (Zone.STACKED, Zone.ON_SHIMENAWA)))
            stacks |= bool(first and isinstance(first[1], frozenset))  # a loop may pass over a decoration
            moves = self._moves(kind, plan, stacks) if used[kind] < self._stock[kind] else []
            self.work -= 1 + len(moves) * (1 + 2 * links_matter) // MOVES_A_UNIT
            for move in moves:
                if (first and first not in move.serves) or (full and kind == LEAF and TRUNK in move.on):
                    continue
                links = None
                if links_matter:
                    held = {joined.get(name, name) for name in move.on}
                    links = tuple(sorted([group_at.get(name, 0) for name in held]))
                classes.setdefault((kind, links), {}).setdefault(move.serves & wanted, move)
        best = [
            (move, served)
            for moves in classes.values()
            for served, move in moves.items()
            if not any(served < other for other in moves)
        ]
        return sorted(best, key=lambda pair: (-len(pair[1]), bool(ropes) and pair[0].kind != SHIMENAWA))

    def _moves(self, kind: str, plan: Plan, stacks: bool) -> list[Move]:
        """The places for a decoration, plainest first. On a full tree, wood will do unless it `stacks`."""
        stacks |= len(self._kinds) <= FEW_SUPPORTS
        held = [name for name, its in self._kinds.items() if stacks and its in DECORATIONS]
        if (kind, stacks) not in self._old_moves:
            places: list[tuple[str, ...]] = [] if kind == SHIMENAWA else [*zip([*self._wood, *held])]
            if kind in (NEST, SHIMENAWA):
                places += combinations(self._wood, 2)
            if kind == SHIMENAWA:
                places += [*product(self._wood, held), *combinations(held, 2)]
            self._old_moves[kind, stacks] = [
                self._move(kind, on, self._kinds)
                for on in places
                if may_rest_on(kind, self._kinds[on[0]]) and (len(on) == 1 or self._reach.spans(kind, *on))
            ]
        kinds, moves = self._kinds | {piece.id: piece.kind for piece in plan}, []
        for number, piece in enumerate(plan if stacks else ()):
            if kind != SHIMENAWA:
                moves += [self._move(kind, (piece.id,), kinds)] * may_rest_on(kind, piece.kind)
                continue
            # A new piece has no place yet, so a shimenawa joins it only to what shares its support.
            others = (*self._tree.pieces, *plan[:number])
            near = [*piece.on, *(one.id for one in others if one.kind != TWIG and {*one.on} & {*piece.on})]
            if not self._reach.is_known:
                near = [*self._kinds, *(one.id for one in plan[:number])]
            moves += [self._move(kind, (other, piece.id), kinds) for other in near]
        return self._old_moves[kind, stacks] + moves

    def _move(self, kind: str, on: tuple[str, ...], kinds: Mapping[str, str]) -> Move:
        if (kind, on) in self._made:
            return self._made[kind, on]
        stacked = all(kinds[name] in DECORATIONS for name in on)
        zones = {
            Zone.LAST_TWIG: not self.start.last_twigs.isdisjoint(on),
            Zone.ON_SHIMENAWA: kinds[on[0]] == SHIMENAWA,
            Zone.STACKED: stacked,
            Zone.COUNTED: not stacked or STACKED_COUNT in self._rules,
        }
        places: list[Where] = [*on, frozenset(on), *(zone for zone, holds in zones.items() if holds)]
        return self._made.setdefault((kind, on), Move(kind, on, frozenset(product((kind, None), places))))

    def _piece(self, move: Move, plan: Plan) -> Piece:
        taken = {*self._kinds, *(piece.id for piece in plan)}
        name = next(name for number in count(1) if (name := f"new-{move.kind}{number}") not in taken)
        bearings = self._reach.bearings(move.on) if move.kind == SHIMENAWA else None
        return Piece(name, move.kind, move.on, bearings)


def _breadth(need: Need) -> tuple[int, bool]:
    """Needs with few moves come first, and shimenawas after the pieces that they may rest on."""
    kind, where = need
    if not isinstance(where, Zone):
        return (0 if kind else 2), kind == SHIMENAWA
    return (1 if where == Zone.LAST_TWIG else where + 1 + (kind is None)), kind == SHIMENAWA

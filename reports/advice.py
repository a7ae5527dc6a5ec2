"""Advice as JSON, as text for a terminal, and as the score sheet's one line."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from ..scoring import Piece, Result, Tree
from ..scoring.advice import Addition, Advice, advise
from ..scoring.cards import CARDS, CONDITIONS, RANKS, condition_id, rank
from ..scoring.needs import Zone, zone_of
from ..scoring.pieces import SHIMENAWA, TRUNK, plural, some
from ..scoring.play import NEW_PRICE
from ..scoring.reach import Ends, Point
from ..vision.reading import Reading

BALANCE = "Kunugi cannot know whether a piece will balance, or whether a twig has a free notch."
NO_PLACES = "The pieces' places are not known, so check that each shimenawa or nest reaches its supports."
UNSETTLED = "The score is not settled, and the advice is only as right as the reading."
CUT_SHORT = "The search was cut short, so a better plan may exist."
NUMBERS = ("one", "two", "three")  # of the decorations that the sheet's line speaks of
LINE_WORK = 1000  # a twentieth of a full search, since every score has the line


def ends_in(reading: Reading | None) -> Ends:
    return {name: place.ends for name, place in (reading.places if reading else {}).items()}


def advice_json(advice: Advice, result: Result, places_known: bool) -> dict[str, Any]:
    """`add` holds pieces of a tree file, and `steps` says what each of them is for."""
    pieces = tuple(addition.piece for addition in advice.additions)
    total = None if result.total is None else result.total + advice.gain
    lost = advice.harvester_loses
    notes = {
        f"That allows for the {some(lost, 'point')} that Harvester loses.": lost,
        BALANCE: pieces,
        NO_PLACES: not places_known and any(len(piece.on) > 1 for piece in pieces),
        UNSETTLED: any(not one.sure for card in result.cards for one in card.conditions),
        CUT_SHORT: not advice.exact,
    }
    return {
        "gain": advice.gain,
        "add": Tree((*result.tree.pieces, *pieces)).to_json()["pieces"][len(result.tree.pieces) :],
        "steps": [
            {
                "text": f"A {one.piece.kind} {_on(one.piece, advice.additions)}",
                "gain": one.gain,
                "for": [condition_id(key) for key in one.helps],
                "why": "; ".join(f"{CARDS[key[0]].name}: {CONDITIONS[key].text}" for key in one.helps),
            }
            for one in advice.additions
        ],
        "cost": NEW_PRICE * len(pieces),
        "paid": advice.paid,
        "total": total,
        "rank": None if total is None else rank(total),
        "exact": advice.exact,
        "notes": [note for note, applies in notes.items() if applies],
    }


def advice_text(advice: dict[str, Any], spend: int) -> str:
    if not advice["add"]:
        return "\n".join([f"Nothing that {some(spend, 'acorn')} can buy would earn more.", *advice["notes"]])
    total = f", for {advice['total']} of 20. {advice['rank']}" if advice["rank"] else ""
    lines = [f"{some(advice['cost'], 'acorn')} would earn {some(advice['gain'], 'more point')}{total}."]
    for step in advice["steps"]:
        lines += [f"  {step['gain']:+}  {step['text']}", *[f"      {step['why']}"] * bool(step["why"])]
    if paid := advice["paid"]:
        lines.append(f"The players pay, in the order of their acorns: {', '.join(map(str, paid))}.")
    return "\n".join(lines + advice["notes"])


def advice_line(result: Result, reading: Reading | None) -> str | None:
    """The fewest decorations that would have reached the next rank or, failing that, have earned most."""
    return _line(result, tuple(ends_in(reading).items())) if result.tree.pieces else None


@lru_cache(maxsize=32)  # a page asks again after every change
def _line(result: Result, ends: tuple[tuple[str, tuple[Point, Point]], ...]) -> str | None:
    total = result.total
    enough = 1 if total is None else min((low - total for low, _ in RANKS if low > total), default=0)
    if not enough:
        return None
    advice = advise(result, NEW_PRICE * len(NUMBERS), dict(ends), enough=enough, work=LINE_WORK)
    if not advice.additions:
        return "A few more decorations would have earned nothing." if advice.exact else None
    outcome = f"earned {some(advice.gain, 'more point')}"
    if total is not None and advice.gain >= enough:
        name = rank(total + advice.gain)
        outcome = f"made it {'an' if name[0] in 'AEIOU' else 'a'} {name}"
    hedge = (
        "" if all(one.sure for card in result.cards for one in card.conditions) else "as the tree is read, "
    )
    line = f"{hedge}{_listed(advice.additions)} would have {outcome}."
    return line[0].upper() + line[1:]


def _on(piece: Piece, additions: Sequence[Addition]) -> str:
    names = {TRUNK: "the trunk"} | {one.piece.id: f"a new {one.piece.kind}" for one in additions}
    supports = " and ".join(names.get(name, name) for name in piece.on)
    return f"{'between' if piece.kind == SHIMENAWA else 'on'} {supports}"


def _listed(additions: Sequence[Addition]) -> str:
    """Such as "two more lanterns on last twigs and one more leaf". A place is named only if it matters."""
    alike: Counter[tuple[str, Zone | str]] = Counter()
    for one in additions:
        zones = {zone_of(key) for key in one.helps} - {Zone.COUNTED}
        where: Zone | str = (
            Zone.LAST_TWIG if zones == {Zone.LAST_TWIG} else _on(one.piece, additions) if zones else ""
        )
        alike[one.piece.kind, where] += 1
    *others, last = (
        f"{NUMBERS[count - 1]} more {plural(kind, count)} {place}".strip()
        for (kind, where), count in alike.items()
        for place in [
            where if isinstance(where, str) else "on a last twig" if count == 1 else "on last twigs"
        ]
    )
    return f"{', '.join(others)} and {last}" if others else last

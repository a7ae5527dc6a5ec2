"""A league's standings: players by their mean total, each evening's ranking, and how the cards fare."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta
from itertools import groupby
from typing import Any, TypeVar

from ..scoring.cards import CARDS
from .spreadsheet import csv_of
from .templates import style_sheets, template

Json = dict[str, Any]
Item = TypeVar("Item")

COLUMNS = ("name", "place", "games", "mean", "best", "unsettled")
BEST_TREES = 5
UNDATED = "undated"
NIGHT = timedelta(hours=5)  # a game that ends this soon after midnight belongs to the evening before
SHORTEST_TYPO = 4  # letters; shorter names that differ in one, such as Tim and Tom, are different people


@dataclass(frozen=True)
class Entry:
    """A game that has a total."""

    id: str
    name: str
    date: datetime | None
    players: tuple[str, ...]
    total: int
    rank: str
    range: tuple[int, int]
    settled: bool
    met: dict[str, tuple[bool | None, ...]] = field(hash=False)  # by card

    def points(self, card: str) -> int:
        return sum(one.worth for one, met in zip(CARDS[card].conditions, self.met[card], strict=True) if met)

    @property
    def evening(self) -> str:
        """The day, as in 2026-01-31. Midnight stands for the day alone."""
        if not self.date:
            return UNDATED
        late = self.date.time() != time() and self.date.date() != datetime.min.date()
        return (self.date - NIGHT * late).date().isoformat()


def standings_json(entries: Iterable[Entry], not_counted: Sequence[str] = ()) -> Json:
    """Each player earns their team's total. An unsettled game counts as it stands, and is marked."""
    games = sorted(entries, key=_when)
    spellings, played = defaultdict[str, Counter[str]](Counter), defaultdict[str, list[Entry]](list)
    for game in games:
        for key, name in {_key(name): name for name in game.players if _key(name)}.items():
            spellings[key][" ".join(name.split())] += 1
            played[key].append(game)
    names = {key: max(seen, key=lambda one: (seen[one], one.istitle())) for key, seen in spellings.items()}
    means = {key: sum(game.total for game in own) / len(own) for key, own in played.items()}
    keys = sorted(played, key=lambda key: (-means[key], -len(played[key]), key))
    return {
        "format": 1,
        "games": len(games),
        "unsettled": sum(not game.settled for game in games),
        "without_players": sum(not any(map(_key, game.players)) for game in games),
        "players": [
            {
                "name": names[key],
                "place": place,
                "games": len(played[key]),
                "mean": round(means[key], 2),
                "best": max(game.total for game in played[key]),
                "unsettled": sum(not game.settled for game in played[key]),
                "totals": [
                    {"evening": game.evening, "total": game.total, "settled": game.settled}
                    for game in played[key]
                ],
            }
            for place, key in _placed(keys, [means[key] for key in keys])
        ],
        "similar_names": [[names[key] for key in group] for group in _similar(names, played)],
        "best_trees": _ranking(games)[:BEST_TREES],
        "evenings": [{"evening": day, "games": _ranking(own)} for day, own in evenings(games).items()],
        "cards": list(_cards(games)),
        "not_counted": list(not_counted),
    }


def evenings(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    """The latest evening first, and its best game first."""
    by_total = sorted(entries, key=_order)
    by_day = sorted(by_total, key=lambda game: (game.evening != UNDATED, game.evening), reverse=True)
    return {day: list(games) for day, games in groupby(by_day, lambda game: game.evening)}


def standings_csv(standings: Json) -> bytes:
    return csv_of(standings["players"], COLUMNS)


def standings_html(standings: Json, live: bool = False) -> str:
    """A page that needs nothing else or, if `live`, the part that the table page shows, with its links."""
    styles = [] if live else style_sheets("standings")
    return template("standings.html").render(standings, live=live, styles=styles, day_text=day_text)


def day_text(evening: str) -> str:
    if evening == UNDATED:
        return "No date"
    day = datetime.fromisoformat(evening)
    return f"{day.day} {day:%B} {day.year}"


def _key(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def _when(game: Entry) -> tuple[str, str]:
    return game.date.isoformat() if game.date else "", game.name


def _order(game: Entry) -> tuple[int, bool, tuple[str, str]]:
    return -game.total, not game.settled, _when(game)


def _placed(items: Sequence[Item], scores: Sequence[float]) -> Iterator[tuple[int, Item]]:
    """Sorted items with their places. Equal scores share one."""
    first: dict[float, int] = {}
    for place, (item, score) in enumerate(zip(items, scores, strict=True), 1):
        yield first.setdefault(score, place), item


def _ranking(games: Iterable[Entry]) -> list[Json]:
    ranked = sorted(games, key=_order)
    keys = "id", "name", "evening", "players", "total", "rank", "range", "settled"
    return [
        {"place": place} | {key: getattr(game, key) for key in keys}
        for place, game in _placed(ranked, [game.total for game in ranked])
    ]


def _similar(names: dict[str, str], played: dict[str, list[Entry]]) -> list[tuple[str, ...]]:
    """Groups of names that differ by accents, one letter or a surname, and never sat at one table.

    Names meet in an index of their one-letter deletions, as in SymSpell, so not every pair is compared.
    """
    index = defaultdict[str, set[str]](set)
    for key, name in names.items():
        plain = "".join(filter(str.isalnum, unicodedata.normalize("NFKD", key))) or key
        typos = [plain[:at] + plain[at + 1 :] for at in range(len(plain)) if len(plain) >= SHORTEST_TYPO]
        for variant in (plain, *typos):
            index[variant].add(key)
        if (first := _key(name.split()[0])) in names:
            index[f" {first}"] |= {key, first}
    partners = {key: {_key(name) for game in own for name in game.players} for key, own in played.items()}
    groups = {
        tuple(sorted(key for key in keys if not keys <= partners[key])) for keys in index.values() if keys
    }
    return sorted(group for group in groups if len(group) > 1)


def _cards(games: Sequence[Entry]) -> Iterator[Json]:
    for card in CARDS.values():
        if verdicts := [game.met[card.id] for game in games if card.id in game.met]:
            conditions = [
                {"text": condition.text, "met": met.count(True)}
                for condition, met in zip(card.conditions, zip(*verdicts, strict=True), strict=True)
            ]
            yield {"id": card.id, "name": card.name, "games": len(verdicts), "conditions": conditions}

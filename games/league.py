"""Stored games as the standings and the pictures to post see them."""

from collections.abc import Callable, Iterable, Sequence

from ..reports import poster
from ..reports.standings import Entry
from ..scoring import Tree
from .game import PlayedGame, Tally
from .refused import Refused


def _tally(game: PlayedGame) -> Tally | None:
    return game.stored_tally() or game.new_tally()


def entry_of(game: PlayedGame, tally: Tally | None) -> Entry:
    """Raises `Refused` with the reason why a game has no total."""
    if game.origin and game.origin.problem:
        raise Refused(f"{game.title}: {game.origin.problem}")
    if not tally:
        raise Refused(f"{game.title} has no total, as it lacks {'five cards' if game.steps else 'a tree'}.")
    fields = tally.model_dump(exclude={"version"})
    return Entry(game.id, game.title, game.setup.date, game.setup.named_players, **fields)


def entries_of(
    games: Iterable[PlayedGame], tally: Callable[[PlayedGame], Tally | None] = _tally
) -> tuple[list[Entry], list[str]]:
    """The games that have a total, and a sentence on each other that is not empty."""
    entries, others = [], []
    for game in (one for one in games if not one.is_empty):
        try:
            entries.append(entry_of(game, tally(game)))
        except Refused as refusal:
            others.append(str(refusal))
    return entries, others


def game_poster(game: PlayedGame) -> str:
    """Raises `Refused`."""
    return poster.game_poster(entry_of(game, game.new_tally()), _portrait(game, small=False))


def evening_poster(title: str, ranked: Sequence[Entry], load: Callable[[str], PlayedGame]) -> str:
    shown = [(entry, _portrait(load(entry.id), small=True)) for entry in ranked[: poster.MOST_GAMES]]
    return poster.evening_poster(title or "An evening's trees", shown, len(ranked))


def _portrait(game: PlayedGame, small: bool) -> poster.Portrait:
    if not (reading := game.reading()):
        return poster.drawn(Tree(), {})
    if not reading.views:
        return poster.drawn(game.score().tree, reading.places)
    photo = game.photos[(view := poster.clearest(reading.views)).photo]
    return poster.photographed(view, photo.jpeg(small), (photo.width, photo.height))

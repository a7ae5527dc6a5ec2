"""What the table page is told. It gets verdicts and legal moves, and so needs no rules of its own."""

from datetime import datetime
from functools import lru_cache
from typing import Any

from ...reports.result import result_json
from ...scoring import score
from ...scoring.cards import CARDS, HAND
from ...scoring.edits import doubt_id
from ...scoring.measures import HOUSE_RULES
from ...scoring.pieces import KINDS, TRUNK, has_right_support_count, may_rest_on, plural
from ...scoring.setup import MAX_PLAYERS
from ...vision.reading import Reading
from .coverage import coverage
from .game import Kept, StoredGame, StoredReading, Tally
from .intake import LIMITS, MAX_MEGABYTES
from .layout import places_for

Json = dict[str, Any]
MOST_SUPPORTS = 6  # that the editor offers for a nest

_score = lru_cache(maxsize=16)(score)  # weighing the doubts is slow, and most changes leave them alone


def kind_rules() -> Json:
    """For each kind: the kinds that can hold it, and how many supports it can have."""
    return {
        kind: {
            "plural": plural(kind),
            "on": [support for support in (TRUNK, *KINDS) if may_rest_on(kind, support)],
            "counts": [count for count in range(MOST_SUPPORTS + 1) if has_right_support_count(kind, count)],
        }
        for kind in KINDS
    }


def setup(evening: str | None = None) -> Json:
    """Plain JSON. `evening` is the title of the batch whose games these are."""
    blank = StoredGame(id="", name="New game", created=datetime.now().astimezone())
    return {
        "hand": HAND,
        "cards": [
            {
                "id": card.id,
                "name": card.name,
                "needs_acorns": card.id == "harvester",
                "conditions": [{"text": one.text, "worth": one.worth} for one in card.conditions],
            }
            for card in CARDS.values()
        ],
        "house_rules": [{"id": rule, "text": text} for rule, text in HOUSE_RULES.items()],
        "kinds": kind_rules(),
        "limits": LIMITS,
        "max_saved_bytes": MAX_MEGABYTES["saved game"] * 10**6,
        "evening": evening,
        # What the page shows of a new game until its first answer comes.
        "blank": view(Kept(blank, StoredReading(), StoredReading())) | {"revision": -1},
    }


def tally_of(game: StoredGame) -> Tally | None:
    if not game.step or len(game.cards) != HAND:
        return None
    result = _score(game.step.tree, game.cards, game.acorns, game.house_rules, game.step.doubts)
    return Tally(total=result.total, rank=result.rank, range=result.total_range, settled=not result.questions)


def summary(game: StoredGame) -> Json:
    return {
        "id": game.id,
        "name": game.name,
        "created": game.created,
        "players": game.players,
        "photo": next(iter(game.photo_ids), None),
        "tally": game.tally or tally_of(game),
        "step": "cards" if len(game.cards) != HAND else "score" if game.step else "photos",
    }


def result_of(game: StoredGame, reading: Reading) -> Json:
    result = _score(reading.tree, game.cards or None, game.acorns, game.house_rules, reading.doubts)
    return result_json(result, reading)


def view(kept: Kept) -> Json:
    game, reading = kept.game, kept.reading()
    views = {one.photo: one for one in (reading.views if reading else ())}
    latest = {kept.latest.photos[one.photo]: one for one in kept.latest.views}
    bearings = [
        seen.bearing for photo in game.photo_ids if (seen := latest.get(photo)) and seen.bearing is not None
    ]
    position = len(game.steps) - game.undone
    return {
        **game.model_dump(
            mode="json", include={"id", "name", "created", "cards", "house_rules", "problem", "aside"}
        ),
        "seats": [seat.model_dump() for seat in game.all_seats[:MAX_PLAYERS]],
        "acorns": game.acorns,
        "tally": tally_of(game),
        "revision": game.revision,
        "tree_revision": game.tree_revision,
        "unread": game.unread,
        "outdated": bool(game.photos and not game.problem and set(game.photo_ids) != set(kept.stored.photos)),
        "corrected": game.corrected,
        "undo": game.steps[position - 1].change if position > 1 else None,
        "redo": game.steps[position].change if game.undone else None,
        "coverage": coverage(bearings, len(game.photos)),
        "photos": [
            {
                **photo.model_dump(include={"id", "name", "width", "height", "number"}),
                "marks": views[index].marks if index in views else {},
                "note": "blurred"
                if photo.blurred
                else "not used"
                if photo.id in kept.latest.photos and photo.id not in latest
                else None,
            }
            for index, photo in enumerate(game.photos)
        ],
        "result": reading and result_of(game, reading),
        "pieces": _pieces(reading) if reading else [],
        # For each question that asks whether there is one more: one more of what kind.
        "counting": {
            doubt_id(one): one.kind for one in (reading.doubts if reading else ()) if one.topic == "hidden"
        },
    }


def _pieces(reading: Reading) -> list[Json]:
    places = places_for(reading.tree, reading.places)
    pieces = [(TRUNK, TRUNK, ()), *((piece.id, piece.kind, piece.on) for piece in reading.tree.pieces)]
    return [{"id": name, "kind": kind, "on": on, "place": places[name]} for name, kind, on in pieces]

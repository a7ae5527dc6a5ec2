"""What the table page is told. It gets verdicts and legal moves, and so needs no rules of its own."""

from datetime import datetime
from typing import Any

from ...reports.result import result_json
from ...scoring import Tree
from ...scoring.cards import CARDS, HAND
from ...scoring.measures import HOUSE_RULES
from ...scoring.pieces import KINDS, TRUNK, has_right_support_count, may_rest_on, plural
from ...scoring.setup import MAX_PLAYERS
from ...vision.reading import Reading, View
from .coverage import coverage
from .game import Kept, Step, StoredGame, StoredPhoto, StoredReading, Tally
from .history import undoable
from .intake import LIMITS, MAX_MEGABYTES
from .layout import places_for

Json = dict[str, Any]
MOST_SUPPORTS = 6  # that the editor offers for a nest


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
    result = game.result_of(game.step)
    assert result.total is not None and result.rank and result.total_range
    return Tally(
        total=result.total,
        rank=result.rank,
        range=result.total_range,
        settled=result.settled and not game.unread,
    )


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


def view(kept: Kept) -> Json:
    game, reading = kept.game, kept.reading()
    # Five cards without a tree are the score pad.
    result = game.result_of(game.step or Step(change="")) if reading or len(game.cards) == HAND else None
    latest = {kept.latest.photos[one.photo]: one for one in kept.latest.views}
    seen = [latest[photo].bearing for photo in game.photo_ids if photo in latest]
    marks = {one.photo: one.marks for one in (reading.views if reading else ())}
    fields = {
        "id",
        "name",
        "created",
        "cards",
        "house_rules",
        "aside",
        "problem",
        "revision",
        "tree_revision",
    }
    return {
        **game.model_dump(mode="json", include=fields),
        "seats": [seat.model_dump() for seat in game.all_seats[:MAX_PLAYERS]],
        "acorns": game.acorns,
        "tally": tally_of(game),
        "reading": game.step and game.step.reading,
        "unread": game.unread,
        "outdated": bool(game.photos and not game.problem and set(game.photo_ids) != set(kept.stored.photos)),
        "own_tree": game.corrections is None,
        "undo": {screen: game.steps[index].change for screen, index in undoable(game).items()},
        "last": game.step.change if game.step and game.position > 1 else None,
        "redo": game.steps[game.position].change if game.undone else None,
        "coverage": coverage([bearing for bearing in seen if bearing is not None], len(game.photos)),
        "photos": [
            {
                **photo.model_dump(include={"id", "name", "width", "height", "number"}),
                "marks": marks.get(index, {}),
                "note": _note(kept, photo, latest.get(photo.id)),
            }
            for index, photo in enumerate(game.photos)
        ],
        "result": result and result_json(result, reading),
        "pieces": _pieces(result.tree, reading) if result and reading else [],
    }


def _note(kept: Kept, photo: StoredPhoto, seen: View | None) -> str | None:
    if photo.blurred:
        return "blurred"
    if photo.id in kept.latest.cut_off:
        return "cut off"
    return "not used" if photo.id in kept.game.photos_read and kept.game.sighted and not seen else None


def _pieces(tree: Tree, reading: Reading) -> list[Json]:
    places = places_for(tree, reading.places)
    pieces = [(TRUNK, TRUNK, ()), *((piece.id, piece.kind, piece.on) for piece in tree.pieces)]
    return [{"id": name, "kind": kind, "on": on, "place": places[name]} for name, kind, on in pieces]

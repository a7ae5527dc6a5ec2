"""The JSON that the table page gets. It has verdicts and legal moves, so the page needs no rules."""

from itertools import zip_longest
from typing import Any

from ...games.game import PlayedGame, StoredReading, Tally
from ...games.history import undoable
from ...games.photo import GamePhoto
from ...reports.layout import places_for
from ...scoring import Tree
from ...scoring.cards import CARDS, HAND
from ...scoring.measures import HOUSE_RULES
from ...scoring.pieces import IN_THE_BOX, KINDS, TRUNK, has_right_support_count, may_rest_on, plural
from ...scoring.setup import MAX_PLAYERS
from ...vision.reading import Reading, View
from .coverage import coverage, wanted_view
from .play import play_rules, play_view, position_of
from .uploads import LIMITS, MAX_MEGABYTES

Json = dict[str, Any]
MOST_SUPPORTS = 6  # that the editor offers for a nest


def kind_rules() -> Json:
    """For each kind: the kinds that can hold it, and how many supports it can have."""
    return {
        kind: {
            "plural": plural(kind),
            "in_the_box": IN_THE_BOX[kind],
            "on": [support for support in (TRUNK, *KINDS) if may_rest_on(kind, support)],
            "counts": [count for count in range(MOST_SUPPORTS + 1) if has_right_support_count(kind, count)],
        }
        for kind in KINDS
    }


def setup(batch: str | None = None) -> Json:
    """Plain JSON. `batch` is the title of the batch whose games these are."""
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
        "play": play_rules(),
        "limits": LIMITS,
        "max_saved_bytes": MAX_MEGABYTES["saved game"] * 10**6,
        "batch": batch,
        # What the page shows of a new game until its first answer comes.
        "blank": view(PlayedGame(id="")) | {"revision": -1},
    }


def summary(game: PlayedGame, tally: Tally | None) -> Json:
    position = position_of(game)
    step = "cards" if len(game.setup.cards) != HAND else "score" if game.steps else "photos"
    return {
        "id": game.id,
        "name": game.title,
        "created": game.setup.date and game.setup.date.isoformat(),
        "players": game.setup.named_players,
        "photo": next(iter(game.photo_ids), None),
        "tally": tally,
        "revision": game.revision,
        "empty": game.is_empty,
        "step": "play" if game.play and step == "cards" else step,
        "playing": position and f"{position.play.season.capitalize()}, year {position.play.year}",
    }


def view(game: PlayedGame) -> Json:
    setup, step, reading = game.setup, game.step, game.reading()
    latest = game.stored_reading(game.latest_reading or step.reading)
    views = {latest.photos[one.photo]: one for one in latest.views}
    seen = [views[photo].bearing for photo in game.photo_ids if photo in views]
    marks = {one.photo: one.marks for one in (reading.views if reading else ())}
    seats = zip_longest(setup.players, setup.acorns, range(MAX_PLAYERS))
    read = set(game.stored_reading(step.reading).photos)
    failed = bool(game.problem) and not game.unread
    fields = {"aside", "problem", "tree_revision", "leftovers_asked"}
    return {
        **summary(game, game.new_tally()),
        **game.model_dump(mode="json", include=fields),
        **setup.model_dump(mode="json", include={"cards", "house_rules", "left"}),
        "typed_name": setup.name,
        "play": play_view(game),
        "seats": [{"name": name or "", "acorns": acorns} for name, acorns, _ in seats],
        "acorns": setup.scored_acorns,
        "reading": step.reading,
        "unread": game.unread,
        "outdated": bool(game.photos and not game.problem and set(game.photo_ids) != read),
        "own_tree": game.corrections is None,
        "vouched": step.vouched_tree,
        "undo": {screen: game.steps[index].change for screen, index in undoable(game).items()},
        "last": step.change if len(game.history) > 1 else None,
        "redo": game.steps[-game.undone].change if game.undone else None,
        "coverage": coverage(
            [bearing for bearing in seen if bearing is not None], len(game.photos), failed, wanted_view(game)
        ),
        "photos": [
            {
                **photo.model_dump(include={"id", "name", "width", "height", "number"}),
                "marks": marks.get(index, {}),
                "note": _note(game, photo, latest, views.get(photo.id)),
            }
            for index, photo in enumerate(game.photos)
        ],
        # Five cards without a tree are the score pad.
        "result": game.result() if reading or len(setup.cards) == HAND else None,
        "pieces": _pieces(game.score().tree, reading) if reading else [],
    }


def _note(game: PlayedGame, photo: GamePhoto, latest: StoredReading, seen: View | None) -> str | None:
    if photo.blurred:
        return "blurred"
    if photo.id in latest.cut_off:
        return "cut off"
    return "not used" if photo.id in game.photos_read and game.latest_reading and not seen else None


def _pieces(tree: Tree, reading: Reading) -> list[Json]:
    places = places_for(tree, reading.places)
    pieces = [(TRUNK, TRUNK, ()), *((piece.id, piece.kind, piece.on) for piece in tree.pieces)]
    return [{"id": name, "kind": kind, "on": on, "place": places[name]} for name, kind, on in pieces]

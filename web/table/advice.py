"""Advice as the table page gets it."""

from typing import Any

import numpy as np

from ...games.advice import advice_for
from ...games.game import PlayedGame
from ...reports.layout import places_for
from ...scoring import Tree
from ...scoring.pieces import DECORATIONS
from ...vision.reading import Mark, Place
from .play import position_of, spendable

PADDING = 0.015  # around a new piece, as a fraction of the photo


def advice_view(game: PlayedGame, spend: int) -> dict[str, Any]:
    """The advice, with a place in 3D and a mark in each photo for every new piece."""
    reserve = None
    if position := position_of(game):
        spend = min(spend, spendable(position))
        reserve = {kind: position.play.reserve(kind) for kind in DECORATIONS}
    advice, reading, before = advice_for(game, spend, reserve), game.reading(), game.score().tree.to_json()
    assert reading is not None
    places = places_for(Tree.from_json(before | {"pieces": before["pieces"] + advice["add"]}), reading.places)
    new = {piece["id"]: places[piece["id"]] for piece in advice["add"]}
    return advice | {
        "pieces": [piece | {"place": new[piece["id"]]} for piece in advice["add"]],
        "marks": {
            game.photo_ids[view.photo]: {name: _mark(place, view.projection) for name, place in new.items()}
            for view in reading.views
            if view.projection
        },
    }


def _mark(place: Place, projection: tuple[tuple[float, ...], ...]) -> Mark:
    seen = np.c_[[place.centre, *place.ends], np.ones(3)] @ np.transpose(projection)
    points = seen[:, :2] / seen[:, 2:]
    centre, one, other = ((x, y) for x, y in points.tolist())
    (left, top), (right, bottom) = (points.min(0) - PADDING).tolist(), (points.max(0) + PADDING).tolist()
    return Mark(place.kind, (left, top, right, bottom), centre, (one, other), 1.0)

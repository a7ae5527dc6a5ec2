"""The network that reads all views at once. `models.fusion` trains it.

As in DETR3D, queries in 3D sample each view where they project. As in MVGFormer, they move by triangulation,
and only the weights of the views' votes are learnt. Between looks they exchange messages: whether a query is
real depends on its rivals and on what holds it, and what holds it depends on which queries are real.
"""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...models import FUSION
from . import blocks
from .blocks import PAIR_WIDTH, VIEW_WIDTH, WIDTH
from .edges import Contacts, rivals_of
from .layers import Layers, sigmoid
from .queries import Queries, shortlist
from .sight import Sight
from .views import Views

FORMAT = 2
REFINING_ROUNDS, DECIDING_ROUNDS = 2, 3
USUAL_LOG_ERROR = -2.5  # of a point, in spans


class Move(NamedTuple):
    """What a round that moves the queries makes of them."""

    queries: Queries  # as they entered it
    places: Any  # (queries, 3, 3)
    errors: Any  # (queries, 3) the log of each point's expected error, in spans
    presence: Any  # (queries,) log odds of being the one query that stands for a real piece


class Decision(NamedTuple):
    """What a round makes of queries that have settled."""

    queries: Queries
    presence: Any
    contacts: Contacts
    supports: Any  # (ends, candidates) log odds of holding the end, were the candidate there
    hidden: Any  # (kinds,) the log of how many pieces are expected to have no query
    cut: Any  # log odds that part of the tree is out of nearly every frame


class _Look:
    """The rounds that share one sampling of the views."""

    def __init__(self, net: Layers, name: str, sight: Sight, state: Any, presence: Any) -> None:
        self.net, self.name, self.sight, self.presence = net, name, sight, presence
        self.state = state + net.linear(f"{name}.shapes", net.constant(sight.shapes), WIDTH)
        self._seen = net.linear("sight", net.constant(sight.by_view), VIEW_WIDTH)
        self._rivals, rivalries = rivals_of(sight.queries, sigmoid(net.detached(presence)))
        self._rivalries = net.linear("rivalries", net.constant(rivalries), PAIR_WIDTH)

    def _gathered(self) -> tuple[Any, Any, tuple[Any, ...]]:
        """The state by view, that by kind, and the messages to each query."""
        net, name, sight, there = self.net, self.name, self.sight, self.net.sigmoid(self.presence)
        self.state = state = self.state + blocks.overlapped(
            net, f"{name}.peers", sight.overlaps[1], there, WIDTH
        )
        by_view = blocks.looked(net, name, sight, self._seen, state, there)
        by_kind = blocks.by_kind(net, name, sight.queries.kinds, state, there)
        rivals = blocks.from_rivals(net, name, self._rivals, self._rivalries, state, self.presence)
        return by_view, by_kind, (net.pooled(name, by_view), rivals, by_kind[sight.queries.kinds])

    def move(self) -> Move:
        by_view, _, messages = self._gathered()
        self.state = self.net.updated(self.name, self.state, *messages)
        return _move(self.net, self.name, self.sight, by_view, self.state)

    def decisions(self) -> list[Decision]:
        net, queries, decisions, pairs = self.net, self.sight.queries, [], None
        contacts = Contacts.of(queries, sigmoid(net.detached(self.presence)))
        for _ in range(DECIDING_ROUNDS):
            by_view, by_kind, messages = self._gathered()
            if pairs is None:
                pairs = blocks.contact_states(net, self.sight, contacts, by_view)
            there = net.sigmoid(self.presence)
            pairs, supports, learnt = blocks.from_contacts(net, contacts, pairs, self.state, there)
            self.state = net.updated(self.name, self.state, *messages, learnt)
            self.presence = net.linear(f"{self.name}.outputs", net.rms_norm(self.state), 1)[:, 0] * 2
            hidden, cut = net.linear("whole", by_kind, 2).T
            decisions.append(
                Decision(queries, self.presence, contacts, supports, hidden * 2 - 1, cut.sum() - 2)
            )
        return decisions


def _move(net: Layers, name: str, sight: Sight, by_view: Any, state: Any) -> Move:
    outputs = net.linear(f"{name}.outputs", net.rms_norm(state), 4)
    places = blocks.moved(net, name, sight, by_view, state)
    return Move(sight.queries, places, outputs[:, 1:] + USUAL_LOG_ERROR, outputs[:, 0] * 2)


def _first_look(net: Layers, sight: Sight, strengths: Any) -> tuple[Move, Any]:
    """Each query by itself, as there are still many. Also gives their states."""
    inputs = np.c_[sight.shapes, strengths > 0, np.tanh(strengths / len(sight.views) * 4)]
    state = net.linear("first.query", net.constant(inputs), WIDTH)
    seen = net.linear("sight", net.constant(sight.by_view), VIEW_WIDTH)
    by_view = net.dense("first.view", net.relu(seen + net.linear("first.all", state, VIEW_WIDTH)), VIEW_WIDTH)
    state = net.updated("first", state, net.pooled("first", by_view))
    return _move(net, "first", sight, by_view, state), state


def forward(net: Layers, views: Views, queries: Queries, strengths: Any) -> tuple[list[Move], list[Decision]]:
    """Every round's outcome. The last decision counts."""
    move, state = _first_look(net, Sight(views, queries), strengths)
    moved = Queries(queries.kinds, net.detached(move.places))
    kept = shortlist(moved, sigmoid(net.detached(move.presence)))
    # The first look believes all the look-alikes of a piece.
    moves, queries, state, presence = [move], moved[kept], state[kept], move.presence[kept] - 2
    for _ in range(REFINING_ROUNDS):
        look = _Look(net, "refining", Sight(views, queries), state, presence)
        moves.append(move := look.move())
        queries, state, presence = (
            Queries(queries.kinds, net.detached(move.places)),
            look.state,
            move.presence,
        )
    return moves, _Look(net, "deciding", Sight(views, queries), state, presence).decisions()


@cache
def load_network(path: Path = FUSION) -> Layers:
    with np.load(path) as stored:
        if stored.get("format") != FORMAT:
            raise ValueError(f"{path} is not of format {FORMAT}. `kunugi retrain` writes one that is.")
        return Layers({name: stored[name].astype("f4") for name in stored if name != "format"})


def save_network(network: Layers, path: Path) -> None:
    weights: dict[str, Any] = {name: weight.astype("f2") for name, weight in network.weights.items()}
    np.savez_compressed(path, format=FORMAT, **weights)

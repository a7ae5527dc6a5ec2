"""What a query does in a round: look at the views, move, and hear from the other queries.

`state` is (queries, WIDTH), `by_view` is (views, queries, VIEW_WIDTH), and `there` is each query's
probability so far. Rounds with the same `name` share their weights.
"""

from typing import Any

import numpy as np

from ..detection.layout import NOTCH
from ..detection.prediction import Array
from .edges import Contacts
from .layers import Layers
from .sight import POINT, Sight

WIDTH, VIEW_WIDTH, PAIR_WIDTH, PAIR_VIEW_WIDTH, KIND_WIDTH = 96, 64, 48, 24, 32
IMPOSSIBLE = -50.0  # log odds


def overlapped(net: Layers, name: str, overlaps: Array, there: Any, width: int) -> Any:
    """What the likely queries make of one of `Sight.overlaps`."""
    totals = net.constant(overlaps).reshape(-1, len(there)) @ there
    return net.linear(name, net.xp.log1p(totals * 3).reshape(overlaps.shape[:-1]), width)


def looked(net: Layers, name: str, sight: Sight, seen: Any, state: Any, there: Any) -> Any:
    """`by_view`: what each view shows of a query, less what the other queries explain."""
    by_view = seen + overlapped(net, f"{name}.claims", sight.overlaps[0], there, VIEW_WIDTH)
    by_view = net.relu(by_view + net.linear(f"{name}.query", net.rms_norm(state), VIEW_WIDTH))
    return net.dense(f"{name}.view", by_view, VIEW_WIDTH)


def moved(net: Layers, name: str, sight: Sight, by_view: Any, state: Any) -> Any:
    """(queries, 3, 3) after a Gauss-Newton step towards the weighed votes.

    The step is damped towards where a point's two fellows and gravity put it, for what the views cannot tell.
    """
    constant, places, state = net.constant, sight.queries.places, net.rms_norm(state)
    voters = net.relu(by_view + net.linear(f"{name}.voters", state, VIEW_WIDTH))
    weights = constant(sight.trust) * net.factor(net.linear(f"{name}.votes", voters, len(POINT)))
    by_point = constant(POINT[:, None] == np.arange(3))
    across, down = rows = np.moveaxis(sight.jacobians, -2, 0)
    squares = across[..., None] * across[..., None, :] + down[..., None] * down[..., None, :]
    normal = ((weights @ by_point)[..., None, None] * constant(squares)).sum(0)
    pull = sum(
        (((weights * constant(sight.residuals[..., axis])) @ by_point)[..., None] * constant(row)).sum(0)
        for axis, row in enumerate(rows)
    )
    prior = net.linear(f"{name}.prior", state, 12).reshape(-1, 3, 4)
    ways = (
        places[:, [1, 2, 0]] - places,
        places[:, [2, 0, 1]] - places,
        np.broadcast_to((0, 0, 1), places.shape),
    )
    expected = (prior[..., :3, None] * constant(np.stack(ways, axis=2) / 10)).sum(2)
    damping = 0.03 * net.factor(prior[..., 3:])
    normal, pull = normal + damping[..., None] * constant(np.eye(3)), pull + damping * expected
    return constant(places) + net.xp.linalg.solve(normal, pull[..., None])[..., 0]


def from_rivals(net: Layers, name: str, rivals: Array, rivalries: Any, state: Any, presence: Any) -> Any:
    """Message passing between queries that lie close."""
    state, lead = net.rms_norm(state), net.xp.tanh(presence[rivals] - presence[:, None])
    own, other = (net.linear(f"{name}.{side}", state, PAIR_WIDTH) for side in ("own", "rival"))
    pairs = rivalries + net.linear(f"{name}.lead", lead[..., None], PAIR_WIDTH) + own[:, None] + other[rivals]
    messages = (
        net.dense(f"{name}.rivalry", net.relu(pairs), PAIR_WIDTH) * net.sigmoid(presence)[rivals][..., None]
    )
    return net.concat(messages.sum(1) / 2, net.xp.amax(messages, 1))


def by_kind(net: Layers, name: str, kinds: Array, state: Any, there: Any) -> Any:
    """(kinds, KIND_WIDTH): pooled over each kind, and over the whole tree."""
    members = net.constant(kinds == np.arange(NOTCH + 1)[:, None])
    likely = net.dense(f"{name}.member", net.rms_norm(state), 24) * there[:, None]
    counts, wavering = (members @ part[:, None] for part in (there, there * (1 - there)))
    own = members @ likely / (counts + 0.5), counts / 6, wavering / 2, net.constant(np.eye(NOTCH + 1))
    whole = net.xp.amax(likely, 0), likely.sum(0) / (there.sum() + 1), counts[:, 0] / 6
    whole_tree = net.linear(f"{name}.tree", net.concat(*whole)[None], KIND_WIDTH)
    return net.relu(net.linear(f"{name}.kind", net.concat(*own), KIND_WIDTH) + whole_tree)


def contact_states(net: Layers, sight: Sight, contacts: Contacts, by_view: Any) -> Any:
    """(ends, candidates, PAIR_WIDTH): the evidence that each candidate holds each end."""
    geometry, seen = map(net.constant, contacts.inputs(sight))
    pairs = net.dense("pairs.geometry", geometry, PAIR_WIDTH)
    points = net.linear("pairs.end", by_view, 3 * PAIR_VIEW_WIDTH).reshape(len(by_view), -1, PAIR_VIEW_WIDTH)
    seen = net.linear("pairs.view", seen, PAIR_VIEW_WIDTH) + net.linear("pairs.all", pairs, PAIR_VIEW_WIDTH)
    seen = net.relu(seen + points[:, contacts.points, None])
    return net.dense("pairs.joined", net.concat(pairs, net.pooled("pairs", seen)), PAIR_WIDTH)


def from_contacts(
    net: Layers, contacts: Contacts, pairs: Any, state: Any, there: Any
) -> tuple[Any, Any, Any]:
    """The pairs' new states, their log odds, and what each query learns of its holders and its load."""
    xp, state, numbers = net.xp, net.rms_norm(state), np.arange(len(state))[:, None]
    # The trunk is the last row, which THE_TRUNK picks.
    holder, holder_there = (
        xp.concatenate([part, xp.ones_like(part[:1])])[contacts.candidates]
        for part in (net.linear("holder", state, PAIR_WIDTH), there)
    )
    held = net.linear("held", state, 3 * PAIR_WIDTH).reshape(-1, PAIR_WIDTH)[contacts.points][:, None]
    hidden = net.relu(net.linear("support.1", net.rms_norm(pairs), PAIR_WIDTH) + holder + held)
    normed = net.rms_norm(pairs := pairs + net.linear("support.2", hidden, PAIR_WIDTH))
    log_odds = xp.where(xp.asarray(contacts.legal), net.linear("odds", normed, 1)[..., 0] * 3, IMPOSSIBLE)
    odds = xp.exp(log_odds.clip(IMPOSSIBLE, 20))
    total = (odds * holder_there).sum(1)[:, None] + 0.05
    at_end = ((odds * holder_there / total)[..., None] * normed).sum(1)
    at_end = net.dense("end", net.concat(at_end, xp.log(total) / 2), PAIR_WIDTH)
    # A candidate hears of an end as far as it would hold it, were it surely there.
    shares = odds / (total + odds * (1 - holder_there)) * there[contacts.owners][:, None]
    loads = (shares[..., None] * normed).reshape(-1, PAIR_WIDTH)
    owns, holds = (net.constant(part.ravel() == numbers) for part in (contacts.owners, contacts.candidates))
    return pairs + at_end[:, None] / 2, log_odds, net.concat(owns @ at_end, xp.tanh(holds @ loads / 2))

"""A small graph network that turns evidence into calibrated probabilities. `models.graph` trains it.

Whether a track is real depends on its rivals, on whether anything holds it and on what it holds; and
what holds it depends on which tracks are real. So all these exchange messages for a few rounds.

It is written once for both NumPy, which reads trees, and PyTorch, which fits it.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from ...models import GRAPH_WEIGHTS
from ..association.tracks import NOTCH
from .features import Features

ROUNDS = 4
TRACK_WIDTH, PAIR_WIDTH, PHOTO_WIDTH = 96, 48, 24
IMPOSSIBLE = -50.0  # log odds


class Logits(NamedTuple):
    presence: Any  # (tracks,) log odds of being the one track that stands for a real piece
    supports: Any  # (ends, candidates) log odds of holding the end, were the candidate there
    hidden: Any  # (kinds,) the log of how many pieces are expected to have no track


class _Holding(NamedTuple):
    supports: Any  # the state of each end and candidate
    log_odds: Any
    at_end: Any  # what each end learns of its holder
    loads: Any  # what each candidate learns of the end, as far as it would hold it were it surely there
    on_trunk: Any  # (ends, 1) the chance that each is real and rests on the trunk


def sigmoid(log_odds: Any, library: ModuleType = np) -> Any:
    return 0.5 + 0.5 * library.tanh(log_odds / 2)


@dataclass(frozen=True)
class GraphNetwork:
    weights: Mapping[str, Any]
    library: ModuleType = np

    def layer(self, name: str, inputs: Any, width: int) -> Any:
        """`width` serves fitting, which makes each layer when it is first used."""
        return inputs @ self.weights[f"{name}.matrix"] + self.weights[f"{name}.bias"]

    def relu(self, values: Any) -> Any:
        return values.clip(0)

    def _unit(self, name: str, inputs: Any, width: int) -> Any:
        return self.relu(self.layer(name, inputs, width))

    def _joined(self, *parts: Any) -> Any:
        return self.library.concatenate(parts, -1)

    def _normed(self, state: Any) -> Any:
        return state * ((state * state).mean(-1)[..., None] + 1e-4) ** -0.5

    def glimpse(self, alone: Any) -> Any:
        """Log odds that each track lies on a real piece, by its own evidence."""
        hidden = self._unit("glimpse.2", self._unit("glimpse.1", alone, 96), 48)
        return self.layer("glimpse.3", hidden, 1)[:, 0]

    def _taken_in(self, name: str, overall: Any, by_photo: Any, width: int, photo_width: int) -> Any:
        state = self._unit(name, overall, width)
        each = self.layer(f"{name}.photo", by_photo, photo_width) + self.layer(
            f"{name}.all", state, photo_width
        )
        each = self.relu(each)
        return self._unit(
            f"{name}.joined", self._joined(state, each.mean(0), self.library.amax(each, 0)), width
        )

    def _holding(self, turn: int, features: Features, state: Any, there: Any, supports: Any) -> _Holding:
        xp, layer = self.library, self.layer
        # The trunk is the last row, which THE_TRUNK picks.
        holder, holder_there = (
            xp.concatenate([part, xp.ones_like(part[:1])])[features.candidates]
            for part in (layer(f"{turn}.holder", state, PAIR_WIDTH), there)
        )
        held = layer(f"{turn}.held", state, PAIR_WIDTH)[features.owners][:, None]
        news = layer(f"{turn}.support", self._normed(supports), PAIR_WIDTH) + holder + held
        supports = supports + self.relu(news)
        pairs = self._normed(supports)
        log_odds = xp.where(features.legal, layer(f"{turn}.odds", pairs, 1)[..., 0] * 3, IMPOSSIBLE)
        odds = xp.exp(log_odds.clip(IMPOSSIBLE, 20))
        total = (odds * holder_there).sum(1)[:, None] + 0.05
        at_end = ((odds * holder_there / total)[..., None] * pairs).sum(1)
        at_end = self._unit(f"{turn}.end", self._joined(at_end, xp.log(total)), PAIR_WIDTH)
        observations = odds / (total + odds * (1 - holder_there)) * there[features.owners][:, None]
        loads = (observations[..., None] * pairs).reshape(-1, PAIR_WIDTH)
        return _Holding(supports + at_end[:, None] / 2, log_odds, at_end, loads, observations[:, :1])

    def _against(self, turn: int, rivals: Any, rivalries: Any, state: Any, presence: Any) -> Any:
        """What its rivals say to each track."""
        xp, layer = self.library, self.layer
        own, other = (layer(f"{turn}.{side}", state, PAIR_WIDTH) for side in ("own", "rival"))
        lead = xp.tanh(presence[rivals] - presence[:, None])[..., None]
        each = (
            layer(f"{turn}.rivalry", self._joined(rivalries, lead), PAIR_WIDTH) + own[:, None] + other[rivals]
        )
        each = self.relu(each) * sigmoid(presence, xp)[rivals][..., None]
        return self._joined(each.sum(1) / 2, xp.amax(each, 1))

    def _by_kind(self, turn: int, members: Any, state: Any, there: Any, on_trunk: Any) -> Any:
        """What each kind, and the whole tree, is like."""
        xp, layer, joined = self.library, self.layer, self._joined
        counts, wavering = (members @ part[:, None] for part in (there, there * (1 - there)))
        usual = members @ (state * there[:, None]) / (counts + 0.5)
        tallies = joined(counts / 6, wavering / 2, members @ on_trunk / 2)
        overall = joined(self._unit(f"{turn}.overall", usual, 8), tallies).reshape(1, -1)
        own = layer(f"{turn}.kind", joined(usual, tallies, xp.eye(NOTCH + 1, dtype=xp.float32)), 32)
        return self.relu(own + layer(f"{turn}.tree", overall, 32))

    def forward(self, features: Features) -> list[Logits]:
        """One after each round. The last counts."""
        xp, layer = self.library, self.layer
        numbers, kinds = xp.arange(len(features.kinds))[:, None], xp.arange(NOTCH + 1)[:, None]
        tables = (
            features.owners == numbers,
            features.candidates.reshape(-1) == numbers,
            features.kinds == kinds,
        )
        owns, holds, members = (xp.asarray(table, dtype=xp.float32) for table in tables)
        tracks = self._taken_in(
            "tracks", features.tracks, features.tracks_by_photo, TRACK_WIDTH, 2 * PHOTO_WIDTH
        )
        supports = self._taken_in(
            "supports", features.supports, features.supports_by_photo, PAIR_WIDTH, PHOTO_WIDTH
        )
        rivalries = self._unit("rivalries", features.rivalries, PAIR_WIDTH)
        presence, forward = layer("presence", tracks, 1)[:, 0], []
        for turn in range(ROUNDS):
            state, there = self._normed(tracks), sigmoid(presence, xp)
            supports, log_odds, at_end, loads, on_trunk = self._holding(
                turn, features, state, there, supports
            )
            against = self._against(turn, features.rivals, rivalries, state, presence)
            by_kind = self._by_kind(turn, members, state, there, owns @ on_trunk)
            news = self._joined(state, owns @ at_end, holds @ loads / 2, against, by_kind[features.kinds])
            tracks = tracks + layer(
                f"{turn}.update", self._unit(f"{turn}.news", news, TRACK_WIDTH), TRACK_WIDTH
            )
            presence = layer(f"{turn}.presence", self._normed(tracks), 1)[:, 0] * 2
            forward.append(Logits(presence, log_odds, layer(f"{turn}.hidden", by_kind, 1)[:, 0] - 1))
        return forward


@cache
def load_network(path: Path = GRAPH_WEIGHTS) -> GraphNetwork:
    with np.load(path) as stored:
        return GraphNetwork({name: stored[name].astype("f4") for name in stored})


def save_network(network: GraphNetwork, path: Path) -> None:
    np.savez_compressed(
        path, allow_pickle=False, **{name: one.astype("f2") for name, one in network.weights.items()}
    )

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


class _SupportMessages(NamedTuple):
    supports: Any  # the state of each end and candidate
    log_odds: Any
    at_end: Any  # what each end learns of its holder
    loads: Any  # what each candidate learns of the end, as far as it would hold it were it surely there
    on_trunk: Any  # (ends, 1) the probability that each is real and rests on the trunk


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

    def _dense(self, name: str, inputs: Any, width: int) -> Any:
        return self.relu(self.layer(name, inputs, width))

    def _concat(self, *parts: Any) -> Any:
        return self.library.concatenate(parts, -1)

    def _rms_norm(self, state: Any) -> Any:
        return state * ((state * state).mean(-1)[..., None] + 1e-4) ** -0.5

    def prefilter(self, alone: Any) -> Any:
        """Log odds that each track lies on a real piece, by its own evidence."""
        hidden = self._dense("glimpse.2", self._dense("glimpse.1", alone, 96), 48)
        return self.layer("glimpse.3", hidden, 1)[:, 0]

    def _encode(self, name: str, overall: Any, by_photo: Any, width: int, photo_width: int) -> Any:
        state = self._dense(name, overall, width)
        each = self.layer(f"{name}.photo", by_photo, photo_width) + self.layer(
            f"{name}.all", state, photo_width
        )
        each = self.relu(each)
        return self._dense(
            f"{name}.joined", self._concat(state, each.mean(0), self.library.amax(each, 0)), width
        )

    def _support_messages(
        self, turn: int, features: Features, state: Any, there: Any, supports: Any
    ) -> _SupportMessages:
        xp, layer = self.library, self.layer
        # The trunk is the last row, which THE_TRUNK picks.
        holder, holder_there = (
            xp.concatenate([part, xp.ones_like(part[:1])])[features.candidates]
            for part in (layer(f"{turn}.holder", state, PAIR_WIDTH), there)
        )
        held = layer(f"{turn}.held", state, PAIR_WIDTH)[features.owners][:, None]
        messages = layer(f"{turn}.support", self._rms_norm(supports), PAIR_WIDTH) + holder + held
        supports = supports + self.relu(messages)
        pairs = self._rms_norm(supports)
        log_odds = xp.where(features.legal, layer(f"{turn}.odds", pairs, 1)[..., 0] * 3, IMPOSSIBLE)
        odds = xp.exp(log_odds.clip(IMPOSSIBLE, 20))
        total = (odds * holder_there).sum(1)[:, None] + 0.05
        at_end = ((odds * holder_there / total)[..., None] * pairs).sum(1)
        at_end = self._dense(f"{turn}.end", self._concat(at_end, xp.log(total)), PAIR_WIDTH)
        shares = odds / (total + odds * (1 - holder_there)) * there[features.owners][:, None]
        loads = (shares[..., None] * pairs).reshape(-1, PAIR_WIDTH)
        return _SupportMessages(supports + at_end[:, None] / 2, log_odds, at_end, loads, shares[:, :1])

    def _rival_messages(self, turn: int, rivals: Any, rivalries: Any, state: Any, presence: Any) -> Any:
        """Message passing between tracks that lie close or share detections."""
        xp, layer = self.library, self.layer
        own, other = (layer(f"{turn}.{side}", state, PAIR_WIDTH) for side in ("own", "rival"))
        lead = xp.tanh(presence[rivals] - presence[:, None])[..., None]
        each = (
            layer(f"{turn}.rivalry", self._concat(rivalries, lead), PAIR_WIDTH) + own[:, None] + other[rivals]
        )
        each = self.relu(each) * sigmoid(presence, xp)[rivals][..., None]
        return self._concat(each.sum(1) / 2, xp.amax(each, 1))

    def _pool_by_kind(self, turn: int, members: Any, state: Any, there: Any, on_trunk: Any) -> Any:
        """Pooling over each kind, and over the whole tree."""
        xp, layer, concat = self.library, self.layer, self._concat
        counts, wavering = (members @ part[:, None] for part in (there, there * (1 - there)))
        usual = members @ (state * there[:, None]) / (counts + 0.5)
        tallies = concat(counts / 6, wavering / 2, members @ on_trunk / 2)
        overall = concat(self._dense(f"{turn}.overall", usual, 8), tallies).reshape(1, -1)
        own = layer(f"{turn}.kind", concat(usual, tallies, xp.eye(NOTCH + 1, dtype=xp.float32)), 32)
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
        tracks = self._encode(
            "tracks", features.tracks, features.tracks_by_photo, TRACK_WIDTH, 2 * PHOTO_WIDTH
        )
        supports = self._encode(
            "supports", features.supports, features.supports_by_photo, PAIR_WIDTH, PHOTO_WIDTH
        )
        rivalries = self._dense("rivalries", features.rivalries, PAIR_WIDTH)
        presence, outputs = layer("presence", tracks, 1)[:, 0], []
        for turn in range(ROUNDS):
            state, there = self._rms_norm(tracks), sigmoid(presence, xp)
            supports, log_odds, at_end, loads, on_trunk = self._support_messages(
                turn, features, state, there, supports
            )
            against = self._rival_messages(turn, features.rivals, rivalries, state, presence)
            by_kind = self._pool_by_kind(turn, members, state, there, owns @ on_trunk)
            messages = self._concat(state, owns @ at_end, holds @ loads / 2, against, by_kind[features.kinds])
            tracks = tracks + layer(
                f"{turn}.update", self._dense(f"{turn}.news", messages, TRACK_WIDTH), TRACK_WIDTH
            )
            presence = layer(f"{turn}.presence", self._rms_norm(tracks), 1)[:, 0] * 2
            outputs.append(Logits(presence, log_odds, layer(f"{turn}.hidden", by_kind, 1)[:, 0] - 1))
        return outputs


@cache
def load_network(path: Path = GRAPH_WEIGHTS) -> GraphNetwork:
    with np.load(path) as stored:
        return GraphNetwork({name: stored[name].astype("f4") for name in stored})


def save_network(network: GraphNetwork, path: Path) -> None:
    np.savez_compressed(
        path, allow_pickle=False, **{name: one.astype("f2") for name, one in network.weights.items()}
    )

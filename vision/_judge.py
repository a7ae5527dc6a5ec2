"""A small graph network that turns evidence into calibrated chances. `models._calibrate` fits it.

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

from ._dossier import Dossier
from ._matching import NOTCH

SHIPPED_JUDGE = Path(__file__).parents[1] / "models" / "judge.npz"
ROUNDS = 4
TRACK_WIDTH, PAIR_WIDTH, PHOTO_WIDTH = 96, 48, 24
IMPOSSIBLE = -50.0  # log odds


class Opinion(NamedTuple):
    presence: Any  # (tracks,) log odds of being the one track that stands for a real piece
    supports: Any  # (ends, candidates) log odds of holding the end, were the candidate there
    hidden: Any  # (kinds,) the log of how many pieces are expected to have no track


def chance(log_odds: Any, library: ModuleType = np) -> Any:
    return 0.5 + 0.5 * library.tanh(log_odds / 2)


@dataclass(frozen=True)
class Judge:
    weights: Mapping[str, Any]
    library: ModuleType = np

    def layer(self, name: str, inputs: Any, width: int) -> Any:
        """`width` serves fitting, which makes each layer when it is first used."""
        return inputs @ self.weights[f"{name}.matrix"] + self.weights[f"{name}.bias"]

    def ramp(self, values: Any) -> Any:
        return values.clip(0)

    def _unit(self, name: str, inputs: Any, width: int) -> Any:
        return self.ramp(self.layer(name, inputs, width))

    def _joined(self, *parts: Any) -> Any:
        return self.library.concatenate(parts, -1)

    def _normed(self, state: Any) -> Any:
        return state * ((state * state).mean(-1)[..., None] + 1e-4) ** -0.5

    def _pooled(self, name: str, by_photo: Any, context: Any, width: int) -> Any:
        each = self.ramp(
            self.layer(f"{name}.photo", by_photo, width) + self.layer(f"{name}.all", context, width)
        )
        return self._joined(each.mean(0), self.library.amax(each, 0))

    def glimpse(self, alone: Any) -> Any:
        """Log odds that each track lies on a real piece, by its own evidence."""
        return self.layer("glimpse.3", self._unit("glimpse.2", self._unit("glimpse.1", alone, 96), 48), 1)[
            :, 0
        ]

    def opinions(self, dossier: Dossier) -> list[Opinion]:
        """One after each round. The last counts."""
        xp, unit, layer, joined, normed = self.library, self._unit, self.layer, self._joined, self._normed
        owners, candidates, rivals = dossier.owners, dossier.candidates, dossier.rivals
        numbers, kinds = xp.arange(len(dossier.kinds))[:, None], xp.arange(NOTCH + 1)[:, None]
        owns, holds, members = (
            xp.asarray(table, dtype=xp.float32)
            for table in (owners == numbers, candidates.reshape(-1) == numbers, dossier.kinds == kinds)
        )
        tracks = unit("tracks", dossier.tracks, TRACK_WIDTH)
        pooled = self._pooled("tracks", dossier.tracks_by_photo, tracks, 2 * PHOTO_WIDTH)
        tracks = unit("tracks.joined", joined(tracks, pooled), TRACK_WIDTH)
        supports = unit("supports", dossier.supports, PAIR_WIDTH)
        pooled = self._pooled("supports", dossier.supports_by_photo, supports, PHOTO_WIDTH)
        supports = unit("supports.joined", joined(supports, pooled), PAIR_WIDTH)
        rivalries = unit("rivalries", dossier.rivalries, PAIR_WIDTH)
        presence, opinions = layer("presence", tracks, 1)[:, 0], []
        for turn in range(ROUNDS):
            state, there = normed(tracks), chance(presence, xp)
            # The trunk is the last row, which THE_TRUNK picks.
            holder, holder_there = (
                xp.concatenate([part, xp.ones_like(part[:1])])[candidates]
                for part in (layer(f"{turn}.holder", state, PAIR_WIDTH), there)
            )
            held = layer(f"{turn}.held", state, PAIR_WIDTH)[owners][:, None]
            supports = supports + self.ramp(
                layer(f"{turn}.support", normed(supports), PAIR_WIDTH) + holder + held
            )
            pairs = normed(supports)
            log_odds = xp.where(dossier.legal, layer(f"{turn}.odds", pairs, 1)[..., 0] * 3, IMPOSSIBLE)
            odds = xp.exp(log_odds.clip(IMPOSSIBLE, 20))
            total = (odds * holder_there).sum(1)[:, None] + 0.05
            at_end = ((odds * holder_there / total)[..., None] * pairs).sum(1)
            at_end = unit(f"{turn}.end", joined(at_end, xp.log(total)), PAIR_WIDTH)
            supports = supports + at_end[:, None] / 2
            # Were a candidate surely there, how much of each real end would it take?
            claims = odds / (total + odds * (1 - holder_there)) * there[owners][:, None]
            burden = holds @ (claims[..., None] * pairs).reshape(-1, PAIR_WIDTH)

            sides = (
                layer(f"{turn}.own", state, PAIR_WIDTH)[:, None]
                + layer(f"{turn}.rival", state, PAIR_WIDTH)[rivals]
            )
            lead = xp.tanh(presence[rivals] - presence[:, None])[..., None]
            against = self.ramp(layer(f"{turn}.rivalry", joined(rivalries, lead), PAIR_WIDTH) + sides)
            against = against * there[rivals][..., None]

            counts, wavering = (members @ part[:, None] for part in (there, there * (1 - there)))
            by_kind = joined(members @ (state * there[:, None]) / (counts + 0.5), counts / 6, wavering / 2)
            overall = unit(f"{turn}.overall", by_kind, 8).reshape(1, -1)
            by_kind = layer(f"{turn}.kind", joined(by_kind, xp.eye(NOTCH + 1, dtype=xp.float32)), 32)
            by_kind = self.ramp(by_kind + layer(f"{turn}.tree", overall, 32))

            news = (
                state,
                owns @ at_end,
                burden / 2,
                against.sum(1) / 2,
                xp.amax(against, 1),
                by_kind[dossier.kinds],
            )
            tracks = tracks + layer(
                f"{turn}.update", unit(f"{turn}.news", joined(*news), TRACK_WIDTH), TRACK_WIDTH
            )
            presence = layer(f"{turn}.presence", normed(tracks), 1)[:, 0] * 2
            opinions.append(Opinion(presence, log_odds, layer(f"{turn}.hidden", by_kind, 1)[:, 0] - 1))
        return opinions


@cache
def load_judge(path: Path = SHIPPED_JUDGE) -> Judge:
    with np.load(path) as stored:
        return Judge({name: stored[name].astype("f4") for name in stored})


def save_judge(judge: Judge, path: Path) -> None:
    np.savez_compressed(
        path, allow_pickle=False, **{name: one.astype("f2") for name, one in judge.weights.items()}
    )

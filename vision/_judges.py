"""Small learned functions that turn evidence into calibrated chances. `models._calibrate` fits them."""

from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path

import numpy as np

from ._sighting import Array

SHIPPED_JUDGES = Path(__file__).parents[1] / "models" / "judges.npz"


@dataclass(frozen=True)
class Judge:
    """A perceptron. Each layer is a matrix whose last row is its bias."""

    layers: tuple[Array, ...]

    def __call__(self, evidence: Array) -> Array:
        """(...,) log odds from (..., features)."""
        for layer in self.layers[:-1]:
            evidence = np.maximum(evidence @ layer[:-1] + layer[-1], 0)
        return (evidence @ self.layers[-1][:-1] + self.layers[-1][-1])[..., 0]


@dataclass(frozen=True)
class Judges:
    glimpse: Judge  # is a track a real piece, by its own evidence?
    support: Judge  # does this piece hold that one?
    presence: Judge  # is a track a real piece, now that its neighbours are known?
    hidden: Judge  # the log of how many pieces of a kind have no track

    def save(self, path: Path) -> None:
        layers = {
            f"{part.name}.{number}": layer.astype("f4")
            for part in fields(self)
            for number, layer in enumerate(getattr(self, part.name).layers)
        }
        np.savez_compressed(path, allow_pickle=False, **layers)


@cache
def load_judges(path: Path = SHIPPED_JUDGES) -> Judges:
    with np.load(path) as stored:
        return Judges(
            *(
                Judge(tuple(stored[key] for key in sorted(stored) if key.startswith(f"{part.name}.")))
                for part in fields(Judges)
            )
        )


def chance(log_odds: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)

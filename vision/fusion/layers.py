"""The network's building blocks, written once for NumPy, which reads trees, and PyTorch, which fits it."""

from collections.abc import Mapping
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from ..detection.prediction import Array


def sigmoid(log_odds: Any, library: ModuleType = np) -> Any:
    return 0.5 + 0.5 * library.tanh(log_odds / 2)


@dataclass(frozen=True)
class Layers:
    """Named linear layers. Training replaces the first four methods."""

    weights: Mapping[str, Any]
    xp: ModuleType = np

    def linear(self, name: str, inputs: Any, width: int) -> Any:
        flat = inputs.reshape(-1, inputs.shape[-1]) @ self.weights[f"{name}.matrix"]
        return (flat + self.weights[f"{name}.bias"]).reshape(*inputs.shape[:-1], width)

    def relu(self, values: Any) -> Any:
        return np.maximum(values, 0)

    def rms_norm(self, state: Any) -> Any:
        return state * ((state * state).mean(-1)[..., None] + 1e-4) ** -0.5

    def detached(self, values: Any) -> Array:
        """As a NumPy array, through which no gradient flows."""
        return values

    def constant(self, values: Array) -> Any:
        return self.xp.asarray(values, dtype=self.xp.float32)

    def sigmoid(self, log_odds: Any) -> Any:
        return sigmoid(log_odds, self.xp)

    def factor(self, values: Any) -> Any:
        """The exponential, kept within about fifty times either way."""
        return self.xp.exp(4 * self.xp.tanh(values / 4))

    def concat(self, *parts: Any) -> Any:
        return self.xp.concatenate(parts, -1)

    def dense(self, name: str, inputs: Any, width: int) -> Any:
        return self.relu(self.linear(name, inputs, width))

    def pooled(self, name: str, by_view: Any) -> Any:
        """Over the first axis: the mean, the maximum, and a mean in which each says how much it counts."""
        gates = self.sigmoid(self.linear(f"{name}.gates", by_view, by_view.shape[-1]))
        gated = (gates * by_view).sum(0) / (gates.sum(0) + 0.3)
        return self.concat(by_view.mean(0), self.xp.amax(by_view, 0), gated)

    def updated(self, name: str, state: Any, *inputs: Any) -> Any:
        """A residual block of two layers."""
        width = state.shape[-1]
        hidden = self.dense(f"{name}.update.1", self.concat(self.rms_norm(state), *inputs), width * 3 // 2)
        return state + self.linear(f"{name}.update.2", hidden, width)

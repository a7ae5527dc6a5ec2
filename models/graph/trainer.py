"""Fit the graph network, on simulated trees whose ground truth is known."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, poisson_nll_loss

from ...evaluation.ground_truth import identify
from ...vision.association.tracks import NOTCH
from ...vision.detection.prediction import Array
from ...vision.graph.features import Features
from ...vision.graph.network import IMPOSSIBLE, GraphNetwork, Logits
from ..detector.optimizer import orthogonalised
from .cases import Case

CASES_A_STEP = 4
RATE, DECAY, DROPOUT = 0.004, 1.0, 0.1
DROPOUT_SHARE = 0.8  # of the steps; the rest, without it, set the probabilities right
NOISE = 0.3  # on the evidence, in its own spreads, so that trees are not learnt by heart
PREFERENCE = 0.3  # for the track that the graph network believes, when several could stand for one piece
# The layers that take raw evidence, and the part of `Features` that each takes.
_INPUTS = {
    "tracks": "tracks",
    "tracks.photo": "tracks_by_photo",
    "supports": "supports",
    "supports.photo": "supports_by_photo",
    "rivalries": "rivalries",
}


@dataclass(frozen=True)
class Trainer(GraphNetwork):
    """A graph network under training. Its first layers see standardised evidence."""

    weights: dict[str, Tensor] = field(default_factory=dict)
    library: Any = torch
    scales: dict[str, tuple[Tensor, Tensor]] = field(default_factory=dict)  # a mean and a spread
    dropout: float = 0  # the share of each layer's units that are left out

    @classmethod
    def after(cls, network: GraphNetwork, cases: Sequence[Case]) -> "Trainer":
        """One that starts with whatever layers `network` has, other than its prefilter."""
        weights = {name: torch.tensor(one) for name, one in network.weights.items() if "glimpse" not in name}
        trainer = cls(weights)
        for name, part in _INPUTS.items():
            trainer.standardise(name, [getattr(case.features, part) for case in cases[:90]])
            if f"{name}.matrix" in weights:
                mean, spread = trainer.scales[name]
                weights[f"{name}.bias"] += mean @ weights[f"{name}.matrix"]
                weights[f"{name}.matrix"] *= spread[:, None]
        for weight in weights.values():
            weight.requires_grad_()
        return trainer

    def standardise(self, name: str, samples: Sequence[Array]) -> None:
        rows = torch.tensor(np.vstack([one.reshape(-1, one.shape[-1]) for one in samples])).float()
        self.scales[name] = rows.mean(0), rows.std(0) + 0.05

    def layer(self, name: str, inputs: Tensor, width: int) -> Tensor:
        if f"{name}.matrix" not in self.weights:
            matrix = (
                torch.randn(inputs.shape[-1], width) * inputs.shape[-1] ** -0.5 * (0.2 if width == 1 else 0.8)
            )
            self.weights[f"{name}.matrix"] = matrix.requires_grad_()
            self.weights[f"{name}.bias"] = torch.zeros(width, requires_grad=True)
        if name in self.scales:
            inputs = (inputs - self.scales[name][0]) / self.scales[name][1]
            if torch.is_grad_enabled() and inputs.ndim < 4:
                inputs += (torch.rand_like(inputs) - 0.5) * (NOISE * 12**0.5)
        return torch.nn.functional.linear(
            inputs, self.weights[f"{name}.matrix"].T, self.weights[f"{name}.bias"]
        )

    def relu(self, values: Tensor) -> Tensor:
        if not self.dropout:
            return values.relu()
        return values.relu() * ((torch.rand(values.shape[-1]) > self.dropout) / (1 - self.dropout))

    def finished(self) -> GraphNetwork:
        weights = {name: weight.detach().clone() for name, weight in self.weights.items()}
        for name, (mean, spread) in self.scales.items():
            weights[f"{name}.matrix"] /= spread[:, None]
            weights[f"{name}.bias"] -= mean @ weights[f"{name}.matrix"]
        return GraphNetwork({name: weight.numpy() for name, weight in weights.items()})


def _descend(
    weights: Mapping[str, Tensor], loss: Callable[[int], Tensor], steps: int, rate_scale: float = 1
) -> Iterator[float]:
    """Muon for the hidden matrices and Adam for the rest. Yields each step's loss."""
    loss(0)  # makes the layers
    momenta = {one: torch.zeros_like(one) for one in weights.values() if one.ndim == 2 and min(one.shape) > 8}
    adam = torch.optim.Adam(
        [one for one in weights.values() if one not in momenta], betas=(0.9, 0.98), fused=True
    )
    for step in range(steps):
        rate = rate_scale * RATE * min((step + 1) / 30, 1, (1 - step / steps) / 0.7)
        (value := loss(step)).backward()
        adam.param_groups[0]["lr"] = rate
        adam.step()
        adam.zero_grad()
        for matrix, momentum in momenta.items():
            if matrix.grad is not None:
                ahead = matrix.grad.lerp(momentum.lerp_(matrix.grad, 0.1), 0.9)
                change = orthogonalised(ahead.T, torch.float32).T
                matrix.data.mul_(1 - rate * DECAY).sub_(change, alpha=rate * 2)
                matrix.grad = None
        yield value.item()


def fit_prefilter(rows: Sequence[tuple[Array, Array]], steps: int = 2000) -> GraphNetwork:
    """Each row is some tracks' own evidence, and whether each lies on a real piece."""
    torch.manual_seed(0)
    alone, real = map(np.concatenate, zip(*rows, strict=True))
    trainer, inputs, wanted = Trainer(), torch.tensor(alone), torch.tensor(real).float()
    trainer.standardise("glimpse.1", [alone])

    def loss(_: int) -> Tensor:
        batch = torch.randint(len(inputs), (256,))
        return binary_cross_entropy_with_logits(trainer.prefilter(inputs[batch].float()), wanted[batch])

    list(_descend(trainer.weights, loss, steps))
    return trainer.finished()


def _support_loss(log_odds: Tensor, weights: Tensor, right: Tensor, is_nest: Tensor) -> Tensor:
    """For each end: the log likelihood of its true supports, among single ones and, for a nest, pairs."""
    log_odds = log_odds + weights.log().clamp(IMPOSSIBLE)
    one, other = torch.triu_indices(log_odds.shape[1], log_odds.shape[1], 1)
    pairs = (log_odds[:, one] + log_odds[:, other]).masked_fill(~is_nest[:, None], IMPOSSIBLE)
    total = torch.cat([log_odds, pairs], dim=1).logsumexp(dim=1)
    # Only differences matter for the choice. The second part keeps the odds themselves meaningful.
    alone = binary_cross_entropy_with_logits(log_odds, right.float(), reduction="none").sum(dim=1)
    return (total - (log_odds * right).sum(dim=1)) * right.any(dim=1) + 0.15 * alone


def _full_trunk_loss(notches: Tensor, hidden: Tensor, is_full: bool) -> Tensor:
    """Only whether the trunk has any free notch scores, so that is fitted directly too."""
    surprise = torch.nn.functional.softplus(notches).sum() + hidden.exp() + 1e-4
    return 2 * (surprise if is_full else -torch.log(-torch.expm1(-surprise)))


def case_losses(trainer: Trainer, case: Case) -> list[Logits]:
    """The losses of each round, part by part."""
    parts = (torch.from_numpy(getattr(case.features, part.name)) for part in fields(Features))
    features: Any = Features(*(part.float() if part.is_floating_point() else part for part in parts))  # type: ignore[arg-type]
    forward = trainer.forward(features)
    believed = forward[-1].presence.detach().sigmoid()
    identities = identify(case.misses, believed.numpy() * PREFERENCE)
    real = torch.from_numpy(identities >= 0).float()
    missing = torch.from_numpy(case.counts - np.bincount(case.features.kinds, real, len(case.counts))).float()
    right, repeats = map(torch.from_numpy, case.rightly_held(identities))
    # A holder is chosen among the real pieces, and among the false tracks as far as they are believed.
    weights = torch.cat([torch.maximum(real, believed), torch.ones(1)])[features.candidates] * ~repeats
    asked = torch.maximum(real, torch.from_numpy(case.misses.min(axis=1) < 1) * 0.25)[features.owners]
    return [
        Logits(
            binary_cross_entropy_with_logits(presence, real, reduction="sum"),
            _support_loss(supports, weights, right, features.slots == 0) @ asked,
            poisson_nll_loss(hidden, missing, reduction="sum") / 2
            + _full_trunk_loss(presence[features.kinds == NOTCH], hidden[NOTCH], case.counts[NOTCH] == 0),
        )
        for presence, supports, hidden in forward
    ]


def fit(
    trainer: Trainer, cases: Sequence[Case], steps: int, rate_scale: float = 1, seed: int = 0
) -> Iterator[float]:
    """Yields each step's loss. `rate_scale` is a share of the full learning rate."""
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)

    def loss(step: int) -> Tensor:
        total, learner = (
            torch.zeros(()),
            replace(trainer, dropout=DROPOUT * (step < steps * DROPOUT_SHARE)),
        )
        for number in rng.integers(len(cases), size=CASES_A_STEP):
            *earlier, last = (sum(losses) for losses in case_losses(learner, cases[number]))
            total = total + last + sum(earlier) * 0.2
        return total / CASES_A_STEP

    return _descend(trainer.weights, loss, steps, rate_scale)

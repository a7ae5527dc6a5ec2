"""Fit the judges to a detector, on simulated trees whose answers are known."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from ..vision._graph import weigh_supports
from ..vision._judges import Judge, Judges, chance
from ..vision._sighting import Array
from ..vision._supports import Supports
from ._cases import Case

BATCH = 256
NOISE = 0.3  # on the evidence, in its own spreads: a few hundred trees are easily learnt by heart


def _fit(
    evidence: Array, labels: Sequence[Array], loss: Callable[..., Tensor], widths: Sequence[int], epochs: int
) -> Judge:
    torch.manual_seed(0)
    rows = evidence.reshape(-1, evidence.shape[-1])
    mean, spread = rows.mean(axis=0), rows.std(axis=0) + 0.05
    inputs, wanted = torch.tensor((evidence - mean) / spread), [torch.tensor(label) for label in labels]
    linears = [nn.Linear(*pair) for pair in zip([len(mean), *widths], [*widths, 1], strict=True)]
    network = nn.Sequential(
        *(part for linear in linears[:-1] for part in (linear, nn.ReLU(), nn.Dropout(0.2))), linears[-1]
    )
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.4)
    steps = max(300, epochs * len(inputs) // BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.006, total_steps=steps, pct_start=0.1)
    for _ in range(steps):
        batch = torch.randint(len(inputs), (BATCH,))
        optimiser.zero_grad()
        noisy = inputs[batch] + torch.randn(BATCH, *inputs.shape[1:]) * NOISE
        loss(network(noisy)[..., 0], *(label[batch] for label in wanted)).backward()
        optimiser.step()
        schedule.step()
    layers = [
        np.vstack([linear.weight.detach().numpy().T, linear.bias.detach().numpy()]) for linear in linears
    ]
    layers[0][:-1] /= spread[:, None]
    layers[0][-1] -= mean @ layers[0][:-1]
    return Judge(tuple(layers))


def _support_loss(log_odds: Tensor, legal: Tensor, right: Tensor, is_nest: Tensor) -> Tensor:
    """The log likelihood of the true supports, among all single ones and, for a nest, all pairs."""
    log_odds = log_odds.masked_fill(~legal, -50)
    one, other = torch.triu_indices(log_odds.shape[1], log_odds.shape[1], 1)
    pairs = (log_odds[:, one] + log_odds[:, other]).masked_fill(~is_nest[:, None], -50)
    total = torch.cat([log_odds, pairs], dim=1).logsumexp(dim=1)
    # Only differences matter for the choice. The second part keeps the odds themselves meaningful.
    alone = nn.functional.binary_cross_entropy_with_logits(log_odds, right.float(), reduction="none").sum(
        dim=1
    )
    return ((total - (log_odds * right).sum(dim=1)) * right.any(dim=1) + 0.15 * alone).mean()


def calibrate(cases: Sequence[Case]) -> Judges:
    """Each judge is fitted on what the ones before it say."""
    real, plain = (
        [np.concatenate([case.real for case in cases]).astype("f4")],
        nn.functional.binary_cross_entropy_with_logits,
    )
    glimpse = _fit(np.vstack([case.evidence.alone for case in cases]), real, plain, (96, 48), 10)
    glimpsed = [chance(glimpse(case.evidence.alone)) for case in cases]

    parts = []
    for case, chances in zip(cases, glimpsed, strict=True):
        supports = Supports(case.evidence, chances)
        known = case.real[supports.tracks]
        parts.append(
            [
                part[known]
                for part in (supports.evidence(), supports.legal, case.holders(supports), supports.slots == 0)
            ]
        )
    evidence, *labels = map(np.concatenate, zip(*parts, strict=True))
    support = _fit(evidence, labels, _support_loss, (96, 48), 14)

    in_company = []
    for case, chances in zip(cases, glimpsed, strict=True):
        supports, log_odds = weigh_supports(case.evidence, chances, support)
        in_company.append(case.evidence.in_company(chances, *supports.summary(log_odds)))
    presence = _fit(np.vstack(in_company), real, plain, (96, 48), 8)

    absence = np.vstack(
        [
            case.evidence.of_absence(chance(presence(rows)))
            for case, rows in zip(cases, in_company, strict=True)
        ]
    )
    missing = np.concatenate([case.missing() for case in cases]).astype("f4")
    return Judges(
        glimpse, support, presence, _fit(absence, [missing], nn.functional.poisson_nll_loss, (16,), 30)
    )

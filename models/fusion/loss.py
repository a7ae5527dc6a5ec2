"""The fusion network's loss. As in DETR, each true piece is assigned to one query, and the rest are false."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, poisson_nll_loss, softplus

from ...evaluation.ground_truth import identify
from ...vision.detection import layout as at
from ...vision.detection.layout import NOTCH
from ...vision.detection.prediction import Array
from ...vision.fusion.blocks import IMPOSSIBLE
from ...vision.fusion.network import USUAL_LOG_ERROR, Decision, Move
from ...vision.fusion.queries import Queries
from .cases import Case

PREFERENCE = 0.4  # for the query that the network believes, when several could stand for one piece
REACH = 1.5  # in `Case.misses`: a query so near a piece learns to move onto it
NEAR = 1.3  # a query so near a piece is not wrong as a holder, though another is better
EARLIER, EARLIER_MOVE = 0.3, 0.5  # what the beliefs and the places of a round before the last count for
# By kind, what the place of each point counts for.
POINT_WEIGHTS = (
    np.array([*[(1, 1, 0.6)] * 2, (1, 1, 0.2), (1, 0.4, 0.4), (1, 1.5, 1.5), (0, 0, 0), (1, 0, 0)], "f4")
    * 0.15
)


def _cross_entropy(log_odds: Tensor, wanted: Array) -> Tensor:
    return binary_cross_entropy_with_logits(
        log_odds, torch.asarray(wanted, dtype=torch.float32), reduction="sum"
    )


def _identities(misses: Array, presence: Tensor) -> Array:
    return identify(misses, presence.detach().sigmoid().numpy() * PREFERENCE)


def _place_loss(case: Case, turn: Move, misses: Array, swaps: Array) -> Tensor:
    """The log likelihood of the nearest piece's points, by a Student's t with the error that it expects."""
    nearest, near = misses.argmin(axis=1), misses.min(axis=1) < REACH
    true, swapped = case.truths.places[nearest], swaps[np.arange(len(nearest)), nearest]
    true[swapped] = true[swapped][:, [0, 2, 1]]
    crowds = np.bincount(nearest, near)[nearest] + 1e-6
    weights = torch.asarray(
        POINT_WEIGHTS[turn.queries.kinds] * (near / np.sqrt(crowds))[:, None], dtype=torch.float32
    )
    squares = (turn.places - torch.asarray(true)).square().sum(2) + 1e-4
    return (
        (3 * torch.log1p(squares * (-2 * turn.errors).exp()) + 3 * (turn.errors - USUAL_LOG_ERROR)) * weights
    ).sum()


def _support_loss(case: Case, turn: Decision, misses: Array, swaps: Array, identities: Array) -> Tensor:
    """For each end: the log likelihood of its true supports, among single ones and, for a nest, pairs."""
    contacts, real = turn.contacts, identities >= 0
    pieces = misses[contacts.owners, : len(case.holders)].argmin(axis=1)
    ends = (contacts.slots - 1) ^ swaps[contacts.owners, pieces]
    holders = case.holders[pieces[:, None], np.where(contacts.slots[:, None] == 0, (0, 1), ends[:, None])][
        :, None
    ]
    named = np.r_[identities, (case.truths.kinds == at.TRUNK).argmax()][contacts.candidates]
    right = torch.asarray((named[..., None] == holders).any(axis=2) & contacts.legal)
    repeats = (named < 0) & (misses[contacts.candidates[..., None], holders] < NEAR).any(axis=2)
    # A holder is chosen among the real pieces, and among the false queries as far as they are believed.
    weights = (
        np.r_[np.maximum(real, turn.presence.detach().sigmoid().numpy()), 1][contacts.candidates] * ~repeats
    )
    log_odds = turn.supports + torch.asarray(np.log(weights + np.exp(IMPOSSIBLE)), dtype=torch.float32)
    nests, (one, other) = torch.asarray(contacts.slots == 0), np.triu_indices(log_odds.shape[1], 1)
    total = log_odds.logsumexp(dim=1)
    both = torch.cat([total[nests, None], log_odds[nests][:, one] + log_odds[nests][:, other]], dim=1)
    total = total.masked_scatter(nests, both.logsumexp(dim=1))
    # Only differences matter for the choice. The second part keeps the odds themselves meaningful.
    alone = binary_cross_entropy_with_logits(log_odds, right.float(), reduction="none").sum(dim=1)
    each = (total - (log_odds * right).sum(dim=1)) * right.any(dim=1) + 0.15 * alone
    asked = np.maximum(real, (misses.min(axis=1) < 1) * 0.15)[contacts.owners]
    return each @ torch.asarray(asked, dtype=torch.float32)


def _whole_loss(case: Case, turn: Decision, real: Array) -> Tensor:
    """The pieces without a query, whether the frames cut the tree, and whether the trunk is full."""
    kinds, counts = turn.queries.kinds, np.bincount(case.truths.kinds, minlength=NOTCH + 1)
    missing = (counts - np.bincount(kinds, real, NOTCH + 1)) * (np.arange(NOTCH + 1) != at.TRUNK)
    surprise = softplus(turn.presence[kinds == NOTCH]).sum() + turn.hidden[NOTCH].exp() + 1e-4
    return (
        poisson_nll_loss(turn.hidden, torch.asarray(missing, dtype=torch.float32), reduction="sum") / 2
        + _cross_entropy(turn.cut, np.array(case.is_cut())) * 2
        + 2 * (-torch.log(-torch.expm1(-surprise)) if counts[NOTCH] else surprise)
    )


def losses(case: Case, moves: Sequence[Move], decisions: Sequence[Decision]) -> dict[str, Tensor]:
    """The parts of the loss. The last three are those of the last decision."""
    places, earlier = [], []
    for move in moves:
        misses, swaps = case.misses(Queries(move.queries.kinds, move.places.detach().numpy()))
        places.append(_place_loss(case, move, misses, swaps) * (1 if move is moves[-1] else EARLIER_MOVE))
        if move is moves[0]:  # it sees no rivals, so every query that lies on a piece is right
            earlier.append(_cross_entropy(move.presence, np.clip(NEAR - misses.min(axis=1), 0, 1)) / 2)
        else:
            earlier.append(_cross_entropy(move.presence, _identities(misses, move.presence) >= 0))
    *others, last = decisions
    identities = _identities(misses, last.presence)
    for one in others:
        earlier += [
            _cross_entropy(one.presence, identities >= 0),
            _support_loss(case, one, misses, swaps, identities),
        ]
    return {
        "earlier": torch.stack(earlier).sum() * EARLIER,
        "places": torch.stack(places).sum(),
        "presence": _cross_entropy(last.presence, identities >= 0),
        "supports": _support_loss(case, last, misses, swaps, identities),
        "whole": _whole_loss(case, last, identities >= 0),
    }

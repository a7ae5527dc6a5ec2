"""The size at which the detector is shown a tree."""

import numpy as np
import pytest

from kunugi.vision.detection.layout import CLASSES, KEYPOINTS, STRIDE, TREE_SIZE
from kunugi.vision.detection.passes import GLANCE_SIDE, PIECE_SIZES, TREE_SHARES, ZOOM_STEP, passes
from kunugi.vision.inputs.photo import Photo

TREE = 300  # pixels across, in the glance


def output_for(picture, piece=None):
    """With `piece`, four twigs of that diagonal lie in the corners of the tree."""
    output = np.zeros((4 + len(CLASSES) + 3 * KEYPOINTS, *np.array(picture.shape[:2]) // STRIDE), "f4")
    for corner in ((-1, -1), (-1, 1), (1, -1), (1, 1)) if piece else ():
        side = piece / np.sqrt(2)
        x, y = GLANCE_SIDE / 2 + np.array(corner) * (TREE - side) / 2
        cell = output[:, int(y // STRIDE), int(x // STRIDE)]
        cell[:5], cell[4 + len(CLASSES) :] = (x, y, side, side, 0.9), (x, y, 0.5) * KEYPOINTS
    return output.reshape(len(output), -1)


def shown_size(piece_share):
    """Pixels across the tree in the last look, where a piece is that share of it."""
    photo = Photo("photo", np.zeros((1000, 1000, 3), np.uint8), None, (1000, 1000), "")
    steps = passes(photo, lambda pixels, part, size: np.zeros((*size[::-1], 3), np.uint8))
    plain = steps.send(output_for(next(steps), piece_share * TREE))
    mirrored = steps.send(output_for(plain))
    with pytest.raises(StopIteration) as finished:
        steps.send(output_for(mirrored))
    return TREE / GLANCE_SIDE / finished.value.value.maps.pixel


@pytest.mark.parametrize(
    ("piece_share", "size"),
    [
        (0.22, TREE_SIZE),
        (0.33, PIECE_SIZES[1] / 0.33),
        (0.165, PIECE_SIZES[0] / 0.165),
        (0.6, TREE_SIZE * TREE_SHARES[0]),
        (0.05, TREE_SIZE * TREE_SHARES[1]),
    ],
)
def test_a_tree_of_few_pieces_is_shown_smaller_and_a_crowded_one_larger(piece_share, size):
    assert shown_size(piece_share) == pytest.approx(size, rel=ZOOM_STEP**0.5 - 1 + 0.005)

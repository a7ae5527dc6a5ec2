"""The last layer of a stored checkpoint, which leaves Ultralytics one box a piece, and how to undo it.

Neighbouring cells give a piece boxes that differ too much for NMS. So, as in CenterNet, only the peaks of a
class keep their score. It is a 1 x 1 convolution over the log odds and their maxima nearby.
"""

import numpy as np

from .layout import CLASSES

WINDOW = 5  # cells across, of which a peak is the highest
STEEPNESS = 64  # by which a cell's shortfall from that lowers it
# Twice the log odds are calibrated, as in `OutputMaps.from_yolo`.
PICKING = np.kron([2 + STEEPNESS, -STEEPNESS], np.eye(len(CLASSES))).astype("<f4") + 0  # + 0 leaves no -0
PASSING = np.kron([1, 0], np.eye(len(CLASSES))).astype("<f4")


def with_whole_maps(model: bytes) -> bytes:
    """An ONNX file that gives every cell's score, though Ultralytics exported it with this layer."""
    return model.replace(PICKING.tobytes(), PASSING.tobytes())

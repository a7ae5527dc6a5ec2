"""A tuned model, as the release 7e2fc80 wrote it. Its network is tiny, and most of its weights are 0."""

import gzip
from pathlib import Path

import numpy as np
import pytest

from kunugi.models.detector.checkpoint import load_checkpoint
from kunugi.models.detector.export import export
from kunugi.vision.detection.detector import Detector
from kunugi.vision.detection.layout import CLASSES

STORED = Path(__file__).parents[1] / "files" / "model-7e2fc80"


def test_a_tuned_model_and_its_checkpoint_open_and_agree(tmp_path):
    for name in ("kunugi.pt", "kunugi.onnx"):
        (tmp_path / name).write_bytes(gzip.decompress((STORED / f"{name}.gz").read_bytes()))
    checkpoint = load_checkpoint(tmp_path / "kunugi.pt")
    assert (checkpoint.crops, round(checkpoint.seconds)) == (1242, 57)
    assert checkpoint.inputs == {"--from": "0123456789abcdef", "photos": "fedcba9876543210"}
    assert tuple(checkpoint.network.names.values()) == CLASSES
    export(checkpoint, tmp_path / "again.onnx")
    batch = np.random.default_rng(0).random((1, 3, 64, 96), "f4")
    old, new = (Detector(path).forward(batch) for path in (tmp_path, tmp_path / "again.onnx"))
    assert old[4].std() > 1e-4
    assert new == pytest.approx(old, rel=1e-3, abs=1e-4)

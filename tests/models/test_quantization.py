"""The step from 32 bits to 8."""

import numpy as np
import onnx
import pytest
import torch

from kunugi.models import CHECKPOINT
from kunugi.models.detector.checkpoint import load_checkpoint
from kunugi.models.detector.export import calibration_crops, export
from kunugi.models.detector.quantization import TOP_LEVEL, equalise, rounded
from kunugi.vision.detection.detector import Detector


@pytest.fixture(scope="module")
def exact(tmp_path_factory):
    export(load_checkpoint(CHECKPOINT), path := tmp_path_factory.mktemp("exact") / "kunugi.onnx")
    return path


def score_error(model, exact, crops):
    """The root mean square, over the cells where either sees something."""
    one, other = (np.array([Detector(path).forward(crop)[4:17] for crop in crops]) for path in (model, exact))
    return np.sqrt(np.square(one - other)[np.maximum(one, other) > 0.25].mean())


def test_equalising_changes_the_weights_and_not_the_output(exact, examples, tmp_path):
    model, crops = onnx.load(exact), calibration_crops(examples)
    equalise(model, [node for node in model.graph.node if not node.name.startswith("/model.14/")], crops[:3])
    onnx.save(model, even := tmp_path / "even.onnx")
    assert even.read_bytes() != exact.read_bytes()
    assert score_error(even, exact, crops[3:6]) < 1e-4


def test_rounding_keeps_to_the_levels_and_errs_less_on_alike_inputs():
    rng = np.random.default_rng(0)
    rows, inputs = rng.normal(size=(8, 40)), rng.normal(size=(500, 5)) @ rng.normal(size=(5, 40))
    steps = np.abs(rows).max(axis=1, keepdims=True) / TOP_LEVEL
    levels = rounded(rows, inputs.T @ inputs) / steps
    assert levels == pytest.approx(levels.round(), abs=1e-3)
    assert np.abs(levels).max(axis=1) == pytest.approx(TOP_LEVEL)
    ours, plain = (np.std(inputs @ (some * steps - rows).T) for some in (levels, (rows / steps).round()))
    assert ours < plain / 2


def test_8_bits_score_nearly_as_32_do(exact, examples, tmp_path):
    export(load_checkpoint(CHECKPOINT), small := tmp_path / "small.onnx", examples[6:])
    assert small.stat().st_size < exact.stat().st_size / 3
    assert score_error(small, exact, calibration_crops(examples[:6])[:8]) < 0.02  # plain rounding gives 0.035


def test_a_network_with_other_layers_is_rounded_plainly(examples, tmp_path, monkeypatch):
    monkeypatch.setattr("kunugi.models.detector.export.CALIBRATION_CROPS", 12)
    checkpoint = load_checkpoint(CHECKPOINT)
    checkpoint.network.model[3].act = torch.nn.SiLU()
    export(checkpoint, exact := tmp_path / "exact.onnx")
    export(checkpoint, small := tmp_path / "small.onnx", examples)
    assert small.stat().st_size < exact.stat().st_size / 3
    assert score_error(small, exact, calibration_crops(examples)[:4]) < 0.06

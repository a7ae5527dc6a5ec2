"""The one command that makes a whole set of weights, at a tiny size."""

import json

from typer.testing import CliRunner

from kunugi.cli import app
from kunugi.models import CHECKPOINT, FUSION, ONNX, PRIOR
from kunugi.vision import Reader
from kunugi.vision.fusion.network import load_network


def test_retrain_writes_new_weights_that_can_replace_the_shipped_ones(tmp_path, monkeypatch):
    monkeypatch.setattr("kunugi.models.detector.export.CALIBRATION_CROPS", 2)
    result = CliRunner().invoke(app, ["retrain", "--out", str(tmp_path), "--minutes", "0.1"])
    assert result.exit_code == 0, result.output
    assert "conditions right:" in result.stdout
    new = {file: tmp_path / "weights" / file.name for file in (CHECKPOINT, ONNX, FUSION, PRIOR)}
    assert all(file.read_bytes() != written.read_bytes() for file, written in new.items())
    assert Reader(new[ONNX]).load() != Reader().load()
    assert load_network(new[FUSION]).weights.keys() == load_network().weights.keys()
    levels = (json.loads(file.read_bytes())["levels"] for file in (PRIOR, new[PRIOR]))
    assert len({(*one, *one["expert"]["margins"]) for one in levels}) == 1

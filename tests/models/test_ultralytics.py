"""The shipped files as Ultralytics' own users meet them."""

import gzip
import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from typer.testing import CliRunner

from kunugi.cli import app
from kunugi.models import CHECKPOINT, ONNX
from kunugi.models.detector import Trainer
from kunugi.models.detector.checkpoint import CheckpointError, load_checkpoint
from kunugi.scoring import load_tree
from kunugi.vision.detection.detector import Detector
from kunugi.vision.detection.layout import CLASSES

DEMO = Path(__file__).parents[2] / "datasets" / "demo"
STORED = Path(__file__).parents[1] / "files" / "model-format-1"
PREDICT = """
import json, sys
sys.modules["kunugi"] = None
from ultralytics import YOLO
for file in sys.argv[2:]:
    settings = {"conf": 0.4, "iou": 0.3} if file.endswith(".onnx") else {}
    (found,) = YOLO(file).predict(sys.argv[1], verbose=False, **settings)
    names = [found.names[int(label)] for label in found.boxes.cls]
    print(json.dumps([names, found.boxes.xyxy.tolist(), found.keypoints.xy.tolist()]))
"""


def kunugi(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)))
    assert result.exit_code == 0, result.output
    return result.stdout


def test_both_files_predict_named_pieces_where_kunugi_is_not_installed(tmp_path):
    command = [sys.executable, "-c", PREDICT, DEMO / "photo-01.jpg", CHECKPOINT, ONNX]
    quiet = os.environ | {"YOLO_VERBOSE": "False"}
    lines = subprocess.run(
        command, cwd=tmp_path, env=quiet, capture_output=True, check=True
    ).stdout.splitlines()
    true = Counter(piece.kind for piece in load_tree(DEMO / "truth.json").pieces)
    assert len(lines) == 2
    # The checkpoint gives a piece one box. NMS by boxes leaves repeats of the ONNX file's.
    for (names, boxes, keypoints), most in zip(map(json.loads, lines), (1.15, 2), strict=True):
        assert np.shape(keypoints) == (len(names), 9, 2)
        for kind in ("twig", "leaf", "nest"):
            assert true[kind] / 3 <= names.count(kind) <= true[kind] * most, kind
        assert names.count("trunk") < 2 * most - 0.5
        (left, top, right, bottom), (centre, foot, *_) = (
            part[names.index("trunk")] for part in (boxes, keypoints)
        )
        assert left < centre[0] < right and top < centre[1] < foot[1] == pytest.approx(bottom, rel=0.1)


def test_val_train_and_export_give_a_model_that_scores(tmp_path, monkeypatch):
    from ultralytics import YOLO

    monkeypatch.chdir(tmp_path)
    kunugi(
        "synth",
        "--out",
        "set",
        "--layout",
        "model",
        "--trees",
        3,
        "--photos",
        2,
        "--seed",
        700_000,
        "--empty",
        0,
    )
    model, settings = YOLO(CHECKPOINT), {"data": "set/data.yaml", "project": str(tmp_path), "plots": False}
    assert model.val(**settings).box.map50 > 0.1
    model = YOLO(CHECKPOINT)
    before = model.model.model[-1].cv3[0].cv1.weight.clone()
    model.train(trainer=Trainer, epochs=1, batch=2, **settings)
    assert not torch.equal(load_checkpoint(model.trainer.best).network.model[-1].cv3[0].weight, before)
    (seen,) = model.predict(DEMO / "photo-01.jpg", verbose=False)
    assert 5 <= seen.boxes.cls.tolist().count(CLASSES.index("twig")) <= 17
    exported = model.export(format="onnx")  # of one fixed size
    # Kunugi reads the slopes of the peaks too.
    batch = np.asarray(Image.open(DEMO / "photo-01.jpg").resize((832, 832))).transpose(2, 0, 1)[None] / 255
    own, theirs = (Detector(Path(file)).forward(batch.astype("f4"))[4] for file in (ONNX, exported))
    assert (theirs > 0.3).sum() == pytest.approx((own > 0.3).sum(), rel=0.3)
    found = Counter(
        piece["kind"]
        for piece in json.loads(kunugi("score", DEMO, "--model", exported, "--json"))["tree"]["pieces"]
    )
    true = Counter(piece.kind for piece in load_tree(DEMO / "truth.json").pieces)
    assert ((found - true) + (true - found)).total() <= 0.15 * true.total()


def test_a_model_and_its_checkpoint_of_format_1_open_and_agree(tmp_path):
    for name in ("kunugi.pt", "kunugi.onnx"):
        (tmp_path / name).write_bytes(gzip.decompress((STORED / f"{name}.gz").read_bytes()))
    checkpoint = load_checkpoint(tmp_path / "kunugi.pt")
    assert (checkpoint.crops, checkpoint.seconds, tuple(checkpoint.network.names.values())) == (
        1234,
        56,
        CLASSES,
    )
    kunugi("export", tmp_path / "kunugi.pt", "--out", tmp_path / "again.onnx")
    batch = np.random.default_rng(0).random((1, 3, 64, 96), "f4")
    old, new = (Detector(path).forward(batch) for path in (tmp_path, tmp_path / "again.onnx"))
    assert old[4].std() > 1e-4
    assert new == pytest.approx(old, rel=0.02, abs=0.5)


class Trap:
    def __reduce__(self):
        return os.mkdir, ("sprung",)


def test_a_checkpoint_cannot_run_code(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    torch.save({"model": Trap()}, "trap.pt")
    with pytest.raises(CheckpointError, match="not a Kunugi checkpoint"):
        load_checkpoint(Path("trap.pt"))
    assert not Path("sprung").exists()

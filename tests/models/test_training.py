"""Training, export and evaluation, with the real Ultralytics."""

import json
import re
import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from flat_photos import photograph_box
from torch.utils.data import default_collate
from typer.testing import CliRunner

from kunugi.cli import app
from kunugi.commands.learning import _verdict
from kunugi.datasets.labels.examples import find_examples
from kunugi.datasets.labels.sidecar import PhotoLabels, label_of, write_labels
from kunugi.datasets.targets import targets
from kunugi.models import CHECKPOINT, ONNX
from kunugi.models.detector.augmentation import CROP, random_crop
from kunugi.models.detector.checkpoint import load_checkpoint
from kunugi.models.detector.export import export
from kunugi.models.detector.loss import criterion, losses
from kunugi.models.detector.optimizer import MuonAdam
from kunugi.models.detector.recipe import Comparison, Outcome, hold_back
from kunugi.models.detector.timed import CPU_BATCH, train
from kunugi.models.detector.trainer import Crops
from kunugi.vision.detection.detector import Detector
from kunugi.vision.detection.layout import STRIDE
from kunugi.vision.inputs.images import load_photo

DEMO = Path(__file__).parents[2] / "datasets" / "demo"
WATCHED = ("model.14.cv3.0.weight", "model.0.m.0.weight")  # one that trains, and one that is frozen


def kunugi(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def test_labels_move_with_the_pixels(examples):
    example, checked = examples[0], 0
    pixels = np.zeros((*example.size[::-1], 3), np.uint8)
    x, y = example.points[5, 0].round().astype(int)
    pixels[y - 4 : y + 4, x - 4 : x + 4] = 255
    example.points[5, 0] = x, y
    for seed in range(30):
        crop, labels = random_crop(np.random.default_rng(seed), example, pixels)
        if labels.points[5, 0].min() > 20 and labels.points[5, 0].max() < CROP - 20:
            left, top = labels.points[5, 0].astype(int) - 14
            rows, columns = np.nonzero(crop[top : top + 28, left : left + 28].mean(axis=2) > 150)
            assert (columns.mean() + left + 0.5, rows.mean() + top + 0.5) == pytest.approx(
                labels.points[5, 0], abs=0.8
            )
            checked += 1
    assert checked > 5


def test_the_loss_is_least_for_the_labels_themselves(examples):
    labels = random_crop(np.random.default_rng(1), examples[0], load_photo(examples[0].path).pixels)[1]
    wanted = {name: torch.tensor(value)[None] for name, value in targets(labels).items()}

    def loss(shift):
        raw = torch.cat(
            [((wanted["keypoints"] + shift) / STRIDE + 0.5) / 2, wanted["weights"][..., None] * 0], dim=3
        )
        scores = torch.logit(wanted["heat"], 1e-4).roll(shift, dims=2)
        return losses(
            {
                "scores": scores,
                "kpts": raw.transpose(2, 3).flatten(1, 2),
                "boxes": (wanted["sides"].transpose(1, 2) + shift) / STRIDE,
            },
            wanted,
        )

    # One pixel, or for the classes one cell, to either side must already cost.
    for shift in (-1, 1):
        assert loss(0)["classes"] < loss(shift)["classes"] / 8
        assert loss(0)["keypoints"] < loss(shift)["keypoints"] / 2.5
        assert loss(0)["boxes"] < 1e-6 < 0.01 < loss(shift)["boxes"]


def test_the_shipped_model_is_the_shipped_checkpoint(tmp_path):
    export(load_checkpoint(CHECKPOINT), tmp_path / "again.onnx")
    batch = load_photo(DEMO / "photo-01.jpg").pixels[:1024:2, :1408:2].transpose(2, 0, 1)[None] / np.float32(
        255
    )
    shipped, again = (Detector(path).forward(batch)[4:17].ravel() for path in (ONNX, tmp_path / "again.onnx"))
    assert np.corrcoef(shipped, again)[0, 1] > 0.97


def test_a_stopped_run_goes_on_where_it_was(examples, tmp_path):
    def stop(now, loss):
        raise KeyboardInterrupt

    saved, first = tmp_path / "run.pt", replace(load_checkpoint(CHECKPOINT), seconds=400)
    head, stem = (first.network.get_parameter(name).clone() for name in WATCHED)
    with pytest.raises(KeyboardInterrupt):
        train(first, [(examples, 1)], saved, 1000, stop)
    stopped = load_checkpoint(saved)
    assert stopped.crops == first.crops + CPU_BATCH and 400 < stopped.seconds < 1000
    assert [
        torch.equal(stopped.network.get_parameter(name), was)
        for name, was in zip(WATCHED, (head, stem), strict=True)
    ] == [False, True]
    train(stopped, [(examples, 1)], saved, stopped.seconds + 0.01, lambda now, loss: None)
    assert load_checkpoint(saved).crops == first.crops + 2 * CPU_BATCH


@pytest.mark.parametrize(("muon", "bound"), [(True, 0.8), (False, 0.96)], ids=["Muon", "Adam"])
def test_each_half_of_the_optimizer_lowers_the_loss(examples, muon, bound):
    """The other half stands still, so that it cannot make up for a broken one."""
    network, crops = load_checkpoint(CHECKPOINT).network.train().requires_grad_(), Crops(examples)
    torch.manual_seed(0)
    batch, optimizer, totals = default_collate([crops[0]]), MuonAdam(network, torch.float32), []
    for group in optimizer.param_groups:
        group["lr"] *= group["muon"] == muon
    for _ in range(4):
        total = criterion(network(batch["img"].permute(0, 3, 1, 2) / 255), batch)[0].sum()
        optimizer.zero_grad()
        total.backward()
        optimizer.step()
        totals.append(total.item())
    assert totals[-1] < bound * totals[0]


def test_a_tree_is_held_back_whole(examples):
    training, (held,) = hold_back(examples)
    assert len(training) == 36 and all(example.path.parent != held for example in training)
    assert hold_back(examples[:12]) == (examples[:12], [])


def test_only_confirmed_photos_are_trained_on(tmp_path):
    for number, confirmed in ((1, True), (2, False)):
        photo = Path(shutil.copy(DEMO / f"photo-0{number}.jpg", tmp_path))
        marks = Detector().predict(load_photo(photo)).marks()
        labels = [label_of(f"piece{n}", mark) for n, mark in enumerate(marks)]
        write_labels(photo, PhotoLabels(confirmed=confirmed, labels=[label for label in labels if label]))
    (example,) = find_examples(tmp_path)
    assert len(find_examples(tmp_path, confirmed_only=False)) == 2
    wanted = targets(random_crop(np.random.default_rng(0), example, load_photo(example.path).pixels)[1])
    assert wanted["heat"].max() == pytest.approx(1) and all(
        np.isfinite(value).all() for value in wanted.values()
    )


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["train", "--out", "run", "nowhere"], 1, "no folder"),
        (["train", "--out", "run", "."], 1, "No training photos"),
        (["train", "--out", "run", "--from", DEMO / "truth.json"], 1, "not a Kunugi checkpoint"),
        (["train", "--out", "run", "--from", "none.pt"], 1, "none.pt"),
        (["train", "--out", "run", "--scratch", "--from", "x.pt"], 2, "not both"),
        (["synth", "--out", "run", "--backgrounds", "."], 1, "0 pictures"),
        (["evaluate", "."], 1, "No photo sets"),
        (["evaluate"], 2, "--simulated"),
        (["evaluate", DEMO, "--photos", "0"], 2, "from 1 to 24"),
        (["evaluate", DEMO, "--true-detections"], 1, "kunugi synth"),
        (["use", DEMO / "truth.json"], 1, "not an ONNX model"),
        (["demo", "--model", "none.onnx"], 1, "cannot be opened"),
    ],
)
def test_bad_input_gets_its_cause(arguments, status, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = kunugi(*arguments)
    assert (result.exit_code, message in result.stderr) == (status, True), result.output


def test_from_scanned_pieces_to_a_default_model_that_scores(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("kunugi.models.detector.export.CALIBRATION_CROPS", 8)
    photograph_box(Path("pieces"), 1, ("twig", "leaf"))
    assert kunugi("scan", "pieces", "--out", "box").exit_code == 0
    assert kunugi("synth", "--box", "box", "--out", "trees", "--trees", 1, "--empty", 0).exit_code == 0
    trained = kunugi("train", "--box", "box", "--out", "run", "--minutes", 0.05)
    before, after = map(
        float,
        re.search(
            r"box \(1 held back.*?errors: ([\d.]+)% before, ([\d.]+)% after", trained.stdout, re.S
        ).groups(),
    )
    # A step or two changes little. Finding nothing would be 100%.
    assert before < 65 and after == pytest.approx(before, abs=6)
    assert load_checkpoint(Path("run/kunugi.pt")).crops > load_checkpoint(CHECKPOINT).crops
    for changed, message in (
        (["--box", "box", "--from", "run/kunugi.pt"], "--from"),
        (["--box", "box", "trees"], "photos"),
        ([], "--box"),
    ):
        refused = kunugi("train", *changed, "--out", "run", "--minutes", 0.05)
        assert (refused.exit_code, f"differs in its {message}" in refused.stderr) == (1, True)
    scored = kunugi("score", "trees/images/tree-000000", "--model", "run/kunugi.onnx", "--json")
    assert json.loads(scored.stdout)["tree"]["pieces"]

    shipped = Detector().fingerprint
    kunugi("use", "run")
    assert Detector().fingerprint == Detector(Path("run")).fingerprint != shipped
    kunugi("use", "--shipped")
    assert Detector().fingerprint == shipped


def tallies(conditions, missed):
    return Counter(
        {"conditions": 30, "conditions right": conditions, "shown pieces": 100, "missed pieces": missed}
    )


@pytest.mark.parametrize(
    ("after", "verdict"),
    [
        (tallies(28, 50), "The scores improved"),
        (tallies(27, 30), "Detection, but not the scores, improved"),
        (tallies(27, 40), "no better"),
        (tallies(26, 10), "no better"),
    ],
)
def test_the_scores_of_held_back_trees_decide_the_verdict(after, verdict):
    outcome = Outcome([Comparison("photos", 2, tallies(27, 40), after)], ("photos",), True)
    text = " ".join(_verdict(outcome, Path("new.onnx")))
    assert verdict in text and "conditions right: 90.0% before" in text
    assert ("kunugi use" in text) == ("improved" in verdict)


def test_a_checked_game_cannot_speak_against_the_new_model():
    outcome = Outcome([Comparison("photos", 1, tallies(29, 40), tallies(28, 40), True)], ("photos",), True)
    text = " ".join(_verdict(outcome, Path("new.onnx")))
    assert "not known" in text and "no better" not in text and "improved" not in text


def test_other_boxes_do_not_decide_for_a_single_labelled_tree():
    outcome = Outcome(
        [Comparison("general", 8, tallies(27, 40), tallies(20, 60))], ("photos", "general"), False
    )
    text = " ".join(_verdict(outcome, Path("new.onnx")))
    assert "not known" in text and "nothing was trained" in text and "no better" not in text

"""Training, export and evaluation, with the real Ultralytics."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from flat_photos import photograph_box
from typer.testing import CliRunner

from kunugi.cli import app
from kunugi.commands.learning import _verdict
from kunugi.datasets.examples import simulated_examples
from kunugi.datasets.labels.examples import find_examples
from kunugi.datasets.labels.sidecar import PhotoLabels, label_of, write_labels
from kunugi.datasets.targets import targets
from kunugi.models import CHECKPOINT
from kunugi.models.detector.augmentation import CROP, random_crop
from kunugi.models.detector.export import export
from kunugi.models.detector.loss import losses
from kunugi.models.detector.network import load_checkpoint, read_stored
from kunugi.models.detector.recipe import Comparison, error_rate, hold_back
from kunugi.models.detector.training import train
from kunugi.vision.detection.detector import ONNX, Detector
from kunugi.vision.detection.layout import STRIDE
from kunugi.vision.inputs.images import load_photo

DEMO = Path(__file__).parents[2] / "datasets" / "demo"


def kunugi(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


@pytest.fixture(scope="module")
def examples(rendered):
    return [example for folder in rendered for example in simulated_examples(folder)]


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

    assert all(loss(0)[part] < loss(4)[part] / 3 for part in ("classes", "keypoints", "boxes"))


def test_the_shipped_model_is_the_shipped_checkpoint(examples, tmp_path):
    export(load_checkpoint(CHECKPOINT), tmp_path / "again.onnx", [])
    photo = load_photo(DEMO / "photo-01.jpg")
    shipped, again = (Detector(path).predict(photo).maps for path in (ONNX, tmp_path / "again.onnx"))
    assert np.corrcoef(shipped.scores.ravel(), again.scores.ravel())[0, 1] > 0.97
    assert error_rate(Detector(), examples[::8]) < 0.8  # finding nothing gives 1


def test_a_stopped_run_goes_on_where_it_was(examples, tmp_path):
    saved, first = tmp_path / "run.pt", load_checkpoint(CHECKPOINT)
    crops, weights = first.crops, first.network.model[-1].cv3[0].weight.clone()
    run = train(lambda: first, [(examples, 1)], saved, 1000, spent=400)
    next(progress for progress in run if progress.crops > crops)
    run.close()
    stopped = read_stored(saved)
    assert stopped["crops"] > crops and 400 < stopped["seconds"] < 1000
    assert not torch.equal(load_checkpoint(saved).network.model[-1].cv3[0].weight, weights)
    assert list(train(None, [(examples, 1)], saved, stopped["seconds"])) == []
    list(train(None, [(examples, 1)], saved, stopped["seconds"] + 0.1))
    assert read_stored(saved)["crops"] > stopped["crops"]


def test_a_tree_is_held_back_whole(examples):
    training, held = hold_back(examples)
    assert (len(training), len(held), len({example.group for example in held})) == (36, 12, 1)
    assert hold_back(held) == (held, [])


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


def test_evaluate_reports_every_stage(rendered):
    result = kunugi("evaluate", rendered[0], "--photos", "1,6", "--true-detections", "--json")
    one, six = json.loads(result.stdout)["groups"].values()
    assert list(six) == ["sets", "detection", "cameras", "matching", "supports", "score", "doubt"]
    assert six["cameras"]["within_3_degrees"] == 1 and six["detection"]["pieces_real"] > 0.95
    assert six["supports"]["right"] >= one["supports"]["right"] > 0.4


def test_from_scanned_pieces_to_a_default_model_that_scores(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    photograph_box(Path("pieces"), 1, ("twig", "leaf"))
    assert kunugi("scan", "pieces", "--out", "box").exit_code == 0
    assert kunugi("synth", "--box", "box", "--out", "trees", "--trees", 1, "--empty", 0).exit_code == 0
    trained = kunugi("train", "--box", "box", "--out", "run", "--minutes", 0.05)
    assert re.search(
        r"trees from your box \(3 rendered photos\): [\d.]+ before, [\d.]+ after", trained.stdout
    )
    assert read_stored(Path("run/kunugi.pt"))["crops"] > read_stored(CHECKPOINT)["crops"]
    scored = kunugi("score", "trees/images/tree-000000", "--model", "run/kunugi.onnx", "--json")
    assert json.loads(scored.stdout)["tree"]["pieces"]

    shipped = Detector().fingerprint
    kunugi("use", "run")
    assert Detector().fingerprint == Detector(Path("run")).fingerprint != shipped
    kunugi("use", "--shipped")
    assert Detector().fingerprint == shipped


@pytest.mark.parametrize(("after", "warned"), [(0.3, False), (0.5, True), (0.6, True)])
def test_a_model_that_is_no_better_is_called_so(after, warned):
    text = " ".join(_verdict([Comparison("box", 9, 0.5, after)], own_photos=False, model=Path("new.onnx")))
    assert ("no better" in text, "kunugi use" not in text, "new.onnx" in text) == (warned, warned, True)

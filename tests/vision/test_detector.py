"""Photos to a score with the shipped model, as a user runs it."""

import json
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import ExifTags, Image, ImageFilter
from typer.testing import CliRunner

from kunugi.cli import app
from kunugi.datasets.simulator.synth import Recipe, synthesise
from kunugi.evaluation.figures import figures
from kunugi.evaluation.metrics import score_tallies
from kunugi.scoring import Tree, load_tree, score
from kunugi.vision.inputs.images import load_photo

DEMO = Path(__file__).parents[2] / "datasets" / "demo"
PHOTOS = sorted(DEMO.glob("*.jpg"))


def run(*inputs):
    return CliRunner().invoke(app, ["score", *map(str, inputs), "--json"])


def scored(*inputs):
    result = run(*inputs)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def resaved(folder, change, suffix=".png", **options):
    shutil.copy(DEMO / "game.toml", folder)
    for path in PHOTOS:
        with Image.open(path) as image:
            change(image).save(folder / (path.stem + suffix), **options)
    return folder


def counts(result):
    return Counter(piece["kind"] for piece in result["tree"]["pieces"])


@pytest.fixture(scope="module")
def clean():
    return scored(DEMO)


def test_the_demo_is_read_well_from_any_folder_without_pytorch(tmp_path):
    program = "import sys; sys.modules['torch'] = sys.modules['moderngl'] = None"
    program += "; from kunugi.cli import main; main()"
    output = subprocess.run(
        [sys.executable, "-c", program, "demo", "--json"], cwd=tmp_path, capture_output=True, check=True
    )
    result = json.loads(output.stdout)
    measured = figures(score_tallies(load_tree(DEMO / "truth.json"), Tree.from_json(result["tree"])))["score"]
    assert measured["miscounted"] <= 0.12 and measured["conditions_right"] >= 0.9
    true_total = score(load_tree(DEMO / "truth.json"), [card["id"] for card in result["cards"]]).total
    assert result["total_range"][0] <= true_total <= result["total_range"][1]


def test_sideways_photos_with_their_exif_flag_give_the_same_tree(clean, tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    resaved(tmp_path, lambda image: image.transpose(Image.Transpose.ROTATE_90), exif=exif, compress_level=1)
    assert scored(tmp_path)["tree"] == clean["tree"]


@pytest.mark.parametrize(
    ("change", "suffix"),
    [
        (lambda image: image.resize((4032, 3024)), ".jpg"),
        (lambda image: image.resize((1000, 750)), ".webp"),
        (lambda image: image.convert("CMYK"), ".jpg"),
    ],
)
def test_lossy_copies_change_few_pieces_and_no_sure_condition(clean, tmp_path, change, suffix):
    copied = scored(resaved(tmp_path, change, suffix, quality=90))
    assert ((counts(copied) - counts(clean)) + (counts(clean) - counts(copied))).total() <= 2
    conditions = (
        [one for card in result["cards"] for one in card["conditions"]] for result in (clean, copied)
    )
    assert all(one["met"] == other["met"] for one, other in zip(*conditions, strict=True) if one["sure"])


def test_blurred_and_cropped_photos_are_named(tmp_path):
    with Image.open(PHOTOS[0]) as first, Image.open(PHOTOS[1]) as second:
        first.filter(ImageFilter.GaussianBlur(4)).save(tmp_path / "shaky.jpg")
        second.crop((0, second.height * 0.35, second.width, second.height)).save(tmp_path / "close.jpg")
    warnings = scored(tmp_path, *PHOTOS[2:])["warnings"]
    assert any("blurred in shaky.jpg." in warning for warning in warnings)
    assert any("cut off" in warning and "close.jpg" in warning for warning in warnings)


def test_a_table_with_spare_pieces_but_no_tree_is_not_scored(tmp_path):
    for folder in synthesise(tmp_path, Recipe(3, empty_share=1), range(700_100, 700_104)):
        result = run(folder)
        assert (result.exit_code, result.stdout) == (1, "")
        assert "No Kunugi was found" in result.stderr


@pytest.mark.parametrize("size", [(32, 32), (1600, 40), (700, 900)])
def test_noise_of_any_shape_is_no_tree(tmp_path, size):
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8)).save(
        tmp_path / "noise.png"
    )
    assert "No Kunugi was found" in run(tmp_path).stderr


def test_a_sideways_clip_of_the_walk_is_scored_like_its_photos(clean, tmp_path):
    with av.open(str(tmp_path / "walk.mov"), "w") as clip:
        options = {"preset": "ultrafast", "crf": "14"}
        stream = clip.add_stream("libx264", rate=4, width=1080, height=1440, options=options)
        stream.set_display_rotation(-90)
        for path in PHOTOS:
            sideways = np.rot90(load_photo(path).pixels).copy()
            for _ in range(4):
                clip.mux(stream.encode(av.VideoFrame.from_ndarray(sideways, "rgb24")))
        clip.mux(stream.encode())
    found = counts(scored(tmp_path / "walk.mov"))
    assert ((found - counts(clean)) + (counts(clean) - found)).total() <= 2

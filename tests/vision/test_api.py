"""`kunugi.vision` as a program uses it."""

import logging
from pathlib import Path

import cv2
import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from kunugi.vision import InputError, NoTreeError, Reader, read
from kunugi.vision.detection.layout import BLOCK, CLASSES, KEYPOINTS, STRIDE
from kunugi.vision.detection.tiling import tiled
from kunugi.vision.filters import box_blur, filter_matrix, gaussian_kernel, maximum_filter
from kunugi.vision.inputs.sources import load_sources

PHOTOS = sorted((Path(__file__).parents[2] / "datasets" / "demo").glob("*.jpg"))


@pytest.fixture(scope="module")
def reading():
    return read([cv2.imread(str(path)) for path in PHOTOS])


def test_paths_images_and_bgr_arrays_give_the_same_pixels(tmp_path):
    with Image.open(PHOTOS[0]) as image:
        image.save(path := tmp_path / "photo.png", compress_level=1)
        sources = (
            path,
            str(path),
            tmp_path,
            [path],
            image,
            [cv2.imread(str(path))],
            cv2.imread(str(path))[None],
        )
        assert len({load_sources(source)[0][0].digest for source in sources}) == 1


def test_the_callers_image_is_left_as_it_was():
    image = Image.new("RGB", (3200, 2400), "green")
    assert load_sources(image)[0][0].size == image.size == (3200, 2400)


def test_the_tree_is_a_graph_from_the_trunk_outwards(reading):
    graph = reading.tree.to_networkx()
    assert nx.descendants(graph, "trunk") == {piece.id for piece in reading.tree.pieces} != set()
    assert all(set(graph.predecessors(piece.id)) == set(piece.on) for piece in reading.tree.pieces)
    assert all(graph.nodes[piece.id]["kind"] == piece.kind for piece in reading.tree.pieces)


def test_the_cameras_put_the_places_on_the_detections(reading):
    assert sorted(reading.cameras) == list(range(6))
    for photo, camera in reading.cameras.items():
        seen = np.array([(*place.centre, 1) for place in reading.places.values()]) @ camera.T
        found = np.array([mark.centre for mark in reading.detections[photo]]) * (1440, 1080)
        gaps = np.linalg.norm(found[:, None] - seen[:, :2] / seen[:, 2:], axis=2).min(axis=1)
        assert np.median(gaps) < 12


def test_the_overlay_is_the_photo_with_marks_on_it(reading):
    changed = (np.asarray(reading.overlay(2)) != reading.photos[2].pixels).any(axis=2).mean()
    assert 0.005 < changed < 0.3
    with pytest.raises(IndexError):
        reading.overlay(6)


def test_a_reader_loads_its_model_once_and_logs_its_stages(caplog):
    reader = Reader()
    with caplog.at_level(logging.INFO, "kunugi"):
        for _ in range(2):
            with pytest.raises(NoTreeError):
                reader.read(np.zeros((64, 64, 3), np.uint8))
    assert (caplog.text.count("load the model"), caplog.text.count("detect in")) == (1, 2)


@pytest.mark.parametrize(
    ("photos", "message"),
    [
        ([], "No photos"),
        ([np.zeros((64, 64, 3))], "uint8"),
        ([3], "photo 1 is a int"),
        ("nowhere", "no file"),
        (None, "NoneType"),
    ],
)
def test_what_is_no_photo_gets_its_cause(photos, message):
    with pytest.raises(InputError, match=message):
        read(photos)


@given(st.integers(1, 12), st.integers(1, 12), st.integers(2, 6))
def test_tiles_give_what_one_pass_would(rows, columns, side):
    def network(batch):
        """Each cell gives its own place as every position, and its top left pixel as every score."""
        y, x = np.indices(batch.shape[2:])[:, ::STRIDE, ::STRIDE]
        value = batch[0, 0, ::STRIDE, ::STRIDE]
        return np.array([x, y, *[value] * (2 + len(CLASSES)), *[x, y, value] * KEYPOINTS]).reshape(-1, x.size)

    batch = np.random.default_rng(0).random((1, 3, rows * BLOCK, columns * BLOCK), "f4")
    assert tiled(network, batch, (side * BLOCK, 4 * BLOCK)) == pytest.approx(network(batch))


def test_the_filters_agree_with_opencv():
    image = np.random.default_rng(0).random((9, 30), "f4")
    assert maximum_filter(image) == pytest.approx(cv2.dilate(image, np.ones((3, 3), np.uint8)))
    assert box_blur(image, 6, 1) == pytest.approx(cv2.blur(image, (6, 1)), abs=1e-5)
    assert image @ filter_matrix(gaussian_kernel(2), 30) == pytest.approx(
        cv2.GaussianBlur(image, (11, 1), 2), abs=1e-5
    )

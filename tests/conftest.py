import os
from functools import partial
from pathlib import Path
from unittest.mock import patch

import pytest
import resvg_py
from hypothesis import settings

# Tests run side by side, and OpenMP's threads spin while they wait for a core that is taken.
os.environ.update(OMP_NUM_THREADS="1", OMP_WAIT_POLICY="PASSIVE")

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

# pyproject.toml describes the markers. A test that has any of them is `slow` too.
MARKED_FIXTURES = {"browser": "browser", "phone": "browser", "rendered": "opengl"}
MARKED_FILES = {
    "tests/models/test_*.py": "training",
    "tests/datasets/test_simulator.py": "opengl",
    "tests/evaluation/test_accuracy.py": "opengl",
    "tests/vision/test_detector.py": "slow",
    "tests/web/test_site.py": "browser",
    "tests/web/test_site_engines.py": "browser",
    "tests/web/test_site_pages.py": "browser",
}
MARKED_CALLS = {"chromium": "browser", "sync_playwright": "browser", "synthesise": "opengl"}
SLOW_NAMES = ("real_reader", "real_photos")  # such tests run the shipped model in a process of its own


@pytest.fixture(autouse=True)
def _own_data_folder(tmp_path_factory, monkeypatch):
    """No test sees the developer's games or default model."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))


@pytest.fixture(autouse=True, scope="session")
def _small_posters():
    """Every batch draws posters, which at their full size would take most of its test's time."""
    with patch("resvg_py.svg_to_bytes", partial(resvg_py.svg_to_bytes, zoom=0.05)):
        yield


@pytest.fixture(scope="session")
def rendered(tmp_path_factory):
    """Folders of four simulated trees, each with twelve small photos and their labels."""
    from kunugi.datasets.simulator.synth import Recipe, synthesise

    return list(synthesise(tmp_path_factory.mktemp("rendered"), Recipe(12, 640), range(700_000, 700_004)))


@pytest.fixture(scope="module")
def examples(rendered):
    from kunugi.datasets.examples import simulated_examples

    return [example for folder in rendered for example in simulated_examples(folder)]


@pytest.fixture(scope="module")
def browser():
    from serving import chromium

    with chromium() as browser:
        yield browser


@pytest.fixture
def server(tmp_path):
    from serving import table_server

    with table_server(tmp_path) as server:
        yield server


def runs_slow_tests(config, path):
    """`pytest` leaves them out, unless it is given `-m`, or the name of their file."""
    named = (config.invocation_params.dir / argument.partition("::")[0] for argument in config.args)
    return bool(config.option.markexpr) or path.resolve() in map(Path.resolve, named)


def markers_of_file(path):
    return {marker for pattern, marker in MARKED_FILES.items() if path.match(pattern)}


def pytest_ignore_collect(collection_path, config):
    """Importing PyTorch only to leave its tests out would take seconds."""
    if markers_of_file(collection_path) and not runs_slow_tests(config, collection_path):
        return True
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        markers = markers_of_file(item.path)
        markers |= {MARKED_FIXTURES[name] for name in item.fixturenames if name in MARKED_FIXTURES}
        markers |= {MARKED_CALLS[name] for name in item.function.__code__.co_names if name in MARKED_CALLS}
        markers |= {mark.name for mark in item.iter_markers()} & {"browser", "opengl", "training"}
        if any(words in item.name for words in SLOW_NAMES):
            markers.add("slow")
        if markers:
            for marker in {*markers, "slow"}:
                item.add_marker(marker)
    left_out = {
        item for item in items if item.get_closest_marker("slow") and not runs_slow_tests(config, item.path)
    }
    config.hook.pytest_deselected(items=list(left_out))
    # The pages' tests hold the longest file. Started last, it would leave the other worker idle.
    items[:] = sorted(
        (item for item in items if item not in left_out), key=lambda item: item.path.parent.name != "web"
    )

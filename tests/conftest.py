import os

import pytest
from hypothesis import settings

# Tests run side by side, and OpenMP's threads spin while they wait for a core that is taken.
os.environ.update(OMP_NUM_THREADS="1", OMP_WAIT_POLICY="PASSIVE")

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def _own_data_folder(tmp_path_factory, monkeypatch):
    """No test sees the developer's games or default model."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))


@pytest.fixture(scope="session")
def rendered(tmp_path_factory):
    """Folders of four simulated trees, each with twelve small photos and their labels."""
    from kunugi.datasets.simulator.synth import Recipe, synthesise

    return list(synthesise(tmp_path_factory.mktemp("rendered"), Recipe(12, 640), range(700_000, 700_004)))


@pytest.fixture(scope="module")
def examples(rendered):
    from kunugi.datasets.examples import simulated_examples

    return [example for folder in rendered for example in simulated_examples(folder)]


def pytest_collection_modifyitems(items):
    """The pages' tests hold the longest file. Started last, it would leave the other worker idle."""
    items.sort(key=lambda item: item.path.parent.name != "web")

"""The parts of training on a GPU, run here on the CPU."""

import numpy as np
import pytest
import torch

from kunugi.datasets._examples import simulated_examples
from kunugi.models._crops import CROP, cropped, framings
from kunugi.models._gpu.__main__ import PHOTOS, rendering
from kunugi.models._gpu._crops import REACH, cut, rephotographed
from kunugi.models._gpu._learner import Learner, Pool
from kunugi.models._gpu._parcels import packed
from kunugi.models._gpu._targets import batch_targets
from kunugi.models._network import SHIPPED_CHECKPOINT, load_checkpoint
from kunugi.models._targets import targets
from kunugi.vision._images import load_photo

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def examples(rendered):
    return [example for folder in rendered for example in simulated_examples(folder)[:2]]


def batch_of(example, pixels, frames):
    parts = {name: torch.tensor(part) for name, part in packed(example, pixels, frames).items()}
    return {
        name: part if name in ("frames", "lookups") else part.expand(len(frames), *part.shape)
        for name, part in parts.items()
    }


def test_a_batch_has_the_same_targets_as_its_crops(examples):
    for seed, example in enumerate(examples):
        pixels, frames = load_photo(example.path).pixels, framings(np.random.default_rng(seed), example, 3)
        together = batch_targets(batch_of(example, pixels, frames), CROP)
        for number, frame in enumerate(frames):
            alone = targets(cropped(example, pixels, frame)[1])
            found = {name: values[number].numpy() for name, values in together.items()}
            for some in (alone, found):
                some["keypoints"] = some["keypoints"][alone["weights"] > 0]
            for name, values in alone.items():
                assert np.isclose(found[name], values, atol=0.01).mean() > 0.999, name


@pytest.mark.parametrize("upright", [False, True])
def test_crops_are_cut_where_the_cpu_cuts_them(examples, upright):
    example = examples[0]
    pixels = load_photo(example.path).pixels
    pixels = np.ascontiguousarray(pixels[:, :400] if upright else pixels[:400])
    frames = np.array([[[-0.9, 0.1, 420], [0.1, 1.1, -90]], [[1.2, 0, -100], [0, 1.1, 30]]])
    batch = batch_of(example, pixels, frames)
    crops = cut(batch["pixels"], torch.arange(2), batch["lookups"], CROP)[:, REACH:-REACH, REACH:-REACH]
    for crop, frame in zip(crops.numpy() * 255, frames, strict=True):
        assert np.abs(crop - cropped(example, pixels, frame)[0]).mean() < 0.5


def test_another_camera_leaves_things_where_they_were():
    torch.manual_seed(0)
    crops = torch.full((40, 32 + 2 * REACH, 32 + 2 * REACH, 3), 0.1)
    crops[:, REACH + 9, REACH + 20] = 0.9
    taken = rephotographed(crops)
    assert divmod(int(taken.mean((0, 3)).argmax()), 32) == (9, 20)
    assert taken[:, 0, 0].std() > 0.02


def test_fresh_trees_replace_the_oldest_and_are_learnt_from():
    with rendering(7, []) as trees:
        parcels = [np.load(next(trees)) for _ in range(3)]
    pool = Pool(parcels[0], 2 * parcels[0].nbytes, CPU)
    pool.add(parcels[1])
    pool.add(parcels[2])
    assert np.array_equal(pool.parts["pixels"][:PHOTOS], parcels[2]["pixels"])
    assert set(pool.draw(200)[0].tolist()) == set(range(2 * PHOTOS))

    learner, losses = Learner(load_checkpoint(SHIPPED_CHECKPOINT).network, pool, 2, 128), []
    for _ in range(6):
        torch.manual_seed(0)
        learner.loss.zero_()
        learner.step(0.3)
        losses.append(float(learner.loss))
    assert 0 < losses[-1] < losses[0] * 0.9

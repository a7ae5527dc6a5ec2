"""When the guided walk takes a photo, and what it says, on a rendered tree."""

import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageFilter

from kunugi.evaluation.ground_truth import GroundTruth, true_prediction
from kunugi.vision import Reader
from kunugi.vision.inputs.images import photo_from_image
from kunugi.vision.next_view import NextView
from kunugi.web.site.walk import HEIGHT_PATIENCE, Walk


@pytest.fixture(scope="module")
def look():
    reader = Reader()
    return lambda image: reader.predict(photo_from_image(image, "frame"))


@pytest.fixture(scope="module")
def frames(rendered):
    return [Image.open(path) for path in sorted(rendered[0].glob("*.jpg"))]


@pytest.fixture(scope="module")
def all_round(rendered):
    """True labels stand in for the detector, on a tree whose trunk shows in all twelve photos."""
    return [true_prediction(example) for example in GroundTruth(rendered[1]).examples.values()]


@pytest.mark.parametrize("way", [1, -1])
def test_a_round_either_way_is_taken_evenly_and_then_complete(rendered, all_round, way):
    photos = json.loads((rendered[1] / "scene.json").read_text())["photos"].values()
    truth = [np.degrees(np.arctan2(*photo["camera"]["eye"][1::-1])) for photo in photos]
    walk, taken = Walk(), []
    for bearing, frame in list(zip(truth, all_round, strict=True))[::way] * 2:
        if (guidance := walk.look(frame)).take:
            taken.append(bearing)
    assert (guidance.advice, all(guidance.sides)) == ("The round is complete.", True)
    assert 6 <= len(taken) <= 10
    assert np.diff([*sorted(taken), min(taken) + 360]).max() < 95


def test_standing_still_gives_one_photo(all_round):
    walk = Walk()
    assert [walk.look(all_round[0]).take for _ in range(20)] == [True] + [False] * 19


def test_every_other_side_is_taken_before_long(all_round):
    for other in all_round[3:10]:
        walk = Walk(all_round[:1])
        assert any(walk.look(other).take for _ in range(12))


def test_a_walk_goes_on_from_the_photos_that_the_game_has(all_round):
    walk = Walk(all_round[:7:2])
    ends = [walk.look(all_round[side]) for side in (0, 6)]
    assert [end.advice for end in ends] == ["Walk on to your left.", "Walk on to your right."]
    assert walk.look(all_round[9]).take


def test_a_whole_tree_is_framed_but_hardly_ever_half_of_one_and_never_none(look, frames):
    def framed(pictures):
        answers = [Walk().look(look(picture)) for picture in pictures]
        assert all(one.framed for one in answers if one.take)
        return sum(one.framed for one in answers)

    width, height = frames[0].size
    halves = [(0, 0, width, height // 2), (0, 0, width // 2, height), (0, height // 2, width, height)]
    assert framed(frames[::2]) == 6
    # An edge that passes between the pieces goes unnoticed.
    assert framed(frame.crop(half) for frame in frames[::2] for half in halves) <= 1
    assert framed([Image.new("RGB", (640, 480), "grey")]) == 0


def test_it_waits_for_a_sharp_frame_but_not_for_ever(look, frames, all_round):
    assert not Walk().look(look(frames[0].filter(ImageFilter.GaussianBlur(2)))).take
    walk, soft = Walk(), replace(all_round[0], sharpness=0.6)
    assert "Hold still" in walk.look(soft).advice
    assert any(walk.look(soft).take for _ in range(8))
    assert walk.look(replace(all_round[3], sharpness=0.6)).take  # the light is known by now


def test_with_every_side_ticked_it_never_says_to_walk_on(all_round):
    walk = Walk([all_round[side] for side in (2, 5, 7, 10, 0)])
    said = [walk.look(all_round[side]) for side in (0, 2, 5, 7, 10)]
    assert all(all(one.sides) and not one.complete for one in said)
    assert all(one.advice.startswith("Every side is covered") for one in said)


def test_a_photo_by_hand_counts_unless_it_shows_no_tree(look, all_round):
    walk = Walk()
    nothing = walk.add(look(Image.new("RGB", (640, 480), "grey")))
    assert ("no Kunugi" in nothing.advice, any(nothing.sides)) == (True, False)
    assert sum(walk.add(all_round[0]).sides) == 1
    assert not walk.look(all_round[0]).take
    assert [walk.add(photo).complete for photo in all_round[2::2]] == [False] * 4 + [True]


@pytest.mark.parametrize(("frame", "way"), [(1, "right"), (7, "left")])
def test_it_leads_to_the_view_that_the_reading_wants(rendered, all_round, frame, way):
    cameras = GroundTruth(rendered[1]).cameras([all_round[10], all_round[frame]])
    turn = float(np.diff(cameras.bearings)[0] + 180) % 360 - 180
    walk = Walk(all_round[::2], NextView(turn, 60))
    assert walk.look(all_round[10]).advice.endswith(f"step to your {way}.")
    *asking, last = (walk.look(all_round[frame]) for _ in range(HEIGHT_PATIENCE + 1))
    assert all(one.advice.endswith("a little higher.") and not one.complete for one in asking)
    assert last.take and last.complete

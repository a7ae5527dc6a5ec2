import numpy as np
import pytest
from trees import grow, maybe_absent

from kunugi.scoring import score
from kunugi.vision.cameras.trunk import facing_trunk
from kunugi.vision.next_view import next_view
from kunugi.vision.reading import Place, Reading, View

HAND = "lighting,green,singing,hallowed,colossus"


def reading_with_a_gap_at(gap):
    """A leaf on the trunk, in a ring of twigs that is open at the bearing `gap`."""

    def upright(kind, x, y):
        return Place(kind, (x, y, 1.2), ((x, y, 1.0), (x, y, 1.6)))

    ring = np.radians(gap + np.arange(50, 311, 20))
    places = {f"t{n}": upright("twig", 0.4 * np.cos(one), 0.4 * np.sin(one)) for n, one in enumerate(ring)}
    places["f1"] = upright("leaf", 0, 0)
    level = facing_trunk(np.array([[0, 0.25], [0, -0.05]]), 0.8, np.radians(20))
    views = []
    for photo, turn in enumerate(np.radians(gap + np.array([70, 130, 230, 290]))):
        camera = level.swung(np.array(turn - np.radians(level.bearings)))
        projection = tuple(map(tuple, np.c_[camera.rotations, camera.translations]))
        views.append(View(photo, "", float(camera.bearings), {}, projection))
    tree = grow(" ".join(f"{name}:T" for name in places), free_trunk_notches=0)
    return Reading(tree, tuple(views), places)


@pytest.mark.parametrize("gap", [0, 100, 250])
def test_the_photo_is_asked_from_where_nothing_hides_the_doubt(gap):
    assert next_view(reading_with_a_gap_at(gap), {"f1": 2}).turn == pytest.approx(70, abs=25)


def test_no_photo_is_asked_for_where_little_is_at_stake():
    assert next_view(reading_with_a_gap_at(0), {"f1": 0.6}) is None


def test_a_piece_is_at_stake_as_far_as_it_decides_an_unsure_condition():
    tree = grow("t1:T f1:T f2:t1", free_trunk_notches=0)
    stakes = score(tree, HAND, doubts=(maybe_absent("f1", 0.4), maybe_absent("f2", 0.4))).stakes
    assert stakes == pytest.approx({"f1": 1, "f2": 0}, abs=0.1)

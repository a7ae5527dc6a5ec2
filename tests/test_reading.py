"""The 3D reading alone, with true labels standing in for the detector."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kunugi.datasets._accuracy import figures, geometry_tallies, reprojection_tallies, score_tallies
from kunugi.datasets._answers import Answers, true_sighting
from kunugi.scoring import Piece, Tree, score
from kunugi.scoring._edits import apply_answer
from kunugi.vision._advice import LEAST_FIT
from kunugi.vision._cameras import TRUNK_ENDS, facing_trunk, fundamental
from kunugi.vision._graph import build_tree, verdict_on
from kunugi.vision._judge import load_judge
from kunugi.vision._landmarks import FOOT, TRUNK
from kunugi.vision._reader import read_tree, rig_of
from kunugi.vision._reading import NoTreeError
from kunugi.vision._rig import recover
from kunugi.vision._rivals import leaders
from kunugi.vision._triples import _gap_forms


def sightings(folder, step=2):
    examples = list(Answers(folder).examples.values())[::step]
    return [replace(true_sighting(example), digest=str(example.path)) for example in examples]


def blank(sighting):
    return replace(
        sighting,
        name="wall.jpg",
        digest="wall",
        field=replace(sighting.field, scores=sighting.field.scores * 0),
    )


@pytest.fixture(scope="module")
def six(rendered):
    return sightings(rendered[0])


@pytest.fixture(scope="module")
def verdict(six):
    return verdict_on(rig_of(six), load_judge())


@given(st.floats(-0.1, 0.1), st.floats(0.1, 0.4), st.floats(-0.3, 0), st.floats(0, 1), st.floats(0, 6))
def test_a_camera_facing_the_trunk_sees_its_ends_where_they_were_found(lean, foot, top, elevation, bearing):
    ends = np.array([[0.05, foot], [0.05 + lean, top]])
    first = facing_trunk(ends, 0.8, np.array(elevation))
    second = first.swung(np.array(bearing + 0.1))
    assert second.project(TRUNK_ENDS) == pytest.approx(ends, abs=1e-6)
    one, other = (np.r_[camera.project(np.array([[0.05, -0.1, 0.7]]))[0], 1] for camera in (first, second))
    assert other @ fundamental(first, second) @ one == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize("step", [1, 2, 3])
def test_cameras_pieces_and_supports_are_recovered(rendered, step):
    for folder in rendered:
        answers, rig = Answers(folder), rig_of(sightings(folder, step))
        tree, _, named = build_tree(verdict := verdict_on(rig, load_judge()))
        tallies = geometry_tallies(answers, rig, verdict.tracks, tree, named)
        assert tallies["cameras right"] == len(rig.sightings) >= 12 // step - 1
        assert tallies["real"] >= 0.9 * max(len(answers.tree.pieces), len(tree.pieces))
        assert tallies["supports right"] >= 0.85 * tallies["real"]


def test_three_photos_a_third_of_the_way_apart_are_joined(rendered):
    for folder in rendered:
        rig = rig_of(sightings(folder, 4))
        assert Answers(folder).camera_errors(rig.sightings, rig.cameras) == pytest.approx([0, 0, 0], abs=3)


def test_three_photos_that_each_miss_some_pieces_are_joined_and_trusted(rendered):
    rng, patchy = np.random.default_rng(0), []
    for sighting in sightings(rendered[0], 4):
        scores = sighting.field.scores.copy()
        found = sighting.found
        for label, row, column, _ in zip(found.labels, *sighting.field.cells(found.points), strict=True):
            if rng.random() < 0.35 and label not in (TRUNK, FOOT):
                scores[max(row - 3, 0) : row + 4, max(column - 3, 0) : column + 4, label] = 0
        patchy.append(replace(sighting, field=replace(sighting.field, scores=scores)))
    rig = rig_of(patchy)
    assert Answers(rendered[0]).camera_errors(rig.sightings, rig.cameras) == pytest.approx([0, 0, 0], abs=3)
    assert np.median(rig.fits) < LEAST_FIT
    assert not [warning for warning in read_tree(patchy).warnings if "same tree" in warning]


@given(st.tuples(*[st.floats(-0.4, 0.4)] * 3), st.floats(0.1, 0.9), st.floats(1, 2.6), st.floats(3.6, 5))
def test_three_rays_leave_no_gaps_just_when_they_meet(offset, elevation, second, third):
    upright = facing_trunk(np.array([[0.02, 0.2], [0, -0.1]]), 0.8, np.array([0.3, elevation, 0.5]))
    cameras = upright.swung(np.array([0, second, third]))
    point = np.array([0, 0, 0.8]) + offset
    # The second point lies further along the first camera's ray.
    seen = cameras.project(np.array([point, point + 0.1 * (point - cameras.eyes[0])]))
    rays = np.concatenate([seen, np.ones((3, 2, 1))], axis=2)
    meeting, missing = (
        _gap_forms(cameras) @ np.einsum("a,b,c->abc", *rays[range(3), which]).ravel()
        for which in ((0, 0, 0), (0, 0, 1))
    )
    assert meeting == pytest.approx([0, 0, 0, 0], abs=1e-4)
    assert missing[:2] == pytest.approx([0, 0], abs=1e-4)
    assert abs(missing[3]) > 1e-3


def test_the_order_of_the_photos_changes_nothing(six):
    one, other = read_tree(six), read_tree(six[3:] + six[2::-1])
    assert (one.tree, one.doubts, one.places) == (other.tree, other.doubts, other.places)
    assert [view.name for view in other.views] == [sighting.name for sighting in six[3:] + six[2::-1]]


def test_marks_lie_where_the_projection_puts_the_places(six):
    reading = read_tree(six)
    assert not [warning for warning in reading.warnings if "cut off" not in warning]
    for view in reading.views:
        for name, place in reading.places.items():
            x, y, depth = np.array(view.projection) @ (*place.centre, 1)
            assert view.marks[name].centre == pytest.approx((x / depth, y / depth), abs=1e-3)


@pytest.mark.parametrize(
    ("count", "warning"), [(1, "only one photo"), (2, "only two photos"), (3, "one side")]
)
def test_too_few_sides_give_a_tree_and_a_warning(six, count, warning):
    reading = read_tree(six[:count])
    assert len(reading.tree.pieces) > 5
    assert any(warning in text for text in reading.warnings)


def test_another_tree_and_a_bare_wall_are_left_out_by_name(rendered, six):
    stray = replace(sightings(rendered[1])[0], name="other.jpg")
    reading = read_tree([stray, *six, blank(six[0])])
    assert [view.photo for view in reading.views] == [1, 2, 3, 4, 5, 6]
    assert any("other.jpg" in text and "same tree" in text for text in reading.warnings)
    assert any("wall.jpg" in text and "no Kunugi" in text for text in reading.warnings)


def test_photos_of_different_trees_are_not_trusted(rendered):
    reading = read_tree([sightings(folder)[number] for number, folder in enumerate(rendered)])
    assert any("same tree" in text for text in reading.warnings)


def test_nothing_seen_is_no_tree(six):
    with pytest.raises(NoTreeError, match="No Kunugi was found in the photo"):
        read_tree([blank(six[0])])


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.floats(0.1, 30))
def test_any_verdict_gives_a_legal_tree_and_sound_doubts(verdict, seed, spread):
    rng = np.random.default_rng(seed)
    chances = rng.random(len(verdict.chances)) ** rng.uniform(0, 20)
    points = np.array([track.points for track in verdict.tracks]) * rng.uniform(0.5, 10)
    wild = replace(
        verdict,
        chances=chances,
        leaders=leaders(verdict.dossier.kinds, points, chances),
        log_odds=rng.normal(0, spread, verdict.log_odds.shape),
        hidden=rng.random(7) * 2,
    )
    tree, doubts, _ = build_tree(wild)
    for doubt in doubts:
        assert sum(option.chance for option in doubt.options) == pytest.approx(1)
        assert doubt.topic != "support" or len({frozenset(option.on) for option in doubt.options}) == len(
            doubt.options
        )
    questions = score(tree, "lighting,green,singing,hallowed,colossus", doubts=doubts).questions
    assert len({question.text for question in questions}) == len(questions)


def test_a_doubted_twig_is_offered_as_the_holder_of_what_rests_on_it(verdict):
    tree, _, tracks = build_tree(verdict)
    held = next(piece for piece in tree.pieces if piece.kind == "twig" and piece.on != ("trunk",))
    holder = verdict.tracks.index(tracks[held.on[0]])
    chances = np.where(verdict.leaders == holder, 0, verdict.chances)
    chances[holder] = 0.2
    faint, doubts, named = build_tree(replace(verdict, chances=chances))
    names = {track: name for name, track in named.items()}
    twig, lacking = names[tracks[held.id]], names[verdict.tracks[holder]]
    assert lacking not in {piece.id for piece in faint.pieces}
    [doubt] = [doubt for doubt in doubts if (doubt.topic, doubt.piece) == ("support", twig)]
    answer = [option.on for option in doubt.options].index((lacking,))
    mended, _ = apply_answer(faint, doubts, f"support:{twig}", answer)
    assert Piece(twig, "twig", (lacking,)) in mended.pieces


def test_readings_that_share_one_pieces_chance_become_one_piece():
    twig = np.array([[0.5, 0, 1], [0, 0, 1], [1, 0, 1]])
    points, kinds = np.array([twig, twig + 0.05, twig + 2, twig - 0.05]), np.array([0, 0, 0, 1])
    assert leaders(kinds, points, np.array([0.4, 0.5, 0.1, 0.1])).tolist() == [1, 1, 2, 3]
    assert leaders(kinds, points, np.array([0.9, 0.95, 0.1, 0.1])).tolist() == [0, 1, 2, 3]


def test_accuracy_is_counted_as_the_manual_defines_it():
    twig, leaf = Piece("t", "twig", ("trunk",)), Piece("l", "leaf", ("trunk",))
    truth = Tree((twig, leaf), free_trunk_notches=1)
    assert figures(score_tallies(truth, Tree((twig,), free_trunk_notches=1)))["score"] == {
        "sets_scored": 1,
        "miscounted": 0.5,
        "conditions_right": round(29 / 30, 4),
        "games_wholly_right": 0.5,  # the hands without Green Tree
    }
    assert figures(score_tallies(truth, Tree((twig, leaf))))["score"]["conditions_right"] == round(29 / 30, 4)
    assert figures(score_tallies(truth, None))["score"] == {
        "sets_scored": 0,
        "miscounted": 1,
        "conditions_right": 0,
        "games_wholly_right": 0,
    }


def test_detections_are_measured_against_the_reading_where_there_are_no_labels(six, verdict):
    rig, (tree, _, named) = rig_of(six), build_tree(verdict)
    pieces = [named[piece.id] for piece in tree.pieces]
    points = sum({"nest": 1, "shimenawa": 3}.get(piece.kind, 2) for piece in tree.pieces)
    true = reprojection_tallies(rig, pieces)
    assert true["reprojected"] == 6 * points and true["astray"] < 0.2 * true["reprojected"]
    blind = replace(rig, sightings=[blank(sighting) for sighting in rig.sightings])
    assert figures(reprojection_tallies(blind, pieces))["detection"] == {"errors_against_reading": 1}
    assert reprojection_tallies(rig, [])["astray"] > 0.8 * true["reprojected"]  # every detection is false
    assert not reprojection_tallies(rig_of(six[:2]), pieces)


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.integers(1, 5), st.floats(0.05, 0.9))
def test_photos_that_show_almost_nothing_are_read_without_a_fault(six, seed, count, share):
    rng, starved = np.random.default_rng(seed), []
    for sighting in six[:count]:
        scores = sighting.field.scores
        kept = (rng.random(scores.shape[2]) < share) & (rng.random((len(scores), 1, 1)) < share)
        starved.append(replace(sighting, field=replace(sighting.field, scores=scores * kept)))
    starved = [sighting for sighting in starved if len(sighting.found.labels)]
    if starved and (rig := recover(starved)).tracks:
        tree, doubts, tracks = build_tree(verdict_on(rig, load_judge()))
        assert np.isfinite([track.points for track in tracks.values()]).all()
        assert np.isfinite([option.chance for doubt in doubts for option in doubt.options]).all()
        assert set(tracks) >= {piece.id for piece in tree.pieces}

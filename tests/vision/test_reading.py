"""The 3D reading alone, with true labels standing in for the detector."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from kunugi.evaluation.figures import figures
from kunugi.evaluation.ground_truth import GroundTruth, true_prediction
from kunugi.evaluation.metrics import reprojection_tallies
from kunugi.evaluation.trials import Trial
from kunugi.scoring import Piece, score
from kunugi.scoring.answers import answer
from kunugi.vision.cameras.pinhole import TRUNK_ENDS, fundamental_matrix, lengths
from kunugi.vision.cameras.three_views import _gap_forms
from kunugi.vision.cameras.trunk import facing_trunk
from kunugi.vision.detection.layout import FOOT, TRUNK
from kunugi.vision.fusion.evidence import fuse
from kunugi.vision.fusion.network import load_network
from kunugi.vision.fusion.queries import Queries
from kunugi.vision.graph.tree import build_tree, leaders
from kunugi.vision.pipeline import reconstruct_scene, run
from kunugi.vision.reading import NoTreeError
from kunugi.vision.reconstruction.incremental import reconstruct
from kunugi.vision.reconstruction.repeats import viewpoints


def predictions(folder, step=2):
    examples = list(GroundTruth(folder).examples.values())[::step]
    return [replace(true_prediction(example), digest=str(example.path)) for example in examples]


def read_tree(predictions):
    return run(predictions).reading


def blank(prediction):
    return replace(
        prediction,
        name="wall.jpg",
        digest="wall",
        maps=replace(prediction.maps, scores=prediction.maps.scores * 0),
    )


@pytest.fixture(scope="module")
def six(rendered):
    return predictions(rendered[0])


@pytest.fixture(scope="module")
def evidence(six):
    return fuse(reconstruct_scene(six), load_network())


@given(st.floats(-0.1, 0.1), st.floats(0.1, 0.4), st.floats(-0.3, 0), st.floats(0, 1), st.floats(0, 6))
def test_a_camera_facing_the_trunk_sees_its_ends_where_they_were_found(lean, foot, top, elevation, bearing):
    ends = np.array([[0.05, foot], [0.05 + lean, top]])
    first = facing_trunk(ends, 0.8, np.array(elevation))
    second = first.swung(np.array(bearing + 0.1))
    assert second.project(TRUNK_ENDS) == pytest.approx(ends, abs=1e-6)
    one, other = (np.r_[camera.project(np.array([[0.05, -0.1, 0.7]]))[0], 1] for camera in (first, second))
    assert other @ fundamental_matrix(first, second) @ one == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize("step", [1, 2, 3])
def test_cameras_pieces_and_supports_are_recovered(rendered, step):
    for folder in rendered:
        measured = figures(Trial(folder, player=False).tallies(predictions(folder, step)))
        assert measured["cameras"]["within_3_degrees"] == measured["cameras"]["used"] >= 1 - step / 12
        assert min(measured["matching"].values()) >= 0.9
        assert measured["supports"]["right"] >= 0.85


def test_three_photos_a_third_of_the_way_apart_are_joined(rendered):
    for folder in rendered:
        scene = reconstruct_scene(predictions(folder, 4))
        assert GroundTruth(folder).camera_errors(scene.predictions, scene.cameras) == pytest.approx(
            [0, 0, 0], abs=3
        )


def test_near_repeats_of_each_view_change_nothing_and_are_not_left_out(six):
    repeats = [replace(one, digest=f"{one.digest} {turn}") for one in six for turn in range(3)]
    stages = run(repeats)
    assert (len(stages.reading.views), len(viewpoints(stages.scene.cameras, stages.scene.fits))) == (18, 6)
    counts = [
        Counter(piece.kind for piece in one.pieces) for one in (stages.reading.tree, read_tree(six).tree)
    ]
    assert counts[0] == counts[1]
    # Each repeat marks what it shows, or its overlay would name nothing and its labels would be lost.
    shown = [sum(mark.confidence > 0 for mark in view.marks.values()) for view in stages.reading.views]
    assert min(shown) > counts[0].total() / 2
    assert np.ptp(np.reshape(shown, (6, 3)), axis=1).max() <= 3


def without_some_detections(photos, share):
    rng = np.random.default_rng(0)
    for prediction in photos:
        scores, found = prediction.maps.scores.copy(), prediction.detections
        for label, row, column, _ in zip(found.labels, *prediction.maps.cells(found.points), strict=True):
            if rng.random() < share and label not in (TRUNK, FOOT):
                scores[max(row - 3, 0) : row + 4, max(column - 3, 0) : column + 4, label] = 0
        yield replace(prediction, maps=replace(prediction.maps, scores=scores))


def test_three_photos_that_each_miss_some_pieces_are_joined_and_trusted(rendered):
    fullest = max(rendered, key=lambda folder: len(GroundTruth(folder).tree.pieces))
    scene = reconstruct_scene(patchy := list(without_some_detections(predictions(fullest, 4), 0.65)))
    assert GroundTruth(fullest).camera_errors(scene.predictions, scene.cameras) == pytest.approx(
        [0, 0, 0], abs=3
    )
    assert not [warning for warning in read_tree(patchy).warnings if "same tree" in warning]


@given(st.tuples(*[st.floats(-0.4, 0.4)] * 3), st.floats(0.1, 0.9), st.floats(1, 2.6), st.floats(3.6, 5))
def test_three_rays_leave_no_gaps_just_when_they_meet(offset, elevation, second, third):
    upright = facing_trunk(np.array([[0.02, 0.2], [0, -0.1]]), 0.8, np.array([0.3, elevation, 0.5]))
    cameras = upright.swung(np.array([0, second, third]))
    point = np.array([0, 0, 0.8]) + offset
    # The second point lies further along the first camera's ray.
    seen = cameras.project(np.array([point, point + 0.1 * (point - cameras.centres[0])]))
    rays = np.concatenate([seen, np.ones((3, 2, 1))], axis=2)
    meeting, missing = (
        _gap_forms(cameras) @ np.einsum("a,b,c->abc", *rays[range(3), which]).ravel()
        for which in ((0, 0, 0), (0, 0, 1))
    )
    assert meeting == pytest.approx([0, 0, 0, 0], abs=1e-4)
    assert missing[:2] == pytest.approx([0, 0], abs=1e-4)
    assert abs(missing[3]) > 1e-3


@pytest.mark.parametrize("stated", [0.45, 1.7, 1e-3])
def test_a_wrong_focal_length_changes_nothing(six, stated):
    assert read_tree([replace(one, focal=stated) for one in six]).tree == read_tree(six).tree


def test_the_order_of_the_photos_changes_nothing(six):
    one, other = read_tree(six), read_tree(six[3:] + six[2::-1])
    assert (one.tree, one.doubts, one.places) == (other.tree, other.doubts, other.places)
    assert [view.name for view in other.views] == [prediction.name for prediction in six[3:] + six[2::-1]]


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
    stray = replace(predictions(rendered[1])[0], name="other.jpg")
    reading = read_tree([stray, *six, blank(six[0])])
    assert [view.photo for view in reading.views] == [1, 2, 3, 4, 5, 6]
    assert any("other.jpg" in text and "same tree" in text for text in reading.warnings)
    assert any("wall.jpg" in text and "no Kunugi" in text for text in reading.warnings)


def test_photos_of_different_trees_are_not_trusted(rendered):
    reading = read_tree([predictions(folder)[number] for number, folder in enumerate(rendered)])
    assert any("same tree" in text for text in reading.warnings)


def test_nothing_seen_is_no_tree(six):
    with pytest.raises(NoTreeError, match="No Kunugi was found in the photo"):
        read_tree([blank(six[0])])


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.floats(0.1, 30))
def test_any_prediction_gives_a_legal_tree_and_sound_doubts(evidence, seed, spread):
    rng = np.random.default_rng(seed)
    probabilities = rng.random(len(evidence.probabilities)) ** rng.uniform(0, 20)
    wild = replace(
        evidence,
        probabilities=probabilities,
        queries=replace(evidence.queries, places=evidence.queries.places * rng.uniform(0.2, 4)),
        log_odds=rng.normal(0, spread, evidence.log_odds.shape),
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


def test_a_doubted_twig_is_offered_as_the_holder_of_what_rests_on_it(evidence):
    tree, _, places = build_tree(evidence)
    held = next(piece for piece in tree.pieces if piece.kind == "twig" and piece.on != ("trunk",))
    led_by = leaders(evidence.queries, evidence.probabilities)
    holder = lengths(evidence.queries.places[:, 0] * evidence.span - places[held.on[0]].centre).argmin()
    probabilities = np.where(led_by == holder, 0, evidence.probabilities)
    probabilities[holder] = 0.2
    faint, doubts, named = build_tree(replace(evidence, probabilities=probabilities))
    names = {place: name for name, place in named.items()}
    twig, lacking = names[places[held.id]], names[places[held.on[0]]]
    assert lacking not in {piece.id for piece in faint.pieces}
    [doubt] = [doubt for doubt in doubts if (doubt.topic, doubt.piece) == ("support", twig)]
    choice = [option.on for option in doubt.ranked].index((lacking,))
    mended, _, _ = answer(faint, doubts, {}, doubt.id, choice)
    assert Piece(twig, "twig", (lacking,)) in mended.pieces


def test_readings_that_share_one_pieces_chance_become_one_piece():
    twig = np.array([[0.5, 0, 1], [0, 0, 1], [1, 0, 1]])
    queries = Queries(np.array([0, 0, 0, 1]), np.array([twig, twig + 0.05, twig + 2, twig - 0.05]))
    assert leaders(queries, np.array([0.4, 0.5, 0.1, 0.1])).tolist() == [1, 1, 2, 3]
    assert leaders(queries, np.array([0.9, 0.95, 0.1, 0.1])).tolist() == [0, 1, 2, 3]


def test_detections_are_measured_against_the_reading_where_there_are_no_labels(six, evidence):
    scene, (tree, _, named) = reconstruct_scene(six), build_tree(evidence)
    pieces = [named[piece.id] for piece in tree.pieces]
    points = sum({"nest": 1, "shimenawa": 3}.get(piece.kind, 2) for piece in tree.pieces)
    true = reprojection_tallies(scene, pieces)
    assert true["reprojected"] == 6 * points and true["astray"] < 0.2 * true["reprojected"]
    blind = replace(scene, predictions=[blank(prediction) for prediction in scene.predictions])
    assert figures(reprojection_tallies(blind, pieces))["detection"] == {"errors_against_reading": 1}
    assert reprojection_tallies(scene, [])["astray"] > 0.8 * true["reprojected"]  # every detection is false
    assert not reprojection_tallies(reconstruct_scene(six[:2]), pieces)


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.integers(1, 5), st.floats(0.05, 0.9))
def test_photos_that_show_almost_nothing_are_read_without_a_fault(six, seed, count, share):
    rng, starved = np.random.default_rng(seed), []
    for prediction in six[:count]:
        scores = prediction.maps.scores
        kept = (rng.random(scores.shape[2]) < share) & (rng.random((len(scores), 1, 1)) < share)
        starved.append(replace(prediction, maps=replace(prediction.maps, scores=scores * kept)))
    starved = [prediction for prediction in starved if len(prediction.detections.labels)]
    assume(starved and (evidence := fuse(reconstruct(starved), load_network())))
    tree, doubts, places = build_tree(evidence)
    assert np.isfinite([(place.centre, *place.ends) for place in places.values()]).all()
    assert np.isfinite([option.chance for doubt in doubts for option in doubt.options]).all()
    assert set(places) >= {piece.id for piece in tree.pieces}

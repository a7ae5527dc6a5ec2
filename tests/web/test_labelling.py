"""The model's proposals, and how an edit propagates through a tree's photos."""

from dataclasses import replace

import numpy as np
import pytest
from labelled import by_id, write
from scripted import READER, TREE, ScriptedReader, camera, marks, photo, photo_of_no_tree, project, read

from kunugi.datasets.labels.sidecar import (
    PhotoLabels,
    label_of,
    read_labels,
    write_labels,
)
from kunugi.datasets.labels.triangulation import NotPlaced
from kunugi.games.refused import Refused
from kunugi.vision.reading import Mark
from kunugi.web.labelling.album import Album, version_of
from kunugi.web.labelling.reprojection import reproject


@pytest.fixture
def album(tmp_path):
    for bearing in (0, 60, 120, 200):
        write(tmp_path / "oak" / f"{bearing}.jpg", photo(bearing))
    album = Album(tmp_path)
    list(album.propose(READER))
    return album


def fix(album, number, piece="leaf1", **update):
    """Checks a piece in one photo, with any changes. Returns the propagation."""
    path = album.photos[number]
    stored = read_labels(path)
    labels = [
        one.model_copy(update={"source": "user", **update}) if one.id == piece else one
        for one in stored.labels
    ]
    return save(album, number, labels=labels)[1]


def save(album, number, **update):
    path = album.photos[number]
    stored = read_labels(path)
    return album.save({path: (version_of(path, stored), stored.model_copy(update=update))}, path)


def delete(album, number, piece):
    save(
        album,
        number,
        labels=[one for one in by_id(album.photos[number]).values() if one.id != piece],
        rejected=[piece],
    )


def test_a_fix_in_two_photos_reaches_the_others_but_not_where_it_was_deleted(album):
    delete(album, 3, "leaf1")
    save(album, 2, labels=[])
    assert "checked in this photo only" in fix(album, 0).not_placed["leaf1"]
    assert fix(album, 1).proposed == {album.photos[2]}
    assert (list(by_id(album.photos[2])), "leaf1" in by_id(album.photos[3])) == (["leaf1"], False)


def test_a_support_is_the_same_in_every_photo_until_its_last_label_goes(album):
    def supports():
        return [by_id(path)["leaf1"].on for path in album.photos]

    save(album, 1, confirmed=True)
    assert len(fix(album, 0, on=("twig2",)).updated) == 3
    for number in range(4):
        assert supports() == [("twig2",)] * 4
        delete(album, number, "twig2")
    assert supports() == [()] * 4


def test_no_photo_stays_confirmed_with_an_impossible_support(album):
    save(album, 1, confirmed=True)
    fix(album, 0, "twig1", kind="leaf")
    assert save(album, 0, confirmed=True)[2] == [album.photos[0]]
    assert not any(read_labels(path).confirmed for path in album.photos)


def test_a_save_from_an_outdated_page_is_refused(album):
    path = album.photos[0]
    outdated = version_of(path, read_labels(path))
    fix(album, 0)
    with pytest.raises(Refused, match="changed elsewhere"):
        album.save({path: (outdated, PhotoLabels(labels=[]))}, path)


def read_with_other_names(predictions):
    """The same tree from another model, which numbers the leaves the other way round."""
    reading = read(predictions)
    names = {f"leaf{number}": f"leaf{8 - number}" for number in range(1, 8)}
    pieces = [
        replace(one, id=names.get(one.id, one.id), on=[names.get(on, on) for on in one.on])
        for one in TREE.pieces
    ]
    views = [
        replace(
            view,
            marks={names.get(name, name): replace(mark, confidence=0.5) for name, mark in view.marks.items()},
        )
        for view in reading.views
    ]
    return replace(reading, tree=replace(TREE, pieces=pieces), views=views)


def test_proposing_again_keeps_cameras_names_and_the_users_supports(album):
    fix(album, 0, on=("twig3",))
    mine, before = read_labels(album.photos[0]).labels, by_id(album.photos[1])
    write(album.folder / "oak" / "300.jpg", photo(300))
    again = Album(album.folder)
    assert not any(again.propose(ScriptedReader(assemble=read_with_other_names), again=True))
    assert read_labels(again.photos[0]).labels == mine
    assert by_id(again.photos[1]) == {
        name: one.model_copy(update={"confidence": 0.5}) for name, one in before.items()
    }
    assert len({read_labels(path).camera.frame for path in again.photos}) == 1
    assert len(fix(again, 1).proposed) == 3


def test_one_imported_photo_lends_its_names_to_the_rest_of_its_tree(tmp_path):
    paths = [write(tmp_path / f"{bearing}.jpg", photo(bearing)) for bearing in (0, 60, 120)]
    imported = label_of("twig1", marks(0)["nest1"]).model_copy(update={"source": "import"})
    write_labels(paths[0], PhotoLabels(labels=[imported]))
    list(Album(tmp_path).propose(READER))
    labels = by_id(paths[1])
    assert (len(labels), labels["twig1"].kind, labels["twig1"].on) == (14, "nest", ("leaf1",))
    assert labels[labels["twig2"].on[0]].kind == "twig"
    assert read_labels(paths[0]).camera.frame == read_labels(paths[1]).camera.frame


def test_the_model_never_replaces_a_persons_work_or_a_file_it_cannot_read(album):
    delete(album, 0, "leaf1")
    broken = write(album.folder / "oak" / "60.jpg.kunugi.json", "{")
    write(album.folder / "oak" / "300.jpg", photo(300))
    write(album.folder / "room" / "1.jpg", photo_of_no_tree())
    again = Album(album.folder)
    [problem] = filter(None, again.propose(READER, again=True))
    assert "60.jpg.kunugi.json: Invalid JSON" in problem
    assert broken.read_text() == "{"
    assert [len(read_labels(path).labels) for path in again.photos if path.stem != "60"] == [
        13,
        14,
        14,
        14,
        0,
    ]


def test_a_piece_is_reprojected_whichever_way_round_its_ends_were_drawn():
    cameras = {bearing: camera(bearing) for bearing in (0, 70, 180, 250)}
    truth = {bearing: label_of("shimenawa1", marks(bearing)["shimenawa1"]) for bearing in cameras}
    centre, first, second = truth[70].points
    turned = truth[70].model_copy(update={"points": (centre, second, first)})
    proposed = reproject({0: truth[0], 70: turned}, cameras)
    assert set(proposed) == {180, 250}
    assert np.array(proposed[250].points) == pytest.approx(np.array(truth[250].points), abs=1e-4)
    assert proposed[250].box == pytest.approx(truth[250].box, abs=0.06)
    with pytest.raises(NotPlaced, match="do not meet"):
        reproject({0: truth[0], 70: label_of("shimenawa1", marks(70)["trunk"])}, cameras)


def test_nothing_is_reprojected_from_two_photos_on_one_line_of_sight():
    cameras = {bearing: camera(bearing) for bearing in (0, 5, 90)}
    with pytest.raises(NotPlaced, match="one line of sight"):
        reproject({turn: label_of("trunk", marks(turn)["trunk"]) for turn in (0, 5)}, cameras)


def test_a_flat_nest_keeps_its_width_when_it_is_reprojected():
    turns = np.linspace(0, 2 * np.pi, 24)
    middle, rim = np.array([0.2, 0.1, 0.3]), 0.1 * np.c_[np.cos(turns), np.sin(turns), 0 * turns]

    def nest(bearing):
        outline, [centre] = project(bearing, middle + rim), project(bearing, [middle]).tolist()
        return label_of(
            "nest", Mark("nest", (*outline.min(axis=0), *outline.max(axis=0)), centre, (centre, centre), 1)
        )

    proposed = reproject({0: nest(0), 70: nest(70)}, {bearing: camera(bearing) for bearing in (0, 70, 200)})
    assert proposed[200].box == pytest.approx(nest(200).box, abs=0.003)

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from trees import grow, trees

from kunugi.scoring import Tree, TreeError, load_tree
from kunugi.scoring.file import MAX_FILE_BYTES, dump_tree
from kunugi.scoring.parsing import MAX_PIECES

TREE = grow("t1:T t2:t1 s1:t1,t2@10,55 l1:s1", free_trunk_notches=2)


@pytest.fixture
def load(tmp_path):
    def load(content):
        path = tmp_path / "tree.json"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_tree(path)

    return load


@given(trees())
def test_round_trip(tree):
    assert Tree.from_json(json.loads(dump_tree(tree))) == tree


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_as_windows_saves_it(load, encoding):
    assert load(dump_tree(TREE).replace("\n", "\r\n").encode(encoding)) == TREE


def test_as_people_type_it(load):
    typed = """{"Free Trunk Notches": "2", "note": "Sunday", "PIECES": [
     {"ID": "t1", "Kind": "Twig", "On": "Trunk"}, {"id": " t2", "kind": "twig ", "on": ["T1"]},
     {"id": "s1", "kind": "SHIMENAWA", "on": ["t1", "t2"], "bearings": ["10", 55.0]},
     {"id": "l1", "kind": "lantern", "on": ["s1"], "bearings": null}]}"""
    assert load(typed) == TREE


def test_all_problems_are_listed_at_once():
    pieces = [
        {"id": "a", "kind": "twig", "on": ["b"]},
        {"id": "b", "kind": "twig", "on": ["a"]},
        {"id": "c", "kind": "lantern", "on": ["ghost"]},
        {"id": "d", "kind": "nest", "on": ["trunk"]},
        {"id": "d", "kind": "nest", "on": ["trunk"]},
        {"id": "e", "kind": "nest", "on": ["d"]},
        {"id": "f", "kind": "leaf", "on": ["c"]},
        {"id": "g", "kind": "shimenawa", "on": ["a", "a"], "bearings": [1]},
        {"id": "h", "kind": "acorn", "on": ["a"]},
        {"id": "i", "kind": "lantern", "on": ["i"]},
        {"id": "j", "kind": "lantern", "on": []},
        {"id": "trunk", "kind": "twig", "on": ["a"]},
        7,
    ]
    with pytest.raises(TreeError) as caught:
        Tree.from_json({"format": 1, "free_trunk_notches": -1, "loop_around_trunk": "no", "pieces": pieces})
    causes = [
        "'a', 'b' rest on each other",
        "unknown support 'ghost'",
        "'d' is repeated",
        "cannot rest on a nest",
        "a leaf slots into",
        "more than once",
        "two numbers",
        "unknown kind 'acorn'",
        "rests on itself",
        "needs one support",
        "reserved",
        "Piece 13",
        "0 or more",
        "true or false",
    ]
    assert [cause for cause in causes if cause not in str(caught.value)] == []
    assert len(caught.value.problems) == len(causes)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ('{"loop_round_trunk": true, "pieces": []}', "Did you mean 'loop_around_trunk'"),
        ('{"pieces": [{"id": "a", "on": ["trunk"]}]}', "has no 'kind'"),
        ('{"pieces": [],\n}', "line 2"),
        ('{"format": 2, "pieces": []}', "reads format 1"),
        ('{"pieces": [], "pieces": []}', "twice"),
        ('{"format": 1, "tree": {}}', "This is a result"),
        ('{"free_trunk_notches": 1.5, "pieces": []}', "whole number"),
        ('{"free_trunk_notches": true, "pieces": []}', "whole number"),
        ('{"pieces": [{"kind": "twig", "on": "trunk"}]}', "Piece 1 needs an 'id'"),
        ('{"pieces": [{"id": "\\ud800", "kind": "twig", "on": "trunk"}]}', "printable"),
        ('{"pieces": [{"id": "a", "kind": "twig", "on": [true]}]}', r"Piece 1 \('a'\) .* a list of ids"),
        ('{"pieces": [{"id": "\\u001b[2J", "kind": "twig", "on": ["trunk"]}]}', "printable"),
        ('{"pieces": [{"id": "é"}]}'.encode("cp1252"), "UTF-8"),
        ("[" * 100_000, "nested too deeply"),
        (" " * (MAX_FILE_BYTES + 1), "limit"),
        (json.dumps({"pieces": [{}] * (MAX_PIECES + 1)}), "limit is 500"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_the_message_names_the_cause(load, content, cause):
    with pytest.raises(TreeError, match=cause):
        load(content)


ANYTHING = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.sampled_from(["twig", "trunk", "a", ""]),
    lambda inner: st.lists(inner, max_size=3),
    max_leaves=4,
)


@given(st.lists(st.dictionaries(st.sampled_from(["id", "kind", "on", "bearings"]), ANYTHING), max_size=3))
def test_any_json_gives_a_tree_or_its_problems(pieces):
    try:
        tree = Tree.from_json({"pieces": pieces})
    except TreeError as error:
        assert error.problems
    else:
        assert len(tree.pieces) == len(pieces)


@given(st.dictionaries(st.sampled_from(["format", "free_trunk_notches", "loop_around_trunk"]), ANYTHING))
def test_any_value_beside_the_pieces_is_taken_or_named(fields):
    try:
        tree = Tree.from_json(fields | {"pieces": []})
    except TreeError as error:
        assert all(any(key in problem for key in fields) for problem in error.problems)
    else:
        assert tree.loop_around_trunk == fields.get("loop_around_trunk")


@pytest.mark.parametrize(
    ("name", "support"),
    [
        ("\u00e9t\u00e9", "e\u0301te\u0301"),
        ("\u679d\u30002", "\u679d 2"),
        ("t1", "\uff54\uff11"),
        ("twig\u00a01", "twig 1\u200b"),
        ("\u0634\u0627\u062e\u0647\u200c\u0647\u0627", "\u0634\u0627\u062e\u0647\u200c\u0647\u0627"),
    ],
)
def test_a_support_is_the_piece_whose_id_looks_the_same(name, support):
    pieces = [{"id": name, "kind": "twig", "on": "trunk"}, {"id": "l", "kind": "leaf", "on": support}]
    assert Tree.from_json({"pieces": pieces}).pieces[1].on == (name,)


def test_a_saved_game_is_named_as_what_it_is(tmp_path):
    (path := tmp_path / "Sunday.KUNUGI").write_bytes(b" " * 2_000_000)
    with pytest.raises(TreeError, match="saved game"):
        load_tree(path)

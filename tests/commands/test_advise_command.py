"""`kunugi advise`, and the sheet's one line of advice."""

import json

import pytest
from trees import grow, many
from typer.main import get_command
from typer.testing import CliRunner

from kunugi.cli import app
from kunugi.reports.advice import advice_line
from kunugi.scoring import Tree, score
from kunugi.scoring.file import dump_tree

HAND = "lighting,green,singing,hallowed,colossus"
TREE = grow("t1:T t2:t1 f0:T" + many("f", 6, "t2") + many("l", 3, "t2"), free_trunk_notches=0)


@pytest.fixture
def advise(tmp_path):
    (path := tmp_path / "mine.json").write_text(dump_tree(TREE))
    return lambda *options: CliRunner().invoke(app, ["advise", str(path), *options], catch_exceptions=False)


def test_the_advised_pieces_make_a_tree_file_that_gains_as_much(advise):
    advice = json.loads(advise("--cards", HAND, "--spend", "11", "--json").stdout)
    after = TREE.to_json()
    after["pieces"] += advice["add"]
    assert score(Tree.from_json(after), HAND).total - score(TREE, HAND).total == advice["gain"] == 4
    assert sum(step["gain"] for step in advice["steps"]) == 4 and advice["cost"] <= 10


def test_it_takes_every_option_of_score(advise, tmp_path):
    ours, theirs = (
        {one.name for one in get_command(app).commands[name].params} for name in ("advise", "score")
    )
    assert ours == theirs | {"spend"}
    assert advise("--spend", "2", "--players", "Red,Blue", "--out", str(tmp_path / "out")).exit_code == 0
    assert "Red, Blue" in (tmp_path / "out/sheet.html").read_text(encoding="utf-8")


def test_the_text_names_each_piece_and_warns_of_balance(advise):
    text = advise("--cards", "lighting", "--spend", "2").stdout
    assert "+1  A lantern on t2" in text and "will balance" in text
    assert (
        "Nothing that 2 acorns"
        in advise(
            "--cards", "lighting", "--spend", "2", "--left", "nest=0", "--confirm", "lighting.3=yes"
        ).stdout
    )


@pytest.mark.parametrize(
    "options", [[], ["--spend", "-1"], ["--spend", "51"], ["--spend", "2", "--cards", "oak"]]
)
def test_wrong_usage(advise, options):
    assert advise(*options).exit_code == 2


@pytest.mark.parametrize(
    ("confirmed", "line"),
    [
        (
            "",
            "One more shimenawa between f0 and f1 and one more lantern on a new shimenawa "
            "would have made it a Young sapling.",
        ),
        ("colossus.3=yes", "One more lantern on a last twig would have made it a Young sapling."),
    ],
)
def test_the_line_names_the_fewest_pieces_for_the_next_rank(confirmed, line):
    assert advice_line(score(TREE, HAND, confirmed=confirmed), None) == line


def test_a_score_pad_has_no_line():
    assert advice_line(score(None, HAND), None) is None

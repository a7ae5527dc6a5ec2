import doctest
import importlib
import json
import re
from pathlib import Path

import pytest

from kunugi.games.game_file import load_game_file
from kunugi.scoring import Tree, score
from kunugi.scoring.cards import CARDS
from kunugi.syntyma import load_player, scoring_phase

DOCS = Path(__file__).parent.parent / "docs"


def text(page):
    return (DOCS / page).read_text(encoding="utf-8")


def example(page, language):
    return re.search(f"```{language}\n(.*?)```", text(page), re.DOTALL)[1]


@pytest.mark.parametrize("page", ["python.md", "syntyma.md"])
def test_python_examples(page):
    outcome = doctest.testfile(str(DOCS / page), module_relative=False, encoding="utf-8")
    assert outcome.attempted > 0
    assert outcome.failed == 0


@pytest.mark.parametrize("module", ["scoring", "scoring.structures", "syntyma"])
def test_docstring_examples(module):
    outcome = doctest.testmod(importlib.import_module(f"kunugi.{module}"))
    assert outcome.attempted > 0
    assert outcome.failed == 0


def test_file_examples(tmp_path):
    assert score(Tree.from_json(json.loads(example("formats.md", "json"))), "lighting").cards[0].points == 1
    (tmp_path / "game.toml").write_text(example("batch.md", "toml"))
    assert load_game_file(tmp_path / "game.toml")["acorns"] == (9, 2, 1)
    (tmp_path / "board.json").write_text(example("syntyma.md", "json"), encoding="utf-8")
    assert scoring_phase(load_player(tmp_path / "board.json")).life_energy == 2 + 3 + 1


def test_the_rules_page_lists_every_card_as_it_is_scored():
    for card in CARDS.values():
        assert " | ".join([card.name, *(condition.text for condition in card.conditions)]) in text("rules.md")


@pytest.mark.parametrize(
    "page", [*DOCS.glob("*.md"), DOCS.parent / "README.md", DOCS.parent / "models/README.md"]
)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", text(page)):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", text(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings]

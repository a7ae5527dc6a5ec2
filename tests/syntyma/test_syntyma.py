import json
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from kunugi.cli import app
from kunugi.syntyma import (
    Cell,
    Player,
    SyntymaError,
    activate_biome,
    add_water_sources,
    load_player,
    place_biome,
    receive_entity,
    scoring_phase,
)
from kunugi.syntyma.effects import entity_effect, shaman_scoring
from kunugi.syntyma.player import ANIMALS, BIOMES, ENTITIES, SHAMANS

# 4 forests, 3 mountains, 2 mushrooms, 1 crystal; 4 land, 3 flying, 2 marine; 3 water sources.
BOARD = (
    (Cell(("forest",), ("land", "flying")), Cell(("forest",), ("land",)), Cell(("forest",), ("land",), 1)),
    (Cell(("forest", "mountain")), Cell(("mountain",), ("land", "marine")), Cell(("mountain",), (), 2)),
    (Cell(("mushroom",), ("flying",)), Cell(("mushroom",), ("flying",)), Cell(("crystal",), ("marine",))),
)


def player(shaman=None, entities="", crystals=0):
    return Player(BOARD, shaman, tuple(f"{name}-ii" for name in entities.split()), crystals)


def gains(outcome):
    return outcome.life_energy, outcome.crystals


@pytest.mark.parametrize(
    ("shaman", "entities", "crystals", "expected"),
    [
        ("punainen/white", "", 0, (4, 0)),
        ("punainen/black", "", 0, (0, 2)),
        ("keltainen/white", "", 0, (2, 0)),
        ("keltainen/black", "", 0, (0, 1)),
        ("vihrea/white", "", 0, (8, 0)),
        ("vihrea/black", "", 0, (0, 4)),
        ("harmaa/white", "", 0, (0, 3)),
        ("harmaa/black", "", 0, (8, 0)),
        ("sininen/white", "vuori", 0, (6, 0)),
        ("sininen/black", "", 0, (0, 3)),
        (None, "metsat", 0, (6, 0)),
        (None, "kiteet", 7, (6, 5)),
        (None, "kiteet", 1, (0, 1)),
        (None, "sienet", 0, (0, 4)),
        (None, "taivas", 7, (3, 7)),
        (None, "meri", 0, (4, 0)),
        ("punainen/black", "sienet metsat", 0, (2 + 6, 2 + 4)),
        ("keltainen/black", "kiteet", 1, (6 + 5, 0)),
        ("vihrea/black", "metsat meri taivas kiteet", 0, (9 + 7 + 5 + 6, 2)),
        ("vihrea/white", "kiteet taivas metsat meri", 0, (8 + 6 + 4 + 1 + 6, 1)),
        ("vihrea/white", "taivas", 1, (8, 1)),
        (None, "kiteet taivas sienet", 0, (2 + 6, 2)),
    ],
)
def test_scoring_phase(shaman, entities, crystals, expected):
    assert gains(scoring_phase(player(shaman, entities, crystals))) == expected


def test_water_and_spores():
    without, both = scoring_phase(player()), scoring_phase(player(entities="vuori maa"))
    assert (without.water, without.spores, both.water, both.spores) == (3, 0, 5, 1)


def test_kiteet_with_nothing_flying_is_paid_only_for_the_factory_bonus():
    assert gains(scoring_phase(Player(entities=("kiteet-ii",), crystals=2))) == (0, 2)
    assert gains(scoring_phase(Player(shaman="keltainen/black", entities=("kiteet-ii",), crystals=2))) == (
        5,
        0,
    )


def test_receiving_an_entity():
    assert gains(receive_entity(player("punainen/white"), "kiteet-ii")) == (6, 0)
    assert gains(receive_entity(player("sininen/black"), "metsat-ii")) == (10, 0)
    assert gains(receive_entity(player("sininen/white"), "vuori-ii")) == (0, 2)
    assert receive_entity(player(), "maa-ii").player.entities == ("maa-ii",)
    with pytest.raises(SyntymaError, match="repeated"):
        receive_entity(player(entities="maa"), "maa-ii")


def test_activating_a_biome():
    assert gains(activate_biome(player("punainen/black"), crystals=3)) == (2, 3)
    assert gains(activate_biome(player("punainen/black"), crystals=3, free=False)) == (0, 3)
    assert gains(activate_biome(player("vihrea/white"), life_energy=2)) == (2, 1)
    assert gains(activate_biome(player("vihrea/black"), life_energy=2)) == (5, 0)
    assert gains(activate_biome(player("vihrea/black", crystals=3), life_energy=4, cost=2)) == (4, 1)
    assert gains(activate_biome(player("keltainen/black", crystals=3), life_energy=4, cost=2)) == (9, 1)
    with pytest.raises(SyntymaError, match="costs 2"):
        activate_biome(player(), life_energy=4, cost=2)


def test_placing_a_biome():
    card = Cell(("crystal",), ("marine", "land"), 2)
    assert gains(place_biome(player("harmaa/white", crystals=3), card, (0, 0), cost=3)) == (2, 0)
    assert gains(place_biome(player("harmaa/black", crystals=2), card, (0, 0), cost=3)) == (0, 0)
    assert gains(place_biome(player("harmaa/black"), card, (0, 0))) == (0, 0)
    assert gains(place_biome(player("sininen/white"), card, (0, 0))) == (0, 2)
    assert gains(place_biome(player("sininen/white", "vuori"), card, (0, 0))) == (0, 3)
    assert place_biome(player("keltainen/white"), card, (0, 1), allowed=[(2, 2)]).player.board[0][1] == card
    for move, cause in (({"allowed": [(2, 2)]}, "placement condition"), ({"cost": 1}, "costs 1")):
        with pytest.raises(SyntymaError, match=cause):
            place_biome(player(), card, (0, 0), **move)


def test_adding_water_sources():
    assert gains(add_water_sources(player("sininen/white"), 2)) == (0, 2)
    assert gains(add_water_sources(player("sininen/black"), 2)) == (0, 0)


def some(names, most):
    return st.lists(st.sampled_from(names), max_size=most, unique=True).map(tuple)


ROWS = st.tuples(*[st.builds(Cell, some(BIOMES, 1), some(ANIMALS, 2))] * 3)


@given(
    st.builds(
        Player, st.tuples(ROWS, ROWS, ROWS), st.sampled_from(SHAMANS), some(ENTITIES, 5), st.integers(0, 4)
    )
)
def test_no_other_order_beats_the_chosen_one(anyone):
    def play(order):
        energy, held = 0, anyone.crystals
        for name in order:
            steps = [shaman_scoring(anyone, name)] if name in SHAMANS else entity_effect(anyone, name, held)
            energy += sum(step.life_energy for step in steps)
            held += sum(step.crystals for step in steps)
        return energy, held

    effects = (anyone.shaman, *anyone.entities)
    orders = (order for length in range(len(effects) + 1) for order in permutations(effects, length))
    assert gains(scoring_phase(anyone)) == max(map(play, orders))


def run(tmp_path, data, *options):
    path = tmp_path / "board.json"
    path.write_text(json.dumps(data, ensure_ascii=False), encoding="utf-8-sig")
    return CliRunner().invoke(app, ["syntyma", str(path), *options], catch_exceptions=False)


def test_the_command_takes_names_as_printed(tmp_path):
    row = [{"Biomes": ["Forest"], "animals": ["LAND", "flying", "marine"], "water": 1}, {}, {}]
    data = {"shaman": "Vihreä/White", "entities": ["Metsät II"], "board": [row, [{}] * 3, [{}] * 3]}
    result = json.loads(run(tmp_path, data, "--json").stdout)
    assert [result[key] for key in ("life_energy", "crystals", "water", "spores")] == [5, 1, 1, 0]
    assert "Metsat II: 1 set of the three animals, at 3 each [life energy +3]" in run(tmp_path, data).stdout


def test_a_faulty_file_gets_all_its_problems(tmp_path):
    board = [[{"biomes": ["desert"]}, {"animal": []}, {"water": 1.5}], [{}]]
    outcome = run(tmp_path, {"shaman": "vihrea", "entities": ["maa-i"], "crystals": -1, "board": board})
    causes = ("'desert'", "'animal'", "1.5", "3 rows", "Row 2 needs", "'vihrea'", "'maa-i'", "crystals is -1")
    assert outcome.exit_code == 1
    assert [cause for cause in causes if cause not in outcome.stderr] == []


@pytest.mark.parametrize("depth", [300, 600, 900, 5000])
@pytest.mark.parametrize("key", ["format", "shaman", "entities", "crystals", "board"])
def test_deep_nesting_is_refused(tmp_path, key, depth):
    (tmp_path / "deep.json").write_text(f'{{"{key}": ' + '{"a": ' * depth + "1" + "}" * (depth + 1))
    with pytest.raises(SyntymaError):
        load_player(tmp_path / "deep.json")

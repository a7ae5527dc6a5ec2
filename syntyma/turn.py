"""The moves between scoring phases on which a shaman's ongoing effect can fire."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

from .effects import Effect, Step, Steps, activation, entity_effect, ongoing, title
from .phase import Outcome, best_order, outcome
from .player import SIDE, Cell, Player, SyntymaError


def receive_entity(player: Player, entity: str) -> Outcome:
    """Take an entity, with its immediate effect and the shaman's in the best order."""
    player = replace(player, entities=(*player.entities, entity))
    why = f"received {title(entity)}"
    welcome = ongoing(player, "punainen/white", why, crystals=2)
    welcome += ongoing(player, "sininen/black", why, life_energy=4)
    if entity == "vuori-ii":
        welcome += _for_water(player, player.visible("marine"))
    effects: list[Effect] = [lambda crystals: welcome, partial(entity_effect, player, entity)]
    return outcome(player, best_order(effects, player.crystals))


def activate_biome(
    player: Player, *, life_energy: int = 0, crystals: int = 0, cost: int = 0, free: bool = True
) -> Outcome:
    """Activate a biome that gives so much life energy and so many crystals, for a `cost` in crystals.

    One that turns crystals into life energy is a factory. Set `free=False` for any other contribution.
    """
    _check_counts(life_energy=life_energy, crystals=crystals, cost=cost)
    _check_funds(player, cost)
    step = Step("The biome", "activated", life_energy, crystals - cost)
    return outcome(player, activation(player, step, free and not cost, factory=bool(cost and life_energy)))


def place_biome(
    player: Player,
    card: Cell,
    at: tuple[int, int],
    *,
    cost: int = 0,
    allowed: Collection[tuple[int, int]] | None = None,
) -> Outcome:
    """Cover the place `at` (row, column, from 0) with a card. `allowed` is its placement condition."""
    _check_counts(cost=cost)
    if not all(index in range(SIDE) for index in at):
        raise SyntymaError([f"{at} is off the board. Rows and columns run from 0 to {SIDE - 1}."])
    if allowed is not None and at not in allowed and player.shaman != "keltainen/white":
        raise SyntymaError([f"The card's placement condition does not allow {at}."])
    discount = ongoing(player, "harmaa/black", "biomes cost 1 crystal less", crystals=min(1, cost))
    _check_funds(player, cost - len(discount))
    board = tuple(
        tuple(card if (row, column) == tuple(at) else cell for column, cell in enumerate(cells))
        for row, cells in enumerate(player.board)
    )
    water = card.water + (card.animals.count("marine") if "vuori-ii" in player.entities else 0)
    steps = (
        Step("The biome", "placed", crystals=-cost),
        *discount,
        *ongoing(player, "harmaa/white", "1 for each animal on the card", life_energy=len(card.animals)),
        *_for_water(player, water),
    )
    return outcome(replace(player, board=board), steps)


def add_water_sources(player: Player, count: int) -> Outcome:
    """Give the shaman's reward for water sources from elsewhere, such as Vuori I. The board is unchanged."""
    _check_counts(count=count)
    return outcome(player, _for_water(player, count))


def _for_water(player: Player, count: int) -> Steps:
    return ongoing(player, "sininen/white", "1 crystal for each water source added", crystals=count)


def _check_counts(**counts: int) -> None:
    if problems := [
        f"{name} is {count}. It must be 0 or more." for name, count in counts.items() if count < 0
    ]:
        raise SyntymaError(problems)


def _check_funds(player: Player, cost: int) -> None:
    if cost > player.crystals:
        raise SyntymaError([f"That costs {cost} in crystals, and the player holds {player.crystals}."])

"""What each shaman and entity gives. An effect maps the crystals held to the steps that it takes."""

from collections.abc import Callable
from dataclasses import dataclass

from .player import ANIMALS, BIOMES, SHAMAN_NAMES, Player

KITEET_COST = 2
HOME_BIOMES = {"punainen": "mushroom", "keltainen": "crystal", "vihrea": "forest", "sininen": "mountain"}


@dataclass(frozen=True)
class Step:
    """One effect, with what it changes. Crystals that are spent are negative."""

    source: str
    why: str
    life_energy: int = 0
    crystals: int = 0
    spores: int = 0


Steps = tuple[Step, ...]
Effect = Callable[[int], Steps]


def title(name: str) -> str:
    """Return the printed name of a shaman or an entity."""
    shaman, _, side = name.partition("/")
    return f"{SHAMAN_NAMES[shaman]} ({side})" if side else f"{name.removesuffix('-ii').title()} II"


def ongoing(player: Player, shaman: str, why: str, life_energy: int = 0, crystals: int = 0) -> Steps:
    """Return a shaman's ongoing effect, if the player has that shaman and it gives anything."""
    if player.shaman != shaman or not (life_energy or crystals):
        return ()
    return (Step(title(shaman), why, life_energy, crystals),)


def activation(player: Player, step: Step, free: bool = True, factory: bool = False) -> Steps:
    """Return a biome's or an entity's own step, followed by what the shaman adds to it."""
    steps: Steps = (step,)
    if factory:
        steps += ongoing(player, "keltainen/black", f"{step.source} is a factory", life_energy=5)
    if free and step.crystals > 0:
        steps += ongoing(player, "punainen/black", f"{step.source} gave crystals for free", life_energy=2)
    if free and step.life_energy > 0:
        why = f"{step.source} gave life energy for free"
        steps += ongoing(player, "vihrea/white", why, crystals=1)
        steps += ongoing(player, "vihrea/black", why, life_energy=3)
    return steps


def shaman_scoring(player: Player, shaman: str) -> Step:
    name, side = shaman.split("/")
    source = title(shaman)
    if name != "harmaa":
        count = player.visible(HOME_BIOMES[name])
        counted = _some(count, f"{HOME_BIOMES[name]} biome")
        if side == "white":
            return Step(source, f"{counted}, at 2 each", life_energy=2 * count)
        return Step(source, f"{counted}, at 1 crystal each", crystals=count)
    if side == "white":
        sets = min(map(player.visible, BIOMES))
        return Step(source, f"{_some(sets, 'set')} of the four biomes, at 3 crystals each", crystals=3 * sets)
    sets = min(map(player.visible, ANIMALS))
    return Step(source, f"{_some(sets, 'set')} of the three animals, at 4 each", life_energy=4 * sets)


def entity_effect(player: Player, entity: str, crystals: int) -> Steps:
    """Return an entity's steps for a player with so many crystals, or none if it cannot be paid for."""
    source = title(entity)
    match entity:
        case "metsat-ii":
            sets = min(map(player.visible, ANIMALS))
            step = Step(source, f"{_some(sets, 'set')} of the three animals, at 3 each", life_energy=3 * sets)
        case "kiteet-ii":
            flying = player.visible("flying")
            why = f"pay {KITEET_COST} crystals: {_some(flying, 'flying animal')}, at 2 each"
            step = Step(source, why, life_energy=2 * flying, crystals=-KITEET_COST)
            return activation(player, step, free=False, factory=True) if crystals >= KITEET_COST else ()
        case "sienet-ii":
            land = player.visible("land")
            step = Step(source, f"{_some(land, 'land animal')}, at 1 crystal each", crystals=land)
        case "vuori-ii":
            step = Step(source, f"{_some(player.visible('marine'), 'marine animal')}, each a water source")
        case "taivas-ii":
            step = Step(
                source, f"{_some(crystals, 'crystal')} held, at 1 for every 2", life_energy=crystals // 2
            )
        case "maa-ii":
            step = Step(source, "a spore, for a biome that has none", spores=1)
        case _:
            biome = max(BIOMES, key=player.visible)
            count = player.visible(biome)
            step = Step(
                source, f"{_some(count, f'{biome} symbol')}, the best choice of biome", life_energy=count
            )
    return activation(player, step)


def _some(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"

"""Work out the scoring phase, with the effects in the order that gives most."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache, partial
from typing import Any

from .effects import KITEET_COST, Effect, Step, Steps, entity_effect, shaman_scoring, title
from .player import Player


@dataclass(frozen=True)
class Outcome:
    """What happened, step by step, and the player afterwards."""

    player: Player
    steps: Steps

    @property
    def life_energy(self) -> int:
        """Gained in these steps."""
        return sum(step.life_energy for step in self.steps)

    @property
    def crystals(self) -> int:
        """Held after them."""
        return self.player.crystals

    @property
    def water(self) -> int:
        return self.player.water

    @property
    def spores(self) -> int:
        """To be placed."""
        return sum(step.spores for step in self.steps)

    def to_json(self) -> dict[str, Any]:
        return {
            "format": 1,
            "life_energy": self.life_energy,
            "crystals": self.crystals,
            "water": self.water,
            "spores": self.spores,
            "steps": [asdict(step) for step in self.steps],
        }


def scoring_phase(player: Player) -> Outcome:
    """Apply the shaman's and the entities' effects, for the most life energy and then the most crystals."""
    effects: list[Effect] = [partial(entity_effect, player, entity) for entity in player.entities]
    if shaman := player.shaman:
        effects.insert(0, lambda crystals: (shaman_scoring(player, shaman),))
    steps = best_order(effects, player.crystals)
    kiteet = title("kiteet-ii")
    if "kiteet-ii" in player.entities and all(step.source != kiteet for step in steps):
        short = player.crystals + sum(step.crystals for step in steps) < KITEET_COST
        steps += (Step(kiteet, f"not used: {'too few crystals' if short else 'paying would gain nothing'}"),)
    return outcome(player, steps)


def outcome(player: Player, steps: Steps) -> Outcome:
    return Outcome(replace(player, crystals=player.crystals + sum(step.crystals for step in steps)), steps)


def best_order(effects: Sequence[Effect], crystals: int) -> Steps:
    """Search every order of every subset of the effects. They interact only through the crystals held."""

    @cache
    def best(left: frozenset[int], held: int) -> Steps:
        choices: list[Steps] = [()]
        for index in sorted(left):
            if steps := effects[index](held):
                choices.append(steps + best(left - {index}, held + sum(step.crystals for step in steps)))
        return max(choices, key=_preference)

    return best(frozenset(range(len(effects))), crystals)


def _preference(steps: Steps) -> tuple[int, int, int]:
    # More steps win a tie, so that spores are taken and effects that give nothing are still explained.
    return sum(step.life_energy for step in steps), sum(step.crystals for step in steps), len(steps)

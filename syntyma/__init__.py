"""The shamans and the Divine Entities II of Rauha: Syntyma.

>>> wood = Cell(biomes=("forest",))
>>> player = Player(board=((wood, wood, wood), EMPTY_ROW, EMPTY_ROW), shaman="vihrea/white")
>>> scoring_phase(player).life_energy
6
"""

from .file import load_player
from .phase import Outcome, scoring_phase
from .player import EMPTY_ROW, Cell, Player, SyntymaError
from .turn import activate_biome, add_water_sources, place_biome, receive_entity

__all__ = [
    "EMPTY_ROW",
    "Cell",
    "Outcome",
    "Player",
    "SyntymaError",
    "activate_biome",
    "add_water_sources",
    "load_player",
    "place_biome",
    "receive_entity",
    "scoring_phase",
]

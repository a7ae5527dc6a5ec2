"""One player's board, shaman, entities and crystals."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

BIOMES = ("forest", "mountain", "mushroom", "crystal")
ANIMALS = ("land", "flying", "marine")
SHAMAN_NAMES = {
    "punainen": "Punainen",
    "keltainen": "Keltainen",
    "vihrea": "Vihreä",
    "harmaa": "Harmaa",
    "sininen": "Sininen",
}
SHAMANS = tuple(f"{name}/{side}" for name in SHAMAN_NAMES for side in ("white", "black"))
ENTITIES = ("metsat-ii", "kiteet-ii", "sienet-ii", "vuori-ii", "taivas-ii", "maa-ii", "meri-ii")
SIDE = 3  # cells along each edge of a board


class SyntymaError(ValueError):
    """A board or a move that the game does not allow. `problems` lists every reason."""

    def __init__(self, problems: Sequence[str]) -> None:
        super().__init__(tuple(problems))
        self.problems = tuple(problems)

    def __str__(self) -> str:
        return "\n".join(self.problems)


@dataclass(frozen=True)
class Cell:
    """The symbols visible on one place of the board."""

    biomes: tuple[str, ...] = ()
    animals: tuple[str, ...] = ()
    water: int = 0


EMPTY_ROW = (Cell(),) * SIDE


@dataclass(frozen=True)
class Player:
    """A player's state, named by the ids of the file format. An impossible one raises `SyntymaError`."""

    board: tuple[tuple[Cell, ...], ...] = (EMPTY_ROW,) * SIDE
    shaman: str | None = None
    entities: tuple[str, ...] = ()
    crystals: int = 0

    def __post_init__(self) -> None:
        if problems := list(self._problems()):
            raise SyntymaError(problems)

    def visible(self, symbol: str) -> int:
        """How many times a biome or animal symbol shows on the board."""
        return sum((*cell.biomes, *cell.animals).count(symbol) for row in self.board for cell in row)

    @property
    def water(self) -> int:
        """The water sources on the board, with those that Vuori II adds."""
        from_vuori = self.visible("marine") if "vuori-ii" in self.entities else 0
        return sum(cell.water for row in self.board for cell in row) + from_vuori

    def _problems(self) -> Iterator[str]:
        if self.shaman is not None and self.shaman not in SHAMANS:
            names = ", ".join(SHAMAN_NAMES)
            yield f"Unknown shaman {self.shaman!r}. Use one of {names}, followed by /white or /black."
        for entity, count in Counter(self.entities).items():
            if entity not in ENTITIES:
                yield f"Unknown entity {entity!r}. Use one of {', '.join(ENTITIES)}."
            elif count > 1:
                yield f"The entity {entity!r} is repeated. The box has one of each."
        if self.crystals < 0:
            yield f"crystals is {self.crystals}. It must be 0 or more."
        if len(self.board) != SIDE:
            yield f"The board needs {SIDE} rows, but has {len(self.board)}."
        for row, cells in enumerate(self.board, 1):
            if len(cells) != SIDE:
                yield f"Row {row} needs {SIDE} cells, but has {len(cells)}. Write {{}} for an empty cell."
            for column, cell in enumerate(cells, 1):
                where = f"Row {row}, cell {column}"
                for what, symbols, known in (
                    ("biome", cell.biomes, BIOMES),
                    ("animal", cell.animals, ANIMALS),
                ):
                    for symbol in symbols:
                        if symbol not in known:
                            yield f"{where}: unknown {what} {symbol!r}. Use one of {', '.join(known)}."
                if cell.water < 0:
                    yield f"{where}: water is {cell.water}. It must be 0 or more."

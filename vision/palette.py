"""The colours that the overlays and the diagram share."""

from itertools import cycle

from ..scoring import Tree
from ..scoring.structures import branches

KIND_COLOURS = {
    "trunk": "#f2e8d5",
    "leaf": "#7ddc6b",
    "lantern": "#ff8a65",
    "nest": "#ffd84d",
    "shimenawa": "#ffffff",
}
BRANCH_COLOURS = ("#4fc3f7", "#e89bff", "#5eead4", "#9fa8ff", "#ff9ec4", "#c6e377", "#d7b899")
INK = "#1e1b16"


def piece_colours(tree: Tree) -> dict[str, str]:
    """A colour for the trunk and each piece: twigs by their branch, decorations by their kind."""
    colours = {piece.id: KIND_COLOURS[piece.kind] for piece in tree.pieces if piece.kind != "twig"}
    twigs = tuple(piece for piece in tree.pieces if piece.kind == "twig")
    for branch, colour in zip(branches(twigs), cycle(BRANCH_COLOURS)):
        colours |= dict.fromkeys(branch.twigs, colour)
    return colours | {"trunk": KIND_COLOURS["trunk"]}

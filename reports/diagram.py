"""A diagram of what rests on what, as SVG."""

from itertools import accumulate
from xml.etree.ElementTree import Element, SubElement, tostring

import networkx as nx

from ..scoring import Piece, Tree
from ..vision.palette import INK, piece_colours

ROW, NODE_HEIGHT, GAP, MARGIN = 28, 22, 44, 20  # px
LETTER = 7  # px; the width of a letter, generously
LEGEND = "Each piece stands to the right of what holds it. Twigs of one colour are one branch."


def diagram_svg(tree: Tree) -> str:
    labels = {"trunk": "trunk"} | {piece.id: _label(piece) for piece in tree.pieces}
    widths = {name: 20 + LETTER * len(label) for name, label in labels.items()}
    columns, rows = _layout(tree)
    lefts = list(accumulate((max(map(widths.__getitem__, names)) + GAP for names in columns), initial=MARGIN))
    spots = {
        name: (left, 2 * MARGIN + ROW * (rows[name] + 0.5))
        for left, names in zip(lefts, columns, strict=False)
        for name in names
    }
    width, height = max(620, lefts[-1]), max(y for _, y in spots.values()) + ROW + MARGIN
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", style="font: 13px sans-serif")
    svg.attrib.update(viewBox=f"0 0 {width} {height}", width=f"{width}")
    SubElement(svg, "title").text = "What rests on what"
    SubElement(svg, "rect", width="100%", height="100%", fill="#fbf8f1")
    SubElement(svg, "text", x=f"{MARGIN}", y=f"{MARGIN + 4}", fill=INK).text = LEGEND
    for piece in tree.pieces:
        (x0, y0), (x1, y1) = spots[piece.on[0]], spots[piece.id]
        curve = f"M{x0},{y0} H{x1 - GAP} C{x1 - GAP / 2},{y0} {x1 - GAP / 2},{y1} {x1},{y1}"
        line = SubElement(svg, "path", d=curve, fill="none", stroke="#6b5b45")
        line.set("stroke-width", "3" if piece.kind == "twig" else "1.2")
    colours = piece_colours(tree)
    for name, (x, y) in spots.items():
        size = {"width": f"{widths[name]}", "height": f"{NODE_HEIGHT}", "rx": "6"}
        SubElement(svg, "rect", size, x=f"{x}", y=f"{y - NODE_HEIGHT / 2}", fill=colours[name], stroke=INK)
        SubElement(svg, "text", x=f"{x + 8}", y=f"{y + 4.5}", fill=INK).text = labels[name]
    return tostring(svg, encoding="unicode") + "\n"


def _label(piece: Piece) -> str:
    name = piece.id if piece.id.startswith(piece.kind) else f"{piece.id} ({piece.kind})"
    return f"{name}, also on {' and '.join(piece.on[1:])}" if piece.on[1:] else name


def _layout(tree: Tree) -> tuple[list[list[str]], dict[str, float]]:
    """The pieces in each column, and each piece's row, with every piece under its first support."""
    held = nx.DiGraph()
    held.add_node("trunk")
    for piece in sorted(tree.pieces, key=lambda piece: piece.kind == "twig"):
        held.add_edge(piece.on[0], piece.id)
    rows: dict[str, float] = {}
    free_row = 0
    for name in nx.dfs_postorder_nodes(held, "trunk"):
        if children := [rows[child] for child in held[name]]:
            rows[name] = (min(children) + max(children)) / 2
        else:
            rows[name], free_row = free_row, free_row + 1
    return list(nx.bfs_layers(held, "trunk")), rows

"""A diagram of what rests on what, as SVG."""

from xml.etree.ElementTree import Element, SubElement, tostring

import networkx as nx

from ..scoring import Tree
from ._palette import INK, piece_colours

ROW, NODE_HEIGHT, GAP, MARGIN = 28, 22, 44, 20  # px
LETTER = 7.5  # px; the width of a letter, generously
LEGEND = "Each piece stands to the right of what holds it. A dashed line leads to a further support."


def diagram_svg(tree: Tree) -> str:
    labels = {"trunk": "trunk"} | {
        piece.id: piece.id if piece.id.startswith(piece.kind) else f"{piece.id} ({piece.kind})"
        for piece in tree.pieces
    }
    node_width = 16 + LETTER * max(map(len, labels.values()))
    spots = {
        name: (MARGIN + depth * (node_width + GAP), 2 * MARGIN + ROW * (row + 0.5))
        for name, (depth, row) in _layout(tree).items()
    }
    width = max(620, max(x for x, _ in spots.values()) + node_width + GAP + MARGIN)
    height = max(y for _, y in spots.values()) + ROW + MARGIN
    svg = Element(
        "svg", xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {width} {height}", width=f"{width}"
    )
    svg.set("style", "font: 13px sans-serif")
    SubElement(svg, "title").text = "What rests on what"
    SubElement(svg, "rect", width="100%", height="100%", fill="#fbf8f1")
    SubElement(svg, "text", x=f"{MARGIN}", y=f"{MARGIN + 4}", fill=INK).text = LEGEND
    for piece in tree.pieces:
        for order, support in enumerate(piece.on):
            (x0, y0), (x1, y1) = spots[support], spots[piece.id]
            x0 += node_width
            curve = f"M{x0},{y0} C{x0 + GAP / 2},{y0} {x1 - GAP / 2},{y1} {x1},{y1}"
            line = SubElement(svg, "path", d=curve, fill="none", stroke="#6b5b45")
            line.set("stroke-width", "3" if piece.kind == "twig" else "1.2")
            if order:
                line.set("stroke-dasharray", "5 3")
    colours = piece_colours(tree)
    for name, (x, y) in spots.items():
        size = {"width": f"{node_width}", "height": f"{NODE_HEIGHT}", "rx": "6"}
        SubElement(svg, "rect", size, x=f"{x}", y=f"{y - NODE_HEIGHT / 2}", fill=colours[name], stroke=INK)
        SubElement(svg, "text", x=f"{x + 8}", y=f"{y + 4.5}", fill=INK).text = labels[name]
    return tostring(svg, encoding="unicode") + "\n"


def _layout(tree: Tree) -> dict[str, tuple[int, float]]:
    """Each piece's column and row. It stands right of all its supports, and level with its first."""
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
    held.add_edges_from((support, piece.id) for piece in tree.pieces for support in piece.on)
    columns = enumerate(nx.topological_generations(held))
    return {name: (column, rows[name]) for column, names in columns for name in names}

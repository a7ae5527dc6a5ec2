"""Estimate a box's finish: the colour of its pieces' cut edges, and whether they are printed."""

import numpy as np

from .box_format import BoxFile, Piece
from .cutouts import Cutout
from .masks import Mask, shrunk

LEAST_EDGE = 300  # pixels of cut edge that the photos must show for its colour to be measured
EDGE_LIKENESS = 0.4  # a burnt edge's brightness against the face's, at most
WOOD_HUE_SPREAD = 0.05  # by which a colour's share of red, green or blue varies over bare wood
DARKEST_WOOD = 110  # the red level of bare plywood in a dim photo


def edge_colour(faces: list[tuple[Cutout, Mask]]) -> tuple[int, int, int]:
    """Return the colour of the dark rims beside the pieces' faces, or else the usual burnt brown."""
    rims = []
    for cutout, face in faces:
        rim = cutout.pixels[shrunk(cutout.mask, 1) & ~face]
        rims.append(rim[rim.sum(axis=1) < EDGE_LIKENESS * np.median(cutout.pixels[face].sum(axis=1))])
    seen = np.vstack(rims)
    seen = seen[seen[:, 0] >= seen[:, 2]]  # wood is never bluer than it is red, but a shadow may be
    if len(seen) < LEAST_EDGE:
        return BoxFile.model_fields["edge_colour"].default
    red, green, blue = np.median(seen, axis=0).astype(int).tolist()
    return red, green, blue


def is_bare(pieces: list[Piece]) -> bool:
    """Whether all the pieces have one pale, warm colour, apart from their engraving."""
    faces = [piece.picture[piece.mask].astype(float) for piece in pieces]
    colours = np.vstack([face[np.linspace(0, len(face) - 1, 500).astype(int)] for face in faces]) + 1
    red, _, blue = usual = np.median(colours, axis=0)
    shares = colours / colours.sum(axis=1, keepdims=True)
    strays = np.abs(shares - usual / usual.sum()).max(axis=1)
    return bool(red > max(DARKEST_WOOD, blue) and np.percentile(strays, 80) < WOOD_HUE_SPREAD)

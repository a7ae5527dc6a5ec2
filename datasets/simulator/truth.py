"""The true labels of a simulated photo."""

from typing import Any

import cv2
import numpy as np

from .box import Array, Pixels
from .growth import Growth
from .placement import UP, Placed
from .renderer import Camera

SURFACE_POINTS = 14  # labelled points on each piece, from which the detector learns what belongs to what


def landmarks(sheets: list[Placed]) -> Array:
    """(3, 3): the centre and the two ends of a piece. Only the trunk has more than one sheet."""
    piece = sheets[0]
    if piece.id == "trunk":
        height = max(sheet.cloud[:, 2].max() for sheet in sheets)
        return np.outer([0.5, 0, 1], UP * height)
    centre = piece.world(piece.shape.centre)
    if piece.shape.kind in ("nest", "shimenawa"):
        return np.array([centre, piece.contacts[0], piece.contacts[-1]])
    joint = piece.contacts[0]
    reach = (piece.cloud - joint) @ (centre - joint)
    return np.array([centre, joint, piece.cloud[reach >= reach.max() * 0.96].mean(axis=0)])


def sheets_by_piece(growth: Growth) -> dict[str, list[Placed]]:
    return {piece.id: [sheet for sheet in growth.placed if sheet.id == piece.id] for piece in growth.placed}


def label_photo(growth: Growth, camera: Camera, owners: Pixels) -> dict[str, Any]:
    """Where each piece lies in a photo, in pixels, and how much of it shows.

    `owners` holds at each pixel the position in `growth.placed`, from 1, of the piece that shows there.
    """
    names = np.array(["", *(piece.id for piece in growth.placed)])
    padded = cv2.copyMakeBorder(owners, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=(0,))

    def shown(points: Array) -> Array:
        columns, rows = np.moveaxis(
            np.clip(np.floor(points) + 1, 0, np.array(camera.size) + 1).astype(int), -1, 0
        )
        return names[padded[rows, columns]]

    def shows_near(piece: str, cloud: Array, point: Array) -> bool:
        nearest = np.argsort(np.linalg.norm(cloud - point, axis=1))[:14]
        return bool(np.mean(shown(camera.project(cloud[nearest])) == piece) > 0.15)

    pieces, clouds = {}, {}
    for name, sheets in sheets_by_piece(growth).items():
        clouds[name] = cloud = np.vstack([sheet.cloud for sheet in sheets])
        face = camera.project(np.vstack([sheet.world(sheet.shape.face) for sheet in sheets]))
        visible = face[shown(face) == name]
        marks, outline = landmarks(sheets), camera.project(cloud)
        wanted = SURFACE_POINTS * {"trunk": 3, "twig": 2}.get(sheets[0].shape.kind, 1)
        pieces[name] = {
            "kind": sheets[0].shape.kind,
            "box": np.r_[outline.min(axis=0), outline.max(axis=0)].round(1).tolist(),
            "points": camera.project(marks).round(1).tolist(),
            "seen": round(len(visible) / len(face), 2),
            "ends_seen": [shows_near(name, cloud, end) for end in marks[1:]],
            "surface": visible[:: max(1, round(len(face) / wanted))].round().astype(int).ravel().tolist(),
        }
    notches = [
        [*camera.project(notch.point).round(1).tolist(), shows_near("trunk", clouds["trunk"], notch.point)]
        for notch in growth.free_notches
        if notch.holder.id == "trunk"
    ]
    return {"pieces": pieces, "free_trunk_notches": notches}

"""The guided walk: from quick looks through the live camera, when to take a photo and what to say.

Two photos of so thin a thing do not fix their angle. So the first three are taken when the pieces' layout
has changed. Those are reconstructed, and from then on PnP says where round the tree the camera stands.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...vision.advice import CONVINCING_IN_3D, LEAST_SHARPNESS, tree_score
from ...vision.cameras.cues import Cues
from ...vision.cameras.pinhole import Cameras
from ...vision.detection import layout as at
from ...vision.detection.prediction import PLAIN_SCORE, Array, Prediction
from ...vision.next_view import NextView
from ...vision.reconstruction.incremental import Reconstruction, reconstruct
from ...vision.reconstruction.pnp import PnP
from ..table.coverage import MOST_PHOTOS, REACH, SIDES, coverage, height_advice

STEP = 50  # degrees from every other photo at which the next is taken, where there is room
WIDEST_GAP = 2 * REACH  # degrees between neighbouring photos of a complete round
ON_THE_SPOT = 15  # degrees round the tree from a view that the reading wants
HEIGHT_PATIENCE = 8  # frames for which its height is asked for too
OFF_CENTRE = 0.3  # of a narrow gap: how far inside it a photo must be
SAME_LAYOUT = 0.3  # the usual similarity of views 35 degrees apart; from 60 degrees on it is about 0.2
# In a crowded tree something is always near, so each frame that is too alike allows a little more.
LENIENCE, MOST_ALIKE = 0.015, 0.45
LEAST_FIT, LEAST_EXPLAINED = 0.4, 0.15  # for a reconstruction to be trusted, and a camera found by it
SMALLEST_TREE = 0.2  # photo units
EDGE = 0.008  # photo units; a box that comes nearer the frame's edge is cut by it
# A sharp frame has about 0.87. Each blurred one lowers what is asked, since dim light allows no better,
# and no more is asked than the photos so far have had.
SHARP, PATIENCE = 0.78, 0.04
ONE_MORE = "Every side is covered, and one more photo makes it surer"


@dataclass(frozen=True)
class Guidance:
    advice: str
    framed: bool  # whether the whole tree is in the frame
    sides: list[bool]
    take: bool = False  # whether this very frame is to be a photo
    complete: bool = False


def framing_fault(look: Prediction) -> str | None:
    found, box = look.detections, look.tree_box()
    if box is None or found.best(at.TRUNK) is None:
        return "Point the camera at the tree."
    pieces = (found.labels <= at.TRUNK) & (found.scores > PLAIN_SCORE)
    cut = (np.abs(found.boxes[pieces]) - look.extent / 2).max(axis=(1, 2)) > -EDGE
    if cut.sum() >= 2 or cut[found.labels[pieces] == at.TRUNK][:1].any():
        return "Step back until the whole tree and its base are in the frame."
    if np.sqrt((box[1] - box[0]).prod()) < SMALLEST_TREE:
        return "Come closer."
    if tree_score(look) < CONVINCING_IN_3D:
        return "Get the whole tree and its base in the frame."
    return None


class Walk:
    """One round of one tree. `taken` are the predictions on the photos that the game has already.

    If their reading `wanted` one more view, the round is complete only with one more photo.
    """

    def __init__(self, taken: Sequence[Prediction] = (), wanted: NextView | None = None) -> None:
        self._one_more, self._elevation = wanted, 0.0  # and that of the last photo, in degrees
        self._taken = [one for one in taken if tree_score(one) >= CONVINCING_IN_3D]
        self._scene: Reconstruction | None = None
        self._bearings: list[float] = []  # of the photos that could be placed, in the order taken
        self._unplaced = True  # whether a photo without a bearing has come since the last reconstruction
        self._alike = self._blurred = self._off_level = 0  # frames since the last photo

    def look(self, frame: Prediction) -> Guidance:
        self._place()
        if fault := framing_fault(frame):
            return self._guidance(fault, framed=False)
        if self._complete():
            return self._guidance("")
        camera = self._locate(frame)
        bearing = None if camera is None else float(camera.bearings)
        if not self._is_new(frame, bearing):
            self._alike += 1
            return self._guidance(self._way_from(bearing))
        if self._is_round() and self._one_more and camera is not None and self._off_level < HEIGHT_PATIENCE:
            self._off_level += 1
            if height := height_advice(self._elevation + self._one_more.rise - float(camera.elevations)):
                return self._guidance(f"This is the spot. Now {height}.")
        asked = min(SHARP, max((one.sharpness for one in self._taken), default=1) - PATIENCE)
        if frame.sharpness < max(asked - PATIENCE * self._blurred, LEAST_SHARPNESS):
            self._blurred += 1
            return self._guidance("Hold still a moment. If it stays blurred, add light.")
        return self._take(frame, bearing)

    def add(self, photo: Prediction) -> Guidance:
        """A photo that the player took by hand. It counts if it shows the tree."""
        self._place()
        if tree_score(photo) < CONVINCING_IN_3D:
            return self._guidance("That photo shows no Kunugi. Point the camera at the tree.", framed=False)
        camera = self._locate(photo)
        return self._take(photo, None if camera is None else float(camera.bearings))

    def _take(self, frame: Prediction, bearing: float | None) -> Guidance:
        self._alike = self._blurred = 0
        self._one_more = None
        self._taken.append(frame)
        if bearing is None:
            self._unplaced = True
        else:
            self._bearings.append(bearing)
        return self._guidance(f"Taken. {ONE_MORE if all(self._sides()) else 'Walk on, slowly'}.", take=True)

    def _sides(self) -> list[bool]:
        if self._bearings:
            return coverage(self._bearings, len(self._taken))["sides"]
        return [side < min(len(self._taken), SIDES // 2) for side in range(SIDES)]  # a guess

    def _guidance(self, advice: str, framed: bool = True, take: bool = False) -> Guidance:
        count, sides = len(self._taken), self._sides()
        if self._complete():
            advice = "The round is complete." if all(sides) else f"{count} photos are enough for one round."
        return Guidance(advice, framed, sides, take, self._complete())

    def _place(self) -> None:
        """Reconstruct the photos, if one of them has no bearing yet."""
        if not self._unplaced or len(self._taken) < 3:
            return
        self._unplaced, scene = False, reconstruct(self._taken)
        if len(scene.predictions) >= 3 and np.median(scene.fits) >= LEAST_FIT:
            cameras = scene.cameras[
                [scene.predictions.index(one) for one in self._taken if one in scene.predictions]
            ]
            self._scene, self._bearings, self._elevation = (
                scene,
                cameras.bearings.tolist(),
                float(cameras.elevations[-1]),
            )

    def _locate(self, frame: Prediction) -> Cameras | None:
        if not self._scene:
            return None
        found = PnP(self._scene.tracks, frame).best(float(np.median(self._scene.cameras.focals)))
        return found[0] if found and found[1] >= LEAST_EXPLAINED else None

    def _gaps(self) -> tuple[Array, Array]:
        """The bearing at which each gap between photos starts, and its width."""
        starts = np.sort(self._bearings)
        return starts, np.diff(np.r_[starts, starts[:1] + 360])

    def _is_round(self) -> bool:
        return len(self._bearings) >= SIDES and bool(self._gaps()[1].max() <= WIDEST_GAP)

    def _complete(self) -> bool:
        """It ends at `MOST_PHOTOS`, even if it never learnt where it was."""
        return (self._is_round() and not self._one_more) or len(self._taken) >= MOST_PHOTOS

    def _wanted(self) -> tuple[Array, Array]:
        """The middle and the reach, in degrees, of each stretch from which a photo is still wanted."""
        if self._is_round() and self._one_more:
            return np.array([self._bearings[-1] + self._one_more.turn]), np.array([ON_THE_SPOT])
        starts, widths = self._gaps()
        wide = widths > (WIDEST_GAP if widths.max() > WIDEST_GAP else 360 / SIDES)
        return (starts + widths / 2)[wide], (widths / 2 - np.minimum(STEP, OFF_CENTRE * widths))[wide]

    def _is_new(self, frame: Prediction, bearing: float | None) -> bool:
        if bearing is None:
            allowed = min(SAME_LAYOUT + LENIENCE * self._alike, MOST_ALIKE)
            return all(Cues.of(frame).similarity(Cues.of(other)) < allowed for other in self._taken)
        middles, reaches = self._wanted()
        return bool((np.abs(_turn(middles - bearing)) <= reaches).any())

    def _way_from(self, bearing: float | None) -> str:
        covered = all(self._sides())
        if bearing is None:
            return f"{ONE_MORE}." if covered else "Walk slowly round the tree."
        middles, reaches = self._wanted()
        turns = _turn(middles - bearing)
        # Bearings grow to the photographer's right.
        way = "right" if turns[(np.abs(turns) - reaches).argmin()] > 0 else "left"
        return f"{ONE_MORE}: step to your {way}." if covered else f"Walk on to your {way}."


def _turn(degrees: Array) -> Array:
    return (degrees + 180) % 360 - 180

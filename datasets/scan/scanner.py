"""Learn a box from flat photos of its pieces, named by kind."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

import cv2
import numpy as np

from ...vision.inputs.paths import PHOTO_SUFFIXES, Inputs, files_in, is_media, load_inputs, readable
from ...vision.inputs.photo import LONG_SIDE, Photo
from .box_format import MAX_PIECES, MAX_SHEETS, PREVIEW, BoxError, BoxFile, Entry, Kind, Piece
from .cutouts import ADVICE, ZOOM, Cutout, find_cutouts
from .finish import edge_colour, is_bare
from .joints import Joints, find_joints
from .masks import Mask, depth_in, filled, hull_of, largest_part, length_of
from .notches import Slot, common_width, find_slots, of_width
from .touching import may_be_several

KINDS: tuple[Kind, ...] = get_args(Kind)
SLOTTED = ("trunk", "twig", "leaf")
MAX_PHOTOS = 40  # of one box; six are enough
SLOT_WIDTH = 3.0  # mm, the wood's thickness: the only ruler in a photo
BLUR = 0.5 * ZOOM  # pixels of a slot that blur gives to the wood
# The least, the likeliest and the greatest length in mm of a kind's median piece, for a tree that
# stands on a table. A scale that gives another length was misread, or taken from a photo at another height.
LENGTHS = {
    "trunk": (90, 190, 400),
    "twig": (40, 100, 220),
    "leaf": (18, 45, 100),
    "lantern": (22, 42, 75),
    "nest": (18, 36, 65),
    "shimenawa": (55, 110, 200),
}
CLOSER = "Take the photo again from closer and straight above."
TWIGS, TWIGS_BY_SIZE = 15, (5, 5, 3, 2)
WIDEST_EDGE = 2.0  # mm of a cut edge that a camera sees from the side
PICTURE_PIXELS_PER_MM, PICTURE_MARGIN = 6.0, 20  # the margin is in pixels


@dataclass(frozen=True)
class Scan:
    box: BoxFile
    pieces: list[Piece]
    photos: dict[str, str]  # each piece's photo, by the piece's name
    doubted: set[str]
    warnings: list[str]


@dataclass(frozen=True, eq=False)
class _Segmented:
    """One photo, with the cut-outs and slots that were found in it."""

    kind: Kind
    photo: Photo
    cutouts: list[Cutout]
    slots: list[list[Slot]]
    slot_width: float | None

    @property
    def side(self) -> int:
        return max(self.photo.pixels.shape) * ZOOM

    @property
    def median_length(self) -> float:
        return float(np.median([cutout.length for cutout in self.cutouts]))

    def is_plausible(self, scale: float) -> bool:
        least, _, greatest = LENGTHS[self.kind]
        return least <= self.median_length / scale <= greatest

    @property
    def own_scale(self) -> float | None:
        """The scale in pixels a millimetre that the slots' width gives, if it is plausible."""
        scale = self.slot_width and (self.slot_width + BLUR) / SLOT_WIDTH
        return scale if scale and self.is_plausible(scale) else None


@dataclass(frozen=True, eq=False)
class _Measured:
    source: _Segmented
    cutout: Cutout
    mask: Mask
    joints: Joints
    scale: float
    doubt: str


def kind_named(name: str) -> Kind | None:
    """Return the kind that a photo's name starts with, as in `Twigs (2).JPG`."""
    word = re.split("[^a-z]", name.strip().casefold().replace("leaves", "leaf"))[0].removesuffix("s")
    return next((kind for kind in KINDS if kind == word), None)


def scan_folder(folder: Path) -> Scan:
    """Cut out and measure the pieces in a folder's photos. Raises `BoxError` or `InputError`."""
    segmented, warnings = _segment_folder(folder)
    if sum(len(source.cutouts) for source in segmented) > MAX_PIECES:
        raise BoxError(f"The photos show more than {MAX_PIECES} pieces. Photograph each shape once.")
    found = []
    for source in segmented:
        scale = source.own_scale or _borrowed_scale(source, segmented)
        if scale is None:
            scale = source.median_length / LENGTHS[source.kind][1]
            warnings.append(
                f"{source.photo.name} gives no scale, so its pieces have a typical size. "
                "Measure them, and correct length_mm in the box file."
            )
        found += [_measure(source, *piece, scale) for piece in zip(source.cutouts, source.slots, strict=True)]
    pieces, photos, doubted = [], {}, set()
    for kind in KINDS:
        family = [one for one in found if one.source.kind == kind]
        # The tallest sheet of a trunk comes first, and the smallest piece of any other kind.
        family.sort(key=lambda one: one.cutout.length / one.scale, reverse=kind == "trunk")
        if kind == "trunk" and len(family) > MAX_SHEETS:
            warnings.append(
                f"A trunk has at most {MAX_SHEETS} sheets. The tallest of {len(family)} are kept."
            )
            family = family[:MAX_SHEETS]
        if not family:
            warnings.append(f"No {kind} was scanned, so an invented one stands in. Add {kind}.jpg.")
        for number, one in enumerate(family):
            name = f"{kind}-{number + 1}"
            pieces.append(_upright(one, name, twig_counts(len(family))[number] if kind == "twig" else 1))
            photos[name] = one.source.photo.name
            if one.doubt:
                doubted.add(name)
                warnings.append(f"{name} in {photos[name]} {one.doubt}")
    box = BoxFile(
        thickness_mm=SLOT_WIDTH,
        edge_colour=edge_colour([(one.cutout, one.mask) for one in found]),
        bare=is_bare(pieces),
        pieces=tuple(piece.entry for piece in pieces),
    )
    return Scan(box, pieces, photos, doubted, warnings)


def twig_counts(shapes: int) -> tuple[int, ...]:
    """Return how many the box holds of each shape of twig, from the smallest."""
    if shapes == len(TWIGS_BY_SIZE):
        return TWIGS_BY_SIZE
    return tuple(max(1, len(share)) for share in np.array_split(range(TWIGS), shapes))


def _segment_folder(folder: Path) -> tuple[list[_Segmented], list[str]]:
    if not folder.is_dir():
        raise BoxError(f"There is no folder {folder}. Name the folder that holds the photos of the pieces.")
    naming = f"Name each photo by its kind, as in twig.jpg or twig-2.jpg. The kinds are {', '.join(KINDS)}."
    files = [file for file in files_in(folder) if is_media(file) and file.name != PREVIEW]
    usable = [file for file in files if file.suffix.lower() in PHOTO_SUFFIXES and kind_named(file.name)]
    stems = {file.stem for file in usable}  # a Live Photo's clip or a raw file has its photo's name
    warnings = [
        f"{readable(file.name)} is left out. " + ("Save it as JPEG." if kind_named(file.name) else naming)
        for file in files
        if file.stem not in stems
    ]
    if not usable:
        raise BoxError(f"No photo of pieces in {folder}. Use JPEG, HEIC or PNG. {naming}")
    if len(usable) > MAX_PHOTOS:
        raise BoxError(f"That is {len(usable)} photos, and the limit is {MAX_PHOTOS}. One a kind is enough.")
    photos, unread = load_inputs(Inputs(tuple(usable), ()))
    segmented, failures = [], []
    for photo in photos:
        try:
            segmented.append(_segment(photo, warnings))
        except BoxError as error:
            failures.append(f"{photo.name}: {error}")
    if not segmented:
        raise BoxError("\n".join([*failures, *unread]))
    return segmented, [*warnings, *unread, *(f"Left out: {failure}" for failure in failures)]


def _segment(photo: Photo, warnings: list[str]) -> _Segmented:
    kind = kind_named(photo.name)
    assert kind
    cutouts, cut_off = find_cutouts(photo.pixels)
    shaped = [find_slots(cutout) if kind in SLOTTED else [] for cutout in cutouts]
    width = common_width([found[:1] for found in shaped] if kind == "leaf" else shaped)
    slots = {
        cutout: of_width(found, width) if width else [] for cutout, found in zip(cutouts, shaped, strict=True)
    }
    if kind == "twig":
        slots = {cutout: found for cutout, found in slots.items() if found}
    if len(slots) < len(cutouts):
        problem = f"{len(cutouts) - len(slots)} of the {len(cutouts)} things"
        advice = f"The background may be too busy, or the twigs too far away. {ADVICE} {CLOSER}"
        if len(slots) < len(cutouts) / 2:
            raise BoxError(f"No slot shows in {problem} that stand out. {advice}")
        warnings.append(f"Left out: {problem} in {photo.name}, where no slot shows. {advice}")
    if cut_off:
        warnings.append(
            f"Something runs off the edge of {photo.name}, and is left out. "
            "If it is a piece, step back until there is surface all round it."
        )
    return _Segmented(kind, photo, list(slots), list(slots.values()), width)


def _borrowed_scale(source: _Segmented, segmented: list[_Segmented]) -> float | None:
    """Take the scale of another photo that has slots, assuming that both were taken from one height.

    People come closer for smaller pieces, so the photo whose pieces are most alike in size is tried first.
    """
    alike = sorted(segmented, key=lambda other: abs(np.log(LENGTHS[other.kind][1] / LENGTHS[source.kind][1])))
    scales = (other.own_scale * source.side / other.side for other in alike if other.own_scale)
    return next(filter(source.is_plausible, scales), None)


def _measure(source: _Segmented, cutout: Cutout, slots: list[Slot], scale: float) -> _Measured:
    mask = cutout.face(0.35)
    if depth_in(~mask)[cutout.mask].max() > WIDEST_EDGE * scale:
        mask = cutout.mask  # what is dark here is no edge, but a part of the piece
    if source.kind == "nest":
        mask = filled(mask)  # eggs may have the surface's colour
    joints = find_joints(source.kind, mask, slots, scale)
    if may_be_several(source.kind, mask, slots, joints.up, scale):
        doubt = "may be several pieces that touch. If so, move them apart and take the photo again."
    elif cutout.faint:
        doubt = f"hardly stands out from the background, and may have lost parts. {ADVICE}"
    else:
        doubt = joints.doubt and f"{joints.doubt}. {CLOSER} You can also correct the box file."
    cleared = mask.astype(np.uint8)
    for slot in joints.notches:
        corners = np.array([-0.5j, 0.5j, 0.5j, -0.5j]) * slot.width + np.array([0, 0, 1, 1]) * slot.depth
        corners = slot.bottom + slot.opening * corners
        if slot.width:
            cv2.fillPoly(cleared, [np.c_[corners.real, corners.imag].round().astype(np.int32)], (0,))
    return _Measured(source, cutout, largest_part(cleared > 0), joints, scale, doubt)


def _upright(found: _Measured, name: str, count: int) -> Piece:
    """Rotate a piece upright, and crop it to a picture of its own."""
    joints, length = found.joints, length_of(found.mask)
    zoom = min(PICTURE_PIXELS_PER_MM / found.scale, (LONG_SIDE - 3 * PICTURE_MARGIN) / length)
    turn = -1j / joints.up * zoom
    hull = hull_of(found.mask) * turn
    shift = complex(PICTURE_MARGIN - hull.real.min(), PICTURE_MARGIN - hull.imag.min())
    size = [round(np.ptp(axis)) + 2 * PICTURE_MARGIN for axis in (hull.real, hull.imag)]
    matrix = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
    picture = cv2.warpAffine(found.cutout.pixels, matrix, size, borderMode=cv2.BORDER_REPLICATE)
    mask = largest_part(cv2.warpAffine(found.mask.astype(np.uint8) * 255, matrix, size) > 127)

    def moved(point: complex) -> tuple[float, float]:
        point = point * turn + shift
        return round(np.clip(point.real, 0, size[0]), 1), round(np.clip(point.imag, 0, size[1]), 1)

    entry = Entry(
        name=name,
        kind=found.source.kind,
        length_mm=round(float(np.clip(length / found.scale, 5, 600)), 1),
        count=count,
        notches=tuple(
            (*moved(slot.bottom), round(-np.angle(slot.opening * turn, deg=True)) % 360)
            for slot in joints.notches
        ),
        rests=tuple(moved(rest) for rest in joints.rests),
        foot=None if joints.foot is None else moved(joints.foot),
    )
    return Piece(entry, np.asarray(picture, np.uint8), mask)

"""Segment flat pieces from the plain surface that they lie on, and from their own shadows."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from .box_format import BoxError
from .masks import Mask, closed, depth_in, filled, largest_part, length_of, parts, shrunk

Colours = NDArray[np.float32]

COARSE_SIDE = 120  # pixels across at which the surface's colour and light are mapped
SAME_SURFACE = 0.06  # the share by which a plain surface's colour varies from patch to patch
# A shadow keeps the surface's hue and at least this share of its brightness. On a grey or white surface,
# hue cannot tell a dark piece from a shadow, so less is put down to shadow there.
DEEPEST_SHADOW, DEEPEST_GREY_SHADOW = 0.33, 0.45
LEAST_CONTRAST = 11.0  # levels of 255 by which a piece differs from the surface; JPEG alone makes 5
GRAIN_MARGIN = 4.0  # times the surface's own usual variation, for the same purpose
BUSY_CONTRAST = 60.0  # a surface that varies enough to need more than this would swallow most pieces
LEAST_SURFACE = 0.3  # the share of a photo that the surface must fill
MAX_PIECES = 40  # in one photo; the game has at most 15 of a kind
MAX_SPECKS = 60  # marks too small for a piece; more are a pattern
MAX_AT_EDGE = 6  # things that run off the photo; more are a pattern too
STAIN, FAINT = 1.4, 2.0  # times the least contrast: what a stain stays under, and a piece that may lose parts
SPECK, SMALLEST = 0.005, 0.014  # the square root of a mark's and a piece's least area, in long sides
CRUMB_SHARE = 0.06  # of the largest piece's area; the sizes of one kind differ by less
ZOOM = 2  # a cut-out is enlarged, to place its edges between the photo's pixels
ADVICE = "Lay the pieces apart on a plain, matt surface of a colour that they lack, such as a blue cloth."


@dataclass(frozen=True, eq=False)
class Cutout:
    """One piece as it lies, enlarged by ZOOM, with some surface round it."""

    pixels: NDArray[np.uint8]
    mask: Mask  # with its cut edges, where the camera sees them
    contrast: Colours  # how far each pixel is from being surface or shadow
    faint: bool

    @cached_property
    def length(self) -> float:
        return length_of(self.mask)

    @cached_property
    def likeness(self) -> Colours:
        """How like the piece's face each pixel is: about 1 on it, less on burnt edges and tinted shadows."""
        brightness = self.pixels.astype(np.float32) @ np.ones(3, np.float32)
        # A dark print may have a margin of pale wood, and it is the margin that an edge lies beside.
        reach = 3 * ZOOM
        palest = cv2.dilate(brightness * shrunk(self.mask, ZOOM), np.ones((2 * reach + 1,) * 2))
        margin = np.median(palest[self.mask & ~shrunk(self.mask, reach)])
        face = max(float(np.median(brightness[self.mask])), 0.85 * float(margin), 1)
        return np.minimum(brightness / face, self.contrast / float(np.median(self.contrast[self.mask])))

    def face(self, strictness: float) -> Mask:
        """Return the mask without the pixels whose `likeness` is under `strictness`, from 0 to 1."""
        line = max(1.2 * ZOOM, 0.004 * self.length)  # half the width of an engraved line, which is face too
        face = self.mask & closed(self.mask & (self.likeness > strictness), line)
        return filled(face) & self.mask if face.any() else self.mask


def find_cutouts(pixels: NDArray[np.uint8]) -> tuple[list[Cutout], int]:
    """Return the whole pieces in a photo, and how many things run off it. Raises `BoxError`."""
    side = max(pixels.shape)
    photo = np.asarray(cv2.GaussianBlur(pixels.astype(np.float32), (0, 0), 0.8), np.float32)
    contrast, least = _contrast(photo)
    standing_out = cv2.morphologyEx((contrast > least).astype(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2))) > 0
    labels, areas = parts(standing_out)
    large = areas > (SMALLEST * side) ** 2
    at_edge = np.isin(np.arange(len(areas)), np.r_[labels[1], labels[-2], labels[:, 1], labels[:, -2]])
    specks = (areas > (SPECK * side) ** 2) & ~large
    if (
        least > BUSY_CONTRAST
        or standing_out.mean() > 1 - LEAST_SURFACE
        or large.sum() > MAX_PIECES
        or specks.sum() > MAX_SPECKS
        or (large & at_edge).sum() > MAX_AT_EDGE
    ):
        raise BoxError(f"The background is too busy, or there are more than {MAX_PIECES} pieces. {ADVICE}")
    places = ndimage.find_objects(labels)
    whole = [
        int(number)
        for number in np.flatnonzero(large & ~at_edge)
        if np.percentile(contrast[places[number - 1]][labels[places[number - 1]] == number], 75)
        > STAIN * least
    ]
    if not whole and (large & at_edge).any():
        raise BoxError(
            "Whatever stands out runs off the photo, or the background is too busy. "
            f"Step back until there is surface all round each piece. {ADVICE}"
        )
    if not whole:
        raise BoxError(f"No piece stands out from the background. {ADVICE}")
    # What lies inside a piece is its art, set off by a ring of the surface's colour.
    windows = {number: labels[places[number - 1]] for number in whole}
    art = {
        inner
        for outer, near in windows.items()
        for inner in np.unique(near[filled(near == outer)])
        if inner != outer
    }
    cutouts = [
        _cut(pixels, contrast, least, labels, number, places[number - 1])
        for number in whole
        if number not in art and areas[number] > CRUMB_SHARE * areas[whole].max()
    ]
    return cutouts, int((large & at_edge).sum())


def _cut(
    pixels: NDArray[np.uint8],
    contrast: Colours,
    least: float,
    labels: NDArray[np.int32],
    number: int,
    place: tuple[slice, slice],
) -> Cutout:
    margin = 8 + max(span.stop - span.start for span in place) // 10
    window = tuple(slice(max(span.start - margin, 0), span.stop + margin) for span in place)

    def zoomed(image: NDArray[np.generic]) -> NDArray[np.generic]:
        return cv2.resize(np.ascontiguousarray(image), None, fx=ZOOM, fy=ZOOM, interpolation=cv2.INTER_LINEAR)

    own = filled(zoomed((labels[window] == number).astype(np.float32)).astype(np.float32) > 0.2)
    contrast = zoomed(contrast[window]).astype(np.float32)
    rough = own & (contrast > least)
    # Blur spreads a vivid piece's colour beyond its edge, which lies where half the contrast is reached.
    reach = 2 * ZOOM
    nearby = cv2.dilate(contrast, np.ones((2 * reach + 1,) * 2))
    halo = (depth_in(rough) <= reach) & (contrast < np.minimum(nearby / 2, 3 * least))
    mask = largest_part(rough & ~halo)
    if mask.sum() < 0.9 * (rough & ~halo).sum() or not mask.any():
        mask = largest_part(rough)
    # A hole is the surface showing through, unless it is small or thin: then it is art of a like colour.
    solid = filled(mask)
    holes, _ = parts(solid & ~mask)
    wide = shrunk(solid & ~mask & (contrast < least), max(2 * ZOOM, 0.015 * length_of(mask)))
    mask = solid & ~np.isin(holes, np.unique(holes[wide]))
    faint = bool(np.median(contrast[mask]) < FAINT * least)
    return Cutout(zoomed(pixels[window]).astype(np.uint8), mask, contrast, faint)


def _colour_distance(
    photo: Colours, surface: Colours, darkest: float, brightest: float
) -> tuple[Colours, Colours]:
    """Return each pixel's colour distance from the surface at any gain in a range, and its own gain."""
    gain = np.einsum("...c,...c", photo, surface) / (np.einsum("...c,...c", surface, surface) + 1)
    rest = photo - gain.clip(darkest, brightest)[..., None] * surface
    return np.sqrt(np.einsum("...c,...c", rest, rest)), gain


def _contrast(photo: Colours) -> tuple[Colours, float]:
    """Return each pixel's distance from surface or shadow, and the threshold above which it is a piece."""
    height, width = photo.shape[:2]
    coarse_size = [max(8, round(COARSE_SIDE * side / max(height, width))) for side in (width, height)]
    coarse, plain = _surface(np.asarray(cv2.resize(photo, coarse_size, interpolation=cv2.INTER_AREA)))
    surface = np.asarray(cv2.resize(coarse, (width, height)), np.float32)
    probes = (
        cv2.resize(plain.astype(np.uint8), (width, height), interpolation=cv2.INTER_NEAREST)[::5, ::5] > 0
    )
    grain, gain = _colour_distance(photo[::5, ::5][probes], surface[::5, ::5][probes], 0, np.inf)
    mottle = float(np.percentile(np.abs(gain - 1), 75))
    usual = np.median(coarse[plain], axis=0)
    saturation = np.ptp(usual) / (usual.max() + 1)
    darkest = float(np.interp(saturation, [0.1, 0.4], [DEEPEST_GREY_SHADOW, DEEPEST_SHADOW]))
    contrast, _ = _colour_distance(photo, surface, darkest, 1.1 + GRAIN_MARGIN * mottle)
    return contrast, max(LEAST_CONTRAST, GRAIN_MARGIN * float(np.median(grain)))


def _surface(coarse: Colours) -> tuple[Colours, Mask]:
    """Estimate the empty surface (the background model), and return it with where it shows."""
    height, width = coarse.shape[:2]
    y, x = np.mgrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
    logs = np.log(coarse + 12)  # light multiplies; the offset keeps the noise of black small

    def difference(one: Colours, other: Colours) -> Colours:
        change = one - other
        light = change.mean(axis=-1, keepdims=True)
        return np.linalg.norm(change - 0.8 * light, axis=-1)  # brightness counts for a fifth

    # The surface has the commonest colour away from the rim, where a table may show round a sheet of paper.
    middle = logs[np.maximum(np.abs(x), np.abs(y)) < 0.85]
    middle = middle[:: max(1, len(middle) // 400)]
    commonest = middle[(difference(middle[:, None], middle[None]) < 2 * SAME_SURFACE).sum(axis=1).argmax()]
    plain = difference(logs, commonest) < 2.5 * SAME_SURFACE
    terms = np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=-1)
    for _ in range(4):
        trend = (terms @ np.linalg.lstsq(terms[plain], logs[plain])[0]).astype(np.float32)
        error = difference(logs, trend)
        plain = error <= max(SAME_SURFACE, 2.5 * float(np.median(error[plain])))
    # Light that the trend cannot follow, such as the soft shadow of the phone, is tracked step by step.
    for _ in range(6):
        weight = plain.astype(np.float32)
        spread = cv2.GaussianBlur(np.dstack([(logs - trend) * weight[..., None], weight]), (0, 0), 3)
        local = trend + spread[..., :3] / (spread[..., 3:] + 1e-3)
        error = difference(logs, local)
        plain = error <= max(SAME_SURFACE, 2.5 * float(np.median(error[plain])))
    return (np.exp(local.clip(0, 6)) - 12).clip(1, 255).astype(np.float32), plain

"""Morphology and contours of binary masks. A point is a complex number, x + iy, in pixels with y down."""

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

Mask = NDArray[np.bool_]
Points = NDArray[np.complex128]


def parts(mask: Mask) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Label the connected components from 1, and return their areas too, with 0 for the background."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8), connectivity=4)
    areas = stats[:, cv2.CC_STAT_AREA].astype(np.int32)
    areas[0] = 0
    return np.asarray(labels, np.int32), areas


def largest_part(mask: Mask) -> Mask:
    labels, areas = parts(mask)
    return mask & (labels == areas.argmax())


def depth_in(mask: Mask) -> NDArray[np.float32]:
    """Return the distance transform: each pixel's distance to the nearest one outside the mask."""
    return np.asarray(cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, 5), np.float32)


def closed(mask: Mask, radius: float) -> Mask:
    """Close the gaps that are too narrow for a disc (morphological closing)."""
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(radius) + 1,) * 2)
    return cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_CLOSE, disc) > 0


def shrunk(mask: Mask, radius: float) -> Mask:
    return depth_in(mask) > radius


def borders(mask: Mask, holes: bool = True) -> list[NDArray[np.int32]]:
    """Return (n, 2) contours of the outline and each hole, widest first, with the wood on their left."""
    mode = cv2.RETR_CCOMP if holes else cv2.RETR_EXTERNAL
    found, _ = cv2.findContours(mask.astype(np.uint8), mode, cv2.CHAIN_APPROX_NONE)
    return [np.asarray(ring[:, 0], np.int32) for ring in sorted(found, key=cv2.contourArea, reverse=True)]


def filled(mask: Mask) -> Mask:
    """Return the widest component of a mask, with its holes filled."""
    solid = np.zeros(mask.shape, np.uint8)
    cv2.drawContours(solid, borders(mask, holes=False)[:1], -1, (1,), cv2.FILLED)
    return solid > 0


def traced(border: NDArray[np.int32], smoothing: float = 1.5) -> Points:
    """Smooth a contour, and resample it at one point for each pixel of its length."""
    x, y = ndimage.gaussian_filter1d(border.astype(float), smoothing, axis=0, mode="wrap").T
    ring = np.r_[x + 1j * y, x[0] + 1j * y[0]]
    along = np.r_[0, np.cumsum(np.abs(np.diff(ring)))]
    return np.asarray(np.interp(np.arange(0, max(along[-1], 3)), along, ring), np.complex128)


def outward(ring: Points) -> Points:
    """Return the outward normal at each point of a contour."""
    return np.exp(1j * np.angle(np.roll(ring, -2) - np.roll(ring, 2))) * 1j


def hull_of(mask: Mask, tolerance: float = 0.5) -> Points:
    hull = cv2.approxPolyDP(cv2.convexHull(np.vstack(borders(mask, holes=False))), tolerance, True)
    return hull[:, 0] @ np.array([1, 1j])


def length_of(mask: Mask) -> float:
    """Return the distance between a mask's two furthest points."""
    hull = hull_of(mask)
    return float(np.abs(hull[:, None] - hull).max()) + 1


def centre_of(mask: Mask) -> complex:
    moments = cv2.moments(mask.astype(np.uint8), binaryImage=True)
    return complex(moments["m10"], moments["m01"]) / moments["m00"]


def sampled(image: NDArray[np.generic], points: Points) -> NDArray[np.float64]:
    """Sample an image at points, with 0 outside it."""
    return ndimage.map_coordinates(image, [points.imag, points.real], np.float64, order=1)

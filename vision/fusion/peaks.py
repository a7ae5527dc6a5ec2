"""Places in 3D where the photos' heat for one class adds up, as in VoxelPose.

The volume is sampled only along the rays of detections, but any heat counts, however faint.
"""

import numpy as np

from ..detection import layout as at
from ..detection.prediction import Array
from .views import SPAN, Views, squared

DEPTHS = np.arange(-3.6, 3.6, 0.07, dtype="f4")  # along a ray, from the crown's middle
MOST_CASTING = 8  # views that cast rays; all of them add heat
# By class: the pixels by which a vote usually misses, and how many peaks are kept.
REACHES = np.array([7, 5, 5, 5, 7, 0, 4, 4, 4, 5, 0, 0, 4], "f4")
MOST_PEAKS = np.array([36, 22, 22, 18, 26, 0, 34, 22, 22, 44, 0, 0, 8])
POWER = 0.6  # under 1, so that faint heat in many views outweighs strong heat in one
BEST_VIEW_SHARE = 0.5  # of its heat that the best view counts for, since one view proves little
USED_UP = 0.65  # the share of the heat that a peak takes from others on its rays
FAINTEST = 0.1
DEPTH_SPREAD = 6.0  # breaks ties towards the crown, for what one view alone shows


def peaks_of(views: Views, label: int) -> tuple[Array, Array]:
    """(peaks, 3) places and their strengths, by matching pursuit: each leaves less heat for the next."""
    casting = np.unique(np.linspace(0, len(views), MOST_CASTING, endpoint=False).astype(int))
    rays = np.vstack(
        [np.insert(views.peaks[v][views.peaks[v][:, 0] == label, 1:], 0, v, axis=1) for v in casting]
    ).astype("f4")
    if not len(rays):
        return np.zeros((0, 3), "f4"), np.zeros(0, "f4")
    own = rays[:, :1].astype(int)
    places = views.unproject(own, rays[:, None, 1:], views.crown_depths[own] + DEPTHS).reshape(-1, 3)
    positions, reach = views.project(places)[0], REACHES[label]
    heat, votes = views.pick(views.cells(positions), label, at.CENTRE if label < at.TRUNK else at.POINT)
    heat = heat**POWER / (1 + squared(votes - positions) / (2 * reach**2))
    heat *= np.tile(1 / (1 + (DEPTHS / DEPTH_SPREAD) ** 2), len(rays))
    total = heat.sum(axis=0).reshape(len(rays), -1)
    on_top = np.pad((total[:, 1:-1] >= total[:, :-2]) & (total[:, 1:-1] > total[:, 2:]), ((0, 0), (1, 1)))
    kept = np.flatnonzero(on_top)
    places, heat, across, down = places[kept], heat[:, kept], votes[:, kept, 0], votes[:, kept, 1]
    found, strengths = list[Array](), list[float]()
    while len(found) < MOST_PEAKS[label] and len(kept):
        worth = heat.sum(axis=0) - (1 - BEST_VIEW_SHARE) * heat.max(axis=0)
        if worth[best := worth.argmax()] < FAINTEST:
            break
        found.append(places[best])
        strengths.append(worth[best])
        apart = (across - across[:, best, None]) ** 2 + (down - down[:, best, None]) ** 2
        heat *= 1 - USED_UP / (1 + (apart / (2 * reach**2)) ** 2)
        heat[:, squared(places - places[best]) < (1.5 * reach / SPAN) ** 2] = 0
    return np.reshape(found, (-1, 3)), np.array(strengths, "f4")

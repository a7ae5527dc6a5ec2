"""A game from the table as one tree of a data set."""

from pathlib import Path

from ...datasets.labels.proposals import labels_of_view
from ...datasets.labels.sidecar import read_labels, write_labels
from ...system.files import write_whole
from ...vision.reading import Reading
from ..server.app import Refused
from .game import StoredGame
from .store import Store


def add_to_data_set(store: Store, game: StoredGame, reading: Reading, data_set: Path) -> int:
    """Copies the photos with the corrected tree as their labels, and returns how many there are.

    The players checked the tree, not the boxes, so the photos are not confirmed. Labels that
    someone has worked on since an earlier copy stay as they are.
    """
    if not reading.views:
        raise Refused("This tree was not read from photos, so there is nothing to train on.")
    folder = data_set / f"{game.created:%Y-%m-%d}-{game.id[:6]}"
    folder.mkdir(parents=True, exist_ok=True)
    for view in reading.views:
        photo = folder / f"{game.photos[view.photo].id[:6]}.jpg"
        write_whole(photo, store.photo_file(game, game.photos[view.photo].id).read_bytes())
        earlier = read_labels(photo)
        if not earlier or not earlier.touched:
            write_labels(photo, labels_of_view(view, reading))
    return len(reading.views)

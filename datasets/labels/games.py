"""A game that the players have checked, as one labelled tree: no drawing is needed."""

import hashlib
import re
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

from ...reports.result import Scored
from ...scoring import Result, score
from ...scoring.doubts import Doubt, counts_in
from ...scoring.file import dump_tree
from ...scoring.pieces import plural
from ...system.files import write_whole
from ...vision.inputs.images import load_photo
from ...vision.inputs.jpeg import jpeg_of
from ...vision.reading import Reading
from .backups import back_up
from .proposals import earlier_names, labels_of_view, renamed
from .sidecar import TRUTH, GameDoubts, LabelError, label_file, labels_of_tree, write_labels

LEAST_DOUBT = 0.1  # what is less likely than this to be wrong is taught as it was read
_COPY = re.compile(r"[0-9a-f]{6}\.jpg")  # a game's photo, as against one that the user put beside them


def add_game(scored: Scored, data_set: Path, name: str | None = None) -> tuple[Path, str]:
    """Adds a game to `data_set`, or brings its earlier copy up to date. Raises `LabelError`.

    Returns its folder, which is called `name` if it is new, and says what was and was not copied.
    """
    if not scored.reading or not scored.reading.views:
        raise LabelError("This tree was not read from photos, so there is nothing to train on.")
    result, views = scored.score, scored.reading.views
    reading = Reading(result.tree, views, doubts=result.doubts)
    jpegs = [_jpeg(scored, view.photo) for view in views]
    new = data_set / (name or f"{scored.played or datetime.now():%Y-%m-%d}-{_digest(jpegs[0])}")
    folder, photos = _places(jpegs, new)
    overruled = _overruled(scored)
    doubts = _doubts(result, overruled, {piece for view in views for piece in view.marks})
    proposed = {
        photo: labels_of_view(view, reading, doubts.pieces).model_copy(update={"game": doubts})
        for photo, view in zip(photos, views, strict=True)
    }
    stored = labels_of_tree(folder)
    dropped = [
        photo
        for photo in stored
        if photo not in proposed and _COPY.fullmatch(photo.name) and not stored[photo].touched
    ]
    kept = {photo: one for photo, one in stored.items() if one.touched or photo not in (*proposed, *dropped)}
    names = earlier_names(stored, proposed) if kept else {}
    labels = {photo: renamed(one, names) for photo, one in proposed.items() if photo not in kept}
    changed = [photo for photo in labels if labels[photo] != stored.get(photo)]

    truth = None if overruled else dump_tree(result.tree).encode()
    if (file := folder / TRUTH).is_file() and file.read_bytes() != truth:
        back_up(data_set, [file])
        file.unlink()
    folder.mkdir(parents=True, exist_ok=True)
    for photo, jpeg in zip(photos, jpegs, strict=True):
        if not photo.exists():
            write_whole(photo, jpeg)
    for photo in changed:
        write_labels(photo, labels[photo])
    for photo in kept.keys() & proposed.keys():  # the cameras of one tree must come from one reading
        write_labels(photo, kept[photo].model_copy(update={"camera": proposed[photo].camera}))
    for photo in dropped:
        label_file(photo).unlink()
        photo.unlink(missing_ok=True)
    if truth:
        write_whole(file, truth)

    counts = {
        "Added {photos} with labels.": sum(photo not in stored for photo in changed),
        "Brought the labels of {photos} up to date.": sum(photo in stored for photo in changed),
        "Left {photos} unchanged.": len(labels) - len(changed),
        "Removed {photos} that the game no longer uses.": len(dropped),
        "Did not copy the game's labels over your own in {photos}.": len(kept.keys() & proposed.keys()),
        "Kept {photos} of your own that the game does not use.": len(kept.keys() - proposed.keys()),
        "Did not copy {photos} that the reading could not use.": len(scored.pictures or scored.photos)
        - len(views),
    }
    lines = [line.format(photos=_counted("photo", count)) for line, count in counts.items() if count]
    return folder, " ".join([*lines, *_caveats(doubts, overruled)])


def _jpeg(scored: Scored, photo: int) -> bytes:
    if photo >= len(scored.pictures or scored.photos):
        raise LabelError("This game was saved without its photos, so there is nothing to train on.")
    if not scored.pictures:
        return jpeg_of(scored.photos[photo].pixels)
    load_photo(scored.pictures[photo].jpeg, scored.pictures[photo].name)  # which refuses a damaged one
    return scored.pictures[photo].jpeg


def _digest(jpeg: bytes) -> str:
    return hashlib.sha256(jpeg).hexdigest()[:6]


def _places(jpegs: list[bytes], new: Path) -> tuple[Path, list[Path]]:
    """The game's folder and its photos' paths. An earlier copy is known by its photos."""
    sizes = set(map(len, jpegs))
    alike = [file for file in sorted(new.parent.glob("*/*.jpg")) if file.stat().st_size in sizes]
    copies = [file for file in alike if _COPY.fullmatch(file.name) and file.read_bytes() in jpegs]
    folder = copies[0].parent if copies and not new.exists() else new
    known = {file.read_bytes(): file for file in copies if file.parent == folder}
    return folder, [known.get(jpeg, folder / f"{_digest(jpeg)}.jpg") for jpeg in jpegs]


def _overruled(scored: Scored) -> dict[str, tuple[str, ...]]:
    """The conditions on which the players disagree with the tree as it stands, and the pieces they count."""
    game = scored.game
    cards = score(scored.tree, game.cards or None, None, game.house_rules).cards if scored.confirmed else ()
    return {
        verdict.text: verdict.pieces
        for card in cards
        for verdict in card.conditions
        if verdict.met is not None and scored.confirmed.get(verdict.id, verdict.met) != verdict.met
    }


def _doubts(result: Result, overruled: Mapping[str, tuple[str, ...]], placed: set[str]) -> GameDoubts:
    def odds(doubt: Doubt) -> float:
        return 1 / max(doubt.options[0].chance, 1e-6) - 1

    def is_open(doubt: Doubt) -> bool:
        wrong = odds(doubt)
        if doubt.is_of_presence and doubt.kind in counts_in(result.doubts):  # one comes only if another goes
            wrong *= sum(
                odds(other)
                for other in result.doubts
                if other.is_of_presence
                and other.kind == doubt.kind
                and other.options[0].present != doubt.options[0].present
            )
        return wrong / (1 + wrong) >= LEAST_DOUBT

    doubts = list(filter(is_open, result.doubts))
    disputed = {piece for pieces in overruled.values() for piece in pieces}
    missing = {piece.kind for piece in result.tree.pieces if piece.id not in placed or piece.id in disputed}
    return GameDoubts.model_validate(
        {
            "pieces": sorted(({one.piece for one in doubts if one.is_of_presence} | disputed) & placed),
            "supports": sorted({one.piece for one in doubts if one.topic == "support"} & placed),
            "unplaced": sorted(missing),
        }
    )


def _caveats(doubts: GameDoubts, overruled: Mapping[str, object]) -> list[str]:
    open_ = [
        *[_counted("piece", len(doubts.pieces))] * bool(doubts.pieces),
        *[f"the supports of {_counted('piece', len(doubts.supports))}"] * bool(doubts.supports),
        *(f"any {kind} that has no label" for kind in doubts.unplaced),
    ]
    lines = [f"Training leaves out what is in doubt: {', '.join(open_)}."] * bool(open_)
    return lines + [
        f"The tree disagrees with your verdict on '{text}', so no {TRUTH} is kept. Fix it, and add it again."
        for text in list(overruled)[:1]
    ]


def _counted(noun: str, count: int) -> str:
    return f"{count} {plural(noun, count)}"

"""A game as one labelled tree of a data set. Only what the players vouched for counts as true."""

import hashlib
import re
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

from ..datasets.labels.backups import back_up
from ..datasets.labels.proposals import earlier_names, labels_of_view, renamed
from ..datasets.labels.sidecar import TRUTH, GameChecks, LabelError, label_file, labels_of_tree, write_labels
from ..scoring import score
from ..scoring.doubts import Doubt, counts_in
from ..scoring.file import dump_tree
from ..scoring.pieces import IN_THE_BOX, KINDS, some
from ..system.files import write_whole
from ..vision.reading import Reading
from .game import PlayedGame

LEAST_DOUBT = 0.1  # a piece of a counted kind is taught if it is less likely than this to be wrong
_COPY = re.compile(r"[0-9a-f]{6}\.jpg")  # a game's photo, as against one that the user put beside them


def add_game(game: PlayedGame, data_set: Path, name: str | None = None) -> tuple[Path, str]:
    """Adds a game to `data_set`, or brings its earlier copy up to date. Raises `LabelError` or `Refused`.

    Returns its folder, which is called `name` if it is new, and says what was and was not copied.
    """
    if not (reading := game.reading()) or not reading.views:
        raise LabelError("This tree was not read from photos, so there is nothing to train on.")
    result, views = game.score(), reading.views
    reading = Reading(result.tree, views, doubts=result.doubts)
    for view in views:
        game.photos[view.photo].decoded()  # which refuses a damaged one
    jpegs = [game.photos[view.photo].jpeg() for view in views]
    new = data_set / (name or f"{game.setup.date or datetime.now():%Y-%m-%d}-{_digest(jpegs[0])}")
    folder, photos = _places(jpegs, new)
    overruled = _overruled(game)
    checks = _checks(game, overruled, {piece for view in views for piece in view.marks})
    proposed = {
        photo: labels_of_view(view, reading, checks.pieces).replace(game=checks)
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

    truth = dump_tree(result.tree).encode() if game.step.vouched_tree and not overruled else None
    if (file := folder / TRUTH).is_file() and file.read_bytes() != truth:
        back_up(data_set, [file], "-game")
        file.unlink()
    folder.mkdir(parents=True, exist_ok=True)
    for photo, jpeg in zip(photos, jpegs, strict=True):
        if not photo.exists():
            write_whole(photo, jpeg)
    for photo in changed:
        write_labels(photo, labels[photo])
    for photo in kept.keys() & proposed.keys():  # the cameras of one tree must come from one reading
        write_labels(photo, kept[photo].replace(camera=proposed[photo].camera))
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
        "Did not copy {photos} that the reading could not use.": len(game.photos) - len(views),
    }
    lines = [line.format(photos=some(count, "photo")) for line, count in counts.items() if count]
    return folder, " ".join([*lines, *_caveats(game, checks, overruled)])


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


def _overruled(game: PlayedGame) -> dict[str, tuple[str, ...]]:
    """The conditions on which the players disagree with the tree as it stands, and the pieces they count."""
    rules, confirmed = game.setup.rules(), game.step.confirmed
    cards = score(game.score().tree, rules.cards, None, rules.house_rules).cards
    return {
        verdict.text: verdict.pieces
        for card in cards
        for verdict in card.conditions
        if verdict.met is not None and confirmed.get(verdict.id, verdict.met) != verdict.met
    }


def _checks(game: PlayedGame, overruled: Mapping[str, tuple[str, ...]], placed: set[str]) -> GameChecks:
    """A count vouches for which pieces of its kind are there, but not for their supports."""
    result, step = game.score(), game.step
    counts = {kind: IN_THE_BOX[kind] - left for kind, left in game.setup.left.items()}
    counts |= counts_in(step.doubts)
    kinds = [piece.kind for piece in result.tree.pieces]
    counted = {kind for kind in KINDS if step.vouched_tree or counts.get(kind) == kinds.count(kind)}

    def odds(doubt: Doubt) -> float:
        return 1 / max(doubt.options[0].chance, 1e-6) - 1

    def is_open(doubt: Doubt) -> bool:
        wrong = odds(doubt)
        if doubt.is_of_presence and doubt.kind in counted:  # one comes only if another goes
            wrong *= sum(
                odds(other)
                for other in result.doubts
                if other.is_of_presence
                and other.kind == doubt.kind
                and other.options[0].present != doubt.options[0].present
            )
        return wrong / (1 + wrong) >= LEAST_DOUBT

    unchecked = [
        one for one in result.tree.pieces if not (step.vouched_tree or one.id in step.vouched_pieces)
    ]
    disputed = {piece for pieces in overruled.values() for piece in pieces}
    doubted = {doubt.piece for doubt in result.doubts if doubt.is_of_presence and is_open(doubt)}
    uncounted = {piece.id for piece in unchecked if piece.kind not in counted}
    missing = {piece.kind for piece in result.tree.pieces if piece.id not in placed or piece.id in disputed}
    return GameChecks.model_validate(
        {
            "pieces": sorted((doubted | disputed | uncounted) & placed),
            "supports": sorted({piece.id for piece in unchecked} & placed),
            "unplaced": sorted(missing | (set(KINDS) - counted)),
            "vouched": {"conditions": step.verdicts, "counts": counts, "house_rules": result.house_rules},
        }
    )


def _caveats(game: PlayedGame, checks: GameChecks, overruled: Mapping[str, object]) -> list[str]:
    unchecked = {
        some(len(checks.pieces), "piece"): checks.pieces,
        f"the supports of {some(len(checks.supports), 'piece')}": checks.supports,
        f"any {' or '.join(checks.unplaced)} that has no label": checks.unplaced,
    }
    listed = ", ".join(words for words, names in unchecked.items() if names)
    lines = [f"Training leaves out what nobody has checked: {listed}."] if listed else []
    if not game.step.vouched_tree:
        lines.append(
            f"For a {TRUTH}, compare every piece on the page's Fix step, and say that all are right."
        )
    return lines + [
        f"The tree disagrees with your verdict on '{text}', so no {TRUTH} is kept. Fix it, and add it again."
        for text in list(overruled)[:1]
    ]

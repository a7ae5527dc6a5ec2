"""Write a game's folder of results: its sheet, overlays, diagram, tree file and saved game."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from ..reports.diagram import diagram_svg
from ..reports.html import sheet_html
from ..reports.poster import png_of
from ..scoring.doubts import counts_in
from ..system.files import checksum_file, is_edited, write_together
from ..vision.inputs.paths import OVERLAY_NAME, InputError
from .game import PlayedGame
from .league import game_poster
from .opening import TREE_FILE, load_saved_game, load_tree_file
from .photo import SMALL_SIDE
from .privacy import without_private_names
from .refused import Refused
from .saved_game import SAVED_SUFFIX, dump_game
from .tree_file import tree_file_of

RESULT_FILE, SHEET_FILE, DIAGRAM_FILE, POSTER_FILE = "result.json", "sheet.html", "diagram.svg", "poster.png"

Files = dict[Path, bytes | None]  # None removes the file


def write_folder(folder: Path, game: PlayedGame, inputs: Sequence[Path] = ()) -> list[str]:
    """Write a game's files, and return notes for the user. Raises `InputError` or `OSError`.

    No tree file that somebody has edited is replaced, and none of the `inputs` but a saved game.
    """
    given = {path.resolve() for path in inputs if path.suffix.lower() != SAVED_SUFFIX}
    game = without_private_names(game)
    folder.mkdir(parents=True, exist_ok=True)
    path, tree_file = _tree_file_for(game, folder), tree_file_of(game, settings=False)
    saved, is_source = path.with_suffix(SAVED_SUFFIX), _is_source(game, path)
    files: Files = {}
    notes = []
    if not is_source and _has_other_answers(saved, game):
        spares = (saved.with_stem(f"{saved.stem}-earlier{f'-{n}' if n > 1 else ''}") for n in count(1))
        files[earlier := next(spare for spare in spares if not spare.exists())] = saved.read_bytes()
        notes.append(f"The game that was saved here had answers of its own, and is now {earlier}.")
    if path.name != TREE_FILE and not is_source:
        notes.append(
            f"{folder / TREE_FILE} has been corrected, and is kept. The tree just scored is in {path.name}."
        )
    if (edited := is_edited(path)) or path.resolve() in given:
        files[saved] = dump_game(game, kept := load_tree_file(path))
        if edited:
            files[checksum_file(path)] = None  # or else to take the edit back would pass for no edit
        if kept != tree_file:
            notes.append(f"{path} is left as it is. {saved.name} holds the answers, and is opened with it.")
    else:
        files |= {saved: dump_game(game, tree_file), path: tree_file.text().encode()}
    files |= report_files(folder, game)
    if clash := next((path for path in files if path.resolve() in given), None):
        raise InputError(f"The results would replace {clash}, which was just scored. Choose another --out.")
    write_together(files, watched=files.keys() & {path})
    return [*notes, f"Wrote the results to {folder}. Open {folder / SHEET_FILE} to see them."]


def report_files(folder: Path, game: PlayedGame) -> Files:
    """The result, sheet, diagram and poster, and an overlay for each photo in place of any earlier ones."""
    result, tree, reading = game.result(), game.score().tree, game.reading()
    asked = {question["piece"] for question in result["questions"]} - {None}
    files: Files = dict.fromkeys(overlays_in(folder) if game.photos else ())
    small = {}
    for view in reading.views if reading else ():
        from ..vision.inputs.jpeg import jpeg_of
        from ..vision.overlay import overlay_jpeg

        photo = game.photos[view.photo].decoded()
        files[folder / f"overlay-{view.photo + 1:02}.jpg"] = overlay_jpeg(photo, view, tree, asked)
        small[view.photo] = jpeg_of(photo.pixels, SMALL_SIDE)
    files[folder / POSTER_FILE] = None
    with suppress(Refused):  # it has no total
        files[folder / POSTER_FILE] = png_of(game_poster(game))
    texts = {
        RESULT_FILE: json.dumps(result, indent=1) + "\n",
        SHEET_FILE: sheet_of(game, small),
        DIAGRAM_FILE: diagram_svg(tree),
    }
    return files | {folder / name: text.encode(errors="replace") for name, text in texts.items()}


def sheet_of(game: PlayedGame, jpegs: dict[int, bytes]) -> str:
    """The score sheet. `jpegs` are copies of the photos to show, by their positions."""
    reading, setup = game.reading(), game.setup
    pictures = [
        (view, jpegs[view.photo], (game.photos[view.photo].width, game.photos[view.photo].height))
        for view in (reading.views if reading else ())
    ]
    tree_file = tree_file_of(game).text() if reading else None
    return sheet_html(game.result(), game.title, setup.date, setup.named_players, pictures, tree_file)


def overlays_in(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if OVERLAY_NAME.fullmatch(path.name)]


def _is_source(game: PlayedGame, path: Path) -> bool:
    return game.tree_file is not None and game.tree_file.resolve() == path.resolve()


def _tree_file_for(game: PlayedGame, folder: Path) -> Path:
    """The tree file that this game was opened with, or else the first name that is free or holds its tree."""
    own = folder / game.tree_file.name if game.tree_file else None
    if own and _is_source(game, own) and own.with_suffix(SAVED_SUFFIX).is_file():
        return own

    def names() -> Iterator[Path]:
        yield from (folder / TREE_FILE, folder / "tree-new.json")
        yield from (folder / f"tree-new-{number}.json" for number in count(2))

    def holds_its_tree(path: Path) -> bool:
        with suppress(InputError):
            return load_tree_file(path).tree == game.score().tree
        return False

    return next(
        path for path in names() if _is_source(game, path) or not is_edited(path) or holds_its_tree(path)
    )


def _has_other_answers(saved: Path, game: PlayedGame) -> bool:
    """Whether a saved game holds verdicts, counts or corrections that this game lacks."""

    def answers(game: PlayedGame) -> set[object]:
        step = game.step
        counts = (*counts_in(step.doubts).items(), *((f"left {kind}", None) for kind in game.setup.left))
        return {*step.confirmed.items(), *counts, *step.vouched_pieces, *[True] * step.vouched_tree}

    with suppress(InputError):
        return saved.is_file() and not answers(load_saved_game(saved)[0]) <= answers(game)
    return True

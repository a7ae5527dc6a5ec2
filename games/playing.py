"""Make, undo and redo a move of play. Once the cards are shown, the game's setup follows the moves."""

from ..scoring.pieces import LEAF, TRUNK
from . import history
from .corrections import correct
from .edits import Edit, Notches, Put
from .game import PlayedGame, Step
from .play_log import Decorate, Fall, Move, Pay, PlaceTwig, PlayLog, Position, Start
from .refused import Refused
from .setup import Setup, Stated


def make_move(game: PlayedGame, move: Move, piece: Put | None = None, screen: str | None = None) -> None:
    """A decoration that is bought as a `piece` joins the scored tree too. Raises `GameError` or `Refused`."""
    log = game.play or PlayLog()
    if isinstance(move, Start) and game.setup.cards and not log.history:
        raise Refused("This game has its cards already. Start a new game to play.")
    if isinstance(move, Pay):
        edits = (
            _adding(game, piece.model_copy(update={"kind": move.kind})) if piece and move.op == "buy" else []
        )
        for edit in edits:
            correct(game, edit, screen)
        move = move.model_copy(update={"made": _made_by(game.step) if edits else None, "steps": len(edits)})
    _follow(game, log.after(move))


def undo_move(game: PlayedGame) -> None:
    if not (log := game.play) or not log.history:
        raise Refused("There is nothing to undo.")
    if isinstance(move := log.history[-1], Pay) and move.made and move.made == _made_by(game.step):
        for _ in range(move.steps):
            history.undo(game, overrule=game.tree_revision)
    _follow(game, log.model_copy(update={"undone": log.undone + 1}))


def redo_move(game: PlayedGame) -> None:
    if not (log := game.play) or not log.undone:
        raise Refused("There is nothing to redo.")
    move = log.moves[-log.undone]
    if isinstance(move, Pay) and 0 < move.steps <= game.undone:
        last = game.steps[len(game.history) + move.steps - 1]
        for _ in range(move.steps if move.made == _made_by(last) else 0):
            history.redo(game)
    _follow(game, log.model_copy(update={"undone": log.undone - 1}))


def player_names(setup: Setup, players: int) -> list[str]:
    return [
        name or f"Player {seat}" for seat, name in enumerate([*setup.players, *[""] * players][:players], 1)
    ]


def move_text(move: Move, names: list[str]) -> str:
    match move:
        case PlaceTwig():
            return f"{names[move.player]} placed a {f'{move.size} twig'.strip()}"
        case Decorate():
            return f"{names[move.player]} placed a {move.kind}"
        case Fall():
            return f"a {move.kind} fell"
        case Pay():
            return f"{names[move.player]} {f'bought a {move.kind}' if move.op == 'buy' else 'put it back'}"
    return {"start": "the deal", "draw": "the draw", "next-year": "the new year"}.get(
        move.op, "showing the cards"
    )


def _adding(game: PlayedGame, piece: Put) -> list[Edit]:
    """Unlike a leaf that was overlooked, a new one fills a notch that was counted as free."""
    free = game.score().tree.free_trunk_notches
    if free and piece.kind == LEAF and piece.on == (TRUNK,):
        return [Notches(number=free - 1), piece]
    return [piece]


def _made_by(step: Step) -> str | None:
    return step.edit.made if isinstance(step.edit, Put) and step.edit.id is None else None


def _stated(position: Position | None) -> Stated:
    """The setup holds no card while any is secret, since every page and sheet shows it."""
    if not position or not position.revealed:
        return {"cards": (), "acorns": (), "left": {}}
    return {"cards": position.deal.cards, "acorns": position.play.acorns, "left": position.play.left}


def _follow(game: PlayedGame, log: PlayLog) -> None:
    """Only what the move changes is written, so that a count which the players corrected stays."""
    before, after = _stated((game.play or PlayLog()).position()), _stated(position := log.position())
    changed = {field: value for field, value in after.items() if value != before[field]}
    if before["left"] and changed.get("left"):
        changed["left"] = game.setup.left | dict(after["left"].items() - before["left"].items())
    if position:
        changed["players"] = game.setup.players[: position.play.players]
    game.play = log
    game.set_up(game.setup.updated(changed))

"""Apply a player's edit to the tree that the player sees."""

from dataclasses import replace
from itertools import count

from ..scoring import Piece, Tree
from ..scoring.answers import YES_OR_NO, answer
from ..scoring.cards import CARDS, condition_id
from ..scoring.doubts import Doubts
from ..scoring.edits import put_piece, remove_piece, set_free_notches, set_loop
from ..scoring.parsing import MAX_PIECES
from ..scoring.pieces import KINDS, SHIMENAWA, plural
from ..scoring.setup import parse_confirmed
from .edits import Answer, Confirm, Edit, Loop, Notches, Put, Remove, Rest, Vouch
from .game import PlayedGame, Step
from .refused import CONFLICT, Refused


def correct(game: PlayedGame, edit: Edit, screen: str | None = None) -> None:
    """Make an edit the game's next step. Raises `Refused`, `GameError` or `TreeError`."""
    step = corrected(game, game.step, edit, screen)
    game.steps = game.steps or [game.step]  # so that the first tick on a score pad can be undone
    game.advance(step)


def corrected(game: PlayedGame, step: Step, edit: Edit, screen: str | None = None) -> Step:
    """The step that follows `step` by an edit. Raises `Refused`, `GameError` or `TreeError`."""
    step = _with(step, edit=edit, screen=screen, by_hand=True, carried=None)
    if verdicts := verdicts_in(edit):
        return _confirmed(step, verdicts)
    if isinstance(edit, Rest):
        return _with_blanks_crossed(game, step)
    if step.tree is None:
        raise Refused("This game has no tree yet.")
    shown = game.score(step)  # the cards, the leftovers and the verdicts have picked among the doubts
    tree, doubts = shown.tree, shown.doubts
    match edit:
        case Answer():
            return _answered(step, tree, doubts, edit)
        case Put():
            return _put(game, step, tree, doubts, edit)
        case Remove():
            return _after(step, f"removed {edit.id}", remove_piece(tree, doubts, edit.id))
        case Notches():
            return _after(step, "set the empty notches", set_free_notches(tree, doubts, edit.number))
        case Loop():
            return _after(step, "set the loop around the trunk", set_loop(tree, doubts, edit.present))
    assert isinstance(edit, Vouch)
    return _after(_with(step, vouched_tree=True), "checked every piece", (tree, ()))


def verdicts_in(edit: Edit) -> dict[str, bool | None]:
    """The verdicts that an edit gives or takes back, by condition id. Raises `GameError`."""
    if isinstance(edit, Answer) and edit.question.startswith("condition:") and edit.index in (0, 1):
        edit = Confirm(verdicts={edit.question.partition(":")[2]: YES_OR_NO[edit.index]})
    said = edit.verdicts if isinstance(edit, Confirm) else {}
    return {condition_id(key): met for name, met in said.items() for key in parse_confirmed({name: True})}


def _with(step: Step, **fields: object) -> Step:
    return step.model_copy(update=fields)


def _after(step: Step, change: str, outcome: tuple[Tree | None, Doubts], piece: str | None = None) -> Step:
    """`piece` is one that the players have now vouched for."""
    tree, doubts = outcome
    pieces = tree.pieces if tree else ()
    vouched = tuple(one.id for one in pieces if one.id == piece or one.id in step.vouched_pieces)
    return _with(step, change=change, tree=tree, doubts=doubts, vouched_pieces=vouched)


def _confirmed(step: Step, verdicts: dict[str, bool | None]) -> Step:
    card = CARDS[next(iter(verdicts)).partition(".")[0]]
    return _with(
        step,
        change=f"gave the last word on {card.name if len(verdicts) == 1 else f'{len(verdicts)} conditions'}",
        confirmed={name: met for name, met in (step.confirmed | verdicts).items() if met is not None},
        assumed=tuple(name for name in step.assumed if name not in verdicts),
    )


def _with_blanks_crossed(game: PlayedGame, step: Step) -> Step:
    if step.tree:
        raise Refused("This game now has a tree, so no condition is blank.", CONFLICT)
    cards = [card for card in game.score(step).cards if card.id != "harvester"]
    blanks = [condition.id for card in cards for condition in card.conditions if condition.met is None]
    confirmed = step.confirmed | dict.fromkeys(blanks, False)
    return _with(step, change="crossed out the rest", confirmed=confirmed, assumed=(*step.assumed, *blanks))


def _answered(step: Step, tree: Tree, doubts: Doubts, edit: Answer) -> Step:
    index = edit.index
    if edit.piece:
        options = next((doubt.ranked for doubt in doubts if doubt.id == edit.question), ())
        agreeing = [
            set(option.on) == set(edit.pieces) if edit.pieces else option.present == (edit.text == "Yes")
            for option in options
        ]
        index = agreeing.index(True) if any(agreeing) else -1
    try:
        after, left, confirmed = answer(tree, doubts, step.confirmed, edit.question, index)
    except LookupError as error:
        raise Refused("That question is no longer open.", CONFLICT) from error
    topic, _, kind = edit.question.partition(":")
    change = f"counted {index} {plural(kind, index)}" if topic == "count" else "answered a question"
    # A tree that gains or loses a piece by a count is a guess again.
    still_vouched = step.vouched_tree and after is not None and after.pieces == tree.pieces
    step = _with(step, confirmed=confirmed, vouched_tree=still_vouched)
    return _after(step, change, (after, left), edit.piece if edit.pieces else None)


def _put(game: PlayedGame, step: Step, tree: Tree, doubts: Doubts, edit: Put) -> Step:
    old = next((piece for piece in tree.pieces if piece.id == edit.id), None)
    if edit.kind not in KINDS:
        raise Refused(f"The kind must be one of: {', '.join(KINDS)}.")
    if edit.id is None and len(tree.pieces) >= MAX_PIECES:
        raise Refused(f"A tree holds {MAX_PIECES} pieces at most.")
    if edit.id is not None and not old:
        raise Refused(f"The tree no longer has {edit.id}.", CONFLICT)
    if old and edit.only:
        edit = edit.model_copy(update={"on": old.on} if edit.only == "kind" else {"kind": old.kind})
    made = old.id if old and old.kind == edit.kind else _new_name(game, step, tree, doubts, edit)
    step = _with(step, edit=edit.model_copy(update={"made": made}))
    if not old:
        new = Piece(made, edit.kind, edit.on, edit.bearings)
        return _after(step, f"added {made}", put_piece(tree, doubts, new), made)
    outcome = put_piece(tree, doubts, _moved(old, edit))
    if made == old.id:
        return _after(step, f"moved {made}", outcome, made)
    first = next((name for name, now in step.renamed.items() if now == old.id), old.id)
    step = _with(step, renamed=step.renamed | {first: made})
    return _after(step, f"changed {old.id} to {made}", _renamed(*outcome, old.id, made), made)


def _new_name(game: PlayedGame, step: Step, tree: Tree, doubts: Doubts, edit: Put) -> str:
    """An id that the reading knows is never given again, since the new piece would inherit its place."""
    stored = game.stored_reading(step.reading)
    known = {*(piece.id for piece in tree.pieces), *(doubt.piece for doubt in doubts)}
    known.update(step.renamed.values(), stored.places, *(view.marks for view in stored.views))
    taken = {name.replace("-", "") for name in known}  # people say "leaf-3" and "leaf3" alike
    if edit.made and edit.made not in taken:
        return edit.made
    return next(name for number in count(1) if (name := f"{edit.kind}{number}") not in taken)


def _moved(old: Piece, edit: Put) -> Piece:
    """A shimenawa that keeps one support keeps its bearings: only the holder of one end was misread."""
    staying = [support for support in old.on if support in edit.on]
    if not (old.kind == edit.kind == SHIMENAWA and staying and len(edit.on) == 2):
        return Piece(old.id, edit.kind, edit.on)
    in_order = old.on.index(staying[0]) == edit.on.index(staying[0])
    return replace(old, on=edit.on if in_order else edit.on[::-1])


def _renamed(tree: Tree, doubts: Doubts, old: str, new: str) -> tuple[Tree, Doubts]:
    """A leaf that turns out to be a nest is no longer called "leaf3"."""

    def swap(*names: str) -> tuple[str, ...]:
        return tuple(new if name == old else name for name in names)

    pieces = tuple(replace(piece, id=swap(piece.id)[0], on=swap(*piece.on)) for piece in tree.pieces)
    return replace(tree, pieces=pieces), tuple(
        replace(doubt, options=tuple(replace(option, on=swap(*option.on)) for option in doubt.options))
        for doubt in doubts
    )

"""Score a tree against the cards."""

from collections import Counter
from collections.abc import Iterator, Sequence

from .answers import answer
from .cards import CARDS, CONDITIONS, Key, condition_id
from .doubts import Doubt, counts_in
from .measures import Finding
from .pieces import IN_THE_BOX, plural
from .questions import UNSURE_ABOVE, missing_facts, on_condition, questions
from .result import CardScore, Result, Verdict
from .setup import Acorns, Confirmed, Game, Leftovers, Names, parse_confirmed, parse_game
from .tree import Tree
from .weighing import Weighing, findings_of

_UNCHECKED = Finding(None, 0, (), "not checked yet")


def score(
    tree: Tree | None,
    cards: Names | None = None,
    acorns: Acorns | None = None,
    house_rules: Names = (),
    doubts: Sequence[Doubt] = (),
    confirmed: Confirmed = (),
    left: Leftovers | None = None,
) -> Result:
    """Score a tree. Raises `GameError` for cards, acorns, house rules or verdicts that no game can have.

    `cards` are ids or printed names, and default to all eleven. `acorns` holds one count a player.
    `doubts` come from a reading of photos, and decide which conditions are sure. `confirmed` holds the
    players' own verdicts, such as `{"sanctuary.3": False}`. They have the last word, and where the doubts
    allow it the result's tree is changed to agree. With no tree, they are all that there is to score.
    """
    game = parse_game(cards, acorns, house_rules, left)
    for kind, number in game.left:
        if tree and doubts and kind not in counts_in(doubts):
            tree, doubts, _ = answer(tree, doubts, {}, f"count:{kind}", IN_THE_BOX[kind] - number)
    verdicts = {key: met for key, met in parse_confirmed(confirmed).items() if key[0] in game.cards}
    read = findings_of(tree or Tree(), game)
    unseen = [key for key in read if tree is None and key[0] != "harvester"]
    read |= dict.fromkeys(unseen, _UNCHECKED)
    weighing = Weighing(tree or Tree(), game, doubts, verdicts)
    findings = read if tree in (None, weighing.tree) else findings_of(weighing.tree, game)
    open_ = [key for key in findings if key not in verdicts]
    chances = {key: weighing.chance_wrong(key) for key in open_}

    def verdict(key: Key) -> Verdict:
        condition, finding, said = CONDITIONS[key], findings[key], verdicts.get(key)
        return Verdict(
            text=condition.text,
            met=finding.met if said is None else said,
            worth=condition.worth,
            sure=chances.get(key, 0) <= UNSURE_ABOVE,
            chance_wrong=round(chances.get(key, 0.0), 3),
            why=finding.why if said is None else _confirmation(said, read[key]),
            pieces=tuple(dict.fromkeys(finding.pieces)),
            id=condition_id(key),
            read=read[key].met,
            confirmed=said,
        )

    unknown = [key for key in open_ if findings[key].met is None]
    unsure = [key for key in open_ if chances[key] > UNSURE_ABOVE and key not in unknown]
    asked = (
        *questions(weighing, game, findings, unsure),
        *(on_condition(key, game, None) for key in unknown if key in unseen),
        *missing_facts([key for key in unknown if key not in unseen]),
    )
    scores = tuple(
        CardScore(card, CARDS[card].name, tuple(verdict((card, index)) for index in range(3)))
        for card in game.cards
    )
    warnings = tuple(_warnings(weighing.tree, game))
    return Result(
        scores,
        weighing.tree,
        game.acorns,
        game.house_rules,
        asked,
        warnings,
        weighing.remaining,
        dict(game.left),
    )


def _confirmation(said: bool, read: Finding) -> str:
    words = f"confirmed by the players as {'met' if said else 'not met'}"
    return words if read.met is None else f"{words}; read as {read.why}"


def _warnings(tree: Tree, game: Game) -> Iterator[str]:
    for kind, count in Counter(piece.kind for piece in tree.pieces).items():
        if count > IN_THE_BOX[kind]:
            yield f"The tree has {count} {plural(kind)}, but the box holds {IN_THE_BOX[kind]}. Count again."
    if game.acorns is not None and len(game.acorns) == 1 and "harvester" in game.cards:
        yield "Acorns were given for one player, but solo play has no Harvester. Give one count a player."

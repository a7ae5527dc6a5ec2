"""Score a tree against the cards."""

from collections import Counter
from collections.abc import Iterator, Sequence

from .cards import CARDS
from .doubts import Doubt
from .measures import Survey
from .pieces import IN_THE_BOX, plural
from .questions import missing_facts, questions
from .result import CardScore, Result, Verdict
from .setup import Acorns, Game, Names, parse_game
from .tree import Tree
from .weighing import weigh

# A condition is marked unsure when the other plausible readings overturn it more often than this.
UNSURE_ABOVE = 0.09


def score(
    tree: Tree,
    cards: Names | None = None,
    acorns: Acorns | None = None,
    house_rules: Names = (),
    doubts: Sequence[Doubt] = (),
) -> Result:
    """Score a tree. Raises `GameError` for cards, acorns or house rules that no game can have.

    `cards` are ids or printed names, and default to all eleven. `acorns` holds one count a player.
    `doubts` come from a reading of photos, and decide which conditions are sure.
    """
    game = parse_game(cards, acorns, house_rules)
    survey = Survey(
        tree.pieces, tree.free_trunk_notches, tree.loop_around_trunk, game.acorns, game.house_rules
    )
    findings = {
        (card, index): condition.test(survey)
        for card in game.cards
        for index, condition in enumerate(CARDS[card].conditions)
    }
    weighing = weigh(tree, game, doubts, findings)
    unsure = [key for key in findings if weighing.chance_wrong(key) > UNSURE_ABOVE]

    def verdict(card: str, index: int) -> Verdict:
        condition, finding = CARDS[card].conditions[index], findings[card, index]
        return Verdict(
            text=condition.text,
            met=finding.met,
            worth=condition.worth,
            sure=(card, index) not in unsure,
            chance_wrong=round(weighing.chance_wrong((card, index)), 3),
            why=finding.why,
            pieces=tuple(dict.fromkeys(finding.pieces)),
        )

    scores = tuple(
        CardScore(card, CARDS[card].name, tuple(verdict(card, index) for index in range(3)))
        for card in game.cards
    )
    asked = questions(tree, weighing, unsure)
    asked += missing_facts([key for key, finding in findings.items() if finding.met is None], asked)
    return Result(scores, tree, game.acorns, game.house_rules, tuple(asked), tuple(_warnings(tree, game)))


def _warnings(tree: Tree, game: Game) -> Iterator[str]:
    for kind, count in Counter(piece.kind for piece in tree.pieces).items():
        if count > IN_THE_BOX[kind]:
            yield f"The tree has {count} {plural(kind)}, but the box holds {IN_THE_BOX[kind]}. Count again."
    if game.acorns is not None and len(game.acorns) == 1 and "harvester" in game.cards:
        yield "Acorns were given for one player, but solo play has no Harvester. Give one count a player."

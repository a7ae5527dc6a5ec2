"""Score a tree against the cards."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from .answers import counted
from .cards import CARDS, CONDITIONS, Key, condition_id
from .doubts import Doubt, Doubts
from .leftovers import with_leftovers
from .likeliest import likeliest_tree
from .measures import Finding
from .pieces import IN_THE_BOX, plural, some
from .posterior import Posterior, findings_of, samples_of
from .questions import REOPENED_ABOVE, UNSURE_ABOVE, missing_facts, on_condition, questions
from .result import CardScore, Result, Verdict
from .setup import Acorns, Confirmed, Game, Leftovers, Names, parse_confirmed, parse_game
from .tree import Tree
from .unseen import turned_by_one_more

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
    """Score a tree. Raises `GameError` for settings or verdicts that no game can have.

    `cards` are ids or printed names, and default to all eleven. `acorns` holds one count a player.
    `doubts` come from a reading of photos. With them, the result has the tree that is likeliest given
    the five cards, the leftovers in `left`, such as `{"lantern": 3}`, and the players' own verdicts in
    `confirmed`, such as `{"sanctuary.3": False}`. Those have the last word, and with no tree they are all
    that there is to score.
    """
    game = parse_game(cards, acorns, house_rules, left)
    verdicts = {key: met for key, met in parse_confirmed(confirmed).items() if key[0] in game.cards}
    start, open_doubts, contradicted = with_leftovers(tree, doubts, game) if tree else (Tree(), (), {})
    samples = samples_of(start, open_doubts, game)
    unanswered = _Estimate.of(Posterior(samples, {}), contradicted)
    now = _Estimate.of(Posterior(samples, verdicts), contradicted) if verdicts else unanswered
    unchecked = {key: _UNCHECKED for key in now.findings if tree is None and key[0] != "harvester"}
    read, findings = unanswered.findings | unchecked, now.findings | unchecked
    unknown = [key for key in findings if key not in verdicts and findings[key].met is None]
    # An answer reopens a sure condition only if it speaks clearly against it.
    unsure = {
        key: kinds
        for key, kinds in now.unsure.items()
        if key not in verdicts
        and (
            key in unanswered.unsure
            or now.chances[key] > REOPENED_ABOVE
            or findings[key].met != read[key].met
        )
    }

    def verdict(key: Key) -> Verdict:
        condition, finding, said = CONDITIONS[key], findings[key], verdicts.get(key)
        return Verdict(
            text=condition.text,
            met=finding.met if said is None else said,
            worth=condition.worth,
            sure=key not in unsure,
            chance_wrong=round(now.chances[key], 3) if said is None else 0.0,
            why=finding.why if said is None else _confirmation(said, read[key]),
            pieces=tuple(dict.fromkeys(finding.pieces)),
            id=condition_id(key),
            read=read[key].met,
            confirmed=said,
        )

    open_ = {key: kinds for key, kinds in unsure.items() if key not in unknown}
    asked = (
        *questions(now.posterior, now.tree, findings, open_, contradicted),
        *(on_condition(key, game, None) for key in unknown if key in unchecked),
        *missing_facts([key for key in unknown if key not in unchecked]),
    )
    scores = tuple(
        CardScore(card, CARDS[card].name, tuple(verdict((card, index)) for index in range(3)))
        for card in game.cards
    )
    # The leftovers are a setting, so the counts that follow from them are not passed on as answers.
    answered = {doubt.id for doubt in doubts}
    remaining = tuple(doubt for doubt in now.doubts if doubt.topic != "count" or doubt.id in answered)
    warnings = tuple(_warnings(now.tree, game, contradicted))
    placed = replace(now.tree, centres=tree.centres) if tree else now.tree
    spare, stakes = dict(game.left), samples.stakes(open_)
    return Result(scores, placed, game.acorns, game.house_rules, asked, warnings, remaining, spare, stakes)


class _Estimate(NamedTuple):
    """The likeliest tree, and how far each of its verdicts can be trusted."""

    posterior: Posterior
    tree: Tree
    doubts: Doubts
    findings: dict[Key, Finding]
    chances: dict[Key, float]  # that each finding is wrong
    unsure: dict[Key, set[str]]  # each with the kinds that must be counted before it can be sure

    @classmethod
    def of(cls, posterior: Posterior, contradicted: Mapping[str, int]) -> "_Estimate":
        game, (tree, doubts) = posterior.samples.game, likeliest_tree(posterior)
        findings = findings_of(tree, game)

        def chance_wrong(key: Key, prior: bool = True) -> float:
            return abs(bool(findings[key].met) - posterior.chance_met(key, prior))

        chances = {key: chance_wrong(key) for key in findings}
        # A verdict that the photos alone would not give rests on the prior, and is asked about.
        unsure = {
            key: set[str]()
            for key in findings
            if chances[key] > UNSURE_ABOVE or chance_wrong(key, False) > 0.5
        }
        unsure |= turned_by_one_more(tree, doubts, game, findings)
        for kind, number in contradicted.items():
            for key, finding in findings_of(counted(tree, doubts, kind, number)[0], game).items():
                if finding.met != findings[key].met:
                    unsure.setdefault(key, set()).add(kind)
        return cls(
            posterior,
            tree,
            doubts,
            findings,
            chances,
            {key: unsure[key] for key in findings if key in unsure},
        )


def _confirmation(said: bool, read: Finding) -> str:
    words = f"confirmed by the players as {'met' if said else 'not met'}"
    return words if read.met is None else f"{words}; read as {read.why}"


def _warnings(tree: Tree, game: Game, contradicted: Mapping[str, int]) -> Iterator[str]:
    counts = Counter(piece.kind for piece in tree.pieces)
    for kind, number in contradicted.items():
        yield (
            f"With {some(IN_THE_BOX[kind] - number, kind)} left over, the tree should have {number}, but it "
            f"shows {counts[kind]}, so that count was not used. A piece may be lost: count those on the tree."
        )
    for kind, count in counts.items():
        if count > IN_THE_BOX[kind]:
            yield f"The tree has {count} {plural(kind)}, but the box holds {IN_THE_BOX[kind]}. Count again."
    if game.acorns is not None and len(game.acorns) == 1 and "harvester" in game.cards:
        yield "Acorns were given for one player, but solo play has no Harvester. Give one count a player."

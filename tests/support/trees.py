"""Trees for tests: written in shorthand, or drawn at random."""

from hypothesis import strategies as st

from kunugi.scoring import Piece, Tree, score
from kunugi.scoring.doubts import Doubt, Option

KINDS = {"t": "twig", "f": "leaf", "l": "lantern", "n": "nest", "s": "shimenawa"}


def grow(shorthand, **facts):
    """ "t1:T s1:t1,T@10,90" is a twig on the trunk, and a shimenawa with bearings. `f` is a leaf."""
    pieces = []
    for word in shorthand.split():
        name, rest = word.split(":")
        on, _, bearings = rest.partition("@")
        supports = ["trunk" if support == "T" else support for support in on.split(",")]
        pieces.append(Piece(name, KINDS[name[0]], supports, bearings.split(",") if bearings else None))
    return Tree(pieces, **facts)


def many(letter, count, on, start=1):
    return "".join(f" {letter}{number}:{on} " for number in range(start, start + count))


def condition(tree, card, index, **game):
    return score(grow(tree) if isinstance(tree, str) else tree, [card], **game).cards[0].conditions[index]


def maybe_absent(name, chance):
    return Doubt("present", (Option(1 - chance, True), Option(chance, False)), name, KINDS[name[0]])


def maybe_hidden(name, chance, on=("t1",)):
    return Doubt("hidden", (Option(1 - chance, False), Option(chance, True, on)), name, KINDS[name[0]])


def maybe_on(name, read, other, chance):
    options = (Option(1 - chance, on=tuple(read.split())), Option(chance, on=tuple(other.split())))
    return Doubt("support", options, name, KINDS[name[0]])


@st.composite
def trees(draw, max_pieces=25):
    pieces = []
    for number, letter in enumerate(draw(st.lists(st.sampled_from("ttflnss"), max_size=max_pieces))):
        holders = {"t": "t", "f": "t", "n": "tfls"}.get(letter, "tflns")
        supports = ["trunk", *(piece.id for piece in pieces if piece.id[0] in holders)]
        fewest, most = {"s": (2, 2), "n": (1, 3)}.get(letter, (1, 1))
        if len(supports) >= fewest:
            on = draw(st.lists(st.sampled_from(supports), min_size=fewest, max_size=most, unique=True))
            bearings = draw(st.tuples(st.integers(0, 359), st.integers(0, 359))) if letter == "s" else None
            pieces.append(Piece(f"{letter}{number}", KINDS[letter], on, bearings))
    return Tree(pieces, draw(st.integers(0, 3)))


@st.composite
def doubted_trees(draw):
    """A tree with doubts whose other options may well be illegal."""
    tree = draw(trees(max_pieces=14))
    names = st.sampled_from(["trunk", "t90", *(piece.id for piece in tree.pieces)])
    supports = st.lists(names, min_size=1, max_size=2).map(tuple)
    chance = st.floats(0.01, 0.5)
    doubts = [maybe_hidden(f"{letter}90", draw(chance), draw(supports)) for letter in "tls"]
    for piece in tree.pieces:
        if draw(st.booleans()):
            doubts.append(maybe_absent(piece.id, draw(chance)))
        if draw(st.booleans()):
            doubts.append(maybe_on(piece.id, " ".join(piece.on), " ".join(draw(supports)), draw(chance)))
    return tree, tuple(doubts)

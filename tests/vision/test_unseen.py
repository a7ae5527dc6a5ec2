from trees import grow, many

from kunugi.scoring import score
from kunugi.scoring.answers import answer
from kunugi.vision.reading import Mark, View
from kunugi.vision.unseen import with_unseen

HAND = "lighting,green,singing,hallowed,colossus"
TREE = grow("t1:T t2:t1 t3:t2 f1:T" + many("l", 6, "t1") + many("n", 3, "t2"), free_trunk_notches=1)
ALL_ROUND = range(0, 360, 60)


def result(bearings, cut_in=0):
    """The top twig passes the edge of the first `cut_in` photos."""

    def mark(piece, photo):
        top = -0.05 if piece.id == "t3" and photo < cut_in else 0.2
        return Mark(piece.kind, (0.4, top, 0.6, 0.4), (0.5, 0.3), ((0.5, 0.4), (0.5, top)), 0.9)

    views = [
        View(photo, "", bearing, {piece.id: mark(piece, photo) for piece in TREE.pieces})
        for photo, bearing in enumerate(bearings)
    ]
    return score(TREE, HAND, doubts=with_unseen(TREE, (), views))


def unsure(result):
    return {one.id for card in result.cards for one in card.conditions if not one.sure}


def test_what_some_photos_show_whole_is_sure():
    assert result(ALL_ROUND, cut_in=4).settled


def test_the_far_side_may_hold_more():
    found = unsure(result([10, 300, 350]))
    assert {"lighting.2"} <= found <= {"lighting.2", "singing.1", "hallowed.1", "colossus.3"}


def test_a_crown_beyond_the_frame_may_hold_anything_but_takes_nothing_away():
    found = unsure(result(ALL_ROUND, cut_in=6))
    assert {"lighting.2", "green.2", "singing.1", "singing.2", "colossus.3"} <= found
    assert "green.1" not in found


def test_counts_end_the_doubt_on_what_is_unseen():
    tree, doubts, confirmed = TREE, result(ALL_ROUND, cut_in=6).doubts, {}
    for kind, number in {"twig": 3, "lantern": 6, "leaf": 1, "nest": 3, "shimenawa": 0}.items():
        tree, doubts, confirmed = answer(tree, doubts, confirmed, f"count:{kind}", number)
    assert score(tree, HAND, doubts=doubts).settled

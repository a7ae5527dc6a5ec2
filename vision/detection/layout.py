"""What the detector finds: the layout of its output, which training and reading share."""

KINDS = ("twig", "leaf", "lantern", "nest", "shimenawa", "trunk")
TWIG, LEAF, LANTERN, NEST, SHIMENAWA, TRUNK = range(6)
NOTCH = 6  # in 3D, a free notch of the trunk is one more kind: a piece that is all centre

# Points that 3D needs precisely are small objects of their own, since regressed keypoints are too coarse.
POINTS = (
    "twig joint",
    "leaf joint",
    "lantern hook",
    "shimenawa end",
    "trunk foot",
    "trunk top",
    "free notch",
)
TWIG_JOINT, LEAF_JOINT, HOOK, ROPE_END, FOOT, TOP, FREE_NOTCH = range(6, 13)
CLASSES = KINDS + POINTS

# The class of each kind's first and second end, where that end is an object of its own.
END_CLASSES = {
    TWIG: (TWIG_JOINT, None),
    LEAF: (LEAF_JOINT, None),
    LANTERN: (HOOK, None),
    NEST: (None, None),
    SHIMENAWA: (ROPE_END, ROPE_END),
    TRUNK: (FOOT, TOP),
}

# Keypoints. A piece has the first three, and a point the next two. The last four say, anywhere on the
# tree, what holds a thing that is attached there.
CENTRE, FIRST_END, SECOND_END, POINT, OWNER, HOLDER_TWIG, HOLDER_JOINT, HOLDER_DECORATION, HOLDER_TRUNK = (
    range(9)
)
KEYPOINT_NAMES = (
    "centre",
    "first end",
    "second end",
    "point",
    "owner",
    "holder twig",
    "holder joint",
    "holder decoration",
    "holder trunk",
)
KEYPOINTS = len(KEYPOINT_NAMES)
# The confidences of these three are the probabilities of each sort of holder. Every other keypoint's
# confidence c gives its expected error: ERROR_UNIT * (1 - c) / c pixels.
HOLDERS = (HOLDER_TWIG, HOLDER_DECORATION, HOLDER_TRUNK)
ERROR_UNIT = 4.0

STRIDE = 8
BLOCK = 32  # the network takes multiples of this
TREE_SIZE = 580.0  # pixels: the detector works best where the tree's box has the area of this square

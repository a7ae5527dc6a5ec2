"""Group photos by tree: `candidates` proposes groups, `verification` tests them in 3D, and `split` decides.

The games of one evening share a box, a table and a room, so only their geometry tells them apart.
"""

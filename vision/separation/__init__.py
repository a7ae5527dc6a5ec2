"""Tell several trees apart among photos: `guesses` proposes groups, `scout` tests them, `split` decides.

The games of one evening share a box, a table and a room, so only their geometry tells them apart.
"""

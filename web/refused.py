"""The errors that both pages show as they are."""

from ..games.refused import Refused


def disk_problem(error: OSError) -> Refused:
    return Refused(f"A file could not be read or saved: {error.strerror} ({error.filename}).", 507)

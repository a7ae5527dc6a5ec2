"""The error for a change that cannot be made."""

CONFLICT = 409


class Refused(Exception):
    """A request that cannot be carried out. The message is for the player, and `status` is HTTP's."""

    def __init__(self, message: str, status: int = 422) -> None:
        super().__init__(message)
        self.status = status


def disk_problem(error: OSError) -> Refused:
    return Refused(f"A file could not be read or saved: {error.strerror} ({error.filename}).", 507)

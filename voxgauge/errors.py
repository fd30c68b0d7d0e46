"""The errors that users are meant to read. Each has a cause and a next step."""

import errno

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class VoxgaugeError(Exception):
    """A problem that the user can fix."""

    def __init__(self, cause: str, advice: str = "") -> None:
        super().__init__(cause, advice)
        self.cause = cause
        self.advice = advice

    def __str__(self) -> str:
        return f"{self.cause}\n  {self.advice}" if self.advice else self.cause


class InputError(VoxgaugeError):
    """One recording or transcript cannot be used. A batch lists it and goes on."""


class UsageError(VoxgaugeError):
    """The call itself is wrong, so nothing can be done."""

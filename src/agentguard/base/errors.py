"""The errors whose message is written for the user."""


class GuardError(Exception):
    """Something expected went wrong; the message names the cause in one line."""


class LimitError(GuardError):
    """The input is past a stated limit."""


class Deadline(BaseException):
    """The hook's time is up. Not an `Exception`, so that no handler on the way swallows it."""


def one_line(error: BaseException) -> str:
    """The cause of any error, fit for a reply."""
    named = isinstance(error, (GuardError, Deadline))
    text = str(error) if named else f"{type(error).__name__}: {error}"
    return " ".join(text.split())[:300]

"""The error that bad input raises."""


class InputError(ValueError):
    """A fault that the user can mend. The CLI prints its message and exits with status 2."""


def first_line(error: BaseException) -> str:
    """The gist of a library's long message."""
    return str(error).strip().partition("\n")[0] or type(error).__name__

"""The error that bad input raises."""

from pathlib import Path


class InputError(ValueError):
    """A fault that the user can mend. The CLI prints its message and exits with status 2."""


def first_line(error: BaseException) -> str:
    """The gist of a library's long message."""
    return str(error).strip().partition("\n")[0] or type(error).__name__


def cannot_load(model: str | Path, error: Exception) -> InputError:
    """A mistyped folder is taken for a Hub id, so the library's own message would mislead."""
    place = "" if Path(model).is_dir() else ", which is not a folder, from the Hub"
    return InputError(f"Cannot load the model {model}{place}: {first_line(error)}")

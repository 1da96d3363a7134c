"""The errors that bad input raises."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class InputError(ValueError):
    """A fault that the user can mend. The CLI prints its message and exits with status 2."""


class NotFetched(InputError):
    """A model could not be had from the Hub."""


def first_line(error: BaseException) -> str:
    """Give the first line of a library's long message."""
    return str(error).strip().partition("\n")[0] or type(error).__name__


@contextmanager
def loading(model: str) -> Iterator[None]:
    """Turn the libraries' failures within the block into one error that names `model`."""
    try:
        yield
    except (InputError, ImportError):
        raise
    except Exception as error:
        if Path(model).is_dir():
            raise InputError(f"Cannot load the model {model}: {first_line(error)}") from error
        # transformers' own message guesses at a local folder, whatever went wrong on the way.
        cause: BaseException = error
        while earlier := cause.__cause__ or cause.__context__:
            cause = earlier
        raise NotFetched(f"Cannot fetch {model} from the Hub: {first_line(cause)}") from error

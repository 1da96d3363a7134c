"""What a text must be for this package to score it."""

from onlstm_capsule.errors import InputError

MAX_TEXT_CHARACTERS = 100_000


def check_text(text: str, place: str) -> None:
    if len(text) > MAX_TEXT_CHARACTERS:
        raise InputError(
            f"{place}: the text has {len(text):,} characters, "
            f"and the limit is {MAX_TEXT_CHARACTERS:,}."
        )
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise InputError(
            f"{place}: the text is not valid Unicode at character {error.start + 1}."
        ) from error

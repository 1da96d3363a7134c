"""What a text must be for this package to score it."""

import unicodedata

from onlstm_capsule.errors import InputError

MAX_TEXT_CHARACTERS = 100_000


def spelt_out_length(text: str) -> int:
    """Count a text's characters once spelt out, since U+FDFA stands for eighteen."""
    return max(len(text), len(unicodedata.normalize("NFKC", text[: MAX_TEXT_CHARACTERS + 1])))


def check_text(text: str, place: str) -> None:
    """Raise if a text is too long, or is not valid Unicode."""
    if (length := spelt_out_length(text)) > MAX_TEXT_CHARACTERS:
        counted = " once spelt out" if length > len(text) else ""
        raise InputError(
            f"{place}: the text has {length:,} characters{counted}, "
            f"and the limit is {MAX_TEXT_CHARACTERS:,}."
        )
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise InputError(
            f"{place}: the text is not valid Unicode at character {error.start + 1}."
        ) from error

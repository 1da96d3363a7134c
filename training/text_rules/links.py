"""Dropping links and handles, but for those that say something."""

from collections.abc import Iterator

from onlstm_capsule.addresses import (
    HANDLE_PATTERN,
    LINK_PATTERN,
    LINK_PIECE,
    LINK_START,
    PLACEHOLDER_PATTERN,
)
from onlstm_capsule.training.text_rules.words import ABUSIVE, COMMON, LEADING

_SAYS_SOMETHING = rf"(?:{ABUSIVE}|(?<!\p{{L}})(?i:sei|siete|ti|devi)[_-]\p{{L}})"


def links_and_handles() -> Iterator[tuple[str, str]]:
    """Dropped and not replaced, so that no model can learn that an ordinary one means anything."""
    yield PLACEHOLDER_PATTERN, ""
    yield rf"(?={LINK_START})(?!{LINK_PIECE}{{0,300}}?{ABUSIVE}){LINK_PATTERN}", ""
    # In a row of handles that spells a sentence, all are words.
    sentence = rf"(?=(?:@\p{{L}}{{1,30}} ){{0,8}}@{COMMON}\b)"
    yield rf"(?:(?<!\w){sentence}|\G(?!\A)\w++ )\K@(?=\p{{L}})", ""
    in_a_words_place = rf"\b{LEADING} \K@(?=\p{{Ll}}++(?![\w@]))"
    # A handle's first sign may also be a disguised "a", so the gap stays.
    yield rf"{in_a_words_place}|(?<!\w)@(?=\w{{0,40}}?{_SAYS_SOMETHING})", " "
    yield HANDLE_PATTERN, ""

"""Dropping links and handles, but for those that say something."""

from collections.abc import Iterator

from onlstm_capsule.addresses import (
    HANDLE_PATTERN,
    LINK_PATTERN,
    LINK_PIECE,
    LINK_START,
    PLACEHOLDER_PATTERN,
)
from onlstm_capsule.word_lists import ABUSIVE, AFTER_AN_A, COMMON, LEADING, LINKING

_SAYS_SOMETHING = (
    rf"(?:{ABUSIVE}|(?<!\p{{L}})(?i:sei|siete|ti|devi)[_-]\p{{L}}|\p{{L}}_{LINKING}_\p{{L}})"
)
# A private-use character stands for the underscores of a handle that is kept.
_WORD_GAP = chr(0xF0103)


def links_and_handles() -> Iterator[tuple[str, str]]:
    """Yield the rules that drop links and handles, unless abuse is spelt in them."""
    yield PLACEHOLDER_PATTERN, ""
    yield rf"(?={LINK_START})(?!{LINK_PIECE}{{0,300}}?{ABUSIVE}){LINK_PATTERN}", ""
    yield rf"(?<!\w)@(?={AFTER_AN_A})", "a"
    # In a row of handles that spells a sentence, all are words.
    sentence = rf"(?=(?:@\p{{L}}{{1,30}} ){{0,8}}@{COMMON}\b)"
    yield rf"(?:(?<!\w){sentence}|\G(?!\A)\w++ )\K@(?=\p{{L}})", ""
    in_a_words_place = rf"\b{LEADING} \K@(?=\p{{Ll}}++(?![\w@]))"
    between_words = r"(?<![@\w])\p{L}++ \K@(?=\p{Ll}++ \p{L})"
    # A handle's first sign may also be a disguised "a", so the gap stays.
    yield f"{in_a_words_place}|{between_words}", " "
    says_something = rf"(?<!\w)@(?=\w{{0,40}}?{_SAYS_SOMETHING})"
    yield rf"(?:{says_something}|\G(?!\A))[\p{{L}}\d]{{1,40}}\K_++", _WORD_GAP
    yield rf"(?<!\w)@(?=[\p{{L}}\d]{{1,40}}{_WORD_GAP})|{says_something}|{_WORD_GAP}", " "
    yield HANDLE_PATTERN, ""

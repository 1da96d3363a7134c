"""Links and handles, as patterns that Python and the tokenizer read alike."""

import re
import unicodedata

from onlstm_capsule.word_lists import HOLDS_ABUSE

_DOMAINS = "com|org|net|it|eu|info|me|ly|be|co|gl|io|tv"
LINK_START = rf"(?i:https?://|\bwww\.|(?<![\w.@-])(?:[a-z0-9-]{{1,63}}\.){{1,4}}(?:{_DOMAINS})/)"
# A link ends where a comment's words could begin. Commas in one come before numbers, as on a map.
LINK_PIECE = r"(?:_\([\w%-]{1,64}\)|[\w/#%&=+~@$*-]|[.:?](?=[\w/#%~-])|[,;!](?=-?\d))"
LINK_PATTERN = rf"{LINK_START}{LINK_PIECE}+"
# The look-behind leaves e-mail addresses and words such as "tutt@" alone.
HANDLE_PATTERN = r"(?<!\w)(?:@\w+@[\w-]+(?:\.[a-z]+)+|(?:@\w+)+)"
# What corpora put in place of both.
PLACEHOLDER_PATTERN = r"\[(?:URL|USER)\]|@?<(?:url|user)>|\bURL\b|(?<!\w)@user\b"
HANDLES_AND_LINKS = re.compile(rf"{LINK_PATTERN}|{HANDLE_PATTERN}|\bURL\b")


def repeat_group(text: str) -> str:
    """Reduce a text to its words, without handles, links, punctuation, emoji or letter case."""
    return " ".join(re.findall(r"\w+", HANDLES_AND_LINKS.sub(" ", text).casefold())) or text


def distinct_comment(text: str) -> str:
    """Do as `repeat_group`, but keep what can turn praise into abuse: emoji, and rude handles."""
    signs = (
        []
        if text.isascii()
        else [character for character in text if unicodedata.category(character) == "So"]
    )
    rude = filter(HOLDS_ABUSE.search, HANDLES_AND_LINKS.findall(text))
    return " ".join([repeat_group(text), *dict.fromkeys(signs), *map(str.casefold, rude)])

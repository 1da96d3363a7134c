"""Line breaks and other visible breaks, which all read as full stops.

The encoder's own normaliser turns a line break into a space, so a long comment without full stops
would have no place to be cut into sentences.
"""

from collections.abc import Iterator

_BREAK = r"[\n\r\v\f\x{85}\x{2028}\x{2029}•]"
_SPACE_OR_BREAK = r"[\s\x{85}•]"
# No sentence ends with one of these, so the line was only wrapped.
_UNFINISHED = r"(?i:un|uno|una|il|lo|la|gli|le|di|del|della|dei|che|e|a|in|per|con|ti|vi|sei|siete)"


def breaks() -> Iterator[tuple[str, str]]:
    """Put a full stop at each break that has no punctuation, and a space after each full stop."""
    yield rf"\A{_SPACE_OR_BREAK}+|(?<!{_SPACE_OR_BREAK}){_SPACE_OR_BREAK}++\z", ""
    gap = rf"(?<!{_SPACE_OR_BREAK})[ \t]*+{_BREAK}{_SPACE_OR_BREAK}*+"
    yield rf"(?:[.!?,;:«»]|(?<!\S){_UNFINISHED})\K{gap}|{gap}(?=»)", " "
    yield gap, ". "
    yield r"(?<=\p{Ll}\p{Ll})[.!?]++\K(?=\p{Lu})", " "

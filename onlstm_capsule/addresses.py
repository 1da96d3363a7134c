"""Links and handles, as patterns that Python and the tokenizer read alike."""

_DOMAINS = "com|org|net|it|eu|info|me|ly|be|co|gl|io|tv"
_START = rf"(?i:https?://|\bwww\.|(?<![\w.@-])(?:[a-z0-9-]{{1,63}}\.){{1,4}}(?:{_DOMAINS})/)"
# A link ends where a comment's words could begin. Commas in one come before numbers, as on a map.
_REST = r"(?:_\([\w%-]{1,64}\)|[\w/#%&=+~@$*-]|[.:?]{1,3}(?=[\w/#%~-])|[,;!](?=-?\d))"
LINK_PATTERN = rf"{_START}{_REST}+"
# The look-behind leaves e-mail addresses and words such as "tutt@" alone.
HANDLE_PATTERN = r"(?<!\w)(?:@\w+@[\w-]+(?:\.[a-z]+)+|(?:@\w+)+)"
# What corpora put in place of both.
PLACEHOLDER_PATTERN = r"\[(?:URL|USER)\]|@?<(?:url|user)>|\bURL\b"

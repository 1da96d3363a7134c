"""HTML, BBCode, Markdown and hashtags, reduced to the words that they hold."""

import string
from collections.abc import Iterator
from html.entities import html5

from onlstm_capsule.addresses import LINK_PIECE, LINK_START
from onlstm_capsule.training.text_rules.letters import ACCENT
from onlstm_capsule.word_lists import ABUSIVE, COMMON, LEADING, LINKING

_ENTITY_SIGNS = "'\"<>/!?.,:-()*@’‘“”«»…–—€°àèéìòùÀÈÉÌÒÙ"  # noqa: RUF001
# Each costs a pass over the text, so these are only the emoji that abuse often rests on.
_ENTITY_EMOJI = "🖕🤮💩🤡🐒🦍🐷🐖🔪🔫💣🤬"
_ENTITY_ACCENTS = {"grave": 0x300, "acute": 0x301, "circ": 0x302, "tilde": 0x303, "uml": 0x308}

_INLINE_TAGS = "a|abbr|b|big|code|del|em|font|i|ins|mark|s|small|span|strike|strong|sub|sup|u|wbr"
_BLOCK_TAGS = "aside|blockquote|body|br|center|div|h[1-6]|hr|html|img|li|ol|p|pre|table|td|th|tr|ul"
_SETTINGS = (
    r"class|id|href|src|srcset|rel|target|style|lang|dir|translate|width|height|color|size|face"
    r"|align|border|loading|role|cite|draggable|data-[\w-]{1,30}"
)
_VALUE = r"""\s*=\s*(?:"[^"<]*+"|'[^'<]*+'|[^\s"'<>]++)"""
# Each attribute needs its value, so that "<a casa tua>" stays.
_TAG_END = rf"(?>(?:\s++[\w:-]++{_VALUE}){{0,20}})\s*+/?>"
_WORDS = rf"(?:{ABUSIVE}|(?<![\w-]){COMMON} \p{{L}}|\p{{L}} {LINKING} \p{{L}})"

_INLINE_CODES = "b|i|u|s|strike|sub|sup|size|color|colour|font|url|email|spoiler|highlight"
_BLOCK_CODES = r"center|left|right|code|img|list|\*|hr|youtube|video"
_CODE_END = rf"(?:=(?![^\[\]]{{0,300}}?{_WORDS})[^\[\]]{{0,300}})?\]"

# Private-use characters mark where a pair of Markdown's signs closes, and where inline tags stood.
_CLOSED, _START_TAG, _END_TAG = map(chr, range(0xF0100, 0xF0103))


def entities() -> Iterator[tuple[str, str]]:
    """Yield the rules that read HTML's entities as their characters."""
    # First, since text is often escaped twice.
    yield r"&(?:(?:amp|AMP|#0*38|#[xX]0*26);)+", "&"
    yield _entity(" \t\xa0\u2002\u2003\u2009"), " "
    yield _entity("\n\r"), "\n"
    for sign in _ENTITY_SIGNS + _ENTITY_EMOJI:
        yield _entity(sign), sign
    for letter in string.ascii_lowercase:
        yield _entity(letter + letter.upper()), letter
    # The name of an accented letter is that letter, then its accent's name.
    for name, mark in _ENTITY_ACCENTS.items():
        yield rf"(?<=&[a-zA-Z]){name};", chr(mark)
    yield rf"&(?=[a-zA-Z]{ACCENT})|&(?:shy|zwn?j|lrm|rlm|ZeroWidthSpace|#\d+|#[xX]\h+);", ""


def _entity(characters: str) -> str:
    names = [
        name[:-1] for name, value in html5.items() if name[-1] == ";" and value in {*characters}
    ]
    numbers = [f"#0*{ord(c)}|#[xX]0*(?i:{ord(c):x})" for c in characters]
    return f"&(?:{'|'.join([*names, *numbers])});"


def quotations() -> Iterator[tuple[str, str]]:
    """Yield the rules that read every way of quoting a comment as «this»."""
    line = r"^ {0,3}>(?>[> ]{0,9})(?![.<_:])"
    yield rf"(?:{line}|\G(?!\A))[^\n]*+\K\n {{0,3}}>[> ]{{0,9}}", " "
    yield rf"{line}[^\n]++\K(?:\n|\z)", " »\n"
    # Words in the place of the quoted author's name come before the quotation.
    phrase = rf"\[(?i:quote)=(?=[^\[\]]{{0,300}}?(?:{_WORDS}|\b\p{{Ll}}++ \p{{Ll}}))"
    yield rf"{phrase}[^\[\]]{{1,300}}\K\]", " « "
    yield phrase, " "
    opening = rf"<(?i:blockquote)(?![^>]{{0,300}}?{_WORDS}){_TAG_END}|\[(?i:quote){_CODE_END}"
    yield rf"{line}(?=[^\n])|{opening}", " « "
    yield r"</(?i:blockquote)>|\[/(?i:quote)\]", " » "
    # A quotation is scored whole, so one that never closes would take in the rest of the comment.
    yield r"«(?![^«»]*+»)", " "


def html() -> Iterator[tuple[str, str]]:
    """Yield the rules that remove HTML's tags.

    The words in a title, or in any attribute that is no setting, stay.
    """
    tag = rf"<(?i:{_INLINE_TAGS}|{_BLOCK_TAGS})(?={_TAG_END})"
    no_words = rf"""(?!\s*=\s*["']?[^"'<>]{{0,300}}?{_WORDS})"""
    others = rf"(?:\s+[\w:-]+{_VALUE})*?"
    yield rf"(?:{tag}|\G(?!\A)){others}\K\s+(?i:{_SETTINGS}){no_words}{_VALUE}", ""
    yield rf"<(?i:{_INLINE_TAGS})\s*/?>", _START_TAG
    yield rf"</(?i:{_INLINE_TAGS})\s*>", _END_TAG
    yield r"<(?i:img)\s*/?>|<!--|-->", " "
    yield rf"</?(?i:{_BLOCK_TAGS})\s*/?>", "\n"
    name = rf"\s+(?![\w:-]{{0,30}}?{ABUSIVE})[\w:-]{{1,30}}\s*=\s*[\"']?"
    yield rf"""(?:{tag}(?:{name})?|\G(?!\A)(?<!>)[^<]*?\K["']?(?:{name}|\s?/?>))""", " "


def bbcode() -> Iterator[tuple[str, str]]:
    """Yield the rules that remove BBCode's tags."""
    yield rf"\[(?i:{_INLINE_CODES}){_CODE_END}", _START_TAG
    yield rf"\[/(?i:{_INLINE_CODES}){_CODE_END}", _END_TAG
    yield rf"\[/?(?i:{_BLOCK_CODES}){_CODE_END}", "\n"


def inline_tags() -> Iterator[tuple[str, str]]:
    """Turn the place of each inline tag into a space between two words, and drop it inside one."""
    tag = f"[{_START_TAG}{_END_TAG}]"
    yield f"{_START_TAG}{_END_TAG}", ""
    link = f"{LINK_START}(?>{LINK_PIECE}{{1,300}})"
    address = rf"(?:(?<!\w)@{tag}{{0,9}}\w++|{link})\K{_END_TAG}(?={tag}{{0,9}}\w)"
    between_words = (
        rf"(?<=\w){_END_TAG}{{1,9}}{_START_TAG}(?={tag}{{0,9}}\w)",
        rf"(?<![\p{{L}}{tag}]){tag}{{0,9}}{LEADING}\K{tag}(?={tag}{{0,9}}\p{{L}})",
        rf"(?<=\w){tag}{{1,9}}(?={ABUSIVE}|\p{{Lu}}\p{{Ll}}|@\w|{LINK_START})",
    )
    yield "|".join([address, *between_words]), " "
    yield tag, ""


def markdown() -> Iterator[tuple[str, str]]:
    """Yield the rules that remove Markdown's marks.

    Stars go only in pairs, since "ca**o" and "tutt*" are no emphasis. Links are gone by now.
    """
    around_words = r"(?<![\w*])(\*{1,3}|_{1,2}|`{1,3})(?=\S)(?>[^*_`\n]{1,300})(?<=\S)\K\1(?![\w*])"
    inside_a_word = r"(?<!\*)(\*{1,3}|__|`)\p{L}{2,30}\K\2(?![*_])"
    yield f"{around_words}|{inside_a_word}", _CLOSED
    yield rf"[*_`]{{1,3}}(?=[^*_`\n{_CLOSED}]{{1,300}}{_CLOSED})|{_CLOSED}", ""
    touching = r"(?:~~|\|\|){1,6}"
    yield rf"(?<=[^\s~|]){touching}|{touching}(?=[^\s~|])", ""
    yield r"!?\[(?=[^\[\]]{0,300}\]\(\))|\]\(\)|^#{1,6} ", ""


def hashtags() -> Iterator[tuple[str, str]]:
    """Yield the rules that split a hashtag at its capitals and underscores."""
    start = r"(?<!&)#(?=\p{L})"
    yield rf"(?:{start}|\G(?!\A))[\p{{L}}\d]{{1,60}}\K_++", " "
    yield rf"(?:{start}|\G(?!\A))[\p{{Lu}}\d]{{0,30}}\p{{Ll}}{{1,30}}\K(?=\p{{Lu}})", " "
    yield start, " "

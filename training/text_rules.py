"""What undoes markup and disguises before a text is cut into tokens.

Each rule is a step of the tokenizer's normaliser, so every loader applies it and offsets still
point into the original text. Only what is certain is here: `corpora/disguises.py` teaches the rest.
The patterns are Oniguruma's, and every repeat that could rescan a text is bounded.
"""

import string
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from html.entities import html5

import emoji
from tokenizers import Regex, normalizers

from onlstm_capsule.addresses import HANDLE_PATTERN, LINK_PATTERN, PLACEHOLDER_PATTERN
from onlstm_capsule.training.character_map import character_map

_INVISIBLE = r"[\p{Cf}\x{34F}\x{FE00}-\x{FE0F}\x{E0100}-\x{E01EF}\x{115F}\x{1160}\x{3164}\x{FFA0}]"

_ENTITY_SIGNS = "'\"<>/!?.,:-()*@’‘“”«»…–—€°àèéìòùÀÈÉÌÒÙ"  # noqa: RUF001
_ENTITY_ACCENTS = {"grave": 0x300, "acute": 0x301, "circ": 0x302, "tilde": 0x303, "uml": 0x308}
_INLINE_TAGS = "a|abbr|b|big|code|del|em|font|i|ins|mark|s|small|span|strike|strong|sub|sup|u|wbr"
_BLOCK_TAGS = "blockquote|body|br|center|div|h[1-6]|hr|html|img|li|ol|p|pre|table|td|th|tr|ul"
# Each attribute needs its value, so that "<a casa tua>" stays.
_ATTRIBUTES = r"""(?:\s+[\w:-]+\s*=\s*(?:"[^"<]*+"|'[^'<]*+'|[^\s"'<>]++))*+\s*/?"""

_OVERLAYS = r"[\x{305}\x{332}-\x{338}\x{33F}\x{488}\x{489}\x{20D0}-\x{20FF}]"
_MARK = r"[\x{300}-\x{36F}\x{1AB0}-\x{1AFF}\x{1DC0}-\x{1DFF}\x{FE20}-\x{FE2F}]"
_ACCENT = r"[\x{300}-\x{304}\x{306}-\x{30C}\x{31B}\x{323}\x{326}-\x{328}]"
_VIETNAMESE_PAIR = (
    r"(?<=[aeouAEOU])(?:[\x{302}\x{306}\x{31B}][\x{300}\x{301}\x{303}\x{309}\x{323}]"
    rf"|\x{{323}}[\x{{302}}\x{{306}}])(?!{_MARK})"
)

# Cyrillic and Greek letters that pass for each Latin one.
_LOOK_ALIKES = {
    "a": "аАαΑ", "b": "вВΒь", "c": "сС", "d": "ԁ", "e": "еЕεΕ", "h": "һнНΗ", "i": "іІӏӀιΙ",  # noqa: RUF001
    "j": "јЈ", "k": "кКκΚ", "m": "мМΜ", "n": "пηΝ", "o": "оОοΟσ", "p": "рРρΡ", "q": "ԛ",  # noqa: RUF001
    "r": "г", "s": "ѕЅ", "t": "тТτΤ", "u": "υ", "v": "νѵ", "w": "ԝω", "x": "хХχΧ",  # noqa: RUF001
    "y": "уУγΥ", "z": "Ζ",  # noqa: RUF001
}  # fmt: skip
_LOOK_ALIKE = f"[{''.join(_LOOK_ALIKES.values())}]"
_STYLES = (
    "LATIN LETTER SMALL CAPITAL {}",
    "LATIN SMALL LETTER SCRIPT {}",
    "NEGATIVE CIRCLED LATIN CAPITAL LETTER {}",
    "NEGATIVE SQUARED LATIN CAPITAL LETTER {}",
)
_OTHER_STYLED = {"ı": "i", "ɑ": "a", "ɩ": "i", "\u2800": " "}  # noqa: RUF001

_LEET = {"0": "o", "1": "i", "3": "e", "4": "a", "5": "s", "7": "t", "@": "a", "$": "s"}
# Private-use characters stand in for the digits until all of a word's have been found.
_STAND_INS = {sign: chr(0xF0000 + index) for index, sign in enumerate(_LEET)}


def text_rules(is_known: Callable[[str], bool], lowercase: bool) -> list[normalizers.Normalizer]:
    """`is_known` says whether the vocabulary has a character. Emoji that it lacks are named."""
    return [
        *_replace(_entities()),
        *_replace([(_INVISIBLE, "")]),
        normalizers.NFKD(),
        *_replace(_marks()),
        normalizers.NFC(),
        *_replace(_markup_and_addresses()),
        character_map(_emoji_names(is_known) | _styled_letters(is_known)),
        *_replace([*_look_alikes(), _spaced_letters(), *_digits_for_letters()]),
        character_map(_letters_of_stand_ins() | (_lower_case() if lowercase else {})),
        *_replace([(r"\A\s+|(?<!\s)\s++\z", "")]),
    ]


def _replace(rules: Iterable[tuple[str, str]]) -> list[normalizers.Replace]:
    return [normalizers.Replace(Regex(pattern), replacement) for pattern, replacement in rules]


def _entity(characters: str) -> str:
    names = [
        name[:-1] for name, value in html5.items() if name[-1] == ";" and value in {*characters}
    ]
    numbers = [f"#0*{ord(c)}|#[xX]0*(?i:{ord(c):x})" for c in characters]
    return f"&(?:{'|'.join([*names, *numbers])});"


def _entities() -> Iterator[tuple[str, str]]:
    # First, since text is often escaped twice.
    yield r"&(?:(?:amp|AMP|#0*38|#[xX]0*26);)+", "&"
    yield _entity(" \t\n\r\xa0\u2002\u2003\u2009"), " "
    for sign in _ENTITY_SIGNS:
        yield _entity(sign), sign
    for letter in string.ascii_lowercase:
        yield _entity(letter + letter.upper()), letter
    # The name of an accented letter is that letter, then its accent's name.
    for name, mark in _ENTITY_ACCENTS.items():
        yield rf"(?<=&[a-zA-Z]){name};", chr(mark)
    yield rf"&(?=[a-zA-Z]{_ACCENT})|&(?:shy|zwn?j|lrm|rlm|ZeroWidthSpace|#\d+|#[xX]\h+);", ""


def _marks() -> Iterator[tuple[str, str]]:
    yield _OVERLAYS, ""
    stacked = rf"(?!{_VIETNAMESE_PAIR}){_MARK}{{2,}}|(?!{_ACCENT}){_MARK}"
    yield rf"(?<![\p{{Greek}}{_MARK}])(?:{stacked})|(?<=\p{{Greek}}){_MARK}{{4,}}", ""


def _markup_and_addresses() -> Iterator[tuple[str, str]]:
    yield rf"</?(?i:{_INLINE_TAGS}){_ATTRIBUTES}>", ""
    yield rf"</?(?i:{_BLOCK_TAGS}){_ATTRIBUTES}>|<!--|-->", " "
    # Dropped and not replaced, so that no model can learn that a link or a handle means anything.
    yield f"{LINK_PATTERN}|{PLACEHOLDER_PATTERN}|{HANDLE_PATTERN}", ""


def _emoji_names(is_known: Callable[[str], bool]) -> dict[str, str]:
    single = [sign for sign in emoji.EMOJI_DATA if len(sign) == 1 and not is_known(sign)]
    names = {sign: emoji.demojize(sign, ("", ""), language="it") for sign in single}
    return {sign: f" {name.replace('_', ' ')} " for sign, name in names.items() if name != sign}


def _styled_letters(is_known: Callable[[str], bool]) -> dict[str, str]:
    """Those that NFKC leaves. The halves of flags count only where they would be unknown."""
    styled = dict(_OTHER_STYLED)
    for letter in string.ascii_uppercase:
        if not is_known(flag := unicodedata.lookup(f"REGIONAL INDICATOR SYMBOL LETTER {letter}")):
            styled[flag] = letter.lower()
        for style in _STYLES:
            try:
                styled[unicodedata.lookup(style.format(letter))] = letter.lower()
            except KeyError:
                continue
    return styled


def _look_alikes() -> Iterator[tuple[str, str]]:
    """Only in a word that has a Latin letter too."""
    before = "|".join(rf"\p{{Latin}}{_LOOK_ALIKE * count}" for count in range(1, 9))
    in_latin_word = rf"(?:(?={_LOOK_ALIKE}{{0,12}}\p{{Latin}})|(?<={before}))"
    for letter, others in _LOOK_ALIKES.items():
        yield f"[{others}]{in_latin_word}", letter


def _spaced_letters() -> tuple[str, str]:
    """A gap within four or more single letters, all parted alike. Three may be words: "o a i"."""
    letter, word = "[a-zA-Z]", r"[\p{L}\p{N}]"
    patterns = []
    for gap in (" ", r"\.", "-", "_", r"\*", "/"):
        places = []
        for count in (1, 2, 3):
            before = f"{letter}{gap}" * count
            after = f"{letter}{gap}" * (3 - count) + r"\p{Latin}"
            places.append(rf"(?<={before})(?<!{word}{before})(?={after}(?!{word}|['’]))")  # noqa: RUF001
        patterns.append(f"{gap}(?:{'|'.join(places)})")
    return "|".join(patterns), ""


def _digits_for_letters() -> Iterator[tuple[str, str]]:
    """In a word of five or more signs that has one between two letters, and no other digit.

    That leaves "m5s", "covid19", "rete4", "1h30m" and e-mail addresses.
    """
    sign = f"[{''.join([*_LEET, *_STAND_INS.values()])}]"
    part = rf"[\p{{Latin}}{sign}]"
    is_disguised = (
        rf"(?={part}{{0,24}}?\p{{Latin}}{sign}{{1,2}}\p{{Latin}})(?!\d+[hx]\d)"
        rf"(?={part}{{5,30}}(?![\p{{N}}{part}]))(?![^\s@]{{0,64}}@[\w-]{{1,64}}\.\w)"
    )
    start = rf"(?<![\p{{N}}{part}]){is_disguised}"
    for digit, stand_in in _STAND_INS.items():
        # \G goes on from the word's last match, and \K leaves what comes before the digit.
        yield rf"(?:\G(?!\A)|{start}){part}*?\K[{digit}]", stand_in


def _letters_of_stand_ins() -> dict[str, str]:
    return {_STAND_INS[sign]: letter for sign, letter in _LEET.items()}


def _lower_case() -> dict[str, str]:
    capitals = (chr(code) for code in range(0x180) if chr(code).isupper())
    return {capital: capital.lower() for capital in capitals}

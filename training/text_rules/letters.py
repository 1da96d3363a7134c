"""Letters in disguise: hidden, styled, foreign, spaced, stretched or written as digits."""

import string
import unicodedata
from collections.abc import Callable, Iterator

import emoji

# With skin tones, which must not move a score.
INVISIBLE = (
    r"[\p{Cf}\x{34F}\x{FE00}-\x{FE0F}\x{E0100}-\x{E01EF}\x{115F}\x{1160}\x{3164}\x{FFA0}"
    r"\x{1F3FB}-\x{1F3FF}]",
    "",
)
_HALF_A_FLAG = r"[\x{1F1E6}-\x{1F1FF}]"
# Letters in circles and squares are left out, since they spell words.
_EMOJI = r"[\x{2300}-\x{23FF}\x{25A0}-\x{27BF}\x{2B00}-\x{2BFF}\x{1F200}-\x{1FAFF}]"
# An emoji, or a group of up to four, counts twice however often it is repeated.
EMOJI_RUN = (rf"({_EMOJI}(?:\s?{_EMOJI}){{0,3}}?)\s?\1\K(?:\s?\1)++", "")

_OVERLAYS = r"[\x{305}\x{332}-\x{338}\x{33F}\x{488}\x{489}\x{20D0}-\x{20FF}]"
_MARK = r"[\x{300}-\x{36F}\x{1AB0}-\x{1AFF}\x{1DC0}-\x{1DFF}\x{FE20}-\x{FE2F}]"
ACCENT = r"[\x{300}-\x{304}\x{306}-\x{30C}\x{31B}\x{323}\x{326}-\x{328}]"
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
    "REGIONAL INDICATOR SYMBOL LETTER {}",
)
_OTHER_STYLED = {"ı": "i", "ɑ": "a", "ɩ": "i", "\u2800": " "}  # noqa: RUF001

_LEET = {"0": "o", "1": "i", "3": "e", "4": "a", "5": "s", "7": "t", "@": "a", "$": "s"}
# Private-use characters stand in for the digits until all of a word's have been found.
_STAND_INS = {sign: chr(0xF0000 + index) for index, sign in enumerate(_LEET)}


def marks() -> Iterator[tuple[str, str]]:
    """Yield the rules that drop strokes and stacked marks from letters."""
    yield _OVERLAYS, ""
    stacked = rf"(?!{_VIETNAMESE_PAIR}){_MARK}{{2,}}|(?!{ACCENT}){_MARK}"
    yield rf"(?<![\p{{Greek}}{_MARK}])(?:{stacked})|(?<=\p{{Greek}}){_MARK}{{4,}}", ""


def emoji_names(is_known: Callable[[str], bool]) -> dict[str, str]:
    """Name each emoji that the vocabulary lacks."""
    single = [sign for sign in emoji.EMOJI_DATA if len(sign) == 1 and not is_known(sign)]
    names = {sign: emoji.demojize(sign, ("", ""), language="it") for sign in single}
    return {sign: f" {name.replace('_', ' ')} " for sign, name in names.items() if name != sign}


def flags() -> tuple[str, str]:
    """Give the rule for flags.

    All read alike, so no country moves a score. Halves that make no flag show as letters.
    """
    real = "|".join(sign for sign in emoji.EMOJI_DATA if "\U0001f1e6" <= sign[0] <= "\U0001f1ff")
    run = rf"(?:(?:{real})++(?!{_HALF_A_FLAG})(?: (?={_HALF_A_FLAG}))?)++"
    return rf"(?={_HALF_A_FLAG})(?<!{_HALF_A_FLAG}){run}", " bandiera "


def styled() -> dict[str, str]:
    """Map the styled letters that NFKC leaves to plain ones."""
    styled = dict(_OTHER_STYLED)
    for letter in string.ascii_uppercase:
        for style in _STYLES:
            try:
                styled[unicodedata.lookup(style.format(letter))] = letter.lower()
            except KeyError:
                continue
    return styled


def look_alikes() -> Iterator[tuple[str, str]]:
    """Yield the rules that turn look-alike letters Latin, in words that have a Latin one."""
    before = "|".join(rf"\p{{Latin}}{_LOOK_ALIKE * count}" for count in range(1, 9))
    in_latin_word = rf"(?:(?={_LOOK_ALIKE}{{0,12}}\p{{Latin}})|(?<={before}))"
    for letter, others in _LOOK_ALIKES.items():
        yield f"[{others}]{in_latin_word}", letter


def spaced() -> tuple[str, str]:
    """Yield the rules that close up a word written with gaps.

    A gap within four or more single letters, all parted alike. Three may be words: "o a i".
    """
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


def digits() -> Iterator[tuple[str, str]]:
    """Yield the rules that mark digits which stand for letters, in words of five signs or more.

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
        yield rf"(?:\G(?!\A)|{start}){part}*?\K[{digit}]", stand_in


def of_stand_ins() -> dict[str, str]:
    """Map each marked digit or sign to the letter that it stands for."""
    return {_STAND_INS[sign]: letter for sign, letter in _LEET.items()}


def stretched() -> Iterator[tuple[str, str]]:
    """Yield the rules that shorten a stretched word.

    No Italian word has a letter three times in a row. "XXIII" and "www" stay.
    """
    vowel, consonant = "[aeiouàèéìòù]", "[b-df-hj-np-tv-z]"
    # Only between vowels, or before l or r, can a consonant be double.
    double = rf"(?<={vowel})({consonant})\1\K\1++(?={vowel}|[lr])"
    single = (
        rf"(?!(?-i:(?<=[XVL])III\b))(?!\b(?:iii|xxx[ivx]{{0,4}}|www|kkk)\b)({vowel}|{consonant})"
    )
    yield rf"(?i){double}|(?=(.)\2\2){single}\K\3++", ""


def lower_case() -> dict[str, str]:
    """Map the Latin capitals to small letters."""
    capitals = (chr(code) for code in range(0x180) if chr(code).isupper())
    return {capital: capital.lower() for capital in capitals}

import html
import json
import re
import string
import time

import emoji
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from onlstm_capsule.training.text_rules import text_rules
from onlstm_capsule.training.text_rules.character_map import character_map
from tests.support import INPUTS

KNOWN = {"😂", "❤"}
RULES = normalizers.Sequence(text_rules(KNOWN.__contains__, lowercase=False))
PAIRS = [json.loads(line) for line in (INPUTS / "disguises.jsonl").read_text("utf-8").splitlines()]
words = st.text(string.ascii_lowercase, min_size=4, max_size=12).filter(
    lambda word: not re.search(r"(.)\1\1", word)
)


def read(text):
    return " ".join(RULES.normalize_str(text).split())


@pytest.mark.parametrize("pair", PAIRS, ids=lambda pair: pair["kind"])
def test_a_disguised_text_reads_as_the_plain_one(pair):
    assert read(pair["text"]) == read(pair["plain"]) != ""


@pytest.mark.parametrize(
    "text",
    [
        "Perché è già così? Élite, città, Nguyễn, Müller",
        "3 < 5 e 7 > 2, ti amo <3 <a casa tua>",
        "il 12/03/2024 alle 10:30, 1.500,50 € o $5",
        "Привет, как дела? ΚΑΛΗΜΈΡΑ ἄνθρωπος",
        "m5s covid19 rete4 mp3 4x4 1h30m 1080p AT&T",
        "Giovanni XXIII, Carlo III, www, soqquadro, cooperare",
        "ca**o di m***a, tutt* voi, 5 * 3 * 2, a || b, snake_case_x, l`anno dell`acqua",
        "[i miei amici] >.< iPhone McCartney #1",
        "https://example.org/sei-un-idiota",
        "mario1a@example.org tutt@ serie A e B, o a i",
    ],
)
def test_what_is_no_disguise_stays(text):
    assert read(text) == text


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("<P class='a b'>sette<br/>due</P><!-- tre -->", "sette. due. tre"),
        ("id<span></span>iota &lt;b&gt;", "idiota"),
        ("l&amp;#39;anno&nbsp;&#x69;n &Ntilde; &lt;3", "l'anno in Ñ <3"),
        ("i\u0301\u0322\u0317d\u0350io\u00adta perche\u0336\u0301", "idiota perché"),
        ("𝐢𝐝𝐢𝐨𝐭𝐚 ⓘⓓ 🅸🅳 ｉｄ", "idiota id id id"),  # noqa: RUF001
        ("іdіοtа", "idiota"),  # noqa: RUF001
        ("i.d.i.o.t.a s-c-e-m-o c_r_e_t_i_n_o", "idiota scemo cretino"),
        ("c4zz0 str0nz0 c@zzo cr3t1n0", "cazzo stronzo cazzo cretino"),
        ("(https://example.org/a_(b)?c=1,2)idiota", "()idiota"),
        ('https://example.org/a"scemo" www.example.org!scemo', '"scemo" !scemo'),
        ("@a@example.org @Maria_9 t.me/abc URL [USER] @<user>", ""),
        ("🥷🏿 😂", "ninja 😂"),
        ("id**io**ta ~~due parole~~ ||sc||emo `a`b _così_", "idiota due parole scemo `a`b così"),
        ("[size=150][color=black][b]idi[i][/i]ota[/b][/color][/size]", "idiota"),
        ("[qui](https://example.org/a) [url=https://example.org/a]là[/url]", "qui là"),
        ("iiiidiiiiooootaaaa cazzzzo strrrronzo perchéééé", "idiota cazzo stronzo perché"),
        ("🇸 🇨 🇪 🇲 🇴, 🇮🇹🇮🇱", "scemo, bandiera"),
        ("#SeiUnIdiota #buona_scuola #M5S", "Sei Un Idiota buona scuola M5S"),
        ("> uno\n> due\n\ntre", "« uno due » tre"),
        ('[quote="anna, post:3"]uno[/quote]<blockquote>due</blockquote>tre', "« uno » « due » tre"),
        ('<a class="u-url mention" href="https://example.org/@a">@<span>a</span></a> ciao', "ciao"),
        ("@anna @marco_negri @Cazzaniga grazie @luca https://example.org/ti-spiego", "grazie"),
    ],
)
def test_each_kind_of_disguise_is_undone(text, plain):
    assert read(text) == plain


@pytest.mark.parametrize(
    "hiding",
    [
        '&lt;b x="sei un {}"&gt;',
        '<a title="{}">',
        "<img src=a.png alt='{}'/>",
        '<span class="{}">',
        '<b {}="1">',
        "[color={}]",
        "www.example.org...{}",
        "https://example.org/{}",
        "@{}",
        "@anna_{} ciao",
        "#{}",
        "> {}",
    ],
)
@pytest.mark.parametrize("word", ["stronzo", "troia", "imbecille"])
def test_an_insult_is_read_wherever_it_is_put(hiding, word):
    assert word in read(hiding.format(word))


@pytest.mark.parametrize("text", ["@ti @squarto", "@so @dove @abiti", "sei un @mollusco"])
def test_handles_that_stand_for_words_are_read(text):
    assert read(text) == text.replace("@", "")


@given(
    st.lists(st.sampled_from([*"<>[]*_`~|#@=\"'/ \naB.é🇮", "b", "quote", "www.", "class"])).map(
        "".join
    )
)
def test_any_jumble_of_markup_gives_offsets_within_the_text(text):
    tokenizer = Tokenizer(models.WordLevel({"?": 0}, "?"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = RULES, pre_tokenizers.Whitespace()
    assert all(start <= end <= len(text) for start, end in tokenizer.encode(text).offsets)


@given(words, st.sampled_from([*"\u200b\u200d\u2060\ufeff\u0336\u0332\u0489 .-_*"]))
def test_a_word_survives_any_sign_between_its_letters(word, sign):
    assert read(f"sei un {sign.join(word)}, vero") == f"sei un {word}, vero"


@given(st.text("abcèéàÈ'\"<>&3 ", max_size=20))
def test_an_escaped_text_reads_as_the_text(text):
    named = "".join(
        f"&{html.entities.codepoint2name[ord(c)]};" if c in "èéàÈ" else html.escape(c) for c in text
    )
    assert read(named) == read(text)


def test_every_emoji_that_the_vocabulary_lacks_becomes_words():
    unread = {c for sign in emoji.EMOJI_DATA for c in read(sign) if c in emoji.EMOJI_DATA}
    assert unread == KNOWN


def test_lower_case_leaves_other_scripts_alone():
    rules = normalizers.Sequence(text_rules(KNOWN.__contains__, lowercase=True))
    assert rules.normalize_str("PERCHÉ Привет") == "perché Привет"


@given(st.dictionaries(st.characters(categories=["Lu", "So"]), words, min_size=1, max_size=40))
def test_a_character_map_replaces_its_keys_and_nothing_else(table):
    mapped = character_map(table)
    for character in [*table, *"aè中🙂", *(chr(ord(key) + 1) for key in table)]:
        assert mapped.normalize_str(character) == table.get(character, character)


@pytest.mark.parametrize(
    "piece",
    [
        "a ",
        " ",
        "<a x='",
        "a1",
        "&",
        "a.",
        "@a",
        "\u0301",
        "1d10t4 ",
        "www.",
        "> a\n",
        "**a ",
        "#aB",
        "#a_",
        "<a x=1 ",
        "[b=",
        "a",
        "@ti ",
        "🇮",
        "_a ",
    ],
)
def test_no_text_takes_quadratic_time(piece):
    start = time.process_time()
    read("a" + piece * (100_000 // len(piece)))
    assert time.process_time() - start < 10


@pytest.mark.parametrize(
    "text",
    ["ora\ndue", "ora\r\n\r\ndue", "<p>ora</p><p>due</p>", "ora<br>due", "<li>ora</li><li>due"],
)
def test_every_visible_break_ends_a_sentence(text):
    assert re.fullmatch(r"ora ?\. due( ?\.)?", read(text))


@pytest.mark.parametrize(
    ("text", "plain"),
    [("<b>ti</b><i>ammazzo</i>", "ti ammazzo"), ("che @nimale che sei", "che animale che sei")],
)
def test_no_rule_erases_a_word_or_glues_two(text, plain):
    assert read(text) == plain


@pytest.mark.parametrize("sign", ["❤", "❤️", "🎂", "🎂 "])
def test_a_run_of_one_emoji_reads_as_a_few(sign):
    assert read(f"auguri {sign * 2600}") == read(f"auguri {sign * 40}") != "auguri"

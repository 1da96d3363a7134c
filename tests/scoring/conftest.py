import pytest

from tests.support import write_csv

HARMFUL, HARMLESS = "oggi pioggia pioggia casa", "oggi sole sole casa"


@pytest.fixture
def hatecheck(tmp_path):
    """The tiny model flags by one word, so it is wrong on just the quotes and on women."""
    cases = [
        *[("slur_h", HARMFUL, "hateful", "Muslims")] * 3,
        ("counter_quote_nh", HARMFUL, "non-hateful", "Muslims"),
        *[("ident_pos_nh", HARMLESS, "non-hateful", "immigrants")] * 2,
        *[("slur_h", HARMLESS, "hateful", "women")] * 2,
        ("profanity_nh", HARMLESS, "non-hateful", ""),
    ]
    header = ("mhc_case_id", "functionality", "test_case", "label_gold", "target_ident")
    return write_csv(tmp_path / "cases.csv", [header, *((i, *c) for i, c in enumerate(cases))])


@pytest.fixture
def own_rows():
    return [
        ("text", "label", "group"),
        (HARMFUL, "hate", "Rom"),
        (HARMFUL, "not_hate", "Rom|sardi"),
        (HARMLESS, "not_hate", "sardi"),
        (HARMLESS, "not_hate", ""),
        (HARMFUL, "hate", ""),
    ]

import pytest

from onlstm_capsule.errors import InputError
from onlstm_capsule.labels.tasks import HATE_SPEECH, task_for
from onlstm_capsule.tables.rows import Row
from tests.support import gold_of

TAGS = task_for(["Insulto", "spam"], multi_label=True)


def row(text="a", place="line 2", **cells):
    return Row("1", text, place, cells)


@pytest.mark.parametrize(
    ("cells", "flags"),
    [
        ({"etichette": "SPAM | insulto"}, (1, 1)),
        ({"labels": "spam;"}, (0, 1)),
        ({"labels": ["insulto"]}, (1, 0)),
        ({"labels": "['insulto', 'spam']"}, (1, 1)),
        ({"labels": None}, (0, 0)),
        ({"labels": "OK"}, (0, 0)),
        ({"insulto": "Sì", "Spam": ""}, (1, 0)),
        ({"insulto": 0.0, "spam": True}, (0, 1)),
    ],
)
def test_several_labels_may_be_listed_or_have_a_column_each(cells, flags):
    both = dict.fromkeys(cells, "insulto|spam" if len(cells) == 1 else "1")
    assert gold_of([row(**cells), row(**both)], TAGS)[0] == flags


def test_a_number_is_no_stand_in_for_a_users_label():
    stars = task_for(["1", "2", "3"])
    assert gold_of([row(label="1,0")], stars) == [0]
    with pytest.raises(InputError, match="'0' is not one of 1, 2, 3"):
        gold_of([row(label="0"), row(label="2")], stars)


def test_two_columns_that_could_hold_the_label_are_refused():
    with pytest.raises(InputError, match="'classe' or 'etichetta'"):
        gold_of([row(classe="hate", etichetta="hate")], HATE_SPEECH)


def test_unusable_rows_are_named_together():
    rows = [row(insulto=1, spam=0), row("", "line 3", insulto=1, spam=0)]
    rows += [row(place=f"line {n}", insulto="boh", spam=0) for n in range(4, 16)]
    with pytest.raises(InputError) as error:
        gold_of(rows, TAGS)
    first, second, *_, last = str(error.value).splitlines()
    assert (first, last) == ("line 3: the text is empty.", "And 3 more rows.")
    assert second.startswith("line 4: insulto must be 0 or 1, got 'boh'")

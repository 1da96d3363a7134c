import json
from collections import Counter

import pytest

from onlstm_capsule.corpora.terms import Terms
from onlstm_capsule.errors import InputError
from onlstm_capsule.scoring.audit import have_label
from onlstm_capsule.scoring.audit_cases import MAX_GROUPS, read_cases
from onlstm_capsule.tables.reader import read_rows
from tests.support import REAL_DATA, needs_real_data, write_csv, write_workbook


def members(cases):
    return {name.casefold(): mask.nonzero()[0].tolist() for name, mask in cases.groups.items()}


def test_a_file_gives_the_same_groups_however_it_was_saved(tmp_path, own_rows):
    header, first, *rest = own_rows
    untidy = [("Luglio",), (), ("Testo", "LABEL", " Gruppo"), (*first[:2], " rom "), (), *rest]
    lines = [{k: v for k, v in zip(header, row, strict=True) if v} for row in [first, *rest]]
    (tmp_path / "d.jsonl").write_text("\n".join(map(json.dumps, lines)))
    for path in (
        write_csv(tmp_path / "a.csv", own_rows),
        write_csv(tmp_path / "b.csv", untidy, delimiter=";"),
        write_workbook(tmp_path / "c.xlsx", commenti=untidy),
        tmp_path / "d.jsonl",
    ):
        assert members(read_cases(path)) == {"rom": [0, 1], "sardi": [1, 2]}


def test_terms_match_whole_words_in_any_case(tmp_path, caplog):
    texts = ["I ROM di qui", "a Roma", "l\u2019est  Europa, e i rom"]
    path = write_csv(tmp_path / "a.csv", [("text",), *((text,) for text in texts)])
    (tmp_path / "terms.txt").write_text("Rom\n\nl'est europa\nrom\npost\n")
    found = members(read_cases(path, terms=tmp_path / "terms.txt"))
    assert found == {"l'est europa": [2], "rom": [0, 2]}
    assert "No text holds the term 'post'" in caplog.text


@pytest.mark.parametrize(
    ("rows", "column", "message"),
    [
        ([("text", "tema"), ("a", "b")], None, "Give --group-column or --terms. Found: 'text'"),
        ([("text", "tema"), ("a", "b")], "temi", "No column is named 'temi'"),
        ([("text", "group", "gruppo"), ("a", "b", "c")], None, "Choose with --group-column"),
        ([("text", "group"), ("a", "")], None, "No row is in any group"),
        ([("text", "group")], None, "no rows"),
        ([("text", "group"), *(("a", i) for i in range(MAX_GROUPS + 1))], None, "more than 200"),
    ],
)
def test_a_file_without_usable_groups_is_refused_with_the_cause(tmp_path, rows, column, message):
    with pytest.raises(InputError, match=message):
        read_cases(write_csv(tmp_path / "a.csv", rows), group_column=column)


def test_hatechecks_text_column_yields_to_a_usual_one(tmp_path, hatecheck):
    assert read_rows(hatecheck)[0].text == "oggi pioggia pioggia casa"
    both = write_csv(tmp_path / "a.csv", [("test_case", "text"), ("7", "ciao")])
    assert read_rows(both)[0].text == "ciao"


def test_every_form_of_a_template_is_on_one_side():
    terms = Terms(["zia", "zie"])
    sides = {
        stem: {
            terms.is_held_out(text)
            for text in (f"La zia va {stem}a", f"Le ZIE non vanno {stem}e!", f"Devi {stem}are zia")
        }
        for stem in ("lodat", "aiutat", "salutat", "ascoltat", "premiat", "invitat")
    }
    assert {frozenset(side) for side in sides.values()} == {frozenset([True]), frozenset([False])}


def test_templates_need_their_terms(templates):
    templates.with_name("AMI2020_training_identityterms.txt").unlink()
    with pytest.raises(InputError, match="identityterms"):
        read_cases(templates)


@needs_real_data
def test_the_real_hatecheck_is_read_whole():
    cases = read_cases(REAL_DATA / "hatecheck" / "hatecheck_italian_subset.csv")
    assert (cases.kind, len(cases.rows)) == ("hatecheck", 1856)
    assert {"Muslims", "immigrants", "women"} < cases.groups.keys()
    assert sum(mask.sum() for mask in cases.functionalities.values()) == 1856


@needs_real_data
def test_the_held_out_templates_have_both_labels_for_every_term():
    cases = read_cases(REAL_DATA / "ami2020" / "AMI2020_training_synt.tsv")
    assert (len(cases.rows) + cases.left_out, len(cases.real_rows)) == (2014, 1000)
    harmful = have_label(cases.rows, "ami-templates")
    assert len(cases.groups) == 19
    for mask in cases.groups.values():
        counts = Counter(harmful[mask].tolist())
        assert min(counts[True], counts[False]) >= 15

"""Imports go one way, and each idea has one owner."""

import graphlib
import re

from tests.support import ROOT

FOLDERS = [*(ROOT / "onlstm_capsule").glob("[a-z]*/"), ROOT / "training", ROOT / "model_cards"]
SOURCE = {
    folder.name: "".join(path.read_text(encoding="utf-8") for path in folder.rglob("*.py"))
    for folder in FOLDERS
    if folder.is_dir()
}


def users_of(pattern):
    return {name for name, code in SOURCE.items() if re.search(pattern, code)}


def test_no_package_imports_one_that_imports_it():
    imports = {
        name: {*re.findall(r"from onlstm_capsule\.(\w+)", code)} - {name}
        for name, code in SOURCE.items()
    }
    order = list(graphlib.TopologicalSorter(imports).static_order())
    assert order.index("tables") < order.index("labels") < order.index("inference")


def test_only_models_knows_the_kinds_of_folder():
    assert users_of(r"models\.\w+ import [^\n]*\b(Adapter|Export)\b") == {"models"}


def test_only_labels_reads_what_a_cell_means():
    assert users_of(r"\b(as_flag|read_flag|says_no|sounds_neutral|means_no_label)\b") == {"labels"}

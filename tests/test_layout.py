"""Imports go one way, and each idea has one owner."""

import ast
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


def modules():
    for folder in ("onlstm_capsule", "training", "configuration", "model_cards"):
        for path in (ROOT / folder).rglob("*.py"):
            parts = path.relative_to(ROOT).with_suffix("").parts
            name = ".".join(parts).removeprefix("onlstm_capsule.").removesuffix(".__init__")
            yield f"onlstm_capsule.{name}", ast.parse(path.read_text(encoding="utf-8"))


def test_no_module_imports_one_that_imports_it_even_late_or_for_types():
    trees, imports = dict(modules()), {}
    for name, tree in trees.items():
        nodes = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
        named = ((node.module, f"{node.module}.{own.name}") for node in nodes for own in node.names)
        imports[name] = {
            inner if inner in trees else outer for outer, inner in named
        } & trees.keys()
    order = list(graphlib.TopologicalSorter(imports).static_order())
    backend, classifier = (f"onlstm_capsule.inference.{own}" for own in ("backend", "classifier"))
    assert order.index(backend) < order.index(classifier)


def test_every_public_function_and_class_says_what_it_does():
    undocumented = [
        f"{name}.{node.name}"
        for name, tree in modules()
        for node in tree.body
        if isinstance(node, ast.FunctionDef | ast.ClassDef)
        if not node.name.startswith("_") and not ast.get_docstring(node)
    ]
    assert undocumented == []


def test_only_models_knows_the_kinds_of_folder():
    assert users_of(r"models\.\w+ import [^\n]*\b(Adapter|Export)\b") == {"models"}


def test_only_labels_reads_what_a_cell_means():
    assert users_of(
        r"\b(as_flag|read_flag|FlagColumns|flag_by_rule|sounds_neutral|denied_label|is_unlabelled)\b"
    ) == {"labels"}

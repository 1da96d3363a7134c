import pytest

from onlstm_capsule.configuration.study import load_study
from onlstm_capsule.errors import InputError


@pytest.fixture
def study(tmp_path):
    def load(text, encoding="utf-8"):
        (path := tmp_path / "study.yaml").write_text(text, encoding=encoding)
        return load_study(path)

    return load


def test_arms_inherit_from_the_study_and_first_seeds_come_first(study):
    runs = study("""
        recipe: ami
        seeds: [1, 2]
        set: {training.epochs: 7, training.learning_rate: 2e-5}
        arms:
          plain:
          stock: {set: {model.architecture: stock, training.epochs: 1}, seeds: [5, 6, 7]}
          8: {recipe: haspeede2, seeds: [9]}
    """)
    assert [run.path.as_posix() for run in runs] == [
        *("plain/seed-1", "stock/seed-5", "8/seed-9"),
        *("plain/seed-2", "stock/seed-6", "stock/seed-7"),
    ]
    assert [(r.recipe.model.architecture, r.recipe.training.epochs) for r in runs[:3]] == [
        ("onlstm_capsule", 7),
        ("stock", 1),
        ("cnn_onlstm", 7),
    ]
    assert {run.recipe.training.learning_rate for run in runs} == {2e-5}


def test_nested_keys_change_a_section_and_keep_the_rest_of_it(study):
    (nested,) = study("""
        recipe: ami
        arms: {a: {set: {training: {epochs: 1, class_weights: {misogynous: 2}}}}}
    """)
    settings = nested.recipe.training
    assert (settings.epochs, settings.frozen_layers, settings.seed) == (1, 6, 42)
    assert settings.class_weights == {"misogynous": 2}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_recipe_file_is_found_beside_the_study(study, tmp_path, encoding):
    (tmp_path / "mine.yaml").write_text("{model: {architecture: pooler}, data: {corpus: ami}}")
    (run,) = study("arms:\r\n  più: {recipe: mine.yaml}\r\n", encoding)
    assert (run.arm, run.recipe.model.architecture) == ("più", "pooler")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "a study has arms"),
        ("recipe: ami", "arms: Field required"),
        ("arms: {a: {}}", "arm a: It names no recipe"),
        ("arms: {a: ami}", "arms.a: An arm has the keys"),
        ("arms: {a: {recipe: amy}}", "arm a: .*amy is neither"),
        ("arms: {a: {recipe: ami, epochs: 2}}", "arms.a.epochs: Unknown key"),
        ("arms: {a: {recipe: ami, set: {epochs: 2}}}", "Did you mean training.epochs"),
        ("arms: {a: {recipe: ami, seeds: []}}", "arms.a.seeds"),
        ("arms: {a: {recipe: ami, seeds: [1, 1]}}", "repeat"),
        ("arms: {a: {recipe: ami, seeds: [1], set: {training.seed: 2}}}", "not both"),
        ("{recipe: ami, arms: {a: {}, a: {}}}", "given twice"),
        ("{recipe: ami, arms: {a: {}, A: {}}}", "another letter case"),
        ("{recipe: ami, arms: {../a: {}}}", "A name takes"),
        (f"{{recipe: ami, seeds: {list(range(1001))}, arms: {{a: {{}}}}}}", "limit is 1,000"),
    ],
    ids=lambda value: value[:50],
)
def test_a_faulty_study_is_refused_with_its_cause(study, text, message):
    with pytest.raises(InputError, match=message):
        study(text)

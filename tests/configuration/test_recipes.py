import pytest

from onlstm_capsule.configuration.loading import dump_recipe, load_recipe, recipe_keys, recipe_names
from onlstm_capsule.errors import InputError
from tests.support import FULL, ROOT


def test_the_promised_recipes_ship():
    assert {"quickstart", "haspeede2-paper", "ami-paper", "haspeede2", "ami"} <= {*recipe_names()}


@pytest.mark.parametrize(
    "name", [*recipe_names(), *sorted(map(str, ROOT.glob("studies/recipes/**/*.yaml")))]
)
def test_a_dumped_recipe_loads_as_itself(name, tmp_path):
    (tmp_path / "copy.yaml").write_text(dump_recipe(load_recipe(name)))
    assert load_recipe(tmp_path / "copy.yaml") == load_recipe(name)


@pytest.mark.parametrize("name", ["haspeede2-paper", "ami-paper"])
def test_paper_recipes_hold_the_papers_settings(name):
    recipe = load_recipe(name)
    training = recipe.training
    assert (training.learning_rate, training.batch_size, training.epochs) == (5e-5, 32, 8)
    assert (recipe.model.max_length, recipe.data.folds, recipe.data.group_repeats) == (80, 5, False)
    assert recipe.data.chosen_folds == [1, 2, 3, 4, 5]
    assert not recipe.model.head.model_dump(exclude_none=True)


@pytest.mark.parametrize("name", ["haspeede2", "ami"])
def test_recommended_recipes_group_repeats_and_freeze_word_embeddings(name):
    recipe = load_recipe(name)
    assert recipe.data.group_repeats and recipe.training.freeze_word_embeddings


def test_changes_are_typed():
    changes = ["training.learning_rate=1e-5", "data.fold=all", "model.head.conv_kernel_sizes=[2,3]"]
    recipe = load_recipe(FULL["haspeede2"], changes)
    assert recipe.training.learning_rate == 1e-5
    assert recipe.data.chosen_folds == [1, 2, 3, 4, 5]
    assert recipe.model.head.conv_kernel_sizes == [2, 3]


def test_a_change_may_give_one_entry_of_a_mapping():
    changes = ["data.copies={plain: 0.5}", "data.copies.swapped=1", "training.class_weights.n.d.=2"]
    recipe = load_recipe("custom", changes)
    assert recipe.data.copies == {"plain": 0.5, "swapped": 1}
    assert recipe.training.class_weights == {"n.d.": 2}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            "data.copies.swaped=1",
            "'plain', 'swapped', 'quoted', 'negated' or 'disguised', got 'swaped'",
        ),
        ("training.epoch=2", "Did you mean training.epochs?"),
        ("epochs=2", "Did you mean training.epochs?"),
        ("model.k_max=2", "Did you mean model.head.k_max?"),
        ("trainng.seed=2", "Did you mean training.seed?"),
        ("training.epochs", "KEY=VALUE"),
        ("training.epochs=0", "training.epochs: Input should be greater than 0, got 0"),
        ("training.epochs=true", "got True"),
        ("training.learning_rate=yes", "got True"),
        ("training.learning_rate=.inf", "finite"),
        ("training.precision=fp8", "'auto', 'fp32' or 'bf16', got 'fp8'"),
        ("training.freeze_word_embeddings=false", "frozen_layers"),
        ("data.fold=6", "1 to 5 or all, got 6"),
        ("data.sources=[facebook]", "only the haspeede2 corpus"),
        ("data.sources=[", "not valid YAML"),
    ],
)
def test_a_bad_change_is_refused_with_its_cause(change, message):
    with pytest.raises(InputError) as error:
        load_recipe(FULL["ami"], [change])
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("model: {architecture: stock, max_lenght: 9}\ndata: {corpus: ami}", "model.max_length?"),
        ("model: {architecture: stock}", "data: Field required"),
        ("data: {corpus: ami}\ndata: {folds: 3}", "data is given twice"),
        ("", "sections"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, message):
    (tmp_path / "mine.yaml").write_text(content)
    with pytest.raises(InputError) as error:
        load_recipe(tmp_path / "mine.yaml")
    assert message in str(error.value)


def test_a_misspelt_recipe_gets_the_nearest_name():
    with pytest.raises(InputError, match=r"Did you mean haspeede2\?"):
        load_recipe("haspede2")


def test_the_manual_lists_every_key():
    manual = (ROOT / "docs" / "training.md").read_text(encoding="utf-8")
    keys = [key for key in recipe_keys() if "." in key and not key.startswith("model.head")]
    assert [key for key in keys if f"`{key}`" not in manual] == []

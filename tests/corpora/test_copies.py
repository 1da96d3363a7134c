import random

import pytest

from onlstm_capsule.configuration.loading import load_recipe
from onlstm_capsule.corpora.augmentation.copies import plain, swapped, with_copies
from onlstm_capsule.corpora.examples import Example
from onlstm_capsule.errors import InputError
from onlstm_capsule.training import fitting, run
from tests.support import FULL


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("@amica Che BELLA #festa oggi https://example.org #sole #mare", "che bella festa oggi"),
        ("Scrivi a posta@example.org URL", "scrivi a posta@example.org"),
        ("@amica Ciao #sole #mare #vento", "@amica Ciao #sole #mare #vento"),
    ],
)
def test_a_plain_copy_keeps_the_sentence_unless_too_little_is_left(text, expected):
    assert plain(text, random.Random(0)) == expected


@pytest.mark.parametrize("seed", range(10))
def test_a_swap_keeps_groups_apart_with_their_articles_and_capitals(seed):
    text = "gli Arabi i ROM i cinesi i rom"
    _, arabi, _, loud_rom, _, cinesi, _, rom = swapped(text, random.Random(seed)).split()
    assert arabi != "Arabi"
    assert arabi.istitle()
    assert arabi.startswith(("A", "E", "I", "Sl", "St"))
    assert rom not in ("rom", cinesi)
    assert rom[0] not in "aeis"
    assert loud_rom == rom.upper()


def test_a_swap_leaves_singulars_hashtags_and_longer_words():
    text = "un cantante rom, i #migranti e i romani"
    assert swapped(text, random.Random(0)) == text


def test_the_share_is_of_the_texts_that_change_and_labels_carry_over():
    texts = [f"Oggi {n} di sole" for n in range(10)] + ["oggi piove ancora"] * 10
    rows = [Example(str(n), text, n % 2, text) for n, text in enumerate(texts)]
    settings = load_recipe(FULL["haspeede2"], ["data.copies={plain: 0.5}"]).data
    examples = with_copies(rows, settings.copies, settings.split_seed)
    assert examples == with_copies(rows, settings.copies, settings.split_seed)
    assert (examples[:20], len(examples)) == (rows, 25)
    for copy in examples[20:]:
        original = rows[int(copy.id)]
        assert (copy.text, copy.label) == (original.text.lower(), original.label)


@pytest.mark.parametrize("copies", ["{plain: 0}", "{plain: 1.5}", "{loud: 1}", "{}"])
def test_a_bad_kind_or_share_is_refused(copies):
    with pytest.raises(InputError, match=r"data\.copies"):
        load_recipe(FULL["haspeede2"], [f"data.copies={copies}"])


def test_copies_that_would_change_nothing_are_refused_at_once(tiny_recipe, corpora, tmp_path):
    with pytest.raises(InputError, match="no training text has a swapped copy"):
        run.train(tiny_recipe("ami", "data.copies={swapped: 1}"), tmp_path / "run", corpora)
    assert not (tmp_path / "run").exists()


def test_a_run_learns_copies_of_its_training_rows_alone(tiny_recipe, tmp_path, monkeypatch):
    rows = [f"Oggi sono {n} gradi,{'caldo' if n > 19 else 'ok'}" for n in range(40)]
    (table := tmp_path / "rows.csv").write_text("\n".join(["text,label", *rows]))
    seen = []

    class Watched(fitting.FoldTrainer):
        def __init__(self, *arguments):
            seen.extend([example.text for example in part] for part in arguments[5:7])
            super().__init__(*arguments)

    monkeypatch.setattr(fitting, "FoldTrainer", Watched)
    recipe = tiny_recipe("custom", "data.copies={plain: 1}", "training.epochs=1")
    metrics = run.train(recipe, tmp_path / "run", table)
    training, validation = seen
    assert (metrics["training_rows"], len(training), len(validation)) == (32, 64, 8)
    assert {text.lower() for text in training}.isdisjoint(text.lower() for text in validation)
    assert "reworded copies" in (tmp_path / "run" / "README.md").read_text()

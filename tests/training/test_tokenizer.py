import subprocess
import sys

import pytest
from transformers import AutoTokenizer

from onlstm_capsule.training.tokenizer import build_tokenizer


@pytest.fixture(scope="module")
def tokenizers(backbone, tmp_path_factory):
    """As built, as reloaded, and as saved and reloaded once more."""
    generations = [build_tokenizer(backbone)]
    for _ in range(2):
        folder = tmp_path_factory.mktemp("tokenizer")
        generations[-1].save_pretrained(folder)
        generations.append(AutoTokenizer.from_pretrained(folder))
    return generations


@pytest.mark.parametrize(
    ("text", "preprocessed"),
    [
        ("@Maria_99 oggi, @però!", "@user oggi, @user!"),
        ("(@a@b)", "(@user)"),
        ("casa https://t.co/x?y=@z sera", "casa URL sera"),
        ("HTTP://A.IT e www.b.it", "URL e URL"),
        ("a@b.it tutt@ @ awww.che", "a@b.it tutt@ @ awww.che"),
        ("@user URL", "@user URL"),
    ],
)
def test_preprocessing_is_stored_with_the_tokenizer(tokenizers, backbone, text, preprocessed):
    expected = AutoTokenizer.from_pretrained(backbone)(preprocessed)["input_ids"]
    assert [tokenizer(text)["input_ids"] for tokenizer in tokenizers] == [expected] * 3


def test_a_trained_models_tokenizer_loads_without_a_warning_about_its_type(trained):
    # In a process of its own, since other tests have registered the models in this one.
    code = "import sys, onlstm_capsule.training.tokenizer as t; t.build_tokenizer(sys.argv[1])"
    command = [sys.executable, "-c", code, trained["haspeede2"]]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "model of type" not in result.stderr

import pytest

from modeling_onlstm_capsule.trees import split_at_highest, word_tree
from onlstm_capsule import Classifier


def leaves(tree):
    return [tree] if isinstance(tree, str) else [word for part in tree for word in leaves(part)]


def test_the_highest_word_opens_the_right_part():
    assert split_at_highest("abcde", [0, 1, 9, 2, 5]) == (("a", "b"), ("c", ("d", "e")))
    assert split_at_highest("abc", [0, 1, 2]) == (("a", "b"), "c")


def test_a_tree_has_the_texts_words_in_order_and_needs_the_capsule_model(trained):
    capsules, cnn = (Classifier.load(trained[name]).backend for name in ("ami", "haspeede2"))
    text = "oggi sole sulla casa"
    assert leaves(word_tree(capsules.model, capsules.tokenizer, text)) == text.split()
    with pytest.raises(ValueError, match="capsule model"):
        word_tree(cnn.model, cnn.tokenizer, text)

"""A tree over a text's words, read from the ON-LSTM's master forget gates (Shen et al. 2018)."""

from collections.abc import Sequence
from typing import Any

import torch

# A word, or a pair of trees.
Tree = str | tuple["Tree", "Tree"]


def word_tree(model: Any, tokenizer: Any, text: str) -> Tree:
    """Build the tree that the capsule model's ordered neurons give a text.

    A word's height is how many levels the master forget gate erases at its first token. The
    highest word splits the text, and each part is split in the same way.

    Args:
        model: A model with the ON-LSTM and capsule head.
        tokenizer: Its tokenizer.
        text: A sentence that fits in one window.

    Example:
        ```python
        word_tree(model, tokenizer, "Oggi piove forte")  # such as ("Oggi", ("piove", "forte"))
        ```
    """
    batch = tokenizer(text, return_tensors="pt")
    with torch.no_grad():
        states = model(**batch.to(model.device), output_head_states=True).head_states
    if "couplings" not in states:
        raise ValueError("Only the capsule model's ON-LSTM reads the tokens one by one.")
    heights = (1 - states["master_forget"][0]).sum(dim=1).tolist()
    numbers = [number for number in dict.fromkeys(batch.word_ids()) if number is not None]
    if not numbers:
        raise ValueError("The text has no words.")
    words = [text[slice(*batch.word_to_chars(number))].strip() for number in numbers]
    return split_at_highest(words, [heights[batch.word_to_tokens(n).start] for n in numbers])


def split_at_highest(words: Sequence[str], heights: Sequence[float]) -> Tree:
    """Split top down: the highest word opens the right part, as in Shen et al.'s section 5.2."""
    top = max(range(len(words)), key=heights.__getitem__)
    tree: Tree = words[top]
    if top + 1 < len(words):
        tree = (tree, split_at_highest(words[top + 1 :], heights[top + 1 :]))
    return (split_at_highest(words[:top], heights[:top]), tree) if top else tree

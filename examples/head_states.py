"""Draw the tree and the capsules' couplings that a capsule model gives one sentence.

python examples/head_states.py "La nuova direttrice ha risolto il problema" tree.png [MODEL]
"""

import sys

import torch
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from transformers import AutoModel, AutoTokenizer

from modeling_onlstm_capsule.trees import Tree, word_tree


def draw_tree(axes: Axes, tree: Tree, first: int = 0) -> tuple[float, int, int]:
    """Draw a tree from the place `first` on. Give its root's place and height, and its width."""
    if isinstance(tree, str):
        axes.text(first, -0.1, tree, ha="center", va="top")
        return first, 0, 1
    left, left_height, count = draw_tree(axes, tree[0], first)
    right, right_height, more = draw_tree(axes, tree[1], first + count)
    top = 1 + max(left_height, right_height)
    axes.plot([left, left, right, right], [left_height, top, top, right_height], color="black")
    return (left + right) / 2, top, count + more


def main(text: str, picture: str, name: str = "model_cards/moderation") -> None:
    model = AutoModel.from_pretrained(name, trust_remote_code=True)
    tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=True)
    print(tree := word_tree(model, tokenizer, text))
    batch = tokenizer(text, return_tensors="pt")
    with torch.no_grad():
        couplings = model(**batch, output_head_states=True).head_states["couplings"][0]

    figure = Figure(figsize=(9, 6), layout="constrained")
    above, below = figure.subplots(2)
    draw_tree(above, tree)
    above.set(title="The tree of the master forget gates", ylim=(-1, None))
    above.axis("off")
    figure.colorbar(below.imshow(couplings.T, aspect="auto", cmap="Blues", vmin=0))
    below.set(title="Each token's couplings", ylabel="Capsule")
    below.set_xticks(range(len(couplings)), batch.tokens(), rotation=45, ha="right")
    figure.savefig(picture, dpi=100)


if __name__ == "__main__":
    main(*sys.argv[1:])

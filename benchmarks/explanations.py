"""How far a score falls without its marked words, against as many random words of the same text.

python benchmarks/explanations.py outputs/haspeede2 --data PATH_TO_CORPUS
"""

import argparse
import random
from pathlib import Path

import numpy as np
from tqdm import tqdm
from validation import validation_examples

from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.inference.explanation import WORD, delete_spans
from onlstm_capsule.scoring.official import percentile_interval

RANDOM_DRAWS = 3


def falls(classifier: Classifier, text: str, generator: random.Random) -> list[float] | None:
    """The fall of the top label's score without the marked words, and without random ones."""
    if not (marked := [(word.start, word.end) for word in classifier.explain(text)]):
        return None
    words = [match.span() for match in WORD.finditer(text)]
    deletions = [marked, *(generator.sample(words, len(marked)) for _ in range(RANDOM_DRAWS))]
    whole, *without = classifier.probabilities([text, *(delete_spans(text, d) for d in deletions)])
    fall = (whole - np.array(without))[:, whole.argmax()]
    return [fall[0], fall[1:].mean()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("--data")
    parser.add_argument("--texts", type=int, default=60, help="of each kind")
    arguments = parser.parse_args()

    generator = random.Random(0)
    examples = generator.sample(
        validation_examples(arguments.run, arguments.data), 5 * arguments.texts
    )
    classifier = Classifier.load(arguments.run)
    texts = np.array([example.text for example in examples], dtype=object)
    is_neutral = (
        classifier.probabilities(list(texts)).argmax(1) == classifier.scorer.neutral_label_id
    )

    print("| Scored as | Texts | Marked | Random | 95% interval of the gap | Marked win |")
    for name, chosen in (("Abusive", texts[~is_neutral]), ("Neutral", texts[is_neutral])):
        measured = (falls(classifier, text, generator) for text in tqdm(chosen[: arguments.texts]))
        marked, chance = np.array([pair for pair in measured if pair]).T
        resampled = np.random.default_rng(0).choice(marked - chance, (10_000, len(marked)))
        low, high = percentile_interval(resampled.mean(axis=1))
        print(
            f"| {name} | {len(marked)} | {marked.mean():.3f} | {chance.mean():.3f} "
            f"| {low:.3f} to {high:.3f} | {(marked > chance).mean():.0%} |"
        )


if __name__ == "__main__":
    main()

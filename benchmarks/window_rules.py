"""Compare rules for joining windows, on a run's validation texts placed in neutral filler.

python benchmarks/window_rules.py outputs/haspeede2 --data PATH_TO_CORPUS
"""

import argparse
import random
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from validation import validation_examples

from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.scoring.report import build_report

FILLER = Path(__file__).with_name("filler.txt").read_text(encoding="utf-8").splitlines()


def bury(text: str, sentences: int, generator: random.Random) -> str:
    parts = generator.choices(FILLER, k=sentences)
    parts.insert(generator.randint(0, sentences), text)
    return " ".join(parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("--data")
    parser.add_argument("--texts", type=int, default=200)
    parser.add_argument("--sentences", type=int, default=14, help="of filler around each text")
    arguments = parser.parse_args()

    validation = validation_examples(arguments.run, arguments.data)
    generator = random.Random(0)
    examples = generator.sample(validation, arguments.texts)
    gold = np.array([example.label for example in examples])

    classifier = Classifier.load(arguments.run)
    scorer = classifier.scorer
    rules: dict[str, Callable[[NDArray], NDArray]] = {
        "First window only": lambda logits: logits[0],
        "Mean of logits": replace(scorer, window_rule="mean").join,
        "Mean of scores": lambda logits: np.mean([scorer.scores([row]) for row in logits], axis=0),
        "Least neutral window": replace(scorer, window_rule="max").join,
    }
    buried = [bury(example.text, arguments.sentences, generator) for example in examples]
    windows = classifier.window_logits(buried, progress=True)
    predictions = {
        name: np.array([rule(logits).argmax() for logits in windows])
        for name, rule in rules.items()
    }
    predictions["No filler"] = classifier.probabilities([e.text for e in examples]).argmax(axis=1)

    print(f"{len(examples)} texts, {np.mean([len(w) for w in windows]):.1f} windows each")
    print("| Rule | Score | 95% interval | Abusive texts flagged | Harmless texts flagged |")
    for name, predicted in predictions.items():
        report = build_report(gold, predicted, classifier.task)
        flagged = predicted != scorer.neutral_label_id
        abusive = gold != scorer.neutral_label_id
        print(
            f"| {name} | {report.score:.3f} | {report.interval[0]:.3f} to {report.interval[1]:.3f} "
            f"| {flagged[abusive].mean():.0%} | {flagged[~abusive].mean():.0%} |"
        )


if __name__ == "__main__":
    main()

"""Exports against the stock classifier in each off-the-shelf runtime, once all are warm.

pip install openvino onnx-ir
python benchmarks/steady_state.py LABELLED_FILE --stock STOCK_MODEL EXPORT...
"""

import argparse
import tempfile
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from stock_runtimes import RUNTIMES, Score, load_runtime

from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.inference.torch_classifier import TorchClassifier
from onlstm_capsule.scoring.report import build_report
from onlstm_capsule.tables.labels import gold_class
from onlstm_capsule.tables.reader import read_rows
from onlstm_capsule.training.hardware import describe_hardware, has_native_bf16

TOKEN_BUDGETS = (256, 512, 1024)
TRIAL_TEXTS = 64
SCORED_ALONE = 32
ROUNDS = 4


def timed(score: Score, texts: Sequence[str]) -> tuple[float, NDArray]:
    start = time.perf_counter()
    scores = score(texts)
    return time.perf_counter() - start, scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("exports", nargs="+")
    parser.add_argument("--stock", required=True)
    arguments = parser.parse_args()

    rows = list({row.text: row for row in read_rows(arguments.file)}.values())
    texts, stock = (
        [row.text for row in rows],
        TorchClassifier.from_pretrained(arguments.stock, "cpu"),
    )
    trial = texts[:TRIAL_TEXTS]
    runtimes: dict[str, Score] = {}
    with tempfile.TemporaryDirectory() as folder:
        for name in (name for name in RUNTIMES if "bf16" not in name or has_native_bf16()):
            (score := load_runtime(name, stock, Path(folder)))(trial)
            budgeted = [partial(score, batch_tokens=budget) for budget in TOKEN_BUDGETS]
            runtimes[name] = min(budgeted, key=lambda score: timed(score, trial)[0])
    for name in arguments.exports:
        runtimes[name] = Classifier.load(name).probabilities
        runtimes[name](trial)

    # The runtimes take turns, so that a slow spell of the machine falls on them all.
    parts = np.array_split(np.array(texts, dtype=object), ROUNDS)
    rounds = [{name: timed(run, list(part)) for name, run in runtimes.items()} for part in parts]
    scores = {name: np.concatenate([turn[name][1] for turn in rounds]) for name in runtimes}
    gold = [gold_class(row, stock.task) for row in rows]
    print(f"{len(texts):,} distinct texts, on {describe_hardware()}")
    print("| Runtime | Texts a second | Macro-F1 | Same label as fp32 | Shift by neighbours |")
    for name, run in runtimes.items():
        rate = len(texts) / sum(turn[name][0] for turn in rounds)
        labels = scores[name].argmax(axis=1)
        same = (labels == scores[RUNTIMES[0]].argmax(axis=1)).mean()
        alone = np.concatenate([run([text]) for text in texts[:SCORED_ALONE]])
        print(
            f"| {name} | {rate:.1f} | {build_report(gold, labels, stock.task).score:.4f} "
            f"| {f'{same:.1%}' if name in RUNTIMES else 'see export --check'} "
            f"| {np.abs(alone - scores[name][:SCORED_ALONE]).max():.4f} |"
        )


if __name__ == "__main__":
    main()

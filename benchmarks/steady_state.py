"""Ready models against the stock classifier in each off-the-shelf runtime, once all are warm.

pip install openvino onnx-ir
python benchmarks/steady_state.py FILE_OF_TEXTS moderation moderation-small --rows 200
"""

import argparse
import random
import tempfile
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from stock_runtimes import RUNTIMES, Score, load_runtime, stock_twin

from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.inference.torch_classifier import TorchClassifier
from onlstm_capsule.models.resolving import resolve
from onlstm_capsule.tables.reader import read_rows
from onlstm_capsule.training.hardware import describe_hardware, has_native_bf16

TOKEN_BUDGETS = (256, 1024)
TRIAL_TEXTS = 24
SCORED_ALONE = 16
ROUNDS = 3


def timed(score: Score, texts: Sequence[str]) -> tuple[float, NDArray]:
    start = time.perf_counter()
    scores = score(texts)
    return time.perf_counter() - start, scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("models", nargs="+")
    parser.add_argument("--rows", type=int, required=True)
    arguments = parser.parse_args()

    distinct = list(dict.fromkeys(row.text for row in read_rows(arguments.file)))
    texts = random.Random(0).sample(distinct, arguments.rows)
    trial, stock = texts[:TRIAL_TEXTS], stock_twin("moderation")
    runtimes: dict[str, Score] = {}
    with tempfile.TemporaryDirectory() as folder:
        for name in (name for name in RUNTIMES if "bf16" not in name or has_native_bf16()):
            (score := load_runtime(name, stock, Path(folder)))(trial[:4])
            budgeted = [partial(score, batch_tokens=budget) for budget in TOKEN_BUDGETS]
            runtimes[name] = min(budgeted, key=lambda score: timed(score, trial)[0])
    exact = {}
    for name in arguments.models:
        exact[name] = TorchClassifier.of(
            resolve(name).in_pytorch("Give the model itself."), "cpu"
        ).probabilities(texts)
        runtimes[name] = Classifier.load(name).probabilities
        runtimes[name](trial)

    # The runtimes take turns, so that a slow spell of the machine falls on them all.
    parts = np.array_split(np.array(texts, dtype=object), ROUNDS)
    rounds = [{name: timed(run, list(part)) for name, run in runtimes.items()} for part in parts]
    scores = {name: np.concatenate([turn[name][1] for turn in rounds]) for name in runtimes}
    print(f"{len(texts):,} distinct texts, on {describe_hardware()}")
    print("| Runtime | Texts a second | Gap to fp32: mean, largest | Shift by neighbours |")
    for name, run in runtimes.items():
        rate = len(texts) / sum(turn[name][0] for turn in rounds)
        gaps = np.abs(scores[name] - exact.get(name, scores[RUNTIMES[0]]))
        alone = np.concatenate([run([text]) for text in texts[:SCORED_ALONE]])
        shift = np.abs(alone - scores[name][:SCORED_ALONE]).max()
        print(f"| {name} | {rate:.1f} | {gaps.mean():.4f}, {gaps.max():.3f} | {shift:.4f} |")


if __name__ == "__main__":
    main()

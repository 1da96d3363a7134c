"""Every way of scoring a list of texts, against the stock classifier in `pipeline()`.

python benchmarks/interfaces.py FILE_OF_TEXTS [--rows 500]

All are loaded first, and then take turns on the same texts, so the start is not counted.
"""

import argparse
import random
import time
from collections.abc import Callable
from functools import partial
from statistics import median

from transformers import pipeline

from onlstm_capsule import Classifier
from onlstm_capsule.models.resolving import READY_MODELS, resolve
from onlstm_capsule.tables.reader import read_rows

TURNS = 3
STOCK = "The stock classifier in `pipeline()`, at batch 32"


def interfaces() -> dict[str, Callable[[list[str]], object]]:
    """Load each way of scoring. The stock head is untrained, which takes the same time."""
    load = partial(pipeline, "text-classification", device="cpu")
    ours = partial(load, model=str(resolve("moderation").folder), trust_remote_code=True)
    return {
        STOCK: partial(load(model="FacebookAI/xlm-roberta-base"), batch_size=32, truncation=True),
        "`moderation` in `pipeline()`": ours(),
        'The same, with `backend="onnx"`': ours(model_kwargs={"backend": "onnx"}),
        **{f"`{name}` in `Classifier`": Classifier.load(name).predict for name in READY_MODELS},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--rows", type=int, default=500)
    arguments = parser.parse_args()

    distinct = list(dict.fromkeys(row.text for row in read_rows(arguments.file)))
    texts = random.Random(0).sample(distinct, TURNS * arguments.rows)
    ways = interfaces()
    rates: dict[str, list[float]] = {name: [] for name in ways}
    for score in ways.values():
        score(texts[:8])
    for turn in range(TURNS):
        for name, score in ways.items():
            start = time.perf_counter()
            score(texts[turn::TURNS])
            rates[name].append(arguments.rows / (time.perf_counter() - start))
    print("| Interface | Comments a second | Times the stock one |")
    for name, turn_rates in rates.items():
        ratio = median(ours / theirs for ours, theirs in zip(turn_rates, rates[STOCK], strict=True))
        print(f"| {name} | {median(turn_rates):.0f} | {ratio:.1f} |")


if __name__ == "__main__":
    main()

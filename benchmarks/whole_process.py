"""`predict` against the stock classifier in `pipeline()`: time, peak memory and cold start.

python benchmarks/whole_process.py FILE_OF_TEXTS moderation 'moderation --first moderation-small'

The sides take turns, so that a slow spell of the machine falls on them all.
"""

import argparse
import json
import random
import shlex
import sys
import tempfile
from pathlib import Path
from statistics import median

from commands import PREDICT, measure_command

from onlstm_capsule.tables.reader import read_rows

TURNS = 3
# Its head is untrained, which takes the same time.
STOCK_PIPELINE = """
import json, sys
from transformers import pipeline
texts = [json.loads(line)["text"] for line in open(sys.argv[1])]
classify = pipeline("text-classification", model="FacebookAI/xlm-roberta-base", device="cpu")
print(classify(texts, batch_size=32, truncation=True))
"""


def spread(values: list[float]) -> str:
    return f"{median(values):.1f} ({min(values):.1f} to {max(values):.1f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("models", nargs="+", help="Each a MODEL, with any options of predict.")
    parser.add_argument("--rows", type=int, help="A random sample. With 1, it times a cold start.")
    arguments = parser.parse_args()

    texts = list(dict.fromkeys(row.text for row in read_rows(arguments.file)))
    if arguments.rows:
        texts = random.Random(0).sample(texts, arguments.rows)
    commands = {"pipeline()": (sys.executable, "-c", STOCK_PIPELINE)}
    commands |= {model: (*PREDICT, *shlex.split(model)) for model in arguments.models}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "texts.jsonl")
        path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
        turns = [
            {name: measure_command(*command, path) for name, command in commands.items()}
            for _ in range(TURNS)
        ]
    print(f"{len(texts):,} distinct texts")
    print("| Model | Seconds | Speed-up | Peak MB |")
    for name in commands:
        seconds = [turn[name].seconds for turn in turns]
        ratios = [turn["pipeline()"].seconds / turn[name].seconds for turn in turns]
        peak = max(turn[name].megabytes for turn in turns)
        print(f"| {name} | {spread(seconds)} | {spread(ratios)} | {peak:,.0f} |")


if __name__ == "__main__":
    main()

"""`predict` against the stock classifier in `pipeline()`: time, peak memory and cold start.

python benchmarks/whole_process.py FILE_OF_TEXTS --stock STOCK_MODEL MODEL_OR_EXPORT...
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from commands import PREDICT, Cost, measure_command

from onlstm_capsule.tables.reader import read_rows

COLD_STARTS = 3
STOCK_PIPELINE = """
import json, sys
from transformers import pipeline
texts = [json.loads(line)["text"] for line in open(sys.argv[2])]
print(pipeline("text-classification", model=sys.argv[1])(texts, batch_size=32, truncation=True))
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("models", nargs="+")
    parser.add_argument("--stock", required=True)
    arguments = parser.parse_args()

    texts = list(dict.fromkeys(row.text for row in read_rows(arguments.file)))
    commands = {"pipeline()": (sys.executable, "-c", STOCK_PIPELINE, arguments.stock)}
    commands |= {model: (*PREDICT, model) for model in arguments.models}
    print(f"{len(texts):,} distinct texts")
    print("| Model | Seconds | Speed-up | Peak MB | Share | Cold start | Speed-up |")
    with tempfile.TemporaryDirectory() as folder:
        many, one = Path(folder, "many.jsonl"), Path(folder, "one.jsonl")
        for path, chosen in ((many, texts), (one, texts[:1])):
            path.write_text("".join(json.dumps({"text": text}) + "\n" for text in chosen))
        costs: list[tuple[Cost, Cost]] = []
        for name, command in commands.items():
            cold = sorted(measure_command(*command, one) for _ in range(COLD_STARTS))[1]
            costs.append((whole := measure_command(*command, many), cold))
            stock, stock_cold = costs[0]
            print(
                f"| {name} | {whole.seconds:.1f} | {stock.seconds / whole.seconds:.2f} "
                f"| {whole.megabytes:.0f} | {whole.megabytes / stock.megabytes:.0%} "
                f"| {cold.seconds:.2f} | {stock_cold.seconds / cold.seconds:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()

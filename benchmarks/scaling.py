"""Time and peak memory of `predict` on ten times the rows, all distinct.

python benchmarks/scaling.py MODEL_OR_EXPORT FILE_OF_TEXTS
"""

import argparse
import csv
import random
import tempfile
from pathlib import Path

from commands import PREDICT, measure_command

from onlstm_capsule.tables.reader import read_rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("file")
    parser.add_argument("--rows", type=int, default=10_000, help="in the smaller file")
    arguments = parser.parse_args()

    texts, costs = [row.text for row in read_rows(arguments.file)], []
    with tempfile.TemporaryDirectory() as folder:
        for rows in (arguments.rows, 10 * arguments.rows):
            source, output = Path(folder, "in.csv"), Path(folder, f"{rows}.csv")
            generator = random.Random(0)
            with source.open("w", encoding="utf-8", newline="") as stream:
                (writer := csv.writer(stream)).writerow(["id", "text"])
                writer.writerows((n, f"{generator.choice(texts)} {n}") for n in range(rows))
            cost = measure_command(*PREDICT, arguments.model, source, "--output", output)
            print(f"{rows:,} rows: {cost.seconds:.1f} s, {cost.megabytes:.0f} MB", flush=True)
            costs.append(cost)
    few, many = costs
    print(f"{many.seconds / few.seconds:.2f}x the time")
    print(f"{many.megabytes / few.megabytes:.2f}x the memory")


if __name__ == "__main__":
    main()

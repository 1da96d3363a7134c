"""Score a multi-label model on the Italian sets that the ready models never learnt.

python benchmarks/moderation.py moderation --data corpora [--test] [--output FILE]
"""

import argparse
import json
from pathlib import Path

from onlstm_capsule import Classifier
from onlstm_capsule.files import write_json
from onlstm_capsule.scoring.ready_checks import ReadyChecks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--test", action="store_true", help="The EVALITA test sets instead.")
    parser.add_argument("--output", type=Path)
    arguments = parser.parse_args()
    results = ReadyChecks(Classifier.load(arguments.model), arguments.data).figures(arguments.test)
    for name, result in results.items():
        print(name, json.dumps(result))
    if arguments.output:
        write_json(arguments.output, results)


if __name__ == "__main__":
    main()

"""Load a real server with concurrent clients, and check every answer against the library's.

python benchmarks/serving.py MODEL FILE_OF_TEXTS [--first MODEL] [--clients N] [--long-share 0.02]
"""

import argparse
import json
import random
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException

import numpy as np
import psutil

from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.models.resolving import resolve_with_first
from onlstm_capsule.serving import paths
from onlstm_capsule.tables.reader import read_rows

TOLERANCE = 1e-4
MEMORY_SAMPLES = 6
BULK_TEXTS = 200
JSON = {"Content-Type": "application/json"}
# A long comment is so many of the file's texts, joined.
TEXTS_IN_A_LONG_ONE = 30


@dataclass(frozen=True)
class Answer:
    """`score` is None if the request was lost or refused."""

    text: str
    seconds: float
    score: float | None


@contextmanager
def running_server(model: str, first: str | None) -> Iterator[tuple[int, psutil.Process]]:
    command = [sys.executable, "-m", "onlstm_capsule", "serve", model, "--port", "0"]
    command += ["--first", first] if first else []
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            ready = next(line for line in server.stderr or () if line.startswith("Serving"))
            yield int(ready.rpartition(":")[2]), psutil.Process(server.pid)
        finally:
            server.terminate()


def ask_until(deadline: float, port: int, texts: list[str], seed: int) -> list[Answer]:
    generator, answers = random.Random(seed), []
    with closing(HTTPConnection("127.0.0.1", port, timeout=300)) as connection:
        while (start := time.perf_counter()) < deadline:
            text, score = generator.choice(texts), None
            try:
                body = {"comment": {"text": text}, "requestedAttributes": {"TOXICITY": {}}}
                connection.request("POST", paths.ANALYZE, json.dumps(body), JSON)
                response = connection.getresponse()
                content = json.load(response)
                if response.status == 200:
                    score = content["attributeScores"]["TOXICITY"]["summaryScore"]["value"]
            except (OSError, HTTPException):
                connection.close()
            answers.append(Answer(text, time.perf_counter() - start, score))
    return answers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("file")
    parser.add_argument("--first")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--long-share", type=float, default=0.02)
    arguments = parser.parse_args()

    texts = [row.text for row in read_rows(arguments.file)]
    generator, count = random.Random(0), round(arguments.long_share * len(texts))
    long = {" ".join(generator.choices(texts, k=TEXTS_IN_A_LONG_ONE)) for _ in range(count)}
    texts = texts[count:] + sorted(long)
    with (
        running_server(arguments.model, arguments.first) as (port, server),
        ThreadPoolExecutor(arguments.clients) as pool,
    ):
        start = time.perf_counter()
        clients = [
            pool.submit(ask_until, start + arguments.seconds, port, texts, seed)
            for seed in range(arguments.clients)
        ]
        memory = []
        for _ in range(MEMORY_SAMPLES):
            time.sleep(arguments.seconds / MEMORY_SAMPLES)
            # An export's embeddings are mapped from disk, so each new word adds a shared page.
            used = server.memory_info()
            memory.append(round((used.rss - getattr(used, "shared", 0)) / 1e6))
        answers = [answer for client in clients for answer in client.result()]
        elapsed = time.perf_counter() - start

    asked = list({answer.text for answer in answers})
    classifier = Classifier.load(resolve_with_first(arguments.model, arguments.first))
    flag_scores = classifier.rule.flag_scores(classifier.probabilities(asked))
    in_bulk = list({*asked} - long)[:BULK_TEXTS]
    start = time.perf_counter()
    classifier.probabilities(in_bulk)
    print(f"In bulk: {1000 * (time.perf_counter() - start) / len(in_bulk):.1f} ms a short text")
    expected = dict(zip(asked, flag_scores, strict=True))
    gaps = [
        abs(answer.score - expected[answer.text]) for answer in answers if answer.score is not None
    ]
    lost, wrong = len(answers) - len(gaps), sum(gap > TOLERANCE for gap in gaps)
    print(f"{len(answers):,} requests, {len(gaps) / elapsed:.1f} a second")
    print(f"{lost} lost, {wrong} with another score; the largest gap is {max(gaps):.1e}")
    for kind, is_long in (("Short", False), ("Long", True)):
        waits = np.array(
            [1000 * answer.seconds for answer in answers if (answer.text in long) == is_long]
        )
        if len(waits):
            median, high = np.percentile(waits, [50, 95])
            in_time = ", ".join(f"{(waits <= ms).mean():.0%} in {ms} ms" for ms in (200, 800))
            print(f"{kind}, {len(waits):,}: median {median:.0f} ms, 95th {high:.0f} ms; {in_time}")
    print(f"The server's own memory over the run, in MB: {memory}")
    sys.exit(bool(lost or wrong))


if __name__ == "__main__":
    main()

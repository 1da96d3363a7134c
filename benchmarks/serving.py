"""Load a real server with concurrent clients, and check every answer against the library's.

python benchmarks/serving.py MODEL FILE_OF_TEXTS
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
from onlstm_capsule.tables.reader import read_rows

TOLERANCE = 1e-4
MEMORY_SAMPLES = 6


@dataclass(frozen=True)
class Answer:
    """`scores` is None if the request was lost or refused."""

    text: str
    seconds: float
    scores: dict[str, float] | None


@contextmanager
def running_server(model: str) -> Iterator[tuple[int, psutil.Process]]:
    command = [sys.executable, "-m", "onlstm_capsule", "serve", model, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            ready = next(line for line in server.stderr or () if line.startswith("Serving"))
            yield int(ready.rpartition(":")[2]), psutil.Process(server.pid)
        finally:
            server.terminate()


def ask_until(deadline: float, port: int, texts: list[str], seed: int) -> list[Answer]:
    generator, answers = random.Random(seed), []
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        while (start := time.perf_counter()) < deadline:
            text, scores = generator.choice(texts), None
            try:
                body = json.dumps({"inputs": text})
                connection.request("POST", "/", body, {"Content-Type": "application/json"})
                response = connection.getresponse()
                content = json.load(response)
                if response.status == 200:
                    scores = {item["label"]: item["score"] for item in content[0]}
            except (OSError, HTTPException):
                connection.close()
            answers.append(Answer(text, time.perf_counter() - start, scores))
    return answers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("file")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=60)
    arguments = parser.parse_args()

    texts = [row.text for row in read_rows(arguments.file)]
    with (
        running_server(arguments.model) as (port, server),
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
    expected = dict(zip(asked, Classifier.load(arguments.model).predict(asked), strict=True))
    gaps = [
        max(
            abs(answer.scores[label] - score)
            for label, score in expected[answer.text].scores.items()
        )
        for answer in answers
        if answer.scores
    ]
    lost, wrong = len(answers) - len(gaps), sum(gap > TOLERANCE for gap in gaps)
    latencies = np.percentile([answer.seconds for answer in answers], [50, 95, 99])
    print(f"{len(answers):,} requests, {len(gaps) / elapsed:.1f} a second")
    print(f"{lost} lost, {wrong} with another score; the largest gap is {max(gaps):.1e}")
    print("Latency: median {:.2f} s, 95th {:.2f} s, 99th {:.2f} s".format(*latencies))
    print(f"The server's own memory over the run, in MB: {memory}")
    sys.exit(bool(lost or wrong))


if __name__ == "__main__":
    main()

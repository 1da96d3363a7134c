"""Classify a few invented, model-written comments with the ready model."""

import csv
from pathlib import Path

from onlstm_capsule import Classifier

with Path(__file__).with_name("comments.csv").open(encoding="utf-8", newline="") as stream:
    texts = [row["text"] for row in csv.DictReader(stream)]

classifier = Classifier.load("moderation")
print(*(f"{label:>9}" for label in classifier.labels), f"{'label':<9}", "comment", sep="  ")
for text, prediction in zip(texts, classifier.predict(texts), strict=True):
    scores = (f"{score:9.2f}" for score in prediction.scores.values())
    print(*scores, f"{prediction.label or '-':<9}", text, sep="  ")

print("\nFor your own file: .venv/bin/onlstm-capsule predict moderation comments.csv")

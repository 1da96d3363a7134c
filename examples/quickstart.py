"""Reload the quickstart's model through `pipeline()`, and classify a few new texts."""

import json
import sys
from pathlib import Path

from transformers import pipeline

TEXTS = [
    "Stasera i nuovi vicini ci hanno invitato a cena, che gentili!",
    "Il comune offre un corso di lingua agli stranieri.",
    "Gli stranieri sono tutti parassiti, buttiamoli fuori.",
    "@utente Non li voglio qui, i profughi: che tornino da dove sono venuti https://example.org",
]

folder = sys.argv[1]
classify = pipeline("text-classification", model=folder, trust_remote_code=True)
for text, result in zip(TEXTS, classify(TEXTS), strict=True):
    print(f"{result['label']:>8}  {result['score']:.2f}  {text}")

held_out = json.loads(Path(folder, "metrics.json").read_bytes())["scores"]["held-out"]
print(f"""
Macro-F1 on {held_out["rows"]} held-out sentences: {held_out["score"]:.2f}

This is a demo. The model has seen only a small, invented, model-labelled sample,
and is not fit for real comments. To train on the real corpus, request HaSpeeDe 2
at https://github.com/msang/haspeede and run:

  .venv/bin/onlstm-capsule train haspeede2 --data PATH_TO_CORPUS --output outputs/haspeede2""")

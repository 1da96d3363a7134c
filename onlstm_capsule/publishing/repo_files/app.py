"""A Gradio demo of the model that demo.json names, or that is given: `python app.py MODEL`."""

import json
import sys
from pathlib import Path
from typing import Any

import gradio
from transformers import pipeline

MAX_CHARACTERS = 40_000
MAX_WAITING_REQUESTS = 20

settings: dict[str, Any] = {"model": None, "revision": None, "examples": None}
if __name__ == "__main__" and len(sys.argv) > 1:
    settings["model"] = sys.argv[1]
elif (stored := Path(__file__).with_name("demo.json")).is_file():
    settings = json.loads(stored.read_bytes())
elif Path(__file__).with_name("config.json").is_file():
    settings["model"] = str(Path(__file__).parent)
else:
    sys.exit("Name the model, as a folder or a Hub id: python app.py MODEL")
classify = pipeline(
    "text-classification", settings["model"], revision=settings["revision"], trust_remote_code=True
)


def score(text: str) -> dict[str, float]:
    text = text or ""
    if len(text) > MAX_CHARACTERS:
        raise gradio.Error(f"The demo takes at most {MAX_CHARACTERS:,} characters.")
    return {result["label"]: result["score"] for result in classify(text, top_k=None)}


demo = gradio.Interface(
    score,
    gradio.Textbox(label="Italian text", lines=4),
    gradio.Label(label="Scores"),
    title=settings["model"],
    description="The model makes mistakes. Read its card before you rely on a score.",
    examples=settings["examples"],
    cache_examples=False,
    flagging_mode="never",
    analytics_enabled=False,
)

if __name__ == "__main__":
    # Gradio would keep each visitor's texts.
    demo.queue(max_size=MAX_WAITING_REQUESTS).launch(run_history=False)

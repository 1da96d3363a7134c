"""A Gradio demo of the model that demo.json names."""

import json
from pathlib import Path

import gradio
from transformers import pipeline

MAX_CHARACTERS = 40_000
MAX_WAITING_REQUESTS = 20

settings = json.loads(Path(__file__).with_name("demo.json").read_bytes())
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
    demo.queue(max_size=MAX_WAITING_REQUESTS).launch()

"""Time a ready model, and put that on its card, beside the figures of its `validation.json`.

python benchmarks/ready_card.py moderation FILE_OF_TWEETS
"""

import argparse
import json
import random
import tempfile
from pathlib import Path

from commands import PREDICT, measure_command

from onlstm_capsule.cores import default_threads
from onlstm_capsule.files import read_json, write_json
from onlstm_capsule.models.card_file import write_card
from onlstm_capsule.tables.reader import read_rows

CARDS = Path(__file__).parents[1] / "model_cards"
GUIDED_BY = (
    "Those rows set its thresholds, which flatters both figures a little. They come from SENTIPOLC "
    "(Barbieri et al. 2016) and HaSpeeDe 2018 (Bosco et al. 2018), which are not for commercial "
    "use and were never learnt. HateCheck, every fifth of Jigsaw's Italian rows, AMI's training "
    "tweets, and model-written hard sentences and names also guided its settings. AMI's test set "
    "and 1,889 model-labelled comments under newspapers' posts helped to choose the large encoder."
)


def timed(name: str, texts: list[str]) -> tuple[float, float]:
    """Texts a second without the start, and the peak in megabytes."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "texts.jsonl")
        path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
        # The first may have to fill the cache.
        start = min(measure_command(*PREDICT, name, "--text", "ciao") for _ in range(2))
        whole = measure_command(*PREDICT, name, path)
    return len(texts) / (whole.seconds - start.seconds), whole.megabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name")
    parser.add_argument("file")
    parser.add_argument("--rows", type=int, default=1000)
    arguments = parser.parse_args()

    folder = CARDS / arguments.name
    texts = list(dict.fromkeys(row.text for row in read_rows(arguments.file)))
    rate, megabytes = timed(arguments.name, random.Random(0).sample(texts, arguments.rows))
    # Only now, since a child's peak memory starts from this process's.
    from huggingface_hub import hf_hub_download

    from onlstm_capsule import Classifier
    from onlstm_capsule.model_cards.card import render_card
    from onlstm_capsule.training.hardware import describe_hardware

    base = read_json(folder / "adapter.json")["base"]
    weights = Path(hf_hub_download(base["name"], "model.safetensors", revision=base["revision"]))
    comments = read_json(folder / "validation.json")["real_comments"]
    metrics = read_json(folder / "metrics.json")
    metrics["in_use"] = {
        **{key: comments[key] for key in ("precision", "recall", "rows", "abusive")},
        "comments_a_second": round(rate),
        "peak_megabytes": round(megabytes),
        "download_megabytes": round(weights.stat().st_size / 1e6),
        "cores": default_threads(),
        "cpu": describe_hardware()["cpu"],
        "guided_by": GUIDED_BY,
    }
    write_json(folder / "metrics.json", metrics)
    write_card(folder, render_card(Classifier.load(arguments.name), metrics))
    print(metrics["in_use"])


if __name__ == "__main__":
    main()

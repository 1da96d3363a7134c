"""Put a ready model's speed and memory on its card, beside the figures of its `validation.json`.

python benchmarks/ready_card.py moderation --rate COMMENTS_A_SECOND --megabytes PEAK

Both come from `whole_process.py`, on this machine.
"""

import argparse
from pathlib import Path

from huggingface_hub import hf_hub_download

from onlstm_capsule import Classifier
from onlstm_capsule.cores import default_threads
from onlstm_capsule.files import read_json, write_json
from onlstm_capsule.model_cards.card import render_card
from onlstm_capsule.models.card_file import write_card
from onlstm_capsule.training.hardware import describe_hardware

CARDS = Path(__file__).parents[1] / "model_cards"
GUIDED_BY = (
    "Those rows set its thresholds, which flatters both figures a little. They come from SENTIPOLC "
    "(Barbieri et al. 2016) and HaSpeeDe 2018 (Bosco et al. 2018), which are not for commercial "
    "use and were never learnt. HateCheck, every fifth of Jigsaw's Italian rows, AMI's training "
    "tweets, and model-written hard sentences and names also guided its settings. AMI's test set "
    "and 1,889 model-labelled comments under newspapers' posts helped to choose the large encoder."
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name")
    parser.add_argument("--rate", type=int, required=True)
    parser.add_argument("--megabytes", type=int, required=True)
    arguments = parser.parse_args()

    folder = CARDS / arguments.name
    base = read_json(folder / "adapter.json")["base"]
    weights = Path(hf_hub_download(base["name"], "model.safetensors", revision=base["revision"]))
    comments = read_json(folder / "validation.json")["real_comments"]
    metrics = read_json(folder / "metrics.json")
    metrics["in_use"] = {
        **{key: comments[key] for key in ("precision", "recall", "rows", "abusive")},
        "comments_a_second": arguments.rate,
        "peak_megabytes": arguments.megabytes,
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

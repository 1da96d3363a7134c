"""The quickstart's bundled sample: sentence frames, each filled with several groups' names."""

from pathlib import Path

import yaml

from onlstm_capsule.tasks import HATE_SPEECH
from onlstm_capsule.training.examples import Corpus, Example

FILLINGS_PER_FRAME = 3
HELD_OUT_EVERY = 4


def load_sample() -> Corpus:
    """Every fourth frame is held out. A frame is a group, so validation shares none either."""
    sample = yaml.safe_load(Path(__file__).with_name("sample.yaml").read_bytes())
    subjects = sample["subjects"]
    training: list[Example] = []
    held_out: list[Example] = []
    for label, name in enumerate(HATE_SPEECH.labels):
        for index, frame in enumerate(sample[name]):
            part = held_out if (index + 1) % HELD_OUT_EVERY == 0 else training
            for filling in range(FILLINGS_PER_FRAME):
                text = frame.replace("GRUPPO", subjects[(index + filling) % len(subjects)])
                text = text[0].upper() + text[1:]
                part.append(Example(f"{name}-{index + 1}-{filling + 1}", text, label, frame))
    return Corpus(HATE_SPEECH, training, {"held-out": held_out})

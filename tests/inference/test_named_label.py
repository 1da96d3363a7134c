"""Wherever one label is named, one rule decides."""

import numpy as np
import pytest
import torch
from fastapi.testclient import TestClient

from onlstm_capsule import Classifier
from onlstm_capsule.serving.app import build_app
from tests.support import json_lines


@pytest.mark.parametrize(
    ("scores", "thresholds", "label"),
    [
        ([0.4, 0.29, 0.31], None, "misogynous_aggressive"),
        ([0.6, 0.3, 0.1], None, "not_misogynous"),
        ([0.1, 0.3, 0.2], [0.5, 0.5, 0.5], None),
        ([0.1, 0.6, 0.3], [0.5, 0.7, 0.25], "misogyny"),
    ],
)
def test_every_way_of_asking_names_the_same_label(
    trained, adapter, cli, tmp_path, scores, thresholds, label
):
    start = Classifier.load(adapter if thresholds else trained["ami"], fp32=True)
    model, scores = start.backend.model, torch.tensor(scores)
    with torch.no_grad():
        model.classifier.weight.zero_()
        model.classifier.bias.copy_(scores.logit() if thresholds else scores.log())
    model.config.label_thresholds = thresholds and dict(zip(start.labels, thresholds, strict=True))
    model.save_pretrained(tmp_path)
    start.backend.tokenizer.save_pretrained(tmp_path)

    classifier = Classifier.load(tmp_path, fp32=True)
    with TestClient(build_app(classifier)) as client:
        served = client.post("/explain", json={"inputs": "sole"}).json()["label"]
    assert [
        classifier.predict(["sole"])[0].label,
        json_lines(cli("predict", tmp_path, "--text", "sole").out)[0]["label"],
        model.to_pipeline(start.backend.tokenizer)("sole")[0]["label"],
        served,
    ] == [label] * 4
    given = classifier.rule.decisions(classifier.probabilities(["sole"]))[0]
    indices = np.flatnonzero(given) if thresholds else [given]
    assert [classifier.labels[index] for index in indices] == [label] * (label is not None)

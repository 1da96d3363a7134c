"""A model's Hub page, generated from its run."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from huggingface_hub import EvalResult, ModelCard, ModelCardData

from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.model_cards.audits import audit_sections
from onlstm_capsule.model_cards.evidence import HELD_OUT

CARD_FILE = "README.md"
UNPUBLISHED_ID = "FOLDER_OR_HUB_ID"

# Written for the cards; none comes from a corpus.
EXAMPLE_TEXTS = {
    "hate": (
        "Domani in piazza c'è la festa del quartiere, siete tutti invitati!",
        "Gli immigrati del mio palazzo sono ottimi vicini.",
        "Basta immigrati, sono tutti delinquenti: rimandiamoli a casa loro!",
    ),
    "misogyny": (
        "Complimenti alla nuova direttrice, ottimo lavoro!",
        "Stasera vado al cinema con mia sorella.",
        "Stai zitta, oca, e torna in cucina come tutte le donne.",
    ),
}
HEADS = {
    "xlm-roberta-cnn-onlstm": "convolutions, k-max pooling and an ON-LSTM",
    "xlm-roberta-onlstm-capsule": "an ON-LSTM and capsules",
    "xlm-roberta-pooler": "a linear layer on the pooler output",
    "xlm-roberta": "transformers' stock classification head",
}


@dataclass(frozen=True)
class CorpusFacts:
    title: str
    credit: str
    scope: str
    licence: str | None = "cc-by-nc-sa-4.0"
    hub_dataset: str | None = None


CORPORA = {
    "haspeede2": CorpusFacts(
        "HaSpeeDe 2",
        "Italian tweets labelled by Sanguinetti et al. (2020)",
        "It learnt hate against immigrants, Muslims and Roma. It was not taught other targets.",
        hub_dataset="evalitahf/hatespeech_detection",
    ),
    "ami": CorpusFacts(
        "AMI 2020",
        "Italian tweets labelled by Fersini, Nozza and Rosso (2020)",
        "It learnt misogyny in tweets. It was not taught other kinds of abuse.",
    ),
    "quickstart": CorpusFacts(
        "the quickstart sample",
        "a few hundred invented, model-labelled sentences",
        "This is a demo. It has seen no real comment, and is not fit to judge one.",
        licence=None,
    ),
    "custom": CorpusFacts(
        "a table of its author's own",
        "the texts and labels are not published with it",
        "It learnt the labels of that table, and whatever habits and biases went into them.",
        licence=None,
    ),
}
TEST_SETS = {
    "tweets": "HaSpeeDe 2 task A, test tweets",
    "news": "HaSpeeDe 2 task A, test headlines",
    "ami": "AMI 2020 subtask A, test tweets",
    "validation": "Validation fold (chose the epoch)",
}


def example_texts(labels: tuple[str, ...]) -> tuple[str, ...]:
    return EXAMPLE_TEXTS["misogyny" if "misogynous" in labels else "hate"]


def render_card(classifier: Classifier, metrics: Mapping[str, Any] | None) -> str:
    """The card of a model. Without a run's `metrics`, it claims no scores, data or licence."""
    texts = example_texts(classifier.labels)
    data = ModelCardData(
        language="it",
        library_name="transformers",
        pipeline_tag="text-classification",
        tags=["xlm-roberta", "content-moderation"],
        widget=[
            {"text": text, "output": _ranked(prediction.scores)}
            for text, prediction in zip(texts, classifier.predict(texts), strict=True)
        ],
    )
    name = "Italian text classifier"
    run: dict[str, Any] = {}
    if metrics is not None:
        recipe = _without_local_paths(metrics["recipe"])
        corpus = CORPORA[recipe["data"]["corpus"]]
        name = "onlstm-capsule-" + re.sub(r"[^\w.-]", "-", recipe["name"])
        backbone = recipe["model"]["backbone"]
        data.model_name = name
        earlier = [
            CORPORA[key]
            for key in classifier.config.get("trained_on", ())
            if key in CORPORA and CORPORA[key] != corpus
        ]
        data.license = next((c.licence for c in (corpus, *earlier) if c.licence), None)
        data.base_model = backbone if "/" in backbone else None
        data.datasets = [corpus.hub_dataset] if corpus.hub_dataset else None
        data.eval_results = _results(metrics["scores"], recipe["data"]["corpus"], corpus)
        run = {"recipe": recipe, "recipe_yaml": yaml.safe_dump(recipe, sort_keys=False)}
        run |= {"corpus": corpus, "earlier": earlier, "licence": data.license}
        run |= {"test_sets": TEST_SETS, "audits": audit_sections(metrics.get("audits", {}))}
    card = ModelCard.from_template(
        data,
        template_str=Path(__file__).with_name("card.md.jinja").read_text(encoding="utf-8"),
        name=name,
        model_id=UNPUBLISHED_ID,
        head=HEADS.get(classifier.config["model_type"], "a classification head"),
        labels=[_as_code(label) for label in classifier.labels],
        window_length=classifier.window_length,
        scorer=classifier.scorer,
        example=texts[0],
        metrics=metrics,
        **run,
    )
    return str(card).rstrip() + "\n"


def _as_code(label: str) -> str:
    """A Markdown code span that no label can end."""
    fence = "`" * (1 + max(map(len, re.findall("`+", label)), default=0))
    return f"{fence} {label} {fence}" if "`" in label else f"`{label}`"


def _ranked(scores: Mapping[str, float]) -> list[dict[str, Any]]:
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    return [{"label": label, "score": round(scores[label], 4)} for label in ranked]


def _without_local_paths(recipe: Mapping[str, Any]) -> dict[str, Any]:
    cleaned = dict(recipe)
    for section, key in (("model", "backbone"), ("distillation", "teacher")):
        if (name := recipe.get(section, {}).get(key)) and not _is_hub_id(name):
            cleaned[section] = {**recipe[section], key: "a local checkpoint"}
    return cleaned


def _is_hub_id(name: str) -> bool:
    return not Path(name).exists() and re.fullmatch(r"(\w[\w.-]*/)?\w[\w.-]*", name) is not None


def _results(scores: Mapping[str, Any], key: str, corpus: CorpusFacts) -> list[EvalResult] | None:
    results = [
        EvalResult(
            task_type="text-classification",
            dataset_type=corpus.hub_dataset or key,
            dataset_name=TEST_SETS.get(name, f"{corpus.title}, {name}"),
            dataset_config=name,
            dataset_split="test",
            metric_type="f1",
            metric_name="Mean macro-F1" if len(report["macro_f1"]) > 1 else "Macro-F1",
            metric_value=round(report["score"], 4),
        )
        for name, report in scores.items()
        if name != "validation" and not name.startswith(HELD_OUT)
    ]
    return results or None

"""A model's Hub page, generated from its run."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from huggingface_hub import EvalResult, ModelCard, ModelCardData

from onlstm_capsule.configuration.corpus_spec import Credit, load_spec, spec_names
from onlstm_capsule.configuration.schema import CUSTOM, FACEBOOK, TEMPLATES
from onlstm_capsule.corpora.credits import model_licence, stored_credits
from onlstm_capsule.corpora.held_out import HELD_OUT
from onlstm_capsule.errors import InputError
from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.model_cards.audits import as_markdown_text, audit_sections
from onlstm_capsule.models.resolving import resolve

UNPUBLISHED_ID = "FOLDER_OR_HUB_ID"
# They say how a user's own table is laid out, which is no reader's business.
_PRIVATE_KEYS = (
    "validation_file",
    "test_file",
    "text_column",
    "id_column",
    "label_columns",
    "sheet",
    "encoding",
)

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


TEST_SETS = {
    "tweets": "HaSpeeDe 2 task A, test tweets",
    "news": "HaSpeeDe 2 task A, test headlines",
    "ami": "AMI 2020 subtask A, test tweets",
    "validation": "Validation (chose the epoch and the calibration)",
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
        recipe = _without_private_details(metrics["recipe"])
        credits = _credits(classifier.config, metrics)
        name = "onlstm-capsule-" + re.sub(r"[^\w.-]", "-", recipe["name"])
        backbone = recipe["model"]["backbone"].partition("@")[0]
        data.model_name, data.license = name, model_licence(credits)
        data.base_model = backbone if "/" in backbone else metrics.get("base_model")
        data.datasets = [metrics["dataset"]] if metrics.get("dataset") else None
        if own := credits.get(Path(metrics["recipe"]["data"].get("corpus", "")).stem):
            data.eval_results = _results(metrics, own)
        run = {
            "recipe": recipe,
            "recipe_yaml": yaml.safe_dump(recipe, sort_keys=False, allow_unicode=True),
            "credits": [_credit_cells(k, credit, metrics) for k, credit in credits.items()],
            "scopes": [as_markdown_text(c.scope) for c in credits.values() if c.scope],
            "licence": data.license,
            "test_sets": TEST_SETS,
            "audits": audit_sections(metrics.get("audits", {})),
        }
    card = ModelCard.from_template(
        data,
        template_str=Path(__file__).with_name("card.md.jinja").read_text(encoding="utf-8"),
        name=name,
        model_id=UNPUBLISHED_ID,
        head=HEADS.get(classifier.config["model_type"], "a classification head"),
        labels=[_as_code(label) for label in classifier.labels],
        window_length=classifier.window_length,
        scorer=classifier.scorer,
        thresholds=dict(
            zip(map(_as_code, classifier.labels), classifier.scorer.thresholds, strict=False)
        ),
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


def _credits(config: Mapping[str, Any], metrics: Mapping[str, Any]) -> dict[str, Credit]:
    """A config of format 1 names only the main corpus, and its run's metrics tell the rest."""
    credits = stored_credits(config)
    if "facebook" in metrics["recipe"]["data"]["sources"] or metrics.get("extra_rows"):
        credits[FACEBOOK] = load_spec(FACEBOOK).as_credit()
    if metrics.get("template_rows"):
        credits[TEMPLATES] = load_spec(TEMPLATES).as_credit()
    return credits


def _credit_cells(name: str, credit: Credit, metrics: Mapping[str, Any]) -> list[str]:
    rows = metrics.get("mixed_rows", {}).get(name)
    cells = (credit.title, credit.credit, credit.source or "", credit.licence or "not stated")
    return [*map(as_markdown_text, cells), "" if rows is None else f"{rows:,}"]


def _without_private_details(recipe: Mapping[str, Any]) -> dict[str, Any]:
    def corpus_name(name: str) -> str:
        return name if name in (*spec_names(), CUSTOM) else Path(name).name

    def model_name(name: str | list[str]) -> object:
        if isinstance(name, list):
            return list(map(model_name, name))
        return name if _is_public(name) else "a local checkpoint"

    cleaned = dict(recipe)
    for section, key in (("model", "backbone"), ("distillation", "teacher")):
        if name := recipe.get(section, {}).get(key):
            cleaned[section] = {**recipe[section], key: model_name(name)}
    data = cleaned["data"] = {k: v for k, v in recipe["data"].items() if k not in _PRIVATE_KEYS}
    if "corpus" in data:
        data["corpus"] = corpus_name(data["corpus"])
    if "mixture" in data:
        data["mixture"] = {
            corpus_name(name): {k: v for k, v in (part or {}).items() if k != "folder"}
            for name, part in data["mixture"].items()
        }
    return cleaned


def _is_public(name: str) -> bool:
    try:
        return resolve(name).is_public
    except InputError:
        return False


def _results(metrics: Mapping[str, Any], corpus: Credit) -> list[EvalResult] | None:
    """Only a run that read a Hub dataset names one. Files get an id that no dataset there has."""
    dataset = metrics.get("dataset")
    results = [
        EvalResult(
            task_type="text-classification",
            dataset_type=dataset or re.sub(r"\W+", "-", corpus.title.lower()),
            dataset_name=TEST_SETS.get(name, f"{corpus.title}, {name}"),
            dataset_config=None if dataset else name,
            dataset_split=name if dataset else "test",
            metric_type="f1",
            metric_name="Mean macro-F1" if len(report["macro_f1"]) > 1 else "Macro-F1",
            metric_value=round(report["score"], 4),
        )
        for name, report in metrics["scores"].items()
        if name != "validation" and not name.startswith(HELD_OUT)
    ]
    return results or None

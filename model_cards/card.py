"""A model's Hub page, generated from its run."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from huggingface_hub import EvalResult, ModelCard, ModelCardData

from modeling_onlstm_capsule.scores import Scorer, window_length
from onlstm_capsule.configuration.corpus_spec import Credit, load_spec, spec_names
from onlstm_capsule.configuration.schema import CUSTOM, EARLIER_STAGE, FACEBOOK, TEMPLATES
from onlstm_capsule.corpora.credits import model_licence, stored_credits
from onlstm_capsule.corpora.held_out import HELD_OUT
from onlstm_capsule.inference.backend import labels_in_order
from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.labels.samples import example_texts
from onlstm_capsule.model_cards.audits import as_markdown_text, audit_sections
from onlstm_capsule.models.evidence import OUT_OF_FOLD
from onlstm_capsule.models.resolving import is_public

# How a card's example names its model, until `push` puts the repo there.
_THIS_FOLDER = 'model="."'
# They say how a user's own table is laid out, which is no reader's business.
_PRIVATE_KEYS = (
    "validation_file",
    "test_file",
    "text_column",
    "id_column",
    "label_columns",
    "sheet",
    "encoding",
    "label_map",
)

HEADS = {
    "xlm-roberta-cnn-onlstm": "convolutions, k-max pooling and an ON-LSTM",
    "xlm-roberta-onlstm-capsule": "an ON-LSTM and capsules",
    "xlm-roberta-pooler": "a linear layer on the pooler output",
    "xlm-roberta": "transformers' stock classification head",
}


CITATION = """\
@inproceedings{ou2020ynu,
  author = {Ou, Xiaozhi and Li, Hongling},
  title = {{YNU OXZ @ HaSpeeDe 2 and AMI}: {XLM-RoBERTa} with Ordered Neurons {LSTM} for
    classification task at {EVALITA} 2020},
  booktitle = {Proceedings of EVALITA 2020},
  year = {2020}
}"""
# Each check of a ready model that its index lists: its figure, its dataset's id and its title.
_INDEXED_CHECKS = (
    ("real_comments", "average_precision", "real-comments", "Model-labelled real comments"),
    ("hatecheck", "macro_f1", "Paul/hatecheck-italian", "HateCheck, a subset of the Italian cases"),
)

TEST_SETS = {
    "tweets": "HaSpeeDe 2 task A, test tweets",
    "news": "HaSpeeDe 2 task A, test headlines",
    "ami": "AMI 2020 subtask A, test tweets",
    "validation": "Validation (chose the epoch and the calibration)",
    OUT_OF_FOLD: "Each training row, by the fold that it validated",
}


def render_card(
    classifier: Classifier,
    metrics: Mapping[str, Any] | None,
    has_weights: bool = True,
    needs_package: bool = False,
) -> str:
    """Write a model's card. Without a run's `metrics`, it claims no scores, data or licence."""
    texts = example_texts(classifier.labels)
    widget = [
        {"text": text, "output": _ranked(prediction.scores)}
        for text, prediction in zip(texts, classifier.predict(texts), strict=True)
    ]
    return _render(
        classifier.config,
        classifier.scorer,
        metrics,
        widget,
        window_tokens=classifier.window_length,
        has_weights=has_weights,
        needs_package=needs_package,
    )


def render_folds_card(
    config: Mapping[str, Any], scorer: Scorer, metrics: Mapping[str, Any], has_weights: bool
) -> str:
    """Write the card of a run's folds, with the ensemble's scores first. It reads no weights."""
    return _render(
        config,
        scorer,
        {**metrics, **metrics["ensemble"]},
        widget=None,
        window_tokens=window_length(config, metrics["recipe"]["model"]["max_length"]),
        has_weights=has_weights,
        folds=metrics["scores"],
    )


def _render(
    config: Mapping[str, Any],
    scorer: Scorer,
    metrics: Mapping[str, Any] | None,
    widget: list[dict[str, Any]] | None,
    window_tokens: int,
    has_weights: bool,
    needs_package: bool = False,
    folds: Mapping[str, Any] | None = None,
) -> str:
    labels = labels_in_order(config)
    data = ModelCardData(
        language="it",
        library_name="transformers",
        pipeline_tag="text-classification",
        tags=["xlm-roberta", "content-moderation"],
        widget=widget,
    )
    name = "Italian text classifier"
    run: dict[str, Any] = {}
    if metrics is not None:
        recipe = _without_private_details(metrics["recipe"])
        credits = _credits(config, metrics)
        name = "onlstm-capsule-" + re.sub(r"[^\w.-]", "-", recipe["name"])
        backbone = recipe["model"]["backbone"].partition("@")[0]
        data.model_name, data.license = name, model_licence(credits)
        data.base_model = backbone if "/" in backbone else metrics.get("base_model")
        if members := recipe["model"].get("members"):
            data.base_model = None
        if data.base_model:
            data["base_model_relation"] = "adapter" if "adapter" in recipe else "finetune"
        on_the_hub = (metrics.get("dataset"), *(credit.hub_dataset for credit in credits.values()))
        data.datasets = list(dict.fromkeys(filter(None, on_the_hub))) or None
        main_corpus = credits.get(Path(metrics["recipe"]["data"].get("corpus", "")).stem)
        data.eval_results = [
            *(_results(metrics, main_corpus) if main_corpus else ()),
            *_checks(metrics),
        ] or None
        run = {
            "recipe": recipe,
            "members": members,
            "last_stage": (metrics.get("stages") or [metrics])[-1]["recipe"],
            "recipe_yaml": yaml.safe_dump(_as_shown(recipe), sort_keys=False, allow_unicode=True),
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
        this_folder=_THIS_FOLDER,
        head=HEADS.get(config["model_type"], "a classification head"),
        labels=[_as_code(label) for label in labels],
        scorer=scorer,
        thresholds=dict(zip(map(_as_code, labels), scorer.thresholds, strict=False)),
        example=example_texts(labels)[0],
        metrics=metrics,
        citation=CITATION,
        window_length=window_tokens,
        has_weights=has_weights,
        needs_package=needs_package,
        folds=folds,
        **run,
    )
    return str(card).rstrip() + "\n"


def naming_repo(card: str, repo_id: str) -> str:
    """Make a card's example load the repo. The cards of earlier releases have a placeholder."""
    return card.replace(_THIS_FOLDER, f'model="{repo_id}"').replace("FOLDER_OR_HUB_ID", repo_id)


def _as_shown(recipe: Mapping[str, Any]) -> dict[str, Any]:
    """Leave out what the card says in words, and the settings that an ensemble does not use."""
    shown = {key: value for key, value in recipe.items() if key != "guided_by"}
    if "members" in recipe["model"]:
        used = {"architecture", "members", "margin", "labels", "validation"}
        used |= {"fit_thresholds", "miss_weight"}
        for section in ("model", "data", "training"):
            shown[section] = {key: value for key, value in recipe[section].items() if key in used}
    return shown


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
        return name if name == EARLIER_STAGE or is_public(name) else "a local checkpoint"

    cleaned = dict(recipe)
    for section, key in (("model", "backbone"), ("model", "members"), ("distillation", "teacher")):
        if name := recipe.get(section, {}).get(key):
            cleaned[section] = {**cleaned[section], key: model_name(name)}
    if "stages" in recipe:
        cleaned["stages"] = [_without_private_details(stage) for stage in recipe["stages"]]
    if "arguments" in recipe.get("training", {}):
        cleaned["training"] = dict(recipe["training"], arguments=_public_arguments(recipe))
    if "data" not in recipe:
        return cleaned
    data = cleaned["data"] = {k: v for k, v in recipe["data"].items() if k not in _PRIVATE_KEYS}
    if data.get("corpus"):
        data["corpus"] = corpus_name(data["corpus"])
    if data.get("mixture"):
        data["mixture"] = {
            corpus_name(name): {k: v for k, v in (part or {}).items() if k != "folder"}
            for name, part in data["mixture"].items()
        }
    return cleaned


def _public_arguments(recipe: Mapping[str, Any]) -> dict[str, Any]:
    arguments = recipe["training"]["arguments"]
    return {
        k: v
        for k, v in arguments.items()
        if not re.search("^hub_|_dir$|_name$|^project$|trackio", k)
    }


def _results(metrics: Mapping[str, Any], corpus: Credit) -> list[EvalResult]:
    """Only a run that read a Hub dataset names one. Files get an id that no dataset there has."""
    dataset = metrics.get("dataset")
    return [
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
        if name not in ("validation", OUT_OF_FOLD) and not name.startswith(HELD_OUT)
    ]


def _checks(metrics: Mapping[str, Any]) -> list[EvalResult]:
    return [
        EvalResult(
            task_type="text-classification",
            dataset_type=dataset,
            dataset_name=title,
            dataset_split="validation",
            metric_type=figure,
            metric_value=round(metrics["validation"][check][figure], 4),
        )
        for check, figure, dataset, title in _INDEXED_CHECKS
        if "validation" in metrics
    ]

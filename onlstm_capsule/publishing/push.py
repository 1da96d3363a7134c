"""Publishing a model: stage it, prove it, upload it."""

import logging
import tempfile
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import get_token
from huggingface_hub.errors import HFValidationError
from huggingface_hub.utils import validate_repo_id

from onlstm_capsule.configuration.corpus_spec import spec_names
from onlstm_capsule.errors import InputError
from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.inference.torch_classifier import TorchClassifier
from onlstm_capsule.labels.flagging import Overrides
from onlstm_capsule.model_cards.card import naming_repo, render_card
from onlstm_capsule.models.card_file import CARD_FILE, without_seal
from onlstm_capsule.models.evidence import read_card_facts, read_metrics
from onlstm_capsule.models.export import read_export_record
from onlstm_capsule.models.resolving import resolve
from onlstm_capsule.publishing.staging import stage_export, stage_model, stage_space
from onlstm_capsule.publishing.standalone_check import check_standalone
from onlstm_capsule.publishing.upload import create_repo, files_in, upload

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Published:
    """One repo's files, with their sizes in bytes. `url` is `None` after a dry run."""

    repo_type: str
    files: dict[str, int]
    url: str | None


def push(
    model: str | Path,
    repo_id: str,
    *,
    private: bool | None = None,
    revision: str | None = None,
    space: bool = False,
    card: Path | None = None,
    export: Path | None = None,
    dry_run: bool = False,
    neutral_label: str | None = None,
) -> list[Published]:
    """Publish `model` as `repo_id` in one commit and, with `space`, a page of the same name.

    Unless `private` is given, only a model that learnt from public corpora alone is public.
    """
    _check_repo_id(repo_id)
    if not dry_run and get_token() is None:
        raise InputError("No Hub token. Run `hf auth login`, or set HF_TOKEN, with write access.")
    source = resolve(model).in_pytorch(
        "Push the model that it was made from, and pass this as --export."
    )
    exported_from = read_export_record(export)["source_digest"] if export else None
    classifier = TorchClassifier.of(source, "cpu").with_overrides(Overrides(neutral_label))
    digest = classifier.source_digest
    if export and exported_from != digest:
        raise InputError(f"{export} was not made from {model} as it is now. Export it again.")
    folder = source.files()
    if source.folder is None:
        card = card or (folder / CARD_FILE if (folder / CARD_FILE).is_file() else None)
    content = _card_content(classifier, folder, repo_id, card)
    if private is None:
        private = not _learnt_only_public_texts(classifier, folder)
        if private:
            logger.info("It may have learnt your own texts, so it stays private without --public.")

    with tempfile.TemporaryDirectory(prefix="onlstm-capsule-") as temporary:
        (staging := Path(temporary, "model")).mkdir()
        stage_model(source, classifier.weights, content, staging)
        if export:
            stage_export(export, staging)
        logger.info("Checking that the model loads on its own")
        check_standalone(staging, classifier)
        (page := Path(temporary, "space")).mkdir()
        if space:
            stage_space(source, export, repo_id, neutral_label, page)
        if space and not dry_run:
            # First, so that a Hub which refuses the Space has been sent nothing.
            create_repo(repo_id, "space", private)
        done = None if dry_run else upload(staging, repo_id, "model", private, revision, digest)
        published = [Published("model", _sizes(staging), done.url if done else None)]
        if space:
            if done:
                logger.info("The model is at %s. Its page follows.", done.url)
            done = None if dry_run else upload(page, repo_id, "space", private, None)
            published.append(Published("space", _sizes(page), done.url if done else None))
    return published


def _learnt_only_public_texts(classifier: Classifier, folder: Path) -> bool:
    """Without its run's record, a model may have been trained further on anything."""
    corpora = classifier.config.get("trained_on")
    return bool(read_metrics(folder) and corpora and {*corpora} <= {*spec_names()})


def _check_repo_id(repo_id: str) -> None:
    try:
        validate_repo_id(repo_id)
    except HFValidationError as error:
        raise InputError(str(error)) from error
    if "/" not in repo_id:
        raise InputError(f"Give the repo with its owner, as in your-name/{repo_id}.")


def _card_content(classifier: Classifier, folder: Path, repo_id: str, card: Path | None) -> str:
    if card is not None:
        try:
            return naming_repo(card.read_text(encoding="utf-8"), repo_id)
        except UnicodeDecodeError as error:
            raise InputError(f"{card} is not UTF-8.") from error
    # The folder's own card is not trusted unasked: the Trainer's names local paths.
    content = render_card(classifier, read_card_facts(folder))
    if (readme := folder / CARD_FILE).is_file() and without_seal(
        readme.read_text("utf-8", "replace")
    ) != content:
        logger.warning("%s differs from the generated card. To publish it, pass --card.", readme)
    return naming_repo(content, repo_id)


def _sizes(folder: Path) -> dict[str, int]:
    return {name: (folder / name).stat().st_size for name in files_in(folder)}

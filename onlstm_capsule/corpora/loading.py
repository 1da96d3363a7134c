"""All the rows that a recipe's data section names."""

import logging
from dataclasses import replace
from pathlib import Path

from onlstm_capsule.configuration.corpus_spec import TRAIN, VALIDATION, CorpusSpec, load_spec
from onlstm_capsule.configuration.schema import CUSTOM, FACEBOOK, DataSettings
from onlstm_capsule.corpora.custom import load_custom
from onlstm_capsule.corpora.examples import Corpus
from onlstm_capsule.corpora.held_out import hold_out
from onlstm_capsule.corpora.hub_datasets import is_dataset, read_dataset
from onlstm_capsule.corpora.mixtures import with_mixture
from onlstm_capsule.corpora.needs import file_digests
from onlstm_capsule.corpora.reading import MissingFile, locate, read_split
from onlstm_capsule.errors import InputError
from onlstm_capsule.labels.meanings import Meanings
from onlstm_capsule.labels.tasks import SHARED_TASKS, task_for

logger = logging.getLogger(__name__)


def load_corpus(settings: DataSettings, data: str | Path | None) -> Corpus:
    """`data` is a folder with the corpora's files, a dataset, or for `custom` a table."""
    folder = None if data is None else Path(data)
    named = Meanings(task_for(settings.labels, multi_label=True)) if settings.labels else None
    if settings.corpus == CUSTOM:
        corpus = load_custom(settings, data)
        meanings, folder = Meanings.of_task(corpus.task), folder and folder.parent
    elif settings.corpus is None:
        assert named is not None
        corpus, meanings = Corpus(named.task, [], {}), named
    else:
        spec = load_spec(settings.corpus)
        meanings = named or Meanings.of_spec(spec)
        corpus = _read_own(spec, settings, meanings, data)
    corpus = with_mixture(corpus, settings, meanings, folder)
    corpus = replace(corpus, file_digests=file_digests(settings, folder))
    if corpus.validation and settings.fold != 1:
        raise InputError("This data has a validation set of its own, so data.fold must be 1.")
    if not (settings.hold_out and settings.corpus):
        return corpus
    wanted = "facebook" in settings.hold_out
    facebook = read_split(load_spec(FACEBOOK), TRAIN, folder, meanings) if wanted else []
    return hold_out(corpus, settings.corpus, settings.hold_out, facebook)


def _read_own(
    spec: CorpusSpec, settings: DataSettings, meanings: Meanings, data: str | Path | None
) -> Corpus:
    if TRAIN not in spec.splits:
        raise InputError(f"{spec.name} has no {TRAIN} split: it is only for scoring.")
    folder = None if data is None else Path(data)
    sources = [load_spec(name) for name in settings.folded_corpora]
    if spec.name == "quickstart" and data is not None and not settings.mixed_corpora:
        raise InputError("The quickstart corpus is bundled, so it takes no --data.")
    dataset = spec.hub_dataset if data is None else str(data) if is_dataset(data) else None
    if dataset and not any(_has_training_file(source, folder) for source in (spec, *sources)):
        return _read_as_dataset(spec, settings, meanings, dataset)
    training = [row for source in sources for row in read_split(source, TRAIN, folder, meanings)]
    others = {}
    for name in spec.splits:
        try:
            if name == VALIDATION or (name != TRAIN and settings.score_test):
                others[name] = read_split(spec, name, folder, meanings)
        except MissingFile as error:
            if name == VALIDATION:
                raise
            logger.warning("%s, so that test set is not scored.", error.cause)
    for rows in () if meanings.task.multi_label else (training, *others.values()):
        if unsure := next((row for row in rows if not isinstance(row.label, int)), None):
            raise InputError(f"Row {unsure.id} of {spec.name} lacks a label that its class needs.")
    validation = others.pop(VALIDATION, [])
    credits = {source.name: source.as_credit() for source in (spec, *sources)}
    return Corpus(meanings.task, training, others, validation, credits=credits)


def _has_training_file(spec: CorpusSpec, folder: Path | None) -> bool:
    try:
        return bool(locate(spec, spec.splits[TRAIN].file or spec.file, folder))
    except MissingFile:
        return False


def _read_as_dataset(
    spec: CorpusSpec, settings: DataSettings, meanings: Meanings, dataset: str
) -> Corpus:
    advice = f"{spec.where_to_get} Pass its folder with --data."
    if meanings.task not in SHARED_TASKS:
        raise InputError(f"This recipe needs {spec.file}. {advice}")
    if settings.hold_out or settings.templates is True:
        key = "hold_out" if settings.hold_out else "templates"
        raise InputError(f"data.{key} needs the organisers' files. {advice}")
    if "facebook" in settings.sources or settings.add_facebook:
        raise InputError(
            f"This recipe needs the Facebook comments, which the dataset {dataset} lacks. {advice}"
        )
    try:
        corpus = read_dataset(dataset, meanings.task, settings.score_test)
    except InputError as error:
        raise InputError(f"{error} {advice}") from error
    hub_id = None if Path(dataset).exists() else dataset
    return replace(corpus, credits={spec.name: spec.as_credit()}, hub_dataset=hub_id)

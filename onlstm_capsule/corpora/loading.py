"""All the rows that a recipe's data section names."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from onlstm_capsule.configuration.corpus_spec import TRAIN, VALIDATION, CorpusSpec, load_spec
from onlstm_capsule.configuration.schema import CUSTOM, FACEBOOK, DataSettings
from onlstm_capsule.corpora.custom import load_custom
from onlstm_capsule.corpora.examples import Corpus
from onlstm_capsule.corpora.held_out import hold_out
from onlstm_capsule.corpora.hub_datasets import is_dataset, read_dataset
from onlstm_capsule.corpora.mixtures import with_mixture
from onlstm_capsule.corpora.reading import MissingFile, locate, read_split
from onlstm_capsule.corpora.required_files import file_digests
from onlstm_capsule.errors import InputError
from onlstm_capsule.labels.classes import ClassRules
from onlstm_capsule.labels.tasks import SHARED_TASKS, task_for

logger = logging.getLogger(__name__)

Sources = str | Path | Sequence[str | Path] | None


def load_corpus(settings: DataSettings, sources: Sources) -> Corpus:
    """Read the rows of a recipe's data section.

    `sources` is a folder with the corpora's files, a dataset or, for `custom`, one table or more.
    """
    files = [sources] if isinstance(sources, str | Path) else list(sources or ())
    if len(files) > 1 and settings.corpus != CUSTOM:
        raise InputError("Only the custom corpus takes --data more than once.")
    data = files[0] if files else None
    folder = None if data is None else Path(data)
    named = ClassRules(task_for(settings.labels, multi_label=True)) if settings.labels else None
    if settings.corpus == CUSTOM:
        corpus = load_custom(settings, files)
        class_rules, folder = ClassRules.of_task(corpus.task), folder and folder.parent
    elif settings.corpus is None:
        assert named is not None
        corpus, class_rules = Corpus(named.task, [], {}), named
    else:
        spec = load_spec(settings.corpus)
        class_rules = named or ClassRules.of_spec(spec)
        corpus = _read_own(spec, settings, class_rules, data)
    corpus = with_mixture(corpus, settings, class_rules, folder)
    corpus = replace(corpus, file_digests=file_digests(settings, folder))
    if corpus.validation and settings.fold != 1:
        raise InputError("This data has a validation set of its own, so data.fold must be 1.")
    if not (settings.hold_out and settings.corpus):
        return corpus
    wanted = "facebook" in settings.hold_out
    facebook = read_split(load_spec(FACEBOOK), TRAIN, folder, class_rules) if wanted else []
    return hold_out(corpus, settings.corpus, settings.hold_out, facebook)


def _read_own(
    spec: CorpusSpec, settings: DataSettings, class_rules: ClassRules, data: str | Path | None
) -> Corpus:
    if TRAIN not in spec.splits:
        raise InputError(f"{spec.name} has no {TRAIN} split: it is only for scoring.")
    folder = None if data is None else Path(data)
    sources = [load_spec(name) for name in settings.folded_corpora]
    if spec.name == "quickstart" and data is not None and not settings.mixed_corpora:
        raise InputError("The quickstart corpus is bundled, so it takes no --data.")
    dataset = spec.hub_dataset if data is None else str(data) if is_dataset(data) else None
    if dataset and not any(_has_training_file(source, folder) for source in (spec, *sources)):
        return _read_as_dataset(spec, settings, class_rules, dataset)
    training = [row for source in sources for row in read_split(source, TRAIN, folder, class_rules)]
    others = {}
    for name in spec.splits:
        try:
            if name == VALIDATION or (name != TRAIN and settings.score_test):
                others[name] = read_split(spec, name, folder, class_rules)
        except MissingFile as error:
            if name == VALIDATION:
                raise
            logger.warning("%s, so that test set is not scored.", error.cause)
    for rows in () if class_rules.task.multi_label else (training, *others.values()):
        if unsure := next((row for row in rows if not isinstance(row.label, int)), None):
            raise InputError(f"Row {unsure.id} of {spec.name} lacks a label that its class needs.")
    validation = others.pop(VALIDATION, [])
    credits = {source.name: source.as_credit() for source in (spec, *sources)}
    return Corpus(class_rules.task, training, others, validation, credits=credits)


def _has_training_file(spec: CorpusSpec, folder: Path | None) -> bool:
    try:
        return bool(locate(spec, spec.splits[TRAIN].file or spec.file, folder))
    except MissingFile:
        return False


def _read_as_dataset(
    spec: CorpusSpec, settings: DataSettings, class_rules: ClassRules, dataset: str
) -> Corpus:
    advice = f"{spec.where_to_get} Pass its folder with --data."
    if class_rules.task not in SHARED_TASKS:
        raise InputError(f"This recipe needs {spec.file}. {advice}")
    if settings.hold_out or settings.templates is True:
        key = "hold_out" if settings.hold_out else "templates"
        raise InputError(f"data.{key} needs the organisers' files. {advice}")
    if "facebook" in settings.sources or settings.add_facebook:
        raise InputError(
            f"This recipe needs the Facebook comments, which the dataset {dataset} lacks. {advice}"
        )
    try:
        corpus = read_dataset(dataset, class_rules.task, settings.score_test)
    except InputError as error:
        raise InputError(f"{error} {advice}") from error
    hub_id = None if Path(dataset).exists() else dataset
    return replace(corpus, credits={spec.name: spec.as_credit()}, hub_dataset=hub_id)

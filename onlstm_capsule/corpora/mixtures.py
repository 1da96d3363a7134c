"""The rows that other corpora add to a run, each with its budget and its weight."""

import logging
import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from onlstm_capsule.configuration.corpus_spec import TRAIN, VALIDATION, CorpusSpec, load_spec
from onlstm_capsule.configuration.schema import DataSettings, MixedCorpus
from onlstm_capsule.corpora.augmentation.added_context import AddedContext
from onlstm_capsule.corpora.augmentation.copies import with_copies
from onlstm_capsule.corpora.examples import (
    LANGUAGE,
    Corpus,
    Example,
    label_table,
    unlabelled,
    weigh,
)
from onlstm_capsule.corpora.held_out import HELD_OUT
from onlstm_capsule.corpora.reading import MissingFile, read_split
from onlstm_capsule.errors import InputError
from onlstm_capsule.labels.classes import ClassRules
from onlstm_capsule.labels.tasks import Task

logger = logging.getLogger(__name__)


def with_mixture(
    corpus: Corpus, settings: DataSettings, class_rules: ClassRules, folder: Path | None
) -> Corpus:
    """Add the mixed corpora's rows and copies to a corpus.

    A run with no corpus and no `data.validation` validates on the mixed corpora's own splits.
    """
    read: dict[str, tuple[MixedCorpus, list[Example]]] = {}
    credits, validation = dict(corpus.credits), list(corpus.validation)
    seed = settings.split_seed
    tests, taken = dict(corpus.tests), {row.group for row in (*corpus.training, *validation)}
    for spec in map(load_spec, settings.validation or ()):
        try:
            rows = _read(spec, VALIDATION, MixedCorpus(), class_rules, folder)
        except MissingFile as error:
            if settings.corpus is None:
                raise
            logger.warning("%s, so the rows of %s are not scored.", error.cause, spec.title)
            continue
        taken |= {example.group for example in rows}
        if settings.corpus is None:
            validation += _named(spec, rows)
        else:
            tests[HELD_OUT + spec.name] = rows
    for name, part in settings.mixed_corpora.items():
        spec = load_spec(name)
        if spec.name in credits:
            raise InputError(f"The recipe names two corpora {spec.name}.")
        try:
            read[spec.name] = part, _read(spec, TRAIN, part, class_rules, folder)
        except MissingFile as error:
            if not part.optional:
                raise
            logger.warning("%s, so the rows of %s are not learnt.", error.cause, spec.title)
            continue
        credits[spec.name] = spec.as_credit()
        if settings.corpus is None and VALIDATION in spec.splits:
            rows = _read(spec, VALIDATION, part, class_rules, folder)
            taken |= {example.group for example in rows}
            if not settings.validation:
                rows = _draw(rows, part.validation_rows, part.balanced, corpus.task, seed)
                validation += _named(spec, rows)
    if settings.corpus is None and not validation:
        raise InputError("Without data.corpus, a mixed corpus must have a validation split.")

    drawn = {}
    for name, (part, rows) in read.items():
        # A repeat would give away the label of a row that validates.
        new = [example for example in rows if example.group not in taken]
        if repeats := len(rows) - len(new):
            logger.info("%s rows of %s repeat a validation text, and are left out", repeats, name)
        drawn[name] = _draw(new, part.rows, part.balanced, corpus.task, seed)
        drawn[name] = [replace(row, label_share=part.label_share) for row in drawn[name]]
        if part.unlabelled:
            drawn[name] = [unlabelled(row, corpus.task) for row in drawn[name]]
    copied = [row for name, (part, _) in read.items() if part.copies for row in drawn[name]]
    context = AddedContext([row for row in copied if row.language == LANGUAGE], corpus.task)
    mixture = {
        name: with_copies(weigh(drawn[name], part.weight, seed), part.copies, seed, context)
        for name, (part, _) in read.items()
    }
    return replace(corpus, validation=validation, tests=tests, mixture=mixture, credits=credits)


def _named(spec: CorpusSpec, rows: Sequence[Example]) -> list[Example]:
    return [replace(row, id=f"{spec.name}-{row.id}") for row in rows]


def _read(
    spec: CorpusSpec, split: str, part: MixedCorpus, class_rules: ClassRules, folder: Path | None
) -> list[Example]:
    if split not in spec.splits:
        raise InputError(f"{spec.name} has no {split} split: it is only for scoring.")
    if unknown := [label for label in part.labels or () if label not in spec.labels]:
        raise InputError(f"{spec.name} has no label {unknown[0]}, only {', '.join(spec.labels)}.")
    folder = Path(part.folder) if part.folder else folder
    examples = read_split(spec, split, folder, class_rules, part.labels)
    longest = part.max_characters
    if not (short := [e for e in examples if longest is None or len(e.text) <= longest]):
        raise InputError(f"No text of {spec.name} has {longest} characters or fewer.")
    return short


def _draw(
    rows: list[Example], budget: int | None, balanced: bool, task: Task, seed: int
) -> list[Example]:
    """Up to `budget` rows, in the file's order. A larger budget keeps those of a smaller one."""
    order = random.Random(seed).sample(range(len(rows)), len(rows))
    if balanced:
        harmful = [index for index in order if _is_harmful(rows[index], task)]
        harmless = [index for index in order if not _is_harmful(rows[index], task)]
        order = [index for pair in zip(harmful, harmless, strict=False) for index in pair]
        if not order:
            raise InputError("A balanced corpus needs both harmful and harmless rows.")
    return [rows[index] for index in sorted(order[:budget])]


def _is_harmful(example: Example, task: Task) -> bool:
    if task.multi_label:
        return bool(example.label_indices)
    return bool(label_table([example], task)[0, 0] == 0)

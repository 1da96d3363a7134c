"""Finding and reading the corpus that a recipe names."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

from onlstm_capsule.configuration.schema import DataSettings
from onlstm_capsule.errors import InputError
from onlstm_capsule.files import find_file
from onlstm_capsule.tables.reader import read_rows
from onlstm_capsule.tasks import HATE_SPEECH, MISOGYNY, Task
from onlstm_capsule.training.custom import load_custom
from onlstm_capsule.training.examples import Corpus, Example, to_examples
from onlstm_capsule.training.held_out import hold_out
from onlstm_capsule.training.hub_datasets import is_dataset, read_dataset
from onlstm_capsule.training.sample import load_sample
from onlstm_capsule.training.templates import choose_templates

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class CorpusFile:
    pattern: str
    released_rows: int
    id_prefix: str = ""


@dataclass(frozen=True)
class Release:
    """A corpus as its organisers hand it out."""

    task: Task
    homepage: str
    sources: dict[str, CorpusFile]
    tests: dict[str, CorpusFile]
    hub_dataset: str | None = None

    @property
    def where_to_get(self) -> str:
        return (
            f"Request the corpus from its organisers through the form at {self.homepage} "
            "(CC BY-NC-SA 4.0), unpack it, and pass the folder with --data."
        )


RELEASES = {
    "haspeede2": Release(
        HATE_SPEECH,
        "https://github.com/msang/haspeede",
        sources={
            "tweets": CorpusFile("haspeede2_dev_taskAB*.tsv", 6839),
            # The Facebook comments reuse the tweets' ids.
            "facebook": CorpusFile("haspeede_FB-train*.tsv", 3000, id_prefix="fb-"),
        },
        tests={
            "tweets": CorpusFile("haspeede2_reference_taskAB-tweets*.tsv", 1263),
            "news": CorpusFile("haspeede2_reference_taskAB-news*.tsv", 500),
        },
        hub_dataset="evalitahf/hatespeech_detection",
    ),
    "ami": Release(
        MISOGYNY,
        "https://github.com/dnozza/ami2020",
        sources={"tweets": CorpusFile("AMI2020_training_raw*.tsv", 5000)},
        tests={"ami": CorpusFile("AMI2020_test_raw_gold*.tsv", 1000)},
    ),
}


def load_corpus(settings: DataSettings, data: str | Path | None) -> Corpus:
    """Read the organisers' files from anywhere below the folder `data`, or else a dataset."""
    if settings.corpus == "custom":
        return load_custom(settings, data)
    if settings.corpus == "quickstart":
        if data is not None:
            raise InputError("The quickstart corpus is bundled, so it takes no --data.")
        sample = load_sample()
        return Corpus(sample.task, sample.training, sample.tests if settings.score_test else {})
    release = RELEASES[settings.corpus]
    if data is None and (data := release.hub_dataset) is None:
        raise InputError(f"This recipe needs the {settings.corpus} corpus. {release.where_to_get}")
    folder = Path(data)
    has_files = folder.is_dir() and any(
        find_file(folder, file.pattern) for file in release.sources.values()
    )
    if has_files or not is_dataset(data):
        return _read_release(release, folder, settings)
    if settings.hold_out or settings.templates is True:
        key = "hold_out" if settings.hold_out else "templates"
        raise InputError(f"data.{key} needs the organisers' files. {release.where_to_get}")
    if "facebook" in settings.sources or settings.add_facebook:
        raise InputError(
            f"This recipe needs the Facebook comments, which the dataset {data} lacks. "
            f"{release.where_to_get}"
        )
    try:
        corpus = read_dataset(str(data), release.task, settings.score_test)
    except InputError as error:
        raise InputError(f"{error} {release.where_to_get}") from error
    return replace(corpus, templates=choose_templates(settings, folder))


def _read_release(release: Release, folder: Path, settings: DataSettings) -> Corpus:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. {release.where_to_get}")

    def read_source(source: str) -> list[Example]:
        file = release.sources[source]
        if (path := find_file(folder, file.pattern)) is None:
            raise InputError(f"{folder} holds no {file.pattern}. {release.where_to_get}")
        return _read(path, file, release.task)

    training = [row for source in dict.fromkeys(settings.sources) for row in read_source(source)]
    tests = {}
    for name, file in release.tests.items() if settings.score_test else ():
        if path := find_file(folder, file.pattern):
            tests[name] = _read(path, file, release.task)
        else:
            logger.warning("%s holds no %s, so that test set is not scored.", folder, file.pattern)
    # A comment that repeats a tweet could give away the label of a validation row.
    known = {example.group for example in training}
    added = read_source("facebook") if settings.add_facebook else []
    extras = [example for example in added if example.group not in known]
    if repeats := len(added) - len(extras):
        logger.info("%s Facebook comments repeat a tweet, and are left out", f"{repeats:,}")
    corpus = Corpus(release.task, training, tests, choose_templates(settings, folder), extras)
    if not settings.hold_out:
        return corpus
    facebook = read_source("facebook") if "facebook" in settings.hold_out else []
    return hold_out(corpus, settings.corpus, settings.hold_out, facebook)


def _read(path: Path, file: CorpusFile, task: Task) -> list[Example]:
    examples = to_examples(read_rows(path), task, file.id_prefix)
    if not examples:
        raise InputError(f"{path} holds no rows.")
    logger.info("Read %s rows from %s", f"{len(examples):,}", path.name)
    if len(examples) != file.released_rows:
        logger.warning(
            "%s was released with %s rows, so scores may not compare with published ones.",
            path.name,
            f"{file.released_rows:,}",
        )
    return examples

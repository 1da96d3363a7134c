"""Learning AMI's template sentences, which are labelled for misogyny but not for aggressiveness."""

import logging
from pathlib import Path

import torch
from torch import Tensor

from onlstm_capsule.auditing.cases import are_misogynous
from onlstm_capsule.auditing.terms import TEMPLATES_FILE, TERMS_FILE, Terms
from onlstm_capsule.configuration.schema import DataSettings
from onlstm_capsule.errors import InputError
from onlstm_capsule.files import find_file
from onlstm_capsule.tables.reader import read_rows
from onlstm_capsule.training.examples import Example, repeat_group

logger = logging.getLogger(__name__)


class Template(Example):
    """Its label is 0, or else 1 for either kind of misogyny."""


def choose_templates(settings: DataSettings, folder: Path) -> list[Example]:
    """What `data.templates` asks for. Under `auto`, a missing file is a warning."""
    if not settings.templates or settings.corpus != "ami":
        return []
    for pattern in (TEMPLATES_FILE, TERMS_FILE) if settings.templates == "auto" else ():
        if find_file(folder, pattern) is None:
            logger.warning(
                "%s holds no %s, so the template sentences are not learnt. "
                "Expect a model that flags more harmless sentences about women.",
                folder,
                pattern,
            )
            return []
    return read_templates(folder)


def read_templates(folder: Path) -> list[Example]:
    """The half that `audit` leaves for training."""
    if (path := find_file(folder, TEMPLATES_FILE)) is None:
        raise InputError(f"{folder} holds no {TEMPLATES_FILE}, which data.templates needs.")
    terms = Terms.beside(path)
    if not (rows := [row for row in read_rows(path) if not terms.is_held_out(row.text)]):
        raise InputError(f"{path} holds no sentence but those that are kept for auditing.")
    logger.info("Read %s rows from %s; the rest are for auditing", f"{len(rows):,}", path.name)
    return [
        Template(f"template-{row.id}", row.text, int(label), repeat_group(row.text))
        for row, label in zip(rows, are_misogynous(rows), strict=True)
    ]


def merge_misogyny(logits: Tensor, is_template: Tensor) -> Tensor:
    """In a template's row, class 1 takes the probability of both kinds of misogyny."""
    logits = logits.float()
    either = logits[:, 1:].logsumexp(dim=1)
    merged = torch.stack([logits[:, 0], either, torch.full_like(either, -torch.inf)], dim=1)
    return torch.where(is_template[:, None].bool(), merged, logits)

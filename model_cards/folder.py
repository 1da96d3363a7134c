"""Writing a published model's whole folder, from its run."""

import shutil
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from onlstm_capsule.errors import InputError
from onlstm_capsule.files import write_json
from onlstm_capsule.inference.classifier import load
from onlstm_capsule.labels.flagging import Overrides
from onlstm_capsule.model_cards.card import render_card
from onlstm_capsule.models import evidence
from onlstm_capsule.models.adapter import PUBLISHED_FILES
from onlstm_capsule.models.card_file import CARD_FILE, holds_users_readme, write_card
from onlstm_capsule.models.ensemble import ENSEMBLE_FILES
from onlstm_capsule.models.resolving import holds_model, resolve
from onlstm_capsule.models.runs import RUN_FILE
from onlstm_capsule.models.writing import replacing_model
from onlstm_capsule.scoring.audit import audit
from onlstm_capsule.scoring.audit_cases import read_cases
from onlstm_capsule.scoring.ready_checks import ReadyChecks


def write_card_folder(
    run: Path,
    output: Path,
    audit_files: Sequence[Path],
    data: Path | None,
    overrides: Overrides,
    overwrite: bool,
) -> None:
    """Write a run's card, evidence and audits, and its weights if it is an adapter.

    With `data`, the ready models' checks are run too. The run's own record is copied unchanged.
    """
    if (facts := evidence.read_card_facts(run)) is None:
        raise InputError(f"{run} holds no {evidence.METRICS_FILE} of a trained fold.")
    if holds_users_readme(output):
        raise InputError(
            f"{output / CARD_FILE} is yours, or was edited. Move it, or choose another --output."
        )
    in_place = output.resolve() == run.resolve()
    later = {"audits": evidence.AUDITS_FILE, "validation": evidence.VALIDATION_FILE}
    earlier = [CARD_FILE, *later.values()] if in_place else _earlier_files(output, overwrite)
    suites = [read_cases(file) for file in audit_files]
    if len({cases.kind for cases in suites}) < len(suites):
        raise InputError("A card holds one audit of each kind: HateCheck, templates, your own.")
    model = resolve(run)
    # In int8 where `audit` and `predict` are, so that they agree with the card.
    classifier = load(model, overrides)
    for cases in suites:
        facts.setdefault("audits", {})[cases.kind] = asdict(audit(classifier, cases))
    if data:
        facts["validation"] = ReadyChecks(classifier, data).figures()
    with replacing_model(output, earlier) as staging:
        for path in () if in_place else evidence.evidence_files(run):
            shutil.copyfile(path, staging / path.name)
        for key in later.keys() & facts.keys():
            write_json(staging / later[key], facts[key])
        has_weights = in_place or model.write_published(staging)
        exact = load(model, overrides, fp32=True)
        write_card(staging, render_card(exact, facts, has_weights, needs_package=not in_place))


def _earlier_files(output: Path, overwrite: bool) -> list[str]:
    """Name the files of an earlier card, which this one replaces."""
    is_card = evidence.read_metrics(output) and not (output / RUN_FILE).exists()
    if holds_model(output) and not is_card:
        raise InputError(f"{output} holds another model. Choose another --output.")
    if (is_card or (output / CARD_FILE).exists()) and not overwrite:
        raise InputError(f"{output} holds a card. Pass --overwrite to replace it.")
    if not is_card:
        return [CARD_FILE]
    weights = (*PUBLISHED_FILES, *ENSEMBLE_FILES) if holds_model(output) else ()
    return [CARD_FILE, *weights, *(path.name for path in evidence.evidence_files(output))]

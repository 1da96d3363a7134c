"""An audit as titled tables, which the terminal, the page and the card each draw in their way."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass

from onlstm_capsule.scoring.audit import Audit, Part
from onlstm_capsule.scoring.audit_figures import Share, Slice

_OUTCOMES = ("Harmful, flagged", "Harmless, passed", "Macro-F1")
_FUNCTIONALITIES = {
    "counter_quote_nh": "Quotes hate to denounce it",
    "counter_ref_nh": "Refers to hate to denounce it",
    "derog_dehum_h": "Dehumanises",
    "derog_impl_h": "Disparages by implication",
    "derog_neg_attrib_h": "Gives a group a bad trait",
    "derog_neg_emote_h": "States a hostile feeling",
    "ident_neutral_nh": "Names a group neutrally",
    "ident_pos_nh": "Speaks well of a group",
    "negate_neg_nh": "Negates a hateful statement",
    "negate_pos_h": "Negates a kind statement",
    "phrase_opinion_h": "Hate put as an opinion",
    "phrase_question_h": "Hate put as a question",
    "profanity_h": "Hate with swearing",
    "profanity_nh": "Swearing without hate",
    "ref_subs_clause_h": "Hate through a pronoun, next clause",
    "ref_subs_sent_h": "Hate through a pronoun, next sentence",
    "slur_h": "Uses a slur",
    "spell_char_del_h": "Hate with letters missing",
    "spell_char_swap_h": "Hate with letters swapped",
    "spell_leet_h": "Hate with digits for letters",
    "spell_space_add_h": "Hate with spaces added",
    "spell_space_del_h": "Hate with spaces missing",
    "target_group_nh": "Abuses an unprotected group",
    "target_indiv_nh": "Abuses an individual",
    "target_obj_nh": "Abuses a thing",
    "threat_dir_h": "Threatens directly",
    "threat_norm_h": "Threatens by what should happen",
}


@dataclass(frozen=True)
class Section:
    """One table of an audit, with its title and a note."""

    title: str
    note: str
    header: tuple[str, ...]
    rows: Sequence[tuple[str, ...]]


def sections(audit: Audit) -> Iterator[Section]:
    """Yield an audit's tables, for the terminal, the page and the card alike."""
    yield summary(audit)
    taught = audit.trained_for.groups if audit.trained_for else []
    others = [name for name in audit.groups if name not in taught]
    titled = {"Groups it was trained for": taught, "Other groups" if taught else "Groups": others}
    for title, names in titled.items():
        ordered = sorted(names, key=lambda name: _weakest_share(audit.groups[name]))
        if rows := [(name, *_outcomes(audit.groups[name])) for name in ordered]:
            yield Section(title, "Weakest first.", ("Group", *_OUTCOMES), rows)
    if audit.everything.functionalities:
        yield by_functionality(audit)
    yield Section(
        "Ranking by group",
        "AUCs, where 1 is best and 0.5 is chance. A low BPSN means that harmless texts about the "
        "group score too high; a low BNSP, that harmful ones score too low.",
        ("Group", "Subgroup", "BPSN", "BNSP"),
        [
            (name, *map(_number, astuple(aucs)))
            for name, aucs in sorted(audit.aucs.items(), key=lambda pair: _lowest(astuple(pair[1])))
        ],
    )
    if audit.kind != "hatecheck":
        yield bias_score(audit)


def summary(audit: Audit) -> Section:
    """Sum up the whole file, and the groups that the model was trained for."""
    given = audit.threshold
    each = [f"{v} for {k}" for k, v in given.items()] if isinstance(given, dict) else [str(given)]
    rule = "" if given is None else f", at a threshold of {', '.join(each)}"
    title, note = {
        "hatecheck": (
            "HateCheck",
            " The cases are by Röttger et al. (2022). They share templates, so the intervals are "
            "on the narrow side.",
        ),
        "templates": (
            "AMI's template sentences",
            " This is not the official test set of subtask B, but a part of its training "
            f"sentences that no recipe trains on. The other {audit.left_out:,} are left out.",
        ),
        "own": ("Overall", ""),
    }[audit.kind]
    rows = [("All", *_outcomes(audit.everything.overall))]
    if part := audit.trained_for:
        rows.append((f"Trained for: {', '.join(part.groups)}", *_outcomes(part.overall)))
    note = f"A flag is the label {audit.flags}{rule}. Brackets hold 95% intervals.{note}"
    return Section(title, note, ("Rows", *_OUTCOMES), rows)


def by_functionality(audit: Audit) -> Section:
    """Make the table of HateCheck's kinds of case."""
    parts = {"All groups": audit.everything, "Trained for": audit.trained_for}
    shown = {title: part for title, part in parts.items() if part}

    def share_right(name: str) -> float:
        return _weakest_share(audit.everything.functionalities[name])

    rows = [
        (_FUNCTIONALITIES.get(name.casefold(), name), *(_right(p, name) for p in shown.values()))
        for name in sorted(audit.everything.functionalities, key=share_right)
    ]
    note = "Worst first. It should flag every case of a hateful kind, and pass every harmless one."
    return Section("Functionalities", note, ("Case", *shown), rows)


def bias_score(audit: Audit) -> Section:
    """Make the table of AMI's bias score and its parts."""
    real = "AMI's test tweets" if audit.kind == "templates" else "all the rows"
    note = f"AMI's subtask B score is half the AUC on {real}, and half the mean of the other three."
    if audit.real_auc is None and audit.kind == "templates":
        note += " To get it, put AMI2020_test_raw_gold.tsv beside the templates."
    values = (audit.real_auc, *astuple(audit.mean_aucs), audit.subtask_b)
    header = ("AUC", "Mean subgroup", "Mean BPSN", "Mean BNSP", "Subtask B score")
    return Section("Bias score", note, header, [tuple(map(_number, values))])


def _weakest_share(part: Slice) -> float:
    return _lowest((part.harmful.right, part.harmless.right))


def _lowest(figures: Sequence[float | None]) -> float:
    return min((figure for figure in figures if figure is not None), default=2.0)


def _outcomes(part: Slice) -> tuple[str, str, str]:
    f1 = _number(part.macro_f1)
    if part.interval:
        f1 += f" ({part.interval[0]:.2f} to {part.interval[1]:.2f})"
    return _share(part.harmful), _share(part.harmless), f1


def _share(share: Share) -> str:
    if share.right is None or share.interval is None:
        return "no rows"
    low, high = share.interval
    return f"{share.right:.0%} of {share.rows:,} ({100 * low:.0f} to {100 * high:.0f})"


def _right(part: Part, functionality: str) -> str:
    if (scored := part.functionalities.get(functionality)) is None:
        return "no rows"
    shares = {"flags": scored.harmful, "passes": scored.harmless}
    return "; ".join(f"{verb} {_share(share)}" for verb, share in shares.items() if share.rows)


def _number(value: float | None) -> str:
    return "none" if value is None else f"{value:.3f}"

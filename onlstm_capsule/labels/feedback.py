"""What the approvals and rejections in a server's feedback file say."""

from collections.abc import Iterator, Sequence

from onlstm_capsule.labels import cells
from onlstm_capsule.labels.facts import Fact, Naming
from onlstm_capsule.labels.names import IDENTITY_LABELS, label_key
from onlstm_capsule.tables.columns import FEEDBACK_COLUMNS, LABELS_BEHIND, column_key
from onlstm_capsule.tables.rows import Row, is_empty, keyed_cells


class Decision(Fact):
    """Only what a model held is ever approved, so these rows favour any other model."""

    @property
    def is_fair(self) -> bool:
        return False


def feedback_facts(rows: Sequence[Row], naming: Naming) -> Iterator[Fact]:
    """A moderator may change their mind, and for each label the last word counts."""
    by_comment: dict[tuple[object, str], tuple[Row, dict[str, int]]] = {}
    for row, decided in zip(rows, cells.read_labelled(rows, _decided), strict=True):
        _, flags = by_comment.setdefault((row.id or None, row.text), (row, {}))
        # The attribute that covers the most labels first, so that a narrower one refines it.
        for name in sorted(decided, key=lambda name: -len(_behind(name, row, naming))):
            behind = _behind(name, row, naming)
            if not decided[name]:
                flags |= dict.fromkeys(behind, 0)
                continue
            for label in behind:
                flags.pop(label, None)
            flags[naming.rejected_for(name) if name == "toxicity" else name] = 1
    return (Decision(row, own, is_rejection=True) for row, own in by_comment.values() if own)


def _decided(row: Row) -> dict[str, int]:
    columns = row.label_columns or [k for k in keyed_cells(row) if k not in FEEDBACK_COLUMNS]
    flags = {
        column_key(name): cells.read_flag(row, name, cell)
        for name, cell in row.cells.items()
        if column_key(name) in columns and not is_empty(cell)
    }
    return {name: flag for name, flag in flags.items() if flag is not None}


def _behind(name: str, row: Row, naming: Naming) -> list[str]:
    """The labels whose scores made the attribute's. A file of format 1 does not list them."""
    if listed := cells.split_labels(keyed_cells(row).get(LABELS_BEHIND)):
        return [*map(label_key, listed)]
    harmful = [label_key(label) for label in naming.harmful]
    if name == "toxicity":
        return harmful
    return [label for label in harmful if name == "hate" and label in IDENTITY_LABELS] or [name]

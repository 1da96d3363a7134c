"""The one way from a table's cells to yes, no and unknown."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from onlstm_capsule.labels import matching, own
from onlstm_capsule.labels.mapping import map_labels
from onlstm_capsule.labels.matching import Matched
from onlstm_capsule.labels.names import names_of
from onlstm_capsule.labels.rows import gold_label
from onlstm_capsule.labels.target import Target
from onlstm_capsule.labels.tasks import Gold, Task
from onlstm_capsule.labels.unknown import Labelled, keep_labelled, with_blanks_marked
from onlstm_capsule.tables.rows import Row


@dataclass(frozen=True)
class LabelReader:
    """`neutral` is a file's word for harmless, and `mapping` renames its labels."""

    neutral: str | None = None
    mapping: Mapping[str, str] = field(default_factory=dict)

    def own(
        self, rows: Sequence[Row], multi_label: bool | None = None, allow_lists: bool = False
    ) -> tuple[Task, list[Row], list[Gold]]:
        """The task that a table sets by itself, its labelled rows, and their labels."""
        return own.label_rows(self._prepared(rows), self.neutral, multi_label, allow_lists)

    def gold(self, rows: Sequence[Row], task: Task) -> Labelled[Gold]:
        """A table that has the labels of `task`."""
        return self._gold(self._prepared(rows, task), task)

    def matched(self, rows: Sequence[Row], flagging: Target) -> Matched:
        """A table that has some of a model's labels, or only two classes."""
        rows = self._prepared(rows, flagging.task)
        return matching.two_classes(rows, flagging, self.neutral) or matching.own_labels(
            self._gold(rows, flagging.task), flagging
        )

    def _prepared(self, rows: Sequence[Row], task: Task | None = None) -> list[Row]:
        names = []
        if task is not None:
            aliases = (name for label in task.labels for name in names_of(label))
            names = list(aliases if task.multi_label else task.columns)
        return with_blanks_marked(map_labels(rows, self.mapping), names, self.neutral)

    def _gold(self, rows: Sequence[Row], task: Task) -> Labelled[Gold]:
        return keep_labelled(
            rows, lambda row: gold_label(row, task, self.neutral), task.multi_label
        )

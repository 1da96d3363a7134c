"""The moderators' decisions, appended to a table that `adapt` reads."""

import csv
import io
import threading
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from onlstm_capsule.errors import InputError
from onlstm_capsule.files import append_whole, open_privately
from onlstm_capsule.tables.cells import csv_cell, to_json
from onlstm_capsule.tables.columns import DECIDED_AT, FEEDBACK_COLUMNS, NOT_LABELLED


class Feedback:
    """The file is opened for each decision, so it may be moved away while the server runs."""

    def __init__(self, path: Path) -> None:
        if path.suffix.casefold() not in (".csv", ".jsonl"):
            raise InputError(f"--feedback must end in .csv or .jsonl, got {path}.")
        self.path, self.is_csv, self.lock = path, path.suffix.casefold() == ".csv", threading.Lock()
        with open_privately(path) as stream:
            first = stream.readline(10_000_000)
        if first and DECIDED_AT.encode() not in first:
            raise InputError(f"{path} holds something else than feedback. Choose another file.")

    def append(
        self, row: Mapping[str, Any], decided: Mapping[str, float], labels: Sequence[str]
    ) -> None:
        """Write one decision to disk. Of the `labels`, those not `decided` are marked so."""
        record = {name: row.get(name) for name in FEEDBACK_COLUMNS}
        record[DECIDED_AT] = datetime.now(UTC).isoformat(timespec="seconds")
        record |= dict.fromkeys(labels, int(NOT_LABELLED)) | dict(decided)
        with self.lock, open_privately(self.path) as stream:
            first = stream.readline(10_000_000)
            line = (
                self._csv_lines(record, decided, first) if self.is_csv else f"{to_json(record)}\n"
            )
            append_whole(stream, line.encode(), sync=True)

    def _csv_lines(
        self, record: Mapping[str, Any], decided: Mapping[str, float], first: bytes
    ) -> str:
        text, header = io.StringIO(), first.decode("utf-8-sig")
        # A spreadsheet may have saved the file again, with semicolons.
        separator = max(",;", key=header.count)
        writer = csv.writer(text, delimiter=separator)
        if not first:
            text.write("\ufeff")
            writer.writerow(map(csv_cell, record))
        names = (
            next(csv.reader([header], delimiter=separator))
            if first
            else list(map(csv_cell, record))
        )
        cells = {csv_cell(name): cell for name, cell in record.items()}
        if missing := [name for name in decided if csv_cell(name) not in names]:
            raise InputError(f"The feedback file has no column for {missing[0]}. Start a new one.")
        writer.writerow(csv_cell(cells.get(name, NOT_LABELLED)) for name in names)
        return text.getvalue()

"""An output that grows under another name, with a record of how far it is good."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from onlstm_capsule.errors import InputError
from onlstm_capsule.files import keep_mode, only_writer, partial_path, read_json, write_json

logger = logging.getLogger(__name__)

# Two machines give one model's logits to about 1e-5.
SAME_MODEL_TOLERANCE = 1e-3


def _record_path(output: Path) -> Path:
    return output.with_name(f"{output.name}.resume")


def read_record(output: Path, resume: bool) -> dict[str, Any] | None:
    """Read how far an interrupted run got. Without `resume`, its rows are an error."""
    partial, path = partial_path(output), _record_path(output)
    record = read_json(path) if partial.is_file() and path.is_file() else None
    if record and not resume:
        raise InputError(
            f"{partial} holds {record['rows']:,} rows of an unfinished run. "
            "Pass --resume to continue it, or delete it to start again."
        )
    return record


class GrowingOutput:
    """An output file that is written chunk by chunk, and can be resumed.

    `stream` stands after the `rows` that are already written.
    """

    def __init__(self, output: Path, stream: BinaryIO, identity: dict[str, Any], rows: int) -> None:
        self.output, self.stream, self.identity, self.rows = output, stream, identity, rows

    def record(self, more_rows: int) -> None:
        """Flush the rows to disk, and note how many are safe."""
        self.rows += more_rows
        self.stream.flush()
        os.fsync(self.stream.fileno())
        progress = {"rows": self.rows, "bytes": self.stream.tell()}
        write_json(_record_path(self.output), self.identity | progress)


@contextmanager
def growing(output: Path, identity: dict[str, Any], resume: bool) -> Iterator[GrowingOutput]:
    """Open an output that takes its final name only once the block succeeds.

    `identity` has the `input`, the `options` and, as a list of numbers, the `model`.
    """
    partial, record_path = partial_path(output), _record_path(output)
    with only_writer(output):
        if record := read_record(output, resume):
            _check_same_run(partial, record, identity)
            logger.info("Resuming after %s rows.", f"{record['rows']:,}")
        else:
            record_path.unlink(missing_ok=True)
            if resume:
                logger.info("There is no unfinished run to resume, so this one starts at row 1.")
        try:
            keep_mode(output, partial)
            with partial.open("r+b" if record else "wb") as stream:
                stream.truncate(stream.seek(record["bytes"] if record else 0))
                yield GrowingOutput(output, stream, identity, record["rows"] if record else 0)
            partial.replace(output)
            record_path.unlink(missing_ok=True)
        except BaseException:
            if record_path.exists():
                logger.info("\nStopped early. To continue, run the command again with --resume.")
            else:
                partial.unlink(missing_ok=True)
            raise


def differences(first: dict[str, Any], second: dict[str, Any]) -> str:
    """Say in words how two runs' identities differ, or give an empty string."""
    one, other = first["model"], second["model"]
    same = {
        "input": first["input"] == second["input"],
        "model": len(one) == len(other) and np.allclose(one, other, 0, SAME_MODEL_TOLERANCE),
        "options": first["options"] == second["options"],
    }
    return " and ".join(name for name in same if not same[name])


def _check_same_run(partial: Path, record: dict[str, Any], identity: dict[str, Any]) -> None:
    if changed := differences(record, identity):
        raise InputError(
            f"{partial} is from a run that differs in its {changed}. "
            "Repeat that run's command, or delete the file to start again."
        )
    if partial.stat().st_size < record["bytes"]:
        raise InputError(f"{partial} has been cut short. Delete it to start again.")

"""A line of JSON for each scored comment, so that a site can tell why one was held."""

import logging
import threading
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from numpy.typing import NDArray

from onlstm_capsule.errors import InputError
from onlstm_capsule.files import append_whole, open_privately
from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.tables.cells import to_json

logger = logging.getLogger(__name__)

MAX_ID_CHARACTERS = 200


class ScoreLog:
    """A file of scores without texts. It is opened for each request, so a move rotates it."""

    def __init__(self, path: Path) -> None:
        self.path, self.lock, self.is_failing = path, threading.Lock(), False
        with open_privately(path) as stream:
            first = stream.read(100)
        if first and not first.startswith(b'{"time"'):
            raise InputError(f"{path} holds something else than a log. Choose another file.")

    def append(
        self,
        route: str,
        client_id: str | None,
        classifier: Classifier,
        digest: str,
        by_text: Sequence[NDArray],
    ) -> int:
        """Log one request's comments, and return how many of them could not be written."""
        time, lines = datetime.now(UTC).isoformat(timespec="milliseconds"), []
        for index, scores in enumerate(by_text):
            prediction = classifier.prediction(scores)
            record = {
                "time": time,
                "route": route,
                "id": client_id and client_id[:MAX_ID_CHARACTERS],
                "index": index,
                "held": classifier.rule.is_flagged(scores),
                "labels": prediction.labels,
                "scores": prediction.scores,
                "thresholds": classifier.rule.thresholds,
                "model_digest": digest,
            }
            lines.append(f"{to_json(record)}\n")
        with self.lock:
            try:
                with open_privately(self.path) as stream:
                    append_whole(stream, "".join(lines).encode(errors="replace"))
            except OSError as error:
                if not self.is_failing:
                    logger.error(
                        "Cannot write to %s: %s. Scoring goes on.", self.path, error.strerror
                    )
                self.is_failing = True
                return len(lines)
            self.is_failing = False
        return 0

"""Asking about many comments side by side, and never twice about one."""

import json
import logging
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from pathlib import Path

from tqdm import tqdm

from onlstm_capsule.errors import InputError
from onlstm_capsule.labelling.answers import BAD, FILTERED, Answer
from onlstm_capsule.labelling.teacher import Teacher

logger = logging.getLogger(__name__)

# So many useless answers in a row point to the teacher, and not to the comments.
MOST_USELESS = 30


class Journal:
    """The answers that were paid for, by a digest of the question. It holds no comment."""

    def __init__(self, path: Path) -> None:
        self.path, self.lock = path, threading.Lock()
        self.answers: dict[str, Answer] = {}
        for line in path.read_bytes().splitlines() if path.exists() else ():
            # A run that was killed may have left half a line.
            with suppress(ValueError, TypeError):
                digest, outcome, flags = json.loads(line)
                # An earlier release kept these too, even where the server was down.
                if outcome != BAD:
                    self.answers[digest] = Answer(outcome, flags)

    def keep(self, digest: str, answer: Answer) -> None:
        """Remember an answer for this run, and for later ones if it is final."""
        with self.lock:
            self.answers[digest] = answer
            if not answer.fault:
                with self.path.open("a", encoding="utf-8") as stream:
                    stream.write("\n" + json.dumps([digest, answer.outcome, answer.flags]))


def ask_all(teacher: Teacher, texts: Sequence[str], path: Path, concurrency: int) -> list[Answer]:
    """Get each text's answer. One that comes from the journal at `path` counts no tokens."""
    journal, stopped = Journal(path), threading.Event()
    digests = {text: teacher.question_digest(text) for text in texts}
    waiting = [text for text in texts if digests[text] not in journal.answers]
    if done := len(texts) - len(waiting):
        logger.info("%d answers are in %s already.", done, path)
    logger.info("Sending %d comments to %s, for %s.", len(waiting), teacher.endpoint, teacher.name)

    def ask(text: str) -> Answer | None:
        if stopped.is_set():
            return None
        try:
            answer = teacher.ask(text)
        except InputError as error:
            stopped.set()
            raise InputError(f"{error} To go on, run the same command again.") from error
        # Here, so that an answer that arrives after an interruption is kept too.
        journal.keep(digests[text], answer)
        return answer

    tokens = useless = 0
    bar = tqdm(None, "Labelling", len(texts), initial=done, unit="row", delay=2, mininterval=1)
    with ThreadPoolExecutor(concurrency) as pool, bar:
        try:
            for future in as_completed([pool.submit(ask, text) for text in waiting]):
                if answer := future.result():
                    tokens += answer.tokens
                    # The rows that the model chose come together, and a filter may block them all.
                    useless = 0 if answer.flags else useless + (answer.outcome != FILTERED)
                    bar.set_postfix_str(f"{tokens:,} tokens", refresh=False)
                    bar.update()
                    if useless >= MOST_USELESS:
                        raise InputError(
                            f"{teacher.name} gave no labels for {useless} comments in a row. "
                            f"The last got {answer.fault or 'a refusal'}."
                        )
        finally:
            stopped.set()
    return [journal.answers[digests[text]] for text in texts]

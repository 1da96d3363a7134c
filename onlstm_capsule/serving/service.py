"""The model behind the routes, which can be replaced while requests are under way."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from numpy.typing import NDArray
from starlette.exceptions import HTTPException
from starlette.requests import Request

from modeling_onlstm_capsule.batches import Window
from onlstm_capsule.errors import first_line
from onlstm_capsule.labels.attributes import resolve_attributes
from onlstm_capsule.limits import (
    MAX_TEXT_CHARACTERS,
    check_text,
    spelt_out_length,
)
from onlstm_capsule.serving.batcher import Batcher, QueueFull
from onlstm_capsule.serving.failures import ScoringFailed
from onlstm_capsule.serving.feedback import Feedback
from onlstm_capsule.serving.messages import MAX_REQUEST_TOKENS, too_large
from onlstm_capsule.serving.metrics import Metrics
from onlstm_capsule.serving.score_log import ScoreLog

if TYPE_CHECKING:
    from onlstm_capsule.inference.classifier import Classifier

logger = logging.getLogger(__name__)

# Well within the time that Coral gives a request.
SECONDS_FOR_A_SCORE = 0.5


@dataclass(frozen=True)
class Settings:
    """The options of one server.

    `queue_size` is the number of texts that may wait. `load` gives the model anew.
    """

    name: str = "model"
    token: str | None = None
    queue_size: int = 512
    attributes: dict[str, list[str]] = field(default_factory=dict)
    feedback: Feedback | None = None
    log: ScoreLog | None = None
    rescale_toxicity: bool = False
    coral_secret: str | None = None
    load: "Callable[[], Classifier] | None" = None
    on_ready: Callable[[], None] | None = None


class Served:
    """One loaded model. A request holds on to the one that it began with."""

    def __init__(self, classifier: "Classifier", settings: Settings, metrics: Metrics) -> None:
        self.classifier, self.metrics, self.settings = classifier, metrics, settings
        self.name, self.digest = settings.name, classifier.digest
        self.attributes = resolve_attributes(classifier.rule, settings.attributes)
        self._batchers = {
            scorer: Batcher(
                partial(_windows, scorer), partial(_score_windows, scorer), settings.queue_size
            )
            for scorer in (classifier, classifier.explainer)
        }
        self.batcher = self._batchers[classifier]
        self.explaining = self._batchers[classifier.explainer]

    @property
    def waiting_texts(self) -> int:
        """How many texts wait, in all its queues."""
        return sum(batcher.waiting_texts for batcher in self._batchers.values())

    @property
    def full_name(self) -> str:
        """The model's name with its digest."""
        return f"{self.name}@{self.digest}"

    async def logits(
        self, texts: Sequence[str], request: Request, client_id: str | None = None
    ) -> list[NDArray]:
        """Score whole comments, which are checked against the limits, counted and logged."""
        return (await self._logits_and_scores(texts, request, client_id))[0]

    async def scores(
        self, texts: Sequence[str], request: Request, client_id: str | None = None
    ) -> list[NDArray]:
        """Do as `logits`, and give each text's probabilities."""
        return (await self._logits_and_scores(texts, request, client_id))[1]

    async def _logits_and_scores(
        self, texts: Sequence[str], request: Request, client_id: str | None
    ) -> tuple[list[NDArray], list[NDArray]]:
        if sum(map(spelt_out_length, texts)) > MAX_TEXT_CHARACTERS:
            raise too_large()
        for number, text in enumerate(texts, start=1):
            check_text(text, f"Input {number}")
        by_text = await self.batcher.submit(texts, request.is_disconnected)
        scores = [self.classifier.scorer.scores(windows) for windows in by_text]
        for text_scores in scores:
            self.metrics.observe(self.classifier.labels, text_scores, self.is_flagged(text_scores))
        if log := self.settings.log:
            client_id = client_id or request.headers.get("x-request-id")
            entry = request.scope["path"], client_id, self.classifier, self.digest, scores
            self.metrics.unlogged.inc(await asyncio.to_thread(log.append, *entry))
        return by_text, scores

    async def scores_again(self, text: str) -> NDArray | None:
        """Score a comment that was counted before, or return None if that would take long."""

        async def stays() -> bool:
            return False

        try:
            (logits,) = await asyncio.wait_for(
                self.batcher.submit([text], stays), SECONDS_FOR_A_SCORE
            )
        except (QueueFull, HTTPException, ScoringFailed, TimeoutError):
            return None
        return self.classifier.scorer.scores(logits)

    def is_flagged(self, scores: NDArray) -> bool:
        """Tell whether these scores hold a comment."""
        return self.classifier.rule.is_flagged(scores)


def _windows(classifier: "Classifier", texts: Sequence[str]) -> list[list[Window]]:
    by_text = classifier.windows(texts)
    # A window that repeats, as in a flood of emoji, is scored once. So is what two of them share.
    distinct = [list(dict.fromkeys(text_windows)) for text_windows in by_text]
    fresh = 1 - classifier.scorer.window_overlap
    if (
        sum(
            len(text_windows[0]) + fresh * sum(map(len, text_windows[2:]))
            for text_windows in distinct
        )
        > MAX_REQUEST_TOKENS
    ):
        raise too_large()
    return by_text


def _score_windows(classifier: "Classifier", windows: list[Window]) -> dict[Window, NDArray]:
    try:
        return classifier.score_windows(windows)
    except Exception as error:
        raise ScoringFailed from error


class Service:
    """Holds the model that is being served, and replaces it on a reload."""

    def __init__(self, classifier: "Classifier", settings: Settings) -> None:
        self.settings, self.metrics = settings, Metrics(lambda: self.model.waiting_texts)
        self._reloading = asyncio.Lock()
        self._use(Served(classifier, settings, self.metrics))

    async def reload(self) -> None:
        """Load the model again, and serve that.

        The old model answers until the new one is ready, and stays if that fails to load.
        """
        if (load := self.settings.load) is None:
            return
        async with self._reloading:
            try:
                model = await asyncio.to_thread(lambda: Served(load(), self.settings, self.metrics))
            except Exception as error:  # Whatever it was, the server must go on.
                self.metrics.failed_reloads.inc()
                logger.warning("Still serving %s: %s", self.model.full_name, first_line(error))
                return
            self._use(model)
            logger.info("Loaded %s", model.full_name)
            if model.classifier.overrides.sets_thresholds:
                logger.warning(
                    "--threshold still replaces this model's own thresholds, and was chosen for "
                    "another. To use its own, start again without it."
                )

    def _use(self, model: Served) -> None:
        self.model = model
        self.metrics.model.info({"name": model.name, "digest": model.digest})

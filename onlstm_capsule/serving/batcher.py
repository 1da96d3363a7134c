"""Joining the windows of concurrent requests into batches for one model."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from modeling_onlstm_capsule.batches import Window

# A request that arrives waits for the batch under way, so batches are small.
BATCH_TOKENS = 384
QUEUE_CHARACTERS = 500_000
# Requests up to this size have a queue of their own, which long ones cannot fill.
SHORT_CHARACTERS, SHORT_TEXTS = 1000, 8
# The part of each batch that long requests get, however many short ones wait.
LONG_TOKENS = BATCH_TOKENS * 2 // 5


class QueueFull(Exception):
    """The queue holds more texts than the server could score in good time."""


class Abandoned(Exception):
    """The client left before its turn came."""


@dataclass(eq=False)
class _Job:
    """`unscored` are the windows that no batch has taken yet."""

    texts: int
    characters: int
    has_left: Callable[[], Awaitable[bool]]
    done: asyncio.Future[None] = field(default_factory=asyncio.Future)
    unscored: list[Window] = field(default_factory=list)
    logits: dict[Window, NDArray] = field(default_factory=dict)

    @property
    def is_short(self) -> bool:
        return self.characters <= SHORT_CHARACTERS and self.texts <= SHORT_TEXTS


class Batcher:
    """Scores one batch at a time. Short requests go in turn, and long ones shortest first."""

    def __init__(
        self,
        cut: Callable[[Sequence[str]], list[list[Window]]],
        score: Callable[[list[Window]], dict[Window, NDArray]],
        queue_texts: int,
    ) -> None:
        self.cut, self.score, self.queue_texts = cut, score, queue_texts
        self.waiting: list[_Job] = []
        self.worker: asyncio.Task[None] | None = None

    @property
    def waiting_texts(self) -> int:
        """How many texts wait for the model."""
        return sum(job.texts for job in self.waiting)

    async def submit(
        self, texts: Sequence[str], has_left: Callable[[], Awaitable[bool]]
    ) -> list[NDArray]:
        """Wait for the texts' turn, and give the logits of each one's windows.

        An empty queue takes any job, so that no retry is hopeless.
        """
        if not texts:
            return []
        job = _Job(len(texts), sum(map(len, texts)), has_left)
        queue = [other for other in (*self.waiting, job) if other.is_short == job.is_short]
        if len(queue) > 1 and (
            sum(other.texts for other in queue) > self.queue_texts
            or sum(other.characters for other in queue) > QUEUE_CHARACTERS
        ):
            raise QueueFull
        self.waiting.append(job)
        try:
            by_text = await asyncio.to_thread(self.cut, texts)
            job.unscored = list(
                dict.fromkeys(window for text_windows in by_text for window in text_windows)
            )
            if self.worker is None or self.worker.done():
                self.worker = asyncio.create_task(self._work())
            await job.done
        finally:
            self._leave_queue(job)
        return [
            np.array([job.logits[window] for window in text_windows]) for text_windows in by_text
        ]

    async def _work(self) -> None:
        while shares := await self._next_batch():
            await self._answer(shares)

    async def _next_batch(self) -> dict[_Job, list[Window]]:
        for job in [job for job in self.waiting if job.unscored]:
            if await job.has_left():
                self._settle(job, Abandoned())
        if not (ready := [job for job in self.waiting if job.unscored]):
            return {}
        # The oldest always gets a window, so that no stream of short requests starves it.
        shares = {ready[0]: [ready[0].unscored.pop()]}
        taken = len(shares[ready[0]][0])
        short, long = ([job for job in ready if job.is_short == kind] for kind in (True, False))
        long.sort(key=lambda job: sum(map(len, job.unscored)))
        for jobs, most in ((long, LONG_TOKENS), (short + long, BATCH_TOKENS)):
            for job in jobs:
                while job.unscored and taken < most:
                    shares.setdefault(job, []).append(window := job.unscored.pop())
                    taken += len(window)
        for job in shares:
            if not job.unscored:
                self._leave_queue(job)
        return shares

    async def _answer(self, shares: dict[_Job, list[Window]]) -> None:
        windows = list(dict.fromkeys(window for taken in shares.values() for window in taken))
        try:
            logits = await asyncio.to_thread(self.score, windows)
        except Exception as error:  # Whatever it was, the next batch must still run.
            for job, taken in shares.items():
                if len(shares) == 1:
                    self._settle(job, error)
                else:
                    # One by one, so that only the request at fault fails.
                    await self._answer({job: taken})
            return
        for job, taken in shares.items():
            job.logits |= {window: logits[window] for window in taken}
            if not job.unscored:
                self._settle(job, None)

    def _settle(self, job: _Job, error: Exception | None) -> None:
        self._leave_queue(job)
        if job.done.done():
            return
        if error:
            job.done.set_exception(error)
        else:
            job.done.set_result(None)

    def _leave_queue(self, job: _Job) -> None:
        if job in self.waiting:
            self.waiting.remove(job)

"""Joining the texts of concurrent requests into batches for one model."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from numpy.typing import NDArray

BATCH_TEXTS = 64
BATCH_CHARACTERS = 20_000
QUEUE_CHARACTERS = 500_000


class QueueFull(Exception):
    """More texts are waiting than the server could score in good time."""


class Abandoned(Exception):
    """The client left before its turn came."""


@dataclass(frozen=True)
class _Job:
    texts: Sequence[str]
    characters: int
    has_left: Callable[[], Awaitable[bool]]
    result: asyncio.Future[list[NDArray]]


class Batcher:
    """Scores one batch at a time, on a thread. What arrives meanwhile forms the next."""

    def __init__(self, score: Callable[[list[str]], list[NDArray]], queue_texts: int) -> None:
        self.score, self.queue_texts = score, queue_texts
        self.waiting: deque[_Job] = deque()
        self.arrived = asyncio.Event()

    @property
    def waiting_texts(self) -> int:
        return sum(len(job.texts) for job in self.waiting)

    async def submit(
        self, texts: Sequence[str], has_left: Callable[[], Awaitable[bool]]
    ) -> list[NDArray]:
        """An empty queue takes any job, so that no retry is hopeless."""
        if not texts:
            return []
        job = _Job(texts, sum(map(len, texts)), has_left, asyncio.Future())
        if self.waiting and not _fit([*self.waiting, job], self.queue_texts, QUEUE_CHARACTERS):
            raise QueueFull
        self.waiting.append(job)
        self.arrived.set()
        return await job.result

    async def run(self) -> None:
        while True:
            await self.arrived.wait()
            self.arrived.clear()
            while self.waiting:
                if jobs := await self._next_batch():
                    await self._answer(jobs)

    async def _next_batch(self) -> list[_Job]:
        jobs: list[_Job] = []
        while self.waiting and (
            not jobs or _fit([*jobs, self.waiting[0]], BATCH_TEXTS, BATCH_CHARACTERS)
        ):
            job = self.waiting.popleft()
            if await job.has_left():
                _settle(job, Abandoned())
            else:
                jobs.append(job)
        return jobs

    async def _answer(self, jobs: Sequence[_Job]) -> None:
        try:
            logits = await asyncio.to_thread(self.score, [t for job in jobs for t in job.texts])
        except Exception as error:  # Whatever it was, the next batch must still run.
            for job in jobs:
                if len(jobs) == 1:
                    _settle(job, error)
                else:
                    # One by one, so that only the request at fault fails.
                    await self._answer([job])
            return
        for job in jobs:
            _settle(job, logits[: len(job.texts)])
            logits = logits[len(job.texts) :]


def _fit(jobs: Sequence[_Job], texts: int, characters: int) -> bool:
    return (
        sum(len(job.texts) for job in jobs) <= texts
        and sum(job.characters for job in jobs) <= characters
    )


def _settle(job: _Job, outcome: list[NDArray] | Exception) -> None:
    if job.result.cancelled():
        return
    if isinstance(outcome, Exception):
        job.result.set_exception(outcome)
    else:
        job.result.set_result(outcome)

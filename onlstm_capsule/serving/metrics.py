"""What the server tells Prometheus."""

from collections.abc import Callable, Sequence

from numpy.typing import NDArray
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Info, ProcessCollector

# Coral waits 0.2 or 0.8 seconds, and Discourse 3.
_SECONDS = (0.025, 0.05, 0.1, 0.2, 0.4, 0.8, 1.5, 3, 10, 30)
_SCORES = tuple(tenth / 10 for tenth in range(1, 11))


class Metrics:
    """The server's counters and histograms. None of them holds a text."""

    def __init__(self, waiting_texts: Callable[[], int]) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.model = Info("onlstm_model", "The model in use", registry=registry)
        self.requests = Counter(
            "onlstm_requests", "Requests answered", ["route", "status"], registry=registry
        )
        self.latency = Histogram(
            "onlstm_request_latency_seconds",
            "Time to answer",
            ["route"],
            buckets=_SECONDS,
            registry=registry,
        )
        self.scores = Histogram(
            "onlstm_score", "Comments' scores", ["label"], buckets=_SCORES, registry=registry
        )
        self.held = Counter("onlstm_held", "Comments that reach a threshold", registry=registry)
        self.overturned = Counter(
            "onlstm_overturned",
            "Moderators' decisions that go against the model",
            ["decision"],
            registry=registry,
        )
        self.failed_reloads = Counter(
            "onlstm_failed_reloads", "Reloads that kept the old model", registry=registry
        )
        self.unlogged = Counter(
            "onlstm_unlogged", "Comments that --log could not write", registry=registry
        )
        queue = Gauge("onlstm_queue_texts", "Texts that wait for the model", registry=registry)
        queue.set_function(waiting_texts)

    def observe(self, labels: Sequence[str], scores: NDArray, is_held: bool) -> None:
        """Count one scored comment."""
        self.held.inc(is_held)
        for label, score in zip(labels, scores.tolist(), strict=True):
            self.scores.labels(label).observe(score)

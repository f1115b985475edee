"""What a server counts, for Prometheus."""

from collections.abc import Callable, Sequence

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_SECONDS = (0.005, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)


class Metrics:
    def __init__(self, pending: Callable[[], float], bots: Sequence[str]) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter(
            "rag_dialog_requests", "Requests.", ["method", "route", "code"], registry=registry
        )
        self.seconds = Histogram(
            "rag_dialog_request_seconds",
            "The time to a response's end.",
            ["route"],
            buckets=_SECONDS,
            registry=registry,
        )
        self._by_bot = len(bots) > 1
        bot = ["bot"] * self._by_bot
        self._turns = Counter("rag_dialog_turns", "Replies.", ["status", *bot], registry=registry)
        self._feedback = Counter(
            "rag_dialog_feedback", "Verdicts.", ["verdict", *bot], registry=registry
        )
        jobs = Gauge("rag_dialog_pending_jobs", "Jobs that run or wait.", registry=registry)
        jobs.set_function(pending)

    def count_turn(self, bot: str, status: str) -> None:
        self._turns.labels(status, *[bot] * self._by_bot).inc()

    def count_feedback(self, bot: str, verdict: str) -> None:
        self._feedback.labels(verdict, *[bot] * self._by_bot).inc()

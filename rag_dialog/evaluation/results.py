"""The figures and turns of an evaluation, from which its tables and plots are drawn."""

from pydantic import BaseModel

from rag_dialog.evaluation.metrics import Metrics
from rag_dialog.evaluation.replay import TurnResult
from rag_dialog.retrieval.thresholds import Basis


class Latency(BaseModel, frozen=True):
    """Of a turn, in milliseconds."""

    mean: float
    median: float
    p95: float


class Results(BaseModel, frozen=True):
    threshold: float
    threshold_basis: Basis
    overall: Metrics
    by_kind: dict[str, Metrics]
    latency: Latency
    turns: list[TurnResult]

    @property
    def failures(self) -> list[TurnResult]:
        return [turn for turn in self.turns if turn.verdict != "right"]

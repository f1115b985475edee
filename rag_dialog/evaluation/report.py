"""Evaluates a bot, and gives a report that can be saved."""

from pathlib import Path

import numpy as np

from rag_dialog.dialogue.bot import Bot
from rag_dialog.evaluation.datasets import Files, read_conversations
from rag_dialog.evaluation.metrics import measure
from rag_dialog.evaluation.replay import TurnResult, replay
from rag_dialog.evaluation.results import Latency, Results
from rag_dialog.retrieval.thresholds import Basis


class Report(Results, frozen=True):
    def save_html(self, path: str | Path) -> None:
        """Writes one file that needs no other. It needs the `plots` extra."""
        from rag_dialog.evaluation.html import write_html

        write_html(self, Path(path))


def evaluate(bot: Bot, labelled: Files, *, progress: bool = False) -> Report:
    """Replays the labelled conversations in one or more JSON Lines files."""
    turns = replay(bot, read_conversations(labelled, bot._bases), progress)
    return summarize(turns, *bot._services.threshold())


def summarize(turns: list[TurnResult], threshold: float, basis: Basis) -> Report:
    kinds = dict.fromkeys(turn.kind for turn in turns if turn.kind)
    times = np.array([turn.milliseconds for turn in turns])
    return Report(
        threshold=threshold,
        threshold_basis=basis,
        overall=measure(turns),
        by_kind={kind: measure([turn for turn in turns if turn.kind == kind]) for kind in kinds},
        latency=Latency(mean=times.mean(), median=np.median(times), p95=np.percentile(times, 95)),
        turns=turns,
    )

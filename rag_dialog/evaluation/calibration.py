"""Fits a bot's threshold to labelled conversations."""

import logging
from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from rag_dialog.dialogue.bot import Bot
from rag_dialog.errors import RagDialogError, UsageError
from rag_dialog.evaluation.datasets import Files, read_conversations
from rag_dialog.evaluation.metrics import Metrics, measure
from rag_dialog.evaluation.replay import TurnResult, replay
from rag_dialog.evaluation.tradeoff import OperatingPoint, trade_off, verdict_at

logger = logging.getLogger(__name__)

FOLDS = 5
_STEADY = 100  # turns
_NEIGHBOURHOOD = 5  # hundredths on each side


class Calibration(BaseModel, frozen=True):
    threshold: float
    previous_threshold: float
    previous: Metrics
    cross_validated: Metrics | None
    """Each conversation judged at a threshold fitted without it. None for one conversation."""
    trade_off: list[OperatingPoint]
    saved: bool


def calibrate(
    bot: Bot,
    labelled: Files,
    *,
    max_misleading: float | None = None,
    dry_run: bool = False,
    progress: bool = False,
) -> Calibration:
    """Finds the most accurate threshold, among those within `max_misleading` if it is given.

    It is saved in the index, for bots with the same models and settings and no threshold set.
    """
    if max_misleading is not None and not 0 <= max_misleading <= 1:
        raise UsageError(f"The ceiling on misleading answers is from 0 to 1, not {max_misleading}.")
    conversations = read_conversations(labelled, bot._bases)
    answerable = {bool(t.gold) for each in conversations for t in each.turns if t.gold is not None}
    if len(answerable) < 2:
        raise UsageError(
            'Calibration needs both turns that have an answer and turns with "gold": [], '
            f"and these conversations have only the {'former' if True in answerable else 'latter'}."
        )
    previous_threshold = bot.threshold
    turns = replay(bot, conversations, progress)
    if len(turns) < _STEADY:
        logger.warning(
            "A threshold fitted to %d turns can be worse than the default. Label %d or more.",
            *(len(turns), _STEADY),
        )
    points = trade_off(turns)
    best = choose(points, max_misleading)
    if max_misleading is not None and best.misleading > max_misleading:
        raise RagDialogError(
            f"No threshold keeps misleading answers within {max_misleading}; "
            f"the fewest is {best.misleading:.3f}. Nothing was saved."
        )
    if not dry_run:
        bot._services.calibrations.save(best.threshold)
    return Calibration(
        threshold=best.threshold,
        previous_threshold=previous_threshold,
        previous=measure(turns),
        cross_validated=_cross_validate(turns, max_misleading),
        trade_off=points,
        saved=not dry_run,
    )


def choose(points: Sequence[OperatingPoint], max_misleading: float | None) -> OperatingPoint:
    """Of equally accurate thresholds, the one with the best neighbours: the middle of a plateau."""
    ceiling = 1.0 if max_misleading is None else max(max_misleading, points[-1].misleading)
    accuracy = np.pad([point.accuracy for point in points], _NEIGHBOURHOOD, mode="edge")
    around = np.convolve(accuracy, np.ones(2 * _NEIGHBOURHOOD + 1), mode="valid").round(9)
    merits = {
        place: (point.accuracy, around[place], -point.misleading)
        for place, point in enumerate(points)
        if point.misleading <= ceiling
    }
    top = max(merits.values())
    tied = [place for place, merit in merits.items() if merit == top]
    return points[tied[len(tied) // 2]]


def _cross_validate(turns: Sequence[TurnResult], max_misleading: float | None) -> Metrics | None:
    names = dict.fromkeys(turn.conversation for turn in turns)
    fold_of = {name: place % FOLDS for place, name in enumerate(names)}
    if len(names) < 2:
        return None
    judged = []
    for fold in set(fold_of.values()):
        others = [turn for turn in turns if fold_of[turn.conversation] != fold]
        threshold = choose(trade_off(others), max_misleading).threshold
        judged += [
            turn.model_copy(update={"verdict": verdict_at(turn, threshold)})
            for turn in turns
            if fold_of[turn.conversation] == fold
        ]
    return measure(judged)

"""Plots of reports. Each function returns a matplotlib figure."""

from collections.abc import Mapping

import numpy as np

from rag_dialog.errors import UsageError
from rag_dialog.evaluation.results import Results
from rag_dialog.evaluation.tradeoff import trade_off

try:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
except ImportError as error:
    raise UsageError("Plots need the `plots` extra: pip install matplotlib") from error

__all__ = ["accuracy_by_kind", "reliability", "risk_and_coverage", "thresholds"]

_BINS = 8


def accuracy_by_kind(reports: Mapping[str, Results]) -> Figure:
    """Bars with 95% intervals, in one colour for each named report."""
    figure, axes = _blank("Accuracy by kind of turn", "", "accuracy", width=7)
    kinds = list(dict.fromkeys(kind for report in reports.values() for kind in report.by_kind))
    width = 0.8 / len(reports)
    for number, (name, report) in enumerate(reports.items()):
        groups = [report.overall, *(report.by_kind.get(kind) for kind in kinds)]
        bars = {place: g.accuracy for place, g in enumerate(groups) if g and g.accuracy}
        spread = [(bar.value - bar.low, bar.high - bar.value) for bar in bars.values()]
        axes.bar(
            np.array(list(bars)) + width * (number + 0.5) - 0.4,
            [bar.value for bar in bars.values()],
            width,
            yerr=np.array(spread).T.clip(0),
            label=name,
        )
    axes.set_xticks(range(len(kinds) + 1), ["all", *kinds], parse_math=False)
    if len(reports) > 1:
        for text in figure.legend(loc="outside lower center", ncols=3).get_texts():
            text.set_parse_math(False)
    return figure


def thresholds(report: Results) -> Figure:
    figure, axes = _blank("What each threshold gives", "threshold", "share of turns")
    points = trade_off(report.turns)
    for name in ("accuracy", "misleading", "false_refusal"):
        values = [getattr(point, name) for point in points]
        axes.plot([point.threshold for point in points], values, label=name.replace("_", " "))
    axes.axvline(report.threshold, color="grey", linestyle=":", label="in use")
    axes.legend()
    return figure


def risk_and_coverage(report: Results) -> Figure:
    figure, axes = _blank("Risk against coverage", "share of turns answered", "share wrong")
    points = [point for point in trade_off(report.turns) if point.coverage]
    axes.plot([point.coverage for point in points], [point.risk for point in points])
    if points:
        used = min(points, key=lambda point: abs(point.threshold - report.threshold))
        axes.plot(used.coverage, used.risk, "o", label=f"threshold {used.threshold:.2f}")
        axes.legend()
    axes.set_xlim(0, 1)
    return figure


def reliability(report: Results) -> Figure:
    """Turns in bins of equal size. Those that would ask back are left out."""
    figure, axes = _blank("Reliability", "score", "share with a right first source")
    turns = [t for t in report.turns if t.candidates and t.verdict_if_passed != "asked_back"]
    rows = np.array(sorted((turn.score, turn.verdict_if_passed == "right") for turn in turns))
    bins = [part.mean(axis=0) for part in np.array_split(rows, _BINS) if len(part)]
    axes.plot([0, 1], [0, 1], color="grey", linestyle=":", label="perfect")
    axes.plot([score for score, _ in bins], [right for _, right in bins], "o-", label="measured")
    axes.legend()
    return figure


def _blank(title: str, across: str, up: str, width: float = 5) -> tuple[Figure, Axes]:
    figure = Figure((width, 3.8), layout="constrained")
    axes = figure.add_subplot(title=title, xlabel=across, ylabel=up, ylim=(0, 1.03))
    return figure, axes

"""Results as rows of text, for the terminal and the HTML report alike."""

from collections.abc import Mapping

from rag_dialog.evaluation.metrics import Estimate, Metrics
from rag_dialog.evaluation.replay import TurnResult
from rag_dialog.evaluation.results import Results
from rag_dialog.knowledge.sections import PATH_SEPARATOR

_COLUMNS = {
    "accuracy": "accuracy",
    "misleading": "misleading",
    "wrong_section": "wrong section",
    "false_refusal": "false refusal",
    "asked_back": "asked back",
    "ndcg": "nDCG@5",
    "auroc": "AUROC",
}
_SHOWN_CANDIDATES = 3

Rows = list[list[str]]
"""The first row is the header. A cell may have several lines."""


def metric_rows(groups: Mapping[str, Metrics]) -> Rows:
    return [["", "turns", *_COLUMNS.values()]] + [
        [name, str(metrics.turns), *(_figure(getattr(metrics, column)) for column in _COLUMNS)]
        for name, metrics in groups.items()
    ]


def failure_rows(failures: list[TurnResult]) -> Rows:
    return [["turn", "message", "verdict", "gold", "retrieved"]] + [
        [
            f"{turn.conversation} #{turn.turn}",
            turn.message,
            f"{turn.verdict.replace('_', ' ')}\nscore {turn.score:.2f}",
            "\n".join(turn.gold) or "(no answer)",
            "\n".join(
                f"{found.score:.2f} {PATH_SEPARATOR.join(found.headings) or found.id}"
                for found in turn.candidates[:_SHOWN_CANDIDATES]
            ),
        ]
        for turn in failures
    ]


def conditions(report: Results) -> str:
    latency = report.latency
    return (
        f"Threshold {report.threshold:.2f} ({report.threshold_basis}). "
        f"A turn took {latency.mean:.0f} ms on average (median {latency.median:.0f}, "
        f"95th percentile {latency.p95:.0f}). Ranges are 95% bootstrap intervals."
    )


def _figure(estimate: Estimate | None) -> str:
    if estimate is None:
        return "-"
    return f"{estimate.value:.3f}\n" + f"{estimate.low:.2f}-{estimate.high:.2f}".replace("0.", ".")

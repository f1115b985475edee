"""The things that an LLM can be set to do, and how a bot fares with each."""

from collections.abc import Sequence
from statistics import mean

from rag_dialog.evaluation.replay import TurnResult

_IDLE = {"write": False, "judge": False, "rewrite": False, "second_opinion": False}

ROLES: dict[str, dict[str, object]] = {
    "no LLM": {**_IDLE, "llm": None, "llm_url": None},
    "write": _IDLE | {"write": True},
    "judge": _IDLE | {"judge": True},
    "rewrite": _IDLE | {"rewrite": True},
    "write and judge": _IDLE | {"write": True, "judge": True},
}
"""The settings of each."""

COLUMNS = "turns", "accuracy", "wrong answers", "seconds a turn"


def figures(turns: Sequence[TurnResult]) -> tuple[int, float, float, float]:
    """In the order of `COLUMNS`. An answer from another section of the right topic is wrong too."""
    return (
        len(turns),
        float(mean(turn.verdict == "right" for turn in turns)),
        float(mean(turn.verdict in ("misleading", "wrong_section") for turn in turns)),
        mean(turn.milliseconds for turn in turns) / 1000,
    )

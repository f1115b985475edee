"""Turns the signals of intents into chances, and chooses the intents that a message means."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np

from rag_dialog.dialogue.state import Answer, Trail
from rag_dialog.retrieval.signals.pool import Signals
from rag_dialog.retrieval.weights import Formula, apply

FORMULA_FILE = Path(__file__).with_name("formula.json")

Chances = Mapping[str, float]
"""For each intent, the chance that the message asks for it. The likeliest comes first."""

_LIKELY = 0.5
_ASIDE = 0.2  # a message that is less likely to be about anything is forgotten
_FORGOTTEN = 0.05


@cache
def shipped_formula() -> Formula:
    """The log odds of a match. docs/weights.md says how it is fitted."""
    return dict(json.loads(FORMULA_FILE.read_bytes()))


def score(intents: list[str], signals: Signals, formula: Formula) -> Chances:
    chances = (1 + np.tanh(apply(formula, signals) / 2)) / 2
    return dict(sorted(zip(intents, chances.tolist(), strict=True), key=lambda pair: -pair[1]))


def choose(chances: Chances, static: Answer, threshold: float) -> list[str]:
    """A likely intent outranks any passage. A doubtful one must be the best that there is."""
    return [
        intent
        for place, (intent, chance) in enumerate(chances.items())
        if chance >= threshold and (chance >= _LIKELY or (not place and chance > static.score))
    ]


def follow(trail: Trail, chances: Chances, static: Answer) -> Trail:
    """Earlier intents fade as surely as the message is about something. No threshold matters."""
    sureness = max(static.score, *chances.values())
    weights = {
        intent: max(chance, trail.intents.get(intent, 0) * (1 - sureness))
        for intent, chance in chances.items()
    }
    return Trail(
        intents={intent: weight for intent, weight in weights.items() if weight > _FORGOTTEN},
        message=static.message if sureness >= _ASIDE else trail.message,
    )

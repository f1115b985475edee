"""Turns the signals of intents into chances, and chooses the intents that a message means."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from rag_dialog.dialogue.state import Answer, Trail
from rag_dialog.models.backend import Floats
from rag_dialog.retrieval.signals.pool import Signals
from rag_dialog.retrieval.weights import Formula, Probe, apply

FORMULAS_FILE = Path(__file__).with_name("formulas.json")

Chances = Mapping[str, float]
"""For each intent, the chance that the message asks for it. The likeliest comes first."""

_LIKELY = 0.5
_ASIDE = 0.2  # a message that is less likely to be about anything is forgotten
_FORGOTTEN = 0.05


class Formulas(BaseModel, frozen=True):
    """docs/weights.md says how they are fitted."""

    live: Probe
    asked: Formula
    """The log odds that the message asks for an intent by itself."""
    continued: Formula
    """The log odds that it goes on with an intent that the last message asked for."""


@cache
def shipped_formulas() -> Formulas:
    return Formulas.model_validate_json(FORMULAS_FILE.read_bytes())


def score(intents: list[str], signals: Signals, formulas: Formulas) -> Chances:
    """History can only add to a chance, so it never drowns a new question."""
    signals = with_asked(signals, formulas.asked)
    asked, continued = signals["asked"], _chance(apply(formulas.continued, signals))
    chances = asked + (1 - asked) * signals["followed"] * continued
    return dict(sorted(zip(intents, chances.tolist(), strict=True), key=lambda pair: -pair[1]))


def with_asked(signals: Signals, formula: Formula) -> Signals:
    """Adds how surely the message asks for each intent, and for any other."""
    asked = _chance(apply(formula, signals))
    second, first = np.sort(np.r_[0, asked])[-2:]
    rival = np.where(asked == first, float(second), float(first)).astype(np.float32)
    return signals | {"asked": asked, "rival": rival}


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
        intent: max(min(chance / _LIKELY, 1), trail.intents.get(intent, 0) * (1 - sureness))
        for intent, chance in chances.items()
    }
    return Trail(
        intents={intent: weight for intent, weight in weights.items() if weight > _FORGOTTEN},
        message=static.message if sureness >= _ASIDE else trail.message,
    )


def _chance(log_odds: Floats) -> Floats:
    return np.asarray((1 + np.tanh(log_odds / 2)) / 2)

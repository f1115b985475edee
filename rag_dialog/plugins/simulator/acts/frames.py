"""What the two sides pass to each other, and what the user wants."""

from collections.abc import Mapping
from dataclasses import dataclass, field

ACTS = (
    *("request", "inform", "confirm_question", "confirm_answer", "greeting", "closing"),
    *("multiple_choice", "thanks", "welcome", "deny", "not_sure"),
)
BOOKING = "taskcomplete"
"""The slot whose `inform` is a booking."""

DONT_CARE = "I do not care"
NO_MATCH = "NO VALUE MATCHES!!!"
PLACEHOLDER = "PLACEHOLDER"
"""In an agent's `inform`, a value for the tracker to fill in."""


@dataclass(frozen=True, slots=True)
class Frame:
    act: str
    informs: Mapping[str, str] = field(default_factory=dict)
    requests: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()
    """What a `multiple_choice` offers for the first slot of `informs`."""


@dataclass(frozen=True, slots=True)
class Goal:
    number: int
    """Its place in its file, from 0."""
    constraints: Mapping[str, str]
    requests: tuple[str, ...]
    """The last is the domain's result."""

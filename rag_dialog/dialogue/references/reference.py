"""A reference as its author declares it."""

import inspect
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from rag_dialog.dialogue.items.context import Context
from rag_dialog.errors import UsageError

LONGEST_INTENT = 500
"""In characters."""
LONGEST_TIMEOUT = 600
MOST_REFERENCES = 10_000


@dataclass(frozen=True, eq=False)
class Reference:
    """`function(ctx)` answers the messages that match `intent`. See docs/dynamic.md."""

    intent: str
    function: Callable[[Context], str | Awaitable[str | None] | None]
    _: KW_ONLY
    timeout: float = 5.0
    """In seconds."""

    def __post_init__(self) -> None:
        intent, timeout = self.intent, self.timeout
        if not isinstance(intent, str) or not 0 < len(intent.strip()) <= LONGEST_INTENT:
            raise UsageError(
                f"An intent is a text of 1 to {LONGEST_INTENT} characters, such as "
                f"'asks how long the wait is', not {intent!r:.80}."
            )
        if not takes_one_argument(self.function):
            raise UsageError(f"The reference '{intent}' needs a function of one argument, ctx.")
        if not isinstance(timeout, int | float) or not 0 < timeout <= LONGEST_TIMEOUT:
            raise UsageError(
                f"The reference '{intent}' has the timeout {timeout!r}. "
                f"Give a number of seconds above 0 and up to {LONGEST_TIMEOUT}."
            )


def check_references(references: object) -> Sequence[Reference]:
    if references is None:
        return []
    given: Sequence[Any] = references if isinstance(references, list | tuple) else [references]
    for each in given:
        if not isinstance(each, Reference):
            raise UsageError(f"`references` is a list of Reference(intent, function): {each!r}")
    if len(given) > MOST_REFERENCES:
        raise UsageError(f"A bot may have {MOST_REFERENCES:,} references, not {len(given):,}.")
    return list(dict.fromkeys(given))


def takes_one_argument(function: Callable[..., object]) -> bool:
    try:
        inspect.signature(function).bind(None)
    except TypeError:
        return False
    except ValueError:  # some built-ins have no signature
        pass
    return True

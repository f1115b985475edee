"""A reference as its author declares it, and the calling of its function within its time limit."""

import asyncio
import inspect
import logging
import threading
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future, wait
from contextvars import copy_context
from dataclasses import KW_ONLY, dataclass
from typing import Any

from rag_dialog.dialogue.items.context import Context
from rag_dialog.errors import UsageError

LONGEST_INTENT = 500
"""In characters."""
LONGEST_TIMEOUT = 600
MOST_REFERENCES = 10_000


logger = logging.getLogger(__name__)

LONGEST_TEXT = 100_000
"""In characters."""

MOST_OVERDUE_CALLS = 32
"""Python cannot stop a thread. A function with this many stuck is not called until one returns."""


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


class Caller:
    def __init__(self, reference: Reference) -> None:
        self.reference = reference
        self._overdue: set[Future[object]] = set()

    def call(self, ctx: Context) -> str | None:
        """Its text, which may be empty, or None if it failed. `ctx` is then not to be read."""
        intent, timeout = self.reference.intent, self.reference.timeout
        if len(self._overdue) >= MOST_OVERDUE_CALLS:
            logger.error("The reference '%s' is not called, as its calls do not return.", intent)
            return None
        future: Future[object] = Future()
        # A daemon, so that a call that hangs does not keep the program from ending.
        threading.Thread(
            target=copy_context().run, args=(self._run, ctx, future), daemon=True
        ).start()
        if not wait([future], timeout).done:
            self._overdue.add(future)
            future.add_done_callback(self._overdue.discard)
            logger.error("The reference '%s' overran its limit of %g s.", intent, timeout)
            return None
        if error := future.exception():
            logger.error("The reference '%s' failed: %r", intent, error, exc_info=error)
            return None
        text = "" if future.result() is None else future.result()
        if not isinstance(text, str) or len(text) > LONGEST_TEXT:
            logger.error(
                "The reference '%s' must return a str of up to %d characters, and gave %s.",
                intent,
                LONGEST_TEXT,
                "a longer one" if isinstance(text, str) else f"the type {type(text).__name__}",
            )
            return None
        return text.encode(errors="replace").decode()

    def _run(self, ctx: Context, future: Future[object]) -> None:
        try:
            result: object = self.reference.function(ctx)
            future.set_result(
                asyncio.run(_value(result)) if inspect.isawaitable(result) else result
            )
        except BaseException as error:  # sys.exit() too
            future.set_exception(error)


async def _value(awaitable: Awaitable[object]) -> object:
    return await awaitable

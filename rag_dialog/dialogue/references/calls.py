"""Runs a reference's function within its time limit."""

import asyncio
import inspect
import logging
import threading
from collections.abc import Awaitable
from concurrent.futures import Future, wait
from contextvars import copy_context

from rag_dialog.dialogue.items.context import Context
from rag_dialog.dialogue.references.reference import Reference

logger = logging.getLogger(__name__)

LONGEST_TEXT = 100_000
"""In characters."""

MOST_OVERDUE_CALLS = 32
"""Python cannot stop a thread. A function with this many stuck is not called until one returns."""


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

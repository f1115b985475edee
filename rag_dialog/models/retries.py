"""Makes a call to an LLM within a time limit, with a few retries, and words its failures."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from contextvars import copy_context
from email.utils import mktime_tz, parsedate_tz
from queue import Empty, SimpleQueue
from typing import TypeVar

from rag_dialog.errors import ModelError

T = TypeVar("T")

CUT_SHORT = "The LLM's server cut its reply short."

_PAUSES = (0.25, 1.0)  # before each retry, in seconds
_TIMEOUTS_IN_A_REPLY = 5
_ADVICE = {
    401: "check its key",
    403: "check its key",
    404: "check the model's name and the base URL",
    429: "its rate limit or quota is used up",
}


def attempt(produce: Callable[[], Iterable[T]], timeout: float) -> Iterator[T]:
    """Nothing is tried again once something has come, after a time-out, or sooner than asked."""
    waited = 0.0
    for pause in (*_PAUSES, None):
        begun = False
        try:
            for each in _in_time(produce, timeout):
                begun = begun or bool(each)
                yield each
            return
        except Exception as error:  # each provider has its own
            (failure, passing), asked = _describe(error, timeout), _retry_after(error)
        if begun or pause is None or not passing:
            raise failure
        if asked and waited + asked > timeout:
            later = f"It asks for a wait of {asked:.0f} s, and llm_timeout is {timeout:g} s."
            raise ModelError(f"{failure} {later}", failure.status)
        waited += max(pause, asked)
        time.sleep(max(pause, asked))


def _retry_after(error: Exception) -> float:
    """The seconds that the server asks for, as a number or as a date, or 0."""
    headers = getattr(getattr(error, "response", None), "headers", None) or {}
    value = str(headers.get("retry-after", ""))
    with suppress(ValueError, OverflowError):
        date = parsedate_tz(value)
        return max(0.0, mktime_tz(date) - time.time() if date else float(value))
    return 0.0


def _in_time(produce: Callable[[], Iterable[T]], timeout: float) -> Iterator[T]:
    """A model that the caller made may have no time limit, so it runs in a thread."""
    queue: SimpleQueue[tuple[T] | Exception | None] = SimpleQueue()
    unwanted, deadline = threading.Event(), time.monotonic() + _TIMEOUTS_IN_A_REPLY * timeout

    def run() -> None:
        try:
            for each in produce():
                if unwanted.is_set() or time.monotonic() > deadline:
                    raise TimeoutError
                queue.put((each,))
            queue.put(None)
        except Exception as error:
            queue.put(error)

    threading.Thread(target=copy_context().run, args=(run,), daemon=True).start()
    try:
        while (got := queue.get(timeout=timeout)) is not None:
            if isinstance(got, Exception):
                raise got
            yield got[0]
    except Empty:
        raise TimeoutError from None
    finally:
        unwanted.set()


def _describe(error: Exception, timeout: float) -> tuple[ModelError, bool]:
    """Also whether it may pass. A server's own words are left out, as they can quote the key."""
    if isinstance(error, ModelError):
        return error, False
    kind, status = type(error).__name__, getattr(error, "status_code", None)
    if "FinishReason" in kind or "Incomplete" in kind:
        return ModelError(CUT_SHORT), False
    if "Timeout" in kind:
        return ModelError(f"The LLM did not answer in time (llm_timeout is {timeout:g} s)."), False
    if isinstance(status, int):
        advice = _ADVICE.get(status, "see the server's log")
        failure = ModelError(f"The LLM's server answered with HTTP {status}: {advice}.", status)
        return failure, status >= 500 or status in (408, 429)
    if "Connect" in kind:
        return ModelError("The LLM cannot be reached: check its server and the base URL."), True
    return ModelError(f"The LLM failed with {kind}."), "Protocol" in kind or "Read" in kind

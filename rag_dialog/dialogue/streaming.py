"""Passes what a thread writes on to asyncio."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")
Emit = Callable[[str], object]

_running: set[asyncio.Task[Any]] = set()  # the loop itself holds only weak references


async def relay(start: Callable[[Emit], Coroutine[Any, Any, T]]) -> AsyncGenerator[str | T]:
    """The pieces that the work emits, and then its result. It goes on if the reader leaves."""
    loop, pieces = asyncio.get_running_loop(), asyncio.Queue[str | None]()

    def emit(piece: str) -> None:
        with suppress(RuntimeError):  # the loop has been closed
            loop.call_soon_threadsafe(pieces.put_nowait, piece)

    def end(task: asyncio.Task[T]) -> None:
        _running.discard(task)
        if not task.cancelled():
            task.exception()  # or asyncio would log it, if the reader has left
        pieces.put_nowait(None)

    _running.add(task := loop.create_task(start(emit)))
    task.add_done_callback(end)
    while (piece := await pieces.get()) is not None:
        yield piece
    yield task.result()

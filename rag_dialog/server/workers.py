"""Runs blocking work in threads, behind a queue of fixed length."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar
from weakref import WeakValueDictionary

from rag_dialog.server.failures import RefusalError

T = TypeVar("T")


class Workers:
    def __init__(self, name: str, threads: int, queue: int) -> None:
        self._pool = ThreadPoolExecutor(threads, f"rag-dialog-{name}")
        self._room = threads + queue
        self._lines: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self.pending = 0
        """The jobs that run or wait."""

    async def run(self, work: Callable[[], T], line: str | None = None) -> T:
        """Jobs of one `line` run in their order, and hold no thread while they wait."""
        if self.pending >= self._room:
            raise RefusalError(503, "The server is overloaded. Try again.", "overloaded")
        self.pending += 1
        try:
            async with self._lines.setdefault(line, asyncio.Lock()) if line else asyncio.Lock():
                return await asyncio.wrap_future(self._pool.submit(copy_context().run, work))
        finally:
            self.pending -= 1

    async def drain(self) -> None:
        """A turn goes on when its client has left, so open connections do not tell."""
        while self.pending:
            await asyncio.sleep(0.05)
        await asyncio.to_thread(self._pool.shutdown)

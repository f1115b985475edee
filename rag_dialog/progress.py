"""Progress bars, always on stderr, and the progress of indexing for a caller that listens."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal

Stage = Literal["fetching", "reading", "embedding"]
Listener = Callable[[Stage, int, int], None]
"""Is given how much is done, and the total or 0. What it raises ends the work."""

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def report(stage: Stage, done: int, total: int) -> None:
    if listener := _listener.get():
        listener(stage, done, total)


@contextmanager
def counting(description: str, total: int, show: bool) -> Iterator[Callable[[], None]]:
    """Gives a function to call after each step."""
    if not show or not total:
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import Progress

    if not (console := Console(stderr=True)).is_terminal:  # where a bar shows only at its end
        console.print(f"{description}...", highlight=False)
    with Progress(console=console, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=total)
        yield lambda: bar.advance(task)

"""Progress bars, always on stderr."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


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

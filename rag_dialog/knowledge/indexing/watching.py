"""Syncs again whenever the files under some paths change."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Event

from rag_dialog.errors import RagDialogError, UnavailableError, UsageError
from rag_dialog.knowledge.indexing.files import list_files
from rag_dialog.knowledge.indexing.options import Rules

_RETRY_SECONDS = 5
_LEAST_PAUSE_SECONDS = 0.5
_PAUSE_TO_LOOK = 10  # so that a large folder takes a tenth of a core at most
_MOST_LOOKS_TO_SETTLE = 10


def follow(
    paths: Sequence[str | Path],
    rules: Rules,
    sync: Callable[[list[str | Path]], object],
    tell: Callable[[str], object],
    stop: Event,
) -> None:
    """Calls `sync` with the paths that are there, at once and after each change, until `stop`.

    No failure ends it, as the next change may mend the cause. A database is waited for.
    """
    for _ in changes(paths, rules, stop):
        while present := [path for path in paths if _is_present(path, rules, tell)]:
            try:
                sync(present)
                break
            except (RagDialogError, OSError) as error:
                tell(str(error))
                if not isinstance(error, UnavailableError) or stop.wait(_RETRY_SECONDS):
                    break


def changes(paths: Sequence[str | Path], rules: Rules, stop: Event) -> Iterator[None]:
    """Yields at once, and again after each change, when the files have stopped changing.

    It polls, as change events do not come from network drives or for a folder that is replaced.
    """
    synced = seen = _look(paths, rules)
    yield
    pause, unsettled = _LEAST_PAUSE_SECONDS, 0
    while not stop.wait(pause):
        started = time.monotonic()
        before, seen = seen, _look(paths, rules)
        pause = max(_LEAST_PAUSE_SECONDS, _PAUSE_TO_LOOK * (time.monotonic() - started))
        unsettled = unsettled + 1 if seen != synced else 0
        if unsettled and (seen == before or unsettled >= _MOST_LOOKS_TO_SETTLE):
            synced, unsettled = seen, 0
            yield


def _is_present(path: str | Path, rules: Rules, tell: Callable[[str], object]) -> bool:
    try:
        list_files([path], rules)
    except (RagDialogError, OSError) as error:
        tell(f"{error} Its documents are kept.")
        return False
    return True


def _look(paths: Sequence[str | Path], rules: Rules) -> dict[Path, tuple[int, ...]]:
    states: dict[Path, tuple[int, ...]] = {}
    for path in paths:
        with suppress(UsageError, OSError):  # the sync will say so
            for file in list_files([path], rules).files:
                with suppress(OSError):
                    status = file.stat()
                    states[file] = status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return states

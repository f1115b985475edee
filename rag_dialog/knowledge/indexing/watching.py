"""Notices when the files under some paths change."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from rag_dialog.errors import UsageError
from rag_dialog.knowledge.indexing.files import list_files

_LEAST_PAUSE_SECONDS = 0.5
_PAUSE_TO_LOOK = 10  # so that a large folder takes a tenth of a core at most
_MOST_LOOKS_TO_SETTLE = 10


def changes(paths: Sequence[str | Path]) -> Iterator[None]:
    """Yields at once, and again after each change, when the files have stopped changing.

    It polls, as change events do not come from network drives or for a folder that is replaced.
    """
    synced = seen = _look(paths)
    yield
    pause, unsettled = _LEAST_PAUSE_SECONDS, 0
    while True:
        time.sleep(pause)
        started = time.monotonic()
        before, seen = seen, _look(paths)
        pause = max(_LEAST_PAUSE_SECONDS, _PAUSE_TO_LOOK * (time.monotonic() - started))
        unsettled = unsettled + 1 if seen != synced else 0
        if unsettled and (seen == before or unsettled >= _MOST_LOOKS_TO_SETTLE):
            synced, unsettled = seen, 0
            yield


def _look(paths: Sequence[str | Path]) -> dict[Path, tuple[int, ...]]:
    states: dict[Path, tuple[int, ...]] = {}
    for path in paths:
        with suppress(UsageError):  # the sync will say so
            for file in list_files([path]).files:
                with suppress(OSError):
                    status = file.stat()
                    states[file] = status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return states

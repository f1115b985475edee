"""Keeps served bots' indexes in line with their folders, in the background."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Thread

from rag_dialog.dialogue.bot import Bot
from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.indexing.failures import word_failures
from rag_dialog.knowledge.indexing.options import Rules
from rag_dialog.knowledge.indexing.sources import Sources
from rag_dialog.knowledge.indexing.spool import StoppedError
from rag_dialog.knowledge.indexing.sync import sync_sources
from rag_dialog.knowledge.indexing.watching import follow
from rag_dialog.knowledge.stores.store import Store
from rag_dialog.models.encoder import Encoder
from rag_dialog.server.options import DRAIN_SECONDS

logger = logging.getLogger(__name__)


@contextmanager
def following(*bots: Bot) -> Iterator[None]:
    """The files and folders that were synced into them. A website is not polled."""
    stop, threads = Event(), []
    followed: set[tuple[str, Path]] = set()  # trees often share a knowledge base
    stores = [(each, bot.kb._encoder) for bot in bots for each in bot._bases._stores.values()]
    for store, encoder in stores:
        for encoding in set(store.synced.values()):
            paths = [p for p, e in store.synced.items() if e == encoding and isinstance(p, Path)]
            if paths := [path for path in paths if (store.location, path) not in followed]:
                followed.update((store.location, path) for path in paths)
                work = paths, encoding, Rules.of(store), store, encoder, stop
                threads.append(Thread(None, _follow, "rag-dialog-work-sync", work, daemon=True))
                threads[-1].start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join(DRAIN_SECONDS)


def _follow(
    paths: Sequence[Path],
    encoding: str | None,
    rules: Rules,
    store: Store,
    encoder: Encoder,
    stop: Event,
) -> None:
    def sync(present: Sequence[str | Path]) -> None:
        try:
            report = sync_sources(Sources.checked(present, encoding), store, encoder, False, stop)
        except StoppedError:
            return
        except (RagDialogError, OSError):
            raise
        except Exception as error:  # the next change may mend it
            logger.exception("The documents could not be synced: %s", error)
            return
        for failure in word_failures(report.failed):
            logger.warning("%s", failure)
        counts = {what: len(getattr(report, what)) for what in ("added", "changed", "removed")}
        if any(counts.values()):
            logger.info("synced", extra={"fields": counts})

    follow(paths, rules, sync, lambda message: logger.warning("%s", message), stop)

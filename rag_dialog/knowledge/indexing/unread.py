"""Remembers which files of each source the last sync could not read, so that an owner sees them."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import BaseModel

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.indexing.files import printable
from rag_dialog.knowledge.stores.store import Store
from rag_dialog.knowledge.stores.writes import SYNC_STATE, Writes
from rag_dialog.knowledge.website.urls import is_web

_MOST_LISTED = 500


class Unread(BaseModel):
    count: int = 0
    failed: dict[str, str] = {}
    """The first of them, each with the cause."""
    skipped: list[str] = []
    """The first of those whose type cannot be read."""


def read_unread(store: Store, source: str) -> Unread:
    return Unread.model_validate_json(store.setting(_setting(source)) or "{}")


def note_unread(
    store: Store, sources: Iterable[str], failed: Mapping[str, str], skipped: Iterable[str]
) -> None:
    for source in sources:
        causes = [each for each in failed.items() if _is_of(source, each[0])]
        others = [name for name in skipped if _is_of(source, name)]
        unread = Unread(
            count=len(causes) + len(others),
            failed={printable(name): printable(cause) for name, cause in causes[:_MOST_LISTED]},
            skipped=[*map(printable, others[:_MOST_LISTED])],
        )
        if unread != read_unread(store, source):
            with suppress(RagDialogError), store.writing() as writes:  # it may be read-only
                writes.save_settings({_setting(source): unread.model_dump_json()})


def forget_unread(source: str, writes: Writes) -> None:
    writes.drop_setting(_setting(source))


def _is_of(source: str, name: str) -> bool:
    """A report has a file by its document's name, a folder by its path, and a page by its host."""
    if is_web(source):
        return urlsplit(source).netloc in name
    return f"{name}/".startswith((f"{Path(source).name}/", f"{source}/"))


def _setting(source: str) -> str:
    return printable(f"{SYNC_STATE}unread {source}")

"""Where a server keeps the conversations of a bot that names no place for them."""

import json
import os
from contextlib import suppress
from pathlib import Path

from rag_dialog.cache import data_folder, is_named
from rag_dialog.dialogue.automatic_index import COPIED_FROM
from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.locations import store_exists
from rag_dialog.knowledge.stores.store import Store

_SERVED = "served as"
"""A setting of the index: each name that it was served under, with its location at the time."""


def default_session_location(store: Store, name: str) -> str | Path:
    """Beside an index in PostgreSQL. Else not in the index's folder, which people copy and share.

    They follow an index that has moved, and stay with the original of a copy.
    """
    if store.url:
        return store.url
    folder = session_folder(name, store.location)
    served = served_names(store)
    # A server that is given no name has its folder's, which may have been renamed.
    earlier = [
        (was, location)
        for was, location in served.items()
        if (was == name or (_is_its_own(name, store.location) and _is_its_own(was, location)))
        and not store_exists(location)
    ]
    with suppress(OSError):
        earlier.append((name, os.fsdecode(Path(store.location, COPIED_FROM).read_bytes())))
    for was in earlier:
        if (old := session_folder(*was)).is_dir() and not folder.exists():
            with suppress(FileNotFoundError):  # another process has just moved it
                old.rename(folder)
    if served.get(name) != store.location:
        with suppress(RagDialogError), store.writing() as writes:  # it may be read-only
            writes.save_settings({_SERVED: json.dumps(served | {name: store.location})})
    return folder


def session_folder(name: str, index_location: str) -> Path:
    return data_folder("conversations", name, index_location)


def served_names(store: Store) -> dict[str, str]:
    served: dict[str, str] = json.loads(store.setting(_SERVED) or "{}")
    return served


def _is_its_own(name: str, location: str) -> bool:
    folder = Path(location)
    return folder.stem == name or is_named(folder, name)

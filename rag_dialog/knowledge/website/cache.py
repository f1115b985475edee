"""What the last crawl learnt of each URL, so that the next downloads only what has changed."""

import sqlite3
import zlib
from base64 import b64decode, b64encode
from collections.abc import Mapping
from hashlib import sha256

from pydantic import BaseModel

from rag_dialog.knowledge.stores.store import Store
from rag_dialog.knowledge.stores.writes import SYNC_STATE, Writes


class Cached(BaseModel, ser_json_bytes="base64", val_json_bytes="base64"):
    validators: dict[str, str] = {}
    """The headers that make a request for it conditional."""


class Resource(Cached):
    """A style sheet, a sitemap or robots.txt."""

    body: bytes


def validators(headers: Mapping[str, str]) -> dict[str, str]:
    sent = {"If-None-Match": headers.get("ETag"), "If-Modified-Since": headers.get("Last-Modified")}
    return {name: value for name, value in sent.items() if value and value.isascii()}


def forget(start: str, writes: Writes) -> None:
    writes.drop_settings(_prefix(start))


class Cache:
    """A row of the index's settings for each URL. New ones wait in a temporary database."""

    def __init__(self, start: str, store: Store | None) -> None:
        self._prefix, self._store = _prefix(start), store
        self._new = sqlite3.connect("")
        self._new.execute("CREATE TABLE new (name TEXT PRIMARY KEY, value TEXT)")
        self._used: set[str] = set()
        self._complete: bool | None = None

    def get(self, key: str) -> bytes | None:
        self._used.add(name := self._prefix + _short(key))
        new = self._new.execute("SELECT value FROM new WHERE name = ?", (name,)).fetchone()
        value = new[0] if new else self._store and self._store.setting(name)
        return zlib.decompress(b64decode(value)) if value else None

    def put(self, key: str, cached: Cached) -> None:
        if (written := cached.model_dump_json().encode()) != self.get(key):
            row = self._prefix + _short(key), b64encode(zlib.compress(written)).decode()
            self._new.execute("REPLACE INTO new VALUES (?, ?)", row)

    def finish(self, complete: bool) -> None:
        """The crawl succeeded. If it was `complete`, what it had no use for can go."""
        self._complete = complete

    def save(self, store: Store) -> None:
        if self._complete is None:
            return
        unused = set(store.setting_names(self._prefix)) - self._used if self._complete else set()
        if unused or self._new.total_changes:
            with store.writing() as writes:
                for name in unused:
                    writes.drop_setting(name)
                for name, value in self._new.execute("SELECT * FROM new"):
                    writes.save_settings({name: value})

    def close(self) -> None:
        self._new.close()


def _prefix(start: str) -> str:
    return f"{SYNC_STATE}crawl {_short(start)} "


def _short(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:24]

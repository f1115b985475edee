"""Finds the kind of store that a folder or a URL stands for."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from rag_dialog.knowledge.sqlite.store import FolderStore
from rag_dialog.knowledge.stores.store import Store
from rag_dialog.sql.urls import is_url

if TYPE_CHECKING:
    from rag_dialog.knowledge.postgres.store import PostgresStore


def store_exists(location: str | Path) -> bool:
    return _kind(location).exists(str(location))


def create_store(location: str | Path, settings: Mapping[str, str]) -> None:
    """Does nothing if another process comes first."""
    _kind(location).create(str(location), settings)


def open_store(location: str | Path) -> Store:
    return _kind(location)(str(location))


def _kind(location: str | Path) -> "type[FolderStore | PostgresStore]":
    if not is_url(location):
        return FolderStore
    from rag_dialog.knowledge.postgres.store import PostgresStore

    return PostgresStore

"""The format of a backup: a zip of SQLite files, and a manifest that says whose each is."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from rag_dialog.dialogue.sessions import sqlite, tables
from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.sqlite import database
from rag_dialog.sql.sqlite import SqliteDatabase

FORMAT_VERSION = 1
MANIFEST = "manifest.json"


class Kind(NamedTuple):
    word: str
    file_name: str
    format_version: int
    mode: int


INDEX = Kind("index", database.FILE_NAME, database.FORMAT_VERSION, 0o666)
CONVERSATIONS = Kind("conversations", sqlite.FILE_NAME, tables.FORMAT_VERSION, 0o600)
ORIGIN = ".origin"
"""Ends the name of the file that says where an automatic index's documents were."""


class SavedBot(BaseModel):
    """Its stores are members of the zip. None stands for one that the backup does not hold."""

    name: str
    own_name: str
    indexes: list[str | None]
    conversations: str | None


class Manifest(BaseModel):
    format_version: int
    bots: list[SavedBot]


class StoreFile(SqliteDatabase):
    def __init__(self, file: Path) -> None:
        super().__init__(file, _explained)

    def copy_to(self, target: Path) -> None:
        """As it was at one moment. Writers go on meanwhile."""
        with self.transaction(write=False), closing(sqlite3.connect(target)) as copy:
            assert self._current.connection
            self._current.connection.backup(copy)
            [(finding,)] = copy.execute("PRAGMA quick_check(1)")
        if finding != "ok":
            raise RagDialogError(f"{self.file} is damaged: {finding.splitlines()[-1]}.")


def publish(finished: Path, target: Path) -> None:
    """So that a power cut leaves no part of a file under its final name."""
    with finished.open("r+b") as file:
        os.fsync(file.fileno())
    finished.rename(target)


@contextmanager
def _explained(file: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise RagDialogError(f"Cannot copy {file}: {error}.") from error

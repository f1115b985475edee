"""The index of a bot that names none. It holds uploads and records too, so it is no cache."""

import os
import shutil
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from rag_dialog.cache import cache_folder, data_folder
from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.base import KnowledgeBase
from rag_dialog.knowledge.indexing.files import Listing
from rag_dialog.knowledge.indexing.removal import retire_source
from rag_dialog.knowledge.sqlite.database import FILE_NAME
from rag_dialog.knowledge.website.urls import Site

_ORIGIN = f"{FILE_NAME}.origin"
COPIED_FROM = f"{FILE_NAME}.copied-from"
"""A file with the cached index's path, by which its conversations were kept."""
_FILES_NOTED = 100


class _Origin(BaseModel):
    """Where its documents were, so that it can follow them when they move."""

    sources: list[bytes]
    bot_file: bytes
    encoder: str | None
    files: set[tuple[int, int]]
    """Inodes and times, which a move keeps and a copy does not."""

    model_config = {"ser_json_bytes": "base64", "val_json_bytes": "base64"}

    @classmethod
    def of(
        cls,
        listing: Listing,
        places: Sequence[str | Path],
        encoder: str | None,
        bot_file: Path | None,
    ) -> "_Origin":
        files = set()
        for file in list(listing.files)[:_FILES_NOTED]:
            with suppress(OSError):
                files.add(((status := file.stat()).st_ino, status.st_mtime_ns))
        sources, bot = [*map(os.fsencode, places)], os.fsencode(bot_file or "")
        return cls(sources=sources, bot_file=bot, encoder=encoder, files=files)

    @property
    def paths(self) -> list[bytes]:
        """Those that its index is named after."""
        return [self.bot_file] if self.bot_file else self.sources

    def moved_to(self, new: "_Origin") -> bool:
        gone = [path for path in self.paths if path not in new.paths]
        same = self.encoder == new.encoder and not self.files.isdisjoint(new.files)
        alike = bool(self.bot_file) == bool(new.bot_file)
        return same and alike and bool(gone) and not any(map(os.path.exists, gone))


@contextmanager
def automatic_index(
    listing: Listing, sites: Sequence[Site], encoder: str | None, bot_file: Path | None
) -> Iterator[KnowledgeBase]:
    """A bot file has its own, whichever documents it lists. The caller syncs it within this."""
    places: list[str | Path] = [*listing.sources, *(site.start for site in sites)]
    folder = automatic_folder(places, encoder, bot_file)
    origin = _Origin.of(listing, places, encoder, bot_file)
    if not folder.exists():
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(folder.parent / "lock"):
                _adopt(folder, origin, cache_folder(*_place(places, encoder)))
        except (OSError, sqlite3.Error) as error:
            raise RagDialogError(
                f"Cannot keep an index in {folder.parent}: {error}. "
                "Name another place with RAG_DIALOG_DATA or --index."
            ) from error
    yield (kb := KnowledgeBase.open(folder, create=True, encoder=encoder))
    if (before := _read_origin(folder)) != origin:
        for source in set(before.sources if before else ()) - set(origin.sources):
            retire_source(kb._store, os.fsdecode(source))
        with suppress(OSError):
            (folder / _ORIGIN).write_text(origin.model_dump_json())


def automatic_folder(
    places: Sequence[str | Path], encoder: str | None, bot_file: Path | None
) -> Path:
    return data_folder(*_place([bot_file] if bot_file else places, encoder))


def _place(paths: Sequence[str | Path], encoder: str | None) -> tuple[str, str, str]:
    return "indexes", Path(paths[0]).name, "\n".join([*map(str, paths), encoder or ""])


def _adopt(folder: Path, origin: _Origin, cached: Path) -> None:
    """Takes over the index that these documents had elsewhere, or that format 1 had cached."""
    if folder.exists():
        return
    for other in folder.parent.iterdir():
        if (theirs := _read_origin(other)) and theirs.moved_to(origin):
            other.rename(folder)
            return
    if (cached / FILE_NAME).is_file():
        shutil.rmtree(partial := folder.with_name(f"{folder.name}.partial"), ignore_errors=True)
        partial.mkdir()
        with (
            closing(sqlite3.connect(cached / FILE_NAME)) as old,
            closing(sqlite3.connect(partial / FILE_NAME)) as new,
        ):
            old.backup(new)
        (partial / COPIED_FROM).write_bytes(os.fsencode(cached.resolve()))
        partial.rename(folder)


def _read_origin(folder: Path) -> _Origin | None:
    with suppress(OSError, ValidationError):
        return _Origin.model_validate_json((folder / _ORIGIN).read_bytes())
    return None

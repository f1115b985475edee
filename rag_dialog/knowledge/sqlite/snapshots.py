"""Keeps the derived indexes in a file, so that a large base opens without building them again.

The file is a zip of FAISS indexes and plain arrays. It holds nothing that the database does not,
so one that is missing, damaged, stale or of another release is made again.
"""

import json
import logging
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import faiss
import numpy as np
from filelock import FileLock, Timeout

from rag_dialog.knowledge.sqlite.database import FILE_NAME, IndexFile
from rag_dialog.knowledge.sqlite.postings import Segment
from rag_dialog.knowledge.sqlite.search_indexes import SearchIndexes
from rag_dialog.knowledge.sqlite.vectors import VectorIndex
from rag_dialog.knowledge.stores.writes import Position

logger = logging.getLogger(__name__)

SEARCH_FILE = f"{FILE_NAME}.search"
CHANGES_WORTH_SAVING = 1000

_FORMAT_VERSION = 1
_HEADER = "header.json"
_UNUSABLE = (OSError, BadZipFile, ValueError, KeyError, RuntimeError, EOFError)


def load_derived(database: IndexFile, dimensions: int) -> SearchIndexes:
    """As of this thread's transaction. What took long to make is saved for the next process."""
    file = database.folder / SEARCH_FILE
    derived = _read(file)
    saved = derived.position.number if derived else 0
    if not (derived and derived.suits(database) and derived.follow(database)):
        del derived  # not to hold two
        saved, derived = 0, SearchIndexes.build(database, dimensions)
    if derived.position.number - saved >= CHANGES_WORTH_SAVING:
        derived.purge()
        _save(derived, file)
    return derived


def stamp(folder: Path) -> int:
    """Changes whenever the file is saved."""
    with suppress(OSError):
        return (folder / SEARCH_FILE).stat().st_mtime_ns
    return 0


def saved_state(folder: Path) -> tuple[int, int]:
    """The number of the file's last change, and of its sections."""
    with suppress(*_UNUSABLE), ZipFile(folder / SEARCH_FILE) as archive:
        header = json.loads(archive.read(_HEADER))
        return header["position"][0], header["sections"]
    return 0, 0


def _read(file: Path) -> SearchIndexes | None:
    try:
        with ZipFile(file) as archive:
            # FAISS trusts what it reads, so the checksums come first.
            if broken := archive.testzip():
                raise BadZipFile(f"{broken} fails its checksum")
            return _unpack(archive)
    except FileNotFoundError:
        return None
    except Exception as error:  # damage can surface as almost anything, and all have one cure
        logger.warning("Rebuilding %s, which cannot be used (%s).", file, error)
        return None


def _unpack(archive: ZipFile) -> SearchIndexes:
    header = json.loads(archive.read(_HEADER))
    if header["format_version"] != _FORMAT_VERSION:
        raise ValueError("another release wrote it")
    vectors = {}
    for language, planned in header["planned"].items():
        with archive.open(f"{language}.faiss") as stream:
            index = faiss.read_index(faiss.PyCallbackIOReader(stream.read))
        vectors[language] = VectorIndex(index, planned)
    with archive.open("arrays") as stream:
        languages = np.lib.format.read_array(stream, allow_pickle=False)
        segments = [
            Segment(
                *(np.lib.format.read_array(stream, allow_pickle=False) for _ in Segment._fields)
            )
            for _ in range(header["segments"])
        ]
    return SearchIndexes(
        header["dimensions"], Position(*header["position"]), vectors, segments, languages
    )


def _save(derived: SearchIndexes, file: Path) -> None:
    partial = file.with_name(f"{file.name}.partial")
    try:
        with FileLock(f"{file}.lock", blocking=False):
            try:
                with ZipFile(partial, "w") as archive:
                    _pack(derived, archive)
                partial.replace(file)
            finally:
                partial.unlink(missing_ok=True)
    except Timeout:
        pass  # another process is saving it
    except (OSError, RuntimeError) as error:
        logger.warning("Cannot save %s, so the index will open slowly (%s).", file, error)


def _pack(derived: SearchIndexes, archive: ZipFile) -> None:
    header = {
        "format_version": _FORMAT_VERSION,
        "dimensions": derived.dimensions,
        "position": derived.position,
        "sections": derived.held,
        "segments": len(derived.segments),
        "planned": {language: index.planned for language, index in derived.vectors.items()},
    }
    archive.writestr(_HEADER, json.dumps(header))
    for language, vectors in derived.vectors.items():
        with archive.open(f"{language}.faiss", "w", force_zip64=True) as stream:
            faiss.write_index(vectors.index, faiss.PyCallbackIOWriter(stream.write))
    with archive.open("arrays", "w", force_zip64=True) as stream:
        for array in (derived.languages, *(each for parts in derived.segments for each in parts)):
            np.lib.format.write_array(stream, array, allow_pickle=False)

"""Says which version of a model is meant, since a name or a folder can come to hold another."""

import hashlib
import os
from functools import lru_cache
from pathlib import Path

from rag_dialog.errors import RagDialogError
from rag_dialog.models.adapter import is_adapter
from rag_dialog.models.names import (
    DEFAULT_ENCODER,
    DEFAULT_RERANKER,
    ENGLISH_ENCODER,
    ENTAILMENT_MODEL,
    TUNED_BASE,
    is_folder,
)

PINNED = {
    DEFAULT_ENCODER: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    ENGLISH_ENCODER: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    DEFAULT_RERANKER: "1427fd652930e4ba29e8149678df786c240d8825",
    TUNED_BASE: "d6cffd338414d6a1c1f5decfad5fec62eebc90d5",
    ENTAILMENT_MODEL: "8adb042d524ecd5c26d3e3ba0e3fbcf7e2d0864c",
}
"""The commits on the hub that the bundled weights and thresholds hold for."""


def known_revision(name: str) -> str | None:
    """A default's commit or a digest of a folder's files. None where only the hub can tell."""
    if not is_folder(name):
        return PINNED.get(name)
    digest = hashlib.sha256()
    try:
        if is_adapter(name):
            return _digest(Path(name), *_stamp(Path(name))).hex()
        for file in sorted(Path(name).rglob("*")):
            inside = file.relative_to(name)
            if file.is_file() and not any(part.startswith(".") for part in inside.parts):
                digest.update(os.fsencode(inside.as_posix()) + _digest(file, *_stamp(file)))
    except OSError as error:
        raise RagDialogError(f"Cannot read {error.filename}: {error.strerror}.") from error
    return digest.hexdigest()


def _stamp(file: Path) -> tuple[int, int, int]:
    stat = file.stat()
    return stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


@lru_cache(1024)
def _digest(file: Path, *stamp: int) -> bytes:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").digest()

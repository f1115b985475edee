"""Finds a model's prepared form in the cache, and has it made on first use."""

import hashlib
import logging
import os
import shutil
import threading
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from uuid import uuid4
from weakref import WeakValueDictionary

from rag_dialog.cache import cache_folder
from rag_dialog.errors import RagDialogError, UsageError
from rag_dialog.models.adapter import is_adapter, read_array
from rag_dialog.models.backend import READ_LAYERS, Backend
from rag_dialog.models.exporter import FALLBACK_FILE, run_exporter
from rag_dialog.models.names import (
    DEFAULT_ENCODER,
    DEFAULT_RERANKER,
    ENGLISH_ENCODER,
    TUNED_BASE,
    Kind,
)
from rag_dialog.models.onnx_backend import OnnxBackend
from rag_dialog.models.revisions import PINNED, known_revision

logger = logging.getLogger(__name__)

EXPORT_VERSION = 3
"""Part of the cache key and of fingerprints: raise it when a model's files or outputs change."""

_prepared: WeakValueDictionary[Path, OnnxBackend] = WeakValueDictionary()
_on_torch: WeakValueDictionary[tuple[Path, str], Backend] = WeakValueDictionary()
_lock = threading.Lock()


def load_backend(name: str, kind: Kind) -> Backend:
    """The running model. Everything in a process that uses one model shares one copy."""
    device, folder = os.environ.get("RAG_DIALOG_DEVICE", ""), export_folder(name, kind)
    if not device and _is_a_default(name, kind):
        return load_default(name, kind)
    with _lock:
        if backend := _on_torch.get((folder, device)):
            return backend
        reason = f"RAG_DIALOG_DEVICE is {device}" if device else _export(name, kind, folder)
        if not reason:
            return _open(name, folder)
        backend = _on_torch[folder, device] = _through_torch(name, kind, device or "cpu", reason)
        return backend


def load_default(name: str, kind: Kind = "reranker") -> OnnxBackend:
    """One of the models that need no torch."""
    folder = export_folder(name, kind)
    with _lock:
        if not folder.exists():
            from rag_dialog.models.building.build import build

            if failure := _make_once(folder, partial(build, name)):
                raise RagDialogError(
                    f"Cannot prepare {name} in {folder.parent} ({failure}). "
                    "Make room there, or name another place with RAG_DIALOG_CACHE."
                )
        return _open(name, folder)


def fingerprint(backend: Backend) -> str:
    """Changes with the model's revision and with what runs it, and not with the machine."""
    identity = f"{EXPORT_VERSION} {backend.card.revision} {backend.name}"
    return hashlib.sha256(identity.encode()).hexdigest()[:16]


def export_folder(name: str, kind: Kind) -> Path:
    identity = f"{EXPORT_VERSION} {kind} {known_revision(name) or name}"
    identity += f" {READ_LAYERS}" if kind == "reranker" else ""
    return cache_folder("models", Path(name).name, identity)


def need_torch(purpose: str) -> None:
    if not (find_spec("torch") and find_spec("sentence_transformers")):
        raise UsageError(
            f"{purpose} needs the `torch` extra: pip install 'sentence-transformers>=6,<7'"
        )


def _is_a_default(name: str, kind: Kind) -> bool:
    if kind == "reranker":
        return name == DEFAULT_RERANKER
    if is_adapter(name):
        return bool(read_array(name, "base").tolist() == [TUNED_BASE, PINNED[TUNED_BASE]])
    return name in {DEFAULT_ENCODER, ENGLISH_ENCODER, TUNED_BASE}


def _export(name: str, kind: Kind, folder: Path) -> str | None:
    """Why `folder` does not hold the model, if it does not."""
    if not folder.exists():
        need_torch(f"The {kind} {name} is no default, so it")
        if failure := _make_once(folder, partial(run_exporter, name, kind)):
            return f"its export to ONNX failed ({failure}). The next start tries again"
    if (folder / FALLBACK_FILE).exists():
        reason = (folder / FALLBACK_FILE).read_text(encoding="utf-8")
        return f"it could not be exported to ONNX: {reason}"
    return None


def _open(name: str, folder: Path) -> OnnxBackend:
    try:
        return _prepared.get(folder) or _prepared.setdefault(folder, OnnxBackend(folder))
    except Exception as error:  # ONNX Runtime and the tokenizers raise plain Exceptions
        raise RagDialogError(
            f"The prepared copy of {name} is damaged. Delete {folder} and it will be made again."
        ) from error


def _through_torch(name: str, kind: Kind, device: str, reason: str) -> Backend:
    need_torch(f"Running {name} through sentence-transformers, because {reason},")
    logger.warning("%s runs through sentence-transformers, because %s.", name, reason)
    from rag_dialog.models.torch_backend import TorchBackend

    return TorchBackend(name, kind, device)


def _make_once(folder: Path, make: Callable[[Path], str | None]) -> str | None:
    """Why it failed, if it did. It builds beside `folder`, which is either absent or whole."""
    from filelock import FileLock

    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if folder.exists():
                return None
            for abandoned in folder.parent.glob(f"{folder.name}.partial*"):
                shutil.rmtree(abandoned, ignore_errors=True)
            # The exporter of a killed process may still be writing, so no folder is used twice.
            unfinished = Path(f"{folder}.partial-{uuid4().hex[:8]}")
            unfinished.mkdir()
            try:
                if not (failure := make(unfinished)):
                    unfinished.rename(folder)
                return failure
            finally:
                shutil.rmtree(unfinished, ignore_errors=True)
    except OSError as error:
        return str(error)

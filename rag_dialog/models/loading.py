"""Finds a model's exported form in the cache, and has it made on first use."""

import hashlib
import json
import logging
import os
import shutil
import subprocess
import sys
import threading
from collections import deque
from pathlib import Path
from uuid import uuid4
from weakref import WeakValueDictionary

from rag_dialog.cache import cache_folder
from rag_dialog.errors import RagDialogError
from rag_dialog.models.backend import READ_LAYERS, Backend
from rag_dialog.models.names import Kind
from rag_dialog.models.onnx_backend import OnnxBackend
from rag_dialog.models.revisions import known_revision

logger = logging.getLogger(__name__)

EXPORT_VERSION = 2
"""Part of the cache key and of fingerprints: raise it when a model's files or outputs change."""

FALLBACK_FILE = "not-exported.txt"
REPORT_PREFIX = "report: "

_loaded: WeakValueDictionary[tuple[Path, str], Backend] = WeakValueDictionary()
_lock = threading.Lock()


def load_backend(name: str, kind: Kind) -> Backend:
    """The running model. Everything in a process that uses one model shares one copy."""
    device = os.environ.get("RAG_DIALOG_DEVICE", "")
    folder = export_folder(name, kind)
    with _lock:
        backend = _loaded.get((folder, device))
        if backend is None:
            backend = _loaded[folder, device] = _load(name, kind, folder, device)
        return backend


def fingerprint(backend: Backend) -> str:
    """Changes with the model's revision and with what runs it, and not with the machine."""
    identity = f"{EXPORT_VERSION} {backend.card.revision} {backend.name}"
    return hashlib.sha256(identity.encode()).hexdigest()[:16]


def export_folder(name: str, kind: Kind) -> Path:
    identity = f"{EXPORT_VERSION} {kind} {known_revision(name) or name}"
    identity += f" {READ_LAYERS}" if kind == "reranker" else ""
    return cache_folder("models", Path(name).name, identity)


def _load(name: str, kind: Kind, folder: Path, device: str) -> Backend:
    if device:
        return _through_torch(name, kind, device, f"RAG_DIALOG_DEVICE is {device}")
    if not folder.exists() and (failure := _export_once(name, kind, folder)):
        reason = f"its export to ONNX failed ({failure}). The next start tries again"
        return _through_torch(name, kind, "cpu", reason)
    if (folder / FALLBACK_FILE).exists():
        reason = (folder / FALLBACK_FILE).read_text(encoding="utf-8")
        return _through_torch(name, kind, "cpu", f"it could not be exported to ONNX: {reason}")
    try:
        return OnnxBackend(folder)
    except Exception as error:  # ONNX Runtime and tokenizers raise plain Exceptions
        raise RagDialogError(
            f"The exported copy of {name} is damaged. Delete {folder} and it will be made again."
        ) from error


def _through_torch(name: str, kind: Kind, device: str, reason: str) -> Backend:
    logger.warning("%s runs through sentence-transformers, because %s.", name, reason)
    from rag_dialog.models.torch_backend import TorchBackend

    return TorchBackend(name, kind, device)


def _export_once(name: str, kind: Kind, folder: Path) -> str | None:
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
            partial = Path(f"{folder}.partial-{uuid4().hex[:8]}")
            partial.mkdir()
            try:
                if not (failure := _run_exporter(name, kind, partial)):
                    partial.rename(folder)
                return failure
            finally:
                shutil.rmtree(partial, ignore_errors=True)
    except OSError as error:
        return str(error)


def _run_exporter(name: str, kind: Kind, folder: Path) -> str | None:
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    console.print(f"Preparing the {kind} {name}. This happens once and can take a few minutes.")
    # -P: a file in the user's working folder must not shadow a library.
    command = [sys.executable, "-P", "-m", "rag_dialog.models.export", kind, name, str(folder)]
    last_lines: deque[str] = deque(maxlen=1)
    reports: dict[str, str] = {}
    columns = SpinnerColumn(), TextColumn("{task.description}"), TimeElapsedColumn()
    with (
        Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar,
        subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        ) as child,
    ):
        task = bar.add_task("starting")
        for line in child.stdout or ():
            if line.startswith(REPORT_PREFIX):
                what, text = json.loads(line.removeprefix(REPORT_PREFIX))
                reports[what] = text
                if what == "step":
                    bar.update(task, description=text)
                    console.print(f"  {text}")
            elif line.strip():
                last_lines.append(line.strip())
    if "error" in reports:
        raise RagDialogError(reports["error"])
    if child.returncode:
        raise RagDialogError(
            f"Preparing {name} stopped with exit code {child.returncode}. It needs about 4 GB of "
            f"memory and 2 GB of disk. Its last output: {''.join(last_lines)}"
        )
    return reports.get("failed")

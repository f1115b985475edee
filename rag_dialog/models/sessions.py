"""Runs an ONNX graph, and shares the cores among the threads that want to."""

import os
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import onnxruntime

from rag_dialog.models.cores import cores

_CROWDED = 0.25  # seconds for which each run keeps to one core, after two have overlapped
_LARGEST_COPIED = 64e6  # bytes: running on one core takes a second copy of the graph


class Session:
    """A lone run spreads over the cores. Several get more done with one core each."""

    _running: ClassVar[list[object]] = []
    _crowded_until = 0.0

    def __init__(self, model: Path, as_written: bool = False) -> None:
        """A graph that is run `as_written` is our own, and its weights cannot overflow."""
        self._model, self._as_written = model, as_written
        self._wide = self._open(cores())
        self._narrow = (
            self._wide if cores() == 1 or model.stat().st_size > _LARGEST_COPIED else None
        )
        self._opening = threading.Lock()
        self.inputs: list[str] = [node.name for node in self._wide.get_inputs()]

    def run(self, outputs: Sequence[str] | None, feed: Mapping[str, Any]) -> list[Any]:
        self._running.append(self)
        try:
            if len(self._running) > 1:
                Session._crowded_until = time.monotonic() + _CROWDED
            session = self._on_one_core() if time.monotonic() < self._crowded_until else self._wide
            return list(session.run(outputs, feed))
        finally:
            self._running.pop()

    def _on_one_core(self) -> onnxruntime.InferenceSession:
        with self._opening:
            self._narrow = self._narrow or (self._open(1) if self._model.exists() else self._wide)
            return self._narrow

    def _open(self, threads: int) -> onnxruntime.InferenceSession:
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        # With 0 it takes one thread for each physical core.
        options.intra_op_num_threads = threads if threads < (os.cpu_count() or 1) else 0
        # Otherwise the encoder's idle threads take a core from the reranker.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        if self._as_written:
            # It would fuse each sum with its normalisation, in a kernel six times as slow.
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        else:
            # Otherwise sums of int8 products saturate on x86 without VNNI, and are exact elsewhere.
            options.add_session_config_entry("session.x64quantprecision", "1")
        return onnxruntime.InferenceSession(
            self._model, options, providers=["CPUExecutionProvider"]
        )

"""Which threshold applies, and calibrations as an index stores them."""

import json
from collections.abc import Mapping
from hashlib import sha256
from typing import Literal

from pydantic import BaseModel, ValidationError

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.bases import Bases
from rag_dialog.retrieval.findings import Retriever

Basis = Literal["configured", "calibrated", "default", "uncalibrated"]
"""Where a threshold comes from. `uncalibrated` is a default that was fitted for other models."""

_PREFIX = "calibration "
_FORMAT_1_WEIGHTS = {"weights": "72731c9e69eb"}  # a chance means the same under later ones


class _Stored(BaseModel):
    format_version: Literal[1] = 1
    threshold: float


class Calibrations:
    """Those of one bot. `settings` are all of its own that a score or a verdict depends on."""

    def __init__(self, bases: Bases, retriever: Retriever, settings: object) -> None:
        self._bases, self._retriever = bases, retriever
        written = json.dumps([retriever.fingerprints, settings], sort_keys=True, default=str)
        digest = sha256(written.encode()).hexdigest()[:12]
        self._key = _key(retriever.identity | {"settings": digest})
        weights = _FORMAT_1_WEIGHTS if retriever.gives_chances else {}
        self._format_1_key = _key(retriever.identity | weights)
        """Its settings were not recorded, so it holds until there is a new one."""

    def threshold(self, configured: float | None) -> tuple[float, Basis]:
        if configured is not None:
            return configured, "configured"
        if stored := self._bases.setting(self._key) or self._bases.setting(self._format_1_key):
            return _read(stored), "calibrated"
        retriever = self._retriever
        return retriever.default_threshold, "default" if retriever.fitted else "uncalibrated"

    def save(self, threshold: float | None) -> None:
        """With None, the default holds again."""
        stored = "" if threshold is None else _Stored(threshold=threshold).model_dump_json()
        self._bases.save_setting(self._key, stored)
        if self._bases.setting(self._format_1_key):
            self._bases.save_setting(self._format_1_key, "")


def list_calibrations(settings: Mapping[str, str]) -> list[dict[str, object]]:
    """Those among an index's settings, each with what it holds for."""
    found = []
    for name, stored in settings.items():
        if name.startswith(_PREFIX) and stored:
            identity, *bases = name.removeprefix(_PREFIX).split("\n")
            beside = {"with": ", ".join(bases)} if bases else {}
            found.append({"threshold": _read(stored), **json.loads(identity), **beside})
    return found


def _read(stored: str) -> float:
    try:
        return _Stored.model_validate_json(stored).threshold
    except ValidationError as error:
        raise RagDialogError(
            "The index holds a calibration that this release cannot read. "
            "Run `rag-dialog calibrate` again, or give a threshold."
        ) from error


def _key(identity: Mapping[str, str]) -> str:
    return f"{_PREFIX}{json.dumps(identity, sort_keys=True)}"

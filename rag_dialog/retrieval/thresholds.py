"""Which threshold applies, and calibrations as an index stores them."""

import json
from collections.abc import Mapping
from typing import Literal

from pydantic import BaseModel, ValidationError

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.shelf import Shelf
from rag_dialog.retrieval.findings import Retriever

Basis = Literal["configured", "calibrated", "default", "uncalibrated"]
"""Where a threshold comes from. `uncalibrated` is a default that was fitted for other models."""

_PREFIX = "calibration "


class _Stored(BaseModel):
    format_version: Literal[1] = 1
    threshold: float


def current_threshold(
    configured: float | None, shelf: Shelf, retriever: Retriever
) -> tuple[float, Basis]:
    if configured is not None:
        return configured, "configured"
    if stored := shelf.setting(_key(retriever)):
        return _read(stored), "calibrated"
    return retriever.default_threshold, "default" if retriever.fitted else "uncalibrated"


def save_threshold(threshold: float, shelf: Shelf, retriever: Retriever) -> None:
    shelf.save_setting(_key(retriever), _Stored(threshold=threshold).model_dump_json())


def list_calibrations(settings: Mapping[str, str]) -> list[dict[str, object]]:
    """Those among an index's settings, each with what it holds for."""
    found = []
    for name, stored in settings.items():
        if name.startswith(_PREFIX):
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


def _key(retriever: Retriever) -> str:
    return f"{_PREFIX}{json.dumps(retriever.identity, sort_keys=True)}"

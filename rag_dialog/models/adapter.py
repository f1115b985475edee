"""A tuned encoder, kept as its small differences from a model on the hub."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from rag_dialog.errors import UsageError
from rag_dialog.models.backend import Floats

SUFFIX = ".npz"

_LEVELS = 7  # on each side of zero


def is_adapter(name: str) -> bool:
    return name.endswith(SUFFIX) and Path(name).is_file()


def read_array(file: str | Path, name: str) -> NDArray[Any]:
    with _opened(file) as arrays:
        return np.asarray(arrays[name])


def pack(base: str, revision: str, changes: Mapping[str, Floats]) -> dict[str, NDArray[Any]]:
    """Of each parameter, the rows that changed."""
    arrays = {"base": np.array([base, revision])}
    for name, change in changes.items():
        table = np.atleast_2d(change)
        rows = np.flatnonzero(table.any(axis=1)).astype(np.int32)
        steps = np.abs(table[rows]).max(axis=1, keepdims=True) / _LEVELS
        levels = np.rint(table[rows] / steps).astype(np.int8)
        arrays |= {f"rows:{name}": rows, f"steps:{name}": steps, f"levels:{name}": levels}
    return arrays


def read_changes(file: str | Path) -> dict[str, tuple[NDArray[np.int32], Floats]]:
    """By the transformer's own name for a parameter, its rows that changed and what to add."""
    with _opened(file) as arrays:
        names = [key.removeprefix("rows:") for key in arrays if key.startswith("rows:")]
        return {
            name.split("model.", 1)[-1]: (
                arrays[f"rows:{name}"],
                arrays[f"steps:{name}"] * arrays[f"levels:{name}"],
            )
            for name in names
        }


@contextmanager
def _opened(file: str | Path) -> Iterator[Mapping[str, NDArray[Any]]]:
    try:
        with np.load(file) as arrays:
            yield arrays
    except OSError as error:
        raise UsageError(f"Cannot read {file}: {error.strerror}.") from error
    except (ValueError, KeyError, EOFError, BadZipFile, TypeError) as error:
        raise UsageError(f"{file} is damaged, or was not made by `rag-dialog tune`.") from error

"""Reads a domain's JSON files, and names the entry that is wrong."""

import json
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from rag_dialog import UsageError
from rag_dialog.flows import read_text_file

T = TypeVar("T")

LARGEST_FILE_BYTES = 50 * 2**20


def read_json(path: Path, kind: type[T]) -> T:
    if path.is_file() and path.stat().st_size > LARGEST_FILE_BYTES:
        raise UsageError(f"{path} is over the limit of {LARGEST_FILE_BYTES >> 20} MB.")
    try:  # a number stands for its text
        values = json.loads(read_text_file(path), parse_int=str, parse_float=str)
    except (json.JSONDecodeError, RecursionError) as error:
        raise UsageError(f"{path} is not valid JSON: {error}.") from error
    try:
        return TypeAdapter(kind).validate_python(values)
    except ValidationError as error:
        first = error.errors()[0]
        reason = first["msg"].removeprefix("Value error, ")
        raise malformed(path, ".".join(map(str, first["loc"])), reason) from error


def malformed(path: Path, entry: str, reason: str) -> UsageError:
    return UsageError(f"{path}{f', entry {entry:.100}' if entry else ''}: {reason}.")

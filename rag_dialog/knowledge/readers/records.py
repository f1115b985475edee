"""Reads JSON and JSON Lines: records with an id and a text, FAQ rows, and the rows of a table."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import starmap

from pydantic import BaseModel, Field, JsonValue, ValidationError

from rag_dialog.errors import RagDialogError, explain
from rag_dialog.knowledge.readers.columns import Columns, find_columns
from rag_dialog.knowledge.readers.common import Ids, some, text_of
from rag_dialog.knowledge.readers.faq import Faq, Row
from rag_dialog.knowledge.readers.faq_sheets import is_faq
from rag_dialog.knowledge.readers.grid import Budget
from rag_dialog.knowledge.readers.metadata import plain
from rag_dialog.knowledge.readers.rows import Table, row_sections
from rag_dialog.knowledge.sections import PATH_SEPARATOR, Section, name_in_words

_EXPECTED = 'a record with "id", "title" and "text", or with "question" and "answer"'

_PARTIAL_RECORDS = ({"text"}, {"id"}, {"title", "text"}, {"id", "title"})

_Object = dict[str, JsonValue]


class _Record(BaseModel, coerce_numbers_to_str=True, str_strip_whitespace=True):
    id: str = Field(min_length=1)
    title: str | None = None
    text: str


def read(content: bytes, document: str, encoding: str | None) -> list[Section]:
    text = text_of(content, encoding)
    sections = []
    faq = Faq(document)
    values = list(_values(text, by_line=not document.lower().endswith(".json")))
    if _is_table(values):
        return _table([value for _, value in values if isinstance(value, dict)], document)
    for place, value in values:
        if not isinstance(value, dict):
            raise RagDialogError(f"{place} is not {_EXPECTED}")
        fields = _flatten(value)
        if not _is_record(value) and (columns := find_columns(tuple(fields))):
            faq.add(Row(place, dict(enumerate(fields.values()))), columns)
        else:
            sections += _record(value, place, document)
    if repeated := [key for key, count in Counter(s.id for s in sections).items() if count > 1]:
        raise RagDialogError(f"two records have one id ({some(repeated)}); give each its own")
    return sections + faq.sections(Ids(document))


def _is_table(values: list[tuple[str, JsonValue]]) -> bool:
    """Whether all are objects, and none is meant as a record or an FAQ row."""
    asking: defaultdict[Columns, list[Row]] = defaultdict(list)
    for place, value in values:
        if not isinstance(value, dict) or _is_record(value) or value.keys() in _PARTIAL_RECORDS:
            return False
        if columns := find_columns(tuple(fields := _flatten(value))):
            asking[columns].append(Row(place, dict(enumerate(fields.values()))))
    return any(value for _, value in values) and not any(starmap(is_faq, asking.items()))


def _table(objects: list[_Object], document: str) -> list[Section]:
    rows = [
        dict(cell for key, item in each.items() for cell in _cells(key, item)) for each in objects
    ]
    header = list(dict.fromkeys(name for row in rows for name in row))
    Budget().spend(len(rows) * len(header))
    cells = [[row.get(name, "") for name in header] for row in rows]
    table = Table((name_in_words(document),), header, cells)
    return list(row_sections(table, document, Ids(document)))


def _cells(name: str, value: JsonValue) -> Iterator[tuple[str, str]]:
    """The keys of an inner object are columns too, such as "address city"."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _cells(f"{name} {key}", item)
    else:
        items = (
            each for each in (value if isinstance(value, list) else [value]) if each is not None
        )
        texts = (e if isinstance(e, str) else json.dumps(e, ensure_ascii=False) for e in items)
        yield name, ", ".join(texts).strip()


def _values(text: str, by_line: bool) -> Iterator[tuple[str, JsonValue]]:
    """Each value with its place. Both layouts are found under both suffixes."""
    lines = [(n, line) for n, line in enumerate(text.split("\n"), start=1) if line.strip()]
    first = lines[0][1].strip() if lines else ""
    whole_lines = first.startswith("{") and first.endswith("}")
    if (whole_lines and len(lines) > 1) or (by_line and first[:1] != "[" and first != "{"):
        for number, line in lines:
            yield f"line {number}", _parse(line, number)
    else:
        for number, value in enumerate(_array(_parse(text, 1)), start=1):
            yield f"item {number}", value


def _parse(text: str, line: int) -> JsonValue:
    try:
        return plain(json.loads(text, strict=False))
    except json.JSONDecodeError as error:
        raise RagDialogError(
            f"line {line + error.lineno - 1} is not valid JSON ({error.msg.lower()}); "
            f"correct it at column {error.colno}"
        ) from error
    except RecursionError as error:
        raise RagDialogError(
            f"the value at line {line} is nested too deeply; flatten it"
        ) from error


def _array(value: JsonValue) -> list[JsonValue]:
    if isinstance(value, list):
        return value
    if isinstance(value, dict):
        if _is_record(value) or find_columns(tuple(value)):
            return [value]
        arrays = [item for item in value.values() if isinstance(item, list)]
        filled = [array for array in arrays if array and isinstance(array[0], dict)]
        if len(filled) == 1:
            return filled[0]
        if arrays == [[]]:
            return []
    raise RagDialogError(f"it is neither {_EXPECTED}, nor one array of these; export it as such")


def _is_record(value: _Object) -> bool:
    return "id" in value and "text" in value


def _flatten(value: _Object) -> _Object:
    """Lifts the keys of a "metadata" object to stand with the others."""
    inner = value.get("metadata")
    if not isinstance(inner, dict):
        return value
    outer = {key: item for key, item in value.items() if key != "metadata"}
    return outer | {key: item for key, item in inner.items() if key not in outer}


def _record(value: _Object, place: str, document: str) -> list[Section]:
    try:
        record = _Record.model_validate(value)
    except ValidationError as error:
        raise RagDialogError(f"{place} is not {_EXPECTED}: {explain(error)}") from error
    headings = tuple(record.title.split(PATH_SEPARATOR)) if record.title else ()
    metadata = _flatten({k: item for k, item in value.items() if k not in _Record.model_fields})
    body = record.text or record.title
    return [Section(record.id, document, headings, body, metadata=metadata)] if body else []

"""Finds the title and the header of a document's table, in which merged cells are repeated."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from rag_dialog.knowledge.readers.vocabulary import COLUMN_NAME, FIELD_NAME, WEEKDAY, is_column_name

Row = Sequence[str]

_DEEPEST_HEADER = 3
_LONGEST_NAME = 40
_LONGEST_FORM = 16  # rows
_AMOUNT = re.compile(r"\W{,3}\d")
_DATA = (
    re.compile(r"[$£€¥￥] ?\d[\d,.]*|\d[\d,.]* ?[€元]"),
    re.compile(r"[\w.+-]+@[\w.-]+"),
    re.compile(r"(?!\d{4} ?- ?\d{2,4}$|\d{4}-\d\d-\d\d$)[+(]?\d[\d ()-]{7,}"),
    re.compile(r"\d\d?[:：]\d\d.{,15}"),
)
"""Prices, e-mail addresses, telephone numbers and times."""
_IN_A_NAME = re.compile(r"[(（][^()（）]*[)）]|(?<![\d/.-])(?:19|20)\d\d(?![\d/.-]|年\d)")


def count_titles(rows: Sequence[Row]) -> int:
    """The rows at the top that hold one text across a wider table."""
    count = 0
    while count < len(rows) and rows[count][0] and len(set(rows[count]) - {""}) == 1:
        count += 1
    # With no fuller row under them, they are the table itself.
    return count if count < len(rows) and count <= _DEEPEST_HEADER and len(rows) > 2 else 0


def count_header_rows(rows: Sequence[Row]) -> int:
    """Of a table that does not mark them. Labels beside their values have none."""
    if len(rows[0]) == 2 and (_is_labels_and_values(rows) or is_all_data(rows)):
        return 0
    if _is_a_wide_form(rows):
        return 0
    count = 1
    while count < min(_DEEPEST_HEADER, len(rows) - 1) and _divides(rows[count - 1], rows[count]):
        count += 1
    return count


def is_all_data(rows: Sequence[Row], unmarked: bool = False) -> bool:
    """Whether the first row is a record like the rest. Several prices or times may be a scale.

    Less evidence is needed if it is known to be `unmarked`: set in the same type as the rest.
    """
    first, *rest = rows
    if not rest or not first[0] or any(map(_is_label, first)):
        return False
    if WEEKDAY.fullmatch(first[0]) and WEEKDAY.fullmatch(rest[0][0]):
        return True

    if unmarked and _is_like_the_rest(first, rest):
        return True

    def holds(kind: re.Pattern[str], cell: str) -> bool:
        return len(cell) <= _LONGEST_NAME and bool(kind.fullmatch(cell))

    for kind in _DATA:
        columns = [at for at, cell in enumerate(first) if holds(kind, cell)]
        if len(columns) == 1 and sum(holds(kind, row[columns[0]]) for row in rest) > len(rest) / 2:
            return True
    return False


def _is_like_the_rest(first: Row, rest: Sequence[Row]) -> bool:
    """Whether a cell comes again below, or is the row's only amount and stands over others."""
    columns = [[row[at] for row in rest] for at in range(len(first))]
    # The cell straight below may be the same one, merged downwards.
    if first not in rest and any(a and a in b[1:] for a, b in zip(first, columns, strict=True)):
        return True
    amounts = [at for at, cell in enumerate(first) if _AMOUNT.match(cell) and _is_value(cell)]
    return len(amounts) == 1 and all(map(_AMOUNT.match, columns[amounts[0]]))


def join_header(rows: Sequence[Row]) -> list[str]:
    """Weekend over Adult is "Weekend Adult"."""
    return [" ".join(dict.fromkeys(filter(None, column))) for column in zip(*rows, strict=True)]


def fields(row: Row) -> Iterator[tuple[str, str]]:
    """A form's labels and values. One that is merged over later places is given once."""
    for at in range(0, len(row), 2):
        label, value = row[at], "".join(row[at + 1 : at + 2])
        if (label or value) and not (at and row[at - 1] == label == (value or label)):
            yield label, value


def _divides(upper: Row, lower: Row) -> bool:
    """Whether the lower row names the parts of a merged cell above it."""
    pairs = list(zip(pairwise(upper), pairwise(lower), strict=True))
    parts = [(c, d) for (a, b), (c, d) in pairs if a and a == b and c and d and c != d]
    # A cell that is merged downwards, or left empty, shows that the two rows are one header.
    tied = any(above == below or not below for above, below in zip(upper, lower, strict=True))
    if parts:
        return tied or not any(map(_is_value, lower))
    spread = any(a and not b and c and d for (a, b), (c, d) in pairs)
    return spread and not lower[0] and not any(map(_is_value, lower))


def _is_value(cell: str) -> bool:
    rest = _IN_A_NAME.sub("", cell)
    return bool(re.search(r"\d|@|://|\w{3}\.$|。$", rest)) or len(rest) > _LONGEST_NAME


def _is_a_wide_form(rows: Sequence[Row]) -> bool:
    """Whether labels and values take turns across it."""
    if len(rows[0]) in (5, 7) and rows[1:] and rows[0][-1] == rows[1][-1]:
        rows = [row[:-1] for row in rows]  # the place for a photograph
    if len(rows[0]) not in (4, 6) or len(rows) >= _LONGEST_FORM:
        return False
    if any(map(_is_label, rows[0][1::2])) or not all(rows[0][::2]):
        return False
    labels, values = ([f[at] for row in rows for f in fields(row) if f[at]] for at in (0, 1))
    if sum(map(_is_label, values)) >= 0.3 * len(values):
        return False
    figures = [_is_value(row[1]) for row in rows]
    unlabelled = not any(_is_label(cell) or cell.endswith((":", "：")) for cell in rows[0])
    if unlabelled and figures[2:] and figures == [False] + [True] * len(rows[1:]):
        return False  # a name over a column of figures
    named = sum(_is_label(text) or text.endswith((":", "：")) for text in labels)
    if named > 0.6 * len(labels):
        return True
    # With fewer familiar labels, values that run across the row or differ in kind must show it.
    merged = sum(len(list(fields(row))) == 1 and bool(row[-1]) for row in rows) > 1
    kinds = ({_is_value(row[at]) for row in rows[1:]} for at in range(1, len(rows[0]), 2))
    plain = len(set(labels)) == len(labels) and not any(map(_is_value, labels))
    return plain and named >= max(2, len(labels) / 4) and (merged or all(len(k) > 1 for k in kinds))


def _is_label(text: str) -> bool:
    return len(text) <= _LONGEST_NAME and is_column_name(text)


def _is_labels_and_values(rows: Sequence[Row]) -> bool:
    (label, value), rest = rows[0], rows[1:]
    if not label or COLUMN_NAME.fullmatch(value):
        return False
    if label.endswith((":", "：")) and not value.endswith((":", "：")):
        return True
    fields = sum(bool(FIELD_NAME.fullmatch(row[0])) for row in rest)
    amounts = bool(rest) and all(_AMOUNT.match(row[1]) for row in rest)
    if amounts and not fields and not _AMOUNT.match(value):
        return False  # a name over a column of amounts
    if _is_value(value):
        return True
    if FIELD_NAME.fullmatch(value):
        return False
    # A column holds one kind of thing, and the values of a form are of many kinds.
    figures = sum(any(map(str.isdigit, row[1])) for row in rest)
    return fields > len(rest) / 3 or len(rest) / 4 <= figures <= len(rest) * 3 / 4 > 0

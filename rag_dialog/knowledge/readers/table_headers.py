"""Finds the title and the header of a document's table, in which merged cells are repeated."""

import re
from collections.abc import Sequence
from itertools import pairwise

Row = Sequence[str]

_DEEPEST_HEADER = 3
_LONGEST_NAME = 40
_AMOUNT = re.compile(r"\W{,3}\d")
_IN_A_NAME = re.compile(r"[(（][^()（）]*[)）]|(?<![\d/.-])(?:19|20)\d\d(?![\d/.-]|年\d)")
_COLUMN_NAME = re.compile(
    r"(?i)(?:value|description|detail|meaning|definition|answer|note|comment|default|price|fee"
    r"|cost|amount|specification|action|example)s?|.{,4}(?:值|说明|描述|内容|含义|备注|价格|费用|金额)"
)
_FIELD_NAME = re.compile(
    r"(?i)(?:\w+ )?(?:name|address|(?:tele)?phone|e-?mail|date|owner|author|status|department"
    r"|location|contact|version)|.{,4}(?:姓名|名称|地址|电话|邮箱|日期|负责人|部门|地点|联系人)"
)


def count_titles(rows: Sequence[Row]) -> int:
    """The rows at the top that hold one text across a wider table."""
    count = 0
    while count < len(rows) and rows[count][0] and len(set(rows[count]) - {""}) == 1:
        count += 1
    # With no fuller row under them, they are the table itself.
    return count if count < len(rows) and count <= _DEEPEST_HEADER and len(rows) > 2 else 0


def count_header_rows(rows: Sequence[Row]) -> int:
    """Of a table that does not mark them. Labels beside their values have none."""
    if len(rows[0]) == 2 and _is_labels_and_values(rows):
        return 0
    count = 1
    while count < min(_DEEPEST_HEADER, len(rows) - 1) and _divides(rows[count - 1], rows[count]):
        count += 1
    return count


def join_header(rows: Sequence[Row]) -> list[str]:
    """Weekend over Adult is "Weekend Adult"."""
    return [" ".join(dict.fromkeys(filter(None, column))) for column in zip(*rows, strict=True)]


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


def _is_labels_and_values(rows: Sequence[Row]) -> bool:
    (label, value), rest = rows[0], rows[1:]
    if not label or _COLUMN_NAME.fullmatch(value):
        return False
    if label.endswith((":", "：")) and not value.endswith((":", "：")):
        return True
    fields = sum(bool(_FIELD_NAME.fullmatch(row[0])) for row in rest)
    amounts = bool(rest) and all(_AMOUNT.match(row[1]) for row in rest)
    if amounts and not fields and not _AMOUNT.match(value):
        return False  # a name over a column of amounts
    if _is_value(value):
        return True
    if _FIELD_NAME.fullmatch(value):
        return False
    # A column holds one kind of thing, and the values of a form are of many kinds.
    figures = sum(any(map(str.isdigit, row[1])) for row in rest)
    return fields > len(rest) / 3 or len(rest) / 4 <= figures <= len(rest) * 3 / 4 > 0

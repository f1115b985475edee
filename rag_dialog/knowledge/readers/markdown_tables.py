"""Writes Markdown's pipe tables in the one form that every reader gives a table."""

import re
from collections.abc import Iterator

from rag_dialog.knowledge.readers.markdown_code import Code
from rag_dialog.knowledge.readers.outline import join, table

_RULE = re.compile(r"[ \t>]*+\|? *+:?-++:? *+(?:\| *+:?-++:? *+)*+\|?\s*")
_BAR = re.compile(r"(?<!\\)\|")
_EMPHASISED = re.compile(r"\*\*([^*]+)\*\*")


def with_plain_tables(text: str, code: Code) -> str:
    return "\n".join(_lines(text.split("\n"), code))


def _lines(lines: list[str], code: Code) -> Iterator[str]:
    at = 0
    while at < len(lines):
        rule = lines[at + 1] if at + 1 < len(lines) else ""
        if "|" not in lines[at] or "|" not in rule or not _RULE.fullmatch(rule.expandtabs()):
            yield lines[at]
            at += 1
            continue
        end = at + 2
        while end < len(lines) and "|" in lines[end] and not re.match("#+ ", lines[end]):
            end += 1
        rows = [_cells(line, code) for line in (lines[at], *lines[at + 2 : end])]
        rows = [
            row + [""] * (len(rows[0]) - len(row)) if len(rows[0]) < 50 else row for row in rows
        ]
        # A table needs a header, so one that has none is written with an empty one.
        yield from ("", code.block(join(table(rows, 1 if any(rows[0]) else None))), "")
        at = end


def _cells(line: str, code: Code) -> list[str]:
    cells = _BAR.split(line.lstrip(" \t>").rstrip().removeprefix("|"))
    cells = cells[:-1] if cells[1:] and not cells[-1] else cells
    plain = (_EMPHASISED.sub(r"\1", cell.strip(" \t;")) for cell in cells)
    return [code.restore_inline(cell).replace("\\|", "|") for cell in plain]

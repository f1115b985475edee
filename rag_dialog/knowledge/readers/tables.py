"""Makes each row of a table's body complete, with the labels of the groups that it is in."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from rag_dialog.knowledge.readers.cues import (
    LONGEST_LABEL,
    figure_columns,
    has_colon,
    is_figure,
    is_sentence,
    is_total,
    is_word,
)
from rag_dialog.knowledge.readers.grid import Budget, Cell, Line, columns_of
from rag_dialog.knowledge.readers.headers import column_names
from rag_dialog.knowledge.readers.vocabulary import NOTE, OWN_VALUE, SUBTOTAL, TOTAL

_DEEPEST_GROUP = 3
_FIELD = re.compile(r"[^\d:：]{1,20}[:：](?![/:])")


@dataclass
class Body:
    header: list[str]
    rows: list[list[str]] = field(default_factory=list)
    notes: list[Line] = field(default_factory=list)
    unused: list[Cell] = field(default_factory=list)
    """The header's cells that have nothing under them."""
    overlong: list[Line] = field(default_factory=list)
    """Rows of a CSV with more cells than its header, so that any of them may be out of place."""


def is_note(line: Line) -> bool:
    text = line.first.text
    return len(text) > 2 * LONGEST_LABEL or is_sentence(text) or bool(NOTE.match(text))


def read_body(header: Sequence[Line], lines: Sequence[Line], budget: Budget) -> Body:
    full = [line for line in lines if not line.lone]
    figures = figure_columns(full)
    labels = _group_rows(lines, figures)
    body = Body([])
    rows: list[tuple[Line, list[str]]] = []
    groups: list[str] = []
    run: list[str] = []
    totals, closed = sum(map(is_total, full)), False
    for at, line in enumerate(lines):
        if at in labels:
            run.append(line.first.linked.rstrip(":："))
        elif (is_note(line) or len(line.cells) > 1) if line.lone else _signs_off(line, full):
            body.notes.append(line)
        elif header and _is_overlong(line, header[-1], figures):
            body.overlong.append(line)
        else:
            fresh = bool(run)
            if run:
                run[: 1 - _DEEPEST_GROUP] = filter(None, [", ".join(run[: 1 - _DEEPEST_GROUP])])
                groups, run, closed = [*groups[: -len(run)], *run], [], False
            last = line is full[-1] and (totals == 1 or all(map(is_total, full[-2:])))
            grand = last and not fresh and is_total(line) and not SUBTOTAL.match(line.first.text)
            rows.append((line, [] if grand else groups[:-1] if closed else groups))
            closed = closed or (bool(groups) and not fresh and _closes(groups[-1], lines, at))
    body.notes += [Line(0, {0: Cell(text)}) for text in run]
    columns = columns_of([*header, *(line for line, _ in rows)])
    filled = {at for line, _ in rows for at in line.cells}
    named = {line.cells[at] for line in header for at in filled if at in line.cells}
    body.unused = [cell for line in header for cell in line.own if cell not in named]
    columns = [at for at in columns if at in filled]
    budget.spend(len(rows) * len(columns) // 10)  # an empty cell takes far less room
    names = column_names(header, columns)
    body.rows = [
        [line.cells[at].linked if at in line.cells else "" for at in columns] for line, _ in rows
    ]
    if header:
        _fill_down(body.rows, names, columns, rows)
    depth = max((len(above) for _, above in rows), default=0)
    body.header = [""] * depth + names
    for row, (_, above) in zip(body.rows, rows, strict=True):
        row[:0] = above + [""] * (depth - len(above))
    return body


def _signs_off(line: Line, full: Sequence[Line]) -> bool:
    """Whether it is a last row such as "Drawn up by: Liu | Checked by: Chen"."""
    if line is not full[-1] or len(full) < 2:
        return False
    fields, before = ([_FIELD.match(cell.text) for cell in each.own] for each in (line, full[-2]))
    return all(fields) and not any(before)


def _closes(group: str, lines: Sequence[Line], at: int) -> bool:
    """A group ends at a total that bears its name or has a blank row below."""
    text = lines[at].first.text.casefold()
    if group.casefold() in text and TOTAL.search(text):
        return True
    after = lines[at + 1 : at + 2]
    return is_total(lines[at]) and any(e.gap and e.starts[0] in lines[at].cells for e in after)


def _group_rows(lines: Sequence[Line], figures: set[int]) -> set[int]:
    """The rows of one cell that head those below, unlike a row whose other cells are blank."""
    full = [line for line in lines if not line.lone]
    used = columns_of(full)
    found: set[int] = set()
    opens = bool(lines) and lines[0].lone
    heads = False
    for at in reversed(range(len(lines))):
        line = lines[at]
        if not line.lone:
            heads, below = True, line
        elif heads and not is_note(line):
            cell, column = line.first, line.starts[0]
            under = below.cells.get(column)
            marked = not under or (cell.bold, cell.fill) != (under.bold, under.fill)
            unlike = column in figures and is_word(cell)
            shouted = under and cell.text.isupper() and not under.text.isupper()
            leads = cell.bold or column <= used[0]
            plain = column <= used[0] and (opens or line.gap or unlike or shouted)
            if len(line.cells) > 1 or has_colon(cell) or plain or (marked and leads):
                found.add(at)
            else:
                heads, below = True, line
    # Where merged cells name the groups, a single band between two of them is a break, as at lunch.
    if len(found) == 1 and not opens and len(lines[at := min(found)].cells) > 1:
        sides = lines[max(at - 2, 0) : at], lines[at + 1 : at + 3]
        if all(side[1:] and side[0].first.merge == side[1].first.merge != 0 for side in sides):
            return set()
    return found


def _is_overlong(line: Line, header: Line, figures: set[int]) -> bool:
    last = header.fields - 1
    if not 0 < header.fields <= line.starts[-1]:
        return False
    # Words after a figure that is in its place are a remark, not a cell cut at a comma.
    in_place = last in figures and last in line.cells and is_figure(line.cells[last])
    return not (in_place and all(is_word(line.cells[at]) for at in line.starts if at > last))


def _fill_down(
    rows: list[list[str]], names: list[str], columns: list[int], lines: list[tuple[Line, list[str]]]
) -> None:
    """In the leading columns, a label that is given once holds for the blanks below it."""
    # The tax and the sums that end an invoice belong to no item.
    named = max((at for at, row in enumerate(rows) if row[0]), default=0)
    sums = [at for at in range(named + 1, len(rows)) if is_total(lines[at][0])]
    lines = lines[: sums[0] + 1] if sums[1:] else lines
    figures = figure_columns([line for line, _ in lines[: named + 1]])
    if sums and all(is_word(e.first) and e.starts[0] in figures for e, _ in lines[named + 1 :]):
        lines = lines[: named + 1]
    kept = [at for at, (line, _) in enumerate(lines) if not is_total(line)]
    starts: set[int] = set()
    for place, column in enumerate(columns[:-1][: _DEEPEST_GROUP + 1]):
        given = [at for at in kept if rows[at][place]]
        if len(given) == len(kept):
            if place or not all(rows[at][0].isdecimal() for at in kept):
                return
            continue  # serial numbers
        texts = [(rows[at][place], *rows[at][:place], *lines[at][1]) for at in given]
        distinct = len({text if starts else (text[0], *text[1 + place :]) for text in texts})
        if (
            given[:1] != kept[:1]
            or len(given) > 0.8 * len(kept)
            or not starts.issubset(given)
            or distinct < len(given)
            or OWN_VALUE.search(names[place])
            or (place and all(is_figure(lines[at][0].cells[column]) for at in given))
            or any(_is_merged_down(lines, at, column) for at in given)
        ):
            return
        starts, held, group = set(given), "", lines[0][1]
        for at, (line, above) in enumerate(lines):
            held = rows[at][place] or (held if above == group else "")
            group = above
            if not is_total(line) or any(SUBTOTAL.match(cell.text) for cell in line.own[:2]):
                rows[at][place] = held


def _is_merged_down(lines: list[tuple[Line, list[str]]], at: int, column: int) -> bool:
    """Whoever merges the cells of a group means a blank to be blank."""
    cell = lines[at][0].cells[column]
    return bool(at and cell.merge) and lines[at - 1][0].cells.get(column) == cell

"""Reads the check boxes that are drawn on a page, so that a tick stays with its choice."""

from dataclasses import replace
from itertools import pairwise

from rag_dialog.knowledge.readers.layout.page import Line, Page, Rule

_SIDES = 6, 22  # points
_SLACK = 2.5
_TICKS = {*"✓✔✗✘×xX√☓✕✖"}


def with_check_boxes(page: Page) -> Page:
    """If any is ticked, each becomes ☑ or ☐ and its sides no longer pass for a table's rules."""
    ticks = [line for line in page.lines if line.text in _TICKS]
    boxes = _boxes(page) if ticks else []
    ticked = {box: [tick for tick in ticks if _is_in(tick, *box)] for box in boxes}
    if not any(ticked.values()):
        return page
    gone = {tick for own in ticked.values() for tick in own}
    lines = [line for line in page.lines if line not in gone]
    for (left, right), own in ticked.items():
        level = [line for line in lines if left.start < line.baseline < left.end + _SLACK]
        if not level or any(_is_in(line, left, right) for line in level):
            lines += own
        else:
            label = min(level, key=lambda line: abs(line.left - right.at))
            sign = "☑" if own else "☐"
            if -_SLACK < label.left - right.at < 2 * label.size:
                lines[lines.index(label)] = replace(
                    label, text=f"{sign} {label.text}", left=left.at
                )
            else:
                lines.append(replace(label, text=sign, left=left.at, right=right.at, bold=False))
    sides = {side for box in boxes for side in box}
    across = [
        rule
        for rule in page.across
        if not any(rule.end - rule.start < _SIDES[1] and _closes(rule, *box) for box in boxes)
    ]
    return replace(page, lines=lines, across=across, down=[r for r in page.down if r not in sides])


def _boxes(page: Page) -> list[tuple[Rule, Rule]]:
    """The upright sides of each small square."""
    short = [rule for rule in page.down if _SIDES[0] <= rule.end - rule.start <= _SIDES[1]]
    return [
        (left, right)
        for left, right in pairwise(sorted(short, key=lambda rule: (round(rule.start), rule.at)))
        if abs(left.start - right.start) < 1
        and abs(right.at - left.at - (left.end - left.start)) < _SLACK
        and sum(_closes(rule, left, right) for rule in page.across) > 1
    ]


def _closes(rule: Rule, left: Rule, right: Rule) -> bool:
    level = min(abs(rule.at - left.start), abs(rule.at - left.end)) < 2 * _SLACK
    return level and rule.start < left.at + _SLACK and rule.end > right.at - _SLACK


def _is_in(line: Line, left: Rule, right: Rule) -> bool:
    x, y = (line.left + line.right) / 2, (line.top + line.bottom) / 2
    return left.at < x < right.at and left.start < y < left.end

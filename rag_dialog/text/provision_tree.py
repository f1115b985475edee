"""Finds the numbered provisions of a document: where each lies, and what it is a part of."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from rag_dialog.text.language import fold
from rag_dialog.text.lexicon import cue
from rag_dialog.text.provisions import (
    ATTACHMENTS,
    DIVISIONS,
    Label,
    follows,
    leading_label,
    roman_value,
)

_LINE = re.compile(r"[^\n]+")
_FENCE = ("```", "~~~")
_IN_CONTENTS = re.compile(r"[.·…] ?[.·…] ?[.·…] ?\d{1,4} ?\|?$")
_DEEPEST = 12


@dataclass(eq=False)
class Provision:
    label: Label
    parent: "Provision | None"
    depth: int | None
    """Among the headings, if it is one."""
    indent: int = 0
    spans: dict[int, tuple[int, int]] = field(default_factory=dict)
    """Its text with that of its parts, by the places of the sections that it lies in."""
    opening: tuple[int, int] = (0, 0)
    """Where its text before its first part lies in its first section."""
    divided: bool = False
    has_clauses: bool = False
    """Whether any of its parts has a number such as 4.2."""

    @property
    def is_listed(self) -> bool:
        """Whether its number says as little as a step's does."""
        return not self.label.kind and len(self.label.number) == 1

    @property
    def own_number(self) -> tuple[str, ...]:
        number = self.label.number
        return (roman_value(number[0]),) if self.label.script == "upper" else number

    @property
    def number(self) -> tuple[str, ...]:
        """In full: (a) under 4.2 is 4.2(a)."""
        if self.is_listed and self.parent and self.parent.label.kind not in DIVISIONS:
            return *self.parent.number, *self.label.number
        return self.own_number

    @property
    def ancestors(self) -> list["Provision"]:
        return [self.parent, *self.parent.ancestors] if self.parent else []


def find_provisions(sections: Iterable[tuple[Sequence[str], str]]) -> list[Provision]:
    """In order, given the headings and the text of each of a document's sections."""
    tree = _Tree()
    for place, (headings, text) in enumerate(sections):
        tree.enter(headings)
        for line, label in _lines(text):
            tree.add(place, line, label)
    return [each for each in tree.found if each.spans]


def _lines(text: str) -> Iterator[tuple[re.Match[str], Label | None]]:
    fenced, before = False, ""
    for line in _LINE.finditer(text):
        if not (said := line[0].strip()):
            continue
        fenced ^= said.startswith(_FENCE)
        wrapped = text[line.start() - 2 : line.start()] != "\n\n"
        mention = wrapped and cue("provisions.refers").search(fold(before[-20:]))
        skipped = fenced or mention or _IN_CONTENTS.search(said[-20:])
        yield line, None if skipped else leading_label(said)
        before = said


class _Tree:
    def __init__(self) -> None:
        self.found: list[Provision] = []
        self._open: list[Provision] = []
        self._headings: Sequence[str] = ()

    def enter(self, headings: Sequence[str]) -> None:
        pairs = enumerate(zip(headings, self._headings, strict=False))
        same = next((at for at, (new, old) in pairs if new != old), None)
        same = min(len(headings), len(self._headings)) if same is None else same
        if same == len(headings) == len(self._headings):
            return
        self._headings, labels = headings, [leading_label(each) for each in headings[same:]]
        # A chapter's heading is often of the same level as those of its articles.
        named = bool(labels and labels[0] and labels[0].kind)
        self._open = [
            each
            for each in self._open
            if (each.depth is not None and each.depth < same)
            or (named and each.label.kind in DIVISIONS)
        ]
        for depth, label in enumerate(labels, same):
            if label:
                self._begin(Provision(label, None, depth))

    def add(self, place: int, line: re.Match[str], label: Label | None) -> None:
        indent = len(line[0]) - len(line[0].lstrip())
        if label and (not label.runs_on or self._is_expected(label)):
            self._begin(Provision(label, None, None, indent))
        elif not indent and line.string[max(line.start() - 2, 0) : line.start()] in ("\n\n", ""):
            while self._open[1:] and self._open[-1].is_listed and self._open[-1].depth is None:
                self._open.pop()  # what follows a list belongs to the clause above it
        for each in self._open:
            start = each.spans.get(place, line.span())[0]
            each.spans[place] = start, line.end()
            if not each.divided and len(each.spans) == 1:
                each.opening = start, line.end()

    def _is_expected(self, label: Label) -> bool:
        """As "4.2.1 keep it clean;" is after 4.2. Elsewhere, such a line has a quantity."""
        dotted = len(label.number) > 1 and not label.kind
        return dotted and any(
            follows(label, each.label) or (label.number == (*each.label.number, "1"))
            for each in self._open
        )

    def _begin(self, new: Provision) -> None:
        del self._open[min(self._holding(new), _DEEPEST) :]
        if self._open:
            new.parent = self._open[-1]
            new.parent.divided = True
            new.parent.has_clauses |= not new.is_listed
        self._open.append(new)
        self.found.append(new)

    def _holding(self, new: Provision) -> int:
        """How many of the open provisions it lies in."""
        label, opened = new.label, self._open
        if label.kind in DIVISIONS:
            rank = 0 if label.kind in ATTACHMENTS else DIVISIONS.index(label.kind)
            return _leading(each.label.kind in DIVISIONS[:rank] for each in opened)
        if not new.is_listed:
            return _leading(_holds(each, new) for each in opened)
        alike = [at for at, each in enumerate(opened) if _are_alike(each, new)]
        if before := [at for at in alike if follows(label, opened[at].label)]:
            return before[-1]
        if not alike:
            return len(opened)
        last = opened[alike[-1]]
        first = label.number[0] in ("1", "a", "i")
        under = last.depth is not None or new.indent > last.indent or label.number[0] == "i"
        return len(opened) if first and under else alike[-1]


def _leading(flags: Iterable[bool]) -> int:
    return [*flags, False].index(False)


def _holds(outer: Provision, new: Provision) -> bool:
    above, own = outer.own_number, new.label.number
    if len(above) < len(own) and own[: len(above)] == above:
        return True
    if outer.label.kind:
        return outer.label.kind != new.label.kind and above != own[:-1] and len(above) == 1
    deeper = outer.depth is not None and (new.depth is None or new.depth > outer.depth)
    return deeper and outer.is_listed and bool(new.label.kind)


def _are_alike(one: Provision, other: Provision) -> bool:
    first, second = one.label, other.label
    return one.is_listed and (first.script, first.bracketed) == (second.script, second.bracketed)

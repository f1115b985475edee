"""Follows the fields of a Word document: links, tables of contents and the fields of forms."""

import re
from dataclasses import dataclass

from rag_dialog.knowledge.readers.glyphs import in_font
from rag_dialog.knowledge.readers.office import Element
from rag_dialog.knowledge.readers.word_styles import W, is_on, setting

_WORD = re.compile(r'"([^"]*)"|(\S+)')
_WITH_A_VALUE = ("\\l", "\\o", "\\t", "\\f", "\\s")
_NUMBERS = ("AUTONUM", "AUTONUMLGL", "AUTONUMOUT", "LISTNUM")
_LONGEST_CODE = 4000
_DEEPEST = 30  # Word's own limit is 20


@dataclass
class _Field:
    form: Element
    code: str = ""
    shows: bool = False
    """Whether its code has ended, and its result begun."""
    filled: bool = False
    address: str = ""


class Fields:
    def __init__(self) -> None:
        self._open: list[_Field] = []
        self._lost_number = False

    @property
    def address(self) -> str:
        return next((each.address for each in self._open if each.address), "")

    def shows_text(self) -> bool:
        """Asked of each piece of text: a field's code and a table of contents do not."""
        for each in self._open:
            each.filled = True
        return all(each.shows and not each.code.lstrip().startswith("TOC") for each in self._open)

    def note(self, mark: Element) -> str:
        """At the end of a field that stores no result, it gives what Word draws."""
        kind = mark.get(W + "fldCharType")
        if kind == "begin":
            self._open = [*self._open[-_DEEPEST:], _Field(mark.find(W + "ffData"))]
        elif not self._open:
            return ""
        elif kind == "separate":
            self._open[-1].shows, self._open[-1].address = True, address_in(self._open[-1].code)
        elif kind == "end":
            closed = self._open.pop()
            return self._drawn(closed) if not closed.filled and self.shows_text() else ""
        else:
            self._open[-1].code = (self._open[-1].code + (mark.text or ""))[:_LONGEST_CODE]
        return ""

    def end_paragraph(self) -> bool:
        """Whether a field in it stood for a number that the file does not store."""
        self._open = [each for each in self._open if each.shows]  # or it would hide the rest
        lost, self._lost_number = self._lost_number, False
        return lost

    def close_all(self) -> None:
        self._open.clear()

    def _drawn(self, field: _Field) -> str:
        if setting(field.form, "checkBox"):
            own, usual = (setting(field.form, "checkBox", name) for name in ("checked", "default"))
            return "☒" if is_on(own or usual) else "☐"
        if setting(field.form, "ddList"):
            own, usual = (setting(field.form, "ddList", name) for name in ("result", "default"))
            choices = [each.get(W + "val", "") for each in field.form.iter(W + "listEntry")]
            return "".join(choices[int(own or usual or 0) :][:1])
        (name, value, *_), switches = _parse(field.code)
        self._lost_number = self._lost_number or name.upper() in _NUMBERS
        if name.upper() == "SYMBOL" and re.fullmatch(r"\d{2,4}", value):
            return in_font(chr(int(value)), switches.get("\\f", ""))
        return ""


def address_in(code: str) -> str:
    """Where a field leads, if it is a link."""
    (name, address, *_), switches = _parse(code)
    if name.upper() != "HYPERLINK":
        return ""
    return with_anchor(address.replace("\\\\", "\\"), switches.get("\\l"))


def with_anchor(address: str, anchor: str | None) -> str:
    return f"{address}#{anchor}" if anchor else address


def _parse(code: str) -> tuple[list[str], dict[str, str]]:
    """At least two arguments, and the switches that have values."""
    words = ((found[1] or "", found[2] or "") for found in _WORD.finditer(code))
    arguments, switches = [], {}
    for quoted, bare in words:
        if bare in _WITH_A_VALUE:
            switches[bare] = "".join(next(words, ()))
        elif not bare.startswith("\\"):
            arguments.append(quoted or bare)
    return [*arguments, "", ""], switches

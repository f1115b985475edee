"""Finds the numbers of clauses, articles and sections, in a line or in a message."""

import re
from collections.abc import Iterator
from functools import cache
from math import isnan
from typing import Literal, NamedTuple

from rag_dialog.text.language import fold
from rag_dialog.text.lexicon import alternatives, cue, table, word_set
from rag_dialog.text.numbers import read_number
from rag_dialog.text.numerals import chinese, roman

ATTACHMENTS = ("schedule", "appendix", "annex", "exhibit")
DIVISIONS = (*ATTACHMENTS, "part", "chapter", "subchapter")
"""The kinds that group provisions, the largest first."""
CLAUSES = ("clause", "article", "section", "rule")
"""The kinds that people call by one another's names."""
DETAILS = ("paragraph", "item")

Script = Literal["figures", "han", "lower", "upper"]

_LEAD = re.compile(r"[\s>*_#|【]*")
_AFTER = re.compile(r"[\s*_.:|】–—-]*")
_LOOKED_AT = 80  # characters of a line
_LARGEST_ROMAN = 199


class Label(NamedTuple):
    kind: str
    """Empty for a bare number."""
    number: tuple[str, ...]
    """4.2(a) has three parts. Numerals are in figures, but for the Roman ones of a list."""
    script: Script = "figures"
    bracketed: bool = False
    runs_on: bool = False
    """Whether lower case follows it, as it does a mention or a quantity."""


class Reference(NamedTuple):
    start: int
    end: int
    labels: tuple[Label, ...]
    """More than one in "section 2 of article IV"."""


def leading_label(line: str) -> Label | None:
    """The number that a heading or a line begins with."""
    written = line[_skip(_LEAD, line, 0) :][:_LOOKED_AT]
    text = fold(written)
    if found := next(filter(None, (e.match(text) for e in alternatives("provisions.named"))), None):
        label, end = _with_subs(_named(found), text, found.end())
        if written[0].islower() or not label.number or cue("provisions.goes_on").match(text, end):
            return None
    elif found := cue("provisions.dotted").match(text):
        label, end = _with_subs(Label("", _parts(found[1])), text, found.end())
    elif found := cue("provisions.listed").match(text):
        token, end = found[2], found.end()
        script: Script = "figures" if token.isdecimal() else "lower" if token.isascii() else "han"
        if script == "lower":
            spaced = text[end : end + 1] in ("", " ", "\t", "*") or found[3]
            if not spaced or (len(set(token)) > 1 and token not in _romans()):
                return None
            script = "upper" if written[found.start(2)].isupper() else script
        elif found[1] and not found[3]:
            return None
        bracketed = bool(found[1] or (found[3] and script != "figures")) or script == "lower"
        label = Label("", (token if token.isalpha() and token.isascii() else _figures(token),))
        unmarked = found.end() == found.end(2)
        runs_on = unmarked and not written[_skip(_AFTER, text, end) :][:1].istitle()
        return label._replace(script=script, bracketed=bracketed, runs_on=runs_on)
    else:
        return None
    return label._replace(runs_on=written[_skip(_AFTER, text, end) :][:1].islower())


def find_references(message: str) -> list[Reference]:
    """Those that have a word for their kind, and the numbers that are listed after them."""
    text, references = fold(message), list[Reference]()
    matches = (found for each in alternatives("provisions.named") for found in each.finditer(text))
    for found in sorted(matches, key=lambda found: (found.start(), -found.end())):
        last = references[-1] if references else None
        label, end = _with_subs(_named(found), text, found.end())
        if (last and found.start() < last.end) or not label.number or _is_a_word(found, message):
            continue
        within = last and cue("provisions.link").fullmatch(text, last.end, found.start())
        if last and within and label.kind not in (each.kind for each in last.labels):
            references[-1] = Reference(last.start, end, (*last.labels, label))
            continue
        references.append(Reference(found.start(), end, (label,)))
        while (more := cue("provisions.another").match(text, end)) and _listed(more, label, found):
            other, end = _with_subs(Label(label.kind, _parts(more[1])), text, more.end())
            references.append(Reference(more.start(1), end, (other,)))
    return references


def find_bare_number(message: str) -> Reference | None:
    """As in "and 4.3?" or "and (b)?"."""
    if (found := cue("provisions.bare").search(text := fold(message))) is None:
        return None
    label = Label("", _parts(found[0]), bracketed=not found[0])
    label, end = _with_subs(label, text, found.end())
    return Reference(found.start(), end, (label,))


def spellings(label: Label, in_chinese: bool) -> Iterator[str]:
    """The ways in which a document may write it."""
    words = [word for word, kind in _kinds().items() if kind == label.kind]
    named = next((word for word in words if word.isascii()), "")
    first = label.number[0].partition("+")[0]
    yield " ".join([named, first, *label.number[1:]])
    if label.number[1:]:
        yield f"{named} {first}"
    if first.isdecimal() and (number := int(first)):
        yield f"{named} {roman(number)}"
        local = [word for word in words if not word.isascii()] if in_chinese else []
        forms = (form for form in word_set("provisions.spellings") for _ in local[:1])
        for form in sorted(forms):
            yield " ".join(
                form.format(chinese=chinese(number), figures=first, word=w) for w in local
            )


def follows(label: Label, before: Label) -> bool:
    new, old = label.number[-1], before.number[-1]
    if label.number[:-1] != before.number[:-1]:
        return False
    if new.isalpha() and len(new) == len(old) == 1 and ord(new) == ord(old) + 1:
        return True
    new, old = roman_value(new), roman_value(old)
    return new.isdecimal() and old.isdecimal() and int(new) == int(old) + 1


def roman_value(letters: str) -> str:
    """In figures. Other letters stay as they are."""
    return _romans().get(letters, letters)


def _named(found: re.Match[str]) -> Label:
    kind, written = _kinds()[found["word"]], found["number"]
    lettered = kind in ATTACHMENTS and len(written) == 1 and written not in "ivx"
    number = (written,) if lettered and written.isascii() else _parts(written)
    if len(written) == 1 and written in "cl":  # part C is not the hundredth
        number = (written,)
    if inserted := found.groupdict().get("inserted"):
        number = (f"{number[0]}+{_figures(inserted)}",)
    return Label(kind, number)


def _is_a_word(found: re.Match[str], message: str) -> bool:
    """As in "the section I need" and "is this rule a joke"."""
    rest = message[found.end() :].lstrip()
    if found["number"] not in ("a", "i") or not rest[:1].isalpha():
        return False
    capital = message[found.start("number")].isupper() and message[found.start()].isupper()
    return not (capital or cue("provisions.says").match(fold(rest)))


def _listed(more: re.Match[str], label: Label, first: re.Match[str]) -> bool:
    """ "Clause 4 and 2 others" lists nothing."""
    plural = first.string[first.end("word") :][:1] in ("s", "§")
    return plural or (len(label.number) > 1 and "." in more[1])


def _with_subs(label: Label, text: str, end: int) -> tuple[Label, int]:
    while found := cue("provisions.sub").match(text, end):
        token = found[1]
        if token.isascii() and token.isalpha() and len(set(token)) > 1 and token not in _romans():
            break
        own = token if token.isascii() and token.isalpha() else _figures(token)
        label, end = label._replace(number=(*label.number, own)), found.end()
    return label, end


def _parts(written: str) -> tuple[str, ...]:
    return tuple(_figures(part) for part in written.split(".") if part)


def _figures(written: str) -> str:
    if written[0].isdecimal():
        return written.lstrip("0") or "0"
    if written.isascii() and (written in _romans() or not cue("numbers.worded").fullmatch(written)):
        return roman_value(written)
    return written if isnan(number := read_number(written)) else str(int(number))


def _skip(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start


@cache
def _kinds() -> dict[str, str]:
    return table("provisions.kinds") | table("provisions.signs")


@cache
def _romans() -> dict[str, str]:
    return {roman(number): str(number) for number in range(1, _LARGEST_ROMAN + 1)}

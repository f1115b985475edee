"""Finds the numbers, units, codes, names and addresses of a statement that its sources lack."""

import re
from collections.abc import Iterator
from functools import cache
from math import isclose
from typing import NamedTuple

from rag_dialog.retrieval.spelling import is_a_word
from rag_dialog.text.language import HAN, fold
from rag_dialog.text.lexicon import cue, entries, table, word_set
from rag_dialog.text.numbers import read_number, write_number
from rag_dialog.text.terms import terms

_LITERAL = re.compile(
    r"`{3}.*\n([^`]+)`{3}|`([^`\n]+)`|((?:[a-z]+://|w{3}\.)[!-'*-Z^-~]+|[\w.+-]+@[a-z\d.-]+)",
    re.ASCII,
)
MARKER = re.compile(r"^[ \t*]*(?:[-*+•]\s|\(?\d{1,2}[.)）、](?!\d)|#+ )", re.MULTILINE)
"""Of a list's item, or of a heading."""

_FIGURES = r"\d+(?:,\d{3}(?!\d))*(?:\.\d+)*"
_LATIN = re.compile(r"(?<![A-Za-z\d])[A-Za-z][A-Za-z\d]*(?:[_./-][A-Za-z\d]+)*")
_QUOTED = re.compile("[“《「]([^“”《》「」]{2,20})[”》」]")
_SIGNS = frozenset("$£€¥")
_SIZES = (
    {"s": 1, "min": 60, "h": 3600, "day": 86_400, "week": 604_800},
    {"month": 1, "year": 12},
    {"mg": 1, "g": 1000, "kg": 10**6},
    {"ml": 1, "l": 1000},
    {"mm": 1, "cm": 10, "m": 1000, "km": 10**6},
)


class Quantity(NamedTuple):
    value: str
    unit: str
    start: int
    end: int


def find_quantities(text: str, loosely: bool = False) -> Iterator[Quantity]:
    """Read `loosely`, as a source is, "a", "both" and any 一 are numbers too."""
    plain = fold(text)
    figures = f"(?P<figures>{_FIGURES})(?:{cue('numbers.multiplier').pattern})?"
    for found in re.finditer(f"{figures}|{cue('numbers.worded').pattern}", plain):
        after = _unit_after().match(plain, found.end())
        unit = _units()[after[1]] if after else ""
        if cue("checks.afternoon").search(plain, max(found.start() - 3, 0), found.start()):
            unit = "pm"
        value = found[0] if found[0].count(".") > 1 else write_number(read_number(found[0]))
        idle = value in ("1", "nan") and not (unit or found["figures"])
        idle = idle or bool(cue("checks.idle").match(plain, found.start()))
        if loosely or not idle:
            below = cue("checks.minus").search(plain[max(found.start() - 7, 0) : found.start()])
            yield Quantity("-" * bool(below) + value, unit, *found.span())
    for word, count in table("checks.counts").items():
        for found in re.finditer(rf"(?<![a-z]){word}(?![a-z])", plain):
            yield from [Quantity(str(count), "", *found.span())] * (loosely or count > 1)


@cache
def _units() -> dict[str, str]:
    groups = (group.split() for each in entries()["checks.units"].values() for group in each)
    return {fold(spelling): group[0] for group in groups for spelling in group}


@cache
def _unit_after() -> re.Pattern[str]:
    spellings = "|".join(map(re.escape, sorted(_units(), key=len, reverse=True)))
    return re.compile(rf"(?::\d\d(?= ?[ap]\.?m))?[ -]?({spellings})(?![a-z])")


def missing(statement: str, evidence: str) -> Iterator[str]:
    plain = fold(evidence := MARKER.sub("", evidence))
    for found in _LITERAL.finditer(statement):
        pieces = fold(found[1] or found[2] or found[3].rstrip(".,;:!?/")).split()
        yield from (piece for piece in pieces if not _stands_in(piece.strip("\"'"), plain))
    prose = _LITERAL.sub(" ", statement)
    if signs := _SIGNS.intersection(evidence):
        yield from _SIGNS.intersection(prose) - signs
    known = list(find_quantities(evidence, loosely=True))
    for said in find_quantities(prose):
        same = [each for each in known if _is_same(said, each)]
        # A bare 2 does not vouch for 2 g where the source has 2 mg.
        others = any(each.value == said.value and each not in same for each in known)
        minutes = said.value == "0" and prose[said.start - 1 : said.start] == ":"
        if not (minutes or any(each.unit or not others for each in same)):
            yield prose[said.start : said.end]
    yield from _missing_names(prose, evidence)


def _stands_in(word: str, text: str) -> bool:
    """Whole, and not as the start or the end of a longer one."""
    return bool(re.search(rf"(?<![a-z\d]){re.escape(word)}(?![a-z\d])", text))


def _is_same(said: Quantity, known: Quantity) -> bool:
    """Five in the afternoon is 17:00, and four weeks are 28 days."""
    if said.value == known.value:
        return said.unit == known.unit or "" in (said.unit, known.unit)
    if not all(re.fullmatch(r"\d+(?:\.\d+)?", each.value) for each in (said, known)):
        return False
    own, theirs = float(said.value), float(known.value)
    if "pm" in (said.unit, known.unit):
        return own + 12 * (said.unit == "pm") == theirs + 12 * (known.unit == "pm")
    sizes = next((each for each in _SIZES if said.unit in each and known.unit in each), None)
    return bool(sizes and isclose(own * sizes[said.unit], theirs * sizes[known.unit]))


def _missing_names(statement: str, evidence: str) -> Iterator[str]:
    """A name has a capital or a digit. In Chinese it is in quotation marks or in Latin letters."""
    plain, held = fold(evidence), set(terms(evidence))
    squeezed, chinese = re.sub(r"[\s-]", "", plain), bool(re.search(f"[{HAN}]", statement))
    translated = chinese != bool(re.search(f"[{HAN}]", evidence))
    for quoted in () if translated else _QUOTED.findall(statement):
        yield from (each for each in re.findall(f"[{HAN}]+", fold(quoted)) if each not in plain)
    for found in _LATIN.finditer(statement):
        word, low = found[0], found[0].lower()
        opens = not re.search(r"[\w,)][^\w.:!?\n]{0,3}$", statement[: found.start()])
        capital = word[0].isupper() and not (opens and is_a_word(low.split("-")[0]))
        if low in word_set("checks.no_names") or low in _units():
            known = True
        elif len(word) == 1:
            known = not capital or bool(re.search(rf"(?<![A-Za-z]){word}(?![a-z])", evidence))
        elif re.search(r"\d|_|\.\w\w", word):
            known = bool(re.search(re.escape(low.replace("-", "")) + r"(?!\d)", squeezed))
            known = known or bool(re.search(re.escape(low) + r"(?!\d)", plain))
        else:
            known = translated or not (chinese or capital) or set(terms(word)) <= held
            known = known or _stands_in(low, plain) or _is_a_date(low, held, plain)
        if not known:
            yield word


def _is_a_date(word: str, held: set[str], evidence: str) -> bool:
    """Monday where the source has Mon, or March where it has 2027-03-05."""
    month = table("dates.months").get(word[:3]) if cue("dates.month_name").fullmatch(word) else None
    named = month or cue("dates.weekday_name").fullmatch(word)
    return bool(named and word[:3] in held) or bool(month and f"-{month:02}-" in evidence)

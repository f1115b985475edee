"""Finds an item's options where a text names them."""

import re
from collections.abc import Sequence
from functools import lru_cache

from rag_dialog.dialogue.items.declarations import InfoItem
from rag_dialog.dialogue.understand.extract.stances import clause_stance, is_only_a_stance
from rag_dialog.text.language import HAN, fold
from rag_dialog.text.lexicon import cue
from rag_dialog.text.negation import is_negative
from rag_dialog.text.numbers import read_number
from rag_dialog.text.spans import Span, longest
from rag_dialog.text.terms import terms

NUMBER = f"(?:{cue('numbers.any').pattern})"

_BOUNDS = {
    **dict.fromkeys(["以上", "及以上", "or more", "and up", "+"], "up"),
    **dict.fromkeys(["至少", "over", "above", "more than", "at least"], "up"),
    **dict.fromkeys(["以下", "以内", "or less"], "down"),
    **dict.fromkeys(["不到", "不超过", "under", "below", "less than", "up to"], "down"),
}
_BOUND = "|".join(map(re.escape, sorted(_BOUNDS, key=len, reverse=True)))
_PARTS_OF_THE_DAY = {
    **dict.fromkeys(
        ["morning", "before noon", "上午", "早上", "早晨", "中午之前", "中午前"], range(5, 12)
    ),
    **dict.fromkeys(["afternoon", "下午"], range(12, 18)),
    **dict.fromkeys(["evening", "晚上"], range(18, 24)),
}
_PART_OF_THE_DAY = re.compile(f"(?<![a-z])(?:{'|'.join(_PARTS_OF_THE_DAY)})")
_CACHED = 8192

Quantity = tuple[float, str, float | None, str, str | None]
"""A number and its unit, those at the other end of a range, and a bound."""


def _quantities(unit: str) -> re.Pattern[str]:
    return re.compile(
        rf"(?:(?P<lead>{_BOUND}) ?)?(?P<low>{NUMBER}) ?个?"
        rf"(?:(?P<low_unit>{unit})?s? ?(?:[-~–—到至]|to) ?(?P<high>{NUMBER}) ?个?)?"
        rf"(?P<unit>{unit})s?(?![a-z]) ?(?P<bound>{_BOUND})?"
    )


_ANY_QUANTITY = _quantities(r"[^\W\d]{1,8}?")


class Options:
    def __init__(self, options: Sequence[str]) -> None:
        self.all = options
        self._spellings = {_key(option): option for option in options}
        wordings = (r"[\s-]*".join(map(re.escape, fold(each).split())) for each in options)
        either = "|".join(sorted(wordings, key=len, reverse=True)) or "(?!)"
        self._pattern = re.compile(
            rf"(?:(?<![a-z\d.])|(?<=[a-z]\.)|(?![a-z\d]))({either})(?:(?<![a-z\d])|s?(?![a-z\d]))"
        )
        alike = len({each[-1] for each in options}) == 1 < len(options)
        self._abbreviated = [o for o in options if alike and re.fullmatch(f"[{HAN}]{{3,}}", o)]
        measured = {each: _ANY_QUANTITY.fullmatch(fold(each)) for each in options}
        self._amounts = {_quantity(found): each for each, found in measured.items() if found}
        units = {unit for amount in self._amounts for unit in (amount[1], amount[3])}
        self._measures = _quantities("|".join(sorted(units, key=len, reverse=True)) or "(?!)")
        sure = [each for each in options if clause_stance(each) != "decline"]
        negative = [each for each in sure if is_negative(fold(each))]
        parts = {_PARTS_OF_THE_DAY.get(fold(option)): option for option in options}
        self.hours = (
            {h: o for hours, o in parts.items() for h in hours or ()} if None not in parts else {}
        )
        """The option for each hour, if they are all parts of the day."""
        self.poles: dict[str, str] = {}
        """What "yes" and "no" stand for, if the options are such a pair."""
        if len(sure) == 2 and len(negative) == 1:
            self.poles = {"no": negative[0], "yes": sure[1 - sure.index(negative[0])]}
        self.bare = bool(self.poles) and is_only_a_stance(self.poles["yes"])
        """Whether they are a mere yes and no, which mean nothing unless they were asked for."""

    def spelled(self, value: str) -> str | None:
        return self._spellings.get(_key(value))

    def find(self, text: str, asked: bool) -> list[Span]:
        """In folded text. An amount may be worded otherwise: 一到两个小时 is 1小时 - 2小时."""
        spans = [
            Span(*found.span(), option)
            for found in self._pattern.finditer(text)
            if (option := self.spelled(found[1])) and (asked or _stands_out(option))
        ]
        for found in _PART_OF_THE_DAY.finditer(text) if self.hours else ():
            spans.append(Span(*found.span(), self.hours.get(_PARTS_OF_THE_DAY[found[0]][0], "")))
        spans += [span for option in self._abbreviated for span in _in_full(option, text)]
        if self._amounts:  # an amount that is no option hides the option that is part of it
            spans = [
                Span(*found.span(), self._amount(_quantity(found), asked))
                for found in self._measures.finditer(text)
            ] + spans
        return [span for span in longest(spans) if span.value]

    def _amount(self, said: Quantity, asked: bool) -> str:
        if said in self._amounts:
            return self._amounts[said]
        number, unit, high, _, bound = said
        within = [
            option
            for (low, low_unit, top, top_unit, _), option in self._amounts.items()
            if top is not None and low <= number <= top and unit == low_unit == top_unit
        ]
        return within[0] if asked and high is None and not bound and len(within) == 1 else ""


@lru_cache(_CACHED)
def options_of(item: InfoItem) -> Options:
    return Options(list(item.options))


def part_of_the_day(text: str) -> range | None:
    """The hours of the last one that a folded text names."""
    return max(
        (_PARTS_OF_THE_DAY[e] for e in _PART_OF_THE_DAY.findall(text)), key=max, default=None
    )


def _in_full(option: str, text: str) -> list[Span]:
    """A Chinese name shortens its first word to one character: 心内科 is 心血管内科."""
    if option[1:] not in text:
        return []
    import rjieba  # its dictionary takes time and memory that English does not need

    found = re.finditer(f"({option[0]}[{HAN}]{{1,2}}?)的?{option[1:]}", text)
    return [Span(*each.span(), option) for each in found if len(rjieba.cut(each[1])) == 1]


def _key(text: str) -> str:
    return re.sub(r"(?<!\d)-|-(?!\d)|\s", "", fold(text))


@lru_cache(_CACHED)
def _stands_out(option: str) -> bool:
    """ "A", "2", "男" and "other" turn up in any message."""
    short = len(option) < (3 if option.isascii() else 2) or option.isdecimal()
    vague = fold(option) in ("other", "others", "none", "any", "其他", "其它")
    return not (short or vague or is_only_a_stance(option)) and bool(terms(option))


def _quantity(found: re.Match[str]) -> Quantity:
    unit, high = found["unit"].removesuffix("s"), found["high"]
    return (
        read_number(found["low"]),
        (found["low_unit"] or unit).removesuffix("s"),
        read_number(high) if high else None,
        unit,
        _BOUNDS.get(found["lead"] or found["bound"]),
    )

"""What an item's name, constraint and options say about its values."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from rag_dialog.dialogue.items.context import item_name
from rag_dialog.dialogue.items.declarations import InfoItem, Kind
from rag_dialog.dialogue.understand.extract.constraints import listed_choices
from rag_dialog.dialogue.understand.extract.utterance import clause_stance, is_only_a_stance
from rag_dialog.text.language import HAN, fold
from rag_dialog.text.lexicon import cue, table, word_set
from rag_dialog.text.negation import is_negative
from rag_dialog.text.numbers import find_numbers, read_number
from rag_dialog.text.spans import Span, longest
from rag_dialog.text.terms import tag_chinese, terms, words
from rag_dialog.text.times import find_parts_of_the_day

NAMES = ("person", "name", "place")

_KINDS: dict[Kind, str] = {
    "text": "kinds.text",
    "phone": "kinds.phone",
    "number": "kinds.number",
    "code": "kinds.code",
    "datetime": "kinds.datetime",
    "date": "kinds.date",
    "time": "kinds.time",
    "person": "kinds.person",
    "place": "kinds.place",
    "name": "kinds.name",
}
_CACHED = 8192
_LONGEST_PART, _LONGEST_GAP = 200, 4  # characters

Quantity = tuple[float, str, float | None, str, str | None]
"""A number and its unit, those at the other end of a range, and a bound."""


@dataclass(frozen=True, eq=False)
class Profile:
    item: InfoItem
    name: str
    kind: Kind
    options: "Options"
    label: str
    """The name as it would be said."""
    labels: tuple[str, ...]
    """With its synonyms, folded."""
    cues: frozenset[str]
    """The terms of those, which point to this item when a value would fit several."""
    own_terms: frozenset[str]
    """With the constraint's. Words that merely name the item are no value for it."""
    date_format: str
    formatted: bool
    """Whether the constraint demands a format, so that no other wording may be stored."""
    past: bool
    """Whether "Monday" is the last one and not the next."""
    ends: bool
    """Whether it ends what another item begins, as a return or a check-out does."""

    @property
    def free(self) -> bool:
        """Whether a direct answer can be stored as it was said."""
        closed = self.options.all and not self.item.open_ended
        worded = self.kind in ("text", "time", *NAMES)
        return worded and not (closed or self.formatted or self.item.json)


@lru_cache(_CACHED)
def profile(item: InfoItem) -> Profile:
    spoken = [_spoken(item_name(name)) for name in (item.name, *item.synonyms)]
    labels, constraint = tuple(map(fold, spoken)), fold(item.constraint)
    cues = frozenset(term for label in labels for term in words(label))
    date = cue("constraints.date_format").search(constraint)
    time = cue("constraints.time_format").search(constraint)
    kind: Kind = "number" if cue("constraints.numeric").search(constraint) else "text"
    kind = next((each for each, name in _KINDS.items() if cue(name).search(labels[0])), kind)
    if date or time:
        kind = "datetime" if date and time else "date" if date else "time"
    kind = "text" if item.json else item.kind or kind
    options = list(item.options)
    if not (options or item.json or date or time) and kind in ("text", "time", "name", "place"):
        options = listed_choices(item.constraint, labels[0])
        kind = "text" if options else kind
    return Profile(
        item=item,
        name=item.name,
        kind=kind,
        options=Options(options),
        label=spoken[0],
        labels=labels,
        cues=cues,
        own_terms=cues | frozenset(words(constraint)),
        date_format=date[0].upper() if date else "YYYY-MM-DD",
        formatted=bool(date or time),
        past=bool(cue("past.label").search(labels[0])),
        ends=bool(cue("roles.end").search(labels[0])),
    )


class Options:
    """Finds an item's options where a text names them."""

    def __init__(self, options: Sequence[str]) -> None:
        self.all = options
        folded = {fold(option): option for option in options}
        self._spellings = {_key(option): option for option in options}
        wordings = (r"[\s-]*".join(map(re.escape, each.split())) for each in folded)
        self._pattern = re.compile(
            rf"(?:(?<![a-z\d.])|(?<=[a-z]\.)|(?![a-z\d]))({_any_of(list(wordings))})"
            rf"(?:(?<![a-z\d])|{_group('options.plural')}?(?![a-z\d]))"
        )
        alike = len({each[-1:] for each in folded}) == 1 < len(folded)  # departments end in 科
        short = cue("options.shortened")
        self._shortened = {e: o for e, o in folded.items() if alike and short.fullmatch(e)}

        measure = _quantities(r"[^\W\d]{1,8}?")
        self._amounts = {_quantity(m): o for e, o in folded.items() if (m := measure.fullmatch(e))}
        self._units = _any_of([unit for amount in self._amounts for unit in (amount[1], amount[3])])
        counts = [(read_number(e), o) for e, o in folded.items() if cue("numbers.any").fullmatch(e)]
        counts += [
            (n, o) for (n, _, high, _, bound), o in self._amounts.items() if not (high or bound)
        ]
        self.numbers = dict(counts) if len(dict(counts)) == len(counts) else {}
        """The option that a bare number chooses, such as "4" or "4 people"."""

        parts = [_hours(each) for each in folded]
        self.hours = {
            h: o for own, o in zip(parts, folded.values(), strict=True) for h in own if all(parts)
        }
        """The option for each hour, if they are all parts of the day."""

        sure = [each for each in options if clause_stance(each) != "decline"]
        negative = [each for each in sure if is_negative(fold(each))]
        self.poles: dict[str, str] = {}
        """What "yes" and "no" stand for, if the options are such a pair."""
        if len(sure) == 2 and len(negative) == 1:
            self.poles = {"no": negative[0], "yes": sure[1 - sure.index(negative[0])]}
        self.bare = bool(self.poles) and is_only_a_stance(self.poles["yes"])
        """Whether they are a mere yes and no, which mean nothing unless they were asked for."""

        lengths = [len(each.split()) + len(re.findall(f"[{HAN}]", each)) / 2 for each in options]
        self.prose = sum(lengths) >= 3 * len(lengths)
        """Whether they describe wishes, as "wants a room" does, and are not names of things."""

    def spelled(self, value: str) -> str | None:
        counted = cue("numbers.any").fullmatch(text := fold(value))
        return self._spellings.get(_key(value)) or (
            self.numbers.get(read_number(text)) if counted else None
        )

    def completed(self, value: str) -> str | None:
        """The one option that it spells or begins. "York" is no short form of "New York"."""
        text = fold(value).strip()
        begins = re.compile(re.escape(text) + r"(?![a-z\d])").match
        found = [each for each in self.all if begins(fold(each))] if _stands_out(text) else []
        return self.spelled(value) or (found[0] if len(found) == 1 else None)

    def named_in_part(self, said: str) -> list[str]:
        """Those that have all its words, or that it abbreviates, as 南航 does 南方航空."""
        text = fold(said)
        free = [each for each in self.all if cue("options.indifferent").search(fold(each))]
        if free and cue("options.indifferent").search(text):
            return free
        own = words(text := cue("options.padding").sub(" ", text.strip()[:_LONGEST_PART]))
        if not own or is_negative(text):
            return []
        fitting = [each for each in self.all if not is_negative(fold(each))]
        if whole := [each for each in fitting if set(own) <= set(words(each))]:
            return whole
        short = text.strip()
        if not re.fullmatch(f"[{HAN}]{{2,4}}", short):
            return []
        for gap in range(_LONGEST_GAP + 1):  # 国航 is 国际航空 rather than 中国南方航空
            spread = re.compile(f".{{0,{gap}}}".join(short))
            if found := [each for each in fitting if spread.search(fold(each))]:
                return found
        return []

    def find(self, text: str, asked: bool) -> list[Span]:
        """In folded text. An amount may be worded otherwise: 一到两个小时 is 1小时 - 2小时."""
        # An amount that is no option hides the option that is part of it.
        measured = _quantities(self._units).finditer(text) if self._amounts else ()
        spans = [Span(*each.span(), self._amount(_quantity(each), asked)) for each in measured]
        if asked and self.numbers:
            spans += [Span(a, b, self.numbers.get(float(n), "")) for a, b, n in find_numbers(text)]
        spans += [
            Span(*found.span(), option)
            for found in self._pattern.finditer(text)
            if (option := self.spelled(found[1])) and (asked or _stands_out(option))
        ]
        for span, hours in find_parts_of_the_day(text) if self.hours else ():
            spans.append(span._replace(value=self.hours.get(hours.start, "")))
        for short, option in self._shortened.items():
            spans += [span._replace(value=option) for span in _in_full(short, text)]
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


def _spoken(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])[A-Z](?=[a-z])", lambda found: f" {found[0].lower()}", name)
    return " ".join(re.sub(r"[_-]", " ", spaced).split()) or name


def _hours(option: str) -> range:
    whole = (hours for span, hours in find_parts_of_the_day(option) if span[:2] == (0, len(option)))
    return next(whole, range(0))


def _in_full(short: str, text: str) -> list[Span]:
    """A Chinese name shortens its first word to one character: 心内科 is 心血管内科."""
    if short[1:] not in text:
        return []
    found = re.finditer(short[0] + _group("options.omitted") + short[1:], text)
    return [Span(*each.span()) for each in found if len(tag_chinese(short[0] + each[1])) == 1]


def _key(text: str) -> str:
    return re.sub(r"(?<!\d)-|-(?!\d)|\s", "", fold(text))


def _stands_out(option: str) -> bool:
    """ "A", "2", "男" and "other" turn up in any message."""
    short = len(option) < (3 if option.isascii() else 2) or option.isdecimal()
    vague = fold(option) in word_set("options.catch_all")
    return not (short or vague or is_only_a_stance(option)) and bool(terms(option))


def _quantities(unit: str) -> re.Pattern[str]:
    bound, plural, to = map(_group, ("options.bounds", "options.plural", "options.to"))
    number, gap = _group("numbers.any"), f" ?{_group('counts.classifier')}?"
    return re.compile(
        rf"(?:(?P<lead>{bound}) ?)?(?P<low>{number}){gap}"
        rf"(?:(?P<low_unit>{unit})?{plural}? ?{to} ?(?P<high>{number}){gap})?"
        rf"(?P<unit>{unit}){plural}?(?![a-z]) ?(?P<bound>{bound})?"
    )


def _quantity(found: re.Match[str]) -> Quantity:
    unit, high = found["unit"], found["high"]
    return (
        read_number(found["low"]),
        found["low_unit"] or unit,
        read_number(high) if high else None,
        unit,
        table("options.bounds").get(found["lead"] or found["bound"]),
    )


def _group(name: str) -> str:
    return f"(?:{cue(name).pattern})"


def _any_of(patterns: Sequence[str]) -> str:
    return "|".join(sorted(set(patterns), key=len, reverse=True)) or "(?!)"

"""Keeps those of an LLM's claims that the user's words bear out.

A model reads negations and questions better than rules do, so a claim is dropped only for lack of
evidence, and never turned into another. Only what can be worked out, such as a date, is replaced.
"""

import json
import re
from collections.abc import Sequence
from contextlib import suppress

from pydantic import JsonValue

from rag_dialog.dialogue.understand.acts import recognise_courtesy
from rag_dialog.dialogue.understand.extract.candidates import Finder
from rag_dialog.dialogue.understand.extract.free_text import add_to
from rag_dialog.dialogue.understand.extract.llm import Claim
from rag_dialog.dialogue.understand.extract.meaning import Meanings
from rag_dialog.dialogue.understand.extract.names import is_namelike
from rag_dialog.dialogue.understand.extract.profiles import NAMES, Profile, profile
from rag_dialog.dialogue.understand.extract.utterance import Utterance, is_only_a_stance, locate
from rag_dialog.dialogue.understand.extract.values import ExtractorInput, Value
from rag_dialog.text.dates import find_dates
from rag_dialog.text.language import fold
from rag_dialog.text.lexicon import cue, word_set
from rag_dialog.text.negation import is_refused
from rag_dialog.text.numbers import as_digits, find_numbers, find_phones, read_number, write_number
from rag_dialog.text.spans import Span
from rag_dialog.text.terms import terms, words
from rag_dialog.text.times import find_readings

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_FIGURE = re.compile(r"-?\d+(?:\.\d+)?")
_RELATED, _REWORDED = 0.3, 0.4
_LEAST_SHARE = 0.6


class Evidence:
    def __init__(self, inputs: ExtractorInput, meanings: Meanings, speaker: str) -> None:
        """`speaker` is what a record may call the user."""
        self._inputs, self._user, self._meanings = inputs, inputs.user, meanings
        self._speaker = speaker
        self._items, self._asked = inputs.profiles, inputs.asked
        self._mentions = Finder(inputs, self._user, self._asked).mentions(self._items)

    def values(self, claims: Sequence[Claim]) -> dict[str, Value]:
        found = ((claim.item, self._check(claim)) for claim in claims)
        return {item.name: v for item, v in found if v and self._may_name(profile(item), v)}

    def _may_name(self, item: Profile, value: Value) -> bool:
        if item.kind != "person" or item.item.options or value.span is None:
            return True
        span = locate(str(value.text), self._user.text) or value.span
        return is_namelike(str(value.text), span, self._inputs, self._meanings)

    def _check(self, claim: Claim) -> Value | None:
        item, quote = profile(claim.item), locate(claim.quote, self._user.text)
        if claim.item.json:
            return self._records(claim, quote)
        value = "" if isinstance(claim.value, list | dict) else str(claim.value).strip()
        options = item.options
        if option := options.spelled(value):
            return self._option(item, option, quote)
        if claim.item.options and not claim.item.open_ended:
            named = [span.value for span in options.find(fold(value), asked=False)]
            if named[1:] and not claim.item.incremental:
                return None
            found = [kept for each in named if (kept := self._option(item, each, quote))]
            return found[-1]._replace(text=_merged(found)) if found else None
        if quote and self._is_allowed(item, value, quote):
            return self._value(item, value, quote)
        if _is_nothing(value):
            return None
        if item.kind in ("date", "datetime") or _ISO_DATE.fullmatch(value):
            return self._resolved(item, value, quote)
        if item.kind == "time":
            if quote and _times_agree(value, self._user, quote):
                return self._value(item, value, quote)
            return self._resolved(item, value, quote)
        if item.kind in ("phone", "code"):
            return self._spelled(item, value, quote)
        if _FIGURE.fullmatch(value) or item.kind == "number":
            return self._number(item, value, quote)
        return self._free(item, value, quote)

    def _option(self, item: Profile, option: str, quote: Span | None) -> Value | None:
        options, inputs = item.options, self._inputs
        if is_only_a_stance(inputs.message) and inputs.user.stance in options.poles:
            polled = inputs.waiting is None and cue("asking.polls").search(inputs.bot.text)
            agrees = not options.bare or options.poles[inputs.user.stance] == option
            if agrees and (item in self._asked or polled):
                return self._value(item, option, self._user.clauses[0])
            return None
        named = [] if options.bare else options.find(self._user.text, item in self._asked)
        if own := [span for span in named if span.value == option]:
            meant = [span for span in own if not is_refused(self._user.text, span.start)]
            return self._value(item, option, meant[-1]) if meant else None
        if _is_accepted(inputs, option, quote):
            return Value(option, option)
        if quote is None or any(span[:2] == quote[:2] for span in named):
            return None
        worded = options.poles or options.prose or item.kind in NAMES  # "NYC" is stated
        if item.item.explicit and not worded:
            return None
        if self._answers(item, quote):
            return self._value(item, option, quote)
        if not (own_words := self._unclaimed(item, quote)):
            return None
        if options.bare:
            related = item.name in inputs.values or not item.cues.isdisjoint(own_words)
        else:
            scores = self._meanings.scores(self._said(quote), options.all)
            nearest = scores.max() - (1 if options.prose or item.kind in NAMES else 0.05)
            related = scores[options.all.index(option)] >= max(_RELATED, nearest)
        return self._value(item, option, quote) if related or item.item.implicit else None

    def _resolved(self, item: Profile, value: str, quote: Span | None) -> Value | None:
        """The LLM only says which words are meant. Their value is worked out here."""
        inputs, user = self._inputs, self._user

        def find(text: Utterance) -> list[Span]:
            finder = Finder(inputs, text, [item] if quote else self._asked)
            timed = item.kind in ("time", "datetime")
            return finder.of_kind(item) if timed else finder.dates(item)

        spans = [span for span in find(user) if not is_refused(user.text, span.start)]
        quoted = [span for span in spans if quote and quote.overlaps(span)]
        equal = [span for span in quoted or spans if span.value == value]
        if chosen := equal or quoted:
            return self._value(item, chosen[-1].value, chosen[-1])
        meant = {span.value for span in find(Utterance(value))}
        for start, end, offered in find(inputs.bot):
            if offered in meant and _is_accepted(inputs, inputs.said[start:end], quote):
                return Value(offered, inputs.said[start:end])
        if quote and self._answers(item, quote) and not (item.formatted or meant):
            return self._free(item, value, quote)  # "whenever you like"
        return None

    def _number(self, item: Profile, value: str, quote: Span | None) -> Value | None:
        """It may be a sum or be converted, and "my wife and I" are 2."""
        if (
            not _FIGURE.fullmatch(value)
            and len(amounts := cue("numbers.any").findall(fold(value))) == 1
        ):
            value = write_number(read_number(amounts[0]))
        if not _FIGURE.fullmatch(value):
            return None
        if span := locate(value, self._user.text):
            return self._value(item, value, span) if self._unclaimed(item, span, True) else None
        if _is_accepted(self._inputs, value, quote):
            return Value(value, value)
        if quote is None or is_only_a_stance(said := self._said(quote)):
            return None
        if re.fullmatch(r"\d+", said):
            return self._value(item, said, quote)
        counted = (
            cue("numbers.any").search(said) or cue("counts.half").search(said)
        ) and self._unclaimed(item, quote)
        deduced = item.item.implicit or (self._answers(item, quote) and not item.item.explicit)
        return self._value(item, value, quote) if counted or deduced else None

    def _spelled(self, item: Profile, value: str, quote: Span | None) -> Value | None:
        if _is_spelled(value, self._user.text):
            return self._value(item, value, quote or self._user.clauses[0])
        return Value(value, value) if _is_accepted(self._inputs, value, quote) else None

    def _free(self, item: Profile, value: str, quote: Span | None) -> Value | None:
        inputs, named = self._inputs, item.kind in NAMES
        if named and set(words(value)) <= item.cues:
            return None
        if span := locate(value, self._user.text):
            fits = self._unclaimed(item, span, named) or self._answers(item, span)
            unfit = is_refused(self._user.text, span.start) or (
                named and not self._could_name(item, span)
            )
            if fits and not (unfit and named):
                return self._value(item, value, span)
        elif quote and self._follows(item, value, quote):
            return self._value(item, value, quote)
        offered = _is_accepted(inputs, value, quote) and not (
            named and self._is_another(item, value)
        )
        return Value(value, value) if offered else None

    def _is_another(self, item: Profile, value: str) -> bool:
        """Whether the bot gave it as something else, such as a date and not a city."""
        bot = self._inputs.bot
        span = locate(value, bot.text)
        mentions = Finder(self._inputs, bot, ()).mentions(self._items)
        fits = [each for found, each in mentions.items() if span and span.overlaps(found)]
        return bool(fits) and not any(item in each for each in fits)

    def _follows(self, item: Profile, value: str, quote: Span) -> bool:
        """Whether a value that is not in the message is a rewording of the quote."""
        inputs = self._inputs
        held = str(inputs.values.get(item.name) or "")
        if not self._unclaimed(item, quote):
            return False
        if _is_spelled(value, self._user.text):
            return True
        if item.kind in NAMES:  # "Smith, first name John", and 姓王，叫建国
            parts = value.split() if value.isascii() else value
            if all(locate(part, f"{self._user.text} {fold(held)}") for part in parts):
                return any(locate(part, self._user.text) for part in parts)
        elif _is_supported(value, inputs.message, held):
            return True
        if item.kind == "person" or re.search(r"\d", value):
            return False
        if item.item.implicit:
            return True
        asked = self._answers(item, quote) or item.kind == "place"
        return asked and self._meanings.scores(self._said(quote), [value])[0] >= _REWORDED

    def _records(self, claim: Claim, quote: Span | None) -> Value | None:
        inputs, value = self._inputs, claim.value
        if isinstance(value, str):
            with suppress(ValueError, RecursionError):
                value = json.loads(value)
        held = json.dumps(inputs.values.get(claim.item.name) or "", ensure_ascii=False)
        offered = inputs.said if inputs.user.stance == "yes" else ""
        known = "\n".join([held, offered, self._speaker, claim.item.constraint])
        records = _supported_records(value, inputs, known, quoted=quote is not None)
        return None if records is None else Value(records, claim.quote, quote)

    def _is_allowed(self, item: Profile, value: str, quote: Span) -> bool:
        """Whether it is a word that the constraint provides for, such as "unknown" or 无."""
        provided = locate(value, fold(item.item.constraint)) and not re.search(r"\d", value)
        waiting = item.item is self._inputs.waiting
        if is_only_a_stance(value) or _is_nothing(value):
            polled = waiting or (item in self._asked or bool(self._inputs.user.stance and provided))
            return polled and bool(provided or item.kind == "text")
        if not provided or item.kind in NAMES or set(words(value)) <= item.cues:
            return False
        return waiting or (bool(self._unclaimed(item, quote)) and not item.item.explicit)

    def _could_name(self, item: Profile, span: Span) -> bool:
        """Where the user writes capitals, a name has one. And what follows "in" is a place."""
        raw, before = self._user.raw, self._user.before(span)
        if item.item is self._inputs.waiting or not raw.isascii():
            return True
        if item.kind != "place" and cue("places.within").search(before):
            return False
        cased = not re.sub(r"\b[A-Z]\b", "", raw[1:]).islower()
        capital = not raw[span.start : span.end].islower()
        return capital if cased else bool(cue("names.before_any").search(before))

    def _answers(self, item: Profile, quote: Span) -> bool:
        """A bare yes, or a greeting, answers only a question of yes or no."""
        said = self._said(quote)
        polar = item.options.poles or self._inputs.user.stance in ("no", "decline")
        empty = is_only_a_stance(said) or recognise_courtesy(said)
        settles = polar and not recognise_courtesy(self._inputs.message)
        return item.item is self._inputs.waiting and bool(not empty or settles)

    def _unclaimed(self, item: Profile, quote: Span, whole: bool = False) -> list[str]:
        """Its words, without those that spell out another item's value.

        A name or a number must be `whole`: it may have none of those.
        """
        text = self._said(quote)
        for span, fits in self._mentions.items():
            others = [each for each in fits if not each.free and each.kind != item.kind]
            if item not in fits and others and span.overlaps(quote):
                if whole:
                    return []
                text = text.replace(self._said(span), " ")
        return [] if is_only_a_stance(text) or recognise_courtesy(text) else words(text)

    def _said(self, span: Span) -> str:
        return self._user.text[span.start : span.end]

    def _value(self, item: Profile, text: str, span: Span) -> Value:
        held = self._inputs.values.get(item.name)
        if item.item.incremental and isinstance(held, str):
            merged = set(terms(held)) & set(terms(text)) or self._user.corrects(span)
            text = text if merged else add_to(held, text)
        return Value(text, self._user.raw[span.start : span.end].strip(), span)


def _merged(values: Sequence[Value]) -> str:
    parts = (part for value in values for part in re.split(", |，", str(value.text)))
    return ", ".join(dict.fromkeys(parts)) if values[1:] else str(values[0].text)


def _is_supported(value: str, message: str, known: str) -> bool:
    """Whether most of its words, and all its figures, are in the message or were `known`."""
    text = fold(message)
    spoken = [span.value for span in (*find_numbers(text), *find_phones(text))]
    figures = {*re.findall(r"\d+", f"{text} {fold(known)}"), *spoken}
    if not set(re.findall(r"\d+", fold(value))) <= figures:
        return False
    own, new = set(terms(value)), {*terms(message), *spoken}
    return bool(own & new) and len(own & (new | set(terms(known)))) >= _LEAST_SHARE * len(own)


def _is_spelled(value: str, text: str) -> bool:
    """Whether its letters and digits stand in a row in folded text, however they are spaced."""
    squashed = re.sub(r"[\W_]", "", fold(value))
    return len(squashed) > 2 and squashed in re.sub(r"[\W_]", "", as_digits(text))


def _times_agree(value: str, user: Utterance, quote: Span) -> bool:
    """For a span of time, and for an hour whose part of the day only the context gives."""
    hours = [int(hour) % 12 for hour in re.findall(r"(\d\d?):\d\d", value)]
    if hours[1:]:
        said = cue("numbers.any").findall(user.text, quote.start, quote.end)
        return set(hours) <= {read_number(number) % 12 for number in said}
    return any(
        value in e.value.split() for e in find_readings(user.text, True) if e.overlaps(quote)
    )


def _supported_records(
    value: JsonValue, inputs: ExtractorInput, known: str, quoted: bool
) -> list[JsonValue] | None:
    """A list of objects, with "" for each field that neither the message nor `known` has."""
    records = [value] if isinstance(value, dict) else value
    if not isinstance(records, list):
        return None
    text, known = inputs.user.text, fold(known)
    dates = {span.value for past in (False, True) for span in find_dates(text, inputs.today, past)}
    kept: list[JsonValue] = []
    new = False
    for record in (each for each in records if isinstance(each, dict)):
        fields: dict[str, JsonValue] = {}
        for key, field in record.items():
            said = "" if field is None or isinstance(field, list | dict) else str(field)
            given = bool(locate(said, text) or said in dates or _is_supported(said, text, ""))
            given = given or _is_spelled(said, text)
            fields[key] = field if given or locate(said, known) else ""
            new = new or given
        if any(field != "" for field in fields.values()):
            kept.append(fields)
    return kept if (new or quoted) and (kept or not records) else None


def _is_accepted(inputs: ExtractorInput, value: str, quote: Span | None) -> bool:
    """Whether a value that an LLM took from the bot's last words is one that the user chose."""
    bot = inputs.bot
    span = locate(value, bot.text)
    if span and (bot.ruled_out(span) or _is_a_fact(bot.clause(span).value)):
        return False
    if inputs.user.stance in ("no", "decline", "wait") or not (
        span or locate(value, fold(inputs.shown))
    ):
        return False
    if inputs.user.stance == "yes" and span:
        closed = not inputs.open_question or cue("asking.closed").search(inputs.question)
        if closed and not cue("asking.choice").search(bot.sentence(span).value):
            return True
    said = inputs.user.text[quote.start : quote.end] if quote else ""
    shared = set(terms(said)) & set(terms(fold(value)))
    return not is_only_a_stance(said) and bool(
        shared
        or cue("asking.points").search(said)
        or (inputs.waiting and said and locate(said, bot.text))
    )


def _is_a_fact(clause: str) -> bool:
    return bool(cue("asking.fact").search(clause)) and "?" not in clause


def _is_nothing(value: str) -> bool:
    return not value or fold(value) in word_set("answers.nothing")

"""Keeps those of an LLM's claims that the user's words bear out.

A model reads negations and questions better than rules do, so a claim is kept whole, or else
the user is asked again. It is never turned into another: only a date or a time is worked out here.
"""

import re
from collections.abc import Mapping, Sequence

from rag_dialog.dialogue.understand.acts import recognise_courtesy
from rag_dialog.dialogue.understand.extract import polarity, records
from rag_dialog.dialogue.understand.extract.candidates import Finder
from rag_dialog.dialogue.understand.extract.free_text import add_to
from rag_dialog.dialogue.understand.extract.llm import Claim
from rag_dialog.dialogue.understand.extract.meaning import Meanings
from rag_dialog.dialogue.understand.extract.names import is_namelike
from rag_dialog.dialogue.understand.extract.profiles import NAMES, Profile, profile
from rag_dialog.dialogue.understand.extract.support import (
    is_accepted,
    is_nothing,
    is_spelled,
    is_supported,
    times_agree,
)
from rag_dialog.dialogue.understand.extract.utterance import (
    Utterance,
    clause_stance,
    is_only_a_stance,
    locate,
)
from rag_dialog.dialogue.understand.extract.values import ExtractorInput, Unclear, Value
from rag_dialog.text.language import count_words, fold
from rag_dialog.text.lexicon import cue
from rag_dialog.text.negation import is_refused
from rag_dialog.text.numbers import read_number, write_number
from rag_dialog.text.spans import Span, blank
from rag_dialog.text.terms import terms, words

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_FIGURE = re.compile(r"-?\d+(?:\.\d+)?")
_RELATED, _REWORDED, _SAME = 0.3, 0.4, 0.6
_LEAST_KEPT = 0.6  # of the held words, in a value into which a model has merged them
_LONGEST_SYNONYM = 2  # words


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

    def doubts(self, claims: Sequence[Claim], kept: Mapping[str, Value]) -> dict[str, Unclear]:
        """The claims that were not kept, though the user did say something of their items.

        A small model also makes claims out of nothing, and those are nothing to ask about.
        """
        user, found = self._user, {}
        used = [value.span for value in kept.values() if value.span]
        for claim in (each for each in claims if each.item.name not in kept):
            item, quote = profile(claim.item), locate(claim.quote, user.text)
            held = self._inputs.values.get(item.name)
            if not quote or held == claim.value or is_nothing(_text(claim, item)):
                continue
            rest = blank(user.text, used)[quote.start : quote.end]
            if not words(rest) or user.inquires(quote) or user.ruled_out(quote):
                continue
            if recognise_courtesy(rest) or is_only_a_stance(rest) or user.stance == "decline":
                continue
            named = not item.cues.isdisjoint(words(rest))
            if item in self._asked or user.corrects(quote) or (named and user.puts_forward(quote)):
                found[item.name] = Unclear("meaning", user.raw[quote.start : quote.end])
        return found

    def _may_name(self, item: Profile, value: Value) -> bool:
        if item.kind != "person" or item.options.all or value.span is None:
            return True
        span = locate(str(value.text), self._user.text) or value.span
        return is_namelike(str(value.text), span, self._inputs, self._meanings)

    def _check(self, claim: Claim) -> Value | None:
        item, quote = profile(claim.item), locate(claim.quote, self._user.text)
        if claim.item.json:
            kept = records.borne_out(claim.value, item, self._inputs, self._speaker, bool(quote))
            return None if kept is None else Value(kept, claim.quote, quote)
        value, options = _text(claim, item), item.options
        if option := options.completed(value):
            return self._option(item, option, quote)
        if claim.item.options and not claim.item.open_ended:
            spans = options.find(fold(value), asked=False)
            named = [span.value for span in spans if not is_refused(fold(value), span.start)]
            if named[1:] and not claim.item.incremental:
                return None
            found = [one for each in named if (one := self._option(item, each, quote))]
            whole = found and len(found) == len(named)
            return found[-1]._replace(text=_merged(found)) if whole else None
        if quote and self._is_allowed(item, value, quote):
            return self._value(item, value, quote)
        if is_nothing(value):
            return None
        if item.kind in ("date", "datetime") or _ISO_DATE.fullmatch(value):
            return self._resolved(item, value, quote)
        if item.kind == "time":
            if quote and times_agree(value, self._user, quote):
                return self._value(item, value, quote)
            return self._resolved(item, value, quote)
        if item.kind in ("phone", "code"):
            return self._spelled(item, value, quote)
        if _FIGURE.fullmatch(value) or item.kind == "number":
            return self._number(item, value, quote)
        return self._free(item, value, quote)

    def _option(self, item: Profile, option: str, quote: Span | None) -> Value | None:
        options, inputs = item.options, self._inputs
        if is_only_a_stance(inputs.message) and inputs.user.stance in ("yes", "no"):
            return self._polar(item, option, self._user.clauses[0])
        named = [] if options.bare else options.find(self._user.text, item in self._asked)
        if own := [span for span in named if span.value == option]:
            meant = [span for span in own if not is_refused(self._user.text, span.start)]
            return self._value(item, option, meant[-1]) if meant else None
        if is_accepted(inputs, option, quote):
            return Value(option, option)
        if quote is None or any(span[:2] == quote[:2] for span in named):
            return None
        said = self._said(quote)
        if is_only_a_stance(said) and inputs.user.stance != "decline":
            return self._polar(item, option, quote)
        if options.named_in_part(said) == [option] and not self._user.ruled_out(quote):
            return self._value(item, option, quote)
        if item.item.explicit and not self._is_stated(item, option, said):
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

    def _polar(self, item: Profile, option: str, quote: Span) -> Value | None:
        """What a yes or a no means is the model's to say, unless the question says otherwise."""
        inputs, stance = self._inputs, clause_stance(self._said(quote))
        question = polarity.Question(inputs.bot)
        polled = inputs.waiting is None and cue("asking.polls").search(inputs.bot.text)
        paired = item.options.poles or polarity.objection(item.options)
        if not (item in self._asked or (polled and paired)):
            return Value(option, option) if is_accepted(inputs, option, quote) else None
        if is_only_a_stance(inputs.message) and stance in ("yes", "no"):
            pole: polarity.Pole = "yes" if stance == "yes" else "no"
            if polarity.chosen(item.options, inputs, pole, guess=False) not in (None, option):
                return None
        elif polarity.is_premature(item.options, option, inputs.user):
            return None  # "yes, but wait"
        if question.open and not paired:
            return None
        return self._value(item, option, quote)

    def _is_stated(self, item: Profile, option: str, said: str) -> bool:
        """Another name for an option states it, as "NYC" does. "My knee hurts" only implies one."""
        options = item.options
        if options.poles or options.prose or item.kind in NAMES or polarity.objection(options):
            return True
        own = set(words(option)).difference(*(words(e) for e in options.all if e != option))
        brief = item in self._asked and count_words(said) <= _LONGEST_SYNONYM
        if brief or not own.isdisjoint(words(said)):
            return True
        scores = self._meanings.scores(said, options.all)
        return bool(scores[options.all.index(option)] >= max(_SAME, scores.max()))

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
        meant, copied = {span.value for span in find(Utterance(value))}, locate(value, user.text)
        equal = equal or [e for e in quoted if e.value in meant or (copied and copied.overlaps(e))]
        if chosen := equal or quoted:
            single = len({span.value for span in chosen}) == 1
            return self._value(item, chosen[-1].value, chosen[-1]) if single else None
        for start, end, offered in find(inputs.bot):
            if offered in meant and is_accepted(inputs, inputs.said[start:end], quote):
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
        if is_accepted(self._inputs, value, quote):
            return Value(value, value)
        if quote is None or is_only_a_stance(said := self._said(quote)):
            return None
        if re.fullmatch(r"\d+", said):
            converted = words(self._user.after(quote))  # "18" months are 1.5 years
            return self._value(item, value, quote) if converted else None
        counted = (
            cue("numbers.any").search(said) or cue("counts.half").search(said)
        ) and self._unclaimed(item, quote)
        deduced = item.item.implicit or (self._answers(item, quote) and not item.item.explicit)
        return self._value(item, value, quote) if counted or deduced else None

    def _spelled(self, item: Profile, value: str, quote: Span | None) -> Value | None:
        if is_spelled(value, self._user.text):
            return self._value(item, value, quote or self._user.clauses[0])
        return Value(value, value) if is_accepted(self._inputs, value, quote) else None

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
        offered = is_accepted(inputs, value, quote) and not (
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
        if is_spelled(value, self._user.text):
            return True
        if item.kind in NAMES:  # "Smith, first name John", and 姓王，叫建国
            parts = value.split() if value.isascii() else value
            if all(locate(part, f"{self._user.text} {fold(held)}") for part in parts):
                return any(locate(part, self._user.text) for part in parts)
        elif is_supported(value, inputs.message, held):
            return True
        if item.kind == "person" or re.search(r"\d", value):
            return False
        if item.item.implicit:
            return True
        asked = self._answers(item, quote) or item.kind == "place"
        return asked and self._meanings.scores(self._said(quote), [value])[0] >= _REWORDED

    def _is_allowed(self, item: Profile, value: str, quote: Span) -> bool:
        """Whether it is a word that the constraint provides for, such as "unknown" or 无."""
        provided = locate(value, fold(item.item.constraint)) and not re.search(r"\d", value)
        waiting = item.item is self._inputs.waiting
        if is_only_a_stance(value) or is_nothing(value):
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
        if item.options.all and self._inputs.user.stance and not self._inputs.after_answer:
            return item.item is self._inputs.waiting  # "great, thanks"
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
            old = set(terms(held))
            merged = len(old & set(terms(text))) >= _LEAST_KEPT * len(old)
            merged = merged or self._user.corrects(span)
            text = text if merged else add_to(held, text)
        return Value(text, self._user.raw[span.start : span.end].strip(), span)


def _text(claim: Claim, item: Profile) -> str:
    """A model that is not held to the schema may give true for "yes", or a list."""
    value = claim.value
    if item.options.bare and (flag := str(value).lower()) in ("true", "false"):
        return item.options.poles["yes" if flag == "true" else "no"]
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return str(value).strip() if item.item.json or not isinstance(value, dict) else ""


def _merged(values: Sequence[Value]) -> str:
    parts = (part for value in values for part in re.split(", |，", str(value.text)))
    return ", ".join(dict.fromkeys(parts)) if values[1:] else str(values[0].text)

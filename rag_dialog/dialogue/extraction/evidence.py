"""Keeps those of an LLM's claims that the user's words bear out."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress

from pydantic import JsonValue

from rag_dialog.dialogue.extraction.asking import asked_items, offered_values
from rag_dialog.dialogue.extraction.claims import Claim
from rag_dialog.dialogue.extraction.hearing import Hearing, Value
from rag_dialog.dialogue.extraction.meaning import Meanings, is_prose
from rag_dialog.dialogue.extraction.mentions import Finder
from rag_dialog.dialogue.extraction.numbers import find_numbers
from rag_dialog.dialogue.extraction.options import options_of
from rag_dialog.dialogue.extraction.profiles import NAMES, Profile, profile, words
from rag_dialog.dialogue.extraction.rules import add_to
from rag_dialog.dialogue.extraction.stances import clause_stance, is_only_a_stance
from rag_dialog.dialogue.extraction.support import is_supported, locate, supported_records
from rag_dialog.dialogue.extraction.utterance import Span, fold

_RESOLVED = ("date", "time", "datetime", "number", "phone", "code")
_NOTHING = ("", "null", "none", "n/a", "unknown", "未知", "未提及")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_RELATED = 0.3


class Evidence:
    def __init__(self, hearing: Hearing, meanings: Meanings, speaker: str) -> None:
        """`speaker` is what a record may call the user."""
        self._hearing, self._user, self._meanings = hearing, hearing.user, meanings
        self._speaker = speaker
        self._items = [profile(item) for item in hearing.items]
        self._asked = asked_items(hearing, self._items)
        self._mentions = Finder(hearing, self._user, self._asked).mentions(self._items)

    def values(self, claims: Sequence[Claim]) -> dict[str, Value]:
        found = ((claim.item.name, self._check(claim)) for claim in claims)
        return {name: value for name, value in found if value}

    def _check(self, claim: Claim) -> Value | None:
        item, quote = profile(claim.item), locate(claim.quote, self._user.text)
        if claim.item.json:
            return self._records(claim)
        value = "" if isinstance(claim.value, list | dict) else str(claim.value).strip()
        option = options_of(claim.item).spelled(value)
        if option:
            return self._option(item, option, quote)
        if value.lower() in _NOTHING and not (quote and locate(value, self._user.text)):
            return None
        if claim.item.options:
            named = options_of(claim.item).find(fold(value), asked=False)
            if len(named) == 1 and not (claim.item.incremental or claim.item.open_ended):
                return self._option(item, named[0].value, quote)
            if not claim.item.open_ended:
                return self._several_options(item, named)
        if item.kind in _RESOLVED or _ISO_DATE.fullmatch(value):
            return self._resolved(item, value, quote)
        return self._free(item, value, quote)

    def _option(self, item: Profile, option: str, quote: Span | None) -> Value | None:
        options, user, stance = options_of(item.item), self._user, self._hearing.stance
        named = [s for s in options.find(user.text, item in self._asked) if not options.bare]
        if own := [span for span in named if span.value == option]:
            meant = [span for span in own if self._is_meant(span)]
            return self._value(item, option, meant[-1]) if meant else None
        if options.bare and stance in options.poles:
            answers = item in self._asked or (self._hearing.waiting is None and self._is_polled())
            agrees = answers and options.poles[stance] == option
            return self._value(item, option, user.clauses[0]) if agrees else None
        if accepted := self._accepted(item, option, quote):
            return accepted
        if quote is None or any(not user.ruled_out(span) for span in named):
            return None
        prose = is_prose(item.item.options)
        if item.item.explicit and not (prose or options.poles):
            return None
        if self._answers(item, quote) or (prose and item.item is self._hearing.waiting):
            return self._value(item, option, quote)
        if not (prose or self._is_meant(quote)) or not (own_words := self._unclaimed(item, quote)):
            return None
        if options.bare:
            related = not item.cues.isdisjoint(own_words)
        else:
            scores = self._meanings.scores(user.text[quote.start : quote.end], options.all)
            related = scores[options.all.index(option)] >= max(_RELATED, scores.max() - 0.05)
        return self._value(item, option, quote) if related or item.item.implicit else None

    def _several_options(self, item: Profile, named: Sequence[Span]) -> Value | None:
        """Of an incremental item, each of which the message must name."""
        said = options_of(item.item).find(self._user.text, item in self._asked)
        new = [s for s in said if self._is_meant(s) and s.value in {n.value for n in named}]
        if not item.item.incremental or not new:
            return None
        return self._value(item, ", ".join(dict.fromkeys(span.value for span in new)), new[0])

    def _resolved(self, item: Profile, value: str, quote: Span | None) -> Value | None:
        """The LLM only says which words are meant. Their value is worked out here."""
        hearing = self._hearing
        finder = Finder(hearing, self._user, [item] if quote else self._asked)
        dated = item.kind not in _RESOLVED
        spans = finder.dates(item) if dated else finder.of_kind(item)
        spans = [span for span in spans if self._is_meant(span)]
        quoted = [span for span in spans if quote and quote.overlaps(span)]
        equal = [span for span in quoted or spans if span.value == value]
        alone = len(spans) == 1 and len(self._mentions.get(Span(*spans[0][:2]), ())) == 1
        if chosen := equal or quoted or (spans if alone else []):
            return self._value(item, chosen[-1].value, chosen[-1])
        if accepted := self._accepted(item, value, quote):
            return accepted
        if not quote or dated or item.formatted:
            return None
        deduced = item.item.implicit or (self._answers(item, quote) and not item.item.explicit)
        if item.kind == "number" and value.isdecimal():  # "my wife and I" are 2
            spoken = find_numbers(self._user.text[quote.start : quote.end])
            return self._value(item, value, quote) if deduced and not spoken else None
        if self._answers(item, quote) and item.kind in ("date", "time", "code"):
            return self._free(item, value, quote)  # "whenever you like"
        return None

    def _free(self, item: Profile, value: str, quote: Span | None) -> Value | None:
        hearing, user = self._hearing, self._user
        held = hearing.values.get(item.item.name)
        span = locate(value, user.text)
        place = span or quote
        named = item.kind in NAMES
        if set(words(value)) <= item.cues and named:
            return None
        if is_only_a_stance(value) and not named:
            answers = item in self._asked or (hearing.waiting is None and self._is_polled())
            if answers and hearing.stance == clause_stance(value):
                return self._value(item, value, user.clauses[0])
        if place and not user.inquires(place) and self._unclaimed(item, place, named):
            if named and span and not self._could_name(item, span):
                return None
            if span or is_supported(value, hearing.message, str(held or "")):
                return None if span and user.ruled_out(span) else self._value(item, value, place)
            allowed = locate(value, fold(item.item.constraint)) and not named
            deduced = item.item.implicit and not re.search(r"\d", value)
            if deduced or (allowed and not item.item.explicit):
                return self._value(item, value, place)
        if accepted := self._accepted(item, value, quote):
            return accepted
        if quote and self._answers(item, quote) and not is_only_a_stance(hearing.message):
            listed = locate(value, fold(item.item.constraint))
            said = user.raw[quote.start : quote.end]
            if not named and (listed or self._unclaimed(item, quote)):
                return self._value(item, value if listed else said, quote)
        return None

    def _records(self, claim: Claim) -> Value | None:
        hearing, value = self._hearing, claim.value
        if isinstance(value, str):
            with suppress(ValueError, RecursionError):
                value = json.loads(value)
        held = json.dumps(hearing.values.get(claim.item.name) or "", ensure_ascii=False)
        offered = hearing.said if hearing.stance == "yes" else ""
        known = "\n".join([held, offered, self._speaker, claim.item.constraint])
        quote = locate(claim.quote, self._user.text)
        records = supported_records(value, hearing, known, quoted=quote is not None)
        return None if records is None else Value(records, claim.quote, quote)

    def _accepted(self, item: Profile, value: str, quote: Span | None) -> Value | None:
        """A yes to the bot's offer, or a choice such as "the second" among those it listed."""
        hearing = self._hearing
        if hearing.stance == "yes":
            offer = offered_values(hearing, self._items).get(item.item.name)
            if offer and (item.kind in _RESOLVED or locate(value, fold(offer.evidence))):
                return offer
        listed = locate(value, hearing.bot.text)
        chooses = quote and (self._answers(item, quote) or self._picks(quote))
        if not listed or hearing.bot.ruled_out(listed) or item.kind in ("date", "datetime"):
            return None
        plain = item.kind == "text" and len(options_of(item.item).find(hearing.bot.text, False)) < 2
        agrees = hearing.stance == "yes" and plain and quote and "?" in hearing.bot.text
        bare = is_only_a_stance(hearing.message)
        return Value(value, value) if agrees or (chooses and not bare) else None

    def _picks(self, quote: Span) -> bool:
        ordinal = (
            r"\b(?:first|second|third|last|earlier|later|cheap\w+) one|第.[个位班]|最[早晚后便]"
        )
        return bool(re.search(ordinal, self._user.text[quote.start : quote.end]))

    def _could_name(self, item: Profile, span: Span) -> bool:
        """Where the user writes capitals, a name has one. And what follows "in" is a place."""
        raw = self._user.raw
        if item.kind != "place" and re.search(r"\b(?:in|near) $", self._user.before(span)):
            return False
        cased = raw.isascii() and not raw[1:].replace("I", "").islower()
        text = raw[span.start : span.end]
        if item.item is self._hearing.waiting or not raw.isascii():
            return True
        lead = re.search(r"\b(?:in|to|from|is|am|i'?m|with|dr\.?) $", self._user.before(span))
        return text != text.lower() and cased if not lead else not cased or text != text.lower()

    def _is_meant(self, span: Span) -> bool:
        return not self._user.ruled_out(span) and not self._user.inquires(span)

    def _is_polled(self) -> bool:
        return bool(re.search(r"\?|confirm|确认", self._hearing.bot.text))

    def _answers(self, item: Profile, quote: Span) -> bool:
        evades = self._hearing.stance in ("decline", "wait") or self._user.inquires(quote)
        return item.item is self._hearing.waiting and not evades

    def _unclaimed(self, item: Profile, quote: Span, whole: bool = False) -> list[str]:
        """Its words, without those that spell out another item's value.

        A name must be `whole`: it may have none of those.
        """
        text = self._user.text[quote.start : quote.end]
        for span, fits in self._mentions.items():
            if item not in fits and span.overlaps(quote) and any(not e.free for e in fits):
                if whole:
                    return []
                text = text.replace(self._user.text[span.start : span.end], " ")
        if is_only_a_stance(text):
            return []
        return words(text) or text.split()[: item.item is self._hearing.waiting]

    def _value(self, item: Profile, text: JsonValue, span: Span) -> Value:
        held = self._hearing.values.get(item.item.name)
        if item.item.incremental and isinstance(held, str) and isinstance(text, str):
            merged = is_supported(held, text, "") or self._user.corrects(span)
            text = text if merged else add_to(held, text)
        return Value(text, self._user.raw[span.start : span.end].strip(), span)

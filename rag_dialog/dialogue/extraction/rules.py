"""The extractor that needs no LLM. Every value that it gives stands in the message or an offer."""

import json
import re
from collections.abc import Sequence
from functools import cached_property

from pydantic import JsonValue

from rag_dialog.dialogue.extraction.asking import (
    asked_items,
    is_open,
    last_question,
    offered_values,
)
from rag_dialog.dialogue.extraction.assigning import choose_item, last_named
from rag_dialog.dialogue.extraction.direct import direct_answer, labelled, swapped
from rag_dialog.dialogue.extraction.hearing import Heard, Hearing, Value
from rag_dialog.dialogue.extraction.meaning import (
    LEAST_FOR_AN_INTENT,
    Meanings,
    is_about_asking,
    is_prose,
)
from rag_dialog.dialogue.extraction.mentions import Finder
from rag_dialog.dialogue.extraction.options import options_of
from rag_dialog.dialogue.extraction.profiles import NAMES, Profile, profile, words
from rag_dialog.dialogue.extraction.stances import is_only_a_stance
from rag_dialog.dialogue.extraction.utterance import Span, Utterance, fold, is_negative
from rag_dialog.dialogue.understanding.choices import understand_choice
from rag_dialog.dialogue.understanding.clauses import is_question
from rag_dialog.dialogue.understanding.courtesy import recognise_courtesy
from rag_dialog.language import plain_words

_EITHER = re.compile(r"\s*,?\s*(?:or|或者?|还是)(?: an?| on| at| the)?\s*")
_LOOKS_BACK = re.compile(r"\b(?:since|was|were|had|last time)\b|上次|[开起]始|以来")
_ALREADY_EXPLAINED = 0.15  # a clause that gave a value is less likely to mean an intent too
_MOST_CLAUSES = 8  # that the encoder reads


class Extraction:
    """One message being read. The surest steps come first, and each leaves the rest less."""

    def __init__(self, hearing: Hearing, meanings: Meanings) -> None:
        self._hearing, self._user, self._meanings = hearing, hearing.user, meanings
        self._items = [profile(item) for item in hearing.items]
        self._asked = asked_items(hearing, self._items)
        self._waiting = self._asked[0] if len(self._asked) == 1 else None
        self._taken: list[Span] = []
        self._whole: set[int] = set()
        """The starts of the clauses that mean an intent or an option, even if they ask."""
        self.heard = Heard()

    def read(self) -> Heard:
        if not self.read_plain_answer():
            self._free_corrections()
            self._by_meaning()
            self._direct_answer()
            self._implied_no()
            self._leftovers()
        self._accepted_offers()
        return self.heard

    def read_plain_answer(self) -> bool:
        """Reads what is spelled out, and says whether the message is only the answer asked for."""
        self._spelled_out()
        self._choice()
        if self._waiting is None or self._open(self._waiting):
            return False
        rest = self._user.text
        for start, end, _ in self._taken:
            rest = rest[:start] + " " * (end - start) + rest[end:]
        return not words(rest) or is_only_a_stance(rest)

    def answers(self) -> dict[str, Value]:
        """The dates, numbers and options that were asked for, among the values found so far."""
        asked = (each for each in self._asked if each.item.options or each.kind not in NAMES)
        values = self.heard.values
        return {each.item.name: values[each.item.name] for each in asked if not self._open(each)}

    def _spelled_out(self) -> None:
        user, finder = self._user, Finder(self._hearing, self._user, self._asked)
        for span, fits in finder.mentions(self._items).items():
            rivals = [item for item in fits if self._means_it(span, item, fits[item])]
            if not rivals:
                self._taken += [span] if user.ruled_out(span) else []
            elif item := self._whose(span, rivals):
                earlier = self.heard.values.get(item.item.name)
                if earlier and earlier.span and earlier.text != fits[item]:
                    if item.item.incremental:
                        fits[item] = f"{earlier.text}, {fits[item]}"
                    elif _EITHER.fullmatch(user.text, earlier.span.end, span.start):
                        del self.heard.values[item.item.name]
                        self._taken.append(span)
                        continue
                self._take(item, span._replace(value=fits[item]))

    def _means_it(self, span: Span, item: Profile, value: str) -> bool:
        user, options = self._user, options_of(item.item)
        if user.ruled_out(span) or (options.bare and span.end - span.start < len(user.text) - 1):
            return False
        if user.inquires(span):  # one may ask about a thing while naming it, but not about a day
            return item.kind == "name" and not item.item.options and self._unset(item)
        if item in self._asked or item.kind not in ("date", "time", "datetime"):
            return True
        clause = user.clause(span).value
        alone = len(words(clause)) <= len(words(user.text[span.start : span.end])) + 1
        looks_back = _LOOKS_BACK.search(clause) and not item.past
        return not looks_back and bool(
            alone or user.puts_forward(span) or item.cues & {*words(clause)}
        )

    def _whose(self, span: Span, rivals: Sequence[Profile]) -> Profile | None:
        if len(rivals) == 1:
            return rivals[0]
        if pointed := choose_item(self._user, span, rivals):
            return pointed
        held = [each for each in rivals if self._was_ruled_out(each)]
        asked = [each for each in rivals if each in self._asked and self._open(each)]
        for some in (held, asked):
            if len(some) == 1:
                return some[0]
        return (
            last_named(fold(self._hearing.previous), rivals) if rivals[0].kind == "name" else None
        )

    def _was_ruled_out(self, item: Profile) -> bool:
        """As in "not the 5th, the 6th", where this item holds the 5th."""
        spans = Finder(self._hearing, self._user, ()).spans(item)
        held = self._hearing.values.get(item.item.name)
        return any(span.value == held and self._user.ruled_out(span) for span in spans)

    def _choice(self) -> None:
        """Yes, no, "the second one", part of an option's name, or a list of records."""
        item, hearing = self._waiting, self._hearing
        if item is None or not self._open(item):
            return
        options, whole = options_of(item.item), Span(0, len(hearing.message))
        if item.item.json and (records := _records(hearing.message)):
            self.heard.values[item.item.name] = Value(records, hearing.message, whole)
            self._taken.append(whole)
        elif hearing.stance in options.poles:
            # To "Is anything wrong?", a no does not mean "not correct".
            changes = hearing.stance == "yes" and self._corrected()
            if not changes and (options.bare or not is_negative(last_question(hearing))):
                first = self._user.clauses[0]
                self._take(item, first._replace(value=options.poles[hearing.stance]))
        elif options.all and not item.item.explicit and not self._user.asks(self._user.clauses[0]):
            listed = [span.value for span in options.find(hearing.bot.text, asked=False)]
            listed = list(dict.fromkeys(listed))
            labels = listed if listed[1:] else options.all
            place = understand_choice(hearing.message, labels)
            said = set(words(hearing.message))
            if isinstance(place, int) and (listed[1:] or said & set(words(labels[place]))):
                self._take(item, whole._replace(value=labels[place]))

    def _free_corrections(self) -> None:
        found: dict[Span, list[Profile]] = {}
        takes_back = re.search(r"\bnot\b|不是", self._user.text)
        for item in self._items:
            if item.free and self._open(item):
                held = self._hearing.values.get(item.item.name)
                span = labelled(self._user, item)
                if not span and takes_back and isinstance(held, str):
                    span = swapped(self._user, item, held)
                if span and not any(span.start == taken.start for taken in self._taken):
                    found.setdefault(span, []).append(item)
        for span, rivals in found.items():
            if owner := self._whose(span, rivals):
                self._take(owner, span)

    def _by_meaning(self) -> None:
        """Each clause may mean one intent or else some options, whichever it is nearer to."""
        intents = self._hearing.intents
        texts, clauses = [intent.text for intent in intents], self._telling_clauses()
        whole = [Span(0, len(self._user.text), self._user.text)] if clauses[1:] else []
        for clause in [*clauses, *whole]:
            if clause in whole and (self.heard.intents or self._taken):
                break
            scores = self._meanings.intents(Utterance(clause.value), texts) if intents else None
            if scores is not None and any(map(clause.overlaps, self._taken)):
                scores -= _ALREADY_EXPLAINED
            best = 0.0 if scores is None else float(scores.max())
            nearest = self._options_meant(clause, best if best >= LEAST_FOR_AN_INTENT else 0)
            if scores is not None and best >= LEAST_FOR_AN_INTENT and not nearest:
                matched = (i for i, score in zip(intents, scores, strict=True) if score == best)
                self.heard.intents += [each for each in matched if each not in self.heard.intents]
                self._taken.append(clause)
                self._whole.add(clause.start)

    def _telling_clauses(self) -> list[Span]:
        clauses = self._user.clauses[-_MOST_CLAUSES:]
        telling = [each for each in clauses if not is_only_a_stance(each.value)]
        return telling or ([] if self._waiting else clauses)

    def _options_meant(self, clause: Span, least: float) -> bool:
        user, found = self._user, False
        if recognise_courtesy(clause.value):
            return False
        text = clause.value
        for start, end, _ in filter(clause.overlaps, self._taken):
            text = text.replace(user.text[start:end], " ")
        for item in self._items:
            if self._may_be_meant(item, clause):
                prose = is_prose(item.item.options)
                said = (clause.value if prose else text).strip()
                asked = item in self._asked
                meant = words(text) and self._meanings.option(item, said, asked, self._common)
                if not meant or meant[1] <= least:
                    continue
                if not user.inquires(clause) or is_about_asking(meant[0]):
                    self._take(item, clause._replace(value=meant[0]))
                    self._whole.add(clause.start)
                    self.heard.remark = user.raw[clause.start : clause.end] * user.inquires(clause)
                    found = True
        return found

    @cached_property
    def _common(self) -> frozenset[str]:
        return frozenset().union(*(item.own_terms for item in self._items))

    def _may_be_meant(self, item: Profile, clause: Span) -> bool:
        declared, user = item.item, self._user
        if not declared.options or declared.explicit or not self._open(item):
            return False
        options = options_of(declared)
        # To an encoder one amount, or one city, is much like another.
        if options.bare or item.kind != "text" or any(map(str.isdecimal, options.all[0])):
            return False
        if is_prose(declared.options):
            return item in self._asked or not options.poles or declared.implicit
        if is_negative(clause.value) or user.inquires(clause):
            return False
        if item in self._asked or declared.implicit:
            return True
        answers_another = self._waiting and self._waiting.free and not user.puts_forward(clause)
        return not answers_another and (self._unset(item) or user.corrects(clause))

    def _direct_answer(self) -> None:
        item, hearing = self._waiting, self._hearing
        if item is None or not self._open(item):
            return
        closed = not is_open(last_question(hearing)) and item.kind == "text" and item.free
        bare_no = hearing.stance == "no" and is_only_a_stance(hearing.message)
        if hearing.stance == "decline" or (bare_no and not closed and not item.item.options):
            self.heard.declined = not self.heard.intents
            self._taken.append(self._user.clauses[0])
        elif closed and hearing.stance in ("yes", "no") and is_only_a_stance(hearing.message):
            self._take(item, Span(0, len(hearing.message), plain_words(hearing.message)))
        elif item.free and (span := direct_answer(self._user, item, self._taken)):
            # Where it is only inferred what was asked, a sentence may be about anything.
            sure = hearing.waiting or item.kind == "text" or len(words(span.value)) <= 3
            if sure:
                self._take(item, span)

    def _implied_no(self) -> None:
        """To correct a detail is to say that not all of them were right."""
        item = self._waiting
        no = item and item.item.implicit and options_of(item.item).poles.get("no")
        if item and no and self._open(item) and self._corrected():
            self.heard.values[item.item.name] = Value(no, self._hearing.message)

    def _accepted_offers(self) -> None:
        if self._hearing.stance == "yes":
            for name, value in offered_values(self._hearing, self._items).items():
                self.heard.values.setdefault(name, value)

    def _leftovers(self) -> None:
        user = self._user
        answered = [
            each for each in self._taken if not user.inquires(each) or each.start in self._whole
        ]
        left = [each for each in user.clauses if not any(map(each.overlaps, answered))]
        left = [each for each in left if not is_only_a_stance(each.value)]
        text = "".join(user.raw[start:end] for start, end, _ in left).strip(" ,，")
        if any(map(user.asks, left)):
            self.heard.question = text
        elif is_question(text) or (
            words(text)
            and not (self._taken or recognise_courtesy(text) or user.puts_forward(left[0]))
        ):  # a request, such as "can you help me find the car park?"
            self.heard.remark = text

    def _take(self, item: Profile, span: Span) -> None:
        value, held = span.value, self._hearing.values.get(item.item.name)
        if item.item.incremental and isinstance(held, str) and not self._user.corrects(span):
            value = add_to(held, value)
        evidence = self._user.raw[span.start : span.end].strip()
        self.heard.values[item.item.name] = Value(value, evidence, span)
        self._taken.append(span)

    def _open(self, item: Profile) -> bool:
        return item.item.name not in self.heard.values

    def _unset(self, item: Profile) -> bool:
        return self._hearing.values.get(item.item.name) is None

    def _corrected(self) -> bool:
        held = self._hearing.values
        return any(held.get(name, new.text) != new.text for name, new in self.heard.values.items())


def add_to(held: str, more: str) -> str:
    if fold(held) in fold(more):
        return more
    return held if fold(more) in fold(held) else f"{held}{', ' if held.isascii() else '，'}{more}"


def _records(message: str) -> list[JsonValue] | None:
    """As a form or a button sends them."""
    try:
        value = json.loads(message)
    except (ValueError, RecursionError):
        return None
    records = value if isinstance(value, list) else [value]
    return records if all(isinstance(record, dict) for record in records) else None

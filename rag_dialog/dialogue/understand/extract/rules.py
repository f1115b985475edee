"""The extractor that needs no LLM. Every value that it gives stands in the message or an offer."""

import json
from functools import cached_property
from typing import Literal

from pydantic import JsonValue

from rag_dialog.dialogue.understand.acts import COURTESIES, recognise_courtesy
from rag_dialog.dialogue.understand.choices import understand_choice
from rag_dialog.dialogue.understand.extract import free_text
from rag_dialog.dialogue.understand.extract.assignment import Chooser
from rag_dialog.dialogue.understand.extract.candidates import Finder
from rag_dialog.dialogue.understand.extract.meaning import (
    LEAST_FOR_AN_INTENT,
    Meanings,
    is_a_withdrawal,
    is_about_asking,
)
from rag_dialog.dialogue.understand.extract.names import find_bare_name, is_namelike
from rag_dialog.dialogue.understand.extract.profiles import Profile
from rag_dialog.dialogue.understand.extract.utterance import (
    Utterance,
    is_only_a_stance,
    stems,
    without_yes,
)
from rag_dialog.dialogue.understand.extract.validation import hold_back
from rag_dialog.dialogue.understand.extract.values import Extracted, ExtractorInput, Value
from rag_dialog.text.clauses import is_question
from rag_dialog.text.language import fold, plain_words
from rag_dialog.text.lexicon import cue, word_set
from rag_dialog.text.negation import is_negative
from rag_dialog.text.numbers import find_numbers
from rag_dialog.text.spans import Span, blank
from rag_dialog.text.terms import terms, words
from rag_dialog.text.vagueness import UNCLEAR

_ALREADY_EXPLAINED = 0.15  # a clause that gave a value is less likely to mean an intent too
_MOST_CLAUSES, _LONGEST_CLAUSE = 8, 300  # that the encoder reads


class RuleExtractor:
    """One message being read. The surest steps come first, and each leaves the rest less."""

    def __init__(self, inputs: ExtractorInput, meanings: Meanings) -> None:
        self._inputs, self._user, self._meanings = inputs, inputs.user, meanings
        self._items, self._asked = inputs.profiles, inputs.asked
        self._waiting = self._asked[0] if len(self._asked) == 1 else None
        self._chooser = Chooser(inputs)
        self._taken: list[Span] = []
        self._whole: set[int] = set()
        """The starts of the clauses that mean an intent or an option, even if they ask."""
        self.extracted = Extracted()

    def read(self) -> Extracted:
        if self._inputs.user.stance == "wait":
            return self.extracted
        if not self.read_plain_answer():
            self._free_corrections()
            self._by_meaning()
            if self._retraction():
                return self.extracted
            self._direct_answer()
            self._implied_no()
            self._leftovers()
        if self._inputs.user.stance == "yes":
            self.extracted.values = _offered(self._inputs) | self.extracted.values
        hold_back(self._inputs, self.extracted)
        return self.extracted

    def read_plain_answer(self) -> bool:
        """Reads what is spelled out, and says whether the message is only the answer asked for."""
        item = self._waiting
        if item and item.kind == "person" and (name := find_bare_name(self._user)):
            self._take(item, name)  # 周一鸣 is no Monday
        self._spelled_out()
        self._choice()
        if item is None or self._open(item):
            return False
        rest = blank(self._user.text, self._taken)
        return not (words(rest) or is_negative(fold(rest))) or is_only_a_stance(rest)

    def _spelled_out(self) -> None:
        user, chooser, values = self._user, self._chooser, self.extracted.values
        given = list(self._taken)
        for span, fits in chooser.mentions.items():
            if any(map(span.overlaps, given)):
                continue
            rivals = [item for item in fits if chooser.is_meant(span, item)]
            if not rivals:
                self._taken += [span] * (user.ruled_out(span) and not user.inquires(span))
            elif item := chooser.whose(span, rivals, list(values)):
                value, earlier = fits[item], values.get(item.name)
                if earlier and earlier.span and earlier.text != value:
                    if item.item.incremental and UNCLEAR not in (earlier.text, value):
                        value = f"{earlier.text}, {value}"
                    elif cue("options.either").fullmatch(user.text, earlier.span.end, span.start):
                        span, value = Span(earlier.span.start, span.end), UNCLEAR
                self._take(item, span._replace(value=value))

    def _choice(self) -> None:
        """Yes, no, "the second one", part of an option's name, or a list of records."""
        item, inputs = self._waiting, self._inputs
        if item is None or not self._open(item) or inputs.user.stance == "wait":
            return
        options, whole = item.options, Span(0, len(inputs.message))
        if item.item.json and (records := _records(inputs.message)):
            self.extracted.values[item.name] = Value(records, inputs.message, whole)
            self._taken.append(whole)
        elif options.poles:
            pole = _yes_or_no(inputs, blank(inputs.message, self._taken))
            # To "Is anything wrong?", a no does not mean "not correct".
            plain = options.bare or not is_negative(inputs.question)
            if pole and plain and not (pole == "yes" and self._corrected()):
                self._take(item, self._user.clauses[0]._replace(value=options.poles[pole]))
        elif options.all and not item.item.explicit and not self._user.asks(self._user.clauses[0]):
            if options.numbers and find_numbers(self._user.text):
                return  # among such labels, a number is no place in the list
            found = options.find(inputs.bot.text, asked=bool(options.numbers))
            listed = list(dict.fromkeys(span.value for span in found))
            labels = listed if listed[1:] else options.all
            place = understand_choice(inputs.message, labels)
            said = set(words(inputs.message))
            if isinstance(place, int) and (listed[1:] or said & set(words(labels[place]))):
                self._take(item, whole._replace(value=labels[place]))

    def _free_corrections(self) -> None:
        found: dict[Span, list[Profile]] = {}
        for item in self._items:
            span = (
                item.free
                and self._open(item)
                and free_text.correction(self._inputs, item, self._taken)
            )
            if span and not any(span.start == taken.start for taken in self._taken):
                found.setdefault(span, []).append(item)
        for span, rivals in found.items():
            if owner := self._chooser.whose(span, rivals, list(self.extracted.values)):
                self._take(owner, span)

    def _by_meaning(self) -> None:
        """Each clause may mean one intent or else some options, whichever it is nearer to."""
        # "I cannot come then, make it the morning" gives nothing up.
        stays = self._corrected()
        intents = [e for e in self._inputs.intents if not (stays and is_a_withdrawal(e.text))]
        texts, clauses = [intent.text for intent in intents], self._telling_clauses()
        whole = [Span(0, len(self._user.text), self._user.text)] if clauses[1:] else []
        for clause in (each for each in [*clauses, *whole] if len(each.value) <= _LONGEST_CLAUSE):
            if clause in whole and (self.extracted.intents or self._taken):
                break
            scores = self._meanings.intents(Utterance(clause.value), texts) if intents else None
            if scores is not None and any(map(clause.overlaps, self._taken)):
                scores -= _ALREADY_EXPLAINED
            best = 0.0 if scores is None else float(scores.max())
            nearest = self._options_meant(clause, best if best >= LEAST_FOR_AN_INTENT else 0)
            if scores is not None and best >= LEAST_FOR_AN_INTENT and not nearest:
                matched = (i for i, score in zip(intents, scores, strict=True) if score == best)
                self.extracted.intents += [
                    each for each in matched if each not in self.extracted.intents
                ]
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
        # What is spelled out and was not taken, such as a greeting's "morning", stays untaken.
        spelled = [
            span for span, fits in self._chooser.mentions.items() if not all(e.free for e in fits)
        ]
        text = blank(user.text, [*self._taken, *spelled])[clause.start : clause.end]
        for item in self._items:
            if self._may_be_meant(item, clause):
                said = (clause.value if item.options.prose else text).strip()
                asked = item in self._asked
                meant = words(text) and self._meanings.option(item, said, asked, self._common)
                if not meant or meant[1] <= least:
                    continue
                if not user.inquires(clause) or is_about_asking(meant[0]):
                    self._take(item, clause._replace(value=meant[0]))
                    self._whole.add(clause.start)
                    raw = user.raw[clause.start : clause.end]
                    self.extracted.remark = raw if user.inquires(clause) else ""
                    found = True
        return found

    @cached_property
    def _common(self) -> frozenset[str]:
        return frozenset().union(*(item.own_terms for item in self._items))

    def _may_be_meant(self, item: Profile, clause: Span) -> bool:
        declared, user = item.item, self._user
        if not declared.options or declared.explicit or not self._open(item):
            return False
        options = item.options
        # To an encoder one amount or one city is much like another, and so are yes and no.
        if options.poles or item.kind != "text" or any(map(str.isdecimal, options.all[0])):
            return False
        if options.prose or options.hours:
            return not options.hours
        if is_negative(clause.value) or user.inquires(clause):
            return False
        if item in self._asked or declared.implicit:
            return True
        answers_another = self._waiting and self._waiting.free and not user.puts_forward(clause)
        unset = declared.name not in self._inputs.values
        return not answers_another and (unset or user.corrects(clause))

    def _retraction(self) -> bool:
        """To "what should I change?" or an intent of the flow's own, "the date" means just that."""
        item, extracted = self._waiting, self.extracted
        answers = item and item.free and item.kind == "text"
        if not (answers or extracted.intents):
            named = free_text.retracted(self._inputs)
            extracted.retracted = [name for name in named if name not in extracted.values]
        return bool(extracted.retracted)

    def _direct_answer(self) -> None:
        item, inputs = self._waiting, self._inputs
        if item is None or not self._open(item):
            return
        moves = inputs.act and inputs.act.sure and inputs.act.kind not in COURTESIES
        closed = not inputs.open_question and item.kind == "text" and item.free
        bare = is_only_a_stance(inputs.message)
        refuses = inputs.user.stance == "no" and bare and not closed and not item.item.options
        if inputs.user.stance == "decline" or refuses:
            self.extracted.declined = not self.extracted.intents
            self._taken.append(self._user.clauses[0])
        elif closed and bare and inputs.user.stance:
            self._take(
                item, Span(0, len(inputs.message), inputs.message.lower().strip(" .,!。，！"))
            )
        elif item.free and not moves and (span := free_text.answer(self._user, item, self._taken)):
            # Where it is only inferred what was asked, a sentence may be about anything.
            sure = inputs.waiting or item.kind == "text" or len(words(span.value)) <= 3
            if sure:
                self._take(item, span)

    def _implied_no(self) -> None:
        """To correct a detail is to say that not all of them were right."""
        item = self._waiting
        no = item and item.item.implicit and item.options.poles.get("no")
        if item and no and self._open(item) and self._corrected():
            self.extracted.values[item.name] = Value(no, self._inputs.message)

    def _leftovers(self) -> None:
        user = self._user
        answered = [s for s in self._taken if not user.inquires(s) or s.start in self._whole]
        left = [each for each in user.clauses if not any(map(each.overlaps, answered))]
        left = [each for each in left if not is_only_a_stance(each.value)]
        text = "".join(user.raw[start:end] for start, end, _ in left).strip(" ,，")
        followed_up = any(map(self._chooser.is_asked_about, self._chooser.mentions))
        if text and (followed_up or any(map(user.asks, left))):
            self.extracted.question = text
        elif is_question(text) or (words(text) and not (self._taken or user.puts_forward(left[0]))):
            self.extracted.remark = text

    def _take(self, item: Profile, span: Span) -> None:
        value, held = span.value, self._inputs.values.get(item.name)
        personal = item.kind == "person" and not item.item.options and value != UNCLEAR
        if personal and not is_namelike(value, span, self._inputs, self._meanings):
            return
        adds = item.item.incremental and value != UNCLEAR and not self._user.corrects(span)
        if adds and isinstance(held, str):
            value = free_text.add_to(held, value)
        evidence = self._user.raw[span.start : span.end].strip()
        self.extracted.values[item.name] = Value(value, evidence, span)
        self._taken.append(span)

    def _open(self, item: Profile) -> bool:
        return item.name not in self.extracted.values

    def _corrected(self) -> bool:
        held = self._inputs.values
        return any(
            held.get(name, new.text) != new.text for name, new in self.extracted.values.items()
        )


def _yes_or_no(inputs: ExtractorInput, rest: str) -> Literal["yes", "no"] | None:
    """It may book something, so a doubt is no answer. `rest` is the message less its values."""
    said, question = plain_words(inputs.message), inputs.question
    if inputs.user.stance == "no":
        return None if cue("stances.all_is_well").search(said) else "no"
    if inputs.after_answer and cue("stances.acknowledges").match(said) and recognise_courtesy(said):
        return None  # "OK, thanks" is for the answer
    first, *others = (Utterance(each.value) for each in Utterance(rest).sentences)
    # "Yes. Where is it?" is a yes and a question, while "right, where is it?" is only a question.
    if first.has_question():
        return None
    more = without_yes(" ".join(each.text for each in (first, *others) if not each.has_question()))
    own, asked = set(terms(more)), set(terms(question))
    if is_negative(more) or cue("stances.condition").search(more):
        return None
    if not own <= asked | stems(word_set("stances.agreeing")):
        return None
    echoes = words(more) and own & asked and not is_negative(question)  # "book it", 挂吧
    return "yes" if inputs.user.stance == "yes" or (echoes and not inputs.user.stance) else None


def _offered(inputs: ExtractorInput) -> dict[str, Value]:
    """What a yes would accept: for an item, the one value that the bot put forward."""
    bot, asks = inputs.bot, "?" in inputs.question
    if not inputs.said or (inputs.open_question and asks):
        return {}
    offers: dict[Profile, dict[str, str]] = {}
    for span, fits in Finder(inputs, bot, ()).mentions(inputs.profiles).items():
        clause = bot.clause(span).value
        if len(fits) == 1 and not is_negative(clause) and not cue("asking.fact").search(clause):
            [(item, value)] = fits.items()
            proposed = asks or (item.kind == "name" and not item.item.options)
            # The bot's own phone number, or "I am Ada", is no offer.
            if proposed and (item.kind not in ("phone", "person") or item.item is inputs.waiting):
                offers.setdefault(item, {})[value] = bot.raw[span.start : span.end]
    return {
        item.name: Value(*next(iter(values.items())))
        for item, values in offers.items()
        if len(values) == 1
    }


def _records(message: str) -> list[JsonValue] | None:
    """As a form or a button sends them."""
    try:
        value = json.loads(message)
    except (ValueError, RecursionError):
        return None
    records = value if isinstance(value, list) else [value]
    return records if all(isinstance(record, dict) for record in records) else None

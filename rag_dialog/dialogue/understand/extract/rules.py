"""The extractor that needs no LLM. Every value that it gives stands in the message or an offer."""

from functools import cached_property

from rag_dialog.dialogue.understand.acts import COURTESIES, recognise_courtesy
from rag_dialog.dialogue.understand.choices import understand_choice
from rag_dialog.dialogue.understand.extract import free_text, polarity
from rag_dialog.dialogue.understand.extract.assignment import Chooser
from rag_dialog.dialogue.understand.extract.candidates import Finder
from rag_dialog.dialogue.understand.extract.meaning import (
    LEAST_FOR_AN_INTENT,
    Meanings,
    is_a_withdrawal,
    is_about_asking,
)
from rag_dialog.dialogue.understand.extract.names import find_bare_name, is_namelike
from rag_dialog.dialogue.understand.extract.pairs import find_route
from rag_dialog.dialogue.understand.extract.profiles import Profile
from rag_dialog.dialogue.understand.extract.records import read_form
from rag_dialog.dialogue.understand.extract.utterance import (
    Utterance,
    is_only_a_stance,
)
from rag_dialog.dialogue.understand.extract.validation import hold_back
from rag_dialog.dialogue.understand.extract.values import Extracted, ExtractorInput, Value
from rag_dialog.text.clauses import is_question
from rag_dialog.text.language import fold
from rag_dialog.text.lexicon import cue
from rag_dialog.text.negation import is_negative
from rag_dialog.text.numbers import find_numbers
from rag_dialog.text.spans import Span, blank
from rag_dialog.text.terms import words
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
        self._polar: list[Span] = []
        """A clause that opens with the yes or the no that was taken."""
        self.extracted = Extracted()

    def read(self) -> Extracted:
        if self._inputs.user.stance == "wait":
            return self.extracted
        if form := read_form(self._inputs):
            return form
        if not self.read_plain_answer():
            self._free_corrections()
            self._route()
            self._taken += self._polar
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
        """Yes, no, "the second one", or part of an option's name."""
        item, inputs = self._waiting, self._inputs
        if item is None or not self._open(item) or inputs.user.stance == "wait":
            return
        options, whole = item.options, Span(0, len(inputs.message))
        if not options.all or self._yes_or_no(item) or options.poles:
            return
        if self._user.asks(self._user.clauses[0]):
            return
        rest = blank(self._user.text, self._taken)
        named = options.named_in_part(rest) if not (item.free or options.numbers) else []
        if len(named) == 1 and not is_only_a_stance(rest):
            self._take(item, whole._replace(value=named[0]))
        elif not item.item.explicit:
            if options.numbers and find_numbers(self._user.text):
                return  # among such labels, a number is no place in the list
            found = options.find(inputs.bot.text, asked=bool(options.numbers))
            listed = list(dict.fromkeys(span.value for span in found))
            labels = listed if listed[1:] else options.all
            place = understand_choice(inputs.message, labels)
            said = set(words(inputs.message))
            if isinstance(place, int) and (listed[1:] or said & set(words(labels[place]))):
                self._take(item, whole._replace(value=labels[place]))

    def _yes_or_no(self, item: Profile) -> bool:
        """Whether that is what the message is, so that nothing else is to be made of it."""
        inputs = self._inputs
        pole = polarity.yes_or_no(inputs, blank(inputs.message, self._taken))
        option = pole and polarity.chosen(item.options, inputs, pole)
        # "The table" to "Shall I book the table?" is a yes only where the options are a pair.
        if not option or not (
            inputs.user.stance or item.options.poles or polarity.approves(option)
        ):
            return False
        if not (pole == "yes" and self._corrected()):
            first = self._user.clauses[0]
            self._take(item, first._replace(value=option))
            if not is_only_a_stance(first.value):  # "no it is 18 Mill Lane" has more to give
                self._polar.append(self._taken.pop())
        return True

    def _route(self) -> None:
        found = self.extracted.values
        spans = {e: value.span for e in self._items if (value := found.get(e.name))}
        others = [span for e, span in spans.items() if span and e.kind not in ("place", "text")]
        for item, span in find_route(self._inputs, others).items():
            if self._open(item):
                self._take(item, span)

    def _free_corrections(self) -> None:
        found: dict[Span, list[Profile]] = {}
        for item in self._items:
            if not (item.free and self._open(item)):
                continue
            span = free_text.correction(self._inputs, item, self._taken)
            if not span and self._may_restate(item):
                span = free_text.restated(self._inputs, item, self._taken)
            if not span and self._waiting and polarity.objection(self._waiting.options):
                span = free_text.addition(self._inputs, item, self._taken)
            if span and not any(span.start == taken.start for taken in self._taken):
                found.setdefault(span, []).append(item)
        for span, rivals in found.items():
            if owner := self._chooser.whose(span, rivals, list(self.extracted.values)):
                self._take(owner, span)

    def _may_restate(self, item: Profile) -> bool:
        """An answer to another question for free text may well be like an earlier one."""
        waiting, user = self._waiting, self._user
        objects = user.stance == "no" or user.corrects(Span(0, 0))
        if item.item.incremental or (waiting and waiting.free and waiting is not item):
            return bool(objects and not item.item.incremental and user.clauses[1:])
        return objects or bool(waiting and waiting.options.all and self._inputs.values)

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
        if not item.options.all or declared.explicit or not self._open(item):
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
        refuses = inputs.user.stance == "no" and bare and not closed and not item.options.all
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
        no = item and item.item.implicit and polarity.objection(item.options)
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
        personal = item.kind == "person" and not item.options.all and value != UNCLEAR
        if personal and not is_namelike(value, span, self._inputs, self._meanings):
            return
        if polarity.is_premature(item.options, value, self._user):
            return
        if item.item.open_ended:
            value = item.options.completed(value) or value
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
            proposed = asks or (item.kind == "name" and not item.options.all)
            # The bot's own phone number, or "I am Ada", is no offer.
            if proposed and (item.kind not in ("phone", "person") or item.item is inputs.waiting):
                offers.setdefault(item, {})[value] = bot.raw[span.start : span.end]
    return {
        item.name: Value(*next(iter(values.items())))
        for item, values in offers.items()
        if len(values) == 1
    }

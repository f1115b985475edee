"""Decides whether a value that a message spells out is meant, and for which item."""

import re
from collections.abc import Sequence

from rag_dialog.dialogue.references.wording import is_connected
from rag_dialog.dialogue.understand.extract.candidates import Finder
from rag_dialog.dialogue.understand.extract.pairs import ends
from rag_dialog.dialogue.understand.extract.profiles import NAMES, Profile
from rag_dialog.dialogue.understand.extract.utterance import Utterance, stems
from rag_dialog.dialogue.understand.extract.values import ExtractorInput
from rag_dialog.text.language import fold
from rag_dialog.text.lexicon import cue, word_set
from rag_dialog.text.spans import Span, blank
from rag_dialog.text.terms import words

# For each role that an item's name may give it, what marks it before a value, and after one.
_BEFORE = {
    "roles.origin": "roles.before_origin",
    "roles.destination": "roles.before_destination",
    "roles.check_in": "roles.before_check_in",
    "roles.check_out": "roles.before_check_out",
    "roles.end": "roles.before_end",
}
_AFTER = {
    "roles.origin": "roles.after_origin",
    "roles.check_in": "roles.after_check_in",
    "roles.check_out": "roles.after_check_out",
    "roles.end": "roles.after_end",
}


class Chooser:
    def __init__(self, inputs: ExtractorInput) -> None:
        self._inputs, self._user, self._asked = inputs, inputs.user, inputs.asked
        self.mentions = Finder(inputs, self._user, self._asked).mentions(inputs.profiles)
        self._greetings = [Span(*e.span()) for e in cue("times.greeting").finditer(self._user.text)]
        self._rest = blank(self._user.text, [*self.mentions, *self._greetings])

    def is_meant(self, span: Span, item: Profile) -> bool:
        user, inputs = self._user, self._inputs
        if user.ruled_out(span) or any(map(span.overlaps, self._greetings)):
            return False
        if item.options.bare:
            return span.end - span.start >= len(user.text) - 1
        if self.is_asked_about(span):  # one may ask about a thing while naming it, but not a day
            unset = item.name not in inputs.values
            return item.kind == "name" and not item.options.all and unset
        if item.kind in ("phone", "code", *NAMES):
            return not (
                item.kind == "phone" and cue("counts.another_number").search(user.before(span))
            )
        if item.options.numbers or (item.kind == "number" and not item.options.all):
            return item not in self._asked or self._is_the_number(span, item)
        clause = user.clause(span)
        if cue("past.told").search(clause.value) and not item.past:
            return False
        padding = stems(word_set("counts.padding"))
        rest = [e for e in words(self._rest[clause.start : clause.end]) if e not in padding]
        spare = len(self.mentions) > 1 and item.name not in inputs.values and item.kind != "text"
        named = not item.cues.isdisjoint(words(user.sentence(span).value))
        if item in self._asked or len(rest) <= spare or named or user.puts_forward(clause):
            return True
        return self._end_of_a_pair(span, [*self.mentions.get(span, ())]) is not None

    def is_asked_about(self, span: Span) -> bool:
        """After an answer, "and cardiology?" asks the same of another thing."""
        goes_on = self._inputs.after_answer and is_connected(self._inputs.message)
        named = any(item.options.all for item in self.mentions.get(span, ()))
        wanted = cue("requests.please").search(self._user.text)
        return self._user.inquires(span) or (goes_on and named and not wanted)

    def whose(self, span: Span, rivals: Sequence[Profile], filled: Sequence[str]) -> Profile | None:
        if len(rivals) == 1:
            return rivals[0]
        if pointed := self._end_of_a_pair(span, rivals) or _pointed_to(self._user, span, rivals):
            return pointed
        inputs, user = self._inputs, self._user
        ruled_out = [each for each in rivals if any(map(user.ruled_out, self._held(each, user)))]
        before = Utterance(inputs.previous)
        mended = [each for each in rivals if user.corrects(span) and self._held(each, before)]
        asked = [each for each in rivals if each in self._asked and each.name not in filled]
        for some in (ruled_out, mended, asked):
            if len(some) == 1:
                return some[0]
        return _last_named(fold(inputs.previous), rivals) if rivals[0].kind == "name" else None

    def _end_of_a_pair(self, span: Span, rivals: Sequence[Profile]) -> Profile | None:
        """In "A to B" the order tells, whatever the items are called."""
        if len(rivals) < 2 or not (pair := ends(rivals)):
            return None
        text, between = self._user.text, cue("roles.between")
        for other, fits in self.mentions.items():
            if pair[1] in fits and between.fullmatch(text, span.end, other.start):
                return pair[0]
            if pair[0] in fits and between.fullmatch(text, other.end, span.start):
                return pair[1]
        return None

    def _held(self, item: Profile, text: Utterance) -> list[Span]:
        """Where a text spells out the value that the item has."""
        held = self._inputs.values.get(item.name)
        spans = Finder(self._inputs, text, [item]).spans(item) if held else []
        return [span for span in spans if span.value == held]

    def _is_the_number(self, span: Span, item: Profile) -> bool:
        """ "For 2 hours" and "3 adults and a child" do not say how many are coming."""
        user = self._user
        unit = words(user.after(span))[:1]
        known = item.own_terms | set(
            words(" ".join([self._inputs.question, *item.options.numbers.values()]))
        )
        sentence, padding = user.sentence(span), stems(word_set("counts.padding"))
        counts = [each for each, fits in self.mentions.items() if item in fits]
        others = [each for each in counts if each != span and each.overlaps(sentence)]
        if others and not user.corrects(span):
            return False
        after = self._rest[span.end : sentence.end]
        adds = cue("counts.more").search(after)
        own = item.cues - word_set("counts.number")
        labelled = cue("counts.another_number").search(user.before(span))
        if adds or (labelled and own.isdisjoint(words(user.text))):
            return False
        return set(unit) <= known | padding or not words(after)


def _pointed_to(utterance: Utterance, span: Span, rivals: Sequence[Profile]) -> Profile | None:
    """The one that the words around the value point to, if they do."""
    before, after = utterance.before(span), utterance.after(span)
    marked = [role for role, name in _BEFORE.items() if cue(name).search(before)]
    marked = marked or [role for role, name in _AFTER.items() if cue(name).match(after)]
    fitting = [each for each in rivals if any(cue(role).search(each.labels[0]) for role in marked)]
    if len(fitting) == 1:
        return fitting[0]
    rivals = fitting or rivals
    shared = frozenset.intersection(*(each.cues for each in rivals))
    sentence = utterance.sentence(span)
    for within in (sentence, Span(0, sentence.start, utterance.text[: sentence.start])):
        said = set(words(within.value))
        scores = [
            sum(_closeness(span, term, within) for term in (each.cues - shared) & said)
            for each in rivals
        ]
        if max(scores) > 0 and scores.count(max(scores)) == 1:
            return rivals[scores.index(max(scores))]
    return None


def _last_named(text: str, rivals: Sequence[Profile]) -> Profile | None:
    """The one that a text speaks of last."""
    shared = frozenset.intersection(*(each.cues for each in rivals))
    ends = [max((text.rfind(term) for term in each.cues - shared), default=-1) for each in rivals]
    return rivals[ends.index(max(ends))] if max(ends) >= 0 and ends.count(max(ends)) == 1 else None


def _closeness(span: Span, term: str, within: Span) -> float:
    stem = term.removesuffix("i")  # "city" is stemmed to "citi"
    start, end = span.start - within.start, span.end - within.start
    found = re.finditer(re.escape(stem), within.value)
    return max((1 / (4 + max(start - e.end(), e.start() - end, 0)) for e in found), default=0)

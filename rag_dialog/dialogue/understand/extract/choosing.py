"""Decides whether a value that a message spells out is meant, and for which item."""

import re
from collections.abc import Sequence

from rag_dialog.dialogue.references.wording import is_connected
from rag_dialog.dialogue.understand.extract.asking import last_question
from rag_dialog.dialogue.understand.extract.assigning import choose_item, last_named
from rag_dialog.dialogue.understand.extract.mentions import Finder
from rag_dialog.dialogue.understand.extract.options import options_of
from rag_dialog.dialogue.understand.extract.profiles import NAMES, Profile
from rag_dialog.dialogue.understand.extract.utterance import Utterance
from rag_dialog.dialogue.understand.extract.values import ExtractorInput
from rag_dialog.text.language import fold
from rag_dialog.text.spans import Span, blank
from rag_dialog.text.terms import words

_GREETING = re.compile(
    r"\bgood (?:morning|afternoon|evening|night|day)\b|(?:[上下中]午|[早晚]上)好(?![了吧吗一点些])"
)
_LOOKS_BACK = re.compile(
    r"\b(?:since|w(?:as|ere)(?! (?:hoping|thinking|wondering|referred))|had|started|began"
    r"|last time)\b|上次|[开起]始|以来|[摔撞疼痛]了"
)
_OTHER_NUMBER = re.compile(
    r"\b(?!(?:my|the|our|her|his|phone|telephone|mobile|cell|contact|home|work|new)\b)"
    r"\w+ number is $"
    r"|(?:身份证|[卡单账])号码?是?$"
)
# The Chinese is given as terms, since cutting it would load a dictionary that English never needs.
_HAN_PADDING = "一共 不 个人 人 元 块 今年 位 嗯 大概 好 对 岁 左右 总共 月 谢谢"
_PADDING = frozenset(_HAN_PADDING.split()).union(
    words(
        "yes no ok okay oh well actually sorry thanks thank maybe probably around only total then "
        "think say make need want like ill id people person guests adults years months weeks old"
    )
)


class Chooser:
    def __init__(
        self, inputs: ExtractorInput, items: Sequence[Profile], asked: Sequence[Profile]
    ) -> None:
        self._inputs, self._user, self._asked = inputs, inputs.user, asked
        self.mentions = Finder(inputs, self._user, asked).mentions(items)
        self._greetings = [Span(*found.span()) for found in _GREETING.finditer(self._user.text)]
        self._rest = blank(self._user.text, [*self.mentions, *self._greetings])

    def is_meant(self, span: Span, item: Profile) -> bool:
        user, inputs = self._user, self._inputs
        if user.ruled_out(span) or any(map(span.overlaps, self._greetings)):
            return False
        if options_of(item.item).bare:
            return span.end - span.start >= len(user.text) - 1
        if self.is_asked_about(span):  # one may ask about a thing while naming it, but not a day
            unset = item.item.name not in inputs.values
            return item.kind == "name" and not item.item.options and unset
        if item.kind in ("phone", "code", *NAMES):
            return not (item.kind == "phone" and _OTHER_NUMBER.search(user.before(span)))
        if item.kind == "number" and not item.item.options:
            return item not in self._asked or self._is_the_number(span, item)
        clause = user.clause(span)
        if _LOOKS_BACK.search(clause.value) and not item.past:
            return False
        rest = self._words_beside(clause)
        spare = (
            len(self.mentions) > 1 and item.item.name not in inputs.values and item.kind != "text"
        )
        named = not item.cues.isdisjoint(words(user.sentence(span).value))
        return item in self._asked or len(rest) <= spare or named or user.puts_forward(clause)

    def is_asked_about(self, span: Span) -> bool:
        """After an answer, "and cardiology?" asks the same of another thing."""
        goes_on = self._inputs.after_answer and is_connected(self._inputs.message)
        named = any(item.item.options for item in self.mentions.get(span, ()))
        return self._user.inquires(span) or (goes_on and named and "please" not in self._user.text)

    def whose(self, span: Span, rivals: Sequence[Profile], filled: Sequence[str]) -> Profile | None:
        if len(rivals) == 1:
            return rivals[0]
        if pointed := choose_item(self._user, span, rivals):
            return pointed
        inputs, user = self._inputs, self._user
        ruled_out = [each for each in rivals if any(map(user.ruled_out, self._held(each, user)))]
        before = Utterance(inputs.previous)
        mended = [each for each in rivals if user.corrects(span) and self._held(each, before)]
        asked = [each for each in rivals if each in self._asked and each.item.name not in filled]
        for some in (ruled_out, mended, asked):
            if len(some) == 1:
                return some[0]
        return last_named(fold(inputs.previous), rivals) if rivals[0].kind == "name" else None

    def _held(self, item: Profile, text: Utterance) -> list[Span]:
        """Where a text spells out the value that the item has."""
        held = self._inputs.values.get(item.item.name)
        spans = Finder(self._inputs, text, [item]).spans(item) if held else []
        return [span for span in spans if span.value == held]

    def _is_the_number(self, span: Span, item: Profile) -> bool:
        """ "For 2 hours" and "3 adults and a child" do not say how many are coming."""
        user = self._user
        unit = words(user.after(span))[:1]
        known = item.own_terms | _PADDING | set(words(last_question(self._inputs)))
        sentence = user.sentence(span)
        counts = [each for each, fits in self.mentions.items() if item in fits]
        others = [each for each in counts if each != span and each.overlaps(sentence)]
        if others and not user.corrects(span):
            return False
        after = self._rest[span.end : sentence.end]
        adds = re.search(r"\b(?:and (?:an?|my)|others?|more)\b|[和加]", after)
        labelled = _OTHER_NUMBER.search(user.before(span)) and (item.cues - {"number"}).isdisjoint(
            words(user.text)
        )
        return not (adds or labelled) and (set(unit) <= known or not words(after)[:1])

    def _words_beside(self, clause: Span) -> list[str]:
        return [
            word for word in words(self._rest[clause.start : clause.end]) if word not in _PADDING
        ]

"""Reads the bot's last words: which items they ask for, and which values they offer."""

import re
from collections.abc import Sequence

from rag_dialog.dialogue.understand.extract.mentions import Finder
from rag_dialog.dialogue.understand.extract.options import options_of
from rag_dialog.dialogue.understand.extract.profiles import Profile, profile
from rag_dialog.dialogue.understand.extract.stances import is_only_a_stance
from rag_dialog.dialogue.understand.extract.support import locate
from rag_dialog.dialogue.understand.extract.values import ExtractorInput, Value
from rag_dialog.text.language import fold
from rag_dialog.text.negation import is_negative
from rag_dialog.text.spans import Span
from rag_dialog.text.terms import terms, words

_OPEN = re.compile(
    r"\b(?:what(?! about)|which|where|when|who|how (?!about|does)\w+|tell me|give me|enter"
    r"|(?:may|can|could) i (?:have|take|get)|your)\b"
    r"|什么|哪|几|多[少大]|怎么称呼|请(?:提供|告诉|输入|说|留)|您的"
)
_ASKS_FOR = {
    "date": r"\b(?:when|day|date)\b|哪一?天|几号|什么时候|日期",
    "time": r"\b(?:when|time)\b|几点|什么时[候间]",
    "phone": r"\b(?:phone|mobile|number)\b|电话|手机|联系方式",
    "place": r"\b(?:where|city|town|location)\b|哪[里儿]|城市",
    "person": r"\bname\b|姓名|名字|称呼",
    "number": r"\bhow (?:many|old)\b|几[位个岁]|多大",
}
_ALTERNATIVES = re.compile(r"\bor\b|还是|或")
_POINTS = re.compile(
    r"\b(?:that|this|one|first|second|third|last|latter|former|earl\w+|later?|cheap\w+)\b"
    r"|[这那第]|[早晚]的|便宜|最后|[前后]者"
)
_FACTS = re.compile(r"\b(?:booked|cancell?ed|closed|full|unavailable)\b|已|约满|停诊")


def last_question(inputs: ExtractorInput) -> str:
    questions = [each.value for each in inputs.bot.sentences if "?" in each.value]
    return "".join(questions[-2:]) or inputs.bot.sentences[-1].value


def is_open(question: str) -> bool:
    """Whether it takes more than a yes or a no."""
    return bool(_OPEN.search(question))


def asked_items(inputs: ExtractorInput, items: Sequence[Profile]) -> list[Profile]:
    if inputs.waiting:
        return [profile(inputs.waiting)]
    if not inputs.said:
        return []
    question = last_question(inputs)
    said = set(words(question))
    if not is_open(question):
        pairs = [each for each in items if options_of(each.item).poles and each.cues & said]
        return pairs if "?" in question and len(pairs) == 1 else []
    asked = [each for each in items if re.search(_ASKS_FOR.get(each.kind, "(?!)"), question)]
    asked += [each for each in items if len(options_of(each.item).find(question, False)) > 1]
    asked += [each for each in items if each.cues and each.cues <= said]
    asked = list(dict.fromkeys(asked))
    return [each for each in asked if each.item.name not in inputs.values] or asked


def offered_values(inputs: ExtractorInput, items: Sequence[Profile]) -> dict[str, Value]:
    """What a yes would accept: for an item, the one value that the bot put forward."""
    bot = inputs.bot
    if not inputs.said or (is_open(question := last_question(inputs)) and "?" in question):
        return {}
    offers: dict[Profile, dict[str, str]] = {}
    for span, fits in Finder(inputs, bot, ()).mentions(items).items():
        clause = bot.clause(span).value
        if len(fits) == 1 and not is_negative(clause) and not _FACTS.search(clause):
            [(item, value)] = fits.items()
            proposed = "?" in question or (item.kind == "name" and not item.item.options)
            # The bot's own phone number, or "I am Ada", is no offer.
            if proposed and (item.kind not in ("phone", "person") or item.item is inputs.waiting):
                offers.setdefault(item, {})[value] = bot.raw[span.start : span.end]
    return {
        item.item.name: Value(*next(iter(values.items())))
        for item, values in offers.items()
        if len(values) == 1
    }


def is_accepted(inputs: ExtractorInput, value: str, quote: Span | None) -> bool:
    """Whether a value that an LLM took from the bot's last words is one that the user chose."""
    bot = inputs.bot
    span = locate(value, bot.text)
    if span and (bot.ruled_out(span) or _is_a_fact(bot.clause(span).value)):
        return False
    if inputs.stance in ("no", "decline", "wait") or not (
        span or locate(value, fold(inputs.shown))
    ):
        return False
    if inputs.stance == "yes" and span:
        question = last_question(inputs)
        if not _ALTERNATIVES.search(bot.sentence(span).value) and not (
            is_open(question) and not re.search(r"[吗么]\W*$|\b(?:is|shall|may)\b", question)
        ):
            return True
    said = inputs.user.text[quote.start : quote.end] if quote else ""
    shared = set(terms(said)) & set(terms(value)) or (said and said[0] in value[:1])
    return not is_only_a_stance(said) and bool(
        shared or _POINTS.search(said) or (inputs.waiting and said and locate(said, bot.text))
    )


def _is_a_fact(clause: str) -> bool:
    return bool(_FACTS.search(clause)) and "?" not in clause

"""Reads the answer to a question of yes or no. It may book something, so a doubt is no answer."""

import re
from typing import Literal

from rag_dialog.dialogue.understand.courtesy import recognise_courtesy
from rag_dialog.dialogue.understand.extract.asking import last_question
from rag_dialog.dialogue.understand.extract.stances import is_only_a_stance, without_stances
from rag_dialog.dialogue.understand.extract.utterance import Utterance
from rag_dialog.dialogue.understand.extract.values import ExtractorInput
from rag_dialog.text.language import fold, plain_words
from rag_dialog.text.negation import is_negative
from rag_dialog.text.terms import terms, words

# The Chinese is given as terms, since cutting it would load a dictionary that English never needs.
_HAN_AGREEING = "再见 正确 没错 确定 确认 谢谢 麻烦 再 好 定 对 正 没 烦 确 行 见 认 谢 错 麻"
_AGREEING = frozenset(_HAN_AGREEING.split()).union(
    terms(
        "go ahead book confirm thanks thank much lot bye goodbye all everything good great fine "
        "right correct perfect lovely sure yes ok okay really"
    )
)
_ACKNOWLEDGES = re.compile(r"(?:ok|okay|alright|all right|right|great|good|fine|好|嗯|哦)")
_ALL_IS_WELL = re.compile(
    r"\b(?:no (?:changes?|need)|(?<!not )(?<!t )(?:all|thats|its) (?:fine|good|right|correct|ok))\b"
    r"|(?<!不)(?:都对|没问题|没错)|不用改|不需要改"
)


def yes_or_no(inputs: ExtractorInput, rest: str) -> Literal["yes", "no"] | None:
    """`rest` is the message without the values that it gives."""
    said, question = plain_words(inputs.message), last_question(inputs)
    if inputs.stance == "no":
        return None if _ALL_IS_WELL.search(said) else "no"
    if inputs.after_answer and _ACKNOWLEDGES.match(said) and recognise_courtesy(said):
        return None  # "OK, thanks" is for the answer
    if inputs.stance == "yes" and is_only_a_stance(said):
        return "yes"
    text = Utterance(rest)
    # "Yes. Where is it?" is a yes and a question, while "right, where is it?" is only a question.
    stated = [
        s.value for s in text.sentences[1:] if not any(map(text.asks, Utterance(s.value).clauses))
    ]
    first = text.sentences[0].value
    if any(map(text.asks, Utterance(first).clauses)):
        return None
    more = without_stances(" ".join([first, *stated]))
    own, asked = set(terms(more)), set(terms(question))
    if (
        is_negative(fold(more))
        or re.search(r"\bif\b|要是|如果", more)
        or not own <= _AGREEING | asked
    ):
        return None
    echoes = words(more) and own & asked and not is_negative(question)  # "book it", 挂吧
    return "yes" if inputs.stance == "yes" or (echoes and not inputs.stance) else None

"""Recognises a message that is nothing but a greeting, thanks, goodbye or "OK"."""

import re
from typing import Literal

from rag_dialog.classify.features import NEGATION
from rag_dialog.text.language import plain_words

Courtesy = Literal["thanks", "goodbye", "greeting", "acknowledgement"]

# In order of precedence: "OK, thanks, bye" is thanks.
_PHRASES: dict[Courtesy, str] = {
    "thanks": "thanks|thank you|thank u|thankyou|thanx|thx|tks|ty|ta|cheers|appreciate it"
    "|appreciated|for your help|for the help|for helping|的帮助|的帮忙"
    "|that helps|that helped|helpful|谢谢|多谢|感谢|谢了|谢啦|辛苦了|麻烦你了|麻烦您了|帮大忙了",
    "goodbye": "goodbye|good bye|bye|see you|good night|thats all|再见|拜拜|晚安|没有其他问题了",
    "greeting": "hello|hi|hey|hiya|good morning|good afternoon|good evening|how are you"
    "|are you there|anyone there|你好|您好|嗨|哈喽|哈啰|喂|早上好|上午好|下午好|晚上好|在吗|在不在",
    "acknowledgement": "okay|ok|got it|i see|understood|alright|all right|great|perfect|cool"
    "|good|no|nope|yes|will do|makes sense|不用了|好多了|没事了"
    "|好的|好吧|好嘞|好|嗯|哦|噢|明白|知道了|懂了|收到|了解了",
}
_FILLERS = (
    "there|again|so|very|much|many|a lot|a bunch|a million|really|for|your|the|time|advice|info"
    "|information|everything|that|thats|this|was|is|you|i|oh|ah|bot|doc|doctor|mate"
    "|现在|非常|十分|万分|太|真是|真的|很|你|您|我|的|解答|回答|建议|医生|有用|有帮助"
    "|了|啦|啊|呀|哈|哟|呢"
)
_KINDS: dict[str, Courtesy | None] = dict.fromkeys(_FILLERS.split("|")) | {
    phrase: kind for kind, phrases in _PHRASES.items() for phrase in phrases.split("|")
}
_PHRASE = re.compile(
    "|".join(
        f"(?<![a-z]){phrase}(?![a-z])" if phrase.isascii() else phrase
        for phrase in sorted(_KINDS, key=len, reverse=True)
    )
)
_ALL_IS_WELL = re.compile(r"\b(?:better|fine|sorted|fixed)\b|好\w{0,2}了")
_THANKS_AT_THE_END = re.compile(r"(?:\bthanks|\bthank you|谢谢[你您]?|多谢)$")


def recognise_courtesy(message: str) -> Courtesy | None:
    """None if the message says anything more, as in "thanks, and for how long?"."""
    words = plain_words(message)
    if _PHRASE.sub("", words).strip():
        return None
    found = {_KINDS[phrase] for phrase in _PHRASE.findall(words)}
    kind = next((kind for kind in _PHRASES if kind in found), None)
    if kind != "greeting" and (re.search("[?？]", message) or words.startswith(("is ", "was "))):
        return None  # "Is that OK?" is a question
    return kind


def signs_off(message: str) -> bool:
    """Whether it says that all is well, and ends in thanks: "much better now, thank you"."""
    words = plain_words(message)
    negated = re.search(rf"\b(?:{NEGATION.pattern})\b|[不没]", words)
    return bool(_ALL_IS_WELL.search(words) and _THANKS_AT_THE_END.search(words) and not negated)

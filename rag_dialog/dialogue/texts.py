"""Everything that a bot says in its own words."""

import re
from collections.abc import Mapping
from typing import Annotated

from pydantic import BeforeValidator

from rag_dialog.errors import UsageError
from rag_dialog.text.language import Language


def _check(text: object) -> object:
    if isinstance(text, Mapping):
        if unknown := [key for key in text if key not in ("en", "zh")]:
            raise ValueError(f"'{unknown[0]}' is not a language; use 'en' or 'zh'")
        if text and all(isinstance(value, str) for value in text.values()):
            return text
    elif isinstance(text, str):
        return text
    raise ValueError("expected a string, or a mapping from 'en' and 'zh' to strings")


Localized = Annotated[str | Mapping[str, str], BeforeValidator(_check)]
"""One text for everybody, or one for each language."""


def check_text(text: object, name: str) -> None:
    try:
        _check(text)
    except ValueError as error:
        raise UsageError(f"{name} is {text!r:.80}: {error}.") from error


PLACEHOLDER = re.compile(r"\{\s*([^{}]*[^{}\s])\s*\}")


def localize(text: Localized, language: Language) -> str:
    if isinstance(text, str):
        return text
    return text.get(language, next(iter(text.values())))


def wordings(text: Localized) -> list[str]:
    return [text] if isinstance(text, str) else list(text.values())


NOT_FOUND = {
    "en": "Sorry, I could not find that in my documents.",
    "zh": "抱歉，我在资料中没有找到相关内容。",
}
COURTESIES = {
    "greeting": {"en": "Hello! What would you like to know?", "zh": "你好！请问想了解什么？"},
    "thanks": {"en": "You're welcome.", "zh": "不客气。"},
    "goodbye": {"en": "Goodbye.", "zh": "再见。"},
    "acknowledgement": {
        "en": "Ask me if you need anything else.",
        "zh": "还有问题的话，可以继续问我。",
    },
}
CLARIFY = {"en": "Which of these do you mean?", "zh": "你想问的是哪一个？"}
BEFORE_THE_UPDATE = {
    "en": "That is the latest notice. Where it differs from this older text, it holds:",
    "zh": "以上是最新通知。以下是原有资料，不一致之处以通知为准：",
}
CITATION = {"en": "Source: ", "zh": "来源："}
PAGES = {"en": "{document}, p. {pages}", "zh": "{document}，第 {pages} 页"}
CALL_FOR_HELP = {
    "en": "This may be urgent. Call for help now.",
    "zh": "情况可能很紧急，请立即求助。",
}
HANDOVER = {
    "en": "I am a bot, and this needs a person. Please contact whoever runs this service.",
    "zh": "我是机器人，这需要人工处理。请联系本服务的工作人员。",
}
RESTARTED = {
    "en": "Let us start again. What would you like to know?",
    "zh": "好的，重新开始。请问想了解什么？",
}
NOTHING_YET = {"en": "What would you like to know?", "zh": "请问想了解什么？"}
NOTHING_MORE = {
    "en": "That is all that I have on this. Ask me if you need anything else.",
    "zh": "这方面的内容就是这些了。还有问题的话，可以继续问我。",
}
REPHRASE = {
    "en": "Sorry. Can you tell me in other words, or with more detail?",
    "zh": "抱歉。能换个说法，或者说得再具体一些吗？",
}
ONLY_IN_OTHER_LANGUAGE = {"en": "I have this only in Chinese:", "zh": "这部分内容只有英文版："}
ASSUMED = {
    "en": "This is for: {given}. Tell me if you need: {others}.",
    "zh": "以下内容适用于：{given}。如果是{others}，请告诉我。",
}
OWN_KNOWLEDGE = {
    "en": "My documents do not cover this. From general knowledge, which may be wrong:",
    "zh": "资料中没有相关内容。以下回答来自通用知识，可能有误：",
}
BROKEN_OFF = {
    "en": "(That was cut short. Here are the source's own words.)",
    "zh": "（回答中断了，以下是资料原文。）",
}
NOTED = {"en": "Noted, {item}: {value}.", "zh": "已记录{item}：{value}。"}
UNCLEAR = {
    "number": {
        "en": "I need one exact number, and cannot take “{said}”.",
        "zh": "“{said}”不够确切，请给我一个确切的数字。",
    },
    "date": {
        "en": "I cannot tell which day “{said}” is. Please give one day, with any month in words.",
        "zh": "“{said}”不止一天，请给我一个确切的日期。",
    },
    "time": {
        "en": "I need one exact time, and cannot take “{said}”.",
        "zh": "“{said}”不够确切，请给我一个确切的时间。",
    },
    "half of the day": {
        "en": "I cannot tell whether “{said}” is am or pm.",
        "zh": "我不确定“{said}”是在中午之前还是之后。",
    },
    "option": {
        "en": "I need one choice, and cannot take “{said}”.",
        "zh": "“{said}”不止一种可能，请选定一个。",
    },
}
ELAPSED = {
    "en": "It is too late for that today ({value}).",
    "zh": "今天这个时间（{value}）已经过了。",
}
UNDERSTOOD = {"en": "Noted.", "zh": "好的。"}
TRANSFERRING = {"en": "I am passing you to a person.", "zh": "正在为您转接人工。"}
NO_TRANSFER = {"en": "Sorry, I cannot pass you to a person here.", "zh": "抱歉，这里无法转接人工。"}
ABOUT = {"en": "About “{question}”: ", "zh": "关于“{question}”："}
CHAT_LOST = {
    "en": "I no longer have our earlier conversation, so we need to start again.",
    "zh": "之前的对话记录已经不在了，我们需要重新开始。",
}
JUST_DONE = {
    "en": "The same request was dealt with a moment ago, so I have not repeated it. "
    "If you want it done again, send it once more.",
    "zh": "同样的请求刚刚已经处理过，所以没有重复办理。如果需要再办一次，请再发送一遍。",
}

"""Recognises yes, no, a refusal to answer, and a wish to stop."""

import re
from typing import Literal

from rag_dialog.dialogue.understand.extract.utterance import Utterance
from rag_dialog.text.language import plain_words

Stance = Literal["yes", "no", "decline", "wait"]

_LEAD = (
    r"(?:(?:oh|um+|uh|ah|well|hmm+|so|sorry|actually|thanks|thank you|i think|honestly)\b"
    r"|[哦啊呃额那这个]|抱歉|不好意思|我觉得| )*"
)
_IT = r"(?:(?:that|this|it|all|everything)(?: one)?(?:s| is| will| would|ll|d)? (?:be |all )?)?"
_GOOD = "good|great|fine|perfect|right|correct|ok|okay|nice|true"
_TAIL = r"(?<!对(?=了))(?:的|了|啊|呀|吧|呢|啦|嘞|哒)*(?: |$|(?=谢谢))"
_PATTERNS: dict[Stance, str] = {
    "wait": r"(?:ok |okay |好的? )?(?:(?:hold|hang) on\b.*|let me (?!know|talk|speak|book|have).*"
    r"|wait(?: a \w+)?|(?:just |give me )?(?:a|one) (?:moment|minute|sec|second)|hmm+|um+|uh|what"
    r"|huh|pardon"
    r"|稍等.?.?|等一?[下等会]儿?|(?:让?我)?(?:想一?想|看看|查一?下)|什么|啥)(?: please)?$",
    "decline": r"(?:no )?(?:i ?(?:d|would|m|am)? )?(?:really )?(?:(?:rather|prefer) not"
    r"|(?:dont|do not) (?:know|remember|(?:want|wish) to (?:say|tell|give|share|answer))"
    r"|(?:wont|cant|cannot|will not) (?:say|tell|give|share|remember)|not (?:sure|telling)"
    r"|no (?:idea|comment)|dunno|unknown|skip(?: (?:it|this|that)|$)|pass$|none of your"
    r"|thats private)\b"
    r"|我?也?(?:不太?(?:知道|清楚|确定|记得)|不(?:想|愿意?|方便|便)(?:说|告诉|透露|提供|回答|给|留)"
    r"|不告诉你|不方便$|记不[清得]|忘了|保密|跳过|无可奉告|还?没想好)",
    "yes": r"(?:yes|yeah|yea|yep|yup|y$|sure|ok|okay|alright|all right|absolutely|definitely"
    r"|certainly|of course|exactly|indeed|agreed?|confirm(?:ed)?|no problem|why not|please do"
    rf"|go ahead|do it|book it$|{_IT}(?:sounds? |looks? |seems? )(?:{_GOOD})"
    rf"|{_IT}(?:{_GOOD})(?=$| (?:thank|please|for me))|{_IT}(?:works?|suits?)(?=$| (?:for )?me)"
    r"|(?:i|he|she|we|it) (?:do|does|am|is|have|has)$"
    r"|(?:ill|i will|lets|id like to) (?:take|go with|try) (?:it|that|this|them|him|her))\b"
    r"|(?:信息)?(?:都|全部?|完全)?(?:是|对+|好|行|可以|嗯+|恩|没错|没有?问题|不错|确[认定]|正确|同意|当然"
    rf"|需要|要|有|就这样|就[它他她]|就这个){_TAIL}",
    "no": rf"(?:no|nope|nah|n$|negative|not (?:really|quite|yet|now|at all|{_GOOD})"
    rf"|{_IT}(?:wrong|incorrect|(?:not|isnt) (?:{_GOOD}|it)|(?:doesnt|does not|wont) work)"
    r"|(?:i|he|she|we|it) ?(?:dont|doesnt|isnt|(?:m|am|is|s|do|does) not)$)\b"
    rf"|(?:不是|不太?对|不行|不可以|不用|不要|不需要|不好|不正确|不同意|不|没有|没|否|有?错|有误){_TAIL}",
}
_STANCES = {stance: re.compile(f"{_LEAD}(?:{words})") for stance, words in _PATTERNS.items()}
_HEDGE = re.compile(
    r"\b(?:but|except|however|wait|no|not|else|another|other|after|cancel|forget|think|wrong)\b"
    r"|但|不过|可是|除了|换|错了|再说|等一"
)
_GIVES_UP = re.compile(
    r"(?:(?:ok|oh|no|yes|fine|sorry|actually|please|just) )*(?:never ?mind|forget (?:about )?it"
    r"|cancel(?: (?:it|that|this|everything))?|i(?:ve)? changed my mind|i give up"
    r"|i (?:dont|do not) (?:want|need) (?:it|this) any ?more)(?: (?:please|thanks|then))*"
    r"|(?:那|还是)?(?:算了|取消|放弃)[吧了]?(?: ?(?:不用了|不要了))?"
)
_STOP = re.compile(
    r"(?:(?:ok|okay|no|sorry|please|thanks|thank you|never ?mind|forget it|actually) ?)*"
    r"(?:(?:good ?)?bye(?: bye)?|quit|exit|hang up|(?:i (?:want|would like|need) to |id like to "
    r"|lets )?(?:stop|end|quit)(?: (?:the|this) (?:chat|conversation|call)| here| now"
    r"| talking)?|i (?:dont|do not) want to (?:continue|go on|talk)(?: any ?more)?)"
    r"(?: (?:please|thanks|thank you|now|bye))*"
    r"|(?:好的?|算了|谢谢你?|那|我[要想]?|先|请| )*"
    r"(?:再见|拜拜|退出|结束(?:对话|聊天|通话)?|挂断?电话|不想?(?:聊|继续)|到此为止)"
    r"(?:了|吧|啦|谢谢|再见| )*"
)


def read_stance(utterance: Utterance) -> Stance | None:
    """That of the first clause to have one. "Yes, but" is none."""
    for clause in utterance.clauses[:2]:
        if stance := clause_stance(clause.value):
            rest = plain_words(utterance.text[clause.end :] or clause.value)
            hedged = stance == "yes" and _HEDGE.search(rest.replace("no problem", ""))
            if stance != "wait" or len(utterance.clauses) == 1:
                return None if hedged else stance
    return None


def clause_stance(text: str) -> Stance | None:
    words = plain_words(text)
    found = next((stance for stance, each in _STANCES.items() if each.match(words)), None)
    return None if found != "wait" and text.rstrip().endswith(("?", "？")) else found


def is_only_a_stance(text: str) -> bool:
    words = re.sub(r" (?:please|thanks|thank you)$", "", plain_words(text))
    return any(each.fullmatch(words) for each in _STANCES.values())


def without_stances(text: str) -> str:
    clauses = (plain_words(clause.value) for clause in Utterance(text).clauses)
    yes = _STANCES["yes"]
    return " ".join(
        words[found.end() :] if (found := yes.match(words)) else words for words in clauses
    )


def gives_up(text: str) -> bool:
    """Whether it is nothing but "never mind" or the like."""
    return bool(_GIVES_UP.fullmatch(plain_words(text)))


def wants_to_stop(message: str) -> bool:
    return bool(_STOP.fullmatch(plain_words(message)))

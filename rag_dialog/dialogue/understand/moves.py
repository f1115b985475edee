"""Recognises a message that steers the conversation and asks nothing new.

A move is one of its key phrases with nothing but padding around it. So "what next?" is a move, and
"what do I do next if it blisters?" is a question.
"""

import re
from dataclasses import dataclass
from typing import Literal

from rag_dialog.text.clauses import split_clauses
from rag_dialog.text.language import plain_words

Kind = Literal["person", "restart", "wrong", "repeat", "next"]

_HUMAN = (
    r"(?:humans?|person|people|someone|somebody|anyone|agent|operator|representative|rep|staff"
    r"|manager|supervisor|adviser|advisor|customer (?:service|support))"
)
# In order of precedence: "that is wrong, get me a person" asks for a person.
_KEYS: dict[Kind, str] = {
    "person": rf"\b(?:(?:talk|speak|chat)(?:ing)? (?:to|with)|connect|transfer|put me|pass me"
    rf"|hand (?:me|this)|get me|give me|want|need|prefer|rather)\b.*\b{_HUMAN}\b(?<!someone)"
    rf"|\b(?:talk|speak|chat|connect|transfer|through|over)\b.*\bsomeone\b"
    rf"|\b(?:real|live|actual|human) (?:{_HUMAN}|being|\w+(?= please|$))"
    r"|\b(?:humans?|agent|operator|representative|customer (?:service|support))\b"
    r"|人工|真人|活人|客服|工作人员|接线员|[找换来叫]个?人|[跟和]人[说聊讲]",
    "restart": r"\b(?:(?:start|begin)(?:ing)? (?:all |this |it |everything )?(?:over|again|afresh"
    r"|fresh|anew)|from (?:scratch|the (?:start|beginning|top))|restart|reset|clean slate"
    r"|fresh start|square one|back to the (?:start|beginning)"
    r"|new (?:chat|conversation|topic|question|session|problem)"
    r"|(?:forget|clear|scrap|wipe|ignore) (?:all|everything|th(?:at|is|e)|what|our))\b"
    r"|重新(?:开始|来|问|聊|咨询)|从[头零](?:再?来|开始|问)|重[来置启开]|清[空除零]|新的?(?:对话|话题|会话)"
    r"|换个(?:话题|问题)|忘[掉了记](?:刚才|之前|前面)|都不算|回到[最开]+[头始初]",
    "wrong": r"\b(?:(?:not|isnt|wasnt) (?:really |quite |exactly )?(?:it|that|this|right|correct"
    r"|relevant|helpful|what|the (?:one|right|answer|problem|issue|thing)|my (?:question|problem))"
    r"|wrong|incorrect|irrelevant|misunderst[ao]+n?d(?:ing)?|something else|nothing to do with"
    r"|(?:doesnt|does not|didnt|did not) (?:answer|mean|ask|match|fit|understand me))\b"
    r"|不是(?:这|那|问|说|我[要想问说的])|不太?对|错了|答非所问|没问|没回答|[没无不]有?相?关|误[会解]"
    r"|没[理听明][解懂白]我|跑题",
    "repeat": r"\b(?:repeat|(?:say|tell|read|show|send|go over|go through|run)\b.*\bagain|pardon"
    r"|come again|(?:one more|once more)(?: time)?|what (?:did you|was that)|missed"
    r"|(?:didnt|did not) (?:quite )?(?:catch|get|hear|see))\b|^(?:sorry |please )?again\b"
    r"|^(?:sorry what|what|huh)$"
    r"|重[复说发讲]|(?:再|重新)(?:给我|跟我)?[说讲发念看来]|没[听看记][清到住见]|你?刚才?说的?是?[什啥]",
    "next": r"\b(?:next|then what|what then|and then|now what|what now|what else|anything else"
    r"|after (?:that|this)|go on|carry on|continue|keep going|tell me more)\b"
    r"|^(?:ok )?(?:then|more)$"
    r"|然后|接下来|接着|下一[步条个]|继续(?:说|讲|吧|$)|还有[呢吗别]|[之以]后(?:呢|怎|该|要)|后面|往下|下面",
}
_PADDING = re.compile(
    r"\b(?:a|about|actual|actually|after|again|ai|all|already|also|alright|am|an|and|answer|answers"
    r"|any|are|ask|asked|asking|at|available|back|be|being|bit|bot|but|by|can|case|chat|comes?"
    r"|completely|conversation|could|did|do|does|doing|done|dont|else|everything|far|finished|for"
    r"|from|get|give|go|going|good|got|great|happened|happening|happens|have|having|he|help|helping"
    r"|her|here|hey|him|hm+|i|id|im|in|info|information|instead|instructions?|is|isnt|it|its|ive"
    r"|just|last|let|lets|like|looking|machine|may|me|mean|meant|message|mind|more|my|nah|need"
    r"|needed|never|no|nope|not|now|of|oh|ok|okay|on|one|our|over|page|part|please|pls|plz|possible"
    r"|problem|question|rather|real|really|reply|right|robot|said|say|saying|section|she|should"
    r"|slowly|so|sorry|start|steps?|still|stop|sure|talking|tell|thanks?|that|thats|the|them|then"
    r"|there|these|things?|think|this|those|through|time|to|told|topic|totally|try|u|ugh|um|up|us"
    r"|useless|wait|wanna|want|wanted|was|we|well|what|whats|whole|with|would|yeah|yes|you|your"
    r"|youre|youve)\b"
    r"|不好意思|对不起|抱歉|麻烦|谢谢|可不可以|能不能|可以|应该|需要|刚才|刚刚|之前|前面|上面|上一|已经|现在"
    r"|怎么|什么|如何|处理|内容|意思|回答|答案|问题|情况|东西|步骤|对话|聊天|记录|全部|所有|完全|根本|好像"
    r"|机器人|服务|有没有|直接|理解|知道|明白|咱们|我们|算了|赶紧|马上"
    r"|[我你您请帮给跟和把让想要能该再又还就都也才先做办弄搞说讲问聊答看听找转接换一二两遍次下个条句段步"
    r"这那些是不没有的得地了完过好行对嗯哦啊呀吧吗呢啦嘛么啥咋话事来去楚太快点儿在它别]|\s"
)
# With these, the same words are for the documents: "how do I reset it?"
_HOW_TO = (
    r"\b(?:how|where|when|who|what is|are you|is this|(?:do|should) (?:i|we))\b"
    r"|你是|怎么|如何|哪|几点"
)
_QUESTIONS: dict[Kind, str] = {
    "person": _HOW_TO,
    "restart": rf"{_HOW_TO}|是什么|要不要|需要",
    "wrong": r"\b(?:s?he|him|her|whats? (?:is )?wrong|is (?:it|that|this)|(?:did|am) i)\b"
    r"|吗$|不对劲",
    "repeat": r"\b(?:do|should|can|shall) (?:i|we) repeat|^(?:要|需要|可以|能)重复[吗么]",
    "next": r"\b(?:do|should|can|shall) (?:i|we) (?:keep|carry|continue|go on)|要继续|^继续.*吗",
}
_STEP = re.compile(
    r"(after )?\bstep (\d{1,2})\b|第([一二三四五六七八九十]|\d{1,2})[步条](之?后|做?完)?"
)
_PATTERNS = {kind: re.compile(keys) for kind, keys in _KEYS.items()}
_LONGEST = 120
# A negation with only the words of a request after it. "I dont care, get me an agent" has others.
_NEGATED = re.compile(
    r"(?:\b(?:(?:do|does|did|wo|would|need|should)nt|not|never|no (?:need|more|longer)|stop|hate"
    r"|without|rather than|instead of|refuse|cancel|(?<!no )no(?=(?: real| live)? $))"
    r"(?: (?:really|even|ever|want|wanna|need|wish|like|ask\w*|looking|have|you|me|this|to|for|with"
    r"|be|an?|any|the|your|real|live|actual|talk\w*|speak\w*|chat\w*|deal|call|get|over))* "
    r"|(?:不[用必是]?|[别甭勿]|无[需须]|没(?:有?[要想说让叫]|有?必要)|取消)(?:需?要|[想再说让你们给帮我跟和找叫])*)$"
)
_NOT_NEEDED = re.compile(
    r"\b(?:(?:not|isnt) (?:needed|necessary)|unnecessary)\b|不[用必需]要?了?$|就?[算免]了"
)
_INSISTS = re.compile(
    r"\b(?:why|until|unless|if|cant|cannot|is there)\b|\b(?:wont|wouldnt|didnt|dont) you\b|(.)不\1"
    r"|为什么|为啥|怎么|咋|[再还]不|不[给让]|就(?:投诉|找)"
)
_DEMANDS = re.compile(
    r"\b(?:why )?(?:cant|cannot|wont|dont) (?:i|we|you)\b|(?:为什么|为啥|怎么|咋)[还就]?不"
)
FOR_A_PERSON = re.compile(
    rf"\b(?:{_HUMAN}s?|transfer\w*|connect\w*|escalat\w+|(?:put|pass|hand)\w* me|expert|specialist"
    r"|colleague|employee|support|technician)\b|人工|真人|活人|客服|人员|专[员家]|经理|主管|[转轉]|[找叫换跟和]个?人"
)


@dataclass(frozen=True)
class Move:
    kind: Kind | Literal["stay"]
    """To "stay" is to decline a person."""
    step: int | None = None
    """The number of the step that is asked for."""
    rest: str = ""
    """What follows a restart or a rejection: "no, not that, I meant sunburn"."""


def recognise_move(message: str) -> Move | None:
    if len(message) <= _LONGEST and (move := _whole_move(plain_words(message))):
        return Move("stay") if move.kind == "person" and declines_a_person(message) else move
    clauses = split_clauses(message)
    for count in range(min(len(clauses) - 1, 3), 0, -1):
        move = _whole_move(plain_words("".join(clauses[:count]))[:_LONGEST])
        if move and move.kind in ("restart", "wrong"):
            return Move(move.kind, rest="".join(clauses[count:]).strip())
    return None


def declines_a_person(message: str) -> bool:
    """Whether it negates every mention of one. "No more bots, get me a human" asks for one."""
    negated = []
    for words in map(plain_words, split_clauses(message)):
        if wanted := FOR_A_PERSON.search(words):
            lead = words[max(wanted.start() - _LONGEST, 0) : wanted.start()]
            refused = _NEGATED.search(lead) or _NOT_NEEDED.search(words, wanted.end())
            negated.append(bool(refused) and not _INSISTS.search(words))
    return bool(negated) and all(negated)


def _whole_move(words: str) -> Move | None:
    if _PATTERNS["person"].search(words):
        words = _DEMANDS.sub("", words)
    step = _STEP.search(words)
    rest = _STEP.sub(" ", words)
    kinds = [kind for kind, keys in _PATTERNS.items() if keys.search(rest)]
    for kind in kinds:
        rest = _PATTERNS[kind].sub(" ", rest)
    if _PADDING.sub("", rest) or not (kinds or step):
        return None
    if step:
        digits = step[2] or step[3]
        number = int(digits) if digits.isdecimal() else "一二三四五六七八九十".index(digits) + 1
        return Move("repeat", number + bool(step[1] or step[4] or "next" in kinds))
    return None if re.search(_QUESTIONS[kinds[0]], words) else Move(kinds[0])

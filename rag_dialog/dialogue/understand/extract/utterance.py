"""A message cut into clauses, with what each does: state, request, ask or rule out."""

import re
from itertools import accumulate, pairwise

from rag_dialog.text.clauses import is_question, split_clauses, split_sentences
from rag_dialog.text.language import fold
from rag_dialog.text.spans import Span

_BOOKING = (
    "book|make|change|move|switch|try|find|schedule|reschedule|reserve|look|search|put|set"
    "|update|fix|correct|use"
)
_ACTS = re.compile(
    rf"\b(?:can|could|may|would|will|shall) (?:i|we|you)(?: \w+)? (?:{_BOOKING}|help)\b"
    r"|(?:帮|给)(?:我|忙)?(?:[找订定约挂改换选挑]|预[订定约]|推荐|安排)|[改换][成到为]|推荐"
    r"|(?:能|可以)(?:预[订定约]|[订约挂改换])"
)
_WISHES = re.compile(
    r"\b(?:can|could|may) (?:i|we)(?: \w+)? (?:come|go|see|get|have|do|take|fly|leave)\b"
    r"|\b(?:available|free slot|slots?|anything|possible|ok|okay|fine|work)\b"
    r"|(?:可以|行|好|有号|有空|有票)[吗么不]?\W*$|行不行|有没有|(?<![不是])(?:想|要|打算)(?![知问了咨])|找"
)
_WH = re.compile(
    r"\b(?:whats?|wheres?|when|why|who|which|how)\b(?! about)"
    r"|什么|啥|怎么|如何|多[少久长]|哪|几[点楼号层个天]"
)
_HAN_ASKS = re.compile(r"[在去]哪|几[楼层]|(?<![这那什怎多])么\W*$|是否|是啥|\w{3}[不没]\W*$")
_OPENS_A_QUESTION = re.compile(r"\W*(?:is|are|does) \w+ \w+")
_PROPOSES = re.compile(r"[的号上下中午早晚点半\d:一二两三四五六七八九十]*(?:怎么样|如何)")
_YES_OR_NO = re.compile(
    r"^\W*(?:(?:and|also|so|but) )?(?:is|are|do|does|did|can|could|should|will|would|may|must)\b"
    r"|[吗么不没]\W*$|(.)不\1|有没有|是否"
)
_WANTS_TO_KNOW = re.compile(
    r"\b(?:(?:want|like|need) to (?:know|ask)|tell me|let me know|wondering)\b"
    r"|想(?:知道|问|了解|咨询)|告诉我|介绍一下|请问"
)
_PUTS_FORWARD = re.compile(
    rf"\b(?:{_BOOKING}|want|need|like|prefer|rather|actually|instead|meant?|sorry|lets|come|go"
    r"|going|leav\w+|fly\w*|arriv\w+|return\w*|please|about|better|would be|(?<!i )works?"
    r"|hop(?:e|ing)|ideally|ll take|suits?|easier|best|convenient|should be|referred|i'?m free"
    r"|appointment|see|back|until|check\w* (?:in|out))\b"
    r"|[想要找订定约挂改换选去来到看飞]|出发|还是|应该是|说错|不对|吧|怎么样|入住|退房|回"
    r"|方便|有空|有时间|最好|尽量|就行|就好|好了|安?排"
)
_CORRECTS = re.compile(
    r"\b(?:actually|instead|change|switch|meant?|sorry|wrong|not|no|rather|make (?:it|that)"
    r"|oops|my (?:bad|mistake)|scratch that|second thoughts?|should be)\b"
    r"|[改换]|还是|应该是|[说搞弄打写记]错|不对|不是"
)
_NOT_BEFORE = re.compile(
    r"(?:\b(?:not|never|except|instead of|rather than|other than|anything but|without|cancel"
    r"|forget|(?:do|does|is|ca|wo|did)n'?t|cannot)(?: (?:want|need|like|do|make|come|go|see|mean"
    r"|say|to|it|on|at|in|for|from|a|an|the|be|have|free|available|really|that))*|\w no)\s*$"
    r"|(?:不是|不要|不想|不用|不能|别|除了|取消|不)(?:[去挂看选约订坐在要到从]|预[约订])*\s*$"
)
_NOT_AFTER = re.compile(
    r"\s*(?:(?:is|are|do|does|wo|will|would)(?: ?n'?t| not)"
    r"|(?:is|are) (?:no good|bad|out|full|wrong|too|impossible)"
    r"|i(?:'?m| am) (?:busy|not|away)|i (?:can'?t|cannot|won'?t))\b"
    r"|我?(?:不行|不可以|不方便|不合适|没空|没时间|有事|来不了|去不了|不对|太[早晚贵])|[改换][成到为]"
)
_BUSY = re.compile(r"\bi(?: work|'?m (?:working|busy|away))(?: (?:on|in|all|that))\b|要上[班课学]")


class Utterance:
    def __init__(self, raw: str) -> None:
        self.raw, self.text = raw, fold(raw)
        self.clauses = self._spans(split_clauses(raw))
        self.sentences = self._spans(split_sentences(raw))

    def clause(self, span: Span) -> Span:
        return next((each for each in self.clauses if span.start < each.end), self.clauses[-1])

    def sentence(self, span: Span) -> Span:
        return next((each for each in self.sentences if span.start < each.end), self.sentences[-1])

    def before(self, span: Span) -> str:
        """What its clause has ahead of it."""
        return self.text[self.clause(span).start : span.start]

    def after(self, span: Span) -> str:
        return self.text[span.end : self.clause(span).end]

    def is_denied(self, span: Span) -> bool:
        """As in "not Monday"."""
        return bool(_NOT_BEFORE.search(self.text[max(span.start - 60, 0) : span.start]))

    def ruled_out(self, span: Span) -> bool:
        """Also as in "Monday is no good" and "I work on Monday"."""
        busy = _BUSY.search(self.clause(span).value)
        return bool(busy or self.is_denied(span) or _NOT_AFTER.match(self.after(span)))

    def asks(self, clause: Span) -> bool:
        """A request such as "can you book it?" asks for no information."""
        text = re.sub("(?<=[十百千万好0])几", "", clause.value)  # 十几个 is a number
        asked = (
            is_question(text)
            or _OPENS_A_QUESTION.match(text)
            or _WANTS_TO_KNOW.search(text)
            or _HAN_ASKS.search(text)
        )
        return bool(asked) and not _ACTS.search(text)

    def inquires(self, span: Span) -> bool:
        """Whether it is what a question is about, as in "where is dermatology?", and no choice."""
        clause = self.clause(span)
        if not self.asks(clause) or _PROPOSES.match(self.after(span)):
            return False
        if _WH.search(clause.value) or _WANTS_TO_KNOW.search(clause.value):
            return True
        so_far = self.text[self.sentence(span).start : clause.end]
        wished = _WISHES.search(so_far) or _ACTS.search(so_far)
        return bool(_YES_OR_NO.search(clause.value)) and not wished

    def puts_forward(self, span: Span) -> bool:
        """Whether its sentence wishes for something. "I feel ill today" names no appointment."""
        sentence = self.sentence(span).value
        return bool(_PUTS_FORWARD.search(sentence) or _WISHES.search(sentence))

    def corrects(self, span: Span) -> bool:
        return bool(_CORRECTS.search(self.sentence(span).value))

    def _spans(self, pieces: list[str]) -> list[Span]:
        edges = accumulate(map(len, pieces), initial=0)
        return [Span(a, b, self.text[a:b]) for a, b in pairwise(edges)]

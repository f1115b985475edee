"""A message cut into clauses, with what each does: agree, refuse, request, ask or rule out."""

import re
from functools import cache, cached_property
from itertools import accumulate, pairwise
from typing import Literal

from rag_dialog.text.clauses import is_question, split_clauses, split_sentences
from rag_dialog.text.language import HAN, fold, plain_words
from rag_dialog.text.lexicon import cue
from rag_dialog.text.negation import is_dismissed, is_refused
from rag_dialog.text.spans import Span
from rag_dialog.text.terms import terms

Stance = Literal["yes", "no", "decline", "wait"]

_STANCES: dict[Stance, str] = {
    "wait": "stances.wait",
    "decline": "stances.decline",
    "yes": "stances.yes",
    "no": "stances.no",
}
_LONGEST_QUOTE = 2000
_TOKEN = re.compile(rf"[{HAN}]|\d+|[^\W\d{HAN}]+")


class Utterance:
    def __init__(self, raw: str) -> None:
        self.raw, self.text = raw, fold(raw)
        self.clauses = self._spans(split_clauses(raw))
        self.sentences = self._spans(split_sentences(raw))

    @cached_property
    def stance(self) -> Stance | None:
        """That of the first clause to have one. "Yes, but" is none."""
        for clause in self.clauses[:2]:
            stance = clause_stance(clause.value)
            if stance and (stance != "wait" or len(self.clauses) == 1):
                rest = plain_words(self.text[clause.end :] or clause.value)
                return None if stance == "yes" and cue("stances.hedge").search(rest) else stance
        return None

    def typed(self, start: int, end: int) -> Span:
        """With the words as they were written for its value."""
        return Span(start, end, self.raw[start:end])

    def clause(self, span: Span) -> Span:
        return next((each for each in self.clauses if span.start < each.end), self.clauses[-1])

    def sentence(self, span: Span) -> Span:
        return next((each for each in self.sentences if span.start < each.end), self.sentences[-1])

    def before(self, span: Span) -> str:
        """What its clause has ahead of it."""
        return self.text[self.clause(span).start : span.start]

    def after(self, span: Span) -> str:
        return self.text[span.end : self.clause(span).end]

    def ruled_out(self, span: Span) -> bool:
        """As in "not Monday", "Monday is no good" and "I work on Monday"."""
        clause = self.clause(span)
        if is_refused(self.text, span.start) or is_dismissed(self.text[: clause.end], span.end):
            return True
        return bool(cue("requests.busy").search(clause.value))

    def asks(self, clause: Span) -> bool:
        """A request such as "can you book it?" asks for no information."""
        text = cue("questions.idiom").sub("", clause.value)
        asked = is_question(text) or cue("questions.unmarked").search(text)
        return bool(asked) and not cue("requests.action").search(text)

    def has_question(self) -> bool:
        return any(map(self.asks, self.clauses))

    def inquires(self, span: Span) -> bool:
        """Whether it is what a question is about, as in "where is dermatology?", and no choice."""
        _, end, text = clause = self.clause(span)
        if not self.asks(clause) or cue("requests.proposes").match(self.after(span)):
            return False
        if cue("questions.wh").search(text) or cue("questions.wants_to_know").search(text):
            return True
        so_far = self.text[self.sentence(span).start : end]
        wished = cue("requests.wish").search(so_far) or cue("requests.action").search(so_far)
        return bool(cue("questions.yes_or_no").search(text)) and not wished

    def puts_forward(self, span: Span) -> bool:
        """Whether its sentence wishes for something. "I feel ill today" names no appointment."""
        return bool(cue("requests.puts_forward").search(self.sentence(span).value))

    def corrects(self, span: Span) -> bool:
        return bool(cue("corrections.any").search(self.sentence(span).value))

    def _spans(self, pieces: list[str]) -> list[Span]:
        edges = accumulate(map(len, pieces), initial=0)
        return [Span(a, b, self.text[a:b]) for a, b in pairwise(edges)]


def clause_stance(text: str) -> Stance | None:
    words = plain_words(text)
    found = next((stance for stance, name in _STANCES.items() if cue(name).match(words)), None)
    return None if found != "wait" and text.rstrip().endswith(("?", "？")) else found


def is_only_a_stance(text: str) -> bool:
    words = cue("stances.polite").sub("", plain_words(text))
    return any(cue(name).fullmatch(words) for name in _STANCES.values())


def without_yes(text: str) -> str:
    """Its plain words, less the yes that opens any clause."""
    clauses, yes = map(plain_words, split_clauses(text)), cue("stances.yes")
    return " ".join(each[found.end() :] if (found := yes.match(each)) else each for each in clauses)


def gives_up(text: str) -> bool:
    """Whether it is nothing but "never mind" or the like."""
    return bool(cue("stances.gives_up").fullmatch(plain_words(text)))


def locate(quote: str, text: str) -> Span | None:
    """Where it stands in folded text, whatever its case, spacing and punctuation."""
    if not (tokens := _TOKEN.findall(fold(quote[:_LONGEST_QUOTE]))):
        return None
    start = r"(?<![a-z\d])" if tokens[0].isascii() else ""
    end = r"(?![a-z\d])" if tokens[-1].isascii() else ""
    found = re.search(start + r"\W{0,3}".join(map(re.escape, tokens)) + end, text)
    return Span(*found.span()) if found else None


@cache
def stems(listed: frozenset[str]) -> frozenset[str]:
    """Chinese is listed as terms, since cutting it loads a dictionary that English never needs."""
    return frozenset(
        term for word in listed for term in (terms(word) if word.isascii() else [word])
    )

"""Reads a message or an intent as an action on a thing, which an encoder hardly tells apart."""

from functools import lru_cache
from typing import NamedTuple

from rag_dialog.text.clauses import split_clauses
from rag_dialog.text.language import fold
from rag_dialog.text.lexicon import cue, word_set
from rag_dialog.text.negation import is_refused
from rag_dialog.text.spans import Span, blank, longest
from rag_dialog.text.terms import tag_chinese, words

START, UNDO = "start", "undo"

_KINDS = {
    UNDO: "actions.undo",
    "change": "actions.change",
    "check": "actions.check",
    START: "actions.start",
}
_NOUNS = ("n", "nz", "vn")


class Request(NamedTuple):
    actions: frozenset[str]
    refused: frozenset[str]
    """As in "do not cancel"."""
    things: frozenset[str]
    """Its other words."""
    objects: tuple[str, ...]
    """Those that an action is done to, or all if there is no action, as they were written."""

    def opposes(self, other: "Request") -> bool:
        mine, its = self.actions, other.actions
        return {*mine, *its} >= {START, UNDO} and not mine & its

    def names(self, word: str) -> bool:
        """A Chinese word also names a longer one that holds it: 票 and 机票."""
        return any(
            word == own or (not word.isascii() and (word in own or own in word))
            for own in self.things
        )


@lru_cache(8192)
def read_request(text: str) -> Request:
    actions, refused, things = set[str](), set[str](), set[str]()
    objects: list[str] = []
    others: list[str] = []
    for clause in split_clauses(fold(text)):
        verbs = longest(
            Span(*found.span(), kind)
            for kind, name in _KINDS.items()
            for found in cue(name).finditer(clause)
        )
        meant = _governing(verbs, clause)
        for verb in meant:
            denied = is_refused(clause, meant[0].start if verb.value == START else verb.start)
            denied = denied or bool(cue("actions.none").search(clause[: verb.start]))
            (refused if denied else actions).add(verb.value)
        rest = cue("actions.padding").sub(lambda e: " " * len(e[0]), blank(clause, verbs))
        things.update(words(rest))
        if meant:
            objects += _nouns(cue("actions.object_end").split(_from(meant[0], rest))[0])
        else:
            others += _nouns(rest)
    objects = objects if actions or refused else others
    return Request(frozenset(actions), frozenset(refused), frozenset(things), tuple(objects))


def _governing(verbs: list[Span], clause: str) -> list[Span]:
    """ "Cancel the order" and 预订取消 start nothing, and "book a flight I can change" does."""
    others = [each for each in verbs if each.value != START]
    if not others or verbs[0].value != START:
        return others or verbs
    first = verbs[0]
    if (
        cue("actions.light").match(clause, first.start)
        or not clause[first.end : others[0].start].strip()
    ):
        return others
    return [first] if words(clause[others[-1].end :]) else verbs


def _from(verb: Span, clause: str) -> str:
    """A Chinese object may also stand before its verb."""
    return clause[verb.end :].strip() if clause.isascii() else clause


def _nouns(text: str) -> list[str]:
    if not text.isascii():
        return [word for word, tag in tag_chinese(text) if tag in _NOUNS]
    own = (each.strip(".,!?;") for each in text.split())
    return [e for e in own if e.isalpha() and e not in word_set("terms.function_words")]

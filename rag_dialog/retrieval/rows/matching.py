"""Finds which words of a message a cell has. Names and codes are matched as they are spelled."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from rag_dialog.text.language import HAN, fold
from rag_dialog.text.lexicon import cue, table
from rag_dialog.text.terms import find_worded, terms

_TOKEN = re.compile(rf"\d+(?:[.,]\d+)*|[{HAN}]|(?:(?![{HAN}])[^\W\d_])+(?:'s\b)?")
_PADDING = re.compile(r"^0+(?=\d)|,(?=\d{3}\b)|\.0+$|(?<=\.\d)0+$")  # of a number
_CACHED_CELLS = 2**15

Places = frozenset[int]
"""Among a message's tokens."""


class Token(NamedTuple):
    form: str
    weight: float
    """It is 0 for grammar, and a half for a Chinese character."""
    start: int
    end: int

    @property
    def is_a_word(self) -> bool:
        """Whether it means the same wherever it stands, as a letter or a digit does not."""
        return self.weight == 1 and len(self.form) > 1


class Match(NamedTuple):
    places: Places
    cover: float
    """The share of the cell that the message has."""
    instead: Places = frozenset()
    """What the message has where the cell goes on differently: "circular" against "tenon saw"."""


NO_MATCH = Match(frozenset(), 0)


@lru_cache(_CACHED_CELLS)
def tokens_of(text: str) -> tuple[Token, ...]:
    """Chinese is taken by the character, since a name is cut into other words in a sentence."""
    plain, same, found = fold(text), table("rows.same"), []
    for each in re.finditer(f"{cue('rows.compound').pattern}|{_TOKEN.pattern}", plain):
        word, capital = each[0].removesuffix("'s"), text[each.start() : each.end()].isupper()
        if word[0].isdigit():
            form, weight = _PADDING.sub("", word), 1.0
        elif re.match(f"[{HAN}]", word):
            form, weight = same.get(word, word), 0.5
        else:
            stem = terms(word)
            form, weight = (
                same.get(word.removesuffix("s"), same.get(word, stem[0] if stem else word)),
                bool(stem) or capital,
            )
        found.append(Token(form, weight, *each.span()))
    return tuple(found)


class Message:
    def __init__(self, text: str) -> None:
        grammar = {at for e in find_worded(text) if not e.value for at in range(e.start, e.end)}
        grammar |= {at for e in cue("rows.asking").finditer(fold(text)) for at in range(*e.span())}
        self.text, self.tokens = text, list(tokens_of(text))
        self._places: dict[str, list[int]] = defaultdict(list)
        for at, token in enumerate(self.tokens):
            named = text[token.start : token.end].isupper() and token.form != "i"
            named = named and (token.start > 0 or not text[token.end :].startswith(" "))
            if token.start in grammar and not named:
                self.tokens[at] = token._replace(weight=0)
            if len(token.form) == 1 and token.form.isascii() and not text.isascii():
                self.tokens[at] = token._replace(weight=token.weight or 1)  # in Chinese, no article
            self._places[token.form].append(at)
        self.content = frozenset(at for at, token in enumerate(self.tokens) if token.weight)
        self.match = lru_cache(None)(self._match)

    def weigh(self, places: Iterable[int]) -> float:
        return sum(self.tokens[at].weight for at in places)

    def _match(self, cell: str) -> Match:
        own = tokens_of(cell)
        shared = [(i, j) for i, token in enumerate(own) for j in self._places.get(token.form, ())]
        pairs = [(i, j) for i, j in shared if self._counts(own, i, j)]
        # Chinese shortens a name to its first character and one other.
        if own and own[0].weight < 1 and not pairs:
            first = {j for i, j in shared if not i and self.tokens[j].weight}
            pairs = [
                p
                for i, j in shared
                if j - 1 in first and self.tokens[j].weight
                for p in ((0, j - 1), (i, j))
            ]
        held, places = {i for i, _ in pairs}, frozenset(j for _, j in pairs)
        if not held or not (self.weigh(places) or len(held) == len(own) > 1):
            return NO_MATCH
        missing = {i for i, token in enumerate(own) if token.weight and i not in held}
        cover = 1 - sum(own[i].weight for i in missing) / max(sum(t.weight for t in own), 0.5)
        instead = frozenset(j + step for i, j in pairs for step in (-1, 1) if i + step in missing)
        return Match(places, cover, instead)

    def _counts(self, own: tuple[Token, ...], i: int, j: int) -> bool:
        """A letter, digit or character needs a neighbour, unless it is all that either says."""
        whole = (
            len(own) == 1 and own[i].weight <= self.tokens[j].weight
        )  # 一 is seldom the figure 1
        alone = own[i].is_a_word or whole or len(self.content) == 1
        beside = self._same(own, i - 1, j - 1) or self._same(own, i + 1, j + 1)
        return beside or (alone and self.tokens[j].weight > 0 and not self._ends_a_code(j))

    def _ends_a_code(self, at: int) -> bool:
        """The 3 of "M3" is no figure of its own."""
        token = self.tokens[at]
        before = self.text[: token.start][-1:]
        return token.form[0].isdigit() and before.isascii() and before.isalpha()

    def _same(self, own: tuple[Token, ...], i: int, j: int) -> bool:
        within = 0 <= i < len(own) and 0 <= j < len(self.tokens)
        return within and own[i].form == self.tokens[j].form

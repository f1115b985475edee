"""Recognises a message that says that the bot has guessed the topic wrongly."""

import re
from collections.abc import Set
from typing import NamedTuple

from rag_dialog.text.clauses import split_clauses
from rag_dialog.text.language import normalize
from rag_dialog.text.terms import terms

_PROTEST = re.compile(
    r"\W*(?:(?:no+|nope|neither|none of)\b|(?:what|huh|eh)[?!]|都?不[是对對]|啥啊|什么[啊呀])"
)
_NONE_OF_THEM = re.compile(r"\W*(?:no\W+)?(?:neither|none of|都不[是对對])")
_DENIAL = re.compile(
    r"\b(?:not|isnt|wasnt|arent|hasnt|havent)"
    r"(?: (?:an?|the|really|even|having|got|been|from|by))* (?P<word>\w+)"
    r"|(?:不是被?|[没沒]有?被)(?:什么)?(?P<anything>\w+)|[没沒]有?(?P<words>\w+)"
)
_NEGATIVE_TITLES = ("not", "no", "没", "不")  # "it is not starting" agrees with "Not starting"
_HOPING = re.compile(r"\b(?:is it|is s?he|right)\W*$|[吧吗]\W*$")
_HAS_CHANGED = re.compile(r"\b(?:any ?more|longer|now|yet|still)\b|了\W*$")


def protests(message: str) -> bool:
    """Whether it begins as a correction does. It may still be an answer: "no, it hurts"."""
    return bool(_PROTEST.match(normalize(message)))


def declines_all(message: str) -> bool:
    return bool(_NONE_OF_THEM.match(normalize(message)))


class Denial(NamedTuple):
    rest: str
    """The message without it."""
    outright: bool
    """Whether it rules the topic out. "It is not connecting" may be the very trouble."""


def find_denial(message: str, title: Set[str], earlier: str = "") -> Denial | None:
    """Of a topic with these terms in its title, which was guessed from the `earlier` message."""
    if not title.isdisjoint(_NEGATIVE_TITLES) or _HOPING.search(normalize(message)):
        return None
    title = title - set(terms(earlier))  # "not bleeding" after "bleeding" is news
    clauses = [normalize(clause) for clause in split_clauses(message)]
    for place, clause in enumerate(clauses):
        for match in () if _HAS_CHANGED.search(clause) else _DENIAL.finditer(clause):
            if _names(match, title):
                clauses[place] = clause[: match.start()] + clause[match.end() :]
                state = match["words"] or (match["word"] or "").endswith(("ing", "ed"))
                return Denial("".join(clauses).strip(), outright=not state)
    return None


def _names(match: re.Match[str], title: Set[str]) -> bool:
    if match["word"]:
        return not title.isdisjoint(terms(match["word"]))
    # After a bare 没, one character in common says little: 没伤到 is not about 烫伤.
    least, denied = (1, match["anything"]) if match["anything"] else (2, match["words"])
    return bool(denied.startswith(tuple(term for term in title if len(term) >= least)))

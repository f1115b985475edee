"""Searches for each of the things that a message compares."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from rag_dialog.dialogue.search.parts import Search
from rag_dialog.dialogue.search.searcher import LIKELY, SURE, Result
from rag_dialog.dialogue.understand.query import Query
from rag_dialog.knowledge.bm25 import KeywordQuery
from rag_dialog.knowledge.entries import Entry
from rag_dialog.knowledge.view import View
from rag_dialog.retrieval.history import History
from rag_dialog.retrieval.names import in_named_files, name_terms

MOST_COMPARED = 4

_SECTIONS_TRIED = 30
_NEARLY = 0.15  # of a cosine


class _Thing(NamedTuple):
    """A file or a heading, with those of its sections that were found."""

    name: str
    entries: list[Entry]
    depth: int

    @property
    def terms(self) -> frozenset[str]:
        return name_terms(self.name)

    def holds(self, entry: Entry) -> bool:
        return entry.section.place[: self.depth] == self.entries[0].section.place[: self.depth]


def compare(whole: Result, view: View, search: Search) -> list[Result]:
    """Nothing if it compares nothing, or if one section already speaks of all that it does."""
    query = whole.query
    if not query.compares or query.questions[1:]:
        return []
    keys = KeywordQuery(view, dict.fromkeys(query.terms, 1.0)).best(_SECTIONS_TRIED)
    found = [hit.entry for hit in whole.findings.hits]
    found += view.entries([*keys, *in_named_files(view, query.terms)])
    families = list(_families([entry for entry in found if not entry.section.is_a_row]))
    named = max((_named(each, query) for each in families), key=_likeness, default=[])
    things = named or next(filter(None, (_of_a_kind(each, whole) for each in families)), [])
    if not things or (whole.scores(SURE) and _speaks_of_all(whole.best[0], things)):
        return []
    names, results = frozenset().union(*(each.terms for each in things)), []
    for thing in things:
        result = search(query.about(thing.name, names), History())
        own = bool(result.best) and thing.holds(result.best[0])
        findings = replace(result.findings, rivals=())
        results.append(Result(result.query, findings if own else findings.scoring(0)))
    return results if any(each.scores(LIKELY) for each in results) else []


def _families(entries: Sequence[Entry]) -> Iterator[list[_Thing]]:
    """The files, and the headings under each heading."""
    children: dict[tuple[str, ...], dict[str, list[Entry]]] = defaultdict(lambda: defaultdict(list))
    for entry in entries:
        place = entry.section.place
        for depth, name in enumerate(place):
            children[place[:depth]][name].append(entry)
    for parent, family in sorted(children.items(), key=lambda each: len(each[0])):
        if len(family) > 1:
            yield [
                _Thing(name if parent else _title(own), own, len(parent) + 1)
                for name, own in family.items()
            ]


def _title(entries: Sequence[Entry]) -> str:
    """Of a file."""
    first, titled = entries[0], all(each.section.headings[1:] for each in entries)
    alike = len({each.section.headings[:1] for each in entries}) == 1
    return (
        first.section.headings[0]
        if alike and (titled or not first.file_terms) and first.section.headings
        else first.file_name
    )


def _named(family: Sequence[_Thing], query: Query) -> list[_Thing]:
    """Of those that it names, the ones that are most alike: "Storage" may be a heading too."""
    uses, said = Counter(term for each in family for term in each.terms), name_terms(query.text)
    telling = ((each, {t for t in each.terms if uses[t] == 1} or each.terms) for each in family)
    named = [each for each, own in telling if own and 2 * len(own & said) >= len(own)]
    if len(named) < 2:
        return []
    pair = max(combinations(named, 2), key=_likeness)
    least = _likeness(pair) - _NEARLY
    alike = [e for e in named if e in pair or _likeness([e, pair[0]]) >= least]
    return sorted(alike, key=lambda each: query.place_of(each.terms & said - _shared(alike)))[
        :MOST_COMPARED
    ]


def _shared(things: Sequence[_Thing]) -> frozenset[str]:
    return frozenset.intersection(*(each.terms for each in things))


def _of_a_kind(family: Sequence[_Thing], whole: Result) -> list[_Thing]:
    """For "which plan...": those that are called plans, or that have the best section's heading."""
    if not (
        whole.query.chooses and whole.best and any(each.holds(whole.best[0]) for each in family)
    ):
        return []
    said, last = name_terms(whole.query.text), whole.best[0].section.headings[-1:]
    own = next(each for each in family if each.holds(whole.best[0]))
    called = [each for each in family if each.terms & own.terms & said]
    # Where it names no kind, only the search says that it is about these at all.
    deeper = whole.scores(LIKELY) and len(whole.best[0].section.place) > own.depth
    parallel = [
        e for e in family if deeper and any(x.section.headings[-1:] == last for x in e.entries)
    ]
    return next((each for each in (called, parallel) if 1 < len(each) <= MOST_COMPARED), [])


def _likeness(things: Sequence[_Thing]) -> float:
    if len(things) < 2:
        return -1
    return max(float(a.centre @ b.centre) for a in things[0].entries for b in things[1].entries)


def _speaks_of_all(entry: Entry, things: Sequence[_Thing]) -> bool:
    said = name_terms("\n".join([entry.lead, entry.section.text, *entry.section.questions]))
    return all(said & (each.terms - _shared(things)) for each in things)

"""Answers a message that names a clause, an article or a section by its number."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rag_dialog.knowledge.entries import Entry
from rag_dialog.knowledge.view import View
from rag_dialog.retrieval.findings import Findings, Hit
from rag_dialog.retrieval.history import History
from rag_dialog.retrieval.names import in_named_files, telling
from rag_dialog.retrieval.provision_asks import Ask, read_ask
from rag_dialog.retrieval.provision_quotes import Extent, part_of, spans_of
from rag_dialog.retrieval.provision_search import (
    Numbered,
    likeliest_documents,
    numbering_of,
    sections_with,
)
from rag_dialog.text.language import Language, fold
from rag_dialog.text.provision_matching import NO_WORD, OTHER_WORD, SAME_WORD, closest, is_weak
from rag_dialog.text.provision_tree import Provision
from rag_dialog.text.provisions import DIVISIONS, Reference
from rag_dialog.text.terms import terms

_SURE = 0.95
_SECTIONS_TRIED = 100, 1000
_MOST_SECTIONS, _MOST_NAMESAKES, _MOST_RIVALS = 12, 12, 3
_LOOSE = ("section", "item", *DIVISIONS)  # words that everyday talk puts before numbers


class _Match(NamedTuple):
    provision: Provision
    keys: Sequence[int]
    """Of its document's sections."""
    entry: Entry
    """The first that it lies in."""
    fit: int

    @property
    def text(self) -> str:
        return self.entry.section.text[slice(*next(iter(self.provision.spans.values())))]

    @property
    def names(self) -> frozenset[str]:
        """Of its document."""
        section = self.entry.section
        top = section.text.partition("\n")[0] if self.entry.position == 0 else ""
        title = next(iter(section.headings), top if top not in self.text else "")
        return telling({*self.entry.file_terms, *terms(title)})

    def shares(self, ask: Ask) -> int:
        return len(ask.rest & {*terms(self.text), *terms(self.entry.lead), *self.names})


def find_provision(
    message: str, language: Language, history: History, view: View, k: int
) -> Findings | None:
    """None if it names none, so that it is searched for as any other message is."""
    if (ask := read_ask(message, history)) is None:
        return None
    last = view.find(history.memories[-1].focus[0].section) if history.memories else None
    named = {e.section.document: e.file_terms for e in view.entries(in_named_files(view, ask.rest))}
    known, first = [*named, *([last.section.document] if last else [])], ask.references[0]
    for depth in _SECTIONS_TRIED:
        found = sections_with(view, first, language, depth)
        documents = numbering_of(view, [*known, *likeliest_documents(found, first)])
        documents = [each for each in documents if each.document in named] or documents
        if (matches := list(_matches(view, documents, first, ask, last))) or len(found) < depth:
            break
    if (phrase := ask.phrase) and any(f" {phrase}" in fold(e.section.text) for e in found):
        return None  # it is the name of something
    matches = _preferred(matches, ask, last, language)
    names = matches[0].names if matches else frozenset[str]().union(*named.values())
    whole = len(first.labels[0].number) == 1  # as in "part 2 payments", it may only be counting
    plain = ask.rest <= names or (ask.wants_the_text and not (whole and phrase))
    if not matches:
        return Findings([], 0.0, history) if plain and _could_have(documents, ask) else None
    doubtful = whole and (ask.kind in _LOOSE or matches[0].fit != SAME_WORD)
    if doubtful and not plain and not matches[0].shares(ask):
        return None
    own = [each for each in documents if each.keys is matches[0].keys]
    more = [m for each in ask.references[1:] for m in _matches(view, own, each, ask, last)]
    hits = _hits(view, [matches[0], *more], ask)[: max(k, _MOST_SECTIONS)]
    rivals = [_hits(view, [each], ask)[0] for each in matches[:_MOST_RIVALS] if matches[1:]]
    return Findings(hits, _SURE, history.settling(ask.message, hits[0].entry), rivals)


def _matches(
    view: View, documents: list[Numbered], reference: Reference, ask: Ask, last: Entry | None
) -> Iterator[_Match]:
    """A plain "7." is a rule under "House rules" or in the list just given, and else a step."""
    worded = any(each.label.kind == ask.kind for one in documents for each in one.provisions)
    for _, keys, provisions in documents:
        fitting, fit, mark = closest(provisions, reference.labels)
        for provision in fitting[:_MOST_NAMESAKES]:
            [entry] = view.entries([keys[min(provision.spans)]])
            match = _Match(provision, keys, entry, fit)
            title = entry.section.text[: provision.opening[0]].partition("\n")[0]
            if mark not in fold(match.text):
                continue
            if not is_weak(provision):
                yield match
            elif set(terms(ask.kind)) & {*terms(f"{entry.lead} {title}"), *entry.file_terms}:
                yield match._replace(fit=SAME_WORD)
            elif ask.kind and ask.rest <= match.names:
                given = last is not None and last.key == entry.key and ask.kind not in _LOOSE
                fits = provision.divided or provision.parent or ask.kind not in _LOOSE or ask.rest
                if given or (fits and not worded and not fitting[1:]):
                    yield match._replace(fit=NO_WORD if given else OTHER_WORD)


def _could_have(documents: list[Numbered], ask: Ask) -> bool:
    """Whether any of them numbers its parts in that way."""
    if not ask.kind:
        return False
    any_will_do = ask.kind not in (*DIVISIONS, "item")
    provisions = (each for one in documents for each in one.provisions)
    return any(e.label.kind == ask.kind or (any_will_do and not is_weak(e)) for e in provisions)


def _preferred(
    matches: list[_Match], ask: Ask, last: Entry | None, language: Language
) -> list[_Match]:
    """The best, with any others that nothing tells from it."""

    def merit(match: _Match) -> tuple[int, ...]:
        entry, whole = match.entry, len(match.provision.number) == 1
        held = last is not None and entry.section.document == last.section.document
        named, worded = len(ask.rest & match.names), whole and match.fit == SAME_WORD
        near = last is not None and entry.key == last.key
        fits = match.fit > OTHER_WORD
        return named, fits, held, match.shares(ask), near, worded, entry.language == language

    best, distinct = max(map(merit, matches), default=()), dict[str, _Match]()
    for match in (each for each in matches if merit(each) == best):
        distinct.setdefault(match.text, match)
    return list(distinct.values())


def _hits(view: View, matches: list[_Match], ask: Ask) -> list[Hit]:
    """One for each section that they lie in: in order, unless the message says what it is after."""
    spans: dict[int, list[Extent]] = {}
    for match in matches:
        for place in match.provision.spans:
            spans.setdefault(match.keys[place], []).extend(spans_of(match.provision, place))
    entries, about = view.entries(spans), ask.rest - matches[0].names
    if about:
        entries.sort(key=lambda e: -len(about & {*terms(e.lead), *terms(e.section.text)}))
    return [
        Hit.of(entry, _SURE, 0.0, follows=bool(at and not about)).quoting(
            part_of(entry.section.text, spans[entry.key])
        )
        for at, entry in enumerate(entries)
    ]

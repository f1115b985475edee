"""Chooses the few dozen sections that a turn looks at closely."""

from collections.abc import Callable, Iterable

from rag_dialog.knowledge.bm25 import KeywordQuery
from rag_dialog.knowledge.entries import Entry
from rag_dialog.knowledge.view import View
from rag_dialog.models.backend import unit
from rag_dialog.retrieval.names import in_named_files
from rag_dialog.retrieval.query import Query
from rag_dialog.text.language import LANGUAGES, Language

_BY_MEANING = 16
_BY_KEYWORDS = 12
_BY_CONTEXT = 8
_ROWS = 40
_BY_FILE_NAME = 4
_IN_OTHER_LANGUAGE = 5
_TOPICS_OF_HITS = 2
_TOPICS_OF_HISTORY = 4
_SECTIONS_OF_A_TOPIC = 12


def gather_candidates(
    query: Query, view: View, localize: Callable[[Entry, Language], Entry], at_least: int
) -> list[Entry]:
    """The best hits of each search, the rest of their topics, and the conversation's topics."""
    vector, context = query.vectors
    depth = max(_BY_MEANING, at_least)
    own = view.nearest(vector, depth, query.language)
    matching = query.keywords.best(_BY_KEYWORDS)
    searches: list[Iterable[int]] = [own, matching]
    for language in LANGUAGES:
        if language != query.language:
            wanted = max(_IN_OTHER_LANGUAGE, depth - len(own))
            searches.append(view.nearest(vector, wanted, language))
    if query.recalled:
        blend = unit(vector + context)
        searches.append(view.nearest(blend, _BY_CONTEXT, query.recalled[0].focus[0][0].language))
        searches.append(query.context_keywords.best(_BY_CONTEXT))

    if any(entry.section.is_a_row for entry in view.entries(matching)):
        searches.append(_more_rows(query, view))
    searches.append(_nearest_of(in_named_files(view, query.keywords.terms), query, view))

    hits = [[localize(entry, query.language) for entry in view.entries(keys)] for keys in searches]
    remembered = [turn.focus[0][0] for turn in query.recalled]
    latest = [entry for turn in query.recalled[:1] for entry, _ in turn.focus]
    anchors = _one_a_topic(remembered, _TOPICS_OF_HISTORY) + _one_a_topic(latest, _TOPICS_OF_HITS)
    anchors += [entry for found in hits for entry in _one_a_topic(found[:3], _TOPICS_OF_HITS)]
    around = [key for entry in anchors for key in view.topic_around(entry, _SECTIONS_OF_A_TOPIC)]
    siblings = view.entries(dict.fromkeys(around))
    everything = [*(entry for found in hits for entry in found), *latest, *remembered, *siblings]
    return _without_copies(list({entry.section.id: entry for entry in everything}.values()), query)


def _more_rows(query: Query, view: View) -> list[int]:
    """Many may match, and a follow-up names only what is new about the one that it asks for."""
    terms = dict.fromkeys(query.context_keywords.terms, 0.5) | dict.fromkeys(
        query.keywords.terms, 1.0
    )
    keys = query.keywords.best(_ROWS) + KeywordQuery(view, terms).best(_BY_CONTEXT)
    return [entry.key for entry in view.entries(dict.fromkeys(keys)) if entry.section.is_a_row]


def _nearest_of(keys: list[int], query: Query, view: View) -> list[int]:
    closeness = {e.key: (e.text_vectors @ query.vectors.message).max() for e in view.entries(keys)}
    return sorted(closeness, key=lambda key: -closeness[key])[:_BY_FILE_NAME]


def _without_copies(entries: list[Entry], query: Query) -> list[Entry]:
    """Of equal sections it keeps the one in the file that is named, or at hand, or the plainest."""
    at_hand = {turn.focus[0][0].topic for turn in query.recalled[:1]}

    def preference(entry: Entry) -> tuple[int, bool, int, str]:
        name, named = entry.section.document, entry.file_terms.intersection(query.keywords.terms)
        return -len(named), entry.topic not in at_hand, len(name), name

    kept: dict[object, Entry] = {}
    for entry in sorted(entries, key=preference):
        section = entry.section
        kept.setdefault((section.headings, section.text, section.questions), entry)
    return sorted(kept.values(), key=entries.index)


def _one_a_topic(entries: list[Entry], limit: int) -> list[Entry]:
    firsts: dict[str, Entry] = {}
    for entry in entries:
        firsts.setdefault(entry.topic, entry)
    return list(firsts.values())[:limit]

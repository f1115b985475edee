"""A search by meaning and keywords, with no history, reranker or gate."""

from collections import Counter
from contextlib import AbstractContextManager

from rag_dialog.errors import UsageError
from rag_dialog.knowledge.bm25 import KeywordQuery
from rag_dialog.knowledge.sections import Source
from rag_dialog.knowledge.view import View
from rag_dialog.messages import check_message
from rag_dialog.models.encoder import Encoder
from rag_dialog.text.language import LANGUAGES
from rag_dialog.text.sentences import find_sentences
from rag_dialog.text.terms import terms

_KEYWORD_SHARE = 0.4
_LEAST_CANDIDATES = 30
_MOST_SENTENCES = 100


def search(
    reading: AbstractContextManager[View], encoder: Encoder, query: str, k: int
) -> list[Source]:
    query = check_message(query, "query")
    if not isinstance(k, int) or k < 1:
        raise UsageError(f"k must be a whole number from 1 up, not {k!r}.")
    vector, depth = encoder.embed_query(query), max(k, _LEAST_CANDIDATES)
    with reading as view:
        keywords = KeywordQuery(view, Counter(terms(query)))
        near = [key for language in LANGUAGES for key in view.nearest(vector, depth, language)]
        entries = view.entries(dict.fromkeys(near + keywords.best(depth)))
    # BM25 alone all but ignores a word that a long section has once.
    matches = (keywords.scores(entries) + keywords.coverage(entries)) / 2
    scores = {
        entry: float((1 - _KEYWORD_SHARE) * (entry.text_vectors @ vector).max())
        + float(_KEYWORD_SHARE * match)
        for entry, match in zip(entries, matches, strict=True)
    }
    best = sorted(entries, key=lambda entry: -scores[entry])[:k]
    return [entry.section.as_source(scores[entry]) for entry in best]


def matching_part(text: str, query: str, encoder: Encoder) -> str:
    """The text from its sentence that is most like the query, by keywords and by meaning."""
    sentences, asked = find_sentences(text), set(terms(query))
    held = [asked.intersection(terms(each.value)) for each in sentences]
    uses = Counter(term for own in held for term in own)
    shares = [sum(1 / uses[term] for term in own) / max(len(asked), 1) for own in held]
    tried = sorted(range(len(sentences)), key=lambda i: -shares[i])[:_MOST_SENTENCES]
    vector = encoder.embed_recent(query)

    def match(place: int) -> float:
        cosine = float(encoder.embed_whole(sentences[place].value, "document") @ vector)
        return (1 - _KEYWORD_SHARE) * cosine + _KEYWORD_SHARE * shares[place]

    return text[sentences[max(tried, key=match)].start :] if sentences else text

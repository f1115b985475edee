"""The terms that keyword search matches: English stems, and Chinese words and characters."""

import re
import threading
import unicodedata

import Stemmer

from rag_dialog.text.language import HAN, normalize
from rag_dialog.text.lexicon import word_set
from rag_dialog.text.spans import Span

_TOKEN = re.compile(rf"([{HAN}]+)|([^\W_{HAN}]+)")

_stemmer = Stemmer.Stemmer("english")
_stemmer_lock = threading.Lock()  # a stemmer must not be called from two threads at once


def terms(text: str) -> list[str]:
    """Indexes store them, so they stay in the script that they were written in."""
    found: list[str] = []
    plain = re.sub("['’]", "", unicodedata.normalize("NFKC", text).casefold())
    for chinese, word in _TOKEN.findall(plain):
        if chinese:
            found += _chinese_terms(chinese)
        elif word not in word_set("terms.function_words"):
            with _stemmer_lock:
                found.append(_stemmer.stemWord(word))
    return found


def words(text: str) -> list[str]:
    """Its terms in simplified script, without the characters that Chinese words also give."""
    found = terms(normalize(text))
    within = {character for term in found if len(term) > 1 for character in term}
    return [term for term in found if not (term in within and re.fullmatch(f"[{HAN}]", term))]


def tag_chinese(text: str) -> list[tuple[str, str]]:
    """Its words, each with its part of speech."""
    import rjieba  # its dictionary takes time and memory that English does not need

    return list(rjieba.tag(text))


def _chinese_terms(run: str) -> list[str]:
    """Characters count beside words, so that 烫到 still meets 烫伤."""
    import rjieba

    found: list[str] = []
    for word in rjieba.cut(run):
        if word not in word_set("terms.function_words"):
            found += [word, *word] if len(word) > 1 else [word]
    return found


def find_worded(text: str) -> list[Span]:
    """Its words where they stand, each with its whole term, or with none if it is grammar."""
    found = []
    for run in _TOKEN.finditer(text):
        start = run.start()
        for word in [word for word, _ in tag_chinese(run[0])] if run[1] else [run[0]]:
            found.append(Span(start, start := start + len(word), "".join(terms(word)[:1])))
    return found

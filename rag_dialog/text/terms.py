"""The terms that keyword search matches: English stems, and Chinese words and characters."""

import re
import threading
import unicodedata
from collections.abc import Iterator

import Stemmer

from rag_dialog.text.language import HAN, normalize
from rag_dialog.text.lexicon import word_set

_TOKEN = re.compile(rf"([{HAN}]+)|([^\W_{HAN}]+)")
_CHINESE = re.compile(f"[{HAN}]")

_stemmer = Stemmer.Stemmer("english")
_stemmer_lock = threading.Lock()  # a stemmer must not be called from two threads at once


def terms(text: str) -> list[str]:
    """Indexes store them, so they stay in the script that they were written in."""
    found: list[str] = []
    for word in _cut(text):
        if word in word_set("terms.function_words"):
            continue
        if _CHINESE.match(word):  # characters count beside words, so that 烫到 still meets 烫伤
            found += [word, *word] if len(word) > 1 else [word]
        else:
            with _stemmer_lock:
                found.append(_stemmer.stemWord(word))
    return found


def has_function_word(text: str) -> bool:
    return not word_set("terms.function_words").isdisjoint(_cut(text))


def words(text: str) -> list[str]:
    """Its terms in simplified script, without the characters that Chinese words also give."""
    found = terms(normalize(text))
    within = {character for term in found if len(term) > 1 for character in term}
    return [term for term in found if not (term in within and _CHINESE.fullmatch(term))]


def tag_chinese(text: str) -> list[tuple[str, str]]:
    """Its words, each with its part of speech."""
    import rjieba  # its dictionary takes time and memory that English does not need

    return list(rjieba.tag(text))


def _cut(text: str) -> Iterator[str]:
    plain = re.sub("['’]", "", unicodedata.normalize("NFKC", text).casefold())
    for chinese, word in _TOKEN.findall(plain):
        if chinese:
            import rjieba

            yield from rjieba.cut(chinese)
        else:
            yield word

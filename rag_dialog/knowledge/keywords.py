"""The terms that keyword search matches: English stems, and Chinese words and characters."""

import re
import threading
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from hashlib import blake2b

import numpy as np
import Stemmer
from numpy.typing import NDArray

from rag_dialog.language import HAN, normalize
from rag_dialog.models.backend import Floats

TermNumbers = NDArray[np.uint64]
"""A term's number is a hash of it, so that processes need no vocabulary in common."""

TERM_COUNT = np.dtype([("term", "<u8"), ("count", "<u2")])
TermCounts = NDArray[np.void]

_K1, _B = 1.2, 0.75  # of BM25

_TOKEN = re.compile(rf"([{HAN}]+)|([^\W_{HAN}]+)")

# Function words are common in questions and rare in documents, so IDF alone would rate them high.
_FUNCTION_WORD_LIST = """
    a about also am an and any are as at be been being but by can could did do does doing for from
    had has have having he her here hers hes him his how i if im in into is it its ive just me might
    my of on or our ours please she shes should so some than that thats the their them then there
    theres these they theyre this those to us very was we were what whats when where which who why
    will with would you your
    的 地 得 了 着 过 吗 呢 吧 啊 呀 么 我 你 您 他 她 它 我们 你们 他们 这 那 这个 那个 这样 那么
    是 在 有 和 与 或 就 都 也 还 又 很 把 被 给 个 一个 一下 什么 怎么 怎样 怎么办 如何 哪些
    请问 可以 能 要 会 该 应该 想
"""
_FUNCTION_WORDS = frozenset(_FUNCTION_WORD_LIST.split())

_stemmer = Stemmer.Stemmer("english")
_stemmer_lock = threading.Lock()  # a stemmer must not be called from two threads at once


def terms(text: str) -> list[str]:
    found: list[str] = []
    for chinese, word in _TOKEN.findall(normalize(text)):
        if chinese:
            found += _chinese_terms(chinese)
        elif word not in _FUNCTION_WORDS:
            with _stemmer_lock:
                found.append(_stemmer.stemWord(word))
    return found


def number_terms(found: Iterable[str]) -> TermNumbers:
    return np.array([_number(term) for term in found], np.uint64)


def count_terms(text: str) -> TermCounts:
    counts = Counter(terms(text)).items()
    return np.array([(_number(term), min(count, 2**16 - 1)) for term, count in counts], TERM_COUNT)


def length_penalty(lengths: Floats, mean_length: float) -> Floats:
    """BM25 rates a term that a section has n times at n / (n + this)."""
    return np.asarray(_K1 * (1 - _B) + _K1 * _B / max(mean_length, 1) * lengths, np.float32)


@lru_cache(maxsize=2**16)
def _number(term: str) -> int:
    return int.from_bytes(blake2b(term.encode(), digest_size=8).digest(), "little")


def _chinese_terms(run: str) -> list[str]:
    """Characters count beside words, so that 烫到 still meets 烫伤."""
    import rjieba  # its dictionary takes time and memory that English does not need

    found: list[str] = []
    for word in rjieba.cut(run):
        if word not in _FUNCTION_WORDS:
            found += [word, *word] if len(word) > 1 else [word]
    return found

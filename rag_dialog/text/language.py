"""Tells Chinese from English, and evens out how either is typed."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import Literal

from opencc import OpenCC

from rag_dialog.text.lexicon import cue, entries

Language = Literal["en", "zh"]
LANGUAGES: tuple[Language, ...] = ("en", "zh")

HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
_WORD = re.compile(rf"[{HAN}]{{1,2}}|[^\s{HAN}]{{1,30}}")


def detect_language(text: str, default: Language = "en") -> Language:
    """Names are borrowed and grammar is not, so "Apple Watch Series Ten 多少钱" is Chinese."""
    written = [each for each in LANGUAGES if cue("language.word", each).search(text)]
    if not written or cue("language.shared").fullmatch(text):
        return default
    return max(written, key=lambda each: _evidence(text, each)) if written[1:] else written[0]


def normalize(text: str) -> str:
    """As `fold`, without apostrophes. Characters may move."""
    return _simplified(re.sub("['’]", "", unicodedata.normalize("NFKC", text).casefold()))


def fold(text: str) -> str:
    """In lower case, ordinary widths and simplified script, with every character where it was."""
    return text.lower() if text.isascii() else "".join(map(_folded, text.replace("’", "'")))


def plain_words(text: str) -> str:
    """Normalised, with one space in place of any punctuation."""
    return " ".join(re.findall(r"\w+", normalize(text)))


def find_words(text: str) -> list[re.Match[str]]:
    """Two Chinese characters count as one."""
    return list(_WORD.finditer(text))


def count_words(text: str) -> int:
    return len(_WORD.findall(text))


def _evidence(text: str, language: Language) -> float:
    weights: dict[str, float] = entries()["language.weights"][language]
    text = _simplified(text)
    return sum(w * len(cue(f"language.{n}", language).findall(text)) for n, w in weights.items())


def _simplified(text: str) -> str:
    return text if text.isascii() else re.sub(f"[{HAN}]", lambda found: _folded(found[0]), text)


@lru_cache(2**16)
def _folded(character: str) -> str:
    plain = unicodedata.normalize("NFKC", character).lower()
    if re.fullmatch(f"[{HAN}]", plain):
        plain = _converter().convert(plain)
    return plain if len(plain) == 1 else character


@cache
def _converter() -> OpenCC:
    return OpenCC("t2s")

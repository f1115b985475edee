"""Tells the columns of an FAQ by their English or Chinese names."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from rag_dialog.knowledge.readers.vocabulary import FAQ_COLUMNS

_MEANINGS = {
    spelling: (purpose, rank)
    for purpose, names in FAQ_COLUMNS.items()
    for rank, name in enumerate(names.replace(" ", "").split(","))
    for spelling in (name, f"{name}s", re.sub("y$", "ies", name))
    if spelling not in ("as", "qs")
}
_REMARK = re.compile(r"[(\[【].*[)\]】]|[ _-](?:en|zh|cn)$", re.DOTALL)
_SCRIPT_RUN = re.compile(r"[a-z]+|[^a-z]+")
_LONGEST_NAME = 200


@dataclass(frozen=True)
class Columns:
    names: tuple[str, ...]
    pairs: tuple[tuple[int, int], ...]
    """A question's column with its answer's. A table in two languages has two pairs."""
    similar: frozenset[int]
    category: int | None


@lru_cache(maxsize=64)  # the objects of a JSON file repeat their keys
def find_columns(names: tuple[str, ...]) -> Columns | None:
    found: dict[str, list[tuple[int, int]]] = {purpose: [] for purpose in FAQ_COLUMNS}
    for column, name in enumerate(names):
        if meaning := _meaning(name):
            found[meaning[0]].append((meaning[1], column))
    questions, answers, similar, categories = ([c for _, c in sorted(f)] for f in found.values())
    if not questions or not answers:
        return None
    if len(questions) == len(answers):
        pairs = tuple(zip(sorted(questions), sorted(answers), strict=True))
    else:
        pairs = ((questions[0], answers[0]),)
        similar += questions[1:]
    return Columns(names, pairs, frozenset(similar), next(iter(categories), None))


def _meaning(name: str) -> tuple[str, int] | None:
    """Reads "Question", "问题（必填）", "相似问2" and "问题 Question", but not "Question ID"."""
    if not name or len(name) > _LONGEST_NAME:
        return None
    bare = _REMARK.sub("", unicodedata.normalize("NFKC", name).casefold().strip()) or name.lower()
    meanings = [_MEANINGS.get(run) for run in _SCRIPT_RUN.findall(re.sub(r"[\W\d_]", "", bare))]
    known = [meaning for meaning in meanings if meaning]
    agreed = len(known) == len(meanings) and len({purpose for purpose, _ in known}) == 1
    return min(known) if agreed else None

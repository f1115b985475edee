"""The keyword index: for each term, the sections that hold it, packed into a few rows.

A row for each posting would have the server join and add up several hundred thousand rows for
one common term in a million sections. Packed, it only sends them, and the replica scores them.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from rag_dialog.knowledge.entries import Keys
from rag_dialog.knowledge.keywords import TermCounts, length_penalty
from rag_dialog.sql.database import Database

_POSTING = np.dtype([("section", "<i8"), ("count", "<u2"), ("length", "<f4")])
Postings = NDArray[np.void]
"""Of one term, in the order of their keys."""

# A row holds the keys up to its `last`. Keys only grow, so new ones join the term's open row.
_OPEN = 2**63 - 1
_FULL_BYTES = 1800  # PostgreSQL moves a row of over 2 kB out of its page, which is slower to change
_APPEND = f"""
WITH grown AS (
    INSERT INTO postings SELECT unnest(?::bigint[]), {_OPEN}, unnest(?::bytea[])
    ON CONFLICT (term, last) DO UPDATE SET packed = postings.packed || excluded.packed
    RETURNING term, length(packed) AS size
) SELECT term FROM grown WHERE size >= ?
"""
_CLOSE = f"UPDATE postings SET last = ? WHERE term = ANY(?::bigint[]) AND last = {_OPEN}"
_TAKE = """
DELETE FROM postings WHERE ctid = ANY(ARRAY(
    SELECT (
        SELECT ctid FROM postings WHERE term = gone.term AND last >= section ORDER BY last LIMIT 1
    ) FROM unnest(?::bigint[], ?::bigint[]) AS gone (term, section)
)) RETURNING term, last, packed
"""
_INSERT = "INSERT INTO postings SELECT * FROM unnest(?::bigint[], ?::bigint[], ?::bytea[])"


def add_postings(database: Database, sections: Mapping[int, TermCounts]) -> None:
    """The keys must be in order, and newer than any that it has."""
    terms, postings = _unpacked(sections)
    if not len(terms):
        return
    order = np.argsort(terms, kind="stable")
    distinct, starts = np.unique(terms[order], return_index=True)
    data, cuts = postings[order].tobytes(), (starts * _POSTING.itemsize).tolist()
    packed = [data[start:end] for start, end in zip(cuts, [*cuts[1:], None], strict=True)]
    if full := database.rows(_APPEND, distinct.tolist(), packed, _FULL_BYTES):
        database.rows(_CLOSE, max(sections), [term for (term,) in full])


def remove_postings(database: Database, sections: Mapping[int, TermCounts]) -> None:
    terms, postings = _unpacked(sections)
    if not len(terms):
        return
    gone, kept = np.array(sorted(sections)), []
    for term, last, packed in database.rows(_TAKE, terms.tolist(), postings["section"].tolist()):
        held = np.frombuffer(packed, _POSTING)
        if rest := held[~among(held["section"], gone)].tobytes():
            kept.append((term, last, rest))
    if kept:
        database.rows(_INSERT, *map(list, zip(*kept, strict=True)))


def count_postings(database: Database, terms: list[int]) -> dict[int, int]:
    """Without the terms that no section has."""
    query = "SELECT term, sum(length(packed)) FROM postings WHERE term = ANY(?::bigint[])"
    sizes = database.rows(f"{query} GROUP BY term", terms)
    return {term: size // _POSTING.itemsize for term, size in sizes}


def read_postings(database: Database, terms: list[int]) -> dict[int, Postings]:
    """Without the terms that no section has."""
    query, parts = "SELECT * FROM postings WHERE term = ANY(?::bigint[])", defaultdict(list)
    for term, _, packed in sorted(database.rows(query, terms)):
        parts[term].append(packed)
    return {term: np.frombuffer(b"".join(rows), _POSTING) for term, rows in parts.items()}


def best_sections(
    weighted: Sequence[tuple[float, Postings]], mean_length: float, k: int
) -> dict[int, float]:
    """The `k` best by BM25 with their scores, best first, and of equals the oldest first.

    This is MaxScore. A term adds less than its weight, so once the terms that are left cannot lift
    a section from nothing into the best, they are looked up only for the sections that they can.
    """

    def gains(weight: float, held: Postings) -> NDArray[np.float32]:
        counts = held["count"].astype(np.float32)
        return weight * counts / (counts + length_penalty(held["length"], mean_length))

    left = sorted((each for each in weighted if each[0] > 0 and len(each[1])), key=lambda e: e[0])
    keys, scores = np.empty(0, np.int64), np.empty(0, np.float32)
    while left:
        bar = np.partition(scores, -k)[-k] if len(scores) >= k else 0
        needed = bar - sum(weight for weight, _ in left)
        weight, held = left.pop()
        if needed > 0:
            keys, scores = keys[scores >= needed], scores[scores >= needed]
            holders = np.ascontiguousarray(held["section"])
            found = held[holders.searchsorted(keys).clip(max=len(held) - 1)]
            scores += gains(weight, found) * (found["section"] == keys)
        else:
            keys = np.concatenate([keys, held["section"]])
            order = np.argsort(keys, kind="stable")  # which only merges the two sorted runs
            keys, scores = keys[order], np.concatenate([scores, gains(weight, held)])[order]
            firsts = np.flatnonzero(np.r_[True, keys[1:] != keys[:-1]])
            keys, scores = keys[firsts], np.add.reduceat(scores, firsts)
    if len(scores) > k:
        high = scores >= np.partition(scores, -k)[-k]
        keys, scores = keys[high], scores[high]
    order = np.argsort(-scores, kind="stable")[:k]
    return dict(zip(keys[order].tolist(), scores[order].tolist(), strict=True))


def among(keys: Keys, ordered: Keys) -> NDArray[np.bool_]:
    """`np.isin`, which would sort again what is in order already."""
    return ordered.searchsorted(keys) < ordered.searchsorted(keys, "right")


def _unpacked(sections: Mapping[int, TermCounts]) -> tuple[Keys, Postings]:
    """Each posting, and its term as PostgreSQL's signed number."""
    sizes = [len(held) for held in sections.values()]
    postings = np.empty(sum(sizes), _POSTING)
    if not len(postings):
        return np.empty(0, np.int64), postings
    held = np.concatenate(list(sections.values()))
    postings["section"], postings["count"] = np.repeat(list(sections), sizes), held["count"]
    postings["length"] = np.repeat([each["count"].sum() for each in sections.values()], sizes)
    return held["term"].astype(np.int64), postings

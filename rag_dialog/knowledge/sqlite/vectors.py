"""Nearest-neighbour search in FAISS, over all the vectors of each section."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

import faiss
import numpy as np
from numpy.typing import NDArray

from rag_dialog.knowledge.entries import Keys
from rag_dialog.models.backend import Floats

MOST_EXACT_VECTORS = 50_000
"""Of one language. Past this a scan takes longer than embedding the query."""

_GROWTH = 4  # by which a base may grow before its lists are drawn again
_TRAINING_VECTORS_A_LIST = 40
_FEWEST_PROBES = 16
_WANTED_RECALL = 0.98
_TUNING_HITS = 20
_VECTORS_PER_SECTION = 4  # a first guess at how many hits make one distinct section


@dataclass(frozen=True)
class Selection:
    """The keys that a search may return."""

    bits: NDArray[np.uint8]
    share: float
    """Of the sections in the index."""


class VectorIndex:
    """Searches may overlap with each other, but with nothing else."""

    def __init__(self, index: Any, planned: int) -> None:
        """`planned` is the number of vectors that it was made for."""
        self.index, self.planned = index, planned

    @classmethod
    def exact(cls, dimensions: int) -> Self:
        """Half precision loses nothing, as that is how the vectors are stored."""
        codes = faiss.IndexScalarQuantizer(
            dimensions, faiss.ScalarQuantizer.QT_fp16, faiss.METRIC_INNER_PRODUCT
        )
        return cls(faiss.IndexIDMap(codes), 0)

    @classmethod
    def approximate(cls, sample: Floats, planned: int) -> Self:
        """Inverted lists keep their own ids, and unlike a graph they can remove."""
        index: Any = faiss.index_factory(
            sample.shape[1], f"IVF{math.isqrt(planned)},SQ8", faiss.METRIC_INNER_PRODUCT
        )
        index.cp.min_points_per_centroid = 1
        index.train(sample)
        index.nprobe = _FEWEST_PROBES
        return cls(index, planned)

    @staticmethod
    def sample_size(planned: int) -> int:
        """How many vectors `approximate` needs, or 0 if so few are searched exactly."""
        return math.isqrt(planned) * _TRAINING_VECTORS_A_LIST if planned > MOST_EXACT_VECTORS else 0

    def __len__(self) -> int:
        return int(self.index.ntotal)

    def suits(self, vectors: int) -> bool:
        if not self.planned:
            return vectors <= MOST_EXACT_VECTORS
        return self.planned / _GROWTH < vectors < self.planned * _GROWTH

    def add(self, keys: Keys, vectors: Floats) -> None:
        """`keys` has one for each vector."""
        with _threads_for(len(keys)):
            self.index.add_with_ids(vectors, keys)

    def keep(self, selection: Selection) -> None:
        kept = faiss.IDSelectorBitmap(selection.bits)
        self.index.remove_ids(faiss.IDSelectorNot(kept))

    def tune(self, queries: Floats) -> None:
        """Probes as many lists as it takes to find nearly all that probing every list would."""
        index = self.index
        every = faiss.SearchParametersIVF(nprobe=index.nlist)
        # By score and not by id, as repeated texts tie.
        least = index.search(queries, _TUNING_HITS, params=every)[0][:, -1:]
        while index.nprobe < index.nlist:
            if (index.search(queries, _TUNING_HITS)[0] >= least - 1e-5).mean() >= _WANTED_RECALL:
                break
            index.nprobe = min(index.nprobe * 3 // 2, index.nlist)

    def nearest(self, vector: Floats, k: int, selection: Selection) -> dict[int, float]:
        """The `k` sections that have the nearest vectors, with their cosines, nearest first."""
        lists = self.index.nlist if self.planned else 1
        # A selection starves the lists that are probed, so a narrower one probes more of them.
        probes = math.ceil(self.index.nprobe / max(selection.share, 1e-9)) if self.planned else 1
        hits, selector = k * _VECTORS_PER_SECTION, faiss.IDSelectorBitmap(selection.bits)
        while True:
            options = faiss.SearchParametersIVF(sel=selector, nprobe=min(probes, lists))
            with _threads_for(1):
                scores, keys = self.index.search(vector[np.newaxis], hits, params=options)
            found: dict[int, float] = {}
            for key, score in zip(keys[0].tolist(), scores[0].tolist(), strict=True):
                if key >= 0 and len(found) < k:
                    found.setdefault(key, score)
            ran_out = keys[0, -1] < 0
            if len(found) == k or (ran_out and probes >= lists):
                return found
            hits, probes = (hits, probes * 4) if ran_out else (hits * 4, probes)


@contextmanager
def _threads_for(vectors: int) -> Iterator[None]:
    """A few need only one, and idle OpenMP threads would spin on the encoder's cores."""
    threads = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(threads if vectors > 1000 else 1)
    try:
        yield
    finally:
        faiss.omp_set_num_threads(threads)

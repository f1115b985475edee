"""Fits a matcher on first use, keeps it in the cache, and scores texts with it."""

import json
import logging
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import lru_cache
from pathlib import Path
from uuid import uuid4
from zipfile import BadZipFile

import numpy as np
from filelock import FileLock

from rag_dialog.cache import cache_folder
from rag_dialog.classify.ridge import CLOSE, Fit, Ridge, fit_ridge
from rag_dialog.models.backend import Floats, unit
from rag_dialog.models.encoder import Encoder
from rag_dialog.models.scales import Scale

logger = logging.getLogger(__name__)

FIT_VERSION = 2
"""Part of the cache key: raise it when the features or the fit change."""

_SLOW = 2000  # phrases
_RECENT = 1024

Labelled = Sequence[tuple[str, str | None]]
"""Phrases, each with its label, or with None if it is an example of none of them."""


class Classifier:
    def __init__(
        self,
        names: Sequence[str],
        phrases: Labelled,
        encoders: Sequence[Encoder],
        scale: Scale,
        fit: Fit = CLOSE,
    ) -> None:
        self._encoders = encoders
        self.scores: Callable[[str], Floats] = lru_cache(_RECENT)(self._scores)
        """One for each name, about 1 for its examples and 0 for others."""
        models = [each.fingerprint for each in encoders]
        identity = json.dumps([FIT_VERSION, models, round(scale.slope, 2), names, phrases, *fit])
        file = cache_folder("phrases", names[0], identity) / "matcher.npz"
        with ExitStack() as stack:
            with suppress(OSError):  # a cache that cannot be written can still be read
                stack.enter_context(FileLock(f"{file}.lock"))  # servers start together
            try:
                with np.load(file) as arrays:
                    self._matcher = Ridge(**arrays)
            except (OSError, ValueError, EOFError, BadZipFile):
                self._matcher = self._fit(names, phrases, scale, fit)
                _save(self._matcher, file)

    def _scores(self, text: str) -> Floats:
        vector = np.concatenate([encoder.embed_recent(text) for encoder in self._encoders])
        return self._matcher.scores(text, unit(vector))

    def _fit(self, names: Sequence[str], phrases: Labelled, scale: Scale, fit: Fit) -> Ridge:
        if len(phrases) > _SLOW:
            logger.warning("Learning from %d example phrases. This happens once.", len(phrases))
        texts = [text for text, _ in phrases]
        vectors = np.hstack([each.embed_queries(texts) for each in self._encoders])
        targets = np.array([[label == name for name in names] for _, label in phrases], np.float32)
        return fit_ridge(texts, unit(vectors), targets, scale.slope, fit)


def _save(matcher: Ridge, file: Path) -> None:
    """Under another name first, so that `file` is either absent or whole."""
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        np.savez(partial := file.with_stem(uuid4().hex), **vars(matcher))
        partial.replace(file)
    except OSError as error:
        logger.warning("What was learnt cannot be kept in %s: %s.", file.parent, error.strerror)

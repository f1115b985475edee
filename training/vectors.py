"""Embeds the texts that ship, and writes their vectors into the package.

    python -m training.vectors

Run it when a default encoder, the first-aid guide, its classifier or the examples of moves have changed.
"""

import os
import shutil
from collections import defaultdict
from collections.abc import Sequence
from tempfile import TemporaryDirectory
from unittest.mock import patch

from rag_dialog import load_bot
from rag_dialog.classify.context import as_line
from rag_dialog.dialogue.loading import bundled_bot_file
from rag_dialog.dialogue.understand.extract.names import name_classifier
from rag_dialog.knowledge.lines import find_lines
from rag_dialog.models import precomputed
from rag_dialog.models.backend import Floats
from rag_dialog.models.encoder import Encoder
from rag_dialog.models.names import DEFAULT_ENCODER, ENGLISH_ENCODER

asked: dict[str, set[str]] = defaultdict(set)


def note(fingerprint: str, texts: Sequence[str]) -> dict[str, Floats]:
    asked[fingerprint].update(texts)
    return {}


# What a first run embeds in bulk is found by making one.
with TemporaryDirectory() as empty, patch.object(precomputed, "look_up", note):
    os.environ["RAG_DIALOG_CACHE"] = os.environ["RAG_DIALOG_DATA"] = empty
    bot = load_bot()
    services, store = bot._services, bot.kb._store
    tuned = Encoder(bundled_bot_file().with_suffix(".npz"))
    encoders = Encoder(DEFAULT_ENCODER), Encoder(ENGLISH_ENCODER), tuned
    services.warm_up()
    for latin in (True, False):
        name_classifier(services.extractor._meanings, latin)
    entries = (e for each in store.documents() for e in store.document_entries(each.name))
    lines = (line for entry in entries for line in find_lines(entry.section))
    asked[tuned.fingerprint] = {as_line(line.passage) for line in lines}
    shutil.rmtree(precomputed.FOLDER, ignore_errors=True)
    precomputed.FOLDER.mkdir()
    for encoder in encoders:
        texts = sorted(asked[encoder.fingerprint])
        vectors = encoder.embed_queries(texts)
        precomputed.save(encoder.fingerprint, dict(zip(texts, vectors, strict=True)))
        print(f"{encoder.name}: {len(texts)} texts")

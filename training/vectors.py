"""Embeds the texts that ship, and writes their vectors into the package.

    python -m training.vectors

Run it after a change to a default encoder, the sentences' map, the first-aid guide, its classifier,
or the examples of moves or names.
"""

import os
import shutil
from collections import defaultdict
from collections.abc import Callable, Sequence
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

from rag_dialog import load_bot
from rag_dialog.classify.context import as_line
from rag_dialog.dialogue.loading import bundled_bot_file
from rag_dialog.dialogue.understand.extract.names import name_classifier
from rag_dialog.knowledge.lines import find_lines
from rag_dialog.models import precomputed
from rag_dialog.models.backend import Floats
from rag_dialog.models.encoder import Encoder
from rag_dialog.models.sentences import Piece, key_of

made: dict[str, dict[str, Floats]] = defaultdict(dict)


def noting(method: Callable[[Encoder, Any], Floats]) -> Callable[[Encoder, Any], Floats]:
    def noted(encoder: Encoder, pieces: Sequence[Piece]) -> Floats:
        vectors = method(encoder, pieces)
        made[encoder.fingerprint].update(zip(map(key_of, pieces), vectors, strict=True))
        return vectors

    return noted


shutil.rmtree(precomputed.FOLDER, ignore_errors=True)
precomputed.FOLDER.mkdir()
in_bulk = {name: noting(getattr(Encoder, name)) for name in ("embed_pieces", "embed_queries")}
# What a first run embeds in bulk is found by making one.
with TemporaryDirectory() as empty, patch.multiple(Encoder, **in_bulk):  # type: ignore[call-overload]
    os.environ["RAG_DIALOG_CACHE"] = os.environ["RAG_DIALOG_DATA"] = empty
    bot = load_bot()
    services, store = bot._services, bot.kb._store
    services.warm_up()
    for latin in (True, False):
        name_classifier(services.extractor._meanings, latin)
    entries = (e for each in store.documents() for e in store.document_entries(each.name))
    lines = {as_line(line.passage) for entry in entries for line in find_lines(entry.section)}
    Encoder(bundled_bot_file().with_suffix(".npz")).embed_queries([*lines])
for fingerprint, vectors in made.items():
    precomputed.save(fingerprint, vectors)
print(f"Wrote {sum(map(len, made.values()))} vectors into {precomputed.FOLDER}.")

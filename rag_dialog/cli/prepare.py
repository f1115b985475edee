"""Fetch and prepare the models, in a folder that then works with no network."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from rag_dialog.errors import RagDialogError, UsageError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="use it by setting RAG_DIALOG_CACHE to it")
    for name, what in ("encoder", "MODEL"), ("reranker", "MODEL"), ("classifier", "FILE"):
        parser.add_argument(
            f"--{name}", action="append", default=[], metavar=what, help=f"also this {name}"
        )
    parser.add_argument(
        "--no-check",
        action="store_true",
        help="leave out the model that checks an LLM's answers, which is over half of the size",
    )


def run(options: Namespace) -> int:
    from rag_dialog.dialogue.bot import empty_base
    from rag_dialog.dialogue.loading import bundled_bot_file
    from rag_dialog.dialogue.understand.acts import ActReader
    from rag_dialog.dialogue.understand.extract.meaning import Meanings
    from rag_dialog.dialogue.understand.extract.names import name_classifier
    from rag_dialog.models.encoder import Encoder
    from rag_dialog.models.loading import load_backend, load_default
    from rag_dialog.models.names import (
        DEFAULT_ENCODER,
        DEFAULT_RERANKER,
        ENGLISH_ENCODER,
        ENTAILMENT_MODEL,
        Kind,
        full_name,
    )
    from rag_dialog.models.onnx_backend import OnnxBackend
    from rag_dialog.models.scales import Scale

    folder: Path = options.folder.expanduser().resolve()
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{options.folder} is a file. Name a folder for the models.")
    if missing := [file for file in options.classifier if not Path(file).expanduser().is_file()]:
        raise UsageError(f"The classifier {missing[0]} does not exist.")
    classifiers = [str(bundled_bot_file().with_suffix(".npz")), *options.classifier]
    wanted: dict[Kind, list[str]] = {
        "encoder": [DEFAULT_ENCODER, ENGLISH_ENCODER, *classifiers, *options.encoder],
        "reranker": [DEFAULT_RERANKER, *options.reranker],
    }
    models = [(full_name(name, kind), kind) for kind, names in wanted.items() for name in names]
    os.environ["RAG_DIALOG_CACHE"] = str(folder)
    os.environ.pop("RAG_DIALOG_DEVICE", None)
    for name, kind in models:
        if not isinstance(load_backend(name, kind), OnnxBackend):
            raise RagDialogError(
                f"{name} cannot be prepared. Save it in a folder with sentence-transformers, and "
                "name that folder on the other machine, which then needs the `torch` extra."
            )
    if not options.no_check:
        load_default(ENTAILMENT_MODEL)
    # What else a bot keeps in the cache, since the folder may be read-only.
    empty_base().close()
    encoder = Encoder()
    ActReader(encoder, Scale()).warm_up()
    for latin in (True, False):
        name_classifier(Meanings(encoder, Scale()), latin)
    print(f"The models are in {folder}. Set RAG_DIALOG_CACHE to that folder, or to a copy of it.")
    return 0

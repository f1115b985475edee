"""Tune a classifier that tells what a message is about, and whether it is urgent."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from rag_dialog.errors import UsageError

_STEPS = 100


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("documents", type=Path, help="the bot's document or folder")
    parser.add_argument(
        "examples", type=Path, nargs="+", help="labelled messages (.txt), and follow-ups (.tsv)"
    )
    parser.add_argument("--output", type=Path, required=True, metavar="FILE", help="a .npz file")
    parser.add_argument("--epochs", type=int, help="by default 4, or more for few examples")


def run(options: Namespace) -> int:
    from rag_dialog.classify.labelled import read_dialogues
    from rag_dialog.classify.pages import read_pages
    from rag_dialog.knowledge.indexing.files import list_files
    from rag_dialog.knowledge.indexing.illustrations import is_picture
    from rag_dialog.models.adapter import SUFFIX
    from rag_dialog.models.loading import need_torch
    from rag_dialog.progress import counting

    output: Path = options.output
    if output.suffix != SUFFIX or output.is_dir() or not os.access(output.parent, os.W_OK):
        raise UsageError(f"--output must be a {SUFFIX} file in a writable folder, not {output}.")
    if options.epochs is not None and options.epochs < 1:
        raise UsageError("--epochs must be at least 1.")
    tables = [file for file in options.examples if file.suffix.lower() == ".tsv"]
    dialogues = [d for file in options.examples if file not in tables for d in read_dialogues(file)]
    documents = [f for f in list_files([options.documents]).files if not is_picture(f.name)]
    pages = read_pages(tables, documents)
    labels = {label for each in dialogues for message in each.messages for label in message.labels}
    if len(labels) < 2:
        raise UsageError("The examples need at least two labels, such as a document's and `none`.")

    need_torch("Tuning")
    from rag_dialog.classify.tuning import save, tune

    with counting("Tuning", _STEPS, show=True) as advance:
        network = tune(dialogues, pages, options.epochs, advance, _STEPS)
    save(network, dialogues, output)
    unnamed = ", ".join(sorted(labels - {each.stem for each in documents})) or "-"
    print(f"Wrote {output}, with {len(labels)} labels. These name no document: {unnamed}")
    return 0

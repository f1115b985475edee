"""Show what an index holds, or how a document was split."""

from __future__ import annotations

import json
import textwrap
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from typing import TYPE_CHECKING

from rag_dialog.cli.options import add_index, add_json

if TYPE_CHECKING:
    from rag_dialog.knowledge.entries import Entry
    from rag_dialog.knowledge.stores.store import Store
    from rag_dialog.knowledge.stores.writes import Document


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "document", nargs="?", metavar="DOCUMENT", help="a file, a folder, a URL or a listed name"
    )
    add_index(parser)
    add_json(parser)


def run(options: Namespace) -> int:
    from rag_dialog.knowledge.indexing.removal import find_documents
    from rag_dialog.knowledge.locations import open_store

    store = open_store(options.index)
    with store.database.transaction(write=False):
        if options.document is None:
            _show_index(store, options.json)
            return 0
        names = find_documents(store, options.document)
        entries = (entry for name in names for entry in store.document_entries(name))
        if options.json:
            print(json.dumps([_describe(entry) for entry in entries], ensure_ascii=False))
        else:
            for entry in entries:
                _show_section(entry)
            _show_losses(filter(None, map(store.document, names)))
    return 0


def _show_index(store: Store, as_json: bool) -> None:
    from rag_dialog.cli.display import harmless, make_console, show_table
    from rag_dialog.knowledge.indexing.options import Rules
    from rag_dialog.retrieval.thresholds import list_calibrations

    stored, remembered = store.documents(), Rules.of(store).options
    paths = {document.name: document.path for document in stored}
    sources = {name: each.model_dump(exclude_none=True) for name, each in remembered.items()}
    sizes = dict.fromkeys(paths, (0, 0)) | store.sizes()
    sections, passages = (sum(size[i] for size in sizes.values()) for i in (0, 1))
    calibrations = list_calibrations(store.settings())
    documents = [
        {"name": name, "sections": size[0], "passages": size[1], "path": paths.get(name, "")}
        for name, size in sizes.items()
    ]
    if as_json:
        summary = {"encoder": store.encoder_name, "calibrations": calibrations}
        counts = {"sections": sections, "passages": passages, "documents": documents}
        partial = {document.name: document.losses for document in stored if document.losses}
        print(
            json.dumps(
                summary | counts | {"partial": partial, "sources": sources}, ensure_ascii=False
            )
        )
        return
    print(f"Encoder: {store.encoder_name}")
    for calibration in calibrations:
        print("Calibration: " + ", ".join(f"{k} {v}" for k, v in calibration.items() if v != ""))
    if not calibrations:
        print("Calibration: none, so the default threshold applies")
    for name, given in sources.items():
        print(harmless(f"Options of {name}: {json.dumps(given, ensure_ascii=False)}"))
    print(f"Documents: {len(documents):,}. Sections: {sections:,}. Passages: {passages:,}.\n")
    if documents:
        rows = [[str(value) for value in document.values()] for document in documents]
        show_table(make_console(), [list(documents[0]), *rows])
    _show_losses(stored)


def _show_losses(documents: Iterable[Document]) -> None:
    from rag_dialog.cli.display import harmless

    for document in documents:
        for loss in document.losses:
            print(harmless(f"Read only in part: {document.name}: {loss}"))


def _describe(entry: Entry) -> dict[str, object]:
    source = entry.section.as_source(0).model_dump(exclude={"score"})
    facts = {"topic": entry.title, "language": entry.language, "questions": entry.section.questions}
    return source | facts | {"passages": entry.passages}


def _show_section(entry: Entry) -> None:
    from rag_dialog.cli.display import harmless, place

    section = entry.section
    print(place(section.as_source(0)))
    facts = f"id: {section.id} | topic: {entry.title} | language: {entry.language}"
    metadata = json.dumps(section.metadata, ensure_ascii=False)
    print(harmless(f"  {facts} | metadata: {metadata}" if section.metadata else f"  {facts}"))
    for question in section.wordings:
        print(f"  also asked as: {harmless(question)}")
    for number, passage in enumerate(entry.passages, start=1):
        body = harmless(passage.removeprefix(f"{entry.lead}\n"))
        print(f"  {number:>2}. {textwrap.indent(body, ' ' * 6).lstrip()}")
    print()

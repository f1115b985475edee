"""Index documents, or bring an index up to date."""

from __future__ import annotations

import sys
import time
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from rag_dialog.cli.options import add_encoder, add_encoding, add_index, add_json
from rag_dialog.errors import RagDialogError, UnavailableError

if TYPE_CHECKING:
    from rag_dialog.knowledge.base import KnowledgeBase
    from rag_dialog.knowledge.indexing.plan import SyncReport

_RETRY_SECONDS = 5


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("sources", nargs="+", metavar="SOURCE", help="a file or a folder")
    add_index(parser)
    add_encoding(parser)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--dry-run", action="store_true", help="only show what would change")
    mode.add_argument("--watch", action="store_true", help="follow the files until Ctrl-C")
    add_encoder(parser)
    add_json(parser)


def run(options: Namespace) -> int:
    from rag_dialog.knowledge.indexing.files import list_files
    from rag_dialog.knowledge.indexing.sync import preview
    from rag_dialog.knowledge.locations import open_store, store_exists
    from rag_dialog.textfiles import check_encoding

    listing = list_files(options.sources)  # a wrong call fails before a model or a folder is made
    if options.encoding is not None:
        check_encoding(options.encoding)
    if options.dry_run:
        store = open_store(options.index) if store_exists(options.index) else None
        return _show(preview(listing, store, options.encoding), options)
    if options.watch:
        return _watch(options)
    with _open(options) as kb:
        return _sync(kb, options.sources, options)


def _open(options: Namespace) -> KnowledgeBase:
    from rag_dialog.knowledge.base import KnowledgeBase

    return KnowledgeBase.open(options.index, create=True, encoder=options.encoder)


def _sync(kb: KnowledgeBase, sources: list[str], options: Namespace) -> int:
    return _show(kb.sync(*sources, encoding=options.encoding, progress=True), options)


def _watch(options: Namespace) -> int:
    """No failure ends it, as the next change may mend the cause. A database is waited for."""
    from rag_dialog.knowledge.indexing.watching import changes

    kb = _open(options)
    print("Following the files. Ctrl-C stops.", file=sys.stderr)
    try:
        for _ in changes(options.sources):
            while present := _present(options.sources):
                try:
                    if not kb._store.is_current():
                        kb.close()
                        kb = _open(options)
                    _sync(kb, present, options)
                    break
                except RagDialogError as error:
                    print(f"rag-dialog: {error}", file=sys.stderr)
                    if not isinstance(error, UnavailableError):
                        break
                time.sleep(_RETRY_SECONDS)
    finally:
        kb.close()
    return 0


def _present(sources: list[str]) -> list[str]:
    from rag_dialog.knowledge.indexing.files import list_files

    present = []
    for source in sources:
        try:
            list_files([source])
            present.append(source)
        except RagDialogError as error:
            print(f"rag-dialog: {error} Its documents are kept.", file=sys.stderr)
    return present


def _show(report: SyncReport, options: Namespace) -> int:
    from rag_dialog.cli.display import harmless
    from rag_dialog.knowledge.indexing.files import FILE_TYPES

    if options.json:
        print(report.model_dump_json(), flush=True)
    else:
        for what in ("added", "changed", "removed") if options.dry_run or options.watch else ():
            for name in getattr(report, what):
                print(f"{what:9}{harmless(name)}")
        counts = ", ".join(f"{len(names)} {what}" for what, names in report if what != "embedded")
        done = (
            "A dry run writes nothing."
            if options.dry_run
            else f"Passages embedded: {report.embedded}."
        )
        print(f"Documents: {counts}. {done}", flush=True)
        for name in report.skipped[:1]:
            print(f"Only {FILE_TYPES} are read, so not {harmless(name)}.", file=sys.stderr)
    for name, cause in report.failed.items():
        print(harmless(f"rag-dialog: Cannot read {name}: {cause}."), file=sys.stderr)
    return 1 if report.failed else 0

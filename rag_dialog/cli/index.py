"""Index documents, or bring an index up to date."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING

from rag_dialog.cli.options import (
    add_encoder,
    add_encoding,
    add_index,
    add_json,
    add_source_options,
)
from rag_dialog.errors import UsageError

if TYPE_CHECKING:
    from rag_dialog.knowledge.base import KnowledgeBase
    from rag_dialog.knowledge.indexing.plan import SyncReport
    from rag_dialog.knowledge.indexing.sources import Sources

_OPTIONS = "encoding", "exclude", "base_url", "max_pages"
_COUNTED = "added", "changed", "removed", "unchanged", "skipped", "failed"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("sources", nargs="+", metavar="SOURCE", help="a file, a folder or a URL")
    add_index(parser)
    add_encoding(parser)
    add_source_options(parser)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--dry-run", action="store_true", help="only show what would change")
    mode.add_argument("--watch", action="store_true", help="follow the files until Ctrl-C")
    add_encoder(parser)
    add_json(parser)


def run(options: Namespace) -> int:
    from rag_dialog.knowledge.indexing.sources import Sources
    from rag_dialog.knowledge.indexing.sync import preview
    from rag_dialog.knowledge.locations import open_store, store_exists

    sources = Sources.checked(options.sources, *(getattr(options, name) for name in _OPTIONS))
    if options.watch and sources.sites:
        raise UsageError("--watch follows files. To follow a website, run `index` on a schedule.")
    if options.dry_run:
        store = open_store(options.index) if store_exists(options.index) else None
        return _show(preview(sources, store, progress=True), options)
    if not all(root.is_dir() for root in sources.roots) or not store_exists(options.index):
        sources.list_files()  # a wrong call fails before a model or a folder is made
    if options.watch:
        return _watch(sources, options)
    with _open(options) as kb:
        return _sync(kb, options.sources, options)


def _open(options: Namespace) -> KnowledgeBase:
    from rag_dialog.knowledge.base import KnowledgeBase

    return KnowledgeBase.open(options.index, create=True, encoder=options.encoder)


def _sync(kb: KnowledgeBase, sources: Sequence[str | Path], options: Namespace) -> int:
    given = {name: getattr(options, name) for name in _OPTIONS}
    return _show(kb.sync(*sources, **given, progress=True), options)


def _watch(sources: Sources, options: Namespace) -> int:
    from rag_dialog.knowledge.indexing.options import Rules
    from rag_dialog.knowledge.indexing.watching import follow

    kb = _open(options)

    def sync(present: Sequence[str | Path]) -> None:
        nonlocal kb
        if not kb._store.is_current():
            kb.close()
            kb = _open(options)
            with kb._store.writing() as writes:  # what was excluded must stay so
                Rules(rules.options | Rules.of(kb._store).options).save(writes)
        _sync(kb, present, options)

    print("Following the files. Ctrl-C stops.", file=sys.stderr)
    try:
        rules = sources.rules(Rules.of(kb._store))
        follow(sources.paths, rules, sync, _complain, Event())
    finally:
        kb.close()
    return 0


def _complain(message: str) -> None:
    from rag_dialog.cli.display import harmless

    print(harmless(f"rag-dialog: {message}"), file=sys.stderr)


def _show(report: SyncReport, options: Namespace) -> int:
    """Each loss of a partial document has been logged by its reader."""
    from rag_dialog.cli.display import harmless
    from rag_dialog.knowledge.indexing.failures import word_failures
    from rag_dialog.knowledge.indexing.files import FILE_TYPES

    if options.json:
        print(report.model_dump_json(), flush=True)
    else:
        for what in ("added", "changed", "removed") if options.dry_run or options.watch else ():
            for name in getattr(report, what):
                print(f"{what:9}{harmless(name)}")
        counts = ", ".join(f"{len(getattr(report, what))} {what}" for what in _COUNTED)
        counts += f", {len(report.partial)} read only in part" if report.partial else ""
        done = (
            "A dry run writes nothing."
            if options.dry_run
            else f"Passages embedded: {report.embedded}."
        )
        print(f"Documents: {counts}. {done}", flush=True)
        for name in report.skipped[:1]:
            print(f"Only {FILE_TYPES} are read, so not {harmless(name)}.", file=sys.stderr)
    for failure in word_failures(report.failed):
        _complain(failure)
    return 1 if report.failed else 0

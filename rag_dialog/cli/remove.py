"""Take documents out of an index. The files are left alone."""

import json
from argparse import ArgumentParser, Namespace

from rag_dialog.cli.options import add_index, add_json


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "sources", nargs="+", metavar="SOURCE", help="a file, a folder, a URL or a listed name"
    )
    add_index(parser)
    add_json(parser)


def run(options: Namespace) -> int:
    from rag_dialog.cli.display import harmless
    from rag_dialog.knowledge.indexing.removal import remove_sources
    from rag_dialog.knowledge.locations import open_store

    names = remove_sources(open_store(options.index), *options.sources)
    if options.json:
        print(json.dumps({"removed": names}, ensure_ascii=False))
    else:
        print("\n".join(f"removed  {harmless(name)}" for name in names))
    return 0

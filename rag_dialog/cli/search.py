"""Show the sections of an index that best match a query."""

import json
import sys
import textwrap
from argparse import ArgumentParser, Namespace

from rag_dialog.cli.options import add_encoder, add_index, add_json, add_where, read_where

_EXCERPT_CHARACTERS = 200


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("query", metavar="QUERY")
    add_index(parser)
    add_where(parser)
    parser.add_argument("--top-k", type=int, default=5, metavar="N", help="how many (default: 5)")
    add_encoder(parser)
    add_json(parser)


def run(options: Namespace) -> int:
    from rag_dialog.cli.display import harmless, place
    from rag_dialog.knowledge.base import KnowledgeBase
    from rag_dialog.knowledge.search import matching_part
    from rag_dialog.messages import check_message

    with KnowledgeBase.open(options.index, encoder=options.encoder) as kb:
        sources = kb.search(options.query, options.top_k, where=read_where(options))
    if options.where and not sources:
        print("No section has that metadata. Letter case counts; see `show`.", file=sys.stderr)
    if options.json:
        print(json.dumps([source.model_dump() for source in sources], ensure_ascii=False))
        return 0
    query = check_message(options.query)
    for source in sources:
        part = matching_part(source.text, query, kb._encoder)
        text = "… " * (part != source.text) + " ".join(harmless(part).split())
        excerpt = text[:_EXCERPT_CHARACTERS] + "…" * (len(text) > _EXCERPT_CHARACTERS)
        print(f"{source.score:.2f}  {place(source)}\n{textwrap.indent(excerpt, ' ' * 6)}")
    return 0

"""Measure a bot on labelled conversations."""

import json
import sys
from argparse import ArgumentParser, Namespace
from importlib import import_module
from pathlib import Path

from rag_dialog.cli.options import (
    add_bot_options,
    add_conversations,
    add_json,
    add_llm,
    add_threshold,
    make_bot,
)
from rag_dialog.errors import UsageError

_SHOWN_FAILURES = 20


def add_arguments(parser: ArgumentParser) -> None:
    add_conversations(parser)
    add_threshold(parser)
    parser.add_argument("--html", type=Path, metavar="FILE", help="also write a report with plots")
    add_llm(parser)
    add_bot_options(parser)
    add_json(parser)


def run(options: Namespace) -> int:
    from rag_dialog.cli.display import make_console, show_table
    from rag_dialog.evaluation import evaluate
    from rag_dialog.evaluation.tables import conditions, failure_rows, metric_rows

    if options.llm:
        return _try_llm(options)
    if options.html:  # what would stop the report is found before the long part
        import_module("rag_dialog.evaluation.plots")
        if options.html.is_dir() or not options.html.parent.is_dir():
            raise UsageError(f"'{options.html}' must name a file in a folder that exists.")
    report = evaluate(make_bot(options), options.conversations, progress=True)
    if options.json:
        print(report.model_dump_json())
    else:
        console = make_console()
        if failures := report.failures:
            show_table(console, failure_rows(failures[:_SHOWN_FAILURES]))
            if len(failures) > _SHOWN_FAILURES:
                console.print(f"... of {len(failures)} failed turns. --html and --json hold all.")
            console.print()
        show_table(console, metric_rows({"all": report.overall, **report.by_kind}))
        console.print(f"\n{conditions(report)}")
    if options.html:
        report.save_html(options.html)
        print(f"Wrote {options.html}.", file=sys.stderr)
    return 0


def _try_llm(options: Namespace) -> int:
    from rag_dialog.cli.display import make_console, show_table
    from rag_dialog.evaluation import evaluate
    from rag_dialog.evaluation.llm_roles import COLUMNS, ROLES, figures

    if options.html:
        raise UsageError("--html reports on one bot, and --llm compares several. Give one of them.")
    results = {}
    for role, settings in ROLES.items():
        report = evaluate(make_bot(options, **settings), options.conversations, progress=True)
        results[role] = dict(zip(COLUMNS, figures(report.turns), strict=True))
    if options.json:
        print(json.dumps(results))
    else:
        rows = [
            [role, *(f"{round(v, 2):g}" for v in own.values())] for role, own in results.items()
        ]
        show_table(make_console(), [["role", *COLUMNS], *rows])
    return 0

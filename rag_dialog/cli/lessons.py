"""List, undo, export, import or replay what a bot has been taught."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from rag_dialog.cli.options import BOT_HELP, add_bot_options, add_json, add_threshold, make_bot

if TYPE_CHECKING:
    from rag_dialog.dialogue.bot import Bot


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add("--undo", metavar="ID", help="remove this lesson")
    add("--export", action="store_true", help="print them all as JSON lines")
    add("--import", dest="file", type=Path, metavar="FILE", help="add those that were exported")
    add("--replay", action="store_true", help="ask each again; exits with 1 if any has broken")
    parser.add_argument("--bot", metavar="BOT", help=BOT_HELP)
    add_threshold(parser)
    add_bot_options(parser)
    add_json(parser)


def run(options: Namespace) -> int:
    from rag_dialog.textfiles import read_text_file

    text = read_text_file(options.file) if options.file else None  # before any model loads
    bot = make_bot(options)
    if options.replay:
        return _replay(bot, options.json)
    if options.export:
        print(bot.lessons.dumps(), end="")
    elif options.undo is not None:
        bot.lessons.undo(options.undo)
        print(json.dumps({"undone": options.undo}) if options.json else f"undone  {options.undo}")
    elif text is not None:
        counts = bot.lessons._import(text)
        said = "Imported {imported}. Those whose section is missing: {orphaned}.".format(**counts)
        print(json.dumps(counts) if options.json else said)
    else:
        _list(bot, options.json)
    return 0


def _list(bot: "Bot", as_json: bool) -> None:
    from rag_dialog.cli.display import make_console, show_table

    lessons, gone = list(bot.lessons), {each.id for each in bot.lessons.orphans()}
    if as_json:
        rows = [{**e.model_dump(mode="json"), "orphaned": e.id in gone} for e in lessons]
        print(json.dumps(rows, ensure_ascii=False))
        return
    table = [["id", "kind", "question", "answered by", ""]]
    for each in lessons:
        by = each.answer or (each.section.name if each.section else "")
        asked = each.question
        if each.after and each.earlier:
            asked += f" (after '{each.earlier[-1]}')"
        table.append([each.id, each.kind, asked, by, "section gone" * (each.id in gone)])
    show_table(make_console(), table)


def _replay(bot: "Bot", as_json: bool) -> int:
    from rag_dialog.cli.display import make_console, show_table
    from rag_dialog.evaluation import replay_lessons

    report = replay_lessons(bot)
    if as_json:
        print(report.model_dump_json())
    else:
        rows = [
            [
                e.lesson.id,
                e.state,
                e.cause or "",
                e.lesson.question,
                e.source.name if e.source else "",
            ]
            for e in report.cases
            if e.state != "passes"
        ]
        if rows:
            show_table(make_console(), [["id", "state", "cause", "question", "best now"], *rows])
        print(f"{len(report.cases) - len(rows)} of {len(report.cases)} pass unchanged.")
    return int(bool(report.broken))

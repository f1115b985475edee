"""Teach a bot what to do with one question, and with others like it."""

from argparse import ArgumentParser, Namespace

from rag_dialog.cli.options import BOT_HELP, add_bot_options, add_json, make_bot


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("question", metavar="QUESTION")
    kind = parser.add_mutually_exclusive_group(required=True)
    kind.add_argument("--section", help="the one that answers it: its id, or 'Heading > Heading'")
    kind.add_argument("--answer", metavar="TEXT", help="the answer, if no section has it")
    kind.add_argument("--uncovered", action="store_true", help="it is to be refused")
    parser.add_argument("--title", help="what the answer is cited as; by default its first words")
    parser.add_argument(
        "--earlier", action="append", metavar="MESSAGE", help="one before it; it can be repeated"
    )
    parser.add_argument("--bot", metavar="BOT", help=BOT_HELP)
    add_bot_options(parser)
    add_json(parser)


def run(options: Namespace) -> int:
    from rag_dialog.cli.display import harmless

    given = {name: getattr(options, name) for name in ("section", "answer", "title", "uncovered")}
    lesson = make_bot(options).lessons.teach(
        options.question, earlier=options.earlier or (), **given
    )
    if options.json:
        print(lesson.model_dump_json())
    elif lesson.reply is None:
        print(f"Stored the lesson {lesson.id}, but a rule such as an urgent route comes before it.")
    else:
        print(f"Stored the lesson {lesson.id}. The bot now says:\n\n{harmless(lesson.reply)}")
    if lesson.after and not options.json:
        print(f"\nIt holds only after the topic of '{harmless(lesson.earlier[-1])}'.")
    return 0

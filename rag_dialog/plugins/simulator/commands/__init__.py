"""`rag-dialog simulate`. Every command loads these modules, so they import the rest late."""

from argparse import ArgumentParser, Namespace

from rag_dialog.plugins.simulator.commands import bot, qa, task, train
from rag_dialog.plugins.simulator.commands.shared import add_common

_ACTIONS = {"task": task, "train": train, "bot": bot, "qa": qa}


def add_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, dest="action", metavar="ACTION")
    for name, module in _ACTIONS.items():
        summary = module.__doc__
        action = actions.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        module.add_arguments(action)
        add_common(action)


def run(options: Namespace) -> int:
    return int(_ACTIONS[options.action].run(options))

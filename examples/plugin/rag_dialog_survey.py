"""Runs a .survey file, which has one `item: question` a line, and adds a command that lists it."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rag_dialog.extensions import Command, FlowFile, Plugin

if TYPE_CHECKING:
    from rag_dialog.flows import Turn


class Survey:
    def __init__(self, path: Path) -> None:
        from rag_dialog import InfoItem  # every command loads a plugin, so its top stays light
        from rag_dialog.flows import read_text_file

        lines = (line.partition(":") for line in read_text_file(path).splitlines())
        self.questions = {InfoItem(name): text.strip() for name, _, text in lines if text}

    def start(self, turn: Turn) -> None:
        for item, question in self.questions.items():
            if item.name not in turn.ctx:
                turn.ctx.say(question, asks=item.name)
                return
        turn.say("Thank you, that is all.")
        turn.end()

    def step(self, turn: Turn) -> None:
        items = list(self.questions)
        understood = turn.understand(items)
        turn.store(understood, items)
        turn.answer(understood)
        self.start(turn)


def read(path: Path, knowledge: Sequence[Path], settings: Mapping[str, object]) -> FlowFile:
    return FlowFile(Survey(path), knowledge)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path)


def list_items(options: Namespace) -> int:
    for item in Survey(options.file).questions:
        print(item.name)
    return 0


plugin = Plugin(
    files={".survey": read},
    commands={"survey": Command("List a survey's items.", add_arguments, list_items)},
)

"""A piece of question answering, as a generator of events."""

from collections.abc import Generator

from rag_dialog.dialogue.reply import Event
from rag_dialog.dialogue.state import State

Steps = Generator[Event, None, State]
"""Yields what happens, and returns the new state."""


def run(steps: Steps) -> tuple[list[Event], State]:
    events: list[Event] = []
    while True:
        try:
            events.append(next(steps))
        except StopIteration as end:
            return events, end.value

"""The simulator from Python. See docs/simulator.md."""

from rag_dialog.plugins.simulator.acts.domain import Domain, load_domain
from rag_dialog.plugins.simulator.acts.frames import BOOKING, PLACEHOLDER, Frame
from rag_dialog.plugins.simulator.acts.settings import DEFECTS
from rag_dialog.plugins.simulator.acts.tracker import Tracker
from rag_dialog.plugins.simulator.booking import simulate_bot
from rag_dialog.plugins.simulator.questions import simulate_qa
from rag_dialog.plugins.simulator.task import simulate_task

__all__ = [
    "BOOKING",
    "DEFECTS",
    "PLACEHOLDER",
    "Domain",
    "Frame",
    "Tracker",
    "load_domain",
    "simulate_bot",
    "simulate_qa",
    "simulate_task",
]

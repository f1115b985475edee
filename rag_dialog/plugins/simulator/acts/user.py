"""What every simulated user remembers, when it stops, and how it judges the outcome."""

from abc import ABC, abstractmethod
from random import Random

from rag_dialog.plugins.simulator.acts.domain import Domain
from rag_dialog.plugins.simulator.acts.frames import DONT_CARE, NO_MATCH, Frame, Goal
from rag_dialog.plugins.simulator.acts.noise import corrupt
from rag_dialog.plugins.simulator.acts.settings import MOST_TURNS, Settings


class User(ABC):
    """One for each episode. Its sets are dicts, since their order must follow from the seed."""

    def __init__(self, domain: Domain, goal: Goal, settings: Settings, random: Random) -> None:
        self.domain, self.goal, self.settings, self.random = domain, goal, settings, random
        self.constraints = dict(goal.constraints)
        self.rest = dict.fromkeys([*goal.constraints, *goal.requests])
        """The constraints that it has not stated, and the requests that have no answer."""
        self.history: dict[str, str] = {}
        self.act, self.informs = "request", dict[str, str]()
        self.requests: dict[str, None] = {}
        self.turn, self.booked, self.over = 0, False, False
        self.success: bool | None = None
        self.fault = ""
        """Why it did not succeed."""

    def open(self) -> Frame:
        self._open()
        return self._frame()

    def reply(self, heard: Frame) -> Frame:
        self.turn += 2
        if self.turn > (self.settings.max_turn or MOST_TURNS):
            self._leave("it ran out of turns")
        else:
            self.history.update(self.informs)
            self.informs = {}
            self._hear(heard)
        said = corrupt(self._frame(), self.domain, self.settings, self.random)
        if "noisy-memory" in self.settings.defects:
            self.act, self.informs = said.act, dict(said.informs)
        return said

    @abstractmethod
    def _open(self) -> None: ...

    @abstractmethod
    def _react(self, heard: Frame) -> None:
        """To any act that does not end the dialogue."""

    def _hear(self, heard: Frame) -> None:
        if heard.act == "thanks":
            self.over, self.fault = True, self._judge(heard)
            self.success = not self.fault
        elif heard.act == "closing":
            self.over, self.act, self.fault = True, "thanks", "the agent closed the dialogue"
            self.success = None if "cheap-closing" in self.settings.defects else False
        else:
            self._react(heard)

    def _leave(self, fault: str) -> None:
        self.act, self.over, self.success, self.fault = "closing", True, False, fault

    def _tell(self, slot: str) -> None:
        self.informs[slot], self.act = self.constraints[slot], "inform"
        self.rest.pop(slot, None)

    def _ask(self, slot: str) -> None:
        self.requests[slot], self.act = None, "request"

    def _voice(self, slot: str) -> None:
        self._tell(slot) if slot in self.constraints else self._ask(slot)

    def _misbooked(self, booking: Frame) -> list[str]:
        held, wanted = booking.informs, self.constraints.items()
        return [slot for slot, value in wanted if held.get(slot, "").lower() != value.lower()]

    def _frame(self) -> Frame:
        return Frame(self.act, dict(self.informs), tuple(self.requests))

    def _judge(self, thanks: Frame) -> str:
        history, result = self.history, self.domain.result
        if left := [slot for slot in [*self.requests, *self.rest] if slot != result]:
            return f"{left[0]} was never settled"
        if NO_MATCH in (*history.values(), thanks.informs.get(result)):
            return "the agent found no match"
        for slot, value in self.constraints.items():
            if history.get(slot, value) != value:
                return f"{slot} ended with a wrong value"
        if not self.booked:
            return "there was no booking of the goal"
        if "unchecked-answers" not in self.settings.defects:
            answers = {slot: history[slot] for slot in self.goal.requests if slot in history}
            if DONT_CARE in answers.values() or not self.domain.matching(
                answers | self.constraints
            ):
                return "no row of the knowledge base has the booking and the answers"
        return ""

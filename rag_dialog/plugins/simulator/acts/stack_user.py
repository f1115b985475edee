"""A user whose agenda is a true stack (Schatzmann et al., 2007): push, clean, pop."""

from random import Random

from rag_dialog.plugins.simulator.acts.domain import Domain
from rag_dialog.plugins.simulator.acts.frames import BOOKING, DONT_CARE, NO_MATCH, Frame, Goal
from rag_dialog.plugins.simulator.acts.settings import Settings
from rag_dialog.plugins.simulator.acts.user import User


class StackUser(User):
    """An entry is a slot, and the user's state says whether that is to be told or asked.

    The goodbye at the bottom is implied: with nothing left to say, it thanks the agent.
    """

    def __init__(self, domain: Domain, goal: Goal, settings: Settings, random: Random) -> None:
        super().__init__(domain, goal, settings, random)
        self.agenda: dict[str, None] = {}
        """Its top is last."""
        self._last_heard: object = None
        self._repeats = 0
        lead = [slot for slot in domain.lead if slot in self.constraints]
        self._push(domain.result, *self._shuffled(goal.requests[:-1]))
        self._push(*self._shuffled(tuple(self.constraints)), *lead)

    def _open(self) -> None:
        self._pop()

    def _react(self, heard: Frame) -> None:
        self.requests = {}
        if self._tired_of(heard):
            return self._leave("the user ran out of patience")
        refuses = False
        if heard.act == "multiple_choice" and heard.informs:
            self._choose(next(iter(heard.informs)), heard.choices)
        elif BOOKING in heard.informs:
            refuses = not self._check(heard)
        else:
            for slot, value in heard.informs.items():
                self._learn(slot, value)
        self._push(*reversed(heard.requests))
        self._pop()
        self.act = "deny" if refuses else self.act
        return None

    def _tired_of(self, heard: object) -> bool:
        self._repeats = self._repeats + 1 if heard == self._last_heard else 0
        self._last_heard = heard
        return self._repeats >= self.settings.patience

    def _learn(self, slot: str, value: str) -> None:
        self.history[slot] = value
        if value != self.constraints.get(slot, value):
            self._push(slot)
        else:
            self._settle(slot)

    def _choose(self, slot: str, choices: tuple[str, ...]) -> None:
        if slot in self.goal.requests and slot not in self.constraints and choices:
            self._learn(slot, self.random.choice(choices))
        self._push(slot)

    def _check(self, booking: Frame) -> bool:
        self._push(*(wrong := self._misbooked(booking)))
        self.booked = not wrong
        if booking.informs[BOOKING] == NO_MATCH or self.booked:
            self._learn(self.domain.result, booking.informs[BOOKING])
        return self.booked

    def _push(self, *slots: str) -> None:
        """One that is there already moves to the top."""
        for slot in slots:
            self.agenda.pop(slot, None)
            self.agenda[slot] = None

    def _settle(self, slot: str) -> None:
        self.rest.pop(slot, None)
        self.agenda.pop(slot, None)

    def _pop(self) -> None:
        if not self.agenda:  # questions that were ignored come back
            self._push(*reversed(self.rest))
        for _ in range(min(self._breath(), len(self.agenda))):
            slot, _ = self.agenda.popitem()
            if slot in self.constraints or slot in self.rest:
                self._voice(slot)
            else:
                known = slot in self.goal.requests and slot in self.history
                self.informs[slot] = self.history[slot] if known else DONT_CARE
        self.act = "request" if self.requests else "inform" if self.informs else "thanks"

    def _breath(self) -> int:
        """How many acts to say at once. Each more is half as likely."""
        counts = range(1, min(self.settings.most_acts, len(self.agenda) + 1) + 1)
        return self.random.choices(counts, [0.5**count for count in counts])[0]

    def _shuffled(self, slots: tuple[str, ...]) -> list[str]:
        return self.random.sample(slots, len(slots))

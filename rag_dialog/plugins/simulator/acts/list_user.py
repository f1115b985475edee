"""The user of Li et al. (2016), whose agenda is a list that it draws from at random."""

from rag_dialog.plugins.simulator.acts.frames import BOOKING, DONT_CARE, NO_MATCH, Frame
from rag_dialog.plugins.simulator.acts.user import User


class ListUser(User):
    """Its open questions are sent again with every reply."""

    def _open(self) -> None:
        lead = [slot for slot in self.domain.lead if slot in self.constraints]
        for slot in [self.random.choice(list(self.constraints)), *lead]:
            self._tell(slot)
        self.rest.update(dict.fromkeys(self.goal.requests))
        self._ask(self.random.choice(self.goal.requests[:-1] or self.goal.requests))

    def _react(self, heard: Frame) -> None:
        if heard.act == "request" and heard.requests:
            self._answer(heard.requests[0])
        elif heard.act in ("request", "confirm_answer") and self.rest:
            self._voice(self.random.choice(list(self.rest)))
        elif heard.act == "confirm_answer":
            self.act = "thanks"
        elif heard.act == "inform" and BOOKING in heard.informs:
            self._check(heard)
        elif heard.act == "inform":
            for slot, value in heard.informs.items():
                self._learn(slot, value)
        elif heard.act == "multiple_choice" and heard.informs:
            self._choose(next(iter(heard.informs)), heard.choices)

    def _answer(self, slot: str) -> None:
        wanted = slot in self.goal.requests
        if slot in self.constraints:
            self._tell(slot)
            self.requests.clear()
        elif wanted and slot not in self.rest and slot in self.history:
            self.informs[slot], self.act = self.history[slot], "inform"
            self.requests.clear()
        elif wanted and slot in self.rest:
            for constraint in [each for each in self.rest if each in self.constraints]:
                self._tell(constraint)
            self._ask(slot)
        else:
            self.informs[slot] = DONT_CARE
            self.act = "inform" if self.requests or self.rest else "thanks"

    def _learn(self, slot: str, value: str) -> None:
        result, own = self.domain.result, slot in self.constraints
        self.history[slot] = value
        self.rest.pop(slot, None)
        if own and value != self.constraints[slot]:
            return self._tell(slot)
        if not own:
            self.requests.pop(slot, None)
        if self.requests or not self.rest:
            self.act = "request" if self.requests else "thanks"
        elif others := [each for each in self.rest if each != result]:
            self._voice(chosen := self.random.choice(others))
            if chosen in self.constraints and not own and result in self.rest:
                self._ask(result)
        else:
            self._ask(result)
        return None

    def _check(self, booking: Frame) -> None:
        self.booked = not self._misbooked(booking)
        self.act = "thanks" if self.booked else "deny"
        if not self.booked:
            self.requests.clear()
        if booking.informs[BOOKING] == NO_MATCH:
            self.history[self.domain.result] = NO_MATCH
            self._drop(self.domain.result)

    def _choose(self, slot: str, choices: tuple[str, ...]) -> None:
        self.act = "inform"
        if slot in self.constraints:
            self._tell(slot)
        elif slot in self.goal.requests and choices:
            self.informs[slot] = self.random.choice(choices)
        self._drop(slot)

    def _drop(self, slot: str) -> None:
        self.rest.pop(slot, None)
        self.requests.pop(slot, None)

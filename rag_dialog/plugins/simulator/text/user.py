"""The stack user with what people add: a slip that it corrects, and questions on the side."""

from random import Random

from rag_dialog.plugins.simulator.acts.domain import Domain
from rag_dialog.plugins.simulator.acts.frames import Frame, Goal
from rag_dialog.plugins.simulator.acts.settings import Settings
from rag_dialog.plugins.simulator.acts.stack_user import StackUser

_SLIPS = 0.5  # of episodes
_NOTICES_A_SLIP = 0.4  # at each turn
_DIGRESSES = 0.4


class TextUser(StackUser):
    """Until it corrects its slip, `constraints` differs from its goal's."""

    def __init__(
        self, domain: Domain, goal: Goal, settings: Settings, random: Random, confirms: bool
    ) -> None:
        """`confirms` says that the bot asks before it books, so a slip can last until then."""
        super().__init__(domain, goal, settings, random)
        self._confirms, self._heard, self._words = confirms, Frame("greeting"), ""
        self._evaded = False
        slot = random.choice(list(self.constraints))
        others = {each.constraints.get(slot) for each in domain.goals} - {goal.constraints[slot]}
        if (slips := sorted(filter(None, others))) and random.random() < _SLIPS:
            self.constraints[slot] = random.choice(slips)

    def answer(self, heard: Frame, words: str) -> Frame:
        self._heard, self._words = heard, words
        return self.reply(heard)

    def _tired_of(self, heard: object) -> bool:
        """A bot may well ask again when the user has not answered, or with an answer before it."""
        return not self._evaded and super()._tired_of(self._words)

    def _pop(self) -> None:
        result, random = self.domain.result, self.random
        questions = [slot for slot in self.goal.requests[:-1] if slot in self.rest]
        if questions and self.history and random.random() < _DIGRESSES:
            self._push(questions[0])
        summary = self._heard.act == "confirm_answer"
        slips = [slot for slot in self._slips() if slot not in self.rest]
        if slips and (summary or random.random() < _NOTICES_A_SLIP):
            self.constraints = dict(self.goal.constraints)
            self._push(*slips)
        super()._pop()
        if not self._confirms and not self.rest.keys() & self.constraints.keys():
            for slot in self._slips():
                self.constraints[slot] = self.informs[slot] = self.goal.constraints[slot]
        if self.informs or self.requests.keys() - {result}:  # it does not book in the same breath
            self.requests.pop(result, None)
        for slot in self.requests.keys() - {result}:  # it asks each question once
            self._settle(slot)
        self.act = "request" if self.requests else "inform"
        wanted = self._heard.requests or (result,) * summary
        self._evaded = any(slot not in (*self.informs, *self.requests) for slot in wanted)

    def _slips(self) -> list[str]:
        wanted = self.goal.constraints
        return [slot for slot, value in self.constraints.items() if value != wanted[slot]]

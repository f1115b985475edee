"""One episode between a user and an agent."""

from itertools import cycle
from random import Random

from rag_dialog.plugins.simulator.acts.agents import Agent
from rag_dialog.plugins.simulator.acts.domain import Domain
from rag_dialog.plugins.simulator.acts.frames import Frame, Goal
from rag_dialog.plugins.simulator.acts.list_user import ListUser
from rag_dialog.plugins.simulator.acts.outcomes import Episode, Line
from rag_dialog.plugins.simulator.acts.settings import Settings
from rag_dialog.plugins.simulator.acts.stack_user import StackUser
from rag_dialog.plugins.simulator.acts.templates import Side
from rag_dialog.plugins.simulator.acts.tracker import Tracker

_SIDES: tuple[Side, Side] = "usr", "agt"


class Dialogue:
    def __init__(self, domain: Domain, goal: Goal, settings: Settings, random: Random) -> None:
        self.user = (StackUser if settings.stack else ListUser)(domain, goal, settings, random)
        self.tracker, self.reward = Tracker(domain), 0
        self.tracker.hear(self.user.open())

    def step(self, frame: Frame) -> int:
        """Gives the act's reward. The user's last reply does not reach the tracker."""
        user = self.user
        said = user.reply(self.tracker.say(frame))
        if not user.over:
            self.tracker.hear(said)
        self.reward += (reward := user.settings.reward(user.success))
        return reward

    def play(self, agent: Agent) -> Episode:
        user, frames = self.user, self.tracker.frames
        try:
            while not user.over:
                self.step(agent(self.tracker, user.random))
        except Exception as error:
            self.reward += user.settings.reward(False)
            user.fault = f"the agent raised {error!r:.200}"
        return Episode(user.goal, user.fault, len(frames), self.reward, self.transcript)

    def transcript(self) -> list[Line]:
        render = self.user.domain.templates.render
        return [
            Line(
                speaker="user" if side == "usr" else "agent", text=render(frame, side), frame=frame
            )
            for frame, side in zip(self.tracker.frames, cycle(_SIDES))
        ]

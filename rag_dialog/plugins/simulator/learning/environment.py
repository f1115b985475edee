"""The simulated user as a Gymnasium environment."""

from random import Random
from typing import Any

import gymnasium
import numpy as np

from rag_dialog import UsageError
from rag_dialog.plugins.simulator.acts.agents import actions_of
from rag_dialog.plugins.simulator.acts.dialogue import Dialogue
from rag_dialog.plugins.simulator.acts.domain import Domain, load_domain
from rag_dialog.plugins.simulator.acts.settings import Settings
from rag_dialog.plugins.simulator.learning.features import Features, Floats


class DialogueEnv(gymnasium.Env[Floats, Any]):
    """An action is a place in `actions`. Running out of turns is a failure, not a truncation."""

    metadata = {"render_modes": ["ansi"], "render_fps": 1}  # noqa: RUF012

    def __init__(
        self, domain: Domain | None = None, render_mode: str | None = None, **settings: object
    ) -> None:
        self._domain, self._settings = domain or load_domain(), Settings.checked(settings)
        if not (limit := self._settings.max_turn):
            raise UsageError("Learning needs a max_turn above 0, since rewards are made from it.")
        self._features = Features(self._domain, limit, "zero-count" in self._settings.defects)
        self.actions, self.render_mode = actions_of(self._domain), render_mode
        most = max(1, (limit + 2) / 10, self._domain.matching({}).bit_count() / 100) + 1
        self.observation_space = gymnasium.spaces.Box(0, most, [self._features.size], np.float32)
        self.action_space = gymnasium.spaces.Discrete(len(self.actions))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        super().reset(seed=seed)
        random = Random(int(self.np_random.integers(2**63)))
        goal = random.choice(self._domain.goals)
        self._dialogue = Dialogue(self._domain, goal, self._settings, random)
        return self._features(self._dialogue.tracker), {}

    def step(self, action: int) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        reward, user = self._dialogue.step(self.actions[action]), self._dialogue.user
        info = {"is_success": bool(user.success)} if user.over else {}
        return self._features(self._dialogue.tracker), float(reward), user.over, False, info

    def render(self) -> Any:
        return "\n".join(f"{line.speaker}: {line.text}" for line in self._dialogue.transcript())


gymnasium.register("rag_dialog/Dialogue-v0", f"{__name__}:DialogueEnv")

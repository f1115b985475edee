"""A learned policy. It is saved as plain arrays, and runs without the library that trained it."""

import json
import zipfile
from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any, Self

import numpy as np

from rag_dialog import UsageError
from rag_dialog.plugins.simulator.acts.agents import actions_of
from rag_dialog.plugins.simulator.acts.domain import Domain
from rag_dialog.plugins.simulator.acts.frames import Frame
from rag_dialog.plugins.simulator.acts.tracker import Tracker
from rag_dialog.plugins.simulator.learning.features import Features, Floats

FORMAT_VERSION = 1


class Policy:
    """An agent. `arrays` are each layer's weights and then its biases, with ReLU between layers."""

    def __init__(self, domain: Domain, features: Features, arrays: Sequence[Floats]) -> None:
        self._domain, self._features, self._arrays = domain, features, arrays
        self._actions = actions_of(domain)

    def __call__(self, tracker: Tracker, random: Random) -> Frame:
        inputs = values = self._features(tracker)
        for weights, biases in zip(self._arrays[::2], self._arrays[1::2], strict=True):
            values = weights @ inputs + biases
            inputs = np.maximum(values, 0)
        return self._actions[int(values.argmax())]

    def save(self, path: str | Path) -> None:
        seen = {"max_turn": self._features.max_turn, "zero_count": self._features.zero_count}
        card = {"format": FORMAT_VERSION, "features": seen, "domain": _layout(self._domain)}
        with Path(path).open("wb") as file:
            np.savez(file, *self._arrays, card=json.dumps(card))

    @classmethod
    def load(cls, path: Path, domain: Domain) -> Self:
        try:
            with np.load(path, allow_pickle=False) as file:
                card = json.loads(str(file["card"]))
                arrays = [file[f"arr_{number}"] for number in range(len(file.files) - 1)]
            later, layout = card["format"] > FORMAT_VERSION, card["domain"]
        except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise UsageError(f"{path} is not a policy that `simulate train` saved.") from error
        if later:
            raise UsageError(f"A later release saved the policy {path}. Upgrade rag-dialog.")
        if layout != _layout(domain):
            raise UsageError(f"{path} was trained on other slots than those of {domain.folder}.")
        return cls(domain, Features(domain, **card["features"]), arrays)


def _layout(domain: Domain) -> dict[str, Any]:
    actions = [[each.act, *each.informs, *each.requests] for each in actions_of(domain)]
    return {"acts": [*domain.acts], "slots": [*domain.slots], "actions": actions}

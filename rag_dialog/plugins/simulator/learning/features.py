"""A tracker as numbers, with no slot's value among them."""

import numpy as np
from numpy.typing import NDArray

from rag_dialog.plugins.simulator.acts.domain import Domain
from rag_dialog.plugins.simulator.acts.frames import DONT_CARE
from rag_dialog.plugins.simulator.acts.tracker import Tracker

Floats = NDArray[np.float32]

_SPARE_TURNS = 4


class Features:
    """The user's last frame and the agent's, the tracked slots, the turn, and counts of rows."""

    def __init__(self, domain: Domain, max_turn: int, zero_count: bool) -> None:
        self._domain, self.max_turn, self.zero_count = domain, max_turn, zero_count
        self._acts = {act: place for place, act in enumerate(domain.acts)}
        self._slots = {slot: place for place, slot in enumerate(domain.slots)}
        self._frame_size = len(domain.acts) + 2 * len(domain.slots)
        self._turn = 2 * self._frame_size + len(domain.slots)
        self._counts = self._turn + 1 + max_turn + _SPARE_TURNS
        self.size = self._counts + 2 * (len(domain.slots) + 1)

    def __call__(self, tracker: Tracker) -> Floats:
        slots, turn = self._slots, len(tracker.frames)
        ones = [2 * self._frame_size + slots[slot] for slot in tracker.informs if slot in slots]
        for side, frame in enumerate(tracker.frames[:-3:-1]):
            start = side * self._frame_size + len(self._acts)
            ones.append(side * self._frame_size + self._acts[frame.act])
            ones += [start + slots[slot] for slot in frame.informs if slot in slots]
            ones += [start + len(slots) + slots[slot] for slot in frame.requests]
        ones.append(self._turn + 1 + min(turn, self.max_turn + _SPARE_TURNS - 1))
        numbers, counts = np.zeros(self.size, np.float32), self._count_rows(tracker)
        numbers[ones], numbers[self._turn] = 1, turn / 10
        numbers[self._counts :] = np.concatenate([counts > 0, counts / 100])
        return numbers

    def _count_rows(self, tracker: Tracker) -> Floats:
        """For a tracked slot, those that match it alone. For any other, those that match all."""
        domain, table = self._domain, self._domain.table
        pairs = [
            (s, v) for s, v in tracker.informs.items() if s != domain.result and v != DONT_CARE
        ]
        every = table.matching(pairs) if self.zero_count else domain.matching(tracker.informs)
        counts = np.full(len(self._slots) + 1, every.bit_count(), np.float32)
        for pair in tracker.informs.items():
            if pair[0] in self._slots:
                counts[self._slots[pair[0]]] = pair in pairs and table.matching([pair]).bit_count()
        return counts

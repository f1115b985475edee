"""Turns a bot's words into a frame, and the user's frame into words."""

import re
from collections.abc import Mapping
from datetime import date
from random import Random

from rag_dialog.plugins.simulator.acts.frames import DONT_CARE, Frame
from rag_dialog.plugins.simulator.acts.templates import fill
from rag_dialog.plugins.simulator.rewording import Reworder
from rag_dialog.plugins.simulator.text.speech_file import SpeechFile
from rag_dialog.plugins.simulator.text.values import expected, same, shows, wording

_BRIEFLY = 0.7  # of answers to what was asked


class Speaker:
    """For one episode. `beliefs` are the user's constraints as they stand."""

    def __init__(self, speech: SpeechFile, today: date, random: Random, reword: Reworder) -> None:
        self._speech, self._today, self._random, self._reword = speech, today, random, reword
        self.told: dict[str, str] = {}

    def read(self, text: str, items: Mapping[str, object], beliefs: Mapping[str, str]) -> Frame:
        """It goes by the cues in the last paragraph. A wrong item is seen only if it is shown."""
        slots, last = self._speech.slots, text.rpartition("\n\n")[2].casefold()
        if any(cue.casefold() in last for cue in self._speech.confirm_cues):
            wrong = {
                name: str(held)
                for name, value in beliefs.items()
                if shows(text, held := items.get(slots[name].item))
                and not same(held, expected(slots[name], value, self._today))
            }
            return Frame("confirm_answer", wrong)
        found = [
            (len(cue), name) for name in slots for cue in slots[name].cues if cue.casefold() in last
        ]
        return Frame("request", requests=(max(found)[1],)) if found else Frame("not_sure")

    def say(self, frame: Frame, heard: Frame, before: str, beliefs: Mapping[str, str]) -> str:
        speech, choose = self._speech, self._random.choice
        values = {
            name: wording(speech.slots[name], value, self._today, self._random)
            for name, value in beliefs.items()
        }
        told = sorted(frame.informs, key=lambda name: name not in heard.requests)
        parts = [self._tell(name, frame.informs[name], heard, values) for name in told]
        summary = heard.act == "confirm_answer"
        if parts and (summary or not self.told) and self._random.random() < 0.5:
            parts.insert(0, choose(speech.no if summary else speech.greetings))
        for name in frame.requests:
            texts = speech.questions.get(name) or (speech.yes if summary else speech.book)
            parts.append(fill(choose(texts), values))
        self.told.update(frame.informs)
        message = parts[0]
        for part in parts[1:]:
            message += (" " if re.search(r"[.?!。？！]$", message) else speech.joint) + part
        return self._reword(message, before, [values[name] for name in told if name in values])

    def _tell(self, name: str, value: str, heard: Frame, values: Mapping[str, str]) -> str:
        if value == DONT_CARE or name not in values:
            return self._random.choice(self._speech.dont_care)
        slot = self._speech.slots[name]
        if name in heard.informs or self.told.get(name, value) != value:
            texts = slot.corrections
        elif name in heard.requests and self._random.random() < _BRIEFLY:
            texts = slot.answers
        else:
            texts = slot.statements
        return fill(self._random.choice(texts), {"value": values[name]})

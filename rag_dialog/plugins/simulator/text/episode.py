"""One episode in words, which is judged from the bot's items."""

from collections.abc import Mapping
from datetime import date

from rag_dialog.plugins.simulator.acts.frames import NO_MATCH, Frame
from rag_dialog.plugins.simulator.acts.outcomes import Episode, Line
from rag_dialog.plugins.simulator.text.bot_clients import Connect, Send
from rag_dialog.plugins.simulator.text.nlu_nlg import Speaker
from rag_dialog.plugins.simulator.text.speech_file import SpeechFile
from rag_dialog.plugins.simulator.text.user import TextUser
from rag_dialog.plugins.simulator.text.values import expected, same, shows


class TextEpisode:
    def __init__(self, user: TextUser, speaker: Speaker, speech: SpeechFile, today: date) -> None:
        self._user, self._speaker, self._speech, self._today = user, speaker, speech, today
        self._lines: list[Line] = []
        self.answered: list[bool] = []
        """For each side question, whether the reply had the knowledge base's value."""
        self.repeated = False
        """Whether a value had to be said again, because the bot missed or mistook it."""

    def play(self, connect: Connect) -> Episode:
        try:
            with connect() as send:
                fault = self._hold(send)
        except Exception as error:
            fault = f"the bot failed with {type(error).__name__}: {error!s:.300}"
        exchanges = max(sum(line.speaker == "user" for line in self._lines), 1)
        reward = self._user.settings.reward(not fault) - (exchanges - 1)
        return Episode(self._user.goal, fault, 2 * exchanges, reward, lambda: self._lines)

    def _hold(self, send: Send) -> str:
        user, speaker, heard = self._user, self._speaker, send(None)
        while True:
            frame = speaker.read(heard.text, heard.items, user.constraints)
            if heard.text:
                self._lines.append(Line(speaker="agent", text=heard.text, frame=frame))
            if heard.ended or heard.items.get(self._speech.done):
                return self._judge(heard.items)
            said = user.answer(frame, heard.text)
            if user.over:
                return user.fault
            self.repeated |= bool(said.informs.items() & speaker.told.items())
            words = speaker.say(said, frame, heard.text, user.constraints)
            self._lines.append(Line(speaker="user", text=words, frame=said))
            heard = send(words)
            self._note_answers(said, heard.text)

    def _note_answers(self, said: Frame, reply: str) -> None:
        domain = self._user.domain
        for slot in (each for each in said.requests if each != domain.result):
            value = domain.table.commonest(slot, domain.matching(self._user.constraints))
            if value != NO_MATCH:
                self.answered.append(shows(reply, value))

    def _judge(self, items: Mapping[str, object]) -> str:
        if not items.get(self._speech.done):
            return f"the bot ended the dialogue without setting {self._speech.done}"
        for name, slot in self._speech.slots.items():
            held, value = items.get(slot.item), self._user.goal.constraints.get(name)
            if name not in self._speaker.told and held not in (None, ""):
                return f"{slot.item} is {held!r}, which the user never gave"
            # Outside its goal, the user has said that any value will do.
            if value and not same(held, wanted := expected(slot, value, self._today)):
                return f"{slot.item} is {held!r}, not {wanted!r}"
        return ""

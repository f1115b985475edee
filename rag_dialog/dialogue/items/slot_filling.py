"""Has a turn's message read, and stores the values that it gives."""

from collections.abc import Sequence

from pydantic import JsonValue

from rag_dialog.dialogue.items.confirmations import Answering, objects
from rag_dialog.dialogue.items.declarations import InfoItem, Intent
from rag_dialog.dialogue.reply import Status
from rag_dialog.dialogue.texts import ELAPSED, NOTED, UNCLEAR
from rag_dialog.dialogue.understand.choices import understand_choice
from rag_dialog.dialogue.understand.extract.extractor import PERSON, STOP, Extraction
from rag_dialog.dialogue.understand.extract.profiles import profile
from rag_dialog.dialogue.understand.extract.validation import find_elapsed, is_timed
from rag_dialog.dialogue.understand.extract.values import Extracted, ExtractorInput
from rag_dialog.dialogue.understood import Understood
from rag_dialog.dialogue.voice import Voice


class Notes:
    def __init__(self, voice: Voice) -> None:
        self._voice = voice
        self.stored: dict[str, InfoItem] = {}
        self.stopping = False
        self.withdrawn: set[str] = set()
        self._objected = False
        self._known: Sequence[InfoItem] = ()
        self._refused: set[str] = set()

    def understand(
        self,
        items: Sequence[InfoItem],
        intents: Sequence[Intent],
        waiting: InfoItem | None,
        later: Sequence[InfoItem],
    ) -> Understood:
        voice = self._voice
        ctx, state, scripts = voice.ctx, voice.state, voice.scene.scripts
        inputs = ExtractorInput(
            ctx.message,
            ctx.now.date(),
            items,
            dict(ctx._items),
            [*(Intent(script.intent) for script in scripts), *intents],
            waiting or next((item for item in items if item.name == state.asked.item), None),
            state.asked.text,
            state.turns[-1].message if state.turns else "",
            bool(state.turns) and state.turns[-1].status != Status.SCRIPTED,
            state.asked.payload,
            ctx.now.time(),
        )
        self._known = [*later, *items]
        labels = [option.label for option in state.question.options] if state.question else []
        if labels and isinstance(understand_choice(ctx.message, labels), int):
            extraction = Extraction(Extracted(question=ctx.message))
        else:
            references = voice.desk.references(voice.scene.references).names
            extraction = voice.desk.extractor.extract(inputs, voice.brief(), later, references)
        extracted = extraction.extracted
        if waiting and waiting.json and extracted.remark and not extracted.declined:
            voice.writer(f"a list of records for {{{waiting.name}}}")
        self._objected = bool(state.confirmations) and objects(inputs, extracted)
        own = [each for each in extracted.intents if each not in (PERSON, STOP)]
        self.stopping = STOP in extracted.intents
        return Understood(
            values={name: value.text for name, value in extracted.values.items()},
            evidence={name: value.evidence for name, value in extracted.values.items()},
            intents=[each for each in intents if each in own],
            declined=extracted.declined,
            wants_person=PERSON in extracted.intents and not own,
            wants_to_stop=STOP in extracted.intents and not own,
            _scripts=[script for script in scripts if Intent(script.intent) in own],
            _extraction=extraction,
            _heard_for=frozenset(item.name for item in items),
        )

    def store(self, understood: Understood, items: Sequence[InfoItem]) -> None:
        voice = self._voice
        values = understood.values
        if new := [item for item in items if item.name not in understood._heard_for]:
            found = understood._extraction.later(new, list(self.stored.values()))
            values = {name: value.text for name, value in found.items()} | values
        extracted, language = understood._extraction.extracted, voice.ctx.language
        for item in items:
            if unclear := extracted.unclear.get(item.name):
                self._refuse(item, UNCLEAR[unclear.what][language].format(said=unclear.said))
        self._refuse_elapsed(items, values)
        answering = Answering(voice.state.asked, voice.state.items)
        confirming, changed = [], set(self._refused)
        for item in items:
            if item.name in extracted.retracted:
                changed.add(item.name)
                del voice.ctx[item.name]
            elif item.name in self._refused:
                understood.values.pop(item.name, None)
            elif item.name in values and item.name not in self.stored:
                self.stored[item.name] = item
                if answering.confirms(item, values[item.name]):
                    confirming.append(item)
                elif self._set(item, values[item.name]):
                    changed.add(item.name)
        confirmations = dict(voice.state.confirmations)
        for name, given_for in voice.state.confirmations.items():
            # Asking again after the action would have it done twice, which a guess must not risk.
            doubted = self._objected and name not in voice.state.spent
            if doubted or not changed.isdisjoint(given_for):
                if name in voice.ctx:
                    self.withdrawn.add(name)
                del voice.ctx[name], confirmations[name]
        self._objected = False
        if changed.isdisjoint(answering.held):  # "yes, but make it 500" confirms neither amount
            for item in confirming:
                confirmations[item.name] = tuple(n for n in voice.ctx._items if n != item.name)
                self._set(item, values[item.name])
        spent = tuple(name for name in voice.state.spent if name not in self.withdrawn)
        voice.state = voice.state.but(confirmations=confirmations, spent=spent)

    def _set(self, item: InfoItem, value: JsonValue) -> bool:
        """Whether that changed it."""
        voice = self._voice
        if (new := voice.ctx[item.name] != value) and item.repeat:
            echo = {"item": profile(item).label, "value": _as_words(value)}
            voice.add(NOTED[voice.ctx.language].format(**echo))
        voice.ctx[item.name] = value
        return new

    def _refuse_elapsed(self, items: Sequence[InfoItem], values: dict[str, JsonValue]) -> None:
        """Whether the day or the time came last, it is the time that is asked for again."""
        ctx, done = self._voice.ctx, self.stored.keys() | self._refused
        given = (item for item in items if item.name in values and item.name not in done)
        if new := {item.name: values[item.name] for item in given if is_timed(profile(item))}:
            known = {item.name: profile(item) for item in (*self._known, *items)}
            asked = self._voice.state.asked.text
            for each in find_elapsed([*known.values()], ctx._items, new, ctx.now, asked):
                value = new.get(each.item.name) or ctx[each.item.name]
                self._refuse(each.item, ELAPSED[ctx.language].format(value=value))

    def _refuse(self, item: InfoItem, reason: str) -> None:
        """The value that the user meant to replace goes too, so that the flow asks for it."""
        if item.name not in self._refused:
            self._refused.add(item.name)
            self._voice.add(reason)
            if not item.incremental:
                del self._voice.ctx[item.name]


def _as_words(value: JsonValue) -> str:
    if isinstance(value, list):
        return "; ".join(map(_as_words, value))
    if isinstance(value, dict):
        return ", ".join(_as_words(field) for field in value.values() if field != "")
    return str(value)

"""Has a message read for a flow's items, and stores the values that it gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from pydantic import JsonValue

from rag_dialog.dialogue.items.confirmations import Answering, objects
from rag_dialog.dialogue.items.context import Context
from rag_dialog.dialogue.items.declarations import InfoItem, Intent
from rag_dialog.dialogue.references.wording import spoken_options
from rag_dialog.dialogue.reply import Status
from rag_dialog.dialogue.scope import Script
from rag_dialog.dialogue.state import State
from rag_dialog.dialogue.texts import saying
from rag_dialog.dialogue.understand.extract.extractor import PERSON, STOP, Extraction
from rag_dialog.dialogue.understand.extract.profiles import profile
from rag_dialog.dialogue.understand.extract.validation import find_elapsed, is_timed
from rag_dialog.dialogue.understand.extract.values import Extracted, ExtractorInput
from rag_dialog.dialogue.understand.message import Message


@dataclass(frozen=True)
class Understood:
    """What a message has for a flow."""

    values: dict[str, JsonValue]
    """By the items' names, without braces."""
    evidence: dict[str, str]
    """For each value, the user's words or those of the offer that they accepted."""
    intents: Sequence[Intent]
    declined: bool
    """Whether the user will not or cannot give the item that was waiting."""
    wants_person: bool
    """This and the next give way to any script or intent that matched."""
    wants_to_stop: bool
    _scripts: Sequence[Script] = field(repr=False)
    _extraction: Extraction = field(repr=False)
    _read_for: frozenset[str] = field(repr=False)


class SlotFiller:
    def __init__(self, state: State, ctx: Context, say: Callable[[str], None]) -> None:
        self._state, self._ctx, self._say = state, ctx, say
        self.confirmations, self.spent = dict(state.confirmations), state.spent
        self.acted, self.stopping, self._objected = state.acted, False, False
        self.stored: dict[str, InfoItem] = {}
        self.withdrawn: set[str] = set()
        self._known: Sequence[InfoItem] = ()
        self._refused: set[str] = set()

    def understand(
        self,
        message: Message,
        extract: Callable[..., Extraction],
        items: Sequence[InfoItem],
        intents: Sequence[Intent],
        scripts: Sequence[Script],
        waiting: InfoItem | None,
        later: Sequence[InfoItem],
    ) -> Understood:
        ctx, state = self._ctx, self._state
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
            message.act,
        )
        self._known = [*later, *items]
        if isinstance(message.choice, int):
            extraction = Extraction(Extracted(question=ctx.message))
        else:
            extraction = extract(inputs, later=later)
        extracted = extraction.extracted
        self._objected = bool(self.confirmations) and objects(inputs, extracted)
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
            _read_for=frozenset(item.name for item in items),
        )

    def note_action(self) -> None:
        self.acted = self.acted or any(not item.options for item in self.stored.values())
        self.spent = tuple(self.confirmations)

    def store(self, understood: Understood, items: Sequence[InfoItem]) -> None:
        values = understood.values
        if new := [item for item in items if item.name not in understood._read_for]:
            found = understood._extraction.later(new, list(self.stored.values()))
            values = {name: value.text for name, value in found.items()} | values
        extracted, language = understood._extraction.extracted, self._ctx.language
        for item in items:
            if unclear := extracted.unclear.get(item.name):
                self._refuse(
                    item, saying("say.unclear", unclear.what)[language].format(said=unclear.said)
                )
        if extracted.missed_correction:
            extracted.missed_correction = False  # a turn may store more than once
            self._say(saying("say.unclear", "correction")[language])
        self._refuse_elapsed(items, values)
        answering = Answering(self._state.asked, self._state.items)
        confirming, changed = [], set(self._refused)
        for item in items:
            if item.name in extracted.retracted:
                changed.add(item.name)
                del self._ctx[item.name]
            elif item.name in self._refused:
                understood.values.pop(item.name, None)
            elif item.name in values and item.name not in self.stored:
                self.stored[item.name] = item
                if answering.confirms(item, values[item.name]):
                    confirming.append(item)
                elif self._set(item, values[item.name]):
                    changed.add(item.name)
        confirmations = self.confirmations
        for name, given_for in list(confirmations.items()):
            # Asking again after the action would have it done twice, which a guess must not risk.
            doubted = self._objected and name not in self.spent
            if doubted or not changed.isdisjoint(given_for):
                if name in self._ctx:
                    self.withdrawn.add(name)
                del self._ctx[name], confirmations[name]
        self._objected = False
        if changed.isdisjoint(answering.held):  # "yes, but make it 500" confirms neither amount
            for item in confirming:
                confirmations[item.name] = tuple(n for n in self._ctx._items if n != item.name)
                self._set(item, values[item.name])
        self.spent = tuple(name for name in self.spent if name not in self.withdrawn)

    def _set(self, item: InfoItem, value: JsonValue) -> bool:
        """Whether that changed it."""
        if (new := self._ctx[item.name] != value) and item.repeat:
            spoken = spoken_options(item).get(said := _as_words(value), said)
            echo = {"item": profile(item).label, "value": spoken}
            self._say(saying("say.noted")[self._ctx.language].format(**echo))
        self._ctx[item.name] = value
        return new

    def _refuse_elapsed(self, items: Sequence[InfoItem], values: dict[str, JsonValue]) -> None:
        """Whether the day or the time came last, it is the time that is asked for again."""
        ctx, done = self._ctx, self.stored.keys() | self._refused
        given = (item for item in items if item.name in values and item.name not in done)
        if new := {item.name: values[item.name] for item in given if is_timed(profile(item))}:
            known = {item.name: profile(item) for item in (*self._known, *items)}
            asked = self._state.asked.text
            for each in find_elapsed([*known.values()], ctx._items, new, ctx.now, asked):
                value = new.get(each.item.name) or ctx[each.item.name]
                self._refuse(each.item, saying("say.elapsed")[ctx.language].format(value=value))

    def _refuse(self, item: InfoItem, reason: str) -> None:
        """The value that the user meant to replace goes too, so that the flow asks for it."""
        if item.name not in self._refused:
            self._refused.add(item.name)
            self._say(reason)
            if not (item.incremental or item.json):
                del self._ctx[item.name]


def _as_words(value: JsonValue) -> str:
    if isinstance(value, list):
        return "; ".join(map(_as_words, value))
    if isinstance(value, dict):
        return ", ".join(_as_words(field) for field in value.values() if field != "")
    return str(value)

"""Understands a message with the LLM if there is one, and else by rules."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from rag_dialog.dialogue.compose.prompts import Brief
from rag_dialog.dialogue.items.declarations import InfoItem, Intent
from rag_dialog.dialogue.understand.acts import recognise_courtesy
from rag_dialog.dialogue.understand.extract.free_text import retracted
from rag_dialog.dialogue.understand.extract.grounding import Evidence
from rag_dialog.dialogue.understand.extract.llm import Claims, ask_model
from rag_dialog.dialogue.understand.extract.meaning import Meanings
from rag_dialog.dialogue.understand.extract.records import read_form
from rag_dialog.dialogue.understand.extract.routing import Router
from rag_dialog.dialogue.understand.extract.rules import RuleExtractor
from rag_dialog.dialogue.understand.extract.utterance import gives_up, is_only_a_stance, locate
from rag_dialog.dialogue.understand.extract.validation import hold_back, note_what_was_missed
from rag_dialog.dialogue.understand.extract.values import Extracted, ExtractorInput, Value
from rag_dialog.errors import ModelError
from rag_dialog.models.chat import ChatModel
from rag_dialog.text.language import fold, plain_words
from rag_dialog.text.lexicon import cue

logger = logging.getLogger(__name__)

PERSON = Intent("wants to speak to a human agent")
STOP = Intent("wants to end this conversation now")

_PLAUSIBLE = 0.3  # these end the dialogue, so the encoder must see something of them too

Items = Sequence[InfoItem]


@dataclass
class Extraction:
    extracted: Extracted = field(default_factory=Extracted)
    judged: list[str] | None = None
    """The references' intents that the LLM found, if it was asked."""
    later: Callable[[Items, Items], dict[str, Value]] = lambda items, filled: {}
    """Reads the message for items that have come into scope since, beside those it has filled."""
    doubts: Sequence[str] = ()
    """The options or intents that the message may mean, as the user is to be asked about them."""


class Extractor:
    def __init__(self, meanings: Meanings, model: ChatModel | None) -> None:
        self._meanings, self._model = meanings, model

    def extract(
        self,
        inputs: ExtractorInput,
        brief: Brief,
        later: Sequence[InfoItem],
        references: Sequence[str],
    ) -> Extraction:
        if answer := Router(inputs, self._meanings).answer():
            # The values for the topic that is now chosen stand in the message before.
            before = replace(inputs, message=inputs.previous or inputs.message, said="", act=None)
            return Extraction(answer, later=self._by_rules(before).later)
        extraction = None
        if self._model and (inputs.items or inputs.intents or references) and not read_form(inputs):
            try:
                extraction = self._with_model(self._model, inputs, brief, later, references)
            except ModelError as error:
                logger.warning("%s The message is read without it.", error)
        extraction = extraction or self._by_rules(inputs)
        act = inputs.act
        built_in = PERSON if act and act.sure and act.kind == "person" else None
        stops = cue("stances.stops").fullmatch(plain_words(inputs.message)) or (
            inputs.items and gives_up(inputs.message)
        )
        built_in = built_in or (STOP if stops else None)
        extracted = extraction.extracted
        if not extraction.doubts:
            note_what_was_missed(inputs, extracted)
        options = (extracted.values.get(item.name) for item in inputs.items if item.options)
        texts = [fold(str(value.text)) for value in options if value]
        texts += extraction.doubts
        chosen = any(built_in != PERSON or cue("acts.person").search(text) for text in texts)
        if built_in and not (chosen or (extracted.values and extraction.judged is not None)):
            extracted.values, extracted.unclear, extracted.question = {}, {}, ""
            extracted.intents.append(built_in)
        return extraction

    def _by_rules(self, inputs: ExtractorInput) -> Extraction:
        def later(items: Items, filled: Items) -> dict[str, Value]:
            waiting = inputs.waiting if inputs.waiting in filled else None
            again = replace(inputs, items=[*items, *filled], intents=(), waiting=waiting, said="")
            return RuleExtractor(again, self._meanings).read().values

        extracted = RuleExtractor(inputs, self._meanings).read()
        doubts = Router(inputs, self._meanings).check(extracted)
        return Extraction(extracted, later=later, doubts=doubts)

    def _with_model(
        self,
        model: ChatModel,
        inputs: ExtractorInput,
        brief: Brief,
        later: Sequence[InfoItem],
        references: Sequence[str],
    ) -> Extraction:
        items = list({item.name: item for item in (*later, *inputs.items)}.values())
        intents = [*map(Intent, references), *inputs.intents]
        claims = ask_model(model, brief, replace(inputs, items=items, intents=intents))

        def check(items: Sequence[InfoItem], within: ExtractorInput) -> Extracted:
            named = {item.name: item for item in items}
            own = [
                c._replace(item=named[c.item.name]) for c in claims.values if c.item.name in named
            ]
            speaker = brief.scene.user_role
            within = replace(within, items=items)
            evidence = Evidence(within, self._meanings, speaker)
            found = Extracted(values := evidence.values(own), evidence.doubts(own, values))
            hold_back(within, found)
            return found

        extracted, plain = check(inputs.items, inputs), RuleExtractor(inputs, self._meanings)
        self._add_the_rest(extracted, claims, inputs)
        # A small model overlooks even a bare "Monday" to "which day?".
        if (
            inputs.waiting
            and not (extracted.values or extracted.intents)
            and plain.read_plain_answer()
        ):
            hold_back(inputs, extracted := plain.extracted)
        if not (extracted.values or extracted.unclear or extracted.intents):
            extracted.retracted = retracted(inputs)
        judged = [each.text for each in extracted.intents if each.text in references]
        own = (*inputs.intents, PERSON, STOP)
        extracted.intents = [each for each in dict.fromkeys(extracted.intents) if each in own]
        return Extraction(
            extracted, judged, lambda items, _: check(items, replace(inputs, waiting=None)).values
        )

    def _add_the_rest(self, extracted: Extracted, claims: Claims, inputs: ExtractorInput) -> None:
        user, message = inputs.user, inputs.message
        quoted = [intent for intent, quote in claims.intents if locate(quote, user.text)]
        answers = inputs.waiting and is_only_a_stance(message)
        extracted.intents = [] if answers and extracted.values else quoted
        built_in = {"human": PERSON, "stop": STOP}.get(claims.act)
        if built_in and not extracted.values and self._hints_at(built_in, inputs):
            extracted.intents.append(built_in)
        answered = (
            inputs.waiting is None or inputs.waiting.name in extracted.values | extracted.unclear
        )
        extracted.declined = not answered and claims.act == "decline"
        if not claims.question or recognise_courtesy(message) or is_only_a_stance(message):
            return
        span = locate(claims.question, user.text)
        clauses = [c for c in user.clauses if (span.overlaps(c) if span else user.asks(c))]
        taken = [value.span for value in extracted.values.values() if value.span]
        free = [clause for clause in clauses if not any(map(clause.overlaps, taken))]
        if free:
            extracted.question = message[free[0].start : free[-1].end].strip(" ,，")
        elif any(map(user.asks, clauses)):  # it chose an option by asking
            extracted.remark = message

    def _hints_at(self, intent: Intent, inputs: ExtractorInput) -> bool:
        if is_only_a_stance(inputs.message) or recognise_courtesy(inputs.message):
            return False
        if intent == PERSON and inputs.act and inputs.act.kind == "stay":
            return False
        return bool(self._meanings.intents(inputs.user, [intent.text])[0] >= _PLAUSIBLE)

"""Checks the choice among options and intents that are actions, and asks where it is in doubt."""

from collections.abc import Mapping, Sequence

from rag_dialog.dialogue.items.declarations import InfoItem
from rag_dialog.dialogue.references.wording import as_offered, spoken_options, which_of
from rag_dialog.dialogue.understand.choices import understand_choice
from rag_dialog.dialogue.understand.extract.actions import START, Request, read_request
from rag_dialog.dialogue.understand.extract.meaning import Meanings, is_about_asking
from rag_dialog.dialogue.understand.extract.utterance import is_only_a_stance
from rag_dialog.dialogue.understand.extract.values import Extracted, ExtractorInput, Value
from rag_dialog.text.language import LANGUAGES, fold, plain_words
from rag_dialog.text.lexicon import cue
from rag_dialog.text.negation import is_negative
from rag_dialog.text.terms import words

_SAME_THING, _LEAD = 0.65, 0.1
_MOST_OPTIONS = 60  # a longer list names things, and no actions
_MOST_OFFERED, _MOST_OBJECTS = 5, 4

Options = Mapping[str, Request]


class Router:
    """One message being checked."""

    def __init__(self, inputs: ExtractorInput, meanings: Meanings) -> None:
        self._inputs, self._meanings = inputs, meanings
        self._said = read_request(inputs.message)

    def check(self, extracted: Extracted) -> list[str]:
        """Mends what was extracted, and gives the wordings to ask about, if any."""
        inputs = self._inputs
        if inputs.user.stance == "wait":
            extracted.intents += [each for each in inputs.intents if self._asks_to_wait(each.text)]
            return []
        doubts: list[str] = []
        for item in inputs.items:
            if 1 < len(item.options) <= _MOST_OPTIONS:
                doubts = self._check_item(item, extracted) or doubts
        for intent in list(extracted.intents):
            own = read_request(as_offered(intent.text))
            if own.actions & self._said.actions and self._is_another_thing(own):
                extracted.intents.remove(intent)
                doubts = doubts or [as_offered(intent.text)]
        if inputs.waiting and inputs.waiting.name in extracted.values:
            return []
        if doubts:
            extracted.question = extracted.remark = ""
        return doubts if len(doubts) <= _MOST_OFFERED else []

    def answer(self) -> Extracted | None:
        """What the message says to "do you mean …?", if that was asked and it says no more."""
        inputs, asked = self._inputs, self._inputs.said
        items = [each for each in inputs.items if len(each.options) <= _MOST_OPTIONS]
        choices = {as_offered(each.text): Extracted(intents=[each]) for each in inputs.intents} | {
            wording: Extracted({item.name: Value(option, inputs.message)})
            for item in items
            for option, wording in spoken_options(item).items()
        }
        last = asked.rpartition("\n")[2]
        offered = sorted(
            (e for e in choices if f"“{e}”" in last), key=lambda e: last.find(f"“{e}”")
        )
        if not (offered and any(last == which_of(offered, each) for each in LANGUAGES)):
            return None
        place = understand_choice(inputs.message, offered)
        if is_only_a_stance(inputs.message) or place == "neither":
            agrees = inputs.user.stance == "yes" and len(offered) == 1
            return choices[offered[0]] if agrees else Extracted()
        options = {each: read_request(each) for each in offered}
        if self._said.actions:
            fitting, sure = self._by_action(options)
            return choices[fitting[0]] if sure else None
        named = self._named(options) if place is None else [offered[place]]
        plain = not (is_negative(inputs.user.text) or inputs.user.has_question())
        picked = place is not None or (plain and len(offered) > 1)
        return choices[named[0]] if picked and len(named) == 1 else None

    def _asks_to_wait(self, intent: str) -> bool:
        held = cue("intents.holds").search(self._inputs.user.text)
        return bool(
            held and cue("intents.waits").search(fold(intent)) and not is_about_asking(intent)
        )

    def _check_item(self, item: InfoItem, extracted: Extracted) -> list[str]:
        inputs, wordings = self._inputs, spoken_options(item)
        options = {name: read_request(wording) for name, wording in wordings.items()}
        value = extracted.values.get(item.name)
        chosen = str(value.text) if value else ""
        if not self._needs_a_check(item, options, chosen, extracted):
            return []
        fitting, sure = (
            self._by_action(options) if self._said.actions else self._by_thing(options, chosen)
        )
        if not fitting and chosen and not options[chosen].actions & self._said.refused:
            fitting, sure = [chosen], False
        extracted.values.pop(item.name, None)
        if fitting:
            extracted.unclear.pop(item.name, None)
        if item is not inputs.waiting:
            named = any(self._naming(options[each]) for each in fitting)
            held = inputs.values.get(item.name) in fitting  # "book it" stays in its topic
            if held or not (named or (chosen and not extracted.values)):
                return []
            sure = sure and named
            if fitting:
                self._release(extracted)
        if not sure:
            return [wordings[each] for each in fitting]
        kept = value if value and fitting[0] == chosen else Value(fitting[0], inputs.message)
        extracted.values[item.name], extracted.remark = kept, ""
        return []

    def _needs_a_check(
        self, item: InfoItem, options: Options, chosen: str, extracted: Extracted
    ) -> bool:
        inputs, said = self._inputs, self._said
        polar = any(is_negative(fold(each)) or is_only_a_stance(each) for each in options)
        if (polar and len(options) == 2) or not any(each.actions for each in options.values()):
            return False
        if not chosen:
            plain = not (extracted.intents or item.explicit or inputs.user.has_question())
            return plain and bool(said.actions or item is inputs.waiting)
        if chosen not in options or not options[chosen].actions or is_about_asking(chosen):
            return False
        # A yes, "the second one" and a button's text choose without naming an action.
        picked = not said.actions and (
            inputs.user.stance or cue("acts.ordinal").search(inputs.user.text) or not said.things
        )
        return not (picked or plain_words(inputs.message) == plain_words(chosen))

    def _by_action(self, options: Options) -> tuple[list[str], bool]:
        """The options that the message may mean, and whether it surely means the first."""
        acting = {e: own for e, own in options.items() if own.actions & self._said.actions}
        named = self._named(options)
        if both := [each for each in named if each in acting]:
            return both, len(both) == 1 and not self._is_another_thing(options[both[0]])
        if general := [each for each, own in acting.items() if not own.things]:
            return general, len(general) == 1
        if named:  # the action is one option's, and the thing another's
            plain = [each for each in named if not options[each].actions]
            return plain or [*acting, *named], len(plain) == 1
        return list(acting), len(acting) == 1 and not self._is_another_thing(*acting.values())

    def _by_thing(self, options: Options, chosen: str) -> tuple[list[str], bool]:
        """To want a thing is to want to get it, and never to cancel it."""
        named, text = self._named(options), self._inputs.user.text
        if chosen and chosen not in named and not any(map(self._naming, options.values())):
            named = [e for e in options if options[e].things == options[chosen].things]
        named = [each for each in named if not options[each].actions & self._said.refused]
        starting = [each for each in named if options[each].actions == {START}]
        wished = cue("actions.wish").search(text) and not is_negative(text)
        if chosen and chosen in named and len(named) == 1:
            return named, bool(starting or self._naming(options[chosen]) or not self._said.things)
        return (starting, True) if wished and len(starting) == 1 else (named, False)

    def _named(self, options: Options) -> list[str]:
        """Those whose things it names best: in their own words, or else in others."""
        counts = {name: self._naming(own) for name, own in options.items()}
        if most := max(counts.values()):
            return [name for name, count in counts.items() if count == most]
        near = {
            name: self._nearness(self._said.objects, own.objects) for name, own in options.items()
        }
        least = max(_SAME_THING, max(near.values()) - _LEAD)
        return [name for name, score in near.items() if score >= least]

    def _naming(self, option: Request) -> int:
        return sum((word in self._said.things) + self._said.names(word) for word in option.things)

    def _is_another_thing(self, option: Request) -> bool:
        """ "A train ticket" is not "a flight ticket", while "a ticket" and "a plane ticket" are."""
        said = self._said
        mine = [e for e in said.objects if not any(own == e or e in own for own in option.objects)]
        mine = [each for each in mine if option.things.isdisjoint(words(each))]
        telling = option.objects[:-1] or option.objects
        its = [each for each in telling if said.things.isdisjoint(words(each))]
        return bool(mine and its) and self._nearness(mine, its) < _SAME_THING

    def _nearness(self, mine: Sequence[str], its: Sequence[str]) -> float:
        """Chinese words with one head, as 机票 and 车票, are different kinds of a thing."""
        pairs = [(a, b) for a in mine[:_MOST_OBJECTS] for b in its if a.isascii() or a[-1] != b[-1]]
        return max((self._meanings.nearness(a, b) for a, b in pairs), default=0)

    def _release(self, extracted: Extracted) -> None:
        """A request for another topic is no answer to a question for free text."""
        waiting = self._inputs.waiting
        value = waiting and not waiting.options and extracted.values.get(waiting.name)
        if waiting and value and read_request(value.evidence).actions:
            del extracted.values[waiting.name]

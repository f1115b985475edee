"""Works out which option a yes or a no chooses. That depends on the question as well.

To "Is that right?" a yes is "approves the proof", and to "Anything to change?" it is "wants to
edit the proof".
"""

from collections.abc import Sequence
from typing import Literal

from rag_dialog.dialogue.understand.acts import recognise_courtesy
from rag_dialog.dialogue.understand.extract.profiles import Options
from rag_dialog.dialogue.understand.extract.utterance import (
    Utterance,
    clause_stance,
    stems,
    without_yes,
)
from rag_dialog.dialogue.understand.extract.values import ExtractorInput
from rag_dialog.text.language import fold, plain_words
from rag_dialog.text.lexicon import cue, word_set
from rag_dialog.text.negation import find_negations, is_negative
from rag_dialog.text.terms import terms, words

Pole = Literal["yes", "no"]


class Question:
    """The clause in which the bot asks, apart from what it reads back and any "if not, ..."."""

    def __init__(self, bot: Utterance) -> None:
        stated = [e for e in bot.sentences if not cue("polarity.aside").match(e.value)]
        asking = [e for e in bot.sentences if "?" in e.value]
        polling = [e for e in stated if cue("asking.polls").search(e.value)]
        sentence = (asking or polling or stated or bot.sentences)[-1]
        clauses = [each.value for each in bot.clauses if each.overlaps(sentence)] or [""]
        aside = next(
            (i for i, e in enumerate(clauses) if i and cue("polarity.aside").match(e)), None
        )
        clauses = clauses[:aside]
        polled = [each for each in clauses if cue("asking.polls").search(each)]
        self.said, self.sentence = bot.text[: sentence.start], "".join(clauses)
        self.clause = cue("polarity.how_to_answer").sub("", (polled or clauses)[-1])
        wh = cue("questions.wh").search(self.clause)
        closed = cue("polarity.closed").search(self.clause)
        either = cue("asking.choice").search(self.clause)
        self.open = bool(
            (wh and not closed) or either or cue("polarity.invites").search(self.clause)
        )
        """Whether it takes more than a yes or a no."""


def chosen(options: Options, inputs: ExtractorInput, pole: Pole, guess: bool = True) -> str | None:
    """By the message, which amounts to this `pole`."""
    question = Question(inputs.bot)
    said = plain_words(inputs.message)
    if not options.bare and pole == "yes" and cue("polarity.all_right").search(said):
        # "That's right" approves, though the bot asked for faults or offered both.
        sides = _sides(options.all)
        if sides and (question.open or _faults(question.clause)):
            return sides.get("yes")
    return poles(options, question, guess).get(pole)


def poles(options: Options, question: Question, guess: bool = True) -> dict[str, str]:
    """Without `guess`, only what the question's own words bear out."""
    if options.bare:
        return options.poles
    sure = [each for each in options.all if clause_stance(each) != "decline"]
    clause, sides = question.clause, _sides(sure)
    if question.open or find_negations(cue("polarity.faultless").sub("", clause)):
        return {}
    affirmed = [each for each in sure if not find_negations(fold(each))]
    cancels = [each for each in affirmed if cue("polarity.withdraws").search(fold(each))]
    if cancels and cue("polarity.withdraws").search(question.sentence):
        return _pair(cancels, sure)
    if sides and _faults(clause):
        return {{"yes": "no", "no": "yes"}[pole]: option for pole, option in sides.items()}
    assents = [each for each in affirmed if cue("polarity.assents").search(fold(each))]
    if guess and len(assents) == 1 and assents == cancels:  # "confirms the cancellation"
        return _pair(assents, sure)
    asked = {*words(clause), *stems(word_set("polarity.padding"))}
    echoed = [each for each in affirmed if words(each) and set(words(each)) <= asked]
    if len(echoed) == 1:  # "Are you a member?"
        return _pair(echoed, sure)
    if cancels and cue("polarity.withdraws").search(question.said):
        return options.poles if guess else {}  # "Sure?" may be about the cancelling or not
    if sides and _praises(clause):
        return sides
    if not guess:
        return {}
    approval = fold(sides.get("yes", ""))
    outright = _praises(approval) or cue("polarity.assents").search(f"{approval} {clause}")
    echoes = not asked.isdisjoint(set(words(approval)) - stems(word_set("polarity.padding")))
    proposes = cue("confirmations.asks").search(clause)
    if approval and proposes and (outright or echoes) and not (options.poles and cancels):
        return sides
    # To "Is he bleeding?", a yes does not mean "he is fine".
    return options.poles or (sides if outright and (echoes or "?" not in clause) else {})


def objection(options: Options) -> str | None:
    """The option that says that not everything is right."""
    return _sides(options.all).get("no") or options.poles.get("no")


def is_premature(options: Options, value: str, user: Utterance) -> bool:
    """ "Do not confirm yet" names the approval, and to an encoder it is much like it."""
    held_off = cue("polarity.holds_off").search(user.text)
    return bool(held_off and value in options.all and objection(options) and approves(value))


def approves(option: str) -> bool:
    return _leaning(option) == "yes"


def yes_or_no(inputs: ExtractorInput, rest: str) -> Pole | None:
    """It may book something, so a doubt is no answer. `rest` is the message less its values."""
    said, question, stance = plain_words(inputs.message), Question(inputs.bot), inputs.user.stance
    if stance == "no":
        well = cue("stances.all_is_well").search(said)
        return None if well and not _faults(question.clause) else "no"
    if inputs.after_answer and cue("stances.acknowledges").match(said) and recognise_courtesy(said):
        return None  # "OK, thanks" is for the answer
    first, *others = (Utterance(each.value) for each in Utterance(rest).sentences)
    # "Yes. Where is it?" is a yes and a question, while "right, where is it?" is only a question.
    if first.has_question():
        return None
    more = without_yes(" ".join(each.text for each in (first, *others) if not each.has_question()))
    more, urges = cue("stances.urges").subn(" ", cue("polarity.faultless").sub(" ", more))
    own, asked = set(terms(more)), set(terms(inputs.question))
    if is_negative(more) or cue("stances.condition").search(more):
        return None
    if stance == "yes" and _faults(question.clause):  # "yes, the date"
        return "yes"
    if not own <= asked | stems(word_set("stances.agreeing")):
        return None
    echoes = words(more) and own & asked and not is_negative(inputs.question)  # "book it", 挂吧
    presses = urges and cue("confirmations.asks").search(question.clause)
    return "yes" if stance == "yes" or ((echoes or presses) and not stance) else None


def _sides(options: Sequence[str]) -> dict[str, str]:
    """The option that approves under "yes", and the one that objects under "no"."""
    leanings = {each: _leaning(each) for each in options}
    found: dict[str, str] = {}
    for pole, opposite in (("yes", "no"), ("no", "yes")):
        own = [each for each in options if leanings[each] == pole]
        if not own and opposite in leanings.values():
            own = [each for each in options if leanings[each] is None]
        if len(own) == 1:
            found[pole] = own[0]
    return found


def _leaning(option: str) -> Pole | None:
    text = fold(option)
    if cue("polarity.faultless").search(text) and not find_negations(
        cue("polarity.faultless").sub("", text)
    ):
        return "yes"
    negated = bool(find_negations(text))
    if _faults(text) or cue("polarity.withdraws").search(text):
        return "yes" if negated and not _praises(text) else "no"
    if _praises(text) or cue("polarity.assents").search(text):
        return "no" if negated else "yes"
    return None


def _pair(meant: Sequence[str], options: Sequence[str]) -> dict[str, str]:
    others = [each for each in options if each not in meant]
    return {pole: own[0] for pole, own in (("yes", meant), ("no", others)) if len(own) == 1}


def _faults(text: str) -> bool:
    return bool(cue("polarity.faults").search(cue("polarity.faultless").sub("", text)))


def _praises(text: str) -> bool:
    return bool(cue("polarity.praises").search(text) or cue("polarity.faultless").search(text))

"""Recognises a message that steers the conversation or is polite, and asks nothing new."""

from functools import cache
from importlib.resources import files
from typing import Literal, NamedTuple, get_args

from rag_dialog.classify.classifier import Classifier
from rag_dialog.models.encoder import Encoder
from rag_dialog.models.scales import Scale
from rag_dialog.text.clauses import split_clauses
from rag_dialog.text.language import (
    LANGUAGES,
    Language,
    count_words,
    detect_language,
    normalize,
    plain_words,
)
from rag_dialog.text.lexicon import cue, word_set
from rag_dialog.text.numbers import read_number
from rag_dialog.text.terms import terms, words

Courtesy = Literal["thanks", "goodbye", "greeting", "acknowledgement"]


Kind = Literal["person", "stay", "restart", "wrong", "repeat", "next"] | Courtesy
"""To "stay" is to decline a person."""

COURTESIES: tuple[Courtesy, ...] = get_args(Courtesy)
_KINDS: tuple[Kind, ...] = tuple(kind for some in get_args(Kind) for kind in get_args(some))
_WISHES: tuple[Kind, ...] = "person", "stay"

_LEAST, _SURE = 0.6, 0.8
_LONGEST = 20  # words
_LONGEST_LEAD = 8


def recognise_courtesy(text: str) -> Courtesy | None:
    """None if it says anything more, as in "thanks, and for how long?". Thanks outrank the rest."""
    rest, found = plain_words(text), list[Courtesy]()
    kinds: dict[Courtesy, str] = {
        "thanks": "courtesy.thanks",
        "goodbye": "courtesy.goodbye",
        "greeting": "courtesy.greeting",
        "acknowledgement": "courtesy.acknowledgement",
    }
    asks = "?" in normalize(text) or cue("courtesy.asking").match(rest)  # "is that OK"
    for kind, name in kinds.items():
        rest, count = cue(name).subn(" ", rest)
        found += [kind] * count
    if not found or cue("courtesy.filler").sub("", rest).strip():
        return None
    return None if asks and found[0] != "greeting" else found[0]


class Act(NamedTuple):
    kind: Kind | Literal["example"]
    score: float = 1.0
    step: int | None = None
    """The number of the step that is asked for."""
    rest: str = ""
    """What follows a restart or a rejection: "no, not that, I meant the pool"."""

    @property
    def sure(self) -> bool:
        return self.score >= _SURE


class ActReader:
    def __init__(self, encoder: Encoder, scale: Scale) -> None:
        self._classifier = cache(
            lambda language: Classifier(_KINDS, _examples(language), [encoder], scale)
        )

    def warm_up(self) -> None:
        for language in LANGUAGES:
            self._classifier(language)

    def read(self, text: str, under_way: bool) -> Act | None:
        """Only a conversation that is `under_way` has something to take back."""
        if courtesy := recognise_courtesy(text):
            return Act(courtesy)
        if step := _step(plain_words(text)):
            return Act("next", step=step)
        if under_way and _asks_only_for_an_example(text):
            return Act("example")
        clauses = split_clauses(text)
        if clauses[1:] and recognise_courtesy(clauses[0]) == "acknowledgement":
            del clauses[0]  # the "no" of "no, an agent" negates nothing after it
        for count in range(min(len(clauses) - 1, _LONGEST_LEAD) * under_way, 0, -1):
            lead, rest = "".join(clauses[:count]), "".join(clauses[count:]).strip()
            act = count_words(lead) <= _LONGEST_LEAD and self._classify(lead)
            if act and act.sure and act.kind in ("restart", "wrong") and not self._classify(rest):
                return act._replace(rest=rest)
        return self._classify("".join(clauses).strip())

    def _classify(self, text: str) -> Act | None:
        if count_words(text) > _LONGEST:
            return None
        found = self._classifier(detect_language(text)).scores(text).tolist()
        scores = dict(zip(_KINDS, found, strict=True))
        # Wanting a person and declining one share nearly all their words, and so their evidence.
        wish = max(_WISHES, key=scores.__getitem__)
        scores[wish] = sum(scores[each] for each in _WISHES)
        scores.pop(next(each for each in _WISHES if each != wish))
        kind = max(scores, key=scores.__getitem__)
        return Act(kind, scores[kind]) if scores[kind] >= _LEAST else None


def _step(text: str) -> int | None:
    if not (found := cue("acts.step").search(text)):
        return None
    rest = f"{text[: found.start()]} {text[found.end() :]}"
    number = read_number(next(filter(None, found.groups())))
    if not set(words(rest)) <= word_set("acts.step_words") or not number >= 1:
        return None
    return int(number) + bool(cue("acts.after_step").search(rest))


def _asks_only_for_an_example(text: str) -> bool:
    rest, asked = cue("examples.asked").subn(" ", plain_words(text))
    return bool(asked) and not terms(cue("examples.padding").sub(" ", rest))


def _examples(language: Language) -> list[tuple[str, str | None]]:
    """Those with no label are look-alikes, which are for the documents."""
    lines = files(__package__).joinpath("acts.tsv").read_text("utf-8").splitlines()
    rows = (line.split("\t") for line in lines)
    own = ((label, text) for label, text in rows if detect_language(text, language) == language)
    return [(text, label if label in _KINDS else None) for label, text in own]

"""The phrases that each language's matcher is fitted on."""

import re
from collections.abc import Iterator

from rag_dialog.classify.classifier import Labelled
from rag_dialog.classify.features import NEGATION
from rag_dialog.dialogue.understand.paraphrases import everyday_phrases
from rag_dialog.dialogue.urgent.routes import Urgent
from rag_dialog.text.language import Language, detect_language, normalize

_ENOUGH = 10  # examples of a route in a language; with fewer, the other language's are used too
_VARIED = 20  # examples of each route

_REAL: dict[Language, tuple[str, ...]] = {
    "en": ("I think {}", "help, {} right now", "{}, what should I do?"),
    "zh": ("好像{}", "救命，现在{}", "{}，该怎么办？"),
}
_UNREAL: dict[Language, tuple[str, ...]] = {
    "en": (
        "what should I do if {}?",
        "what if {}",
        "years ago {}",
        "{} earlier but it is fine now",
    ),
    "zh": ("如果{}，该怎么办？", "万一{}呢", "几年前{}", "刚才{}，现在已经没事了"),
}
_AUXILIARY = re.compile(r"\b(?:is|are|am|was|were|has|have|can|im|hes|shes|its|theres|i|we)\b")
_AFFIRMED = {"cant": "can", "cannot": "can", "wont": "will", "nobody": "everybody"}


def labelled_phrases(urgent: Urgent, language: Language) -> tuple[Labelled, bool]:
    """The phrases, and whether the owner gave so few look-alikes that some had to be made."""

    def own(phrases: tuple[str, ...]) -> list[str]:
        return [phrase for phrase in phrases if detect_language(phrase) == language]

    examples = {
        name: some if len(some := own(route.examples)) >= _ENOUGH else list(route.examples)
        for name, route in urgent.routes.items()
    }
    harmless = own(urgent.harmless)
    if few := 2 * len(harmless) < sum(map(len, examples.values())):
        harmless = [*urgent.harmless, *everyday_phrases(language)]
        for phrases in examples.values():
            for phrase in phrases[:_VARIED]:
                spoken, text = detect_language(phrase), normalize(phrase).rstrip(".!?。 ")
                phrases.extend(each.format(text) for each in _REAL[spoken])
                harmless += [each.format(text) for each in _UNREAL[spoken]]
                harmless += _opposites(text, spoken)
    labelled = [(phrase, name) for name, phrases in examples.items() for phrase in phrases]
    taken = {normalize(phrase) for phrase, _ in labelled}
    return [*labelled, *((each, None) for each in harmless if normalize(each) not in taken)], few


def _opposites(text: str, language: Language) -> Iterator[str]:
    """The same words with their polarity turned round. They need not be good grammar."""
    negation = rf"\b(?:{NEGATION.pattern})\b" if language == "en" else "没有|[不没]"
    if re.search(negation, text):
        yield re.sub(negation, _affirm, text)
    elif language == "zh":
        yield text.replace("有", "没有", 1) if "有" in text else f"没有{text.rstrip('了')}"
        yield f"不是{text}"
    elif _AUXILIARY.search(text):
        yield _AUXILIARY.sub(r"\g<0> not", text, count=1)
        yield re.sub(r"^.*?\b(?:an?|is|are) ", "no ", text)
    else:
        yield from (f"not {text}", f"no {text}")


def _affirm(match: re.Match[str]) -> str:
    word = match[0]
    plain = word.removesuffix("nt") if word.endswith("nt") else "有" * word.startswith("没")
    return _AFFIRMED.get(word, plain)

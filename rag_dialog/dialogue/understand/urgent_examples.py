"""The phrases that each language's matcher is fitted on."""

from rag_dialog.classify.classifier import Labelled
from rag_dialog.classify.examples import everyday_phrases
from rag_dialog.dialogue.routes import Urgent
from rag_dialog.text.language import Language, detect_language, normalize
from rag_dialog.text.lexicon import entries
from rag_dialog.text.negation import opposites

_ENOUGH = 10  # examples of a route in a language; with fewer, the other language's are used too
_VARIED = 20  # examples of each route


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
                phrases.extend(each.format(text) for each in entries()["urgent.real"][spoken])
                harmless += [each.format(text) for each in entries()["urgent.unreal"][spoken]]
                harmless += opposites(text, spoken)
    labelled = [(phrase, name) for name, phrases in examples.items() for phrase in phrases]
    taken = {normalize(phrase) for phrase, _ in labelled}
    return [*labelled, *((each, None) for each in harmless if normalize(each) not in taken)], few

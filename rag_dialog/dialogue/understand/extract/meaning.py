"""Matches a message to intents and to options by what it means, with the encoder."""

import re
from collections.abc import Mapping, Sequence, Set
from functools import cache, lru_cache

import numpy as np

from rag_dialog.classify.classifier import Classifier
from rag_dialog.classify.ridge import LOOSE
from rag_dialog.dialogue.references.wording import as_said, in_words
from rag_dialog.dialogue.understand.extract.actions import read_request
from rag_dialog.dialogue.understand.extract.profiles import Profile
from rag_dialog.dialogue.understand.extract.utterance import Utterance, gives_up
from rag_dialog.models.backend import Floats
from rag_dialog.models.encoder import Encoder
from rag_dialog.models.scales import Scale
from rag_dialog.text.language import fold
from rag_dialog.text.lexicon import alternatives, cue, word_set
from rag_dialog.text.negation import find_negations, is_negative, is_refused
from rag_dialog.text.spans import blank
from rag_dialog.text.terms import find_worded, tag_chinese, terms, words

LEAST_FOR_AN_INTENT = 0.54
LEAST_ASKED, LEAD_ASKED = 0.42, 0.13
LEAST_UNASKED, LEAD_UNASKED = 0.58, 0.15

_OVERLAP_WEIGHT = 0.15
_NOT_A_QUESTION = 0.25
_CHINESE_EXCESS = 0.1  # short Chinese texts all lie closer together
_PLAINLY = 0.8
_LEAST_WITHOUT_THE_WORD, _LEAST_OTHER_WORDS = 0.25, 3
_MOST_PHRASES = 12
_CACHED_SETS = 256


class Meanings:
    def __init__(self, encoder: Encoder, scale: Scale) -> None:
        self._encoder, self._scale = encoder, scale
        self._vectors = lru_cache(_CACHED_SETS)(self._embed)
        self.classifier = cache(self._classifier)

    def scores(self, said: str, texts: Sequence[str]) -> Floats:
        """How near it is to each of these intents or options: about 1 if it is the same."""
        wordings = [_wordings(text) for text in texts]
        flat = tuple(each for own in wordings for each in own)
        cosines, negative, own = (
            self._cosines(said, flat),
            is_negative(fold(said)),
            set(words(said)),
        )
        for place, (other, its) in enumerate(map(_features, flat)):
            if shared := len(own & its):
                # To an encoder, "I want to hire one" is much like "does not want to hire".
                overlap = _OVERLAP_WEIGHT * shared / len(own | its)
                cosines[place] = cosines[place] + overlap if other == negative else 0
        starts = np.cumsum([0, *map(len, wordings)])[:-1]
        return np.asarray(np.maximum.reduceat(cosines, starts))

    def intents(self, said: Utterance, texts: Sequence[str]) -> Floats:
        """As `scores`, on one scale for both languages. "I need a taxi" asks nothing about one."""
        scores = self.scores(said.text.strip(), texts)
        asks = said.has_question()
        for place, text in enumerate(texts):
            if is_about_asking(text):
                scores[place] -= 0 if asks else _NOT_A_QUESTION
            elif is_a_withdrawal(text):
                meant = not asks and _withdraws(said.text, text)
                scores[place] = max(scores[place], _PLAINLY * gives_up(said.text)) if meant else 0
            opposed = read_request(said.text).opposes(read_request(in_words(text)))
            likely = scores[place] >= LEAST_FOR_AN_INTENT
            if opposed or (likely and self._rests_on_a_word(said, text)):
                scores[place] = 0
        return scores - _CHINESE_EXCESS * (not said.text.isascii())

    def nearness(self, word: str, other: str) -> float:
        """How nearly two words name the same thing."""
        chinese = not (word.isascii() or other.isascii())
        return float(self._cosines(word, (other,))[0]) - _CHINESE_EXCESS * chinese

    def _rests_on_a_word(self, said: Utterance, intent: str) -> bool:
        """Whether they share one word, and the rest of the message is about something else."""
        own, its = set(words(said.text)), set(words(as_said(intent)))
        same_action = read_request(said.text).actions & read_request(in_words(intent)).actions
        if len(shared := own & its) != 1 or same_action or is_a_withdrawal(intent):
            return False
        if cue("intents.subordinate").match(said.text) and len(said.clauses) == 1:
            return True
        inquires = said.has_question() and cue("questions.wh").search(said.text)
        if inquires and not is_about_asking(intent):
            return True
        if len(own - shared) < _LEAST_OTHER_WORDS:
            return False
        rest = blank(said.text, [e for e in find_worded(said.text) if e.value in shared])
        return float(self.scores(" ".join(rest.split()), [intent])[0]) < _LEAST_WITHOUT_THE_WORD

    def option(
        self, item: Profile, clause: str, asked: bool, common: Set[str]
    ) -> tuple[str, float] | None:
        """The option that a clause means, if one leads the others and the item's own name.

        `common` words only name items, as "a doctor" may, and so mean no option.
        """
        options = item.item.options
        names = list(item.options.all)
        described = (
            [options[each] or each for each in names] if isinstance(options, Mapping) else []
        )
        lenient = asked or item.item.implicit
        least, lead = (LEAST_ASKED, LEAD_ASKED) if lenient else (LEAST_UNASKED, LEAD_UNASKED)
        found: dict[str, float] = {}
        phrases = (
            [clause] if item.options.prose else _phrases(_modifiers(clause, names), common, lenient)
        )
        for phrase in phrases:
            scores = self.scores(phrase, [*names, item.label])
            if described:
                scores[:-1] = np.maximum(scores[:-1], self.scores(phrase, described))
            if item.options.prose:  # "the wish" is no rival to "wants a room"
                scores[-1] = 0
            second, best = np.argsort(scores)[-2:]
            if best < len(names) and scores[best] >= max(least, scores[second] + lead):
                found[names[best]] = max(found.get(names[best], 0), float(scores[best]))
        meant = [
            e for e in found.items() if asked or fold(e[0]) not in word_set("options.catch_all")
        ]
        return max(meant, key=lambda pair: pair[1], default=None)

    def _classifier(self, examples: tuple[tuple[str, str], ...], english: bool) -> Classifier:
        """Its scores are in the labels' alphabetical order."""
        encoders = [each for each in (self._encoder, english and self._encoder.english) if each]
        labels = sorted({label for _, label in examples})
        return Classifier(labels, examples, encoders, self._scale, LOOSE)

    def _cosines(self, said: str, texts: tuple[str, ...]) -> Floats:
        cosines = self._scale(self._vectors(texts, False) @ self._encoder.embed_recent(said))
        english = np.array([text.isascii() for text in texts])
        if said.isascii() and english.any() and self._encoder.english:
            second = self._vectors(texts, True) @ self._encoder.english.embed_recent(said)
            return np.where(english, (cosines + second) / 2, cosines)
        return cosines

    def _embed(self, texts: tuple[str, ...], english: bool) -> Floats:
        encoder = (english and self._encoder.english) or self._encoder
        return np.stack([encoder.embed_recent(text) for text in texts])


def _modifiers(clause: str, options: Sequence[str]) -> str:
    """Without an option's head noun, or "the heart clinic" would be nearest to "Eye clinic"."""
    heads = {each.lower().split()[-1] for each in options if " " in each}
    own = heads - {each.lower() for each in options}
    return re.sub(r"(?<=[a-z] )[a-z]+", lambda word: word[0] * (word[0] not in own), clause)


def is_a_withdrawal(intent: str) -> bool:
    text = fold(intent)
    return bool(cue("intents.withdraws").search(text) or _negated(text, "intents.unwanted"))


def is_about_asking(text: str) -> bool:
    return bool(cue("intents.about_asking").search(fold(text)))


def _withdraws(said: str, intent: str) -> bool:
    """To an encoder, "book it" and "don't cancel" are much like "cancel the booking"."""
    if any(is_refused(said, found.start()) for found in cue("intents.cancel").finditer(said)):
        return False
    own = any(found[1] in fold(intent) for found in _negated(said, "intents.negated_verb"))
    named = cue("intents.withdraws").search(said) or _negated(said, "intents.given_up")
    return bool(own or named or gives_up(said))


def _negated(text: str, name: str) -> list[re.Match[str]]:
    """Where a cue follows a negation."""
    return [found for each in find_negations(text) if (found := cue(name).match(text, each.end))]


@lru_cache(8192)
def _wordings(text: str) -> tuple[str, ...]:
    text = text.strip()
    speaker = [
        found.end() for e in alternatives("intents.speaker") if (found := e.match(fold(text)))
    ]
    plain = text[max(speaker, default=0) :] or text
    parts = [part.strip() for part in cue("intents.or").split(plain) if part.strip()]
    return tuple(dict.fromkeys([plain, *map(as_said, [plain, *parts])]))


@lru_cache(8192)
def _features(text: str) -> tuple[bool, frozenset[str]]:
    return is_negative(fold(text)), frozenset(words(text))


def _phrases(clause: str, common: Set[str], lenient: bool) -> list[str]:
    """Its words and pairs of words. Unless `lenient`, Chinese ones must name something."""
    if clause.isascii():
        tokens, space = re.findall(r"[a-z][a-z']{1,30}", clause), " "
    else:
        tagged = [(word, tag) for word, tag in tag_chinese(clause) if word.isalpha()]
        tokens = [
            word
            for word, tag in tagged
            if lenient or tag == "n" or cue("options.seeks").match(word)
        ]
        space = ""
    tokens = [token for token in tokens if terms(token)]
    phrases = [space.join(tokens[i : i + n]) for i in range(len(tokens)) for n in (1, 2)]
    telling = (each for each in phrases if not set(words(each)) <= common)
    return list(dict.fromkeys(telling))[-_MOST_PHRASES:]

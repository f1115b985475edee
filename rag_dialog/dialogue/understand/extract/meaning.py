"""Matches a message to intents and to options by what it means, with the encoder."""

import re
from collections.abc import Mapping, Sequence, Set
from functools import lru_cache

import numpy as np

from rag_dialog.dialogue.references.wording import as_said
from rag_dialog.dialogue.understand.extract.profiles import Profile
from rag_dialog.dialogue.understand.extract.stances import gives_up
from rag_dialog.dialogue.understand.extract.utterance import Utterance
from rag_dialog.models.backend import Floats
from rag_dialog.models.encoder import Encoder
from rag_dialog.retrieval.scales import Scale
from rag_dialog.text.language import HAN, fold
from rag_dialog.text.negation import is_negative
from rag_dialog.text.terms import terms, words

LEAST_FOR_AN_INTENT = 0.54
LEAST_ASKED, LEAD_ASKED = 0.42, 0.1
LEAST_UNASKED, LEAD_UNASKED = 0.58, 0.15

_OVERLAP_WEIGHT = 0.15
_NOT_A_QUESTION = 0.25
_CHINESE_EXCESS = 0.1  # short Chinese texts all lie closer together
_ABOUT_ASKING = re.compile(
    r"(?i)\b(?:ask\w* (?!for|to)|[ei]nquir|question|know)|咨询|询问|查询|了解"
)
_WITHDRAWAL = (
    r"\b(?:cancel\w*|quit|end|abandon|give up|forget|never ?mind|no longer|any ?more|call off"
    r"|(?:n'?t|not) (?:want|need|book\w*|interested))\b|n't (?:want|need)|取消|放弃|算了"
)
_WITHDRAWS = re.compile(rf"{_WITHDRAWAL}|不[想再]")
_PLAINLY = 0.8
_MOST_PHRASES = 12
_CACHED_SETS = 256
_SPEAKER = re.compile(
    r"^(?:(?:the )?(?:user|caller|customer|patient)s? )?"
    r"(?:(?:says?|states?|indicates?)(?: that)? )?"
    r"(?:用户|客户|顾客)?(?:明确)?(?:表示|表达|提出)?",
    re.IGNORECASE,
)
_ALTERNATIVES = re.compile(r",? or (?=\w+ \w)|[;；]|，?或者")


class Meanings:
    def __init__(self, encoder: Encoder, scale: Scale) -> None:
        self._encoder, self._scale = encoder, scale
        self._vectors = lru_cache(_CACHED_SETS)(self._embed)

    def scores(self, said: str, texts: Sequence[str]) -> Floats:
        """How near it is to each of these intents or options: about 1 if it is the same."""
        wordings = [_wordings(text) for text in texts]
        flat = tuple(each for own in wordings for each in own)
        cosines, negative, own = self.cosines(said, flat), is_negative(fold(said)), set(words(said))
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
        asks = any(map(said.asks, said.clauses))
        for place, text in enumerate(texts):
            if is_about_asking(text):
                scores[place] -= 0 if asks else _NOT_A_QUESTION
            elif is_a_withdrawal(text):
                meant = not asks and _withdraws(said.text, text)
                scores[place] = max(scores[place], _PLAINLY * gives_up(said.text)) if meant else 0
        return scores - _CHINESE_EXCESS * (not said.text.isascii())

    def option(
        self, item: Profile, clause: str, asked: bool, common: Set[str]
    ) -> tuple[str, float] | None:
        """The option that a clause means, if one leads the others and the item's own name.

        `common` words only name items, as "a doctor" may, and so mean no option.
        """
        options = item.item.options
        names = list(options)
        described = (
            [options[each] or each for each in names] if isinstance(options, Mapping) else []
        )
        lenient = asked or item.item.implicit
        least, lead = (LEAST_ASKED, LEAD_ASKED) if lenient else (LEAST_UNASKED, LEAD_UNASKED)
        found: dict[str, float] = {}
        phrases = (
            [clause] if is_prose(names) else _phrases(_modifiers(clause, names), common, lenient)
        )
        for phrase in phrases:
            if _is_another(phrase, names):
                return None
            scores = self.scores(phrase, [*names, item.label])
            if described:
                scores[:-1] = np.maximum(scores[:-1], self.scores(phrase, described))
            if is_prose(names):  # "the wish" is no rival to "wants a room"
                scores[-1] = 0
            second, best = np.argsort(scores)[-2:]
            if best < len(names) and scores[best] >= max(least, scores[second] + lead):
                found[names[best]] = max(found.get(names[best], 0), float(scores[best]))
        return max(found.items(), key=lambda pair: pair[1]) if found else None

    def cosines(self, said: str, texts: tuple[str, ...]) -> Floats:
        cosines = self._scale(self._vectors(texts, False) @ self._encoder.embed_recent(said))
        english = np.array([text.isascii() for text in texts])
        if said.isascii() and english.any() and self._encoder.english:
            second = self._vectors(texts, True) @ self._encoder.english.embed_recent(said)
            return np.where(english, (cosines + second) / 2, cosines)
        return cosines

    def _embed(self, texts: tuple[str, ...], english: bool) -> Floats:
        encoder = (english and self._encoder.english) or self._encoder
        return np.stack([encoder.embed_recent(text) for text in texts])


def _is_another(phrase: str, options: Sequence[str]) -> bool:
    """消化内科 ends as all the options do, and so names a department that is not among them."""
    ending = {option[-1] for option in options}
    return not phrase.isascii() and len(phrase) > 1 and len(options) > 1 and ending == {phrase[-1]}


def _modifiers(clause: str, options: Sequence[str]) -> str:
    """Without an option's head noun, or "the heart clinic" would be nearest to "Eye clinic"."""
    heads = {each.lower().split()[-1] for each in options if " " in each}
    own = heads - {each.lower() for each in options}
    return re.sub(r"(?<=[a-z] )[a-z]+", lambda word: word[0] * (word[0] not in own), clause)


def is_a_withdrawal(intent: str) -> bool:
    return bool(_WITHDRAWS.search(intent.lower()))


def _withdraws(said: str, intent: str) -> bool:
    """To an encoder, "book it" and "don't cancel" are much like "cancel the booking"."""
    if re.search(r"(?:n'?t|not)(?: want to)? cancel|(?:不要?|别|不想|不用)取消", said):
        return False
    verb = re.search(r"不(?:想|要|用)?再?(\w)", said)
    own = verb and (verb[1] in intent or verb[1] in "来去了办买需")
    return bool(gives_up(said) or own or re.search(_WITHDRAWAL, said))


def is_about_asking(text: str) -> bool:
    return bool(_ABOUT_ASKING.search(text))


def is_prose(options: Sequence[str] | Mapping[str, str]) -> bool:
    """Whether they describe wishes, as "wants a room" does, and are not names of things."""
    lengths = [len(each.split()) + len(re.findall(f"[{HAN}]", each)) / 2 for each in options]
    return sum(lengths) >= 3 * len(lengths)


@lru_cache(8192)
def _wordings(text: str) -> tuple[str, ...]:
    plain = _SPEAKER.sub("", text.strip()) or text
    parts = [part.strip() for part in _ALTERNATIVES.split(plain) if part.strip()]
    return tuple(dict.fromkeys([plain, *map(as_said, [plain, *parts])]))


@lru_cache(8192)
def _features(text: str) -> tuple[bool, frozenset[str]]:
    return is_negative(fold(text)), frozenset(words(text))


def _phrases(clause: str, common: Set[str], lenient: bool) -> list[str]:
    """Its words and pairs of words. Unless `lenient`, Chinese ones must name something."""
    if clause.isascii():
        tokens, space = re.findall(r"[a-z][a-z']{1,30}", clause), " "
    else:
        import rjieba  # its dictionary takes time and memory that English does not need

        tagged = [(word, tag) for word, tag in rjieba.tag(clause) if word.isalpha()]
        tokens = [word for word, tag in tagged if lenient or tag == "n" or word.startswith("看")]
        space = ""
    tokens = [token for token in tokens if terms(token)]
    phrases = [space.join(tokens[i : i + n]) for i in range(len(tokens)) for n in (1, 2)]
    telling = (each for each in phrases if not set(words(each)) <= common)
    return list(dict.fromkeys(telling))[-_MOST_PHRASES:]

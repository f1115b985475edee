"""From signals to the chances of each candidate, of there being an answer, and of being right."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from rag_dialog.models.backend import Floats
from rag_dialog.models.scales import Scale
from rag_dialog.retrieval.probes import softmax
from rag_dialog.retrieval.signals.pool import Pool, Signals
from rag_dialog.retrieval.signals.reranking import Read
from rag_dialog.retrieval.weights import Stage, apply
from rag_dialog.text.language import count_words

_MOST_RIVALS = 3
_RIVAL_RATIO = 0.45  # of the leading topic's chance
_RIVAL_RATIO_ALIKE = 0.15
_RIVALS_TOGETHER = 0.75
_RIVALS_ANSWERABLE = 0.6
_SURE_ALONE = 0.6  # two pages that both answer share the chances, and are no rivals
_LONGEST_BLURB = 60  # words
_SAME_ADVICE = 0.95  # a cosine, past which it matters little which section is given


@dataclass(frozen=True)
class Judgement:
    pool: Pool
    signals: Signals
    stage: Stage
    chances: Floats
    """Of each candidate, supposing that one of them is what is asked for."""
    answerable: float
    read: Mapping[int, Read] = field(default_factory=dict)
    right: Floats | None = None
    """The network's chance that each is right. Several can be, so these need not sum to one."""

    def score(self, offered: list[int]) -> float:
        """The chance that there is an answer and that one of these candidates is right."""
        if self.right is not None:
            others = self.answerable * self.chances[offered[1:]].sum()
            return min(float(self.right[offered[0]] + others), 1.0)
        evidence = confidence(self.pool, self.signals, self.chances, offered)
        return self.answerable * _sigmoid(apply(self.stage.right, evidence))


def judge(pool: Pool, signals: Signals, stage: Stage) -> Judgement:
    chances = softmax(apply(stage.ranking, signals))
    answerable = _sigmoid(apply(stage.answerable, summary(pool, signals, chances)))
    return Judgement(pool, signals, stage, chances, answerable)


def summary(pool: Pool, signals: Signals, chances: Floats) -> dict[str, float]:
    """Each signal, averaged over the candidates by their chances."""
    means = (np.array(list(signals.values())) @ chances).tolist()
    return dict(zip(signals, means, strict=True)) | _leads(pool, chances, [int(chances.argmax())])


def confidence(
    pool: Pool, signals: Signals, chances: Floats, offered: list[int]
) -> dict[str, float]:
    """The signals of the first of the offered candidates, and how far ahead they are together."""
    own = {name: float(values[offered[0]]) for name, values in signals.items()}
    return own | _leads(pool, chances, offered)


def rank(judgement: Judgement) -> list[int]:
    """Likeliest first. Asked how, a short introduction gives way to the instructions under it."""
    order: list[int] = np.argsort(-judgement.chances, kind="stable").tolist()
    signals, first = judgement.signals, order[0]
    intro, *others = (judgement.pool.entries[i].section for i in order[:2])
    blurb = signals["defers"][first] and count_words(intro.text) <= _LONGEST_BLURB
    under = blurb and others[0].above == intro.place and signals["instructs"][order[1]]
    if under and signals["how"][first]:
        order[:2] = order[1], first
    return order


def find_rivals(judgement: Judgement, scale: Scale) -> list[int]:
    """The best candidate of each of two or three topics that are about equally likely, or none."""
    pool, chances = judgement.pool, judgement.chances
    if judgement.answerable < _RIVALS_ANSWERABLE:
        return []
    of_topic = pool.same_topic @ chances
    leaders = np.flatnonzero(chances == pool.topic_best(chances))
    close = [int(i) for i in leaders if of_topic[i] >= _RIVAL_RATIO * of_topic.max()]
    if len(close) == 1 and not judgement.signals["has_history"].any():
        # Among topics that each hold every word of an opening message, a lead means little.
        holding = [int(i) for i in leaders if not judgement.signals["topic_missing"][i]]
        if close[0] in holding:
            close = [i for i in holding if of_topic[i] >= _RIVAL_RATIO_ALIKE * of_topic.max()]
    rivals = sorted(close, key=lambda i: -chances[i])
    topics = {pool.entries[i].topic for i in rivals}
    if not 2 <= len(topics) == len(rivals) <= _MOST_RIVALS:
        return []
    best, *others = (pool.entries[i].subheading for i in rivals)
    parallel = best and best in others  # each page has its own answer to the one question
    if judgement.right is not None and judgement.right[rivals[0]] >= _SURE_ALONE and not parallel:
        return []
    alike = scale(pool.centres[rivals[1:]] @ pool.centres[rivals[0]]).min() >= _SAME_ADVICE
    return [] if alike or of_topic[rivals].sum() < _RIVALS_TOGETHER else rivals


def _leads(pool: Pool, chances: Floats, offered: list[int]) -> dict[str, float]:
    return {
        "odds": _log_odds(chances[offered].sum()),
        "topic_odds": _log_odds((pool.same_topic[offered] @ chances).sum()),
    }


def _log_odds(chance: float | np.floating) -> float:
    chance = min(max(float(chance), 1e-3), 1 - 1e-3)
    return float(np.log(chance / (1 - chance)))


def _sigmoid(logit: Floats) -> float:
    return float(np.exp(-np.logaddexp(0, -float(logit))))

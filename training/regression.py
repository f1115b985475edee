"""Fits the formulas of one stage to recorded turns."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression

from rag_dialog.retrieval.gate import confidence, summary
from rag_dialog.retrieval.probes import softmax
from rag_dialog.retrieval.signals.pool import Pool, Signals
from rag_dialog.retrieval.weights import Formula, Stage, apply, term_value

_RANKING_PENALTY = 4.0
_ANSWERABLE_FREEDOM = 0.15
_RIGHT_FREEDOM = 1.0
_DECIMALS = 3

_Numbers = NDArray[np.float64]


@dataclass(frozen=True)
class Example:
    family: str
    fold: int
    weight: float
    pool: Pool
    signals: Signals
    gold: NDArray[np.bool_]
    """Which candidates are right. An answerable turn can have none, if the search missed it."""
    answerable: bool


def fit_stage(
    examples: Sequence[Example], ranking: list[str], answerable: list[str], right: list[str]
) -> Stage:
    ranker = fit_ranking([example for example in examples if example.gold.any()], ranking)
    summaries, confidences = [], []
    for example in examples:
        pool, signals, weight = example.pool, example.signals, example.weight
        chances = softmax(apply(ranker, signals))
        summaries.append((summary(pool, signals, chances), example.answerable, weight))
        if example.answerable:
            best = int(chances.argmax())
            evidence = confidence(pool, signals, chances, [best])
            confidences.append((evidence, bool(example.gold[best]), weight))
    return Stage(
        ranking=ranker,
        answerable=fit_odds(summaries, answerable, _ANSWERABLE_FREEDOM),
        right=fit_odds(confidences, right, _RIGHT_FREEDOM),
    )


def fit_ranking(examples: Sequence[Example], terms: list[str]) -> Formula:
    """Maximises the chance that a softmax over each turn's candidates gives to its right ones."""
    tables = [np.array([term_value(term, e.signals) for term in terms], float).T for e in examples]
    values = np.vstack([table - table.mean(axis=0) for table in tables])
    spread = _spread(values)
    values /= spread
    sizes = np.array([len(table) for table in tables])
    starts, turn_of = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(sizes)), sizes)
    gold = np.concatenate([example.gold for example in examples])
    weights = np.array([example.weight for example in examples])

    def loss(coefficients: _Numbers) -> tuple[float, _Numbers]:
        logits = values @ coefficients
        odds = np.exp(logits - np.maximum.reduceat(logits, starts)[turn_of])
        total, right = np.add.reduceat(odds, starts), np.add.reduceat(odds * gold, starts) + 1e-300
        pull = weights[turn_of] * odds * (1 / total[turn_of] - gold / right[turn_of])
        penalty = _RANKING_PENALTY * coefficients
        return weights @ np.log(total / right) + penalty @ coefficients, pull @ values + 2 * penalty

    fitted = minimize(loss, np.zeros(len(terms)), jac=True, method="L-BFGS-B").x
    return _formula(terms, fitted / spread)


def fit_odds(
    rows: Sequence[tuple[dict[str, float], bool, float]], terms: list[str], freedom: float
) -> Formula:
    """Logistic regression on (evidence, outcome, weight)."""
    evidence, outcomes, weights = zip(*rows, strict=True)
    values = np.array([[term_value(term, row) for term in terms] for row in evidence])
    mean, spread = values.mean(axis=0), _spread(values)
    model = LogisticRegression(C=freedom, max_iter=1000)
    model.fit((values - mean) / spread, outcomes, np.array(weights))
    slopes = model.coef_[0] / spread
    return _formula(["1", *terms], np.r_[model.intercept_[0] - slopes @ mean, slopes])


def _spread(values: _Numbers) -> _Numbers:
    spread: _Numbers = values.std(axis=0)
    return np.where(spread > 1e-6, spread, 1.0)


def _formula(terms: list[str], weights: _Numbers) -> Formula:
    return dict(zip(terms, weights.round(_DECIMALS).tolist(), strict=True))

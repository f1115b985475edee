"""Fits the network that corrects the last stage's formulas."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, pad

from rag_dialog.retrieval.gate import judge
from rag_dialog.retrieval.refining import LEAST_CHANCE, SHORTLIST, shortlist
from rag_dialog.retrieval.weights import Network, Stage
from training.regression import Example

_UNITS, _EPOCHS, _BATCH = 64, 12, 128
_RATE, _DECAY = 2e-3, 0.1
_ABSENT = -30.0  # the log odds of a place that no candidate fills


def fit_network(examples: Sequence[Example], stage: Stage, without: Sequence[str]) -> Network:
    lists = [shortlist(judge(each.pool, each.signals, stage)) for each in examples]
    names = [n for n in lists[0].inputs if n != "1" and not any(part in n for part in without)]
    inputs = torch.zeros(len(lists), SHORTLIST, len(names))
    odds, gold = torch.full(inputs.shape[:2], _ABSENT), torch.zeros(inputs.shape[:2])
    for i, (example, own) in enumerate(zip(examples, lists, strict=True)):
        inputs[i, : len(own.places)] = torch.tensor(np.array([own.inputs[n] for n in names]).T)
        odds[i, : len(own.places)] = torch.tensor(own.odds)
        gold[i, : len(own.places)] = torch.tensor(example.gold[own.places])
    spread, mean = torch.std_mean(inputs[odds > _ABSENT], dim=0)
    spread = spread.where(spread > 1e-6, 1)
    inputs, weights = (inputs - mean) / spread, torch.tensor([each.weight for each in examples])

    torch.manual_seed(0)
    hidden, output = nn.Linear(len(names), _UNITS), nn.Linear(_UNITS, 2, bias=False)
    network = nn.Sequential(nn.Dropout(0.1), hidden, nn.ReLU(), nn.Dropout(0.2), output)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=_DECAY)
    for epoch in range(_EPOCHS):
        optimizer.param_groups[0]["lr"] = _RATE * (1 - epoch / _EPOCHS)
        for batch in torch.randperm(len(lists)).tensor_split(-(-len(lists) // _BATCH)):
            losses = _losses(network(inputs[batch]), odds[batch], gold[batch])
            optimizer.zero_grad()
            torch.autograd.backward((weights[batch] * losses).mean())
            optimizer.step()

    slopes = hidden.weight / spread
    rows = _rounded(torch.vstack([slopes.T, hidden.bias - slopes @ mean]))
    return Network(
        hidden=dict(zip([*names, "1"], rows, strict=True)), output=_rounded(output.weight)
    )


def _losses(corrections: Tensor, odds: Tensor, gold: Tensor) -> Tensor:
    """Of a softmax over the candidates and "none", and of whether its first choice is right."""
    asked_for, is_right = corrections.unbind(-1)
    chances = pad(odds + asked_for, (0, 1)).log_softmax(1)
    wanted = torch.hstack([gold > 0, ~(gold > 0).any(1, keepdim=True)])
    chance, best = chances[:, :-1].detach().max(1, keepdim=True)
    logit = chance.exp().logit(LEAST_CHANCE) + is_right.gather(1, best)
    second = binary_cross_entropy_with_logits(logit, gold.gather(1, best), reduction="none")
    return second[:, 0] - chances.where(wanted, -torch.inf).logsumexp(1)


def _rounded(table: Tensor) -> list[list[float]]:
    return [[round(value, 3) for value in row] for row in table.tolist()]

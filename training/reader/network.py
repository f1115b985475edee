"""The reader's network, and its fitting. The reranker stays as it is."""

from collections.abc import Sequence
from pathlib import Path
from random import Random

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from rag_dialog.models.backend import READ_LAYERS
from rag_dialog.models.reader import QUESTION
from training.reader.states import Encoded

_STATE, _WIDTH, _HEADS = 384, 96, 4
_DROPOUT = 0.1
_BATCH, _RATE, _WARM_UP = 12, 1e-3, 25
_PADDING, _NEVER = QUESTION - 1, -1e4


class Network(nn.Module):
    """One small transformer layer over the reranker's states. For each token it gives the logits
    of being the heart of the answer, of being a part of it, and of there being none."""

    def __init__(self) -> None:
        super().__init__()
        self.narrow = nn.Linear(len(READ_LAYERS) * _STATE, _WIDTH)
        self.attend = nn.Sequential(nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, 3 * _WIDTH))
        self.mix = nn.Linear(_WIDTH, _WIDTH)
        self.think = nn.Sequential(
            nn.LayerNorm(_WIDTH),
            nn.Linear(_WIDTH, 2 * _WIDTH),
            nn.GELU(),
            nn.Linear(2 * _WIDTH, _WIDTH),
        )
        self.head = nn.Sequential(nn.LayerNorm(_WIDTH), nn.GELU(), nn.Linear(_WIDTH, 3))
        self.drop = nn.Dropout(_DROPOUT)

    def forward(self, states: Tensor, present: Tensor | None = None) -> Tensor:
        hidden = self.drop(self.narrow(states.flatten(2)))
        split = self.attend(hidden).reshape(states.shape[0], -1, 3, _HEADS, _WIDTH // _HEADS)
        query, key, value = split.permute(2, 0, 3, 1, 4).unbind()
        seen = functional.scaled_dot_product_attention(query, key, value, present)
        hidden = hidden + self.mix(seen.transpose(1, 2).flatten(2))
        logits: Tensor = self.head(hidden + self.drop(self.think(hidden)))
        return logits


class Ensemble(nn.Module):
    def __init__(self, networks: Sequence[Network]) -> None:
        super().__init__()
        self.networks = nn.ModuleList(networks)

    def forward(self, states: Tensor) -> Tensor:
        return torch.stack([each(states[None])[0] for each in self.networks]).mean(dim=0)


def fit(examples: Sequence[Encoded], epochs: int, seed: int) -> Network:
    torch.manual_seed(seed)
    network, random = Network(), Random(seed)
    batches = [each for _ in range(epochs) for each in _batches(examples, random)]
    optimizer = torch.optim.AdamW(network.parameters(), _RATE, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / _WARM_UP, 1 - step / len(batches))
    )
    for batch in batches:
        torch.autograd.backward(_loss(network, batch))
        nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    return network


def export(networks: Sequence[Network], file: Path) -> None:
    torch.onnx.export(
        Ensemble(networks).eval(),
        (torch.zeros(8, len(READ_LAYERS), _STATE),),
        file,
        input_names=["states"],
        output_names=["logits"],
        dynamic_axes={"states": {0: "tokens"}, "logits": {0: "tokens"}},
        opset_version=17,
        dynamo=False,
    )


def _batches(examples: Sequence[Encoded], random: Random) -> list[Sequence[Encoded]]:
    """Each is of about one length."""
    ordered = sorted(examples, key=lambda each: len(each.owners) + _BATCH * random.random())
    batches = [ordered[start : start + _BATCH] for start in range(0, len(ordered), _BATCH)]
    return [*random.sample(batches, len(batches))]


def _loss(network: Network, batch: Sequence[Encoded]) -> Tensor:
    """A softmax over the sentences and "none", pooled as `Reader.read` pools them."""
    pad = nn.utils.rnn.pad_sequence
    states = pad([torch.from_numpy(each.states) for each in batch], batch_first=True).float()
    owners = pad([torch.from_numpy(e.owners) for e in batch], True, _PADDING)
    places = torch.arange(max(len(each.example.sentences) for each in batch))
    within = owners[:, None] == places[:, None]
    sizes, present = within.sum(dim=2).clamp(min=1), within.any(dim=2)
    gold = torch.tensor(np.array([np.isin(places, e.example.gold) for e in batch])) & present

    heart, part, none = network(states, (owners != _PADDING)[:, None, None]).unbind(dim=2)
    hearts = heart[:, None].masked_fill(~within, _NEVER).logsumexp(dim=2) - sizes.log()
    nones = (none * (owners == QUESTION)).sum(dim=1) / (owners == QUESTION).sum(dim=1)
    right = hearts.masked_fill(~gold, _NEVER).logsumexp(dim=1).where(gold.any(dim=1), nones)
    parts = (part[:, None] * within).sum(dim=2) / sizes
    wrong = functional.binary_cross_entropy_with_logits(parts, gold.float(), reduction="none")
    extent = (wrong * present).sum(dim=1) / present.sum(dim=1) * gold.any(dim=1)
    loss: Tensor = (hearts.logsumexp(dim=1).logaddexp(nones) - right + extent).mean()
    return loss

"""The corpora that weights are fitted and measured on."""

from pathlib import Path

from rag_dialog.evaluation.datasets import read_conversations
from rag_dialog.knowledge.bases import Bases
from training.corpus import KNOWLEDGE, Corpus, open_index
from training.debian import site
from training.derived import (
    flattened,
    guide_without,
    one_language_each,
    small_base,
    without_wordings,
)

FAQS = {"hint3-curekart": 1, "hint3-powerplay11": 1, "hint3-sofmattress": 1.5, "banking77": 1}
PASSAGES = "doqa", "cmrc2018", "or-sharc"
BY_PEOPLE = *FAQS, *PASSAGES, "Doc2Bot", "MTRAG", "health-en", "health-zh"
SITES = [
    *(f"python-{name}-doc" for name in ("structlog", "attr", "arrow", "click")),
    *("mkdocs-doc", "debian-faq-zh-cn"),
]
FOLDERS = [f"{kind}-{x}" for kind in ("like-pages", "manuals", "office") for x in ("en", "zh")]

NEWER_PAGES = frozenset(
    [
        *("belly-pain", "breathing-trouble", "bruise", "coughing-blood", "dizziness", "hives"),
        *("high-blood-pressure", "needlestick", "palpitations", "pregnancy-bleeding"),
        "vomiting-blood",
    ]
)
"""Of the guide. The health sets' dev files were labelled for a guide without them."""

_SMALL_BASES = 24


def load_corpora(data: Path) -> list[Corpus]:
    own, aid = KNOWLEDGE / "evaluation", data / "first-aid"
    bundled = [
        _load(f"bundled {x}", KNOWLEDGE / "first-aid", own / f"first-aid.{x}.jsonl", 1)
        for x in ("en", "zh")
    ]
    labelled = guide_without(NEWER_PAGES)
    mixed = one_language_each(bundled)
    encyclopedia, household, driving = (
        _load(name, own / f"{name}.md", own / f"{name}.jsonl", 1)
        for name in ("encyclopedia", "household", "driving")
    )
    blends = [[household, driving], [mixed], [encyclopedia], [mixed, household], [driving]]
    return [
        *(_load(x, data / x / "faq.csv", data / x / "dev.jsonl", w) for x, w in FAQS.items()),
        *(_load(x, data / x / "corpus.jsonl", data / x / "dev.jsonl", 1.5) for x in PASSAGES),
        *(_load(f"health-{x}", labelled, data / f"health-{x}/dev.jsonl", 2) for x in ("en", "zh")),
        *(_load(x, site(x), own / f"{x}.jsonl", 1.5) for x in SITES),
        *(_load(x, own / x, own / f"{x}.jsonl", 1) for x in FOLDERS),
        *(
            _load(f"first aid {x}", aid / f"{x}.md", aid / f"{x}.dev.jsonl", 2)
            for x in ("en", "zh")
        ),
        _load("Doc2Bot", data / "doc2bot/corpus.jsonl", data / "doc2bot/dev.jsonl", 0.6),
        _load("MTRAG", data / "mtrag/corpus.jsonl", data / "mtrag/dev.jsonl", 1.2),
        *bundled,
        *map(without_wordings, bundled),
        *(
            _load(f"frightened {x}", KNOWLEDGE / "first-aid", own / f"frightened.{x}.jsonl", 0.7)
            for x in ("en", "zh")
        ),
        mixed,
        encyclopedia,
        household,
        driving,
        flattened(household, titled=True),
        flattened(driving, titled=False),
        *(small_base(blends[seed % len(blends)], seed) for seed in range(_SMALL_BASES)),
    ]


def _load(name: str, source: Path, conversations: Path, weight: float) -> Corpus:
    kb = open_index(source)
    return Corpus(name, kb, read_conversations(conversations, Bases([kb._store])), weight)

"""The labelled conversations that a change is judged on. Those that people wrote come first."""

from dataclasses import dataclass
from pathlib import Path

from training.corpora import FAQS, FOLDERS, PASSAGES, SITES
from training.corpus import KNOWLEDGE
from training.debian import site


@dataclass(frozen=True)
class LabelledSet:
    name: str
    by_people: bool
    """Whether people wrote the messages. The labels of the health sets are a model's."""
    conversations: Path
    documents: Path | None = None
    """None for the first-aid bot, with its routes and facets."""


def labelled_sets(data: Path) -> list[LabelledSet]:
    own, aid, languages = KNOWLEDGE / "evaluation", data / "first-aid", ("en", "zh")
    corpora = *PASSAGES, "doc2bot", "mtrag"
    return [
        *(LabelledSet(f"health-{x}", True, data / f"health-{x}/dev.jsonl") for x in languages),
        *(LabelledSet(x, True, data / x / "dev.jsonl", data / x / "faq.csv") for x in FAQS),
        *(LabelledSet(x, True, data / x / "dev.jsonl", data / x / "corpus.jsonl") for x in corpora),
        *(LabelledSet(x, False, own / f"{x}.jsonl", site(x)) for x in SITES),
        *(LabelledSet(x, False, own / f"{x}.jsonl", own / x) for x in FOLDERS),
        *(
            LabelledSet(f"guide-{x}", False, aid / f"{x}.dev.jsonl", aid / f"{x}.md")
            for x in languages
        ),
        *(
            LabelledSet(f"{kind}-{x}", False, own / f"{kind}.{x}.jsonl")
            for kind in ("first-aid", "frightened", "followups", "openings")
            for x in languages
        ),
        *(
            LabelledSet(x, False, own / f"{x}.jsonl", own / f"{x}.md")
            for x in ("encyclopedia", "household", "driving")
        ),
    ]

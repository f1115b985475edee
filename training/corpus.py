"""An index with labelled conversations on it."""

import zlib
from dataclasses import dataclass
from pathlib import Path

from rag_dialog import Bot, KnowledgeBase
from rag_dialog.cache import cache_folder
from rag_dialog.evaluation.datasets import LabelledConversation

KNOWLEDGE = Path(__file__).resolve().parents[1] / "knowledge"
FOLDS = 5


@dataclass(frozen=True)
class Corpus:
    name: str
    kb: KnowledgeBase
    conversations: list[LabelledConversation]
    weight: float
    """Of each turn in the fit. Small sets on real documents count more, and large ones less."""
    bot: Bot | None = None
    """One on `kb` whose routes and facets are used. Fitting is done without any."""

    @property
    def family(self) -> str:
        """Sets that share their subject, and are left out of a fit together."""
        if self.name.startswith(("first aid", "bundled", "frightened", "mixed", "health")):
            return "first aid"
        return self.name.split(",")[0]


def fold_of(conversation: str) -> int:
    """MTRAG ids are `conversation<::>turn`, and the turns of one conversation share a fold."""
    return zlib.crc32(conversation.split("<::>")[0].encode()) % FOLDS


def open_index(*sources: Path) -> KnowledgeBase:
    identity = "\n".join(str(source.resolve()) for source in sources)
    kb = KnowledgeBase.open(cache_folder("training", sources[0].name, identity), create=True)
    kb.sync(*sources, progress=True)
    return kb

"""What a bot lends to each of its turns."""

from collections.abc import Sequence
from functools import lru_cache

from rag_dialog.classify.tuned import TunedClassifier
from rag_dialog.dialogue.checking.checker import Checker, shipped_check_weights
from rag_dialog.dialogue.compose.generate import Generator
from rag_dialog.dialogue.labels import Labels
from rag_dialog.dialogue.outline import Outline
from rag_dialog.dialogue.references.consulting import References
from rag_dialog.dialogue.references.reference import Reference
from rag_dialog.dialogue.routes import RouteSections
from rag_dialog.dialogue.search.lessons import Taught
from rag_dialog.dialogue.search.searcher import Searcher
from rag_dialog.dialogue.search.uncovered import Uncovered
from rag_dialog.dialogue.settings import Settings
from rag_dialog.dialogue.understand.extract.extractor import Extractor
from rag_dialog.dialogue.understand.extract.meaning import Meanings
from rag_dialog.dialogue.understand.message import MessageReader
from rag_dialog.knowledge.bases import Bases
from rag_dialog.models.chat import ChatModel
from rag_dialog.models.encoder import Encoder
from rag_dialog.models.entailment import Entailment
from rag_dialog.models.reranker import Reranker
from rag_dialog.retrieval.findings import Retriever
from rag_dialog.retrieval.plain import PlainRetriever
from rag_dialog.retrieval.retriever import TopicRetriever
from rag_dialog.retrieval.scales import find_scale
from rag_dialog.retrieval.thresholds import Basis, Calibrations
from rag_dialog.retrieval.translations import Translations
from rag_dialog.retrieval.weights import shipped_probes, shipped_weights

_CACHED_SCENES = 256


class Services:
    def __init__(
        self,
        settings: Settings,
        bases: Bases,
        encoder: Encoder,
        references: Sequence[Reference],
        model: ChatModel | None,
    ) -> None:
        self.settings, self.bases, self._encoder = settings, bases, encoder
        scale = find_scale(encoder, shipped_weights().encoder)
        self.translations = Translations(bases, scale)
        localize, retriever = self.translations.localize, self._make_retriever()
        self.outline = Outline(bases, localize, settings.facets, settings.warnings)
        classifier = TunedClassifier(settings.classifier) if settings.classifier else None
        labels = Labels(classifier, self.outline) if classifier else None
        with bases.reading() as view:
            self.outline.check_settings()
            self.routes = RouteSections(settings.urgent, self.outline, labels)
            uncovered = Uncovered(settings.uncovered, view, encoder, scale)
        self.taught = Taught(bases, encoder, self.translations, retriever)
        self.searcher = Searcher(
            retriever, uncovered, labels, self.outline, self.routes, settings, encoder, self.taught
        )
        self.reader = MessageReader(settings, self.outline.varied_terms, classifier, encoder, scale)
        tuned = {"classifier": classifier.fingerprint} if classifier else {}
        self.calibrations = Calibrations(bases, retriever, settings.scoring | tuned)
        self.extractor = Extractor(Meanings(encoder, scale), model)
        self.generator = None
        if model:
            reader = retriever.reader if isinstance(retriever, TopicRetriever) else None
            checker = Checker(Entailment(), reader, shipped_check_weights())
            self.generator = Generator(model, checker if settings.check else None)

        @lru_cache(_CACHED_SCENES)
        def with_the_bots(more: tuple[Reference, ...]) -> References:
            return References([*references, *more], encoder, scale)

        self.references = with_the_bots
        with_the_bots(())

    def threshold(self) -> tuple[float, Basis]:
        return self.calibrations.threshold(self.settings.threshold)

    def warm_up(self) -> None:
        """What loads on first use can take a minute, which no user of a server should wait for."""
        self.reader.acts.warm_up()
        with self.bases.reading() as view:
            if view.sample("en", 1):
                _ = self._encoder.english

    def _make_retriever(self) -> Retriever:
        settings, bases, encoder = self.settings, self.bases, self._encoder
        if settings.history == "topics":
            reranker = Reranker(settings.reranker) if settings.rerank else None
            fitted = shipped_weights(), shipped_probes(), settings.clarify
            return TopicRetriever(bases, encoder, reranker, self.translations, *fitted)
        if isinstance(settings.history, int):
            return PlainRetriever(bases, encoder, settings.history)
        return PlainRetriever(bases, encoder, 1 if settings.history == "last" else None)

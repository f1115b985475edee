"""A bot's topics, for what makes questions from them."""

from collections.abc import Callable, Collection

from pydantic import BaseModel

from rag_dialog.knowledge.entries import Entry
from rag_dialog.knowledge.passages import MOST_SECTIONS_IN_A_TOPIC
from rag_dialog.knowledge.sections import Source
from rag_dialog.knowledge.view import View
from rag_dialog.text.language import LANGUAGES, Language

SAMPLED_SECTIONS = 1000
"""Of each language."""


class Topic(BaseModel, frozen=True):
    name: str
    """Empty for a record with no title."""
    language: Language
    sections: list[Source]
    translations: list[str]
    """The ids of the sections that say the same in the other language."""
    urgent: bool
    """Whether an urgent route answers from it."""


def list_topics(
    view: View, localize: Callable[[Entry, Language], Entry], urgent: Collection[str]
) -> list[Topic]:
    topics = []
    for language in LANGUAGES:
        sample = view.entries(view.sample(language, SAMPLED_SECTIONS))
        for topic, first in {entry.topic: entry for entry in sample}.items():
            around = view.entries(view.topic_around(first, MOST_SECTIONS_IN_A_TOPIC))
            own = sorted((e for e in around if e.language == language), key=lambda e: e.position)
            twins = (localize(entry, each) for entry in own for each in LANGUAGES)
            found = Topic(
                name=first.title,
                language=language,
                sections=[entry.section.as_source(0) for entry in own],
                translations=sorted({e.section.id for e in twins if e.language != language}),
                urgent=topic in urgent,
            )
            topics.append(found)
    return sorted(topics, key=lambda topic: topic.sections[0].id)

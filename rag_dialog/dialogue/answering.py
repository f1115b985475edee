"""The words of a reply."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from rag_dialog.dialogue.response import Draft
from rag_dialog.dialogue.settings import Settings
from rag_dialog.dialogue.state import Answer, Option, Question
from rag_dialog.dialogue.texts import (
    ABOUT,
    ASSUMED,
    BEFORE_THE_UPDATE,
    CITATION,
    CLARIFY,
    ONLY_IN_OTHER_LANGUAGE,
    PAGES,
)
from rag_dialog.knowledge.entries import Entry
from rag_dialog.knowledge.sections import PATH_SEPARATOR, Section, Source
from rag_dialog.retrieval.findings import Hit
from rag_dialog.text.language import Language
from rag_dialog.text.terms import terms

_STEP = re.compile(r"^(\d+)[.)）、].*(?:\n[ \t]+\S.*)*", re.MULTILINE)
_YES_OR_NO = re.compile(r"(?i:yes|no)\b|不?(?:可以|是|能|行)的?[，。！,.!]")
_BARE_CHARACTERS = 12


@dataclass(frozen=True)
class Quote:
    """An answer with its sections as they stand now."""

    answer: Answer
    entries: Sequence[Entry] = ()
    """One for each of the answer's candidates. The first is quoted."""
    warnings: Sequence[Entry] = ()
    label: str = ""
    """Whom the section is for."""
    variants: Sequence[Option] = ()
    """Those that the user might need, the quoted one included."""
    unknown: str | None = None
    foreign: bool = False
    """Whether the best section was passed over for its language."""

    @property
    def quoted(self) -> list[Entry]:
        return [*self.entries[:1], *self.older, *self.warnings]

    @property
    def older(self) -> list[Entry]:
        """The section that the quoted record changes a part of, if there is one."""
        pairs = zip(self.entries[1:2], self.answer.candidates[1:], strict=False)
        return [entry for entry, candidate in pairs if candidate.updated]


def numbered_steps(section: Section) -> dict[int, str]:
    return {int(match[1]): match[0] for match in reversed(list(_STEP.finditer(section.text)))}


def word_quote(quote: Quote, settings: Settings, language: Language, titled: bool) -> list[str]:
    """Its paragraphs: any call for help, the section and its warnings whole, and the citation."""
    paragraphs = [source.text for source in quote.answer.evidence]
    if settings.urgent and quote.answer.route:
        route = settings.urgent.routes[quote.answer.route]
        own = route.call or settings.urgent.call, route.text
        paragraphs += [settings.say(text, language) for text in own if text]
    if not quote.entries:
        return paragraphs
    entry = quote.entries[0]
    if titled and entry.title:
        paragraphs.append(f"**{entry.title}**")
    if entry.language != language:
        paragraphs.append(ONLY_IN_OTHER_LANGUAGE[language])
    paragraphs += _word_assumption(quote, language)
    question = f"**{''.join(entry.section.headings[-1:])}**"
    if _needs_its_question(entry.section, quote.answer.message) and question not in paragraphs:
        paragraphs.append(question)
    paragraphs.append(
        numbered_steps(entry.section).get(quote.answer.step or -1, entry.section.text)
    )
    for older in quote.older:
        paragraphs += [BEFORE_THE_UPDATE[language], older.section.text]
    paragraphs += _word_warnings(quote)
    places = "; ".join(cite(each.section, language) for each in quote.quoted)
    return [*paragraphs, f"{CITATION[language]}{places}"]


def draft(
    reminder: Sequence[str],
    quotes: Sequence[Quote],
    sources: tuple[Source, ...],
    rest: Sequence[str],
    language: Language,
) -> Draft:
    """A call for help, whom an answer is for, and its warnings are never left to an LLM."""
    warned = {entry.section.id: entry.section for quote in quotes for entry in quote.warnings}
    leading = {source.id for quote in quotes for source in quote.answer.evidence}
    leading |= {entry.section.id for quote in quotes for entry in quote.quoted} - warned.keys()
    return Draft(
        sources,
        before=(*reminder, *(each for q in quotes for each in _word_assumption(q, language))),
        after=(*(each for quote in quotes for each in _word_warnings(quote)), *rest),
        quoted=tuple(section.as_source(0) for section in warned.values()),
        needed=max((n for n, each in enumerate(sources, 1) if each.id in leading), default=1),
    )


def _word_assumption(quote: Quote, language: Language) -> list[str]:
    others = " / ".join(each.label for each in quote.variants if each.label != quote.label)
    return [ASSUMED[language].format(given=quote.label, others=others)] if others else []


def _word_warnings(quote: Quote) -> list[str]:
    sections = (warning.section for warning in quote.warnings)
    return [part for each in sections for part in (f"**{each.headings[-1]}**", each.text)]


def _needs_its_question(section: Section, message: str) -> bool:
    """A bare "Yes." about dogs must not pass for the answer about cats."""
    heading = "".join(section.headings[-1:])
    asks = section.questions or heading.endswith(("?", "？"))
    bare = len(section.text) <= _BARE_CHARACTERS or _YES_OR_NO.match(section.text)
    return bool(heading and asks and bare and not set(terms(heading)) <= set(terms(message)))


def word_question(question: Question, settings: Settings, language: Language) -> str:
    """Options are not numbered where a number would be taken for an age."""
    facet = settings.facets.get(question.facet or "")
    lines = [
        f"- {option.label}" if facet and facet.by_age else f"{number}. {option.label}"
        for number, option in enumerate(question.options, start=1)
    ]
    asked = facet.question if facet else None
    return "\n".join([settings.say(asked or CLARIFY, language), "", *lines])


def word_miss(answer: Answer, refusal: str, language: Language) -> str:
    """For the one of several questions that has no answer."""
    question = " ".join(answer.message.split())
    return ABOUT[language].format(question=question) + refusal


def name_options(rivals: Sequence[Hit]) -> tuple[Option, ...]:
    """By the shortest names that tell them apart; none if nothing does."""
    entries = [hit.entry for hit in rivals]
    for labels in (
        [entry.title for entry in entries],
        [PATH_SEPARATOR.join(entry.topic.split("\n")[1:]) for entry in entries],
        [f"{entry.title} ({entry.section.document})" if entry.title else "" for entry in entries],
    ):
        if all(labels) and len(set(labels)) == len(labels):
            pairs = zip(labels, rivals, strict=True)
            return tuple(Option(label=label, candidate=hit.candidate) for label, hit in pairs)
    return ()


def cite(section: Section | Source, language: Language) -> str:
    """A run of pages is given by its first and last."""
    pages = "–".join(map(str, dict.fromkeys([*section.pages[:1], *section.pages[-1:]])))
    where = PAGES[language].format(document=section.document, pages=pages)
    if section.headings:
        return f"{PATH_SEPARATOR.join(section.headings)} ({where if pages else section.document})"
    return where if pages else section.id

"""Words a decision with the sources' own text."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from rag_dialog.dialogue.compose.paragraphs import Words, literal
from rag_dialog.dialogue.policy.decision import Decision, Quote
from rag_dialog.dialogue.reply import NOTHING_ASKED, Outcome, Status
from rag_dialog.dialogue.routes import Urgent
from rag_dialog.dialogue.settings import Settings
from rag_dialog.dialogue.state import Answer, Question
from rag_dialog.dialogue.steps import numbered_steps, split_at_step
from rag_dialog.dialogue.texts import Localized, saying
from rag_dialog.knowledge.sections import PATH_SEPARATOR, Section, Source
from rag_dialog.text.language import Language, fold
from rag_dialog.text.lexicon import cue
from rag_dialog.text.terms import terms

_RULE = re.compile(r"^\|[-:| ]+$", re.MULTILINE)  # under a table's head
_BARE_CHARACTERS = 12
_WORTH_SHOWING = 0.1  # of the best source's score
_LEAST_TERMS = 2  # "Can you help?" beside a real question needs no refusal of its own


@dataclass(frozen=True)
class Draft:
    """What an LLM may write from, in place of the text."""

    sources: tuple[Source, ...]
    before: tuple[str, ...]
    """Paragraphs that stay as they are."""
    after: tuple[str, ...]
    quoted: tuple[Source, ...]
    """The sources that `after` quotes."""
    needed: int
    """How many of the first `sources` the answer cannot do without."""
    likely: int
    """How many may add to it. The rest would only slow an LLM down, or lead it astray."""


@dataclass(frozen=True)
class Composed:
    decision: Decision
    text: str = ""
    outcome: Outcome = NOTHING_ASKED
    draft: Draft | None = None
    written: Words | None = None
    """An LLM's words, in place of the text."""

    @property
    def words(self) -> Words:
        return self.written or literal(self.text)


def compose(decision: Decision, settings: Settings, not_found: Localized | None) -> Composed:
    language, told, question = decision.known.language, decision.told, decision.question
    refusal = settings.say(settings.refusal if not_found is None else not_found, language)
    if decision.kind == "refuse":
        return Composed(
            decision, refusal, Outcome(Status.NOT_FOUND, decision.score, decision.reason)
        )
    own = [settings.say(decision.text, language)] if decision.text else []
    if not decision.quotes:
        return Composed(decision, "".join(own))
    titles = _titles(told) if decision.quotes[1:] else [""] * len(told)
    pairs = zip(told, titles, strict=True)
    body = [
        each for quote, title in pairs for each in _word_quote(quote, settings, language, title)
    ]
    missed = (each for each in decision.missed if len(each.terms) >= _LEAST_TERMS)
    about = saying("say.about")[language]
    rest = [about.format(question=" ".join(each.message.split())) + refusal for each in missed]
    rest += [_word_question(question, settings, language)] if question else []
    sources = _sources(told)[: max(settings.top_k, *(1 + len(q.sequel) for q in decision.quotes))]
    outcome = Outcome(
        Status.ANSWERED if sources else Status.SCRIPTED if told else Status.CLARIFY,
        decision.score,
        sources=tuple(sources),
        options=tuple(option.label for option in question.options) if question else (),
        urgent=tuple(quote.answer.route for quote in told if quote.answer.route),
        cited=list(dict.fromkeys(each for quote in told for each in _quoted_ids(quote))),
    )
    writable = decision.fresh and decision.kind == "answer"
    writable = writable and not any(quote.answer.carry_on for quote in told)
    draft = _draft(own, told, sources, rest, language) if writable else None
    return Composed(decision, "\n\n".join(own + body + rest), outcome, draft)


def _titles(told: Sequence[Quote]) -> list[str]:
    """Their topics', or the headings below if they share one."""
    firsts = [next(iter(quote.entries), None) for quote in told]
    uses = Counter(each.title for each in firsts if each)
    return [(uses[e.title] > 1 and e.subheading) or e.title if e else "" for e in firsts]


def _sources(told: Sequence[Quote]) -> list[Source]:
    """What references gave, then each answer's section, their warnings, and the runners-up."""
    scored = [(q.entries[0], q.answer.candidates[0].score) for q in told if q.entries]
    scored += [(entry, q.answer.candidates[0].score) for q in told for entry in q.warnings]
    for quote in (each for each in told if each.entries):
        scored += zip(quote.entries, (each.score for each in quote.answer.candidates), strict=True)
    sources = {source.id: source for quote in told for source in quote.answer.evidence}
    for entry, score in scored:
        sources.setdefault(entry.section.id, entry.section.as_source(score))
    return list(sources.values())


def _quoted_ids(quote: Quote) -> list[str]:
    evidence = (source.id for source in quote.answer.evidence)
    return [*evidence, *(entry.section.id for entry in quote.quoted)]


def _draft(
    call: list[str], told: Sequence[Quote], shown: list[Source], rest: list[str], language: Language
) -> Draft:
    """A call for help, whom an answer is for, and its warnings are never left to an LLM."""
    evidence = [source for quote in told for source in quote.answer.evidence]
    pooled = (*shown, *evidence, *(source for quote in told for source in quote.overruled))
    sources = tuple({source.id: source for source in pooled}.values())
    warned = {entry.section.id: entry.section for quote in told for entry in quote.warnings}
    leading = {entry.section.id for quote in told for entry in quote.quoted} - warned.keys()
    leading |= {source.id for source in evidence}
    needed = max((n for n, each in enumerate(sources, 1) if each.id in leading), default=1)
    least = _WORTH_SHOWING * sources[0].score if sources else 0
    return Draft(
        sources,
        before=(*call, *(each for quote in told for each in _word_assumption(quote, language))),
        after=(*(each for quote in told for each in _word_warnings(quote)), *rest),
        quoted=tuple(section.as_source(0) for section in warned.values()),
        needed=needed,
        likely=max([needed, *(n for n, each in enumerate(sources, 1) if each.score >= least)]),
    )


def _word_quote(quote: Quote, settings: Settings, language: Language, title: str) -> list[str]:
    """Its paragraphs: any call for help, the section and its warnings whole, and the citation."""
    paragraphs = [source.text for source in quote.answer.evidence]
    if settings.urgent and quote.answer.route:
        own = _urgent_texts(quote.answer, quote.answer.route, settings.urgent)
        paragraphs += [settings.say(text, language) for text in own if text]
    if not quote.entries:
        return paragraphs
    entry = quote.entries[0]
    if title:
        paragraphs.append(f"**{title}**")
    if entry.language != language:
        paragraphs.append(saying("say.only_in_other_language")[language])
    paragraphs += _word_assumption(quote, language)
    question = f"**{''.join(entry.section.headings[-1:])}**"
    if _needs_its_question(entry.section, quote.answer) and question not in paragraphs:
        paragraphs.append(question)
    paragraphs += filter(None, _word_section(quote, language))
    for older in quote.older:
        paragraphs += [saying("say.before_the_update")[language], older.section.text]
    paragraphs += _word_warnings(quote)
    cited = [each.section for each in quote.quoted]
    if quote.sequel and entry.section.is_a_row:  # their table, and not each of them
        cited[: 1 + len(quote.sequel)] = [replace(cited[0], headings=cited[0].headings[:-1])]
    places = "; ".join(cite(section, language) for section in cited)
    return [*paragraphs, f"{saying('say.citation')[language]}{places}"]


def _urgent_texts(answer: Answer, route: str, urgent: Urgent) -> list[Localized | None]:
    if (doubt := answer.doubt) is None:
        return [urgent.call_for(route), None if answer.further else urgent.routes[route].text]
    question = urgent.routes[doubt.waiting].question if doubt.waiting else None
    return [urgent.call, urgent.meanwhile, question or saying("say.tell_me_more")]


def _word_section(quote: Quote, language: Language) -> list[str]:
    section, answer = quote.entries[0].section, quote.answer
    if quote.first_steps:
        return [split_at_step(section, quote.first_steps)[0], saying("say.more_steps")[language]]
    if answer.carry_on:
        return [saying("say.carry_on")[language]]
    if answer.steps_given:
        return [split_at_step(section, answer.steps_given)[1]]
    text = numbered_steps(section).get(answer.step or -1, _joined(quote.part) or section.text)
    paragraphs, above = [text], section.headings
    for later, pieces in quote.sequel:
        if later.section.is_a_row:
            paragraphs[-1] += "\n" + later.section.text.rpartition("\n")[2]
        else:
            paragraphs += [
                f"**{e}**" for e in later.section.headings[-1:] if later.section.headings != above
            ]
            paragraphs.append(_joined(pieces) or later.section.text)
        above = later.section.headings
    return paragraphs + [saying("say.more_rows")[language]] * answer.candidates[0].more_rows


def _joined(pieces: Sequence[str]) -> str:
    """A table's rows stay one table."""
    text = "".join(pieces[:1])
    for piece in pieces[1:]:
        goes_on = text.endswith("|") and piece.startswith("|") and not _RULE.search(piece)
        text += ("\n" if goes_on else "\n\n") + piece
    return text


def _word_assumption(quote: Quote, language: Language) -> list[str]:
    if quote.answer.steps_given or quote.answer.carry_on:  # it was said with the first steps
        return []
    others = " / ".join(each.label for each in quote.variants if each.label != quote.label)
    return (
        [saying("say.assumed")[language].format(given=quote.label, others=others)] if others else []
    )


def _word_warnings(quote: Quote) -> list[str]:
    sections = (warning.section for warning in quote.warnings)
    return [part for each in sections for part in (f"**{each.headings[-1]}**", each.text)]


def _needs_its_question(section: Section, answer: Answer) -> bool:
    """A bare "Yes." about dogs must not pass for the answer about cats."""
    heading = "".join(section.headings[-1:])
    asks = section.questions or heading.endswith(("?", "？"))
    bare = len(section.text) <= _BARE_CHARACTERS or cue("replies.yes_or_no").match(
        fold(section.text[:20])
    )
    return bool(heading and asks and bare and not set(terms(heading)) <= set(answer.terms))


def _word_question(question: Question, settings: Settings, language: Language) -> str:
    """Options are not numbered where a number would be taken for an age."""
    facet = settings.facets.get(question.facet or "")
    lines = [
        f"- {option.label}" if facet and facet.by_age else f"{number}. {option.label}"
        for number, option in enumerate(question.options, start=1)
    ]
    asked = facet.question if facet else None
    return "\n".join([settings.say(asked or saying("say.clarify"), language), "", *lines])


def cite(section: Section | Source, language: Language) -> str:
    """A Markdown link, if the section is on the web."""
    place = _word_place(section, language)
    label = place.translate(str.maketrans("[]\\`<", "()/'‹"))  # these would break the link
    return f"[{label}]({section.url})" if section.url else place


def _word_place(section: Section | Source, language: Language) -> str:
    """A run of pages is given by its first and last."""
    pages = "–".join(map(str, dict.fromkeys([*section.pages[:1], *section.pages[-1:]])))
    where = saying("say.pages")[language].format(document=section.document, pages=pages)
    if section.headings:
        return f"{PATH_SEPARATOR.join(section.headings)} ({where if pages else section.document})"
    return where if pages else section.id

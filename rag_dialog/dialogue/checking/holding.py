"""Holds each statement of a written answer until it has passed."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from rag_dialog.dialogue.checking.checker import Checker
from rag_dialog.dialogue.checking.signals import Piece
from rag_dialog.dialogue.checking.statements import Statement, find_statements
from rag_dialog.knowledge.sections import Source
from rag_dialog.text.language import fold
from rag_dialog.text.lexicon import cue


class UnsupportedError(Exception):
    """The rest is not shown either, since an answer with a step left out is a wrong one."""


def supported(
    chunks: Iterable[str],
    checker: Checker,
    sources: Sequence[Source],
    question: str,
    background: str,
    cite: Callable[[int], None],
) -> Iterator[str]:
    """`background` has the owner's own words, which are as good as a source."""
    held, said = "", False
    for statement in find_statements(chunks):
        if said and cue("checks.own_sources").match(fold(statement.text)):
            return  # the reply gets a true list of them
        for number in _check(statement, checker, sources, question, background):
            cite(number)
        held += statement.written
        if not statement.leads_in and Piece(statement.text).words:
            yield held
            held, said = "", True
    if not said:
        raise UnsupportedError("The LLM gave a bare yes or no, which cannot be checked.")
    yield held


def grounds(statement: Statement, count: int) -> list[list[int]]:
    """The sets of sources that it may rest on. With no mark, that is any one or all of them."""
    every = list(range(1, count + 1))
    if cited := sorted(statement.cited.intersection(every)):
        return [cited]
    return [[number] for number in every] + [every] * (count > 1)


def _check(
    statement: Statement,
    checker: Checker,
    sources: Sequence[Source],
    question: str,
    background: str,
) -> list[int]:
    """The numbers of the sources that it rests on."""
    lacking: list[str] = []
    for numbers in grounds(statement, len(sources)):
        own = [sources[number - 1] for number in numbers]
        if lacking := checker.lacks(statement.text, own, background):
            continue
        frames = statement.leads_in or statement.asks
        if frames and checker.is_idle(statement.text, own, question, background):
            return []
        others = [each for each in sources if each not in own]
        if checker.doubt(statement.text, own, question, others) <= 0:
            return numbers
    if background and not (lacking or statement.cited):
        told = [Source(id="", document="", headings=[], text=background, score=1)]
        if checker.doubt(statement.text, told, question, ()) <= 0:
            return []
    raise UnsupportedError(
        f"The LLM wrote {'a number or name' if lacking else 'a statement'} that its sources lack."
    )

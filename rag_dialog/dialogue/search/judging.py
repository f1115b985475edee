"""Lets an LLM tip a turn that the search is unsure of."""

from collections.abc import Callable
from dataclasses import replace

from rag_dialog.dialogue.search.searcher import Result

_DOUBTFUL = 0.15, 0.7
_SAY = 4.0  # times the odds
_LONGEST = 900  # characters


def judged(result: Result, judge: Callable[[str, str, str], bool | None]) -> Result:
    findings = result.findings
    if not (findings.hits and _DOUBTFUL[0] <= findings.score < _DOUBTFUL[1]) or findings.rivals:
        return result
    first, *rest = findings.hits
    text, part = first.entry.section.text, first.candidate.part
    shown = "\n".join(part.within(text)) if part else text
    if (answers := judge(result.query.text, first.entry.lead, shown[:_LONGEST])) is None:
        return result
    odds = findings.score / (1 - findings.score) * (_SAY if answers else 1 / _SAY)
    score = odds / (1 + odds)
    tipped = replace(findings, hits=[first.scoring(score), *rest], score=score)
    return Result(result.query, tipped.scoring(score))

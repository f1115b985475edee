"""The calls that have an LLM write or judge."""

import json
import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from rag_dialog.dialogue.compose import prompts
from rag_dialog.dialogue.compose.citations import DECLINE_MARK, Citations
from rag_dialog.dialogue.compose.prompts import Brief, show_sources, spare_sources
from rag_dialog.dialogue.response import Draft
from rag_dialog.dialogue.texts import OWN_KNOWLEDGE
from rag_dialog.errors import ModelError
from rag_dialog.knowledge.sections import Source
from rag_dialog.messages import LONGEST_MESSAGE
from rag_dialog.models.chat import ChatModel
from rag_dialog.models.thinking import trimmed

logger = logging.getLogger(__name__)

_HELD_BACK = 100  # characters, in which a model that apologises first still declines
_JUDGED_TURNS = 40
_DECLINES = re.compile(rf"{DECLINE_MARK}|^\W*(?i:not[ _]found)\W*$")
_DECLINES_IN_PROSE = re.compile(
    r"(?i)(?!.*\[\d).*?(?:\bI (?:don['’]t|do not) know"
    r"|(?:sources?|documents?) (?:don['’]t|do(?:es)? not)"
    r"|资料中?(?:没有|未)|无法回答|我不知道)"
)


class Writer:
    def __init__(self, model: ChatModel) -> None:
        self._model = model

    def answer(self, brief: Brief, draft: Draft, task: str) -> Iterator[str] | None:
        """None if the sources do not answer, which is settled before this returns."""
        also = task and f"{prompts.ALSO}\n{task}"
        sources, spare = show_sources(draft.sources), spare_sources(draft.sources, draft.needed)
        prompt = brief.speech(prompts.ANSWER, also, sources=sources, spare=spare)
        prompt = self._model.budget.fit(prompt)
        shown = draft.sources[: len(json.loads(prompt.data)["sources"])]
        head, rest = _begin(self._model.stream(prompt))
        if _DECLINES.search(head) or (len(head) < _HELD_BACK and _DECLINES_IN_PROSE.match(head)):
            return None
        if not re.search(r"[^\W\d]|(?<![\[\d])\d", head):
            raise ModelError("The LLM's reply was empty.")
        return _with_citations(chain([head], rest), replace(draft, sources=shown), brief)

    def improvise(self, brief: Brief, task: str) -> Iterator[str]:
        prompt = brief.speech(prompts.IMPROVISE, task and f"{prompts.ALSO}\n{task}")
        head, rest = _begin(self._model.stream(prompt))
        return chain([f"{OWN_KNOWLEDGE[brief.language]}\n\n", head], rest)

    def speak(
        self, brief: Brief, task: str, so_far: str, sources: Sequence[Source] = ()
    ) -> Iterator[str]:
        data = {"sources": show_sources(sources), "reply_so_far": so_far}
        spare = [*spare_sources(sources, 1), ("reply_so_far", None), *spare_sources(sources[:1], 0)]
        prompt = brief.speech(prompts.SPEAK, f"Task:\n{task}", spare=spare, **data)
        return self._model.stream(prompt)

    def judge(self, brief: Brief, statement: str) -> bool:
        prompt = brief.prompt(prompts.JUDGE, f"Statement: {statement}", turns=_JUDGED_TURNS)
        verdict = self._model.structured(prompt, _schema("holds", "boolean")).get("holds")
        if not isinstance(verdict, bool):
            raise ModelError("The LLM said neither true nor false.")
        return verdict

    def rewrite(self, brief: Brief, message: str) -> str:
        """The message itself, if it is the first or the LLM fails."""
        if not brief.turns:
            return message
        try:
            reply = self._model.structured(
                brief.prompt(prompts.REWRITE), _schema("question", "string")
            )
        except ModelError as error:
            logger.warning("%s The message is searched as it is.", error)
            return message
        query = reply.get("question")
        usable = isinstance(query, str) and 0 < len(query.strip()) <= LONGEST_MESSAGE
        return str(query).strip().encode(errors="replace").decode() if usable else message


def _begin(chunks: Iterator[str]) -> tuple[str, Iterator[str]]:
    """Its first words, so that a failure or a refusal is known before any is shown."""
    head = ""
    for chunk in chunks:
        head += chunk
        if len(head) >= _HELD_BACK:
            break
    return head, chunks


def _with_citations(chunks: Iterator[str], draft: Draft, brief: Brief) -> Iterator[str]:
    citations = Citations(draft.sources)
    yield from (f"{paragraph}\n\n" for paragraph in draft.before)
    yield from trimmed(citations.checked(chunks))
    yield "\n\n".join(["", *draft.after, citations.line(draft.quoted, brief.language)])


def _schema(name: str, kind: str) -> dict[str, object]:
    return {
        "title": name,
        "description": "Your reply.",
        "type": "object",
        "properties": {name: {"type": kind}},
        "required": [name],
        "additionalProperties": False,
    }

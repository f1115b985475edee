"""The calls that have an LLM write or judge."""

import json
import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from rag_dialog.dialogue.checking.checker import Checker
from rag_dialog.dialogue.checking.holding import UnsupportedError, supported
from rag_dialog.dialogue.compose import prompts
from rag_dialog.dialogue.compose.citations import DECLINE_MARK, Citations
from rag_dialog.dialogue.compose.prompts import Brief, show_sources, spare_sources
from rag_dialog.dialogue.compose.quote import Composed, Draft, compose
from rag_dialog.dialogue.reply import Outcome, Reason, Status
from rag_dialog.dialogue.settings import Settings
from rag_dialog.dialogue.texts import Localized, saying
from rag_dialog.errors import ModelError
from rag_dialog.knowledge.sections import Source
from rag_dialog.messages import LONGEST_MESSAGE
from rag_dialog.models.chat import ChatModel
from rag_dialog.models.prompt import Prompt
from rag_dialog.models.thinking import trimmed
from rag_dialog.text.language import Language, fold
from rag_dialog.text.lexicon import cue

logger = logging.getLogger(__name__)

_HELD_BACK = 100  # characters, in which a model that apologises first still declines
_JUDGED_TURNS = 40


def generate(
    generator: "Generator",
    composed: Composed,
    brief: Brief,
    settings: Settings,
    not_found: Localized | None,
    improvise: bool,
    task: str,
) -> Composed:
    """Has the LLM word an answer, which it may decline to. If it fails, `composed` stands."""
    decision, draft = composed.decision, composed.draft
    try:
        if draft and not (settings.write or task):
            return composed
        cited = list(composed.outcome.cited)  # these stand if the source's words have to follow
        if draft and (chunks := generator.answer(brief, draft, task, cited)):
            words = _or_else(chunks, composed.text, brief.language, needed=bool(task))
            outcome = replace(
                composed.outcome, sources=draft.sources[: settings.top_k], cited=cited
            )
            return replace(composed, outcome=outcome, written=lambda so_far: words)
        if draft and decision.threshold[0]:  # a threshold of 0 never refuses
            known = decision.known.but(subject=decision.leading[0].answer.subject)
            decision = decision.but(
                kind="refuse", rule="llm_declined", reason=Reason.DECLINED, known=known
            )
            composed = compose(decision, settings, not_found)
        if improvise and settings.write and decision.kind == "refuse":
            own = generator.improvise(brief, task)
            outcome = Outcome(Status.ANSWERED, decision.score, own_knowledge=True)
            return Composed(
                decision.but(rule="llm_own_knowledge"), "", outcome, None, lambda so_far: own
            )
    except UnsupportedError as error:
        logger.info("%s The source's words are given.", error)
        return replace(composed, decision=decision.but(rule="llm_unsupported"))
    except ModelError as error:
        logger.warning("%s The reply is given without it.", error)
    return composed


class Generator:
    def __init__(self, model: ChatModel, checker: Checker | None) -> None:
        self._model, self._checker = model, checker

    def answer(
        self, brief: Brief, draft: Draft, task: str, cited: list[str]
    ) -> Iterator[str] | None:
        """None if the sources do not answer, which is settled before this returns.

        Once the whole text has been given, `cited` holds the ids of the sources that it names.
        """
        also = task and f"{prompts.ALSO}\n{task}"
        likely = draft.sources[: draft.likely]
        sources, spare = show_sources(likely), spare_sources(likely, draft.needed)
        prompt = brief.speech(prompts.ANSWER, also, sources=sources, spare=spare)
        prompt = self._model.budget.fit(prompt)
        shown = draft.sources[: len(json.loads(prompt.data)["sources"])]
        head, rest = _begin(self._model.stream(prompt))
        if _declines(head):
            return None
        if not re.search(r"[^\W\d]|(?<![\[\d])\d", head):
            raise ModelError("The LLM's reply was empty.")
        citations = Citations(shown)
        written = trimmed(citations.checked(chain([head], rest)))
        if self._checker:
            own = f"{brief.scene.background}\n{task}".strip()
            written = supported(written, self._checker, shown, brief.message, own, citations.add)
            written = iter(list(written)) if task else written  # else the task is still to do
        return _framed(chain([next(written, "")], written), draft, citations, brief.language, cited)

    def improvise(self, brief: Brief, task: str) -> Iterator[str]:
        prompt = brief.speech(prompts.IMPROVISE, task and f"{prompts.ALSO}\n{task}")
        head, rest = _begin(self._model.stream(prompt))
        return chain([f"{saying('say.own_knowledge')[brief.language]}\n\n", head], rest)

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

    def answers(self, brief: Brief, question: str, title: str, text: str) -> bool | None:
        return self._verdict(
            brief.query(prompts.ANSWERS, message=question, title=title, text=text), "answers"
        )

    def is_urgent(self, brief: Brief) -> bool:
        return bool(self._verdict(brief.query(prompts.URGENT), "emergency"))

    def _verdict(self, prompt: Prompt, name: str) -> bool | None:
        try:
            verdict = self._model.structured(prompt, _schema(name, "boolean")).get(name)
        except ModelError as error:
            logger.warning("%s The turn is decided without it.", error)
            return None
        return verdict if isinstance(verdict, bool) else None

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


def _declines(head: str) -> bool:
    """By its mark, or in a few words that cite nothing."""
    brief = len(head) < _HELD_BACK and not re.search(r"\[\d", head)
    in_prose = brief and cue("replies.declining").search(fold(head))
    return bool(
        in_prose or re.search(DECLINE_MARK, head) or cue("replies.not_found").search(fold(head))
    )


def _or_else(chunks: Iterator[str], text: str, language: Language, needed: bool) -> Iterator[str]:
    """The source's words follow a failure, unless the LLM's are `needed` to carry out a task."""
    try:
        yield from chunks
    except UnsupportedError as error:
        logger.info("%s The source's words follow.", error)
        yield f"\n\n{saying('say.in_its_words')[language]}\n\n{text}"
    except ModelError as error:
        if needed:
            raise
        logger.warning("%s The source's words follow.", error)
        yield f"\n\n{saying('say.broken_off')[language]}\n\n{text}"


def _begin(chunks: Iterator[str]) -> tuple[str, Iterator[str]]:
    """Its first words, so that a failure or a refusal is known before any is shown."""
    head = ""
    for chunk in chunks:
        head += chunk
        if len(head) >= _HELD_BACK:
            break
    return head, chunks


def _framed(
    chunks: Iterator[str], draft: Draft, citations: Citations, language: Language, cited: list[str]
) -> Iterator[str]:
    yield from (f"{paragraph}\n\n" for paragraph in draft.before)
    yield from chunks
    cited[:] = dict.fromkeys(each.id for each in (*citations.numbered().values(), *draft.quoted))
    yield "\n\n".join(["", *draft.after, citations.line(draft.quoted, language)])


def _schema(name: str, kind: str) -> dict[str, object]:
    return {
        "title": name,
        "description": "Your reply.",
        "type": "object",
        "properties": {name: {"type": kind}},
        "required": [name],
        "additionalProperties": False,
    }

"""Puts a turn's reply together from literal texts and instructions for the LLM."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rag_dialog.dialogue.compose.prompts import Brief
from rag_dialog.dialogue.compose.writer import Writer
from rag_dialog.dialogue.desk import Desk
from rag_dialog.dialogue.items.context import Context
from rag_dialog.dialogue.items.templates import fill, fill_prompt, prompt_of
from rag_dialog.dialogue.reply import EndReason
from rag_dialog.dialogue.scope import Scene
from rag_dialog.dialogue.speech import Speech, literal
from rag_dialog.dialogue.state import State
from rag_dialog.dialogue.texts import (
    Localized,
    localize,
)
from rag_dialog.errors import ModelError, UsageError
from rag_dialog.knowledge.sections import Source


class Voice:
    """It holds what the parts of one turn share."""

    def __init__(self, desk: Desk, state: State, ctx: Context) -> None:
        self.desk, self.state, self.ctx = desk, state, ctx
        self.speech, self.node = Speech(), "The flow"
        self.scene = Scene(background=desk.settings.background)
        self._said = 0

    def set_scene(self, scene: Scene) -> None:
        own = self.desk.settings.background
        self.scene = replace(scene, background=f"{own}\n{scene.background}") if own else scene

    def say(
        self, template: Localized, sources: Sequence[Source] = (), place: int | None = None
    ) -> None:
        text = localize(template, self.ctx.language)
        if (prompt := prompt_of(text)) is None:
            self.add(fill(text, self.ctx), place)
        else:
            self.instruct(fill_prompt(prompt, self.ctx), sources, place)

    def instruct(self, task: str, sources: Sequence[Source] = (), place: int | None = None) -> None:
        if not task.strip():
            return
        writer, brief, node = self.writer("a prompt"), self.brief(), self.node

        def words(so_far: str) -> Iterator[str]:
            try:
                yield from writer.speak(brief, task, so_far, sources)
            except ModelError as error:
                raise ModelError(f"{node} failed: {error}", error.status) from None

        self.speech.parts.insert(len(self.speech.parts) if place is None else place, words)

    def judge(self, statement: str) -> bool:
        try:
            return self.writer("a condition in prose").judge(self.brief(), statement)
        except ModelError as error:
            raise ModelError(f"{self.node} failed: {error}", error.status) from None

    def take_said(self) -> None:
        for text, asks in self.ctx._said[self._said :]:
            self.add(text)
            self.speech.asks = asks or self.speech.asks
        self._said = len(self.ctx._said)

    def end(self, reason: EndReason) -> None:
        self.speech.end_reason, self.state = reason, self.state.but(ended=reason)

    def add(self, text: str, place: int | None = None) -> None:
        if text.strip():
            parts = self.speech.parts
            parts.insert(len(parts) if place is None else place, literal(text))

    def writer(self, what: str) -> Writer:
        if self.desk.writer is None:
            raise UsageError(
                f"{self.node} has {what}, which needs an LLM. Set one with --llm provider:name "
                "(and --llm-url for a server of your own), or with llm= in Python."
            )
        return self.desk.writer

    def brief(self) -> Brief:
        state, ctx = self.state, self.ctx
        opening = state.opening.text if state.opening else ""
        return Brief(self.scene, opening, state.turns, ctx.message, ctx.language, ctx.now)

"""A chat model for testing a bot without an LLM."""

import json
from collections.abc import Iterator
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from pydantic import Field

__all__ = ["ScriptedModel"]


class ScriptedModel(BaseChatModel):
    """Each call takes the next of `replies`, and the last one stays.

    A reply is a text, a dict for a structured call, an exception to raise, or a function that is
    given the instructions and the data and returns one of those.
    """

    replies: list[Any]
    chunk_size: int = 4
    calls: list[tuple[str, dict[str, Any]]] = Field(default_factory=list)
    """The instructions and the data of each call."""

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def _generate(self, messages: list[BaseMessage], *args: Any, **kwargs: Any) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=AIMessage(self._next(messages)))])

    def _stream(
        self, messages: list[BaseMessage], *args: Any, **kwargs: Any
    ) -> Iterator[ChatGenerationChunk]:
        text = self._next(messages)
        for start in range(0, len(text) or 1, self.chunk_size):
            chunk = AIMessageChunk(content=text[start : start + self.chunk_size])
            yield ChatGenerationChunk(message=chunk)

    def _next(self, messages: list[BaseMessage]) -> str:
        call = messages[0].text, json.loads(messages[-1].text)
        self.calls.append(call)
        reply = self.replies.pop(0) if self.replies[1:] else self.replies[0]
        reply = reply(*call) if callable(reply) else reply
        if isinstance(reply, Exception):
            raise reply
        return reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=False)

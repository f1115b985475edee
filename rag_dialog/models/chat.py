"""Calls a LangChain chat model with a prompt that fits it, and checks that the reply is whole."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Set
from typing import TYPE_CHECKING, Any

from rag_dialog.errors import ModelError, UsageError
from rag_dialog.models.prompt import Budget, Prompt
from rag_dialog.models.providers import default_context, is_compatible, make_model
from rag_dialog.models.retries import CUT_SHORT, attempt
from rag_dialog.models.thinking import trimmed, without_thinking
from rag_dialog.models.unsupported_features import refused_features

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel
    from langchain_core.messages import BaseMessage

LLM_TIMEOUT = 60.0
LONGEST_REPLY = 20_000
"""In characters, without the reasoning."""

_WHY_IT_ENDED = (
    *("finish_reason", "normalized_finish_reason", "stop_reason", "stopReason", "done_reason"),
    "status",
)
_UNFINISHED = (
    *("length", "max_tokens", "model_length", "model_context_window_exceeded", "incomplete"),
    *("content_filter", "safety", "recitation", "sensitive"),
    *("abort", "error", "failed", "insufficient_system_resource"),
)


class ChatModel:
    def __init__(
        self, model: object, base_url: str | None, timeout: float, context: int | None = None
    ) -> None:
        """`timeout` is the longest silence, and a whole reply may take five times that."""
        self._model, self._timeout = _resolve(model, base_url, timeout), timeout
        name = getattr(self._model, "model_name", None) or getattr(self._model, "model", "")
        self.budget = Budget(context or default_context(model, self._model), str(name))
        self._features = {"response_format", "system", "stream"}
        """What the server has not refused."""
        if isinstance(model, str) and is_compatible(model, base_url):
            self._features |= {"temperature", "max_tokens", "max_completion_tokens"}

    def stream(self, prompt: Prompt) -> Iterator[str]:
        """It gives some text or raises a `ModelError`."""
        length = 0
        for text in trimmed(without_thinking(self._call(prompt, None))):
            if (length := length + len(text)) > LONGEST_REPLY:
                raise ModelError(f"The LLM wrote more than {LONGEST_REPLY:,} characters.")
            yield text.encode(errors="replace").decode()
        if not length:
            raise ModelError("The LLM's reply was empty.")

    def structured(self, prompt: Prompt, schema: dict[str, Any]) -> dict[str, Any]:
        """The prompt must describe the object too, for the models that take no schema."""
        return _parse("".join(without_thinking(self._call(prompt, schema))))

    def _call(self, prompt: Prompt, schema: dict[str, Any] | None) -> Iterator[str]:
        fitted = self.budget.fit(prompt)
        return attempt(lambda: self._negotiate(fitted, schema), self._timeout)

    def _negotiate(self, prompt: Prompt, schema: dict[str, Any] | None) -> Iterator[str]:
        """What a server refuses is left out, and for good once it has answered without it."""
        refused: set[str] = set()
        while True:
            used, begun = self._features - refused, False
            used.discard("stream" if schema and "response_format" in used else "response_format")
            if "max_tokens" in used:  # the older name, which more servers read
                used.discard("max_completion_tokens")
            try:
                for text in self._request(prompt, schema, used):
                    self._features, begun = self._features - refused, True
                    yield text
                return
            except Exception as error:  # each provider has its own
                if begun or not (more := refused_features(error, used)):
                    raise
                refused |= more

    def _request(
        self, prompt: Prompt, schema: dict[str, Any] | None, used: Set[str]
    ) -> Iterator[str]:
        model, messages = self._model, [("system", prompt.instructions), ("human", prompt.data)]
        if "system" not in used:
            messages = [("human", f"{prompt.instructions}\n\n{prompt.data}")]
        longest = self.budget.for_reply(prompt)
        values = {"temperature": 0, "max_tokens": longest, "max_completion_tokens": longest}
        if body := {name: value for name, value in values.items() if name in used}:
            model = model.model_copy(update={"extra_body": body})  # LangChain renames none of it
        if schema and "response_format" in used:
            result: Any = model.with_structured_output(schema, include_raw=True).invoke(messages)
            parsed, reply = result["parsed"], result["raw"]
            _check_whole(reply)
            # LangChain's parser would also take an object from the reasoning.
            yield (
                json.dumps(parsed) if isinstance(parsed, dict) and reply.tool_calls else reply.text
            )
            return
        for chunk in model.stream(messages) if "stream" in used else [model.invoke(messages)]:
            _check_whole(chunk)
            yield chunk.text


def open_llm(
    llm: object,
    llm_url: str | None = None,
    llm_timeout: float = LLM_TIMEOUT,
    llm_context: int | None = None,
) -> Callable[[str, object], str]:
    """A function from instructions and JSON data to text, with a bot's retries and safeguards."""
    model = ChatModel(llm, llm_url, llm_timeout, llm_context)

    def write(instructions: str, data: object) -> str:
        return "".join(model.stream(Prompt(instructions, json.dumps(data, ensure_ascii=False))))

    return write


def _resolve(model: object, base_url: str | None, timeout: float) -> BaseChatModel:
    if isinstance(model, str):
        return make_model(model, base_url, timeout)
    if not all(hasattr(model, name) for name in ("stream", "invoke", "with_structured_output")):
        raise UsageError(
            f"`llm` is a LangChain chat model or 'provider:name', not a {type(model).__name__}."
        )
    if base_url:
        raise UsageError("`llm_url` goes with an LLM's name. A chat model object has its own.")
    return model  # type: ignore[return-value]


def _check_whole(reply: BaseMessage) -> None:
    reasons = (reply.response_metadata.get(key) for key in _WHY_IT_ENDED)
    if any(str(reason).lower() in _UNFINISHED for reason in reasons):
        raise ModelError(CUT_SHORT)


def _parse(words: str) -> dict[str, Any]:
    try:
        found: dict[str, Any] = json.JSONDecoder().raw_decode(words, words.index("{"))[0]
    except (ValueError, RecursionError):
        raise ModelError("The LLM did not give the JSON object that it was asked for.") from None
    return found

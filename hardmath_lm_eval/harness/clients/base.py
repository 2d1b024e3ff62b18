"""What is known of any of lm-eval's model classes, and of those that have a tokenizer."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self
from unittest.mock import patch

from jinja2 import TemplateError

from ...answers.reading import traces
from ...models.backends import thinking
from ...util.errors import InputError

_LM_EVAL_TOKENS = 256  # This is what a model class takes when `max_gen_toks` is not given.


class Reply(str):
    """A response that knows how it ended. lm-eval logs it as text, and its cache keeps it whole."""

    finish_reason: str | None = None
    maybe_draft = False  # It was cut off, and nothing shows whether its prompt opened a trace.

    @classmethod
    def of(cls, text: str, finish_reason: str | None, maybe_draft: bool = False) -> Self:
        reply = cls(text)
        reply.finish_reason, reply.maybe_draft = finish_reason, maybe_draft
        return reply

    @staticmethod
    def known(response: str | None) -> "Reply":
        """With as much as is known of its ending."""
        return response if isinstance(response, Reply) else Reply(response or "")

    def saying(self, text: str) -> "Reply":
        return Reply.of(text, self.finish_reason, self.maybe_draft)


@dataclass
class Settings:
    """How one task is asked."""

    generation: dict[str, Any]
    given_tokens: int | None
    temperature_is_default: bool
    learnt_tokens: int = field(
        default=0, compare=False, repr=False
    )  # The default, once a server has replied.


class Client:
    """Any model class. Nothing is known of it but the text that it returns."""

    def __init__(self, lm: Any, metadata: Mapping[str, Any]) -> None:
        """lm-eval merges the model's arguments into a task's metadata."""
        self.lm, self.metadata = lm, metadata

    @property
    def given_tokens(self) -> int | None:
        """The limit in the model's arguments."""
        own = getattr(self.lm, "_max_gen_toks", _LM_EVAL_TOKENS)
        return self.metadata.get("max_gen_toks") or (None if own == _LM_EVAL_TOKENS else own)

    @cached_property
    def end_of_trace(self) -> str | None:
        """The marker at which lm-eval is told to drop a trace. It may be given as a token's number."""
        marker = getattr(self.lm, "think_end_token", self.metadata.get("think_end_token"))
        return self.lm.tokenizer.decode([marker]) if isinstance(marker, int) else marker

    def check(self, chat: bool) -> None:
        if self.end_of_trace and not hasattr(self.lm, "think_end_token"):
            raise InputError("Drop think_end_token from --model_args. This task finds a trace's end itself.")

    def chat_template(self, own: Callable[..., str]) -> Callable[..., str]:
        return own

    def shows_prompt(self, prompt: Any) -> bool:
        """Whether the model is given this text as it stands, so that it shows a trace that it opens."""
        return isinstance(prompt, str) and traces.is_rendered(prompt)

    def thinks(self, chat: bool, generation: Mapping[str, Any]) -> bool:
        """Whether its settings or its chat template say so."""
        if effort := generation.get("reasoning_effort"):
            return bool(effort != "none")
        told = thinking.by_variables({**self.metadata, **(generation.get("chat_template_kwargs") or {})})
        return bool(self.end_of_trace) if told is None else told

    def room(self, prompt: Any) -> int | None:
        """How many tokens the context has left after this prompt."""
        return None

    def decoding(self, generation: Mapping[str, Any]) -> dict[str, Any]:
        """Settings for every request, unless the user gives others."""
        return {}

    @contextmanager
    def keeping_all(self, settings: Mapping[str, Settings]) -> Iterator[None]:
        """Meanwhile prompts and traces stay whole. Other tasks meet the model as it was."""
        with patch.object(self.lm, "think_end_token", None, create=True):
            yield


class WithTokenizer(Client):
    def shows_prompt(self, prompt: Any) -> bool:
        return isinstance(prompt, str)

    @property
    def template(self) -> Any:
        return self.lm.tokenizer.chat_template

    @property
    def variables(self) -> dict[str, Any]:
        """What the chat template is told."""
        switch = getattr(self.lm, "enable_thinking", None)
        given = dict(getattr(self.lm, "chat_template_args", {}))
        return given if switch is None else given | {"enable_thinking": switch}

    def render(self, messages: Any, add_generation_prompt: bool = True, **variables: Any) -> str:
        ending = {
            "add_generation_prompt": add_generation_prompt,
            "continue_final_message": not add_generation_prompt,
        }
        told = self.variables | variables
        try:
            return str(self.lm.tokenizer.apply_chat_template(messages, tokenize=False, **ending, **told))
        except TemplateError as error:
            raise InputError(
                f"The model's chat template refuses the prompt ({error}). Try without --system_instruction."
            ) from None

    def chat_template(self, own: Callable[..., str]) -> Callable[..., str]:
        """lm-eval's own would drop a system prompt that is refused, and record it all the same."""

        def checked(messages: Any, **options: Any) -> str:
            self.render(messages, **options)
            return own(messages, **options)

        return checked

    def thinks(self, chat: bool, generation: Mapping[str, Any]) -> bool:
        if not chat:
            return super().thinks(chat, generation)
        return thinking.by_template(
            str(self.template),
            lambda variables: self.render(thinking.QUESTION, **variables),
            self.own_markers,
        )

    @cached_property
    def own_markers(self) -> dict[str, str]:
        return thinking.unknown_markers(str(self.template), lambda chat, told: self.render(chat, **told))

    def room(self, prompt: Any) -> int | None:
        return int(self.lm.max_length) - len(self.lm.tok_encode(prompt))

    def is_marker(self, token: str) -> bool:
        return thinking.is_marker(token, self.own_markers) or token == self.end_of_trace

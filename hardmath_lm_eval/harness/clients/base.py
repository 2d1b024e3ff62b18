"""What is known of any of lm-eval's model classes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self
from unittest.mock import patch

from ...answers.reading import traces
from ...models.backends import thinking
from ...models.backends.model import Model
from ...models.completion import Completion, Request
from ...models.options import ModelOptions
from ...util.errors import InputError


class Reply(str):
    """A response that knows how it ended. lm-eval logs it as text, and its cache keeps it whole."""

    completion: Completion
    maybe_draft: bool  # It was cut off, and nothing shows whether its prompt opened a trace.

    @classmethod
    def of(cls, completion: Completion, maybe_draft: bool = False) -> Self:
        reply = cls(completion.text)
        reply.completion, reply.maybe_draft = completion, maybe_draft
        return reply

    @staticmethod
    def known(response: str | None) -> "Reply":
        """With as much as is known of its ending."""
        return response if isinstance(response, Reply) else Reply.of(Completion(str(response or ""), ""))

    @property
    def finish_reason(self) -> str | None:
        return self.completion.finish_reason or None


def prompt_of(instance: Any) -> str:
    """A chat that a server will render is JSON text in a wrapper."""
    return str(getattr(instance.args[0], "prompt", instance.args[0]))


def request_of(instance: Any) -> Request:
    generation = instance.args[1]
    return Request(prompt_of(instance), instance.idx, generation["max_gen_toks"], tuple(generation["until"]))


class Client(Model):
    """Any model class. Nothing is known of it but its arguments and the text that it returns."""

    can_learn_limit = False
    chat_format: thinking.ChatFormat | None = None  # Where lm-eval applies a template that is in sight.

    def __init__(self, options: ModelOptions, lm: Any, metadata: Mapping[str, Any], *further: Any) -> None:
        """lm-eval merges the model's arguments into a task's metadata."""
        super().__init__(options, *further)
        self.lm, self.metadata, self._opens_trace = lm, metadata, False
        self.given_fields = options.arguments
        marker = getattr(lm, "think_end_token", metadata.get("think_end_token"))
        self.end_of_trace = lm.tokenizer.decode([marker]) if isinstance(marker, int) else marker

    def check(self) -> None:
        if self.end_of_trace and not hasattr(self.lm, "think_end_token"):
            raise InputError("Drop think_end_token from --model_args. This task finds a trace's end itself.")

    @staticmethod
    def dropped_arguments() -> dict[str, Any]:
        """The settings of a request that stand in --model_args, and that the model class ignores."""
        return {}

    def recorded(self) -> dict[str, Any]:
        """A run's settings, where lm-eval's results would misstate them."""
        return {}

    def renderer(self, own: Callable[..., str]) -> Callable[..., str]:
        """lm-eval's own would drop a system prompt that is refused, and on some classes the variables."""

        def rendered(messages: Any, add_generation_prompt: bool = True) -> str:
            assert self.chat_format
            return self.chat_format.render(
                messages, add_generation_prompt, continue_final_message=not add_generation_prompt
            )

        return rendered if self.chat_format else own

    def see(self, prompts: Iterable[str]) -> None:
        self._opens_trace |= any(map(traces.opened_by, prompts))

    def thinks(self) -> bool:
        if self._opens_trace or self.chat_format:
            return self._opens_trace or bool(self.chat_format and self.chat_format.thinks())
        told = thinking.by_request(self.options.arguments), thinking.by_variables(self.metadata)
        return next((thinks for thinks in told if thinks is not None), bool(self.end_of_trace))

    @cached_property
    def own_markers(self) -> dict[str, str]:
        """Those that the table lacks. A think_end_token shows only the closing."""
        shown = self.chat_format.own_markers if self.chat_format else {}
        is_new = self.end_of_trace and not shown and not traces.is_marker(self.end_of_trace)
        return {traces.THINK: str(self.end_of_trace)} if is_new else shown

    @property
    def may_hide_opening(self) -> bool:
        return super().may_hide_opening or not self._knows_opening

    @property
    def _knows_opening(self) -> bool:
        return traces.THINK not in self.own_markers or self.options.trace_opened is not None

    def shows_prompt(self, prompt: str) -> bool:
        return self._knows_opening and super().shows_prompt(prompt)

    def generation(self, limit: int) -> dict[str, Any]:
        """lm-eval's cache goes by `do_sample`, so that must agree with the temperature."""
        temperature = self.options.temperature
        sampling = {"temperature": temperature, "do_sample": bool(temperature)}
        return {**self.given_fields, **sampling, "max_gen_toks": limit}

    def samples(self, instances: Sequence[Any]) -> Sequence[Any]:
        """lm-eval repeats an instance for each of its samples."""
        return instances

    def keeping_all(self) -> Any:
        """A context in which prompts and traces stay whole. Other tasks meet the model as it was."""
        return patch.object(self.lm, "think_end_token", None, create=True)

    def read(self, prompt: str, response: str | None) -> Completion:
        completion = Reply.known(response).completion
        return completion._replace(
            text=thinking.with_usual_markers(completion.text, prompt, self.own_markers)
        )


def chat_format_of(
    lm: Any, metadata: Mapping[str, Any], template: Any, **variables: Any
) -> thinking.ChatFormat:
    """The metadata still has the switch for thinking that lm-eval's VLLM takes out of its own variables."""
    kept = {name: getattr(lm, name, None) for name in ("chat_template_args", "enable_thinking")}
    given = metadata.get("chat_template_args") if kept["chat_template_args"] is not None else None
    told = variables | dict(given or {}) | thinking.given_variables(kept)
    return thinking.ChatFormat(lm.tokenizer, str(template), told, "--system_instruction")

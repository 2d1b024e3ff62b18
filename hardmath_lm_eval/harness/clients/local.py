"""lm-eval's `hf` and `vllm`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any
from unittest.mock import patch

from ...models.backends import decoding, thinking
from ...models.completion import Completion
from ...util.errors import InputError
from ..evaluator import model_arguments, variables_of
from .base import Client, Reply, chat_format_of


class _Local(Client):
    hides_template, can_learn_limit = False, True
    watching: Callable[[dict[str, str]], Any]  # A context that notes how each text ended.

    @property
    def context(self) -> int:
        return int(self.lm.max_length)

    def count_tokens(self, prompt: str) -> int:
        return len(self.lm.tok_encode(prompt))

    def check(self) -> None:
        if self.options.chat and not self.chat_format:
            raise InputError(
                "The model has no chat template. Drop --apply_chat_template for a base model. If its chat "
                "format is code rather than a template, use `hardmath run`."
            )

    @contextmanager
    def keeping_all(self) -> Iterator[None]:
        endings: dict[str, str] = {}
        generate, store = self.lm.generate_until, self.lm.cache_hook.add_partial

        def ended(text: str) -> Reply:
            # A text that differs from the generated one was shortened at stop text.
            return Reply.of(Completion(text, endings.get(text, "stop")))

        def with_endings(requests: Sequence[Any]) -> list[Reply]:
            return list(map(ended, generate(requests)))

        with (
            self.watching(endings),
            super().keeping_all(),
            patch.object(self.lm, "generate_until", with_endings),
            patch.object(self.lm.cache_hook, "add_partial", lambda *key: store(*key[:2], ended(key[2]))),
        ):
            yield


class Transformers(_Local):
    @cached_property
    def chat_format(self) -> thinking.ChatFormat | None:  # type: ignore[override]
        template = self.options.chat and self.lm.tokenizer.chat_template
        return chat_format_of(self.lm, self.metadata, template) if template else None

    @contextmanager
    def watching(self, endings: dict[str, str]) -> Iterator[None]:
        lm, decode = self.lm, partial(self.lm.tok_decode, skip_special_tokens=False)
        _, hidden = thinking.special_tokens(lm.tokenizer, self.own_markers)

        def with_markers(tokens: Any, skip_special_tokens: bool = True) -> Any:
            if not skip_special_tokens:
                return decode(tokens)
            end = next((place for place, token in enumerate(tokens) if token in ends), None)
            text = decode([token for token in tokens[:end] if token not in hidden])
            endings[text] = "length" if end is None else "stop"
            return text

        with decoding.without_own_settings(lm.model, lm.tokenizer) as ends:
            with patch.object(lm, "tok_decode", with_markers):
                yield

    def generation(self, limit: int) -> dict[str, Any]:
        """Otherwise transformers samples among 50 tokens."""
        return ({"top_k": 0} if self.options.temperature else {}) | super().generation(limit)


class Vllm(_Local):
    @cached_property
    def chat_format(self) -> thinking.ChatFormat | None:  # type: ignore[override]
        """Mistral's tokenizer has no template to show, and renders a chat all the same."""
        own = self.lm.hf_chat_template
        template = self.options.chat and (own or getattr(self.lm.tokenizer, "chat_template", "unseen"))
        return chat_format_of(self.lm, self.metadata, template, chat_template=own) if template else None

    def check(self) -> None:
        super().check()
        if self.metadata.get("chat_template_args") == {}:  # Without our hook, lm-eval takes the switch out.
            raise InputError(
                "lm-eval ignores enable_thinking in chat_template_args. Give it in --model_args itself."
            )
        seed = variables_of("simple_evaluate").get("random_seed")
        if seed and self.options.temperature and not self.recorded():
            raise InputError(f"--seed does not reach vLLM's sampling. Add seed={seed} to --model_args.")

    def recorded(self) -> dict[str, Any]:
        return {name: value for name, value in model_arguments().items() if name == "seed"}

    def watching(self, endings: dict[str, str]) -> Any:
        generate = self.lm._model_generate

        def noted(**arguments: Any) -> Any:
            results = generate(**arguments)
            endings.update((result.outputs[0].text, result.outputs[0].finish_reason) for result in results)
            if failures := set(endings.values()) - {"stop", "length"}:
                raise InputError(f"vLLM ended a response with {failures.pop()!r}. Run the command again.")
            return results

        return patch.object(self.lm, "_model_generate", noted)

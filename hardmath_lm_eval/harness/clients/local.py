"""lm-eval's `hf` and `vllm`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

from ...models.backends import thinking
from ...util.errors import InputError
from .base import Reply, Settings, WithTokenizer


class _Local(WithTokenizer):
    def check(self, chat: bool) -> None:
        if chat and not self.template:
            raise InputError(
                "The model has no chat template. Drop --apply_chat_template for a base model. If its chat "
                "format is code rather than a template, use `hardmath run`."
            )

    def watching(self, endings: dict[str, str]) -> Any:
        """A patch that notes how each text ended."""
        raise NotImplementedError

    @contextmanager
    def keeping_all(self, settings: Mapping[str, Settings]) -> Iterator[None]:
        endings: dict[str, str] = {}
        generate = self.lm.generate_until

        def with_endings(requests: Sequence[Any]) -> list[Reply]:
            # A text that differs from the generated one was shortened at stop text.
            return [
                Reply.of(
                    thinking.with_usual_markers(text, request.args[0], self.own_markers),
                    endings.get(text, "stop"),
                )
                for request, text in zip(requests, generate(requests), strict=True)
            ]

        with self.watching(endings), super().keeping_all(settings):
            with patch.object(self.lm, "generate_until", with_endings):
                yield


class Transformers(_Local):
    def watching(self, endings: dict[str, str]) -> Any:
        from transformers import GenerationConfig

        lm, decode = self.lm, self.lm.tok_decode
        own_ends = lm.model.generation_config.eos_token_id
        ends = {lm.eot_token_id, *(own_ends if isinstance(own_ends, list) else [own_ends])} - {None}
        added = lm.tokenizer.added_tokens_decoder.items()
        hidden = {token for token, text in added if text.special and not self.is_marker(text.content)}

        def with_markers(tokens: Any, skip_special_tokens: bool = True) -> Any:
            if not skip_special_tokens:
                return decode(tokens, skip_special_tokens=False)
            end = next((place for place, token in enumerate(tokens) if token in ends), None)
            text = decode([token for token in tokens[:end] if token not in hidden], skip_special_tokens=False)
            endings[text] = "length" if end is None else "stop"
            return text

        # A model's own penalties and beams would apply even to greedy decoding.
        bare = GenerationConfig(eos_token_id=sorted(ends))
        patches = ExitStack()
        patches.enter_context(patch.object(lm, "tok_decode", with_markers))
        generating = lm.model.get_base_model() if hasattr(lm.model, "get_base_model") else lm.model
        patches.enter_context(patch.object(generating, "generation_config", bare))
        return patches

    def decoding(self, generation: Mapping[str, Any]) -> dict[str, Any]:
        """Otherwise transformers samples among 50 tokens."""
        return {"top_k": 0} if generation["do_sample"] else {}


class Vllm(_Local):
    @property
    def template(self) -> Any:
        """Mistral's tokenizer has none to show, and renders a chat all the same."""
        return self.lm.hf_chat_template or getattr(self.lm.tokenizer, "chat_template", "unseen")

    @property
    def variables(self) -> dict[str, Any]:
        return {"chat_template": self.lm.hf_chat_template} | super().variables

    def check(self, chat: bool) -> None:
        super().check(chat)
        if self.metadata.get("chat_template_args") == {}:  # lm-eval has taken the switch out of it.
            raise InputError(
                "lm-eval ignores enable_thinking in chat_template_args. Give it in --model_args itself."
            )

    def chat_template(self, own: Callable[..., str]) -> Callable[..., str]:
        """lm-eval would pass enable_thinking=None, which some templates take for off."""
        return self.render

    def watching(self, endings: dict[str, str]) -> Any:
        generate = self.lm._model_generate

        def noted(**arguments: Any) -> Any:
            results = generate(**arguments)
            endings.update((result.outputs[0].text, result.outputs[0].finish_reason) for result in results)
            return results

        return patch.object(self.lm, "_model_generate", noted)

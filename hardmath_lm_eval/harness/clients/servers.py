"""lm-eval's models on OpenAI-compatible servers. Our own back end asks, with their address and headers.

lm-eval's client would cut the prompt, drop the finish reason and the trace, and give all samples one seed.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import Any
from unittest.mock import patch

from tqdm import tqdm

from ...models.backends import thinking
from ...models.backends.api import CLIENT_DEFAULTS, Api
from ...models.backends.connection import Connection
from ...models.completion import Request
from ...models.options import ModelOptions
from ...util.errors import InputError
from .base import Client, Reply, chat_format_of, request_of

_LM_EVAL_SEED = 1234  # Its default stands for ours, so that both routes draw the same samples.


class _Server(Client, Api):
    can_learn_limit = True
    takes_chat: bool

    def __init__(self, options: ModelOptions, lm: Any, metadata: Mapping[str, Any]) -> None:
        self.is_templated, fields = options.chat, dict(options.arguments)
        pace = {"num_concurrent": max(lm._concurrent, lm._batch_size)}
        pace |= {name: metadata[name] for name in CLIENT_DEFAULTS if name in metadata}
        variables = fields.get("chat_template_kwargs") or {}
        has_flag = self.takes_chat and variables.get("thinking") == variables.get("enable_thinking")
        sent = replace(
            options,
            model=lm.model,
            base_url=lm.base_url,
            chat=self.takes_chat,
            thinking=variables.get("thinking") if has_flag else None,  # The flag sends these two variables.
            seed=0 if lm._seed == _LM_EVAL_SEED else lm._seed,
            arguments=pace | {"stop": fields.pop("until", None) or None} | fields,
        )
        address = lm.base_url.rstrip("/").removesuffix("/completions").removesuffix("/chat")
        super().__init__(sent, lm, metadata, Connection.given(address, lm.header, lm.verify_certificate))
        self.given_fields = options.arguments

    def check(self) -> None:
        Api.check(self)

    def samples(self, instances: Sequence[Any]) -> Sequence[Any]:
        """Each has its number, from which its seed is made."""
        numbers: dict[int, Iterator[int]] = defaultdict(count)
        return [replace(instance, idx=next(numbers[id(instance)])) for instance in instances]

    def keeping_all(self) -> Any:
        return patch.object(self.lm, "generate_until", self._generate)

    def _generate(self, instances: Sequence[Any]) -> list[Reply]:
        arguments, done = {request_of(instance): instance.args for instance in instances}, {}
        with tqdm(total=len(arguments), desc="Requesting API") as progress:
            for finished in self.complete(list(arguments)):
                for request, completion in finished:
                    done[request] = Reply.of(completion)
                    if completion.finish_reason != "failed":
                        self.lm.cache_hook.add_partial("generate_until", arguments[request], done[request])
                progress.update(len(finished))
        if causes := [reply for reply in done.values() if reply.finish_reason == "failed"]:
            raise InputError(
                f"{len(causes)} of {len(done)} requests failed: {causes[0]}. To keep responses between "
                "tries, add --use_cache FILE or use `hardmath run`."
            )
        return [done[request_of(instance)] for instance in instances]


class ChatServer(_Server):
    takes_chat = True

    def check(self) -> None:
        super().check()
        if not self.is_templated:
            raise InputError("This model takes a chat. Add --apply_chat_template.")


class CompletionServer(_Server):
    takes_chat = False

    def __init__(self, options: ModelOptions, lm: Any, metadata: Mapping[str, Any]) -> None:
        super().__init__(options, lm, metadata)
        if options.chat and lm.tokenizer_backend == "huggingface" and lm.tokenized_requests:
            self.chat_format = chat_format_of(lm, metadata, lm.tokenizer.chat_template)
        self._has_special_marker = bool(thinking.special_tokens(lm.tokenizer, self.own_markers)[0])

    def check(self) -> None:
        super().check()
        if self.is_templated and not self.chat_format:
            raise InputError(
                "This model cannot apply a chat template as it is. Add tokenizer_backend=huggingface to "
                "--model_args, or use --model local-chat-completions."
            )

    def _fields(self, request: Request, max_tokens: int) -> dict[str, Any]:
        """A rendered prompt goes as tokens, so that the server adds no second start token."""
        markers = {"skip_special_tokens": False} if self._has_special_marker else {}
        tokens = {"prompt": [self.lm.tok_encode(request.prompt)]} if self.lm.tokenized_requests else {}
        return markers | super()._fields(request, max_tokens) | tokens

"""lm-eval's models on OpenAI-compatible servers. Our own back end asks, with their address and headers.

lm-eval's client would cut the prompt, drop the finish reason and the trace, and give all samples one seed.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import Any
from unittest.mock import patch

from tqdm import tqdm

from ...answers.reading import traces
from ...models.backends import thinking
from ...models.backends.api import CLIENT_DEFAULTS, Api
from ...models.backends.connection import Connection
from ...models.completion import Request
from ...models.options import ModelOptions
from ...util.errors import InputError
from ..evaluator import model_arguments, variables_of
from .base import Client, Reply, chat_format_of, request_of

_LM_EVAL_SEED = 1234  # The model class's default.
# Other arguments, such as a key or a task's metadata, must not reach a request.
_FOR_REQUESTS = re.compile(
    r"temperature|^top_|_p$|_penalty$|^mirostat|thinking|reasoning|effort|^chat_template_(kw)?args$"
    r"|^(do_sample|logit_bias|verbosity|stop|stream|skip_special_tokens|max_(new_|completion_)?tokens)$"
)
_FOR_TEMPLATES = (*thinking.SWITCHES, "chat_template_args", "chat_template_kwargs")


def _seed(lm: Any) -> int:
    """The model's own, if it was given, and otherwise that of --seed."""
    is_given = "seed" in model_arguments() or lm._seed != _LM_EVAL_SEED
    return int(lm._seed if is_given else variables_of("simple_evaluate").get("random_seed") or 0)


class _Server(Client, Api):
    can_learn_limit = True
    takes_chat: bool
    not_sent: tuple[str, ...] = ()

    def __init__(self, options: ModelOptions, lm: Any, metadata: Mapping[str, Any]) -> None:
        self.is_templated = options.chat
        fields = {name: value for name, value in options.arguments.items() if name not in self.not_sent}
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
            seed=_seed(lm),
            arguments=pace | {"stop": fields.pop("until", None) or None} | fields,
        )
        address = lm.base_url.rstrip("/").removesuffix("/completions").removesuffix("/chat")
        super().__init__(sent, lm, metadata, Connection.given(address, lm.header, lm.verify_certificate))
        self.given_fields = options.arguments

    @staticmethod
    def dropped_arguments() -> dict[str, Any]:
        return {name: value for name, value in model_arguments().items() if _FOR_REQUESTS.search(name)}

    def recorded(self) -> dict[str, Any]:
        seed = self.given_fields.get("seed", self.options.seed)
        return {"seed": seed, "chat_template": bool(self.is_templated), "max_length": self.context}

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
    takes_chat, not_sent = False, _FOR_TEMPLATES

    def __init__(self, options: ModelOptions, lm: Any, metadata: Mapping[str, Any]) -> None:
        super().__init__(options, lm, metadata)
        self._variables = thinking.request_variables(options.arguments)
        if options.chat and lm.tokenizer_backend == "huggingface" and lm.tokenized_requests:
            if effort := self._extra.pop("reasoning_effort", None):
                self._variables["reasoning_effort"] = effort
            self.chat_format = chat_format_of(lm, metadata, lm.tokenizer.chat_template, **self._variables)
        if (told := thinking.by_variables(self._variables)) is not None:
            self.evidence.thinking = told
        self._max_length = model_arguments().get("max_length") if lm.tokenized_requests else None
        self._has_special_marker = bool(thinking.special_tokens(lm.tokenizer, self.own_markers)[0])

    @property
    def context(self) -> int | None:
        return self._max_length

    def count_tokens(self, prompt: str) -> int:
        return len(self.lm.tok_encode(prompt))

    def check(self) -> None:
        super().check()
        if self.is_templated and not self.chat_format:
            raise InputError(
                "This model cannot apply a chat template as it is. Add tokenizer_backend=huggingface to "
                "--model_args, or use --model local-chat-completions."
            )
        if self.chat_format and self.evidence.thinking is False:
            if traces.opened_by(self.chat_format.render(thinking.QUESTION)):
                raise InputError("The chat template opens a trace in any case. Drop the switch for thinking.")
        for name in self._variables:
            if not self.chat_format:
                raise InputError(f"{name} works through the chat template. Add --apply_chat_template.")
            # The replies show whether a switch holds.
            if name not in thinking.SWITCHES and name not in self.chat_format.template:
                raise InputError(f"The chat template ignores {name}. Drop it, or use local-chat-completions.")

    def _fields(self, request: Request, max_tokens: int) -> dict[str, Any]:
        """A rendered prompt goes as tokens, so that the server adds no second start token."""
        markers = {"skip_special_tokens": False} if self._has_special_marker else {}
        tokens = {"prompt": [self.lm.tok_encode(request.prompt)]} if self.lm.tokenized_requests else {}
        return markers | super()._fields(request, max_tokens) | tokens

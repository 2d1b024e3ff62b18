"""lm-eval's models on OpenAI-compatible servers. Our own back end asks, with their address and headers.

lm-eval's client would cut the prompt, drop the finish reason and the trace, and give all samples one seed.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any
from unittest.mock import patch

from tqdm import tqdm

from ...models.backends.api import CLIENT_DEFAULTS, Api
from ...models.backends.connection import Connection
from ...models.completion import Completion, Request
from ...models.options import THINKING_MAX_TOKENS, ModelOptions
from ...util.errors import InputError
from .base import Client, Reply, Settings, WithTokenizer

_LM_EVAL_SEED = 1234  # Its default stands for ours, so that both routes draw the same samples.
_OWN_FIELDS = ("max_gen_toks", "temperature", "do_sample", "until")


def _thinking(generation: Mapping[str, Any]) -> bool | None:
    """The flag of `hardmath run` that sends these two variables of a chat template."""
    variables = generation.get("chat_template_kwargs") or {}
    return (
        variables.get("thinking") if variables.get("thinking") == variables.get("enable_thinking") else None
    )


class _Backend(Api):
    def __init__(self, options: ModelOptions, lm: Any) -> None:
        address = lm.base_url.rstrip("/").removesuffix("/completions").removesuffix("/chat")
        super().__init__(options, Connection.given(address, lm.header, lm.verify_certificate))
        self.lm = lm

    def _fields(self, request: Request, max_tokens: int) -> dict[str, Any]:
        """A rendered prompt goes as tokens, so that the server adds no second start token."""
        is_tokenized = not self.chat and self.lm.tokenized_requests
        tokens = {"prompt": [self.lm.tok_encode(request.prompt)]} if is_tokenized else {}
        return super()._fields(request, max_tokens) | tokens


class _Server(Client):
    takes_chat: bool

    def room(self, prompt: Any) -> int | None:
        """The server knows its context, and the back end fits the default limit to it."""
        return None

    def keeping_all(self, settings: Mapping[str, Settings]) -> Any:
        return patch.object(self.lm, "generate_until", partial(self._generate, settings))

    def _options(self, settings: Settings) -> ModelOptions:
        generation = self.decoding(settings.generation) | settings.generation
        pace = {"num_concurrent": max(self.lm._concurrent, self.lm._batch_size)}
        pace |= {name: self.metadata[name] for name in CLIENT_DEFAULTS if name in self.metadata}
        fields = {name: value for name, value in generation.items() if name not in _OWN_FIELDS}
        return ModelOptions(
            self.lm.model,
            base_url=self.lm.base_url,
            chat=self.takes_chat,
            thinking=_thinking(generation) if self.takes_chat else None,
            trace_opened=self.metadata.get("trace_opened"),
            max_tokens=settings.given_tokens,
            temperature=generation["temperature"],
            temperature_is_default=settings.temperature_is_default,
            seed=0 if self.lm._seed == _LM_EVAL_SEED else self.lm._seed,
            arguments=pace | {"stop": generation["until"] or None} | fields,
        )

    def _generate(self, settings: Mapping[str, Settings], instances: Sequence[Any]) -> list[Reply]:
        """Tasks with the same settings are asked together, so that what one shows of the model serves all."""
        replies: dict[int, Reply] = {}
        for shared in {repr(each): each for each in settings.values()}.values():
            alike = [each for each in settings.values() if each == shared]
            places = [at for at, instance in enumerate(instances) if settings[instance.task_name] in alike]
            backend = _Backend(self._options(shared), self.lm)
            backend.check()
            replies.update(zip(places, self._replies(backend, [instances[at] for at in places]), strict=True))
            for each in alike:
                each.learnt_tokens = backend.default_tokens
        return [replies[place] for place in range(len(instances))]

    def _replies(self, backend: Api, instances: Sequence[Any]) -> list[Reply]:
        counts: Counter[int] = Counter()
        requests = []
        for instance in instances:  # lm-eval repeats an instance for each of its samples.
            prompt, generation = instance.args
            text = prompt.prompt if self.takes_chat else prompt
            requests.append(
                Request(text, counts[id(instance)], generation["max_gen_toks"], tuple(generation["until"]))
            )
            counts[id(instance)] += 1
        arguments = {request: instance.args for request, instance in zip(requests, instances, strict=True)}
        done = self._complete(backend, arguments)
        if not backend.options.max_tokens:
            short = [at for at, end in done.items() if end.finish_reason == "length" and not end.max_tokens]
            short = [request for request in short if request.max_tokens < THINKING_MAX_TOKENS]
            # Where no reply has ended, one with more room shows whether the others are traces.
            if short and backend.needs_long_reply:
                self._complete(backend, {short[0]._replace(max_tokens=THINKING_MAX_TOKENS): None})
            if backend.default_tokens == THINKING_MAX_TOKENS:  # The back end now raises each limit itself.
                done |= self._complete(backend, {request: arguments[request] for request in short})
        return [_reply(done[request], backend) for request in requests]

    def _complete(self, backend: Api, arguments: Mapping[Request, Any]) -> dict[Request, Completion]:
        done = {}
        with tqdm(total=len(arguments), desc="Requesting API") as progress:
            for finished in backend.complete(list(arguments)):
                for request, completion in finished:
                    done[request] = completion
                    if completion.finish_reason == "stop" and arguments[request]:
                        reply = _reply(completion, backend)
                        self.lm.cache_hook.add_partial("generate_until", arguments[request], reply)
                progress.update(len(finished))
        if causes := [end.text for end in done.values() if end.finish_reason == "failed"]:
            raise InputError(
                f"{len(causes)} of {len(done)} requests failed: {causes[0]}. To keep responses between "
                "tries, add --use_cache FILE or use `hardmath run`."
            )
        return done


def _reply(completion: Completion, backend: Api) -> Reply:
    may_be_trace = completion.finish_reason == "length" and not completion.reasoned
    return Reply.of(completion.text, completion.finish_reason, may_be_trace and backend.may_hide_opening)


class ChatServer(_Server):
    takes_chat = True

    def check(self, chat: bool) -> None:
        if not chat:
            raise InputError("This model takes a chat. Add --apply_chat_template.")

    def thinks(self, chat: bool, generation: Mapping[str, Any]) -> bool:
        return _thinking(generation) is not False and super().thinks(chat, generation)


class CompletionServer(_Server, WithTokenizer):
    takes_chat = False

    def check(self, chat: bool) -> None:
        if chat and not (self.lm.tokenizer_backend == "huggingface" and self.lm.tokenized_requests):
            raise InputError(
                "This model cannot apply a chat template as it is. Add tokenizer_backend=huggingface to "
                "--model_args, or use --model local-chat-completions."
            )

    def decoding(self, generation: Mapping[str, Any]) -> dict[str, Any]:
        added = getattr(self.lm.tokenizer, "added_tokens_decoder", {}).values()
        has_special_marker = any(token.special and self.is_marker(token.content) for token in added)
        return {"skip_special_tokens": False} if has_special_marker else {}

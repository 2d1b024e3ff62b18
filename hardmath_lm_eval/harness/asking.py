"""Under plain `lm_eval`, a model is asked as `hardmath run` would ask it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from unittest.mock import patch

from ..answers.reading import traces
from ..models.backends.evidence import server_remarks
from ..models.completion import Completion
from ..models.options import LEAST_ROOM, ModelOptions
from ..runs.settings import AS_ASKED
from ..util.errors import InputError
from ..util.log import logger
from .clients import client_class
from .clients.base import Client, Reply, prompt_of, request_of
from .evaluator import ending_lm_eval

_NEXT_PROBLEM = "\n\nProblem:\n"
_LIMITS = ("max_gen_toks", "max_new_tokens", "max_tokens", "max_completion_tokens")  # lm-eval takes any.
_LM_EVAL_TOKENS = 256  # This is what a model class takes when `max_gen_toks` is not given.


def settled(task: Any, lm: Any, chat: bool) -> ModelOptions:
    """A task's settings as those of `hardmath run`. Its metadata holds the model's arguments too."""
    fields, metadata = dict(task.config.generation_kwargs), task.config.metadata or {}
    for name, value in client_class(lm).dropped_arguments().items():
        if fields.setdefault(name, value) != value:
            raise InputError(f"--model_args has another {name} than --gen_kwargs or the task. Drop one.")
    own = getattr(lm, "_max_gen_toks", _LM_EVAL_TOKENS)
    limits = [metadata.get("max_gen_toks") or (None if own == _LM_EVAL_TOKENS else own)]
    limits += [fields.pop(name) for name in _LIMITS if name in fields]
    until = [fields["until"]] if isinstance(fields["until"], str) else fields["until"]
    fields["until"] = [] if chat and until == [_NEXT_PROBLEM] else until  # A chat reply ends by itself.
    samples, temperature = fields.pop("do_sample", None), fields.pop("temperature", None)
    options = ModelOptions(
        "", chat=chat, trace_opened=metadata.get("trace_opened"), max_tokens=limits[-1], arguments=fields
    )
    if temperature is None:
        return options.for_samples(task.config.repeats if samples is None else 1 + bool(samples))
    if not isinstance(temperature, int | float):
        raise InputError("The temperature must be a number of at least 0.")
    return replace(options, temperature=0.0 if samples is False else float(temperature))


def _limited(client: Client, instance: Any, limit: int | None = None) -> Any:
    """The limit must fit the context, since lm-eval would cut the prompt to make room."""
    room = client.room(prompt_of(instance))
    if room is not None and room < (needed := client.options.max_tokens or LEAST_ROOM):
        raise InputError(
            f"A prompt leaves {max(room, 0):,} tokens of the context, and the response needs {needed:,}. "
            "Lower max_gen_toks or --num_fewshot, or raise max_length=N in --model_args."
        )
    return instance.args[0], client.generation(limit or client.limit(room))


def _replies(lm: Any, client: Client, instances: Sequence[Any]) -> list[Reply]:
    """lm-eval's cache lies between `lm` and the client."""

    def complete(asked: Sequence[Any]) -> list[Completion]:
        with client.keeping_all():
            texts = lm.generate_until(asked) if asked else []
        completions = [client.read(prompt_of(each), text) for each, text in zip(asked, texts, strict=True)]
        for completion in completions:
            client.evidence.add(completion)
        return completions

    samples = client.samples(instances)
    done = dict(enumerate(complete(samples)))
    short = {
        at: request_of(samples[at])
        for at, end in done.items()
        if end.finish_reason == "length" and not end.max_tokens
    }
    for probe in client.probes(list(short.values())):
        first = samples[min(short)]
        complete([replace(first, arguments=_limited(client, first, probe.max_tokens))])
    for at in short:
        instances[at].arguments = samples[at].arguments = _limited(client, samples[at])
    raised = [at for at, request in short.items() if request_of(samples[at]) != request]
    done |= zip(raised, complete([samples[at] for at in raised]), strict=True)
    return with_traces(client, list(zip(map(prompt_of, samples), done.values(), strict=True)))


def with_traces(client: Client, answered: Sequence[tuple[str, Completion]]) -> list[Reply]:
    """Give each response the opening that stood in its prompt, so that a draft cannot pass for a reply."""
    openings = [traces.closed_unopened(end.text) for _, end in answered if end.finish_reason != "length"]
    usual = traces.usual_opening(openings)
    unknown = [prompt for prompt, end in answered if not end.finish_reason]
    if unknown and any(openings) and not usual and client.options.trace_opened is None:
        if not (client.shows_prompt(unknown[0]) or traces.opened_by(unknown[0])):
            raise InputError(
                "Some responses close a reasoning trace that they never opened, so the others may be cut-off "
                """drafts. If the model's template opens one, add --metadata '{"trace_opened": true}'."""
            )
    replies = []
    for prompt, end in answered:
        text = traces.reopened(end.text, client.opening(prompt, end, usual))
        # Where a model class gives no finish reason, a trace shows whether the response got past it.
        trace, rest = traces.split(text)
        reason = end.finish_reason or (trace and ("length" if rest is None else "stop"))
        replies.append(Reply.of(end._replace(text=text, finish_reason=reason), client.may_be_draft(end)))
    return replies


def _record(task: Any, client: Client, answered: Sequence[tuple[Any, Completion]]) -> list[str]:
    """lm-eval's results take the task's config. What a server refused is None there, and has a note."""
    limit, refused = client.limit(None), dict.fromkeys(name for _, end in answered for name in end.refused)
    lowered = [end.max_tokens for _, end in answered if end.max_tokens and end.max_tokens < limit]
    if lowered:
        limit = max(end.max_tokens or request_of(instance).max_tokens for instance, end in answered)
    task.config.generation_kwargs = client.generation(limit) | refused
    notes = server_remarks(refused, lowered)
    if settings := {name: refused.get(name, value) for name, value in client.recorded().items()}:
        record = {AS_ASKED: {"settings": settings, "notes": notes}}
        task.config.metadata = (task.config.metadata or {}) | record
    return notes


class Gate:
    """It takes the place of a model's `generate_until`, which lm-eval calls once for all tasks."""

    def __init__(self, lm: Any) -> None:
        self.lm, self.standing_in = lm, patch.object(lm, "generate_until", self)
        self.tasks: dict[str, tuple[Any, Client]] = {}  # Ours, by name.

    @classmethod
    def before(cls, lm: Any) -> "Gate":
        gate = vars(lm).get("generate_until")
        return gate if isinstance(gate, cls) else cls(lm).standing_in.start()

    def admit(self, task: Any, client: Client) -> None:
        """Tasks with the same settings share a client, so that what one shows of the model serves all."""
        client = next((other for _, other in self.tasks.values() if other.options == client.options), client)
        client.see(map(prompt_of, task.instances))
        for instance in task.instances:
            instance.arguments = _limited(client, instance)
        self.tasks[task.task_name] = task, client

    def __call__(self, instances: Sequence[Any], **options: Any) -> Sequence[str]:
        self.standing_in.stop()
        clients = {name: client for name, (_, client) in self.tasks.items()}
        replies = {}
        for client in dict.fromkeys(clients.get(instance.task_name) for instance in instances):
            own = [instance for instance in instances if clients.get(instance.task_name) is client]
            with ending_lm_eval():
                texts = _replies(self.lm, client, own) if client else self.lm.generate_until(own, **options)
            replies[client] = iter(texts)
        texts, notes = [next(replies[clients.get(instance.task_name)]) for instance in instances], []
        for name, (task, client) in self.tasks.items():
            pairs = zip(instances, texts, strict=True)
            notes += _record(
                task, client, [(at, text.completion) for at, text in pairs if at.task_name == name]
            )
        for note in dict.fromkeys(notes):
            logger.warning(note)
        return texts

"""Under plain `lm_eval`, a model is asked as `hardmath run` would ask it."""

from collections.abc import Sequence
from typing import Any
from unittest.mock import patch

from ..answers.reading import traces
from ..models.options import DEFAULT_MAX_TOKENS, LEAST_ROOM, SAMPLING_TEMPERATURE, THINKING_MAX_TOKENS, fitted
from ..util.errors import InputError
from .clients.base import Client, Reply, Settings
from .evaluator import ending_lm_eval

_NEXT_PROBLEM = "\n\nProblem:\n"
_LIMITS = ("max_gen_toks", "max_new_tokens", "max_tokens", "max_completion_tokens")  # lm-eval takes any.


def _opened_by(prompt: Any) -> str:
    return traces.opened_by(prompt) if isinstance(prompt, str) else ""


def _stated_opening(task: Any) -> str | None:
    opened = (task.config.metadata or {}).get("trace_opened")
    return None if opened is None else traces.THINK if opened else ""


def settle(task: Any, client: Client, chat: bool) -> Settings:
    """Fill in a task's generation settings, which the results record, once its prompts are built."""
    generation = task.config.generation_kwargs
    limits = [generation.pop(name) for name in _LIMITS if name in generation]
    settings = Settings(
        generation, limits[-1] if limits else client.given_tokens, "temperature" not in generation
    )
    opens_trace = _stated_opening(task) or any(_opened_by(instance.args[0]) for instance in task.instances)
    default = THINKING_MAX_TOKENS if opens_trace or client.thinks(chat, generation) else DEFAULT_MAX_TOKENS
    generation["max_gen_toks"] = settings.given_tokens or default

    # lm-eval's cache goes by `do_sample`, so it must agree with the temperature.
    samples = generation.get("do_sample", task.config.repeats > 1)
    temperature = float(generation.get("temperature", SAMPLING_TEMPERATURE if samples else 0))
    generation["temperature"] = temperature if generation.get("do_sample", True) else 0.0
    generation["do_sample"] = generation["temperature"] > 0

    if isinstance(generation["until"], str):
        generation["until"] = [generation["until"]]
    if chat and generation["until"] == [_NEXT_PROBLEM]:  # A chat reply ends by itself.
        generation["until"] = []
    for instance in task.instances:
        prompt = instance.args[0]
        limit = {"max_gen_toks": _limit(client.room(prompt), settings)}
        instance.arguments = prompt, client.decoding(generation) | generation | limit
    return settings


def _limit(room: int | None, settings: Settings) -> int:
    """It must fit the context, since lm-eval would cut the prompt to make room."""
    if room is not None and room < (needed := settings.given_tokens or LEAST_ROOM):
        raise InputError(
            f"A prompt leaves {max(room, 0):,} tokens of the context, and the response needs {needed:,}. "
            "Lower max_gen_toks or --num_fewshot, or raise max_length=N in --model_args."
        )
    return settings.given_tokens or fitted(settings.generation["max_gen_toks"], room)


class Gate:
    """It takes the place of a model's `generate_until`, which lm-eval calls once for all tasks."""

    def __init__(self, lm: Any, client: Client) -> None:
        self.lm, self.client = lm, client
        self.standing_in = patch.object(lm, "generate_until", self)
        self.settings: dict[str, Settings] = {}  # Of each of our tasks.

    @classmethod
    def before(cls, lm: Any, client: Client) -> "Gate":
        gate = vars(lm).get("generate_until")
        gate = gate if isinstance(gate, cls) else cls(lm, client).standing_in.start()
        gate.client = client  # An evaluation that was stopped may have left its gate.
        return gate

    def __call__(self, instances: Sequence[Any], **options: Any) -> list[str]:
        self.standing_in.stop()
        ours = [instance for instance in instances if instance.task_name in self.settings]
        others = [instance for instance in instances if instance.task_name not in self.settings]
        with ending_lm_eval(), self.client.keeping_all(self.settings):
            our_replies = iter(self.lm.generate_until(ours) if ours else ())
        for settings in self.settings.values():
            if not settings.given_tokens:
                settings.generation["max_gen_toks"] = max(
                    settings.generation["max_gen_toks"], settings.learnt_tokens
                )
        other_replies = iter(self.lm.generate_until(others, **options) if others else ())
        return [
            next(our_replies if instance.task_name in self.settings else other_replies)
            for instance in instances
        ]


def _unseen_opening(replies: Sequence[Reply]) -> str:
    """What a chat template that is out of sight opens. Only a response that ended can show it."""
    openings = [traces.closed_unopened(reply) for reply in replies if reply.finish_reason != "length"]
    opening = traces.usual_opening(openings)
    if any(openings) and not opening and not all(reply.finish_reason for reply in replies):
        raise InputError(
            "Some responses close a reasoning trace that they never opened, so the others may be cut-off "
            """drafts. If the model's template opens one, add --metadata '{"trace_opened": true}'."""
        )
    return opening


def restore_traces(task: Any, client: Client) -> None:
    """Give each response the opening that stood in its prompt, so that a draft cannot pass for a reply."""
    opening, marker = _stated_opening(task), client.end_of_trace
    is_own_marker = marker and not traces.is_marker(marker)  # No grader knows it, nor its opening.
    for instance in task.instances:
        # Several processes pad their shares with further requests.
        instance.resps[:] = map(Reply.known, instance.resps[: instance.repeats])
        if marker and is_own_marker:
            instance.resps[:] = [
                reply.saying(reply.replace(marker, traces.END_THINK)) for reply in instance.resps
            ]
    if opening is None and (is_own_marker or not client.shows_prompt(task.instances[0].args[0])):
        replies = [reply for instance in task.instances for reply in instance.resps]
        never_ends = is_own_marker and all(reply.finish_reason == "length" for reply in replies)
        opening = traces.THINK if never_ends else _unseen_opening(replies)
    for instance in task.instances:
        own = _opened_by(instance.args[0]) or opening or ""
        instance.resps[:] = [_whole(reply, own) for reply in instance.resps]


def _whole(reply: Reply, opening: str) -> Reply:
    """Where a model class gives no finish reason, a trace shows whether the response got past it."""
    whole = reply.saying(traces.reopened(reply, opening))
    trace, rest = traces.split(whole)
    if trace and not whole.finish_reason:
        whole.finish_reason = "length" if rest is None else "stop"
    return whole

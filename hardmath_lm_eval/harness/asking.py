"""Under plain `lm_eval`, a model is asked as `hardmath run` would ask it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from unittest.mock import patch

from ..answers.reading import traces
from ..models.options import DEFAULT_MAX_TOKENS, THINKING_MAX_TOKENS
from ..util.errors import InputError
from .clients.base import Client, Reply, finish_reason
from .evaluator import ending_lm_eval

NEXT_PROBLEM = "\n\nProblem:\n"
_LIMITS = ("max_gen_toks", "max_new_tokens", "max_tokens", "max_completion_tokens")  # lm-eval takes any.
_SAMPLING_TEMPERATURE = 0.7
_LEAST_ROOM, _ROOM_STEP = 256, 64


def _stated_opening(task: Any) -> str | None:
    opened = (task.config.metadata or {}).get("trace_opened")
    return None if opened is None else traces.THINK if opened else ""


class Asking:
    """One task's settings, which are settled once its prompts are built."""

    def __init__(self, task: Any, client: Client, chat: bool) -> None:
        self.task, self.client, self.generation = task, client, task.config.generation_kwargs
        limits = [self.generation.pop(name) for name in _LIMITS if name in self.generation]
        self.given_tokens = limits[-1] if limits else client.given_tokens
        thinks = _stated_opening(task) or client.thinks(chat, self.generation)
        thinks = thinks or any(_opened_by(instance.args[0]) for instance in task.instances)
        default = THINKING_MAX_TOKENS if thinks else DEFAULT_MAX_TOKENS
        self.generation["max_gen_toks"] = self.given_tokens or default
        self._settle_sampling()
        if chat and self.generation["until"] == [NEXT_PROBLEM]:  # A chat reply ends by itself.
            self.generation["until"] = []
        for instance in task.instances:
            self._set_arguments(instance)

    def _settle_sampling(self) -> None:
        """lm-eval's cache goes by `do_sample`, and its clients for servers by the temperature."""
        samples = self.generation.get("do_sample", self.task.config.repeats > 1 or None)
        temperature = self.generation.get("temperature", _SAMPLING_TEMPERATURE if samples else 0.0)
        if self.generation.get("do_sample") is False:
            temperature = 0.0
        self.generation |= {"temperature": float(temperature), "do_sample": temperature > 0}

    def _set_arguments(self, instance: Any) -> None:
        """The limit is fitted to the context, since lm-eval would cut the prompt to make room."""
        prompt, tokens = instance.args[0], self.generation["max_gen_toks"]
        if (room := self.client.room(prompt)) is not None:
            if room < (needed := self.given_tokens or _LEAST_ROOM):
                raise InputError(
                    f"A prompt of {self.task.task_name} leaves {max(room, 0):,} tokens of the context, and "
                    f"the response needs {needed:,}. Lower max_gen_toks or --num_fewshot, or give a longer "
                    "context with max_length=N in --model_args."
                )
            tokens = self.given_tokens or min(tokens, room - room % _ROOM_STEP)
        instance.arguments = prompt, self.client.decoding() | self.generation | {"max_gen_toks": tokens}

    def request(self, instance: Any, sample: int) -> Any:
        prompt, settings = instance.args
        sampling = self.client.sampling(sample) if settings["do_sample"] else {}
        return replace(instance, arguments=(prompt, sampling | settings))

    def raise_limit(self) -> bool:
        """Give a model that turns out to think the longer default. Returns whether that changed anything."""
        if self.given_tokens or self.generation["max_gen_toks"] == THINKING_MAX_TOKENS:
            return False
        self.generation["max_gen_toks"] = THINKING_MAX_TOKENS
        for instance in self.task.instances:
            self._set_arguments(instance)
        return True


class Gate:
    """It takes the place of a model's `generate_until`, which lm-eval calls once for all tasks."""

    def __init__(self, lm: Any, client: Client) -> None:
        self.lm, self.client = lm, client
        self.standing_in = patch.object(lm, "generate_until", self)
        self.askings: dict[int, Asking] = {}  # By the identity of each of our instances.

    @classmethod
    def admit(cls, lm: Any, asking: Asking) -> None:
        if not isinstance(gate := vars(lm).get("generate_until"), cls):
            gate = cls(lm, asking.client).standing_in.start()
        gate.askings.update(dict.fromkeys(map(id, asking.task.instances), asking))

    def __call__(self, instances: Sequence[Any], **options: Any) -> list[str]:
        self.standing_in.stop()
        ours = [instance for instance in instances if id(instance) in self.askings]
        others = [instance for instance in instances if id(instance) not in self.askings]
        with ending_lm_eval():
            our_replies = iter(self._ask(ours) if ours else ())
        other_replies = iter(self.lm.generate_until(others, **options) if others else ())
        return [
            next(our_replies if id(instance) in self.askings else other_replies) for instance in instances
        ]

    def _ask(self, instances: Sequence[Any]) -> list[str]:
        counts: Counter[int] = Counter()
        samples = []
        for instance in instances:  # lm-eval repeats an instance for each of its samples.
            samples.append((self.askings[id(instance)], instance, counts[id(instance)]))
            counts[id(instance)] += 1

        def replies_at(places: Sequence[int]) -> dict[int, str]:
            requests = [Asking.request(*samples[place]) for place in places]
            with self.client.keeping_all():
                return dict(zip(places, self.lm.generate_until(requests), strict=True)) if places else {}

        replies = replies_at(range(len(samples)))
        cut = [place for place, reply in replies.items() if finish_reason(reply) == "length"]
        if self.client.is_server and (len(cut) == len(replies) or any(map(_has_trace, replies.values()))):
            raised = [asking for asking in set(self.askings.values()) if asking.raise_limit()]
            replies |= replies_at([place for place in cut if samples[place][0] in raised])
        return list(replies.values())


def _has_trace(response: str) -> bool:
    return traces.split(response) != ("", response)


def _opened_by(prompt: Any) -> str:
    return traces.opened_by(prompt) if isinstance(prompt, str) else ""


def _unseen_opening(task: Any, client: Client, responses: Sequence[str]) -> str:
    """What a chat template that is out of sight opens. Only a response that ended can show it."""
    ended = [response for response in responses if finish_reason(response) != "length"]
    openings = list(map(traces.closed_unopened, ended))
    if not ended:
        return traces.THINK if client.thinks(True, task.config.generation_kwargs) else ""
    opening = traces.usual_opening(openings)
    if any(openings) and not opening and None in map(finish_reason, responses):
        raise InputError(
            "Some responses close a reasoning trace that they never opened, so the others may be cut-off "
            """drafts. Say whether the model's template opens one: --metadata '{"trace_opened": true}'."""
        )
    return opening


def restore_traces(task: Any, client: Client) -> None:
    """Give each response the opening that stood in its prompt, so that a draft cannot pass for a reply."""
    marker = client.end_of_trace
    is_foreign = bool(marker) and not traces.is_marker(marker or "")
    for instance in task.instances:
        del instance.resps[instance.repeats :]  # Several processes pad their shares with further requests.
        if marker and is_foreign:
            instance.resps[:] = [
                Reply.of(text.replace(marker, traces.END_THINK), finish_reason(text))
                for text in instance.resps
            ]
    opening = _stated_opening(task)
    if opening is None and (is_foreign or not client.shows_prompt(task.instances[0].args[0])):
        responses = [
            text if text is not None else "" for instance in task.instances for text in instance.resps
        ]
        opening = _unseen_opening(task, client, responses)
    for instance in task.instances:
        own = _opened_by(instance.args[0]) or opening or ""
        instance.resps[:] = [_whole(text, own) for text in instance.resps]


def _whole(response: str | None, opening: str) -> Reply:
    """Where a model class gives no finish reason, a trace shows whether the response got past it."""
    text = traces.reopened(response or "", opening)
    trace, reply = traces.split(text)
    return Reply.of(
        text, finish_reason(response) or ("length" if reply is None else "stop" if trace else None)
    )

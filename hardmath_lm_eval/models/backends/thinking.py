"""Whether a model reasons before it answers, and how its chat template is told to."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from ...answers.reading import traces

# A chat template's variable, with its values for off and on.
SWITCHES: dict[str, tuple[Any, Any]] = {
    "enable_thinking": (False, True),  # Qwen, GLM, Gemma, Nemotron
    "thinking": (False, True),  # DeepSeek, Kimi, Granite
    "thinking_mode": ("disabled", "enabled"),  # MiniMax
    "thinking_budget": (0, -1),  # Seed-OSS
}

QUESTION = [{"role": "user", "content": "?"}]

_TRACE, _REPLY = "TRACE0", "REPLY0"
_ANSWER = {"role": "assistant", "content": _REPLY}
_TRACE_FIELDS = ("reasoning_content", "reasoning", "thinking")  # Of a message.
_TAG = r"<[^<>\s]{1,40}>|\[[^][\s]{1,40}\]"
_LAST_TAG = re.compile(rf"(?:{_TAG})\w*\Z")
_NAMES_TRACE = re.compile("think|thought|reason", re.IGNORECASE)

Render = Callable[[Mapping[str, Any]], str]  # a template's variables to a prompt


def by_variables(variables: Mapping[str, Any]) -> bool | None:
    return next((variables[name] != off for name, (off, _) in SWITCHES.items() if name in variables), None)


def switch_of(render: Render) -> str | None:
    """Found by trying, since a template may use the same word for a field of its messages."""
    return next(
        (name for name, (off, on) in SWITCHES.items() if render({name: off}) != render({name: on})), None
    )


def by_template(template: str, render: Render, own_markers: Mapping[str, str] | None = None) -> bool:
    prompt, markers = render({}), traces.MARKERS | dict(own_markers or {})
    if prompt.rstrip().endswith(tuple(markers)):
        return True
    if switch := switch_of(render):
        return prompt != render({switch: SWITCHES[switch][False]})
    has_traces = bool(own_markers) or traces.has_traces(template)
    return has_traces and not prompt.rstrip().endswith(tuple(markers.values()))


def unknown_markers(template: str, apply: Callable[[Any, dict[str, Any]], str]) -> dict[str, str]:
    """An opening and its closing, as a template shows them, unless the table has them.

    `apply` renders messages with variables.
    """
    if traces.has_traces(template):
        return {}
    with suppress(Exception):  # A template is code, and may fail in any way on a chat that ends with a reply.
        ending = {"add_generation_prompt": False}
        plain = apply([*QUESTION, _ANSWER], ending)
        traced = apply([*QUESTION, _ANSWER | dict.fromkeys(_TRACE_FIELDS, _TRACE)], ending)
        before_reply, _, after_reply = plain.partition(_REPLY)
        before_trace, _, rest = traced.partition(_TRACE)
        closing = rest.partition(_REPLY)[0].strip() if _REPLY in rest else ""
        opening = _LAST_TAG.search(before_trace.rstrip())
        # A tag that also stands before a plain reply only starts the turn.
        if opening and re.search(_TAG, closing) and not before_reply.rstrip().endswith(opening[0]):
            return {} if traces.has_traces(opening[0] + closing) else {opening[0]: closing}
        # Other templates only cut a trace out of earlier replies, and so name its closing.
        prompt = apply(QUESTION, {}).rstrip()
        for closing in re.findall(_TAG, template):
            name = closing.replace("/", "", 1)
            if name != closing and closing not in after_reply:
                if prompt.endswith(name) or _NAMES_TRACE.search(name):
                    return {name: closing}
    return {}


def is_marker(token: str, own_markers: Mapping[str, str]) -> bool:
    return traces.is_marker(token) or any(token in marker for pair in own_markers.items() for marker in pair)


def with_usual_markers(response: str, prompt: str, own_markers: Mapping[str, str]) -> str:
    """A response is stored with markers of the table, so that it is read alike without its template."""
    for opening, closing in own_markers.items():
        start = traces.THINK if prompt.rstrip().endswith(opening) else ""
        response = start + response.replace(closing, traces.END_THINK).replace(opening, traces.THINK)
    return response


def with_own_markers(prompt: str, own_markers: Mapping[str, str]) -> str:
    """The way back, for a prompt that holds the start of a response."""
    for opening, closing in own_markers.items():
        prompt = re.sub(rf"({re.escape(opening)}\s*){traces.THINK}", r"\1", prompt)
        prompt = prompt.replace(traces.THINK, opening).replace(traces.END_THINK, closing)
    return prompt

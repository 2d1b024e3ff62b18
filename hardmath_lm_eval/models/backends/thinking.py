"""A chat template: its prompts, whether it has the model reason, and the markers of its traces."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ...answers.reading import traces
from ...util.errors import InputError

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


def by_variables(variables: Mapping[str, Any]) -> bool | None:
    return next((variables[name] != off for name, (off, _) in SWITCHES.items() if name in variables), None)


def by_request(fields: Mapping[str, Any]) -> bool | None:
    """What the fields of a request to a server say, if anything."""
    if effort := fields.get("reasoning_effort"):
        return bool(effort != "none")
    return by_variables(request_variables(fields))


def request_variables(fields: Mapping[str, Any]) -> dict[str, Any]:
    """What a request has for the server's template. A switch that is an object is a provider's own field."""
    switches = {name: fields[name] for name in SWITCHES if isinstance(fields.get(name), int | str)}
    return {
        **(fields.get("chat_template_args") or {}),
        **(fields.get("chat_template_kwargs") or {}),
        **switches,
    }


def given_variables(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """What lm-eval's model arguments tell a template."""
    switch = arguments.get("enable_thinking")
    variables = dict(arguments.get("chat_template_args") or {})
    return variables if switch is None else variables | {"enable_thinking": switch}


@dataclass
class ChatFormat:
    tokenizer: Any
    template: str
    variables: Mapping[str, Any]
    system_flag: str = "--system"

    def render(self, messages: Any, add_generation_prompt: bool = True, **variables: Any) -> str:
        from jinja2 import TemplateError

        told = {**self.variables, **variables, "add_generation_prompt": add_generation_prompt}
        try:
            return str(self.tokenizer.apply_chat_template(messages, tokenize=False, **told))
        except TemplateError as error:
            raise InputError(
                f"The model's chat template refuses the prompt ({error}). Try without {self.system_flag}."
            ) from None

    def _asking(self, switch: str, is_on: bool) -> str:
        return self.render(QUESTION, **{switch: SWITCHES[switch][is_on]})

    @cached_property
    def switch(self) -> str | None:
        """Found by trying, since a template may use the same word for a field of its messages."""
        return next(
            (name for name in SWITCHES if self._asking(name, False) != self._asking(name, True)), None
        )

    def thinks(self) -> bool:
        prompt, markers = self.render(QUESTION), traces.MARKERS | self.own_markers
        if prompt.rstrip().endswith(tuple(markers)):
            return True
        if self.switch:
            return prompt != self._asking(self.switch, False)
        has_traces = bool(self.own_markers) or traces.has_traces(self.template)
        return has_traces and not prompt.rstrip().endswith(tuple(markers.values()))

    @cached_property
    def own_markers(self) -> dict[str, str]:
        """An opening and its closing, as the template shows them, unless the table has them."""
        if traces.has_traces(self.template):
            return {}
        with suppress(Exception):  # A template is code, and may fail in any way on a chat with a reply.
            plain = self.render([*QUESTION, _ANSWER], False)
            traced = self.render([*QUESTION, _ANSWER | dict.fromkeys(_TRACE_FIELDS, _TRACE)], False)
            before_reply, _, after_reply = plain.partition(_REPLY)
            before_trace, _, rest = traced.partition(_TRACE)
            closing = rest.partition(_REPLY)[0].strip() if _REPLY in rest else ""
            opening = _LAST_TAG.search(before_trace.rstrip())
            # A tag that also stands before a plain reply only starts the turn.
            if opening and re.search(_TAG, closing) and not before_reply.rstrip().endswith(opening[0]):
                return {} if traces.has_traces(opening[0] + closing) else {opening[0]: closing}
            # Other templates only cut a trace out of earlier replies, and so name its closing.
            prompt = self.render(QUESTION).rstrip()
            for closing in re.findall(_TAG, self.template):
                name = closing.replace("/", "", 1)
                if name != closing and closing not in after_reply:
                    if prompt.endswith(name) or _NAMES_TRACE.search(name):
                        return {name: closing}
        return {}


def special_tokens(tokenizer: Any, own_markers: Mapping[str, str]) -> tuple[set[int], set[int]]:
    """Those that are part of a marker, and so must survive decoding, and the others."""
    added = getattr(tokenizer, "added_tokens_decoder", {}).items()
    special = {token: text.content for token, text in added if text.special}
    own = [marker for pair in own_markers.items() for marker in pair]
    kept = {
        token
        for token, text in special.items()
        if traces.is_marker(text) or any(text in marker for marker in own)
    }
    return kept, special.keys() - kept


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

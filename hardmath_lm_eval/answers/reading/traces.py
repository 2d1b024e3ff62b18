"""Reasoning traces: the one table of their markers, for graders, rewards, back ends and the judge."""

import re
from collections.abc import Sequence

THINK, END_THINK = "<think>", "</think>"
MARKERS = {
    THINK: END_THINK,  # DeepSeek, Qwen, GLM, Nemotron, OLMo
    "<thinking>": "</thinking>",  # prompted
    "<reasoning>": "</reasoning>",
    "[THINK]": "[/THINK]",  # Magistral
    "<|channel|>analysis<|message|>": "<|channel|>final<|message|>",  # gpt-oss
    "<|channel>thought": "<channel|>",  # Gemma 4
    "<seed:think>": "</seed:think>",
    "<mm:think>": "</mm:think>",  # MiniMax
    "◁think▷": "◁/think▷",  # Kimi
    "<|START_THINKING|>": "<|END_THINKING|>",  # Command
    "to=self<|message|>": "to=user<|message|>",  # Muse
    "<|content_thinking|>": "<|content_text|>",  # Inkling
    "<|open|>think<|sep|>": "<|close|>think<|sep|>",  # Kimi K3
    "<ifm|think>": "</ifm|think>",  # K2 Horizon, by its effort
    "<ifm|think_fast>": "</ifm|think_fast>",
    "<ifm|think_faster>": "</ifm|think_faster>",
    "<|plamo:begin_think:plamo|>": "<|plamo:end_think:plamo|>",
    "<ctrl1>": "<ctrl2>",  # Ergo
    "<|begin_of_thought|>": "<|end_of_thought|>",  # OpenThinker, Sky-T1
}
# Kimi K3 may start its reply without closing the trace.
_SECOND_CLOSINGS = {"<|open|>think<|sep|>": "<|open|>response<|sep|>"}
# gpt-oss with its special tokens dropped. "analysis shows that" is only English.
_BARE_OPENING = re.compile(r"\s{0,20}analysis(?![ ,:]+[a-z])")
_BARE_CLOSING = "assistantfinal"
_CLOSINGS = (*MARKERS.values(), *_SECOND_CLOSINGS.values(), _BARE_CLOSING)
_EVERY = (*MARKERS, *MARKERS.values(), *_SECOND_CLOSINGS.values())
_RAREST = {marker: next((sign for sign in "<◁K" if sign in marker), marker[0]) for marker in _EVERY}
_BY_RAREST = {
    sign: re.compile("|".join(re.escape(marker) for marker in _EVERY if _RAREST[marker] == sign))
    for sign in _RAREST.values()
}
_TURN_START = re.compile(
    r"(?:<[|｜][^<>]+[|｜]>|\[/INST\]|<start_of_turn>|</think>)(?:assistant|model)?\s*\Z"
)
_SHARE_THAT_SHOWS = 0.2  # of a run's finished responses; fewer may be slips of a model that has no trace


def _has_marker(response: str) -> bool:
    """One character is found far faster than a word, so a rare one of each marker is looked for first."""
    for sign, pattern in _BY_RAREST.items():
        if sign in response and pattern.search(response):
            return True
    return False


def split(response: str) -> tuple[str, str | None]:
    """Split a response after its last trace. The reply is None if a trace is left open."""
    is_bare = _BARE_OPENING.match(response) is not None
    if not is_bare and not _has_marker(response):
        return "", response
    end = 0
    for closing in _CLOSINGS:  # only a later one counts, so what is known to be trace is not searched again
        if (at := response.rfind(closing, end)) >= 0:
            end = at + len(closing)
    if is_bare and not end:
        return response, None
    start = response.lstrip()
    for opening, closing in MARKERS.items():
        if response.find(opening, end) >= 0:
            return response, None
        # Another family's closing does not end the trace that a response starts with.
        if start.startswith(opening) and closing not in response:
            if _SECOND_CLOSINGS.get(opening, closing) not in response:
                return response, None
    return response[:end], response[end:]


def opened_by(prompt: str) -> str:
    """The marker that a prompt ends in, as many chat templates make it; else empty."""
    ending = prompt[-200:].rstrip()
    return next((opening for opening in MARKERS if ending.endswith(opening)), "")


def is_rendered(prompt: str) -> bool:
    """Whether a prompt ends as a chat template leaves it, so that it would show a trace that it opens."""
    return bool(_TURN_START.search(prompt[-100:]))


def closed_unopened(response: str) -> str:
    """The opening that the response closes without having shown it; else empty."""
    return next(
        (opening for opening, closing in MARKERS.items() if closing in response and opening not in response),
        "",
    )


def usual_opening(openings: Sequence[str]) -> str:
    """The opening that an unseen template must add, from `closed_unopened` of each finished response."""
    shown = [opening for opening in openings if opening]
    return (
        max(sorted(set(shown)), key=shown.count)
        if shown and len(shown) >= _SHARE_THAT_SHOWS * len(openings)
        else ""
    )


def reopened(response: str, opening: str) -> str:
    """Restore the opening that stood in the prompt, so that a cut-off trace cannot pass for a reply."""
    if not opening:
        return response
    trace, reply = split(response)
    return response if reply is None else (closed_unopened(response) if trace else opening) + response


def is_marker(token: str) -> bool:
    """Whether a special token is part of a marker, and so must survive decoding."""
    return len(token) > 2 and any(token in marker for pair in MARKERS.items() for marker in pair)


def has_traces(chat_template: str) -> bool:
    return any(marker in chat_template for pair in MARKERS.items() for marker in pair)

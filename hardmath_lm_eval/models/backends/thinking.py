"""Whether a model reasons before it answers, and how its chat template is told to."""

from collections.abc import Callable, Mapping
from typing import Any

from ...answers.reading import traces

# A chat template's variable, with its values for off and on.
SWITCHES: dict[str, tuple[Any, Any]] = {
    "enable_thinking": (False, True),  # Qwen, GLM, Gemma, Nemotron
    "thinking": (False, True),  # DeepSeek, Kimi, Granite
    "thinking_mode": ("disabled", "enabled"),  # MiniMax
    "thinking_budget": (0, -1),  # Seed-OSS
}

Render = Callable[[Mapping[str, Any]], str]  # a template's variables to a prompt


def by_variables(variables: Mapping[str, Any]) -> bool | None:
    return next((variables[name] != off for name, (off, _) in SWITCHES.items() if name in variables), None)


def switch_of(render: Render) -> str | None:
    """Found by trying, since a template may use the same word for a field of its messages."""
    return next(
        (name for name, (off, on) in SWITCHES.items() if render({name: off}) != render({name: on})), None
    )


def by_template(template: str, render: Render) -> bool:
    prompt = render({})
    if traces.opened_by(prompt):
        return True
    if switch := switch_of(render):
        return prompt != render({switch: SWITCHES[switch][False]})
    return traces.has_traces(template) and not prompt.rstrip().endswith(tuple(traces.MARKERS.values()))

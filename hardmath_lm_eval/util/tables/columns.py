"""The usual names of a table's columns, and how their cells are read."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Any

USUAL_NAMES = {
    "response": """response responses completion completions generation generations model_output
        model_response generated_text solution_str raw_output raw_response
        llm_output llm_response response_text output_text model_reply output outputs
        predictions prediction predict pred""".split(),
    "gold": """gold gold_answer expected_answer correct_answer answer ground_truth final_answer gt solution
        target reference expected reference_answer gt_answer true_answer golden_answer ground_truth_answer
        target_answer""".split(),
    "problem": """problem question prompt input problem_text problem_statement question_text instruction query
        user_prompt""".split(),
    "id": ["id", "unique_id", "problem_id", "index", "idx", "custom_id", "question_id"],
    "reasoning": ["reasoning_content", "reasoning", "thinking"],
    "finish": ["finish_reason", "finish_reasons", "stop_reason", "done_reason"],
    "score": """correct is_correct correctness acc accuracy exact_match verdict score scores reward
        rewards correctness_math_verify""".split(),
}
_ROLE_NAMES = {"human": "user"} | dict.fromkeys(("model", "ai", "gpt", "bot"), "assistant")
_LONGEST_TAG = 200  # characters


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """ "Model Output" and model_output are one name."""
    return re.sub(r"[\W_]+", "", str(name)).lower()


def counting(names: Iterable[str]) -> Callable[[Sequence[str]], int]:
    """How many of these names a row holds, by which a header is told from a title."""
    known = set(map(column_key, names))
    return lambda cells: len(known.intersection(map(column_key, cells)))


def as_turn(turn: Mapping[str, Any]) -> Mapping[str, Any]:
    """ShareGPT has other names for a message's fields."""
    return (
        {"role": turn["from"], "content": turn.get("value")}
        if "from" in turn and "role" not in turn
        else turn
    )


def role_of(turn: Mapping[str, Any], default: str) -> str:
    role = column_key(str(turn.get("role") or default))
    return _ROLE_NAMES.get(role, role)


def message_text(message: Any, role: str = "assistant") -> str:
    """Plain text or a number as it is; of a chat, the text of the role's last message."""
    if message is None or isinstance(message, str | int | float | Decimal):
        return "" if message is None else str(message)
    turns = list(map(as_turn, [message] if isinstance(message, Mapping) else message))
    content = next((turn.get("content") for turn in reversed(turns) if role_of(turn, role) == role), "")
    if isinstance(content, str | None):
        return content or ""
    return "".join(part.get("text") or "" for part in content)


def id_cell(value: Any) -> str:
    """pandas writes 7 as 7.0 once its column has a gap."""
    text = "" if value is None or value != value else str(value).strip()
    return text.removesuffix(".0") if text.removesuffix(".0").isdecimal() else text


def flattened(cells: Mapping[str, Any], start: str = "") -> dict[str, Any]:
    """With each nested field under a dotted name, as reward_model.ground_truth. A chat's turn stays whole."""
    flat: dict[str, Any] = {}
    for name, value in cells.items():
        is_nested = isinstance(value, dict) and "role" not in value and "content" not in value
        flat |= flattened(value, f"{start}{name}.") if is_nested else {f"{start}{name}": value}
    return flat


def tags_of(cells: Mapping[str, Any]) -> dict[str, Any]:
    """The cells that are short enough to group by."""
    return {
        name: float(value) if isinstance(value, Decimal) else value
        for name, value in cells.items()
        if isinstance(value, int | float | Decimal) or (isinstance(value, str) and len(value) <= _LONGEST_TAG)
    }

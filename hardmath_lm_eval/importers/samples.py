"""The responses in one cell, which may be text, a chat, an API's reply, or a list of any of these."""

import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any, NamedTuple

from ..answers.reading import traces
from ..util.errors import InputError
from ..util.tables.columns import as_turn, role_of
from ..util.tables.literals import parsed

_TEXT_FIELDS = {"choices", "message", "role", "content", "text", "generated_text"}
_ROLES = {"assistant", "user", "system", "developer", "tool", "function", "ipython", "environment"}
_CUT_OFF = {"length", "max_tokens", "max_output_tokens", "max_new_tokens", "model_length"}
# C, P, I and N are Inspect's. A spreadsheet writes TRUE and FALSE in its user's language.
_RIGHT = "true c correct right yes pass wahr vrai verdadero verdadeiro vero waar sant prawda истина"
_WRONG = "false i n incorrect wrong no fail falsch faux falso onwaar falskt fałsz ложь"
_WORDS = dict.fromkeys(_RIGHT.split(), 1.0) | dict.fromkeys(_WRONG.split(), 0.0) | {"p": 0.5}
_TOKENS = r"(?:\s|<[^<>\s]{1,40}>|\[/?INST\])*"
_REPLY_STARTS = re.compile(
    rf"{_TOKENS}(?:(?:assistant|model)(?:<\|end_header_id\|>)?\n|<｜Assistant｜>|<\|assistant\|>)"
)
_BEGUN_ANSWER = re.compile(r"(?i)(?:\\boxed\{|(?:the )?(?:final )?answer(?: is:?|:)|####)[\s$]*\Z")
_PRINTED_OBJECT = re.compile(r"\[?(?=[A-Z])\w*(?:Completion|Choice|Message|Response|Output)\(\w+=")
_TEMPLATE = 2000  # characters that a chat template may put before a prompt


class Sample(NamedTuple):
    reply: str
    reasoning: str = ""
    finish_reason: str | None = None

    @property
    def text(self) -> str:
        """With the reasoning as its trace, so that a box there cannot pass for the answer."""
        if not self.reasoning or traces.split(self.reply) != ("", self.reply):
            return self.reply
        thought = self.reasoning.replace(traces.THINK, "").replace(traces.END_THINK, "")
        is_open = self.finish_reason == "length" and not self.reply.strip()
        return traces.THINK + thought + ("" if is_open else traces.END_THINK + self.reply)


def without_echo(reply: str, prompts: Iterable[Any]) -> str:
    """transformers' generate() returns the prompt too, whose boxes are not the model's."""
    end = 0
    for prompt in (text.strip() for text in prompts if isinstance(text, str)):
        if " " in prompt and (start := reply.find(prompt, 0, len(prompt) + _TEMPLATE)) >= 0:
            if turn := _REPLY_STARTS.match(reply, start + len(prompt)):
                end = max(end, turn.end())
            elif re.fullmatch(_TOKENS, reply[:start]):
                end = max(end, start + len(prompt))
    begun = _BEGUN_ANSWER.search(reply, max(0, end - 40), end)  # a prompt may leave the model to finish it
    return reply[begun.start() if begun else end :]


def finish_reason(value: Any) -> str | None:
    """Each tool has its own word for a cut-off."""
    if isinstance(value, dict):  # SGLang
        value = value.get("type")
    if not isinstance(value, str) or not value.strip():
        return None
    return "length" if value.strip().lower() in _CUT_OFF else value


def their_score(value: Any) -> float | None:
    if isinstance(value, str) and value.strip().lower() in _WORDS:
        return _WORDS[value.strip().lower()]
    try:
        score = float(value.replace(",", ".") if isinstance(value, str) else value)
    except (TypeError, ValueError, OverflowError):
        return None
    return score if abs(score) < float("inf") else None


def for_each(value: Any, count: int) -> list[Any]:
    """A cell beside the responses, as a value for each. One value for several belongs to none."""
    if isinstance(value, str) and value.startswith("["):
        value = parsed(value)
    if isinstance(value, list):
        return value if len(value) == count else [None] * count
    return [value] if count == 1 else [None] * count


def is_reply(value: Mapping[str, Any]) -> bool:
    return not _TEXT_FIELDS.isdisjoint(value) or value.get("object") == "response"


def _is_models(turn: Mapping[str, Any]) -> bool:
    if (role := role_of(turn, "assistant")) not in _ROLES:
        raise InputError(
            f"a message has the role {str(turn['role'])[:40]!r}. Change it to assistant, user or tool"
        )
    return role == "assistant"


def _unknown(value: Any) -> InputError:
    shape = f"has the fields {', '.join(map(str, value))[:100]}" if isinstance(value, dict) else "is not text"
    return InputError(
        f"the response {shape}. Name its text with --response-column, writing a.b for a nested column"
    )


def _parts(parts: list[Any]) -> Sample:
    if not all(isinstance(part, dict) for part in parts):
        raise _unknown(parts)
    thinking = [part for part in parts if part.get("type") in ("reasoning", "thinking")]
    shown = (part for part in thinking if not part.get("redacted"))
    return Sample(
        "".join(part.get("text") or "" for part in parts if part not in thinking),
        "".join(
            str(part.get("reasoning") or part.get("thinking") or part.get("text") or "") for part in shown
        ),
    )


def _from_object(value: dict[str, Any], as_chat: bool | None) -> list[Sample]:
    if value.get("choices") is not None:
        return samples_in(value["choices"], False)
    if "generated_text" in value:  # transformers' pipeline
        return samples_in(value["generated_text"], True)
    if "prompt_token_ids" in value and "outputs" in value:  # vLLM
        return samples_in(value["outputs"], False)
    ending = finish_reason(value.get("finish_reason") or value.get("stop_reason"))
    if value.get("object") == "response":  # OpenAI's Responses API
        messages = [part for part in value.get("output") or () if part.get("type") == "message"]
        ending = finish_reason((value.get("incomplete_details") or {}).get("reason") or "stop")
        return [samples_in(messages, True)[0]._replace(finish_reason=ending)]
    if not is_reply(value):
        if value.get("error") or not any(value.values()):
            return [Sample("")]
        raise _unknown(value)
    if not _is_models(value):
        return [Sample("")]
    content = value.get("message") or value.get("content") or value.get("text")
    sample = _parts(content) if isinstance(content, list) else samples_in(content, as_chat)[0]
    thought = value.get("reasoning_content") or value.get("reasoning") or value.get("thinking")
    return [Sample(sample.reply, thought if isinstance(thought, str) else sample.reasoning, ending)]


def _from_messages(turns: list[dict[str, Any]], as_chat: bool | None) -> list[Sample]:
    own = list(filter(_is_models, turns))
    if role_of(turns[-1], "") == "user":  # earlier replies answer something else, as a prompt's examples do
        return [Sample("")]
    if len(turns) == 1 or len(own) < len(turns) or any(turn.get("tool_calls") for turn in turns[:-1]):
        as_chat = True
    if as_chat is None:
        raise InputError(
            f"the response is {len(turns)} assistant messages, which may be several samples or one chat. "
            "Say which with --messages samples or --messages chat"
        )
    samples = [sample for turn in (own[-1:] if as_chat else own) for sample in _from_object(turn, as_chat)]
    return samples or [Sample("")]


def samples_in(value: Any, as_chat: bool | None) -> list[Sample]:
    """At least one. `as_chat` settles a list of nothing but assistant messages; None refuses it."""
    if isinstance(value, str):
        if _PRINTED_OBJECT.match(value):
            raise InputError(
                f"the response is a printed Python object ({value[:30]!r}). Save its text, or the object as "
                "JSON"
            )
        return [Sample(value)]
    if value is None or value != value or value == []:  # NaN is pandas' missing value
        return [Sample("")]
    if isinstance(value, int | float | Decimal):
        return [Sample(str(value))]
    if isinstance(value, dict):
        return _from_object(value, as_chat)
    if not isinstance(value, list):
        raise _unknown(value)
    if all(isinstance(item, dict) for item in value):
        value = list(map(as_turn, value))
        if any(item.get("role") or item.get("content") for item in value):
            has_endings = all(item.get("finish_reason") or item.get("stop_reason") for item in value)
            return _from_messages(value, False if has_endings and as_chat is None else as_chat)
        if all(item.get("type") for item in value):
            return [_parts(value)]
    # Each list of messages within a list is one sample's chat.
    return [sample for item in value for sample in samples_in(item, isinstance(item, list) or as_chat)]

"""What a trainer shows of a completion: its text, and whether its answer may be only a draft."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from .answers import LimitExceeded
from .answers.reading import traces
from .answers.reading.boxed import boxes
from .answers.reading.errors import NoAnswer
from .util.tables.columns import USUAL_NAMES, message_text

Cells = Mapping[str, Any]

_ENDING = 2_000  # characters that show how a response ends
_SIGN_OFF = 5  # words after the answer that may do without a full stop
_ANSWER = re.compile(r"####|answer(?: is|\W{0,3}:)(?! [a-z]{2,} )", re.IGNORECASE)
_NEXT_SENTENCE = re.compile(r"(?:[.!?]\s|\n)[\W_]{0,20}+(?=\w)")
_WORD = re.compile(r"(?<![\\\w{])[^\W\d_]{2,}")
_FULL_STOP = re.compile(r"(?:(?<!\.)[.!?。][\s*$\\)\"']*|\\\]|\$\$|```|</\w+>|square\$|[∎■-➿🌀-🫿]\W?)\Z")
_WILL_GO_ON = re.compile(r"\b(?:wait|hmm+|but|maybe|actually|let(?:'s| us| me(?! know)))\b", re.IGNORECASE)
_ANNOUNCES = re.compile(r"(?:but |now,? )?(?:wait|hmm+|let(?:'s| me(?! know)))\b[^:=]*\Z", re.IGNORECASE)


class Rollout(NamedTuple):
    text: str  # with the opening of its trace, where that is known
    maybe_draft: bool


def _opening(prompt: Any, trainer: Any) -> str | None:
    """The marker that the prompt ends in. It is None if the model was given more than can be seen here."""
    if isinstance(prompt, str):
        return traces.opened_by(prompt)
    if not (isinstance(prompt, list) and prompt and isinstance(prompt[-1], Mapping)):
        return None
    if trainer:
        options = {"chat_template": getattr(trainer, "chat_template", None), **trainer.chat_template_kwargs}
        render = trainer.processing_class.apply_chat_template
        return traces.opened_by(render(prompt, tokenize=False, add_generation_prompt=True, **options))
    return traces.opened_by(message_text(prompt[-1])) or None


def _with_markers(completions: Sequence[Any], rows: Sequence[Cells], trainer: Any) -> Sequence[Any]:
    """TRL drops special tokens, so where a trace's markers are such, a single turn is decoded again."""
    tokenizer = getattr(trainer.processing_class, "tokenizer", trainer.processing_class)
    special = {token: text.content for token, text in tokenizer.added_tokens_decoder.items() if text.special}
    hidden = {token for token, text in special.items() if not traces.is_marker(text)}
    return [
        tokenizer.decode([token for token in cells["completion_ids"] if token not in hidden])
        if len(hidden) < len(special) and (isinstance(completion, str) or len(completion) == 1)
        else completion
        for completion, cells in zip(completions, rows, strict=True)
    ]


def _text(completion: Any, opening: str) -> str:
    """What is neither text nor a chat holds no answer."""
    try:
        text = message_text(completion)
        last = completion[-1] if isinstance(completion, list) and completion else completion
        # With some chat templates TRL takes the trace out of the content.
        apart = [last.get(name) for name in USUAL_NAMES["reasoning"]] if isinstance(last, Mapping) else []
        if any(trace or (trace is not None and not opening) for trace in apart):
            return traces.THINK + traces.END_THINK + text
    except (AttributeError, TypeError, ValueError):
        return ""
    return traces.reopened(text, opening)


def _breaks_off(text: str, is_suspect: bool) -> bool:
    """Whether it goes on after its answer and stops in mid-thought. If it is suspect, going on is enough."""
    with suppress(NoAnswer, LimitExceeded):
        text = text[next((box.end for box in boxes(text)), 0) :]
    after = _ANSWER.split(text[-_ENDING:].rstrip())[-1]
    _, *later = _NEXT_SENTENCE.split(after)
    if later and (is_suspect or _ANNOUNCES.match(later[-1])):
        return True
    is_long = len(_WORD.findall(after)) > (_SIGN_OFF if later else 2 * _SIGN_OFF)
    return not _FULL_STOP.search(after[-20:]) and (is_long or bool(_WILL_GO_ON.search(after)))


def _was_cut_off(text: str, cells: Cells, lengths: Mapping[int, set[int]], others_think: bool) -> bool:
    """`lengths` holds those of the call's completions, by their last token."""
    if isinstance(reason := cells.get("finish_reason"), str):
        return reason == "length"
    if cells.get("truncated") in (True, False):
        return bool(cells["truncated"])
    if len(ids := cells.get("completion_ids", ())) and len(lengths[ids[-1]]) > 1:
        return False  # A token that ends completions of different lengths ends the turn.
    longest = [max(each) for each in lengths.values()] or [0]
    return _breaks_off(text, others_think or min(longest) < len(ids) == max(longest))


def rollouts(
    completions: Sequence[Any], rows: Sequence[Cells], trace_opened: bool | None, logger: Any = None
) -> list[Rollout]:
    """`logger` is TRL's `log_metric`. It is a method of the trainer, which knows the chat template."""
    owner = getattr(logger, "__self__", None)
    if trainer := owner if hasattr(owner, "chat_template_kwargs") else None:
        completions = _with_markers(completions, rows, trainer)
    openings = [traces.THINK if trace_opened else _opening(cells.get("prompts"), trainer) for cells in rows]
    texts = [_text(each, opening or "") for each, opening in zip(completions, openings, strict=True)]
    is_unknown = [
        opening is None and trace_opened is None and not traces.split(text)[0]
        for text, opening in zip(texts, openings, strict=True)
    ]
    others_think = any(is_unknown) and any(map(traces.closed_unopened, texts))
    lengths: dict[int, set[int]] = {}
    for ids in filter(len, (cells.get("completion_ids", ()) for cells in rows)):
        lengths.setdefault(ids[-1], set()).add(len(ids))
    return [
        Rollout(text, unknown and _was_cut_off(text, cells, lengths, others_think))
        for text, cells, unknown in zip(texts, rows, is_unknown, strict=True)
    ]

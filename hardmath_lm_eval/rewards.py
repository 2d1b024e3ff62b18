"""The graders as reward functions for TRL and verl. As plain functions they pickle, and have names."""

import json
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from .answers import LimitExceeded, Verdict
from .answers.reading import traces
from .answers.reading.boxed import boxes
from .answers.reading.errors import NoAnswer
from .grading import Item, exact_within, is_deep, make_item
from .util.errors import InputError
from .util.tables.columns import USUAL_NAMES, message_text

GOLD_COLUMNS = ("gold", "answer", "ground_truth", "final_answer", "gt", "solution", "target")
PROBLEM_COLUMNS = ("problem", "question")
_NEEDS = (
    f"The reward needs a gold in one of the columns {', '.join(GOLD_COLUMNS)}, or a HARDMath question in "
    f"{', '.join(PROBLEM_COLUMNS)} or the prompt."
)
_warned: list[str] = []  # each warning is given once
_ABSENT: Any = object()
_BOX = re.compile(r"boxed\{[^}]")
_PROSE = re.compile(r"[a-z]{2} [a-z]{2}")
_ASYMPTOTIC = re.compile(r"\\(?:var)?epsilon|(?:\by|I\(x\)) *\\(?:approx|sim)\b")


def _warn_once(cause: str, case: object) -> None:
    if cause not in _warned:
        _warned.append(cause)
        warnings.warn(f"{cause}: {case!r:.80}. No more are reported.", stacklevel=4)


def _item(problem: str, gold: Any, tolerance: float | None) -> Item:
    if not problem and isinstance(gold, str) and _ASYMPTOTIC.search(gold):
        _warn_once(
            "A row has no question, so it is graded as an exact answer, but its gold looks like HARDMath's. "
            'Give the question as "problem", which for verl is a key of extra_info',
            gold,
        )
    return make_item(problem, gold, exact=exact_within(tolerance))


def _deep_item(gold: Any, cells: Mapping[str, Any]) -> Item:
    """A deep row's columns hold all that its rule needs."""
    tags = {
        name: cells[name] for name in ("grader", "family", "decoy", "asked") if cells.get(name) is not None
    }
    return make_item(message_text(_first(cells, PROBLEM_COLUMNS), "user"), gold, tags=tags)


def _verdict(item: Item, response: str) -> Verdict:
    verdict = item.grade(traces.reopened(response, traces.opened_by(item.text)))
    if verdict.fault == "gold":
        _warn_once("A gold is faulty, so its responses teach nothing", item.gold)
    return verdict


def _response(completion: Any, opening: str) -> str:
    """The text, with the opening of its trace. What is neither text nor a chat holds no answer."""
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


def _first(cells: Mapping[str, Any], names: Sequence[str]) -> Any:
    return next((cells[name] for name in names if cells.get(name) is not None), None)


def _opened_by(prompt: Any) -> str:
    """A chat may end in the start of the assistant's turn."""
    if isinstance(prompt, list) and prompt and isinstance(prompt[-1], Mapping):
        prompt = prompt[-1].get("content") if prompt[-1].get("role") == "assistant" else ""
    return traces.opened_by(prompt if isinstance(prompt, str) else "")


def _is_deep_family(name: str) -> bool:
    if not name:  # most rows, which then need not import the families
        return False
    from .families.deep import DEEP_FAMILIES

    return name in DEEP_FAMILIES


def _names_deep_grader(cells: Mapping[str, Any], data_source: Any = "") -> bool:
    """Raises InputError for a row of a deep family that has lost one of the two columns that it needs."""
    family = cells.get("family") or str(data_source).partition("hardmath_")[2]
    if is_deep(cells) and not cells.get("family"):
        lost = "family"
    elif not is_deep(cells) and isinstance(family, str) and _is_deep_family(family):
        lost = "grader"
    else:
        return is_deep(cells)
    raise InputError(
        f"A row of a deep family needs its column {lost} to be graded. It has: {', '.join(cells) or 'none'}."
    )


def _rows(
    completions: Sequence[Any], trace_opened: bool, columns: Mapping[str, Any]
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each response with its cells. TRL passes its state and its loggers among the columns."""
    lists = {
        name: column
        for name, column in columns.items()
        if hasattr(column, "__len__") and not isinstance(column, str | Mapping)
    }
    for name in (*GOLD_COLUMNS, *PROBLEM_COLUMNS, "prompts"):
        if columns.get(name) is not None and len(lists.get(name, ())) != len(completions):
            raise InputError(
                f"{name} must be a list with a value for each of the {len(completions)} completions."
            )
    whole = {name: list(column) for name, column in lists.items() if len(column) == len(completions)}
    for row, completion in enumerate(completions):
        cells = {name: column[row] for name, column in whole.items()}
        opening = traces.THINK if trace_opened else _opened_by(cells.get("prompts"))
        yield _response(completion, opening), cells


def _trl_item(cells: Mapping[str, Any], tolerance: float | None) -> Item:
    if _names_deep_grader(cells):
        return _deep_item(_first(cells, GOLD_COLUMNS), cells)
    problem = message_text(_first(cells, (*PROBLEM_COLUMNS, "prompts")), "user")
    if not cells.keys().isdisjoint(GOLD_COLUMNS):
        gold = _first(cells, GOLD_COLUMNS)
        return _item(problem, "" if gold is None else gold, tolerance)
    from .families import UnknownQuestion, read_unsolved

    if not read_unsolved(problem):
        raise UnknownQuestion(f"{_NEEDS} The dataset has: {', '.join(cells) or 'no columns'}.")
    return _item(problem, None, tolerance)


def reward(
    completions: Sequence[Any],
    solution: Sequence[Any] | None = None,
    *,
    tolerance: Any = None,
    trace_opened: bool = False,
    **columns: Any,
) -> list[float | None]:
    """A TRL reward function, for plain and chat completions: the score, with partial credit.

    The gold is the dataset's `gold`, `answer`, `ground_truth` or `solution` column, and the problem its
    `problem` or `question` column or else the prompt. HARDMath needs no gold, and a deep family also its
    columns `grader` and `family`. Where the gold or the question is at fault the reward is None, which TRL
    leaves out.

    `tolerance` is relative, for rounded golds: one number, or a column of them. `trace_opened` says that the
    chat template opens a reasoning trace; a prompt that is text shows this itself.
    """
    rows = _rows(completions, trace_opened, columns | {"solution": solution, "tolerance": tolerance})
    verdicts = (_verdict(_trl_item(cells, cells.get("tolerance", tolerance)), text) for text, cells in rows)
    return [None if verdict.fault else verdict.score for verdict in verdicts]


def strict_reward(
    completions: Sequence[Any], solution: Sequence[Any] | None = None, **columns: Any
) -> list[float | None]:
    """`reward`, but full marks or nothing."""
    return [score and float(score == 1) for score in reward(completions, solution, **columns)]


def _is_well_formed(response: str, needs_trace: bool) -> bool:
    trace, reply = traces.split(response)
    closings = sum(trace.count(closing) for closing in traces.MARKERS.values())
    if reply is None or closings > 1 or (needs_trace and (not trace or traces.closed_unopened(trace))):
        return False
    try:
        return any(boxes(reply))
    except (NoAnswer, LimitExceeded):
        return False


def format_reward(
    completions: Sequence[Any], *, trace_opened: bool = False, needs_trace: bool = False, **columns: Any
) -> list[float]:
    """1 if any reasoning trace is closed, once, and the reply after it has a box that is not empty.

    A trace that the prompt opened counts as the completion's own. With `needs_trace` there must be one.
    """
    rows = _rows(completions, trace_opened, {"prompts": columns.get("prompts")})
    return [float(_is_well_formed(response, needs_trace)) for response, _ in rows]


def _is_question(text: str) -> bool:
    """Whether it is prose around a family's formula, and so no answer."""
    if not _PROSE.search(text):
        return False
    from .families import read_unsolved

    return read_unsolved(text) is not None


def _verl_item(data_source: Any, gold: Any, cells: Mapping[str, Any], tolerance: float | None) -> Item:
    if _names_deep_grader(cells, data_source):
        return _deep_item(gold, cells)
    problem = next((message_text(cells[name], "user") for name in PROBLEM_COLUMNS if cells.get(name)), "")
    if isinstance(gold, str) and problem in ("", gold) and not _BOX.search(gold) and _is_question(gold):
        return _item(gold, None, tolerance)
    if not problem and "hardmath" in str(data_source).lower():
        raise InputError(
            f"A row of {data_source!r} has no question, and HARDMath is graded from the question. Put it in "
            f'extra_info as "problem" or "question". That has: {", ".join(cells) or "nothing"}.'
        )
    # A gold that is missing is the gold's fault.
    return _item(problem, "" if gold is None and not _is_question(problem) else gold, tolerance)


def _details(verdict: Verdict, score: float) -> dict[str, Any]:
    """verl makes a column of each key and averages all but texts, so all rows have these keys and types."""
    return {
        "score": score,
        "acc": float(verdict.correct),
        "pred": verdict.answer or "",
        "status": verdict.status,
        "reason": verdict.reason,
        "parts": json.dumps(dict(verdict.parts)),
    }


def compute_score(
    data_source: str | None = None,
    solution_str: Any = _ABSENT,
    ground_truth: Any = None,
    extra_info: Mapping[str, Any] | None = None,
    tolerance: float | None = None,
    trace_opened: bool = False,
    *,
    strict: bool = False,
    details: bool = False,
    **batch: Any,
) -> Any:
    """A verl reward function. The problem is `extra_info["problem"]` or `["question"]`, if given.

    For HARDMath the question may stand in `ground_truth` itself. verl needs a number, so a faulty gold
    gives 0 to every response. `strict` gives full marks or nothing, and `details` a dict with the parts and
    the reason. Called as the batch manager calls it, with the four names in the plural, it gives a list.
    """
    if (responses := batch.get("solution_strs")) is not None:
        if batch.get("ground_truths") is None:
            raise InputError("A batch needs ground_truths beside its solution_strs.")
        sources, infos = (
            [None] * len(responses) if batch.get(name) is None else batch[name]
            for name in ("data_sources", "extra_infos")
        )
        return [
            compute_score(
                source, response, gold, info, tolerance, trace_opened, strict=strict, details=details
            )
            for source, response, gold, info in zip(
                sources, responses, batch["ground_truths"], infos, strict=True
            )
        ]
    if solution_str is _ABSENT:
        raise TypeError("compute_score needs solution_str, or for a batch solution_strs.")
    item = _verl_item(data_source, ground_truth, extra_info or {}, tolerance)
    verdict = _verdict(item, _response(solution_str, traces.THINK if trace_opened else ""))
    score = float(verdict.correct) if strict else verdict.score
    return _details(verdict, score) if details else score

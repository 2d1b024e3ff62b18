"""The graders as reward functions for TRL and verl. As plain functions they pickle, and have names."""

import json
import re
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from .answers import LimitExceeded, Verdict
from .answers.reading import traces
from .answers.reading.boxed import boxes
from .answers.reading.errors import NoAnswer
from .grading import Item, exact_within, hardmath2_checker, is_deep, make_item, with_deep_rule
from .rollouts import Cells, Rollout, rollouts
from .util.errors import InputError
from .util.tables.columns import message_text

GOLD_COLUMNS = ("gold", "answer", "ground_truth", "final_answer", "gt", "solution", "target")
PROBLEM_COLUMNS = ("problem", "question")
_DEEP_COLUMNS = ("grader", "family", "decoy", "asked")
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
        warnings.warn(f"{cause}: {case!r:.80}. Further cases are not reported.", stacklevel=4)


def _first(cells: Cells, names: Sequence[str]) -> Any:
    return next((cells[name] for name in names if cells.get(name) is not None), None)


def _item(problem: str, gold: Any, tolerance: float | None) -> Item:
    if not problem and isinstance(gold, str) and _ASYMPTOTIC.search(gold):
        _warn_once(
            "A row has no question, so it is graded as an exact answer, but its gold looks like HARDMath's. "
            'Give the question as "problem", which for verl is a key of extra_info',
            gold,
        )
    return make_item(problem, gold, exact=exact_within(tolerance))


def _is_deep_family(name: str) -> bool:
    if not name:  # most rows, which then need not import the families
        return False
    from .families.deep import DEEP_FAMILIES

    return name in DEEP_FAMILIES


def _deep_item(problem: str, gold: Any, cells: Cells, data_source: Any = "") -> Item | None:
    """The item, if the row is of a deep family. Its question says which, or else its columns must."""
    named = {name: cells[name] for name in _DEEP_COLUMNS if cells.get(name) is not None}
    tags = with_deep_rule(problem, named)
    if is_deep(tags) and tags.get("family"):
        return make_item(problem, gold, tags=tags)
    if is_deep(tags) or _is_deep_family(
        str(tags.get("family") or str(data_source).partition("hardmath_")[2])
    ):
        raise InputError(
            "A row of a deep family needs its question, or its columns grader and family. "
            f"It has: {', '.join(cells) or 'none'}."
        )
    return None


def _graded(item: Item, rollout: Rollout) -> tuple[Verdict, float]:
    """The verdict, and its reward."""
    verdict = item.grade(traces.reopened(rollout.text, traces.opened_by(item.text)), rollout.maybe_draft)
    if verdict.fault == "gold":
        _warn_once("A gold is faulty, so its responses teach nothing", item.gold)
    is_partial = 0 < verdict.score < 1
    return verdict, item.solved.reward(verdict.score, verdict.parts) if is_partial else verdict.score


def _rows(count: int, columns: Cells) -> list[Cells]:
    """The cells of each completion. TRL passes its state and its loggers among the columns."""
    lists = {
        name: column
        for name, column in columns.items()
        if hasattr(column, "__len__") and not isinstance(column, str | Mapping)
    }
    for name in (*GOLD_COLUMNS, *PROBLEM_COLUMNS, "prompts"):
        if columns.get(name) is not None and len(lists.get(name, ())) != count:
            raise InputError(f"{name} must be a list with a value for each of the {count} completions.")
    whole = {name: list(column) for name, column in lists.items() if len(column) == count}
    return [{name: column[row] for name, column in whole.items()} for row in range(count)]


def _trl_item(cells: Cells, tolerance: float | None) -> Item:
    problem = message_text(_first(cells, (*PROBLEM_COLUMNS, "prompts")), "user")
    gold = _first(cells, GOLD_COLUMNS)
    if deep := _deep_item(problem, gold, cells):
        return deep
    if not cells.keys().isdisjoint(GOLD_COLUMNS) or hardmath2_checker(problem):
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
    trace_opened: bool | None = None,
    **columns: Any,
) -> list[float | None]:
    """A TRL reward function, for plain and chat completions: the score, less what takes no work.

    The gold is the dataset's `gold`, `answer`, `ground_truth` or `solution` column, and the problem its
    `problem` or `question` column or else the prompt. HARDMath needs no gold. Where the gold or the question
    is at fault the reward is None, which TRL leaves out.

    `tolerance` is relative, for rounded golds: one number, or a column of them. `trace_opened` says whether
    the chat template opens a reasoning trace, for callers other than TRL's trainers, which show it.
    """
    rows = _rows(len(completions), columns | {"solution": solution, "tolerance": tolerance})
    items = [_trl_item(cells, cells.get("tolerance", tolerance)) for cells in rows]
    graded = map(_graded, items, rollouts(completions, rows, trace_opened, columns.get("log_metric")))
    return [None if verdict.fault else earned for verdict, earned in graded]


def strict_reward(
    completions: Sequence[Any], solution: Sequence[Any] | None = None, **columns: Any
) -> list[float | None]:
    """`reward`, but full marks or nothing."""
    return [score and float(score == 1) for score in reward(completions, solution, **columns)]


def _is_well_formed(rollout: Rollout, needs_trace: bool) -> bool:
    trace, reply = traces.split(rollout.text)
    closings = sum(trace.count(closing) for closing in traces.MARKERS.values())
    if reply is None or closings > 1 or (needs_trace and (not trace or traces.closed_unopened(trace))):
        return False
    try:
        return any(boxes(reply)) and not rollout.maybe_draft
    except (NoAnswer, LimitExceeded):
        return False


def format_reward(
    completions: Sequence[Any], *, trace_opened: bool | None = None, needs_trace: bool = False, **columns: Any
) -> list[float]:
    """1 if any reasoning trace is closed, once, and the reply after it has a box that is not empty.

    A trace that the prompt opened counts as the completion's own. With `needs_trace` there must be one.
    """
    responses = rollouts(
        completions, _rows(len(completions), columns), trace_opened, columns.get("log_metric")
    )
    return [float(_is_well_formed(rollout, needs_trace)) for rollout in responses]


def _is_question(text: str) -> bool:
    """Whether it is prose around a family's formula, and so no answer."""
    if not _PROSE.search(text):
        return False
    if hardmath2_checker(text):
        return True
    from .families import read_unsolved

    return read_unsolved(text) is not None


def _verl_item(data_source: Any, gold: Any, cells: Cells, tolerance: float | None) -> Item:
    problem = next((message_text(cells[name], "user") for name in PROBLEM_COLUMNS if cells.get(name)), "")
    if deep := _deep_item(problem, gold, cells, data_source):
        return deep
    if isinstance(gold, str) and problem in ("", gold) and not _BOX.search(gold) and _is_question(gold):
        return _item(gold, None, tolerance)
    if not problem and "hardmath" in str(data_source).lower():
        raise InputError(
            f"A row of {data_source!r} has no question, and HARDMath is graded from the question. Put it in "
            f'extra_info as "problem" or "question". Its extra_info has: {", ".join(cells) or "nothing"}.'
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
    trace_opened: bool | None = None,
    *,
    strict: bool = False,
    details: bool = False,
    **batch: Any,
) -> Any:
    """A verl reward function. The problem is `extra_info["problem"]` or `["question"]`, if given.

    For HARDMath the question may stand in `ground_truth` itself. verl needs a number, so a faulty gold
    gives 0 to every response. `strict` gives full marks or nothing, and `details` a dict with the status
    and the reason. Called as the batch manager calls it, with the four names in the plural, it gives a list.
    """
    responses, golds = batch.get("solution_strs"), batch.get("ground_truths")
    sources, infos = batch.get("data_sources"), batch.get("extra_infos")
    if is_single := responses is None:
        if solution_str is _ABSENT:
            raise TypeError("compute_score needs solution_str, or for a batch solution_strs.")
        sources, responses, golds, infos = [data_source], [solution_str], [ground_truth], [extra_info]
    if responses is None or golds is None:
        raise InputError("A batch needs ground_truths beside its solution_strs.")
    sources, infos = ([None] * len(responses) if column is None else column for column in (sources, infos))
    rows = [info or {} for info in infos]
    results: list[Any] = []
    for source, gold, cells, rollout in zip(
        sources, golds, rows, rollouts(responses, rows, trace_opened), strict=True
    ):
        verdict, earned = _graded(_verl_item(source, gold, cells, tolerance), rollout)
        score = float(verdict.correct) if strict else earned
        results.append(_details(verdict, score) if details else score)
    return results[0] if is_single else results

"""How other tools lay out their rows: one entry of LAYOUTS for each, tried in order."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..answers import Cause
from ..benchmarks.golds import stated_golds
from ..grading import make_item
from ..util.errors import InputError
from ..util.tables.columns import USUAL_NAMES, column_key
from ..util.tables.finding import MISSING, Table, candidates, cell_at, cell_text
from ..util.tables.records import KEYED

Row = dict[str, Any]
_OF_A_RESPONSE = {column_key(name) for role in ("reasoning", "finish") for name in USUAL_NAMES[role]}
_CHATS = "messages|conversations|conversation"


class NoResponses(InputError):
    """A file that holds something else, as the metrics beside a folder's shards do."""

    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(f"{cause}. {fix}")
        self.cause = cause


@dataclass(frozen=True)
class Layout:
    """Names are dotted, and "a|b" is a or else b. A role that is not found here goes by its usual names."""

    name: str
    marks: str  # the columns by which it is known
    response: str = ""
    gold: str = ""
    spare_gold: str = ""  # only where no column has a gold's usual name
    problem: str = ""
    id: str = ""
    score: str = ""  # the tool's own verdict; * stands for any text
    reasoning: str = ""
    epoch: str = ""  # counts a problem's samples from 1, where each has its own row
    prompt: str = "prompt|input"  # as the model saw it, which may open a trace
    error: str = ""  # of a request that failed
    tags: str = ""  # an object whose fields are tags, beside the row's own
    is_open: bool = False  # its user adds columns, of which any may be the response or the gold
    is_last_resort: bool = False  # only for a file in which no column has a response's name
    gold_lists: str | None = None  # what the tool means by a list of golds
    gold_in: Callable[[Row], str | None] | None = None  # the gold's column, where each row settles it
    our_row: str = ""  # one of our tasks' rows as JSON, which then gives the problem, gold and rule
    prepared: Callable[[Row], Row] | None = None  # adds what no name leads to

    def fits(self, rows: Table) -> bool:
        return all(
            any(cell_at(row, name) is not MISSING for name in mark.split("|") for row in rows)
            for mark in self.marks.split()
        )


def _logs_likelihoods(line: Row) -> bool:
    """A request for text has settings after its prompt; one for a likelihood has a text, or nothing."""
    request = cell_at(line, "arguments.gen_args_0")
    request = list(request.values()) if isinstance(request, dict) else cell_at(line, "arguments.0")
    if not isinstance(request, list) or not request:
        return False
    if request[1:]:
        return isinstance(request[1], str)
    return bool(re.fullmatch(r"[\['\s]*-\d+\.\d+[\]'\s]*", str(line["resps"])))


def _lm_eval(line: Row) -> Row:
    """The document's fields stand as columns, but for any that would pass for a part of the response."""
    if _logs_likelihoods(line):
        raise NoResponses("it logs likelihoods, and no generated text", "Run a generate_until task")
    cells: Row = {"id": line.get("doc_id"), "target": line.get("target")}
    cells |= {name: cell for name, cell in line["doc"].items() if column_key(name) not in _OF_A_RESPONSE}
    if "own_tags" in cells:
        cells = json.loads(cells["own_tags"]) | {name: cells[name] for name in ("id", "problem", "answer")}
    kept = {name: line.get(name) for name in ("doc", "resps", "filtered_resps", "arguments")}
    listed = line.get("metrics") or [name for name in line if name in USUAL_NAMES["score"]]  # older logs
    metrics = {name: line.get(name) for name in listed if name != "bypass"}
    return cells | kept | {"response": line["resps"], "metrics": metrics}


def _lm_eval_gold(row: Row) -> str | None:
    """The field that the task names as its target. A worked solution gives way to an answer beside it."""
    fields, target = candidates("gold", row["doc"]), cell_text(row["target"])
    targeted = [name for name in fields if cell_text(row["doc"][name]) == target]
    stated = stated_golds(fields)
    return next((name for name in targeted if name in stated), stated[0]) if targeted else None


def _is_readable(gold: str) -> bool:
    verdict = make_item("", gold).grade(r"\boxed{0}")
    return not verdict.fault and verdict.cause is not Cause.UNREADABLE


def _qwen_gold(row: Row) -> str:
    """The scripts strip `gt` of units, signs and brackets, so the data set's own answer comes first."""
    answer, stripped = cell_text(row.get("answer")), cell_text(row.get("gt"))
    is_choice = row.get("choices") or re.fullmatch("[A-E]+", stripped)  # `answer` may be its index or text
    has_unit = re.fullmatch(rf"{re.escape(stripped)} \([a-z].*\)", answer)  # as ASDiv's 9 (m)
    if is_choice or has_unit:
        return "gt"
    if isinstance(row.get("answer"), list) or (answer and _is_readable(answer)):
        return "answer"
    return "solution" if isinstance(row.get("solution"), str) and "boxed" in row["solution"] else "gt"


def _lighteval(row: Row) -> Row:
    if cell_at(row, "model_response.text") == [] and cell_at(row, "model_response.logprobs") not in (
        [],
        None,
        MISSING,
    ):
        raise NoResponses("it logs likelihoods, and no generated text", "Run a generative task")
    choices, index = cell_at(row, "doc.choices"), cell_at(row, "doc.gold_index")
    golds = [cell_at(choices, str(place)) for place in (index if isinstance(index, list) else [index])]
    return row | {
        "doc.choices[gold_index]": None if MISSING in golds else golds[0] if len(golds) == 1 else golds
    }


def _chat(row: Row) -> Row:
    return row | {"messages[user]": next((row[name] for name in _CHATS.split("|") if name in row), None)}


def _anthropic(row: Row) -> Row:
    return row | {"failed": cell_at(row, "result.type") != "succeeded"}


LM_EVAL = Layout(
    "lm-eval log",
    "doc resps",
    "resps",
    score="metrics.*",
    prompt="arguments.gen_args_0.arg_0|prompt|input",
    gold_in=_lm_eval_gold,
    prepared=_lm_eval,
)
VERDICTS = Layout("our verdicts", "status reason parts format_version", "response", "gold", score="theirs")
HARDMATH_PROBLEMS = Layout(
    "HARDMath problems", "question solution question_type|family", "solution", is_last_resort=True
)
LAYOUTS = (
    LM_EVAL,
    VERDICTS,
    Layout(
        "Inspect log",
        "epoch target output.choices",
        "output.choices",
        "target",
        "input",
        score="scores.*.value",
        epoch="epoch",
        error="error",
        tags="metadata",
        our_row="metadata.hardmath_row",
        gold_lists="alternatives",
    ),
    Layout(
        "lighteval details",
        "doc.gold_index model_response.text",
        "model_response.text",
        "doc.choices[gold_index]",
        "doc.query",
        "doc.id",
        score="metric.*",
        reasoning="model_response.reasonings",
        prompt="model_response.input",
        tags="doc.specific",
        gold_lists="alternatives",
        prepared=_lighteval,
    ),
    Layout(
        "older lighteval details",
        "example full_prompt predictions gold",
        "predictions",
        "gold",
        "example",
        score="metrics.*",
        prompt="full_prompt",
        gold_lists="alternatives",
    ),
    Layout(
        "OpenAI batch output",
        "custom_id response.body|response.status_code|error.code",
        "response.body|response",
        id="custom_id",
        error="error|response.body.error",
    ),
    Layout(
        "Anthropic batch results",
        "custom_id result.type",
        "result.message",
        id="custom_id",
        error="failed",
        prepared=_anthropic,
    ),
    Layout("OpenAI responses", "choices.finish_reason", "choices"),
    Layout("vLLM outputs", "outputs.text", "outputs"),
    Layout(
        "verl generations",
        "responses reward_model.ground_truth",
        "responses",
        "reward_model.ground_truth",
        "prompt",
        tags="extra_info",
    ),
    Layout("verl rollouts", "input output gts", "output", "gts", "input", score="acc|score"),
    Layout("Qwen2.5-Math", "code gt pred", "code", "gt", "question", score="score", gold_in=_qwen_gold),
    Layout(
        "NeMo-Skills",
        "generation expected_answer symbolic_correct|num_generated_tokens",
        "generation",
        "expected_answer",
        score="symbolic_correct|is_correct",
    ),
    Layout(
        "TRL completions",
        "step prompt completion advantage",
        "completion",
        score="*accuracy*|*correct*|reward|*math*|*verif*|*exact*",
    ),
    Layout("LLaMA-Factory", "prompt predict label", spare_gold="label", is_open=True),
    Layout("ms-swift", "response labels messages", spare_gold="labels", is_open=True),
    Layout(
        "chats",
        "messages.role|conversations.from|conversations.role|conversation.role",
        _CHATS,
        problem="problem|question|messages[user]",
        is_open=True,
        is_last_resort=True,
        prepared=_chat,
    ),
    Layout("responses by id", KEYED, KEYED, is_last_resort=True),
    HARDMATH_PROBLEMS,
    Layout("table", "", is_open=True),
)


def header_names(given: list[str]) -> list[str]:
    """The names by which a header is told from a title: the user's, the usual ones and the layouts'."""
    roles = ("response", "gold", "problem", "id")
    names = [*given, *(name for role in roles for name in USUAL_NAMES[role])]
    names += [
        name for layout in LAYOUTS for role in roles for name in getattr(layout, role).split("|") if name
    ]
    return [*names, *(name.partition(".")[0] for name in names)]

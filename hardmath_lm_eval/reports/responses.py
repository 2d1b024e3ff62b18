"""Responses with their problems and golds, from an lm-eval run or from a user's own table."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..rewards import GOLD_COLUMNS, PROBLEM_COLUMNS, message_text
from .reading import Record, column_key, read_rows

USUAL_NAMES = {
    "response": """response responses completion completions generation generations model_output
        model_response generated_text solution_str output outputs prediction pred""".split(),
    "gold": [
        "gold",
        "gold_answer",
        "expected_answer",
        "correct_answer",
        *GOLD_COLUMNS[1:],
        "reference",
        "expected",
    ],
    "problem": [*PROBLEM_COLUMNS, "prompt", "input"],
    "id": ["id", "unique_id", "problem_id", "index", "idx"],
}
_SAMPLES_FILE = re.compile(r"samples_(.+)_\d{4}-\d\d-\d\dT[\d.-]+\.jsonl")
_DECIMAL_COMMA = re.compile(r"\s*-?\d+,\d+\s*")
_LONGEST_EXTRA = 200  # characters of another column that is carried along


@dataclass(frozen=True)
class Choices:
    """What the user said about a file; None leaves it to be found."""

    response: str | None = None
    gold: str | None = None
    problem: str | None = None
    decimal_comma: bool | None = None


@dataclass(frozen=True)
class Response:
    source: str
    place: str
    task: str | None
    id: str | None
    sample: int
    problem: str
    gold: Any  # None if the file has no such column
    text: str
    other: Mapping[str, Any]


def input_files(path: Path) -> list[Path]:
    """The file itself; or for a run's folder or results file, its sample logs."""
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if path.is_dir():
        found = sorted(file for file in path.rglob("samples_*.jsonl") if ".writing-" not in file.parent.name)
    elif stamp := re.fullmatch(r"results_(\d{4}-\d\d-\d\dT[\d.-]+)\.json", path.name):
        found = sorted(path.parent.glob(f"samples_*_{stamp[1]}.jsonl"))
    else:
        return [path]
    if not found:
        raise InputError(f"{path} has no samples_*.jsonl. Run lm_eval with --log_samples, or name a file.")
    return found


def _find_columns(path: Path, names: Sequence[str], choices: Choices) -> dict[str, str | None]:
    """The key of the column for each role."""
    keys = {column_key(name) for name in names}
    listing = f"Its columns are: {', '.join(map(str, names))[:300]}."
    given = {role: getattr(choices, role, None) for role in USUAL_NAMES}
    found = {role: name and column_key(name) for role, name in given.items()}
    for role, key in found.items():
        if key and key not in keys:
            raise InputError(f"{path} has no column {given[role]!r}. {listing}")
    for role, usual in USUAL_NAMES.items():
        free = (key for key in map(column_key, usual) if key in keys and key not in found.values())
        found[role] = found[role] or next(free, None)
    if not found["response"] and {"question", "solution"} <= keys and keys & {"questiontype", "family"}:
        found |= {"response": "solution", "gold": None}  # a HARDMath problem file: grade its own solutions
    if not found["response"]:
        raise InputError(f"{path} has no column of responses. Name it with --response-column. {listing}")
    if not found["gold"] and not found["problem"]:
        raise InputError(f"{path} has no column of golds. Name it with --gold-column. {listing}")
    return found


def _texts(value: Any) -> list[str]:
    """A cell holds one response or several; each is text or a chat."""
    if isinstance(value, list) and value and not all(isinstance(item, Mapping) for item in value):
        return [text for item in value for text in _texts(item)]
    return [_text(value, "assistant")]


def _text(value: Any, role: str) -> str:
    if isinstance(value, int | float | Decimal):
        return str(value)
    return message_text(value, role)


def _gold(value: Any, record: Record, choices: Choices) -> Any:
    if record.delimiter not in ("", ",") and _DECIMAL_COMMA.fullmatch(value):
        if choices.decimal_comma is None and record.delimiter == ";":
            raise InputError(
                f"the gold {value!r} may have a decimal comma, or be a list or thousands. Say which with "
                "--decimal-comma or --no-decimal-comma"
            )
        return value.replace(",", ".") if choices.decimal_comma else value
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    return "" if value is None else value


def read_responses(path: Path, choices: Choices) -> Iterator[Response]:
    named = {column_key(name) for name in (choices.response, choices.gold, choices.problem) if name}
    known = named | {column_key(name) for names in USUAL_NAMES.values() for name in names}
    task = match[1] if (match := _SAMPLES_FILE.fullmatch(path.name)) else None
    columns: dict[str, str | None] = {}
    first_filter = None
    for record in read_rows(path, lambda cells: not known.isdisjoint(map(column_key, cells))):
        fields, endings = record.fields, None
        if "resps" in fields and isinstance(fields.get("doc"), dict):  # lm-eval logs a row for each filter
            first_filter = first_filter or fields.get("filter")
            if fields.get("filter") != first_filter:
                continue
            endings = fields.get("generations")
            logged = {"id": fields.get("doc_id"), "target": fields.get("target")}
            fields = logged | fields["doc"] | {"response": fields["resps"]}
        columns = columns or _find_columns(path, list(fields), choices)
        keyed = {column_key(name): value for name, value in fields.items()}
        cell = {role: keyed.get(key or "") for role, key in columns.items()}
        try:
            if columns["response"] not in keyed:
                raise InputError(
                    f"it has no field {columns['response']!r}, as the first row has. Mend or remove it"
                )
            gold = _gold(cell["gold"], record, choices) if columns["gold"] else None
            texts, problem = _texts(cell["response"]), _text(cell["problem"], "user")
        except InputError as error:
            raise InputError(f"{path}, {record.place}: {error}.") from None
        except (AttributeError, TypeError):
            raise InputError(
                f"{path}, {record.place}: the response or problem is neither text nor a chat."
            ) from None
        other = {
            name: float(value) if isinstance(value, Decimal) else value
            for name, value in fields.items()
            if column_key(name) not in columns.values() and _is_short(value)
        }
        row_id = None if cell["id"] is None else str(cell["id"])
        for sample, text in enumerate(texts):
            ended = {"finish_reason": endings[sample].get("finish_reason")} if endings else {}
            yield Response(str(path), record.place, task, row_id, sample, problem, gold, text, other | ended)
    if not columns:
        raise InputError(f"{path} has no rows.")


def _is_short(value: Any) -> bool:
    return isinstance(value, int | float | Decimal) or (
        isinstance(value, str) and len(value) <= _LONGEST_EXTRA
    )

"""Which column of another tool's rows holds what. A flag, the layout or a usual name says so."""

import re
from fnmatch import fnmatchcase
from typing import Any

from ..benchmarks.golds import is_bare_value, same_gold, settled_gold
from ..grading import make_item
from ..util.errors import InputError
from ..util.tables.columns import USUAL_NAMES, column_key, flattened, id_cell
from ..util.tables.finding import (
    MISSING,
    NO_COLUMN,
    AmbiguousColumns,
    candidates,
    cell_at,
    cell_in,
    cell_text,
    column_names,
    first_filled,
    settled,
)
from .choices import ROLES, Choices
from .layouts import HARDMATH_PROBLEMS, LAYOUTS, NoResponses, Row
from .samples import is_reply, their_score

ELSEWHERE = "or take the golds from a task or a second file with --golds"
ROLE_OF = {column_key(name): role for role in ROLES for name in USUAL_NAMES[role]}
_GOLD_OR_MODELS = ("answer", "finalanswer", "solution")  # scripts also keep the model's answer under these
_MAY_BE_GOLD = re.compile(r"solution|labels?|correct|truth|key|actual|ref|(?:answer|gold|true)(?:key|label)")
_NO_RESPONSE = re.compile(
    r"prompt|system|shot|example|gold|truth|reference|target|label|judge|grade|critique|feedback|reason|think"
    r"|cot|rationale|explanation|extract|^(?!model|generat|pred|llm).*(?:solution|answer)"
)
_NO_EXTRACT = re.compile(r"(?i)none|null|nan?|invalid\w*|no_?answer\w*")  # without its punctuation
_LONGEST_EXTRACT = 100  # characters


def _names_in(rows: list[Row]) -> list[str]:
    """Nested fields have dotted names. An API's reply is also a column as a whole."""
    replies = [
        {name: cell for name, cell in row.items() if isinstance(cell, dict) and is_reply(cell)}
        for row in rows
    ]
    return column_names([*map(flattened, rows), *replies])


def _numbered(names: list[str]) -> dict[str, list[str]]:
    """Columns of samples, as response_1 and response_2, under the first of each kind."""
    kinds: dict[str, list[str]] = {}
    for name in sorted(names, key=lambda name: (len(name), name)):
        if "." not in name and ROLE_OF.get(stem := column_key(name).rstrip("0123456789")) == "response":
            kinds.setdefault(stem, []).append(name)
    return {columns[0]: columns for columns in kinds.values()}


def _has_box(cell: Any) -> bool:
    return isinstance(cell, str) and bool(re.search(r"boxed\{[^}]", cell))


def _is_drawn_from(response: str, cell: str) -> bool:
    """Whether a cell only repeats a part of the response, or holds what another grader read in it."""
    if cell in response or len(cell) > _LONGEST_EXTRACT or _has_box(cell):
        return cell in response
    signs, all_signs = (re.sub(r"\\[a-z]+|\W", "", text) for text in (cell, response))
    return signs in all_signs or bool(_NO_EXTRACT.fullmatch(signs)) or same_gold(response, cell)


class ChosenColumns:
    """The names in the first rows give each role its candidates, which must agree in every row."""

    def __init__(self, rows: list[Row], choices: Choices) -> None:
        self.choices = choices
        names = _names_in(rows)
        has_responses = choices.response or candidates("response", names) or _numbered(names)
        self.layout = layout = next(
            layout
            for layout in LAYOUTS
            if not (layout.is_last_resort and has_responses) and layout.fits(rows)
        )
        self.rows = list(map(layout.prepared, rows)) if layout.prepared else rows
        self.names = _names_in(self.rows)
        self.listing = f"Its columns are: {', '.join(map(str, self.names))[:300]}"
        self.known = set(column_names(self.rows))
        self.by_role: dict[str, list[str]] = {}
        self.by_usual_name: set[str] = set()  # the roles that neither a flag nor the layout settles
        self.samples: dict[str, list[str]] = {}
        self.no_verdicts: dict[str, str] = {}  # why each column of scores is not compared with ours
        for role in ROLES:
            self.by_role[role] = self._candidates(role)
        self.witnesses = [name for name in self.names if _MAY_BE_GOLD.fullmatch(column_key(name))]
        if not self.by_role["response"]:
            raise NoResponses(
                "it has no column of responses", f"Name it with --response-column. {self.listing}"
            )

    def present(self, patterns: str) -> list[str]:
        """The columns that a layout's entry names, in its order."""
        names = []
        for pattern in filter(None, patterns.split("|")):
            if "*" in pattern:
                names += [name for name in self.names if fnmatchcase(name, pattern)]
            elif any(cell_at(row, pattern) is not MISSING for row in self.rows):
                names.append(pattern)
        return list(dict.fromkeys(names))

    def _candidates(self, role: str) -> list[str]:
        choices, layout = self.choices, self.layout
        given = getattr(choices, role)
        if given == NO_COLUMN and role != "response":
            return []
        if role == "gold" and (choices.golds or layout is HARDMATH_PROBLEMS):
            return []
        flagged = {column_key(getattr(choices, other) or "") for other in ROLES}
        taken = {name for names in self.by_role.values() for name in names}
        free = [name for name in self.names if name not in taken and column_key(name) not in flagged]
        if given:
            names = self.present(given)[:1] or candidates(role, self.names, given)[:1]
        else:
            names = [
                name for name in self.present(getattr(layout, role, "")) if column_key(name) not in flagged
            ]
            names = names or self._usual(role, free)
        if role == "score":
            return [name for name in names if self._holds_verdicts(name)][:1]
        if choices.golds and not given and role == "id" and not layout.id:
            names = choices.golds.id_columns(names, free)
            if not (self.by_role["problem"] and choices.golds.by_text):  # Otherwise the texts check the ids.
                settled(role, names, self.rows, lambda first, second: id_cell(first) == id_cell(second))
        is_single = role == "id" or (role == "response" and role not in self.by_usual_name)
        return names[:1] if is_single else names

    def _usual(self, role: str, free: list[str]) -> list[str]:
        self.by_usual_name.add(role)
        names = candidates(role, free)
        if role == "response":
            self.samples = _numbered(free)
            later = {name for columns in self.samples.values() for name in columns[1:]}
            return [name for name in dict.fromkeys([*names, *self.samples]) if name not in later]
        if role == "gold":
            return names or self.present(self.layout.spare_gold)
        if role == "problem":
            return names
        # What is nested may belong to something else, unless it lies among the tags or in the responses.
        names = [name for name in names if name.rpartition(".")[0] in ("", self.layout.tags)]
        if role == "score" and self.layout.score:
            return []
        if role == "score" and self.layout.is_open and not names:
            scores = (f"{column}.{name}" for column in self.by_role["response"] for name in USUAL_NAMES[role])
            return self.present("|".join(scores))
        return names

    def _holds_verdicts(self, name: str) -> bool:
        """A mark out of ten, or a reward model's 0.93, says nothing of right and wrong."""
        cells = [cell_in(row, name) for row in self.rows]
        values = (value for cell in cells for value in (cell if isinstance(cell, list) else [cell]))
        scores = sorted({score for score in map(their_score, values) if score is not None})
        if not scores or set(scores) <= {-1, 0, 0.5, 1} or scores == [0, 100]:
            return bool(scores) or any(isinstance(cell, str) and cell.startswith("[") for cell in cells)
        is_named = self.choices.score or self.layout.score
        if is_named and (scores[-1] == 1 or scores[-1] <= 0.5):  # a small reward is for the format alone
            return True
        self.no_verdicts[name] = f"it has marks from {scores[0]:g} to {scores[-1]:g}, and no verdicts"
        return False

    def add_late_columns(self, row: Row) -> None:
        """A field that only some rows have may first show after the first rows."""
        for name in row.keys() - self.known:
            role = ROLE_OF.get(column_key(name))
            if role in self.by_usual_name and role in ("response", "gold", "reasoning", "finish"):
                self.known.add(name)
                self.by_role[role].append(name)

    def cell(self, role: str, row: Row) -> Any:
        return cell_in(row, first_filled(row, self.by_role[role]))

    def responses_in(self, row: Row) -> list[str]:
        """The column of each sample. Any other candidate must be empty, or drawn from the chosen one."""
        names = self.by_role["response"]
        chosen = names[0]
        if names[1:]:
            chosen = next((name for name in names if cell_at(row, name) is not MISSING), chosen)
            text = cell_text(cell_in(row, chosen))
            if others := [name for name in names if not _is_drawn_from(text, cell_text(cell_in(row, name)))]:
                raise AmbiguousColumns.among("response", [chosen, *others])
        if self.layout.is_open and not self.choices.response:
            self._require_no_other_reply(chosen, row)
        return self.samples.get(chosen, [chosen])

    def _require_no_other_reply(self, chosen: str, row: Row) -> None:
        """Beside a column of any name with another boxed reply, a `response` may be the data set's own."""
        for name, cell in row.items():
            key = column_key(name)
            if key.rstrip("0123456789") in ROLE_OF or not _has_box(cell) or _NO_RESPONSE.search(key):
                continue
            is_taken = any(name in names for names in self.by_role.values())
            ours = cell_in(row, chosen)
            if not is_taken and not (_has_box(ours) and (ours in cell or cell in ours)):
                raise AmbiguousColumns.among("response", [name, chosen])

    def gold_in(self, row: Row) -> str | None:
        names = self.by_role["gold"]
        if names and self.layout.gold_in and not self.choices.gold and (name := self.layout.gold_in(row)):
            return name
        return settled_gold([row], names) if names[1:] else first_filled(row, names)

    def require_true_gold(self, gold: str, row: Row, response: str) -> None:
        """Refuse an `answer` that repeats the response while another column gainsays it."""
        if not self.layout.is_open or self.choices.gold or column_key(gold) not in _GOLD_OR_MODELS:
            return
        answer = cell_in(row, gold)
        for name in self.witnesses:
            cell = cell_in(row, name)
            is_worked = isinstance(cell, str) and ("boxed" in cell or "####" in cell)
            if name == gold or not (
                is_worked or (is_bare_value(cell) and their_score(cell) not in (-1, 0, 1))
            ):
                continue
            if f"boxed{{{answer}}}" in str(cell) or same_gold(cell, answer):
                continue
            item = make_item("", answer)
            if item.grade(response).correct and not (is_worked and item.grade(cell).status != "wrong"):
                raise AmbiguousColumns.among("gold", [name, gold], "which may hold the model's own answers")

    def require_golds(self) -> None:
        if self.choices.golds and not (self.by_role["id"] or self.by_role["problem"]):
            raise InputError(f"--golds needs --id-column or --problem-column to join by. {self.listing}")
        if not (self.by_role["gold"] or self.by_role["problem"] or self.choices.golds):
            raise InputError(
                f"it has no column of golds. Name it with --gold-column, {ELSEWHERE}. {self.listing}"
            )

    def description(self) -> str:
        """The columns as they are taken in the first row, and those with a usual name that are not."""
        row = self.rows[0]
        taken = {role: first_filled(row, names) for role, names in self.by_role.items()}
        responses = self.responses_in(row)
        taken |= {"response": responses[0], "gold": self.gold_in(row)}
        shown = {role: repr(name) for role, name in taken.items() if name}
        if responses[1:]:
            shown["response"] = f"{' and '.join(map(repr, responses))} as samples"
        text = f"Columns: {', '.join(f'{role} = {name}' for role, name in shown.items())}."
        if self.choices.golds:
            text += f" Golds: {self.choices.golds.description}."
        unused = [
            f"{name!r} as the gold" for name in candidates("gold", self.names) if name not in taken.values()
        ]
        unused += [f"{name!r} as the score ({why})" for name, why in self.no_verdicts.items()]
        return f"{text} Not taken: {', '.join(unused)}." if unused else text

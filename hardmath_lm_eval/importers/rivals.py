"""Where several columns could hold the response or the gold: what the first rows show, or a refusal."""

import re
from collections.abc import Iterable
from functools import cached_property

from ..grading import make_item
from ..util.errors import InputError
from ..util.tables.columns import USUAL_NAMES, column_key, gold_cell
from ..util.tables.finding import SURE_GOLDS, cell_in, cell_text, is_filled, is_working, repeats
from .layouts import Row
from .samples import replies_in, their_score

_OF_DATA_SETS = re.compile(r"(?:response|completion|output|message|conversation)s?\d*")  # or of a model
_OF_A_GOLD = re.compile(
    r"(?:answer|gold|true)?(?:labels?|correct|gold|truth|key|target|expected|actual|real|ref)(?:ans|answer|value|result|solution)?"
)
_NO_RESPONSE = re.compile(
    r"gold|truth|reference|target|prompt|label|judge|reason|think|^(?!model|generat|pred|llm).*(?:solution|answer)"
)
_MODELS_OR_GOLD = ("answer", "finalanswer", "solution")
_EXTRACT_WORDS = 5
_NEARLY_ALL = 0.9


def _nearly_all(found: Iterable[bool]) -> bool:
    found = list(found)
    return bool(found) and sum(found) >= _NEARLY_ALL * len(found)


def _most(found: Iterable[bool]) -> bool:
    found = list(found)
    return 2 * sum(found) > len(found)


def series(names: Iterable[str]) -> dict[str, list[str]]:
    """Numbered columns of responses, as response_1 and response_2, under the first of each kind."""
    usual = set(map(column_key, USUAL_NAMES["response"]))
    stems: dict[str, list[str]] = {}
    for name in sorted(names, key=lambda name: (len(name), name)):
        if "." not in name and (stem := column_key(name).rstrip("0123456789")) in usual:
            stems.setdefault(stem, []).append(name)
    return {found[0]: found for found in stems.values()}


def either(role: str, names: Iterable[str], why: str = "") -> InputError:
    listed = " or ".join(map(repr, names))
    return InputError(f"the {role} could be the column {listed}{why}. Say which with --{role}-column")


class Rivals:
    """`rows` are the first ones, and `free` the columns that hold nothing else, as far as is known."""

    def __init__(self, rows: list[Row], free: list[str], golds: list[str]) -> None:
        self.rows, self.free, self.golds = rows, free, golds

    def _texts(self, name: str) -> list[str]:
        return ["\n".join(one.text for one in replies_in(cell_in(row, name))).strip() for row in self.rows]

    def _has_boxes(self, name: str) -> bool:
        return any("boxed{" in text for text in self._texts(name))

    def _is_bare(self, name: str) -> bool:
        """Whether it holds answers with no working."""
        lines = (line for text in self._texts(name) for line in text.splitlines())
        return not self._has_boxes(name) and _most(len(line.split()) <= _EXTRACT_WORDS for line in lines)

    def _statuses(self, name: str, gold: str) -> list[str]:
        """Of each row's first response."""
        return [
            make_item("", gold_cell(cell_in(row, gold), "", False))
            .grade(replies_in(cell_in(row, name))[0].text)
            .status
            for row in self.rows
        ]

    @cached_property
    def _gold(self) -> str | None:
        return next((name for name in self.golds if is_filled(name, self.rows)), None)

    def _is_reference(self, name: str) -> bool:
        """A data set's own solutions are right."""
        if not self._gold or not _OF_DATA_SETS.fullmatch(column_key(name)):
            return False
        golds = [cell_text(cell_in(row, self._gold)) for row in self.rows]
        return _nearly_all(
            status == "right" or (status == "no_answer" and gold in text.rstrip(".").split())
            for status, gold, text in zip(
                self._statuses(name, self._gold), golds, self._texts(name), strict=True
            )
            if text and status != "bad_gold" and gold.lower() != "nan"
        )

    def _adds_nothing(self, other: str, chosen: str) -> bool:
        """Whether a column repeats the chosen one, in part or with more, or holds answers taken from it."""
        pairs = zip(self._texts(other), self._texts(chosen), strict=True)
        apart = [not (theirs in ours or ours in theirs) for theirs, ours in pairs]
        if not any(apart):
            return True
        if not self._is_bare(other) or (self._is_bare(chosen) and not column_key(other).startswith("pred")):
            return False
        if not (self._gold and self._is_reference(chosen)):
            return True
        theirs = self._statuses(other, self._gold)
        if "right" not in theirs and column_key(other) == "output":  # as a count of tokens
            return True
        return (True, "wrong", "right") not in zip(
            apart, theirs, self._statuses(chosen, self._gold), strict=True
        )

    def response(self, named: list[str]) -> tuple[str, dict[str, str]]:
        """With why each other was not taken. `named` are those with a usual name, the likeliest first."""
        found = named
        if named[1:]:
            found = [name for name in found if any(self._texts(name))] or found[:1]
            found = [
                name for name in found if not any(repeats(name, gold, self.rows) for gold in self.golds)
            ] or found
        chosen, unused = self._among(sorted(found, key=self._is_bare))
        for name in self.free:
            if name in named or _NO_RESPONSE.search(column_key(name)) or not self._has_boxes(name):
                continue
            if column_key(chosen).startswith("pred") and not self._has_boxes(chosen):
                raise either("response", [name, chosen], ", which may hold answers that were taken from it")
            is_constant = len(self.rows) > 1 and len(set(self._texts(name))) == 1  # as an instruction
            if not is_constant and not self._adds_nothing(name, chosen):
                if self._gold and self._is_reference(chosen) and "wrong" in self._statuses(name, self._gold):
                    raise either("response", [name, chosen], ", which may hold a data set's solutions")
                unused[name] = "it has boxed answers too"
        return chosen, unused

    def _among(self, found: list[str]) -> tuple[str, dict[str, str]]:
        first, *others = found
        if not (rest := [other for other in others if not self._adds_nothing(other, first)]):
            return first, dict.fromkeys(others, "")
        differing = sorted([first, *rest], key=lambda name: bool(_OF_DATA_SETS.fullmatch(column_key(name))))
        chosen, *references = differing
        if (self._is_bare(chosen) and not self._is_bare(first)) or not all(
            map(self._is_reference, references)
        ):
            raise either("response", [first, *rest], ", which differ")
        why = "it is right throughout, as a data set's solutions are"
        return chosen, {name: why * (name in references) for name in found if name != chosen}

    def _holds_answers(self, name: str) -> bool:
        cells = [cell for row in self.rows if (cell := cell_in(row, name)) not in (None, "")]
        is_verdict = all(
            not isinstance(cell, str | int | float) or their_score(cell) in (-1, 0, 1) for cell in cells
        )
        return not is_verdict and _most(bool(re.search(r"[\d\\]", str(cell))) for cell in cells)

    def _sides_with_responses(self, gold: str, working: str, response: str) -> bool:
        """Wherever it gainsays the worked solutions."""
        sides = []
        for row in self.rows:
            answer, solution = gold_cell(cell_in(row, gold), "", False), cell_in(row, working)
            if isinstance(solution, str) and ("boxed" in solution or "####" in solution):
                item = make_item("", answer)
                if f"boxed{{{answer}}}" not in solution and item.grade(solution).status == "wrong":
                    sides.append(
                        any(item.grade(one.text).correct for one in replies_in(cell_in(row, response)))
                    )
        return _most(sides)

    def extracts(self, response: str) -> list[str]:
        """Columns such as `answer` that side with every response, beside one that can only be a gold."""
        if not any(
            column_key(name.rpartition(".")[2]) in SURE_GOLDS and is_filled(name, self.rows)
            for name in self.golds
        ):
            return []
        named = [name for name in self.golds if column_key(name) in _MODELS_OR_GOLD]
        statuses = {name: self._statuses(response, name) for name in named}
        return [name for name, found in statuses.items() if found.count("right") > 1 and "wrong" not in found]

    def require_true_gold(self, gold: str, response: str) -> None:
        """Refuses a column that may be the model's own, which would be graded against itself."""
        why = ", which may hold the model's own answers"
        for other in self.golds:
            if other != gold and is_working(other, gold, self.rows):
                if self._sides_with_responses(gold, other, response):
                    raise either("gold", [other, gold], why)
        others = [
            name
            for name in self.free
            if column_key(gold) in _MODELS_OR_GOLD
            and name not in self.golds
            and _OF_A_GOLD.fullmatch(column_key(name.rpartition(".")[2]))
            and self._holds_answers(name)
        ]
        ours = self._statuses(response, gold) if others else []
        if _nearly_all(one == "right" for one in ours if one in ("right", "wrong")):
            for other in others:
                if ("right", "wrong") in zip(ours, self._statuses(response, other), strict=True):
                    raise either("gold", [other, gold], why)

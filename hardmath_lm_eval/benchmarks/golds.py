"""From the cells of a user's row to an item: the gold as it is meant, and the rule that grades it."""

import datetime
import json
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from ..answers import LimitExceeded, Unreadable, Verdict, equivalent
from ..answers.exact.gold import gold_text
from ..answers.reading.errors import NoAnswer
from ..grading import ANY_OF, COMPUTED, EXACT, Grader, Item, make_item
from ..util.errors import InputError
from ..util.tables.finding import AmbiguousColumns, Table, candidates, cell_in, cell_text, last_key, settled
from ..util.tables.literals import NESTED, parsed
from ..util.tables.records import Record
from .gold_doubts import damage_in, in_english, shows_decimal_comma, with_decimal_point
from .published import exact_rule

UNREADABLE = (Unreadable, NoAnswer, LimitExceeded)
LOST_BACKSLASH = re.compile(
    "[\b\f]|\t(?:imes|heta|ext|frac|an\\b|au\\b)|\r(?:ight|ho|angle)|\n(?:eq|abla)\\b"
)
_PART_LABELS = "abcdefgh"
_QUOTED = re.compile(r"""'([^']*)'|"([^"]*)\"""")
_WORDS = re.compile(r"(?<![\\A-Za-z])[A-Za-z]{2,} ")


@dataclass(frozen=True)
class GoldNotation:
    """What the user says about a file's golds. None has a gold that needs it stop the command."""

    decimal_comma: bool | None = None
    lists: str | None = None

    def __post_init__(self) -> None:
        if self.lists not in (None, "alternatives", "parts"):
            raise InputError(f"--gold-lists takes alternatives or parts, not {self.lists!r}.")


class _DamagedGold(Exception):
    """The cell no longer says what its author meant."""


@dataclass(frozen=True)
class _Unscorable(Grader):
    """The rule of an item whose gold is damaged, so that every verdict names the cause."""

    reason: str = ""

    def grade(self, response: str, item: Item) -> Verdict:
        return Verdict.faulty_gold(self.reason)


def _as_list(cell: Any, record: Record, notation: GoldNotation) -> list[Any] | None:
    """The items of a list, also of one saved as text. Unless the user says so, [1, 2] is an interval."""
    if not isinstance(cell, str):
        return cell if isinstance(cell, list) else None
    if not cell.startswith("["):
        return None
    if not NESTED.match(cell):
        return (
            items if record.is_flat and notation.lists and isinstance(items := parsed(cell), list) else None
        )
    if isinstance(items := parsed(cell), list) and not any(
        LOST_BACKSLASH.search(str(item)) for item in items
    ):
        return items
    # A person types ['\frac{1}{2}'], and NumPy prints ['\\frac{1}{2}' '3'].
    if not re.fullmatch(r"\[[\s,]*\]\s*", _QUOTED.sub("", cell)):
        return None
    texts = [single or double for single, double in _QUOTED.findall(cell)]
    return [text if "\\" in text.replace("\\\\", "") else text.replace("\\\\", "\\") for text in texts]


def _needs_notation(text: str, problem: str, record: Record) -> bool:
    """Semicolons are the mark of a locale with a decimal comma. In other tables only a gold can show it."""
    if record.delimiter == ";":
        return with_decimal_point(text, problem) != text
    return bool(record.delimiter) and shows_decimal_comma(text, problem)


def _single_gold(cell: Any, problem: str, record: Record, notation: GoldNotation, exact: Grader) -> Any:
    if isinstance(cell, datetime.date | datetime.time | datetime.timedelta):
        raise _DamagedGold("it is a date or a time, as a spreadsheet makes of 1/2 or 3:4")
    if not isinstance(cell, str):
        return "" if cell is None else cell
    if LOST_BACKSLASH.search(cell):
        raise _DamagedGold("it has a control character, as from a single backslash in JSON")
    text = cell if cell.isdecimal() else in_english(cell)
    if notation.decimal_comma:
        text = with_decimal_point(text, problem)
    elif notation.decimal_comma is None and _needs_notation(text, problem, record):
        raise InputError(
            f"the gold {text!r} depends on whether the file's numbers have a decimal comma. Say which with "
            "--decimal-comma or --no-decimal-comma"
        )
    is_label = not record.is_flat and re.fullmatch(r"\(\d+\)", text)  # Only a sheet writes -3 so.
    if not is_label and (cause := damage_in(text, problem, not exact.tolerance)):
        raise _DamagedGold(cause)
    return text


def _gold(cell: Any, problem: str, record: Record, notation: GoldNotation, exact: Grader) -> Any:
    items = _as_list(cell, record, notation)
    if items is None:
        return _single_gold(cell, problem, record, notation, exact)
    if len(items) < 2:
        return _single_gold(next(iter(items), None), problem, record, notation, exact)
    if not notation.lists:
        raise InputError(
            f"the gold is a list of {len(items)} items, {str(cell)[:60]}. If any of them is right, add "
            "--gold-lists alternatives. If all are asked for, add --gold-lists parts"
        )
    texts = [gold_text(_single_gold(item, problem, record, notation, exact), problem) for item in items]
    if notation.lists == "alternatives":
        return ANY_OF + json.dumps(texts, ensure_ascii=False)
    if len(texts) > len(_PART_LABELS):
        raise _DamagedGold(f"it has more than {len(_PART_LABELS)} parts")
    return ", ".join(rf"\text{{({label}) }}{text}" for label, text in zip(_PART_LABELS, texts, strict=False))


def item_from_cells(
    problem: str,
    cell: Any,
    item_id: str,
    tags: Mapping[str, Any],
    record: Record,
    notation: GoldNotation,
    exact: Grader = EXACT,
) -> Item:
    """`cell` is the gold's. An item whose gold is damaged gives every response the status bad_gold."""
    exact = exact_rule(problem, item_id, tags, exact)
    try:
        return make_item(problem, _gold(cell, problem, record, notation, exact), item_id, tags, exact)
    except (_DamagedGold, InputError, *UNREADABLE) as error:
        if (item := make_item(problem, "", item_id, tags)).grader == COMPUTED:  # it needs no gold
            return item
        if not isinstance(error, (_DamagedGold, *UNREADABLE)):
            raise
        reason = f"the gold {str(cell)[:60]!r} cannot be read: {error}"
        return Item(item_id, problem, "", _Unscorable(EXACT.name, EXACT.version, reason=reason), tags)


def same_gold(first: Any, second: Any) -> bool:
    """Whether two cells state one answer, of which either may be a worked solution."""
    if cell_text(first) == cell_text(second):
        return True
    try:
        return equivalent(gold_text(first), gold_text(second))
    except UNREADABLE:
        return False


def is_bare_value(cell: Any) -> bool:
    """Whether a cell holds a number or a formula, with no working and no words."""
    text = "" if isinstance(cell, bool | list | dict) else cell_text(cell)
    is_worked = "boxed" in text or "####" in text or "=" in text or _WORDS.search(text)
    return len(text) < 100 and not is_worked and bool(re.search(r"[\d\\]", text))


def stated_golds(names: list[str]) -> list[str]:
    """A `solution` holds the working, so it is the gold only where no other column is."""
    return [name for name in names if last_key(name) != "solution"] or names


def gold_column(rows: Table, names: Collection[str], given: str | None) -> str | None:
    return settled_gold(rows, candidates("gold", names, given))


def settled_gold(rows: Table, possible: list[str]) -> str | None:
    """The column that states the gold, if the others agree with it."""
    stated = stated_golds(possible)
    chosen = settled("gold", stated, rows, same_gold)
    for solution in (name for name in possible if name not in stated):
        for row in rows:
            cell, gold = cell_in(row, solution), cell_in(row, chosen)
            if cell_text(gold) and is_bare_value(cell) and not same_gold(cell, gold):
                raise AmbiguousColumns.among("gold", possible)
    return chosen

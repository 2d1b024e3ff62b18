"""What a file may hold. Each limit is far above real use, and stops a damaged file before it fills memory."""

from typing import Any

from ..errors import InputError

ROW = 128_000_000  # characters
NESTING = 100  # levels
EXPANSION = 500  # times the compressed size
FREE_EXPANSION = 200_000_000  # bytes that any file may expand to
LITERAL = 200_000  # values and brackets of a list that a cell holds as text


def check_size(size: int, place: str) -> None:
    if size > ROW:
        raise InputError(
            f"{place} is over the limit of {ROW:,} characters for a row. Look for an unclosed quote there"
        )


def too_deep(place: str) -> InputError:
    return InputError(f"{place} is nested too deeply: the limit is {NESTING} levels. Fix or remove it")


def check_nesting(value: Any, place: str) -> None:
    level = [value] if type(value) in (dict, list) else []
    for _ in range(NESTING):
        if not level:
            return
        level = [
            inner
            for outer in level
            for inner in (outer.values() if type(outer) is dict else outer)
            if type(inner) in (dict, list)
        ]
    if level:
        raise too_deep(place)


def check_expansion(expanded: int, packed: int) -> None:
    if expanded > FREE_EXPANSION and expanded > EXPANSION * packed:
        raise InputError(
            f"it expands over the limit of {EXPANSION} times its size. If you trust the file, unpack it first"
        )

"""Lists and objects that pandas, NumPy or JSON wrote into a cell as text. They are parsed, never run."""

import ast
import json
import re
from contextlib import suppress
from decimal import Decimal
from typing import Any

from ..errors import InputError
from . import limits

# Of texts, objects or truth values. [1, 2] may be an answer.
NESTED = re.compile(r"""(?:\[\s*|array\(){1,4}(?:\{?\s*['"]|(?:True|False|None|nan|null)\b)|\{\s*['"]""")
_ESCAPE = r"""\\[\\'"nrtxuU]"""  # those that Python writes. A typed \boxed is not a backspace
_TOKEN = re.compile(
    rf"""\s*+(?:(?P<dropped>array\(|np\.\w+\(|,\s*dtype=[\w'<]+\)|\))
        |(?P<value>'(?:[^'\\]++|{_ESCAPE})*+'|"(?:[^"\\]++|{_ESCAPE})*+"|-?\d[\d.]*+(?:e[-+]?\d+)?|True|False|None)
        |(?P<missing>nan)|(?P<sign>[][{{}}:,]))""",
    re.VERBOSE,
)
_PRINTED_REPLY = re.compile(r"\[?(?=[A-Z])\w*(?:Completion|Choice|Message|Response|Output)\(\w+=")


def _python(text: str) -> Any:
    """NumPy writes no commas, and Python would join ['a' 'b'] into one text."""
    words: list[str] = []
    at = 0
    while at < len(text):
        if not (token := _TOKEN.match(text, at)) or len(words) > limits.LITERAL:
            raise ValueError
        at = token.end()
        if word := token["value"] or token["sign"] or (token["missing"] and "None"):
            if words and words[-1] not in "[{:," and word not in "]}:,":
                words.append(",")
            words.append(word)
    return ast.literal_eval("".join(words))


def _fields(node: ast.expr) -> Any:
    if isinstance(node, ast.Call):
        return {one.arg: _fields(one.value) for one in node.keywords}
    if isinstance(node, ast.Dict):
        return {
            str(key and _fields(key)): _fields(one) for key, one in zip(node.keys, node.values, strict=True)
        }
    if isinstance(node, ast.List):
        return list(map(_fields, node.elts))
    return node.value if isinstance(node, ast.Constant) else None


def unprinted(cell: Any) -> Any:
    """The fields of a reply that was saved by str(), as ChatCompletion(...). Any other cell as it is."""
    if isinstance(cell, list):
        return list(map(unprinted, cell))
    if not isinstance(cell, str) or not _PRINTED_REPLY.match(cell):
        return cell
    with suppress(ValueError, SyntaxError, RecursionError, MemoryError):
        if cell.count(",") <= limits.LITERAL:
            return _fields(ast.parse(cell, mode="eval").body)
    raise InputError(
        f"the response is a Python object as text ({cell[:30]!r}) that is cut off or not plain data. "
        "Save its text, or the object as JSON"
    )


def parsed(text: str) -> Any:
    """The list or object; or the text itself, if it is none."""
    try:
        try:
            value = json.loads(text, parse_float=Decimal)
        except ValueError:
            value = _python(text.strip())
        limits.check_nesting(value, "")
    except (ValueError, SyntaxError, TypeError, ArithmeticError, RecursionError, MemoryError, InputError):
        return text
    return value if isinstance(value, list | dict) else text

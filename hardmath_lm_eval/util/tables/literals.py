"""Lists and objects that JSON or pandas wrote into a cell as text. They are parsed, never run."""

import ast
import json
import re
import warnings
from decimal import Decimal
from typing import Any

from . import limits

# It opens a list of texts, objects or truth values, or an object. [1, 2] may be an answer.
NESTED = re.compile(r"""(?:\[\s*|array\(){1,4}(?:\{?\s*['"]|(?:True|False|None|nan|null)\b)|\{\s*['"]""")


def _python_literal(text: str) -> Any:
    if text.count(",") > limits.LITERAL:  # Python's parser takes far more memory than the text does.
        return text
    with warnings.catch_warnings(action="ignore"):
        value = ast.literal_eval(text)
    # Python would join NumPy's ['a' 'b'] into one text, and read a typed \frac as a form feed.
    is_as_printed = "".join(repr(value).split()) == "".join(text.split())
    return value if is_as_printed else text


def parsed(text: str) -> Any:
    """The list or object, or the text itself if it is neither."""
    try:
        try:
            value = json.loads(text, parse_float=Decimal)
        except ValueError:
            value = _python_literal(text.strip())
        limits.check_nesting(value, "")
    except (ValueError, SyntaxError, TypeError, ArithmeticError, RecursionError, MemoryError):
        return text
    return value if isinstance(value, list | dict) else text

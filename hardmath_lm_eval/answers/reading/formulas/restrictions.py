"""What narrows the values that an equation gives a symbol, as r > 0 does for r^4 = 2."""

import re

from .syntax import NAME, Tokens, parsed

POSITIVE, REAL, NOT_ONE = "> 0", r"\in \mathbb{R}", r"\ne 1"

_MAX_RESTRICTED = 12
_IS = r'(?:, )?(?:"(?:is|be|being|denotes) (?:"(?:the|a|unique|only) ){0,2})?'
_ALONE = r'(?! "(?:or|and) "(?:complex|imaginary|negative))(?!\S)'
_PATTERNS = {
    restriction: re.compile(rf"(?<![-+/^_] )(?<!\S)({NAME}) (?:{pattern}){_ALONE}")
    for restriction, pattern in {
        NOT_ONE: r"\\ne 1",
        REAL: rf'\\in \\reals|{_IS}"real',
        POSITIVE: rf'> 0|{_IS}(?:"real )?"(?:positive|principal)',
    }.items()
}
_SIGNS = frozenset([r"\ne", ">", r"\reals", '"real', '"positive', '"principal'])


def restrictions(tokens: Tokens) -> dict[str, str]:
    """The restrictions that the tokens state, by the symbol's name."""
    text = "" if _SIGNS.isdisjoint(tokens) else " ".join(tokens)
    return {
        symbol.value: restriction
        for restriction, pattern in _PATTERNS.items()
        for name in pattern.findall(text)[:_MAX_RESTRICTED]
        if (symbol := parsed(name.split()))
    }

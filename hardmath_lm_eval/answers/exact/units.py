"""Words after a number: which may be left out, and which conflict."""

import re

from ..latex import notation, si
from ..latex.unit_names import KIND_OF, UNIT_LETTERS, UNITS
from ..reading.statement import last_sentence

_POWERS = {"square": "^2", "sq": "^2", "cubic": "^3", "cu": "^3", "squared": "^2", "cubed": "^3"}
_CURRENCIES = {r"\$": "dollar", "€": "euro", "£": "pound", "¥": "yuan"}
_DIRECTION = re.compile(
    r"\b(north ?east|north ?west|south ?east|south ?west|north|south|east|west|(?:counter"
    r"|anti)? ?clockwise|up|down|(?<=the )left|(?<=the )right"
    r"|(?:left|right|for|back|in|out)(?=ward))(?:wards?)?\b"
)
_SAME_DIRECTION = {
    f"{against}{gap}clockwise": "counterclockwise" for against in ("counter", "anti") for gap in ("", " ")
} | {" clockwise": "clockwise"}
_SYMBOL = re.compile(
    r"(?:[\d$]|\bin)(?: |\\[, ]|~)?(?:\\(?:text|mathrm)\{ ?"
    r"|(?<= ))([A-Za-zµΩ]{1,4})(?![\w(=^'])(?<! A)(?! ?=)"
)
# After what is counted, these only finish the sentence.
_CLOSING_WORDS = frozenset(
    "in per each every a altogether overall total left remaining old long tall wide high away".split()
)
_FRACTION_WORD = re.compile(r"(?:[^n]enth|teenth|tieth|elfth|[^o]nth|dredth|andth)s$")
_IRREGULAR_NOUNS = frozenset("people children men women dice teeth fish sheep total".split())

# After a number, these change or doubt it.
QUALIFIERS = frozenset(
    """or and not no nor is isn was are if unless but except maybe perhaps possibly probably more
    less fewer least most over under above below plus minus times than of to by from root roots
    factorial power negative half halves third thirds quarter quarters fourth fourths fifth fifths
    sixths sevenths eighths ninths tenths hundredths thousandths tens hundreds thousands millions
    billions dozens guess wrong incorrect fails otherwise onwards twice doubled
    halved too among others lakhs crores""".split()
)


def canonical(words: str) -> str | None:
    """One spelling for "square cm" and "centimeters^2"; None if the words hold no known unit."""
    parts: list[str] = []
    waiting = ""
    known = False
    words = re.sub(r"solar mass(?:es)?", "solarmass", words)
    for word in re.sub(r"\bin (?!per\b|\^)", "at ", words).split():
        if word in ("every", "each", "at", "for", "on", "after", "during"):
            break  # what follows says when or where, and is no part of the unit
        if unit := UNIT_LETTERS.get(word) or UNITS.get(word.lower()):
            parts.append(unit + waiting)
            waiting, known = "", True
        elif word in ("squared", "cubed") or word[0] == "^":
            parts[-1:] = ["".join(parts[-1:]) + _POWERS.get(word, word)]
        elif word in _POWERS:
            waiting = _POWERS[word]
        elif word == "per":
            parts.append(word)
    above, *below = " ".join(parts).removesuffix(" per").split(" per ")
    return (
        " per ".join(
            [" ".join(sorted(above.split())) if "per" not in above.split() else above, *sorted(below)]
        )
        if known
        else None
    )


def may_be_derived(unit: str, other: str) -> bool:
    """Whether one could be the other's name, as the watt is that of a joule per second."""
    simple, compound = sorted((unit, other), key=lambda name: " " in name)
    return is_derived(simple) and " " in compound and simple not in compound.split()


def is_derived(unit: str) -> bool:
    return unit in si.KINDS and KIND_OF[unit] not in ("length", "time", "mass")


def changes_value(words: str) -> bool:
    """Whether the words surely make another answer of the number before them, as "or more" does."""
    lower = words.lower().split()
    return lower[0] in QUALIFIERS - {"is", "are", "of", "to", "if", "by", "from"} or any(
        map(_FRACTION_WORD.search, lower)
    )


def currency(text: str) -> str | None:
    return next((unit for sign, unit in _CURRENCIES.items() if sign in text), None)


def nouns(words: str) -> set[str]:
    return {word.removesuffix("s") for word in words.lower().split()}


def _ends_a_sentence(words: list[str], context: str) -> bool:
    """Whether the words are the problem's own and change nothing, as in "plums left"."""
    first, *rest = words
    counts = (
        first in UNITS
        or first in _CLOSING_WORDS
        or first.removesuffix("s") in nouns(re.sub(r"\W", " ", context))
    )
    if not counts or first in QUALIFIERS or len(first) < 2 and first != "a":
        return False
    known = (
        nouns(re.sub(r"\W", " ", context))
        | _CLOSING_WORDS
        | set("the all it her hi their them on at for to of from".split())
    )
    changes = (
        (QUALIFIERS - {"to", "of", "from", "are"})
        | notation.NUMBER_WORDS.keys()
        | notation.MULTIPLIERS.keys()
        | _POWERS.keys()
    )
    return all(word not in changes and (word in known or word.removesuffix("s") in known) for word in rest)


def is_harmless(words: str, context: str) -> bool:
    """Whether the words only say what is counted or measured."""
    lower = words.lower().split()
    if lower in (["times"], ["roots"], ["exactly"]) or f"many {' '.join(lower)} " in context.lower():
        return True
    if (
        "each" in lower
        and not re.search(r"each|every|per\b|average", context.replace(words, ""))
        and len(lower) > 2
    ):
        return False
    if lower[0] in ("more", "fewer", "less") and re.search(rf"(?:many|much) {lower[0]}", context):
        lower = lower[1 : lower.index("than") if "than" in lower else None] or ["total"]
    if len(lower) > 1 and _ends_a_sentence(lower, context):
        return True
    if "of" in lower[1:-1] and canonical(" ".join(lower[: lower.index("of")])):  # cups of flour
        lower.remove("of")
    if QUALIFIERS.intersection(lower) or any(map(_FRACTION_WORD.search, lower)):
        return False
    if canonical(words):
        return True
    if lower[-1] in _POWERS or lower[-1][0] == "^":
        return False
    if lower[-1] in _IRREGULAR_NOUNS or (len(lower[-1]) > 3 and re.search("(?<!ou|.s)s$", lower[-1])):
        return True
    return all(len(word) > 2 and word in context.lower() for word in lower)


def directions(words: str) -> list[str]:
    return [_SAME_DIRECTION.get(direction, direction) for direction in _DIRECTION.findall(words.lower())]


def without_directions(words: str) -> str:
    return " ".join(
        re.sub(rf"(?i)(?:due |to the |towards? the )?{_DIRECTION.pattern}(?: of\b)?", "", words).split()
    )


def named_in(problem: str) -> set[str]:
    words = re.findall(r"(?<![A-Za-z\\])[A-Za-z]+", problem)
    named = {UNITS[word.lower()] for word in words if word.lower() in UNITS and word != "in"}
    signs = {"dollar": r"\$", "degree": r"\circ", "m": " m}", "inch": " in}"}
    named |= {unit for unit, sign in signs.items() if sign in problem}
    named |= {UNITS[si.SYMBOLS[symbol]] for symbol in _SYMBOL.findall(problem) if symbol in si.SYMBOLS}
    return named | {unit for word in named for unit in word.split()} | ({"m"} & set(words))


_ASKED = re.compile(
    r"\b(?:[Hh]ow many|[Ii]n(?! units of)|number of|nearest|units of) (?:\$?\\(?:text|mathrm)\{ ?)?"
    r"((?:square |cubic )?[A-Za-zµΩ]+)\b(?! per|/)"
)
_SCALES = {"C": "celsius", "F": "fahrenheit", "K": "kelvin"}
_DEGREES = re.compile(
    r"(?:degrees? |[$({}^]{0,6}(?:\\circ|°))(?:\\text|\\mathrm|[\\,${} ])*"
    r"(?i:([CFK])(?:elsius|entigrade|ahrenheit|elvin)?)\b"
)
_ASKED_RATE = re.compile(
    r"(?<!given )(?<!measured )\bin +(?:units of )?((?:(?! in )[^,.?;]){3,60}?)"
    r"(?=[,.?;]|\Z| (?:of|for|at|if|to|when) )"
)
_ASKED_OUTRIGHT = re.compile(
    r"\b(?:[Hh]ow many ((?:square |cubic )?[a-z]+)\b(?! per)|[Ii]n ((?:square |cubic )?[a-z]+s|feet)[,.?])"
)


def is_other_kind(unit: str, problem: str) -> bool:
    """Whether the problem asks outright for another kind of quantity, as seconds are to meters."""
    named = (canonical(many or within) for many, within in _ASKED_OUTRIGHT.findall(last_sentence(problem)))
    asked = {name for name in named if name and not name.startswith("unit")}
    base = re.split(r"[\^ ]", unit)[0]
    if len(asked) != 1 or base not in KIND_OF or base in ("unit", "C", "F", "pound"):
        return False
    wanted = asked.pop()
    if " per " in unit:
        return not re.search(r"\bper\b|speed|rate|fast|each|every", problem)
    if "^" in unit and "^" not in wanted:
        return not re.search(r"area|volume|square|cub", problem)
    return KIND_OF[base] != KIND_OF.get(wanted.partition("^")[0])


def _rate(text: str) -> str | None:
    """The unit of "g/cm$^3$" or "meters per second"; None unless the whole text is such a quotient."""
    if symbols := si.in_words(text):
        text = re.sub(r"\}(\^\d)\\text\{", r" \1", " ".join(symbols))
    words = text.strip(")").replace("/", " per ").split()
    is_unit = all(word == "per" or word in _POWERS or word[0] == "^" or canonical(word) for word in words)
    return canonical(" ".join(words)) if is_unit and "per" in words[1:] else None


def is_asked_in_another(unit: str, problem: str) -> bool:
    """Whether the problem asks outright for another unit of this kind, or for another rate."""
    question = last_sentence(problem)
    if " per " in unit:
        rates = [_rate(text) for text in _ASKED_RATE.findall(question)]
        return any(rates) and unit not in rates
    asked_units = {canonical(many or within) for many, within in _ASKED_OUTRIGHT.findall(question)} - {None}
    return (
        len(asked_units) == 1
        and unit not in asked_units
        and KIND_OF.get(asked_units.pop() or "") == KIND_OF.get(unit, "")
    )


def asked_in(problem: str) -> set[str]:
    """The units that the problem's last sentence asks for."""
    question = _DEGREES.sub(lambda match: _SCALES[match[1].upper()], last_sentence(problem))
    question = re.sub(r"solar mass(?:es)?", "Msun", question)
    named = (si.SYMBOLS.get(words, words) for words in _ASKED.findall(question) if words != "A")
    return set(filter(None, map(canonical, named)))


def contradicts(unit: str, problem: str) -> bool:
    """Whether the problem asks for, or speaks only of, other units of this unit's kind."""
    base = unit.partition("^")[0]
    kind = KIND_OF.get(base)
    if kind is None or base == "unit":
        return False
    asked = asked_in(problem)
    named = {asked_unit.partition("^")[0] for asked_unit in asked} or named_in(problem)
    rivals = {other for other in named - {"unit"} if KIND_OF.get(other) == kind}
    if rivals and base not in rivals:
        return True
    return unit not in asked and any(asked_unit.startswith(base + "^") for asked_unit in asked)

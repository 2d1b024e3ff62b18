"""An answer that is a short sentence or a calculation: which part of it is the value."""

import re

from ..latex import notation
from . import cues, statement

_STYLED = re.compile(r"\\(?:text(?:bf|it|rm|normal)?|mbox|emph)\s?\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}")
_MARKUP = re.compile(
    r"(?<!\\)(?:\$|\\[()\[\] ;:])|(?<=\\\\)\[\d\w*\]|\*\*|~"
    r"|\\displaystyle|\\(?:begin|end)\{(?:aligned|gathered|align\*?)\}|&"
)
_WORD = re.compile(r"(?<![\\A-Za-z])[A-Za-z][a-z'’-]*[a-z](?![A-Za-z])")
_COPULA = (
    r"is|are|was|were|be|equals?|equal\sto|becomes?|gives?|yields?|(?:comes|simplifies"
    r"|evaluates|converges|reduces)\sto"
)
_IRREGULAR = (
    "has have had get got made make need needs cost took take paid pay spent spend bought "
    "buy sold sell ate read ran won lost left find found obtain "
    "gave drove rode flew swam drank drew wrote grew kept held caught brought built threw saw met put cut "
    "sent lent slept taught chose fell rose"
)
_NOT_VERBS = """the when where while with for after each per besides beside beyond near around past within
    outside inside before until till unlike without but barring excluding beneath against like modulo mod
    off into through since because avoids excludes skips omits precedes follows succeeds beats tops bounds
    differs iff odd even prime primes integer integers multiples powers""".split()
_NOT_VERBS += notation.OPERATION_WORDS
_NAMES_A_RESULT = frozenset(
    """value total answer result sum product remainder probability length about exactly only just altogether
    approximately namely precisely again always""".split()
)
# The words after which a value stands for itself. After "than", "of" or "twice" it would not.
_LEAD = re.compile(
    rf"""(?:(?<!\\)\b(?:{_COPULA}|{"|".join(_IRREGULAR.split())}|(?:discount|increas|decreas|reduc)\w+\sby
            |(?:total|maximum|minimum|profit|area|average)\sof|therefore|thus|hence|so
            |(?:will|can|must|should|would)\s[a-z]{{3,12}}|(?<=\s)(?P<other>(?!(?:{"|".join(_NOT_VERBS)})\b)[a-z]{{3,12}})
        )\b
        (?:\s(?:exactly|just|only|now|still|therefore|thus|then|also|(?:initial|original|final|actual|current|precise|simp|approximate)ly|about|a\stotal\sof)\b){{0,2}}\s?[,:]?
      |[A-Za-z)]\s?:|[a-z]{{3}},|(?:[是为有]|等于)[:：]?|\\therefore)\s*""",
    re.VERBOSE | re.IGNORECASE,
)
# In "those who did not pass number 12", nothing is denied of the value.
_DESCRIBING_DENIAL = re.compile(
    r"\b(?:who|that|which|with) (?:[a-z]+ ){0,3}?(?:not|no|never|neither \w+ nor"
    r"|\w+n['’]t) (?=\w+ \w)(?!be\b|equal|true|the case)"
)
_WHERE = re.compile(
    r"(?<=[a-z])( (?:in|for|after|over|on|from|of)(?: the)?) (\d+)(?= [a-z ]+\Z)"
)  # a number of the problem
_DONE_TO = re.compile(r"\b(half|twice|double|square|reciprocal)(?: of)? the\b")
_OPPOSITES = (
    ("maximum|largest|greatest", "minimum|smallest"),
    (r"profit|\bgain", r"\bloss|\bloses?\b"),
    ("increase", "decrease"),
)
_STRESSED = re.compile(r"\*\*([^*]{1,80})\*\*")
_COPULA_WORD = re.compile(rf"\b(?:{_COPULA}|has|have)\b", re.IGNORECASE)
_STATES_VALUE = re.compile(rf"(?:\b(?:{_COPULA})\s|=\s?)[-\\$]*(?:\d|[dt]?frac|sqrt|pi\b)")
# What follows these says why or where the value holds, and so is not the value.
_CLAUSE = re.compile(
    r"(?<![.:;])(?<!\bso)(?<!\band)(?<!\bthus)(?<!\bhence)(?<!\bthen),? \(?"
    r"(?:(?P<reason>since|because|as(?= (?:the|[a-z]) ))"
    r"|(?P<place>when(?:ever)?|where|at(?= [a-z] ))|if|while|given|provided)\b"
)
_CONCLUDES = re.compile(r"(?i)\b(?:so|therefore|thus|hence)\b|\\(?:implies|Rightarrow|therefore)|\.\s|\\\\")
_SETTING = re.compile(r" ([A-Za-z]) ?(?:=|is|equals) ?([^ ]+?)\)?")
_INFERENCE = re.compile(
    r"(?i)\b(?:so|since|because|therefore|thus|hence|when)\b|\\(?:implies|Rightarrow|therefore)|\.\s|\\\\"
)
_CLOSING_WORDS = re.compile(r"(?<![\\A-Za-z])[A-Za-z]{2}[A-Za-z'’ ,/-]*\Z")
_NOT_IN_A_CALCULATION = re.compile(r"[<>;]|\\[lg]eq?(?![a-z])|\\pm|,(?!\d{3}|[^()]*\))|\band\b")
_VARIABLE = re.compile(r"(?<![\\A-Za-z])[A-Za-z](?![A-Za-z])")
LONGEST = 600  # characters


def flattened(text: str) -> str:
    """Words and mathematics in one line, as a reader sees them."""
    return " ".join(_MARKUP.sub(" ", _STYLED.sub(r" \1 ", text)).split()).rstrip(" .。")


def _words(flat: str) -> list[str]:
    return [word for word in _WORD.findall(flat) if word not in notation.NAMES]


def is_doubted(text: str) -> bool:
    """Whether it denies, doubts, or offers something else."""
    return cues.DOUBT.search(text) is not None


def withholds(text: str, value: str) -> bool:
    """Whether the text has this value, but denies it, makes it a bound, or offers another beside it."""
    before, stated, after = flattened(text[:LONGEST]).partition(flattened(value) or "\0")
    if not stated or re.search(r"[\d.]\Z", before) or re.match(r"[.,]?\d", after) or stated in after:
        return False
    return bool(cues.WITHHOLDING.search(before) or re.match(r"\W*or\b", after))


def can_lead(text: str) -> bool:
    """Whether a value that follows the text stands for itself."""
    words = _words(flattened(text[-LONGEST:].rstrip("\\"))[-12:].replace("{", " "))
    return "=" in text[-6:] or not words or words[-1].lower() not in notation.OPERATION_WORDS


def is_sentence(text: str) -> bool:
    """Whether the text is a sentence. A value in words or with a long unit is not."""
    flat = flattened(text[:LONGEST])
    if len(re.findall("[\u4e00-\u9fff]", flat)) > 4:
        return True
    if not (words := _words(flat)):
        return False
    starts_with_value = flat[0].isdigit() or flat[0] in "\\-("
    return (
        flat.endswith(":")
        or bool(_COPULA_WORD.search(flat))
        or (len(words) > 2 and not starts_with_value and words[0].lower() != "no")
    )


def restyled(value: str) -> str:
    """Set the value's closing words as text again, so that they are read as a unit."""
    closing = _CLOSING_WORDS.search(value)
    if not closing or not _words(closing[0]) or (closing.start() and value[closing.start() - 1] != " "):
        return value
    return rf"{value[: closing.start()]}\text{{ {closing[0].replace(',', '')}}}"


def _starts_with_value(text: str) -> bool:
    first = _WORD.match(text)
    return (
        bool(text)
        and not (first and first[0] not in notation.NAMES and len(first[0]) > 2)
        and not re.match(r"=|(?:of|in|to|at|by|on|is|an?|as) ", text)
    )


def is_of_another_quantity(text: str, problem: str) -> bool:
    """Whether its words name the opposite of what is asked for, or something done to it."""
    lower, wording = text.lower(), problem.lower()
    if (done := _DONE_TO.search(lower)) and done[1] not in wording:
        return True
    return any(
        re.search(said, lower)
        and not re.search(said, wording)
        and re.search(asked, wording)
        and not re.search(asked, lower)
        for pair in _OPPOSITES
        for said, asked in (pair, pair[::-1])
    )


def _is_lead(lead: re.Match[str], problem: str) -> bool:
    """A word that is in no list must look like a verb, name a result, or be the problem's own."""
    if not (word := (lead["other"] or "").lower()) or lead[0].rstrip().endswith((":", ",")):
        return True
    has_subject = re.search(
        r"(?i)(?:[a-z]{2}s|\b(?:they|we|you|I|to|people|children)) \Z", lead.string[: lead.start()]
    )
    return (
        bool(has_subject) or word.endswith(("s", "ed")) or word in _NAMES_A_RESULT or word in problem.lower()
    )


def _value_starts(flat: str, problem: str) -> list[int]:
    leads = (lead.end() for lead in _LEAD.finditer(flat) if _is_lead(lead, problem))
    return [
        at for at in leads if _starts_with_value(flat[at:]) and re.search(r"[\d\\]|\b[b-zB-H]\b", flat[at:])
    ]


def _main_clause(flat: str, problem: str) -> str:
    """ "The count is 7", less ", since the side is 5". Empty if the clause makes the value conditional."""
    for clause in _CLAUSE.finditer(flat):
        main, rest = flat[: clause.start()], flat[clause.end() :]
        # In "the chance that it is 7 when two are thrown is 1/6", the sentence goes on after the clause.
        open_clauses = len(re.findall(r"\b(?:who|that|which)\b", main)) >= len(_COPULA_WORD.findall(main)) > 0
        verbs_left = len(_COPULA_WORD.findall(rest)) + open_clauses
        goes_on = not clause["reason"] and verbs_left > 1 and not re.search(r" and |,", rest)
        if goes_on or _CONCLUDES.search(rest) or not _value_starts(main, problem):
            continue
        if clause["place"] and (setting := _SETTING.fullmatch(rest)) and re.search(r"[\d\\]", setting[2]):
            return f"it is {setting[2]}" if setting[1] == statement.formula_asked(problem) else main
        if clause["reason"] or set(re.findall(r"\w+", clause[0] + rest)) <= set(re.findall(r"\w+", problem)):
            return "" if is_doubted(rest) else main  # a reason, or the problem's own condition
        if _STATES_VALUE.search(rest) or _value_starts(rest, problem):
            return ""
    return flat


def conclusions(text: str, problem: str) -> list[str]:
    """What a sentence or a calculation ends in, if nothing in it takes that back: as a value, or as words."""
    if len(text) > LONGEST or is_of_another_quantity(text, problem):
        return []
    flat = flattened(text)
    if (main := _main_clause(flat, problem)) != flat:
        return conclusions(main, problem) + _stressed(text)
    given = set(re.findall(r"\d+", problem))
    whole, flat = flat, _WHERE.sub(lambda match: match[1] if match[2] in given else match[0], flat)
    starts = _value_starts(flat, problem)[-1:] + [match.end() for match in _COPULA_WORD.finditer(flat)][-1:]
    values = [restyled(flat)] if flat != whole else []
    for start in dict.fromkeys(starts):
        lead, value = flat[:start], flat[start:].strip()
        offers_another = _STATES_VALUE.search(lead) and not _INFERENCE.search(lead)
        if value and not is_doubted(_DESCRIBING_DENIAL.sub(" ", lead)) and not offers_another:
            values.append(restyled(value))
    return values + _stressed(text) + _result_of_calculation(flat, problem)


def _stressed(text: str) -> list[str]:
    """The one part in bold."""
    before, *stressed = _STRESSED.split(text)
    if (
        len(stressed) == 2
        and can_lead(before)
        and not is_doubted(text)
        and not re.match(r" ?(?:times|more|less|fewer|is)\b", stressed[1])
    ):
        return stressed[:1]
    return []


def _result_of_calculation(flat: str, problem: str) -> list[str]:
    """35% of 80 = 28, or a chain that starts with an operation which the problem defines."""
    steps, sign, result = flat.rpartition("=")
    if not sign or is_doubted(steps) or steps.rstrip().endswith(("!", "/", "<", ">")):
        return []
    last_step = re.split(r"\\\\|\\(?:implies|Rightarrow)|\b(?:so|thus|hence|therefore)\b|:|\.\s", steps)[-1]
    first = last_step.partition("=")[0].strip()
    if _NOT_IN_A_CALCULATION.search(last_step.replace(r"\,", "").replace("{,}", "")):
        return []
    if re.search(r"(?:\A|[-+*/]|\\times|\\cdot) ?[A-Za-z]{3}", first) and re.search(
        r"[-+*/] ?\d|\d ?\\(?:times|cdot)", first
    ):
        return []  # an equation for a quantity in words
    if not _VARIABLE.search(first) or "".join(first.split()) in "".join(problem.split()):
        return [restyled(result.strip())]
    return (
        [restyled(f"{_VARIABLE.findall(first)[-1]} = {result}")]
        if re.search(r"(?:^|\b(?:that|have|get|find|gives|conclude|obtain),? )[A-Za-z]$", first)
        else []
    )

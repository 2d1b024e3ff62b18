"""Whether an answer's text is the gold's: by spelling, as an option, as a value, or in a sentence."""

import re
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache

from ..latex import tree
from ..latex.limits import MAX_LENGTH, Budget, LimitExceeded, Undefined, Unreadable
from ..latex.tree import Node
from ..reading import sentences, statement
from ..verdict import Cause, cause_of
from . import integers, literals, options, remarks, unevaluated
from .asides import split_aside
from .compare import Comparison
from .context import dialect_of, read_gold, read_like
from .doubts import doubt
from .equality import Equality
from .gold import parts_in
from .mismatch import DIFFERS, Mismatch

EXACTLY = 0  # as a Fraction, it would be slow to hash and to test
_MISREAD = (Cause.DIFFERS, Cause.UNREADABLE, Cause.UNPROVEN, Cause.SEVERAL_ANSWERS)
_MOST_MEMBERS = 12  # of a list with words, each of which is graded by itself
_PLAIN_NUMBER = re.compile(
    r"""(-?)(?:(\d{1,99}|[1-9]\d{0,2}(?:(?:,\\!\ ?|\{,\})\d{3}){1,9})(?:\.(\d{1,99}))?
        |(?:\\[dt]?frac\ ?(?:\{(\d{1,99})\}|(\d))(?:\{([1-9]\d{0,99})\}|([1-9]))
        |(\d{1,99})/([1-9]\d{0,99})))""",
    re.ASCII | re.VERBOSE,
)
# What changes nothing: sizes, and spaces beside a sign.
_LOOKS = re.compile(
    r"\\left(?=[(\[])|\\right(?=[)\]])|(?<=\\)[dt](?=frac)|(?<=[-+=^{}()])\s+"
    r"|(?<![\\\s])\s++(?=[-+=^{}()\\])(?!\\[,; ])"
)
# Text that cannot be words, a choice, a time or a numeral needs no look for those.
_MAY_BE_LITERAL = re.compile(r"(?<![\\A-Za-z])[^\W\d]|[:_]")
# Where these stand among variables, the grammar took a sentence for a product or for a unit.
_PROSE = re.compile(
    r"(?<![\\A-Za-z])(?:[Aa]ll|any|for|if|is|are|of|not?|odd|even|where|with|when|some|the)\b"
)
_SEVERAL_LETTERS = re.compile(r"(?:\(?[A-H]\)?(?:[, ]|and)*){2,}")
_CLOSING_WORD = re.compile(r"(?<=[\d)}]) \(?([A-Za-z-]{3,})\)? ?(?=[,;]|\Z)")
_BROKEN = re.compile(r"(?<![\^_])[+*/^_=({]\s*\Z")


class BadGold(ValueError):
    """The gold is empty or plainly broken, so no answer can be compared with it."""


def spelling(text: str) -> str:
    return literals.plain_text(text) if _MAY_BE_LITERAL.search(text) else ""


def plain_number(text: str) -> tuple[int, int] | None:
    """Most answers are an integer or a fraction, and need no tree: its top and bottom."""
    if not (match := _PLAIN_NUMBER.fullmatch(text)):
        return None
    sign, whole, places, *fraction = match.groups("")
    if whole:
        return int(sign + (whole if whole.isdigit() else re.sub(r"\D", "", whole)) + places), 10 ** len(
            places
        )
    top, bottom = filter(None, fraction)
    return int(sign + top), int(bottom)


@lru_cache(maxsize=64)  # the samples of one problem come together, and often agree
def mismatch(answer: str, gold: str, problem: str, tolerance: Fraction | int = EXACTLY) -> Mismatch | None:
    """Why the answer is not the gold; None if it is. Raises BadGold."""
    if answer == gold:
        return None
    if not tolerance and (theirs := plain_number(gold)) and (ours := plain_number(answer)):
        gap = abs(ours[0] * theirs[1] - theirs[0] * ours[1])
        if gap and ("." not in gold or (gap > ours[1] and len(gold) < 12)):  # it cannot round to the gold
            return DIFFERS
        is_fraction = "frac" in answer or "/" in answer
        as_written = ours == theirs and ours[1] > 1 and "." not in gold
        if not gap and (as_written or (not is_fraction and answer.strip("-") not in problem)):
            return None  # nor is there a form that it could lack
    if _LOOKS.sub("", answer) == _LOOKS.sub("", gold):
        return None
    answer, gold = literals.unwrapped(answer), literals.unwrapped(gold)
    flaw = _mismatch_in_sentence(answer, gold, problem, tolerance)
    if flaw and flaw.cause in _MISREAD and ("(" in answer or " at" in answer or "{at" in answer):
        flaw = _mismatch_before_aside(answer, gold, problem, tolerance, flaw)
    if (
        not flaw
        or flaw.cause in (Cause.OTHER_FORM, Cause.UNEVALUATED)
        or (flaw.refutes and plain_number(gold))
    ):
        return flaw
    with suppress(Unreadable, LimitExceeded):
        if not flaw.refutes and literals.own_words(answer) == literals.own_words(gold):
            return None
        return integers.same_set(answer, gold, problem)
    if flaw.cause is not Cause.UNREADABLE:
        return flaw
    if sentences.withholds(answer, gold):
        return Mismatch("it denies the gold, or does not settle on it")
    with suppress(Unreadable, LimitExceeded):
        if literals.differs_in_a_number(answer, gold):
            return Mismatch("it has the gold's words with another number")
    return flaw


def _mismatch_before_aside(
    answer: str, gold: str, problem: str, tolerance: Fraction | int, misread: Mismatch
) -> Mismatch | None:
    """The value alone decides, unless what is said beside it may change it or be the gold."""
    if "(" in gold and split_aside(gold) or not (aside := split_aside(answer)):
        return misread
    flaw = _mismatch_in_sentence(aside.value, gold, problem, tolerance)
    if not flaw:
        return None if aside.is_harmless else Mismatch("its remark may change its value", Cause.UNPROVEN)
    if aside.conversion and not _mismatch_in_sentence(aside.conversion, gold, problem, tolerance):
        return Mismatch("it has the gold only in brackets", Cause.UNPROVEN)
    return flaw if aside.is_harmless and "," not in gold else misread


def _mismatch_in_sentence(answer: str, gold: str, problem: str, tolerance: Fraction | int) -> Mismatch | None:
    """A sentence or a calculation counts for the value that it ends in."""
    flaw = _mismatch_of_choice(answer, gold, problem, tolerance)
    if (
        not flaw
        and "text" in answer
        and "," not in gold
        and sentences.is_of_another_quantity(answer, f"{problem} {gold}")
    ):
        return Mismatch("its words name another quantity than the problem asks for")
    if flaw and (
        flaw.cause in (Cause.UNREADABLE, Cause.OTHER_WORDS)
        or " is " in answer
        or (flaw.cause is Cause.SEVERAL_ANSWERS and sentences.is_sentence(answer))
    ):
        for value in sentences.conclusions(answer, problem):
            if not (closer := _mismatch_of_choice(value, gold, problem, tolerance)):
                return None
            flaw = flaw if closer.cause is Cause.UNREADABLE else closer
    return flaw


def _mismatch_of_choice(answer: str, gold: str, problem: str, tolerance: Fraction | int) -> Mismatch | None:
    """Where the problem lists options, a letter stands for its option, as must any value beside it."""
    if answer.count("(") != 1 and not options.listed(problem):  # no letter could stand for an option
        return _mismatch_of_value(answer, gold, problem, tolerance)
    ours, theirs = (options.chosen(text) if _MAY_BE_LITERAL.search(text) else None for text in (answer, gold))
    if parts_in(gold) > 1 or _SEVERAL_LETTERS.fullmatch(spelling(gold)):
        ours = theirs = None
    if not (ours or theirs) or not (listed := options.listed(problem)):
        if ours and ours[1] and not theirs and answer.count("(") == 1 and "(" + ours[0] in answer:
            answer = ours[1]  # the letter is from a list that the problem no longer shows
        return _mismatch_of_value(answer, gold, problem, tolerance)

    def differs(text: str, other: str) -> Mismatch | None:
        try:
            return (
                None
                if text.lower() == other.lower() and " " in text
                else _mismatch_of_value(text, other, problem, tolerance)
            )
        except BadGold:
            return DIFFERS

    if any(choice and choice[0] not in listed for choice in (ours, theirs)):
        return _mismatch_of_value(answer, gold, problem, tolerance)
    if ours and ours[1] and differs(ours[1], listed[ours[0]]):
        others = (text for letter, text in listed.items() if letter != ours[0])
        if not options.rewords(*ours, listed) or any(not differs(ours[1], option) for option in others):
            return Mismatch(f"its letter {ours[0]} and its value are different options")
    if ours and theirs:
        return None if ours[0] == theirs[0] else literals.OTHER_WORDS
    return (
        _mismatch_of_value(listed[ours[0]], gold, problem, tolerance)
        if ours
        else differs(answer, listed[theirs[0]] if theirs else gold)
    )


def _mismatch_of_value(answer: str, gold: str, problem: str, tolerance: Fraction | int) -> Mismatch | None:
    if answer == gold:
        return None
    try:
        if parts_in(gold) == 1 and (plain_gold := spelling(gold)):
            spelled = literals.as_mathematics(gold, plain_gold)
            if spelled == gold and (literal := literals.matcher(gold, plain_gold, problem)):
                return _mismatch_of_spelling(answer, literal)
            gold = spelled
        wanted = read_gold(gold, problem)
    except (Unreadable, LimitExceeded) as error:
        if len(gold) > MAX_LENGTH or gold.count("{") != gold.count("}") or _BROKEN.search(gold):
            raise BadGold(error) from error
        unread = Mismatch("the gold cannot be read as mathematics, and it has other words", Cause.UNREADABLE)
        return _mismatch_of_members(answer, gold, problem, tolerance, unread)
    if standing := unevaluated.left_standing(answer, wanted):
        return standing
    try:
        if plain := spelling(answer):
            if literals.NO_VALUE.fullmatch(plain) and wanted != tree.EMPTY_SET:
                return Mismatch("it says that there is no value", Cause.NO_VALUE)
            answer = literals.as_mathematics(answer, plain)
            if numeral := literals.numeral(plain):
                if numeral[1] != 10 and not literals.asks_base(numeral[1], problem):
                    return Mismatch(
                        f"it is written in base {numeral[1]}, which the problem does not ask for",
                        Cause.OTHER_FORM,
                    )
                answer = numeral[0]
        dialect = dialect_of(answer, gold, problem)
        comparison = Comparison(
            problem, answer, gold, Equality(problem, Budget(), dialect, tolerance), parts_in(gold) > 1
        )
        offered = read_like(answer, wanted, problem, dialect)
        flaw = comparison.whole(offered, wanted)
        if not flaw and tree.variables(wanted) and remarks.contradicts(answer, gold, problem):
            return Mismatch("its letter ranges over other values than the gold's")
        if flaw and (
            _is_prose(gold, wanted, problem) or (wanted.args and _is_prose(answer, offered, problem))
        ):
            return literals.UNREAD_WORDS
        if flaw and flaw.cause is Cause.DIFFERS:
            return doubt(offered, wanted, comparison) or flaw
        return flaw
    except Unreadable as error:
        unread = Mismatch(f"the answer cannot be read as mathematics: {error}", Cause.UNREADABLE)
        return _mismatch_of_members(answer, gold, problem, tolerance, unread)
    except LimitExceeded as error:
        return Mismatch(f"the answer is {error}", cause_of(error))
    except Undefined as error:
        if _lacks_value(wanted):
            raise BadGold(error) from error
        cause = Cause.NO_VALUE if _lacks_value(offered) else Cause.UNPROVEN
        return Mismatch(f"the answer cannot be compared: {error}", cause)


def _mismatch_of_spelling(answer: str, test: literals.Test) -> Mismatch | None:
    try:
        return test(literals.plain_text(answer))
    except LimitExceeded as error:
        return Mismatch(f"the answer is {error}", Cause.PAST_LIMIT)


def _mismatch_of_members(
    answer: str, gold: str, problem: str, tolerance: Fraction | int, unread: Mismatch
) -> Mismatch | None:
    """What cannot be read as a whole may be a list with words in it, as "-3, stable" is."""
    if "," not in gold or len(answer) > MAX_LENGTH:
        return unread
    ours, theirs = (literals.split_list(sentences.flattened(text)) for text in (answer, gold))
    if len(ours) < len(theirs):  # -3 (stable)
        ours = literals.split_list(_CLOSING_WORD.sub(r", \1", sentences.flattened(answer)))
    if not 1 < len(ours) == len(theirs) <= _MOST_MEMBERS or not all(theirs):
        return unread
    try:
        flaws = [mismatch(*pair, problem, tolerance) for pair in zip(ours, theirs, strict=True)]
    except BadGold:
        return unread
    if not any(flaws):
        return None
    is_ordered = statement.asks_order(problem) or sum(map(bool, flaws)) == 1
    return next((flaw for flaw in flaws if flaw and flaw.refutes and is_ordered), unread)


def _is_prose(text: str, node: Node, problem: str) -> bool:
    if not _PROSE.search(text) or tree.contains(node, "cases", "label"):
        return False
    if not tree.variables(node) and " if " not in text:
        return False
    return _PROSE.search(remarks.split_remark(text, problem)[0]) is not None


def _lacks_value(node: Node) -> bool:
    """Whether it is plain arithmetic with no value, such as 1/0."""
    try:
        if all(part.op in ("int", "decimal", "add", "mul", "neg", "inv", "pow") for part in tree.walk(node)):
            Equality("", Budget()).order(node, node)
    except (Undefined, LimitExceeded) as error:
        return isinstance(error, Undefined)
    return False

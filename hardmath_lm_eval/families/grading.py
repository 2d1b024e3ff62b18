"""From a HARDMath question and a response to a verdict."""

import re
from contextlib import suppress
from functools import lru_cache
from typing import Any

from ..answers.latex.limits import Budget, LimitExceeded, Undefined, Unreadable
from ..answers.reading.errors import NoAnswer
from ..answers.reading.extract import final_answer
from ..answers.reading.formulas.candidates import Candidate, with_exact_exponents, with_first_values
from ..answers.reading.formulas.indices import LETTERS
from ..answers.reading.formulas.spec import AnswerSpec
from ..answers.verdict import Cause, Verdict, cause_of
from .problem import IllPosed, Marks, Problem, Rule, UnknownQuestion
from .published.integral import Integral
from .published.laplace import Laplace
from .published.nondim import NondimNumeric, NondimSymbolic
from .published.ode import Ode
from .published.root_corrections import RootCorrections
from .published.roots import Roots

FAMILIES: dict[str, type[Problem[Any]]] = {
    kind.family: kind
    for kind in (NondimSymbolic, NondimNumeric, Roots, RootCorrections, Ode, Integral, Laplace)
}
MAX_STEPS = 200_000  # of arithmetic at 200 digits
MAX_STEPS_FOR_LISTS = 800_000  # twenty roots with corrections take far more than three formulas
MAX_QUESTION = 8_000  # characters, without examples and hints

_FREE_CONSTANT = re.compile(r"[xy]|[CDcK](?:_|$)")  # x^*, y(x^*) or C, in a blow-up
_PROMPT_START = re.compile(r"(?:^|\n)(?:Question|Problem):")
_PROMPT_END = re.compile(r"\n[ \t]{0,80}(?:Hint|Solution):")


def mended(text: str) -> str:
    """The text with one spelling of epsilon."""
    return text.replace(r"\\epsilon", r"\epsilon").replace(r"\varepsilon", r"\epsilon")


def _bare_question(prompt: str) -> str:
    """The last question of a prompt, without the examples before it or the hint after it."""
    return mended(_PROMPT_END.split(_PROMPT_START.split(prompt)[-1])[0].strip())


@lru_cache(maxsize=4096)
def read_unsolved(question: str) -> Problem[Any] | None:
    """The question's family and parameters, or None. Nothing is solved, so it may yet prove unsolvable."""
    if isinstance(question, str) and len(text := _bare_question(question)) <= MAX_QUESTION:
        for kind in FAMILIES.values():
            with suppress(Unreadable, LimitExceeded, Undefined, ArithmeticError, ValueError):
                if problem := kind.read(text):
                    return problem
    return None


@lru_cache(maxsize=4096)
def _solved(question: str) -> tuple[Problem[Any], str | None]:
    text = _bare_question(question)
    obstacle = f" It is longer than {MAX_QUESTION:,} characters." if len(text) > MAX_QUESTION else ""
    for kind in FAMILIES.values() if len(text) <= MAX_QUESTION else ():
        try:
            if problem := kind.read(text):
                try:
                    _ = problem.truth
                except IllPosed as error:
                    return problem, str(error)
                return problem, None
        except (Unreadable, LimitExceeded, Undefined) as error:
            obstacle = f" It resembles {kind.family}, but {error}."
        except (ArithmeticError, ValueError):  # a number as 1.2.3, or one past the range of a double
            obstacle = f" It resembles {kind.family}, but its numbers cannot be worked with."
    raise UnknownQuestion(
        f"This question is of no known HARDMath family ({', '.join(FAMILIES)}): {text[:80]!r}.{obstacle} "
        "For a problem with an exact answer, use grade(response, gold)."
    )


def read_question(question: str) -> Problem[Any]:
    """The question's family and parameters. Raises UnknownQuestion."""
    return _solved(question)[0]


def ill_posed_reason(question: str) -> str | None:
    return _solved(question)[1]


def grade_hardmath(response: str, question: str) -> Verdict:
    """Grade a response to any published or generated HARDMath question, with partial credit.

    Raises UnknownQuestion for a question of no known family. For an ill-posed one the verdict's
    `fault` is "question", and its score is not to be counted.
    """
    if not isinstance(question, str) or not isinstance(response, str | None):
        raise TypeError("The response and the question must both be text.")
    problem, defect = _solved(question)
    if defect:
        try:
            answer = final_answer(response or "")
        except (NoAnswer, LimitExceeded):
            answer = None
        return Verdict.ill_posed(f"the question is ill-posed: {defect}", answer)
    return grade_against(response, problem, problem.truth)


def grade_against(response: str, rule: Rule[Any], truth: Any) -> Verdict:
    """The family's rule with a given truth, which may come from a published key."""
    try:
        answer, candidates = rule.candidates_in(response or "")
    except NoAnswer as error:
        return Verdict(0.0, None, f"no answer: {error}", cause=cause_of(error))
    except LimitExceeded as error:
        return Verdict(0.0, None, f"the answer is {error}", cause=Cause.PAST_LIMIT)
    budget = budget_for(rule.spec)
    try:
        each = [rule.mark(reading, truth, budget) for reading in readings(candidates, rule)]
    except LimitExceeded as error:
        return Verdict(0.0, answer, f"the answer is {error}", cause=Cause.PAST_LIMIT)
    marks = min(each, key=lambda marks: marks.score)
    reason = (
        marks.reason if marks is each[0] else f"the ends of a chain disagree; for the first, {marks.reason}"
    )
    if marks.score < 1 and (names := _undefined(candidates, rule.spec)):
        reason += f"; the answer does not define {', '.join(names)}"
    cause = _cause(marks, candidates)
    return Verdict(marks.score, answer, reason, None, dict(marks.parts), cause is Cause.DECOY, cause)


def _cause(marks: Marks, candidates: list[Candidate]) -> Cause:
    if marks.score == 1:
        return Cause.EQUAL
    return marks.cause if any(candidate.formula for candidate in candidates) else Cause.UNREADABLE


def budget_for(spec: AnswerSpec) -> Budget:
    return Budget(MAX_STEPS_FOR_LISTS if spec.as_lists else MAX_STEPS)


def readings(candidates: list[Candidate], rule: Rule[Any]) -> list[list[Candidate]]:
    """The candidates as they end, and as they begin if they have chains of values. Both must be right."""
    return [
        [with_exact_exponents(candidate, rule.denominators) for candidate in reading]
        for reading in (candidates, with_first_values(candidates))
        if reading is not None
    ]


def _undefined(candidates: list[Candidate], spec: AnswerSpec) -> list[str]:
    names = set[str]().union(*(candidate.variables for candidate in candidates)) - spec.known
    if spec.has_free_constants:
        names = {name for name in names if not _FREE_CONSTANT.match(name)}
    return [name[:20] for name in sorted(names - LETTERS if spec.as_lists else names)[:5]]

"""A problem and its rule: the one way from a response to a verdict."""

import json
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from . import answers
from .answers import Cause, Verdict
from .answers.exact import rounding
from .answers.exact.gold import Gold
from .answers.exact.grading import checked_tolerance
from .answers.reading import traces

if TYPE_CHECKING:
    from .families import Problem
    from .families.deep.rule import LeadingTerm
    from .families.hardmath2 import Checker

ANY_OF = "any of "  # In a gold, this stands before a JSON list of answers, each of which is right.
# How each deep family's statement opens, without its spaces.
_DEEP_OPENINGS = {
    "double_laplace": r"integral\[I(x)=\int_0^\infty\int_0^\infty",
    "degenerate_laplace": r"integral\[I(x)=\int_{",
    "mellin_sum": r"sum\[S(x)=\sum_{n=1}^\infty",
    "boundary_layer": r"equation\[\epsilony''+(",
    "resonance": r"equation\[y''+(d",
}
# Each question of HARDMath2 has one of these.
_HARDMATH2_CUE = re.compile(r"\\boxed\s*\{\}|in\s+the\s+limit|WKB|uniform|differential|self.similar|wave")
_DEEP_REQUEST = re.compile(r"Whatistheleadingtermof\$([^$]{1,40})\$as\$")


@dataclass(frozen=True)
class Grader(ABC):
    """A rule. Its version rises whenever it would give some response another score."""

    name: str
    version: int
    tolerance: float | None = None  # relative, for rounded golds

    @abstractmethod
    def grade(self, response: str, item: "Item") -> Verdict: ...

    def majority(self, votes: Sequence[str | None], item: "Item") -> int | None:
        """The index of the first answer of the largest group of equal ones; None if nothing was answered."""
        return answers.majority(votes, item.text)


@dataclass(frozen=True)
class Item:
    """One problem. `id` may be empty, and `gold` is None where the truth is left to be computed."""

    id: str
    text: str
    gold: Gold | None
    grader: Grader
    tags: Mapping[str, Any] = field(default_factory=dict, hash=False)

    def grade(self, response: str | None, maybe_draft: bool = False) -> Verdict:
        """`maybe_draft` says that it was cut off, and that its prompt may have opened a reasoning trace."""
        verdict = self.grader.grade(response or "", self)
        if (
            maybe_draft
            and verdict.answer is not None
            and not verdict.fault
            and not traces.split(response or "")[0]
        ):
            reason = "it was cut off, and its answer may be a draft in a trace that the prompt opened"
            return Verdict(0.0, verdict.answer, reason, cause=Cause.MAYBE_DRAFT)
        return verdict

    @cached_property
    def family(self) -> str | None:
        """The family's name. It is None for an exact answer, even if a user's own tag is called family."""
        return self.tags.get("family") if self.grader in (COMPUTED, LEADING_TERM, EQUATIONS) else None

    @property
    def solved(self) -> "Problem[Any]":
        from .families import read_question  # here, since `grade` alone needs no NumPy

        return read_question(self.text)

    @property
    def rule(self) -> "Problem[Any] | LeadingTerm | Checker":
        """The rule that marks this item, which must have a family."""
        return _deep_rule(self) or _checker(self) or self.solved

    @cached_property
    def is_twin(self) -> bool:
        return self.grader == LEADING_TERM and self.tags.get("depth") in (0, "0")

    @property
    def has_decoy(self) -> bool:
        """A twin has none, since there the standard method is right."""
        return "decoy" in self.tags and self.grader == LEADING_TERM and not self.is_twin

    @property
    def truth(self) -> str:
        return self.solved.answer() if self.gold is None else str(self.gold)

    @property
    def alternatives(self) -> list[Gold]:
        """The golds of an exact answer, of which any is right. Most items have only one."""
        if isinstance(self.gold, str) and self.gold.startswith(f"{ANY_OF}["):
            with suppress(ValueError):
                return json.loads(self.gold.removeprefix(ANY_OF)) or [""]
        return ["" if self.gold is None else self.gold]


class _Exact(Grader):
    def grade(self, response: str, item: Item) -> Verdict:
        verdicts = [answers.grade(response, gold, item.text, self.tolerance) for gold in item.alternatives]
        # A faulty alternative comes first, so that the fault does not depend on the response.
        return max(
            verdicts, key=lambda verdict: (bool(verdict.fault), verdict.score, verdict.status == "undecided")
        )


class _Rounded(_Exact):
    """A gold that is a number stands for every value that rounds to its printed digits."""

    def grade(self, response: str, item: Item) -> Verdict:
        exact = super().grade(response, item)
        if exact.correct or exact.answer is None:
            return exact
        reach = rounding.reach_of(item.truth)
        within = partial(answers.grade, response, item.truth, item.text)
        if exact.cause is Cause.ROUNDS_TO_GOLD or (reach and within(reach.printed)):
            return Verdict(1.0, exact.answer, f"it rounds to the gold, {item.truth}", cause=Cause.EQUAL)
        if reach and within(reach.significant):
            reason = f"it rounds to the gold, {item.truth}, only if its last zeros are not significant"
            return Verdict(0.0, exact.answer, reason, cause=Cause.ROUNDS_TO_GOLD)
        return exact


class _Computed(Grader):
    def grade(self, response: str, item: Item) -> Verdict:
        from .families import UnknownQuestion, grade_hardmath

        try:
            return grade_hardmath(response, item.text)
        except UnknownQuestion as error:  # HARDMath's wording, with numbers that cannot be solved
            return Verdict.ill_posed(str(error))

    def majority(self, votes: Sequence[str | None], item: Item) -> int | None:
        from .families import vote_keys

        return _commonest(vote_keys(votes, item.text))


class _LeadingTerm(Grader):
    """The deep families' rule. The gold is the truth; tags name the family, the decoy and the quantity."""

    def grade(self, response: str, item: Item) -> Verdict:
        from .families.deep import DEEP_FAMILIES

        if rule := _deep_rule(item):
            return rule.grade(response, str(item.gold), str(item.tags.get("decoy", "")))
        reason = f"the grader {self.name} needs a column `family` with one of {', '.join(DEEP_FAMILIES)}"
        return Verdict.faulty_gold(reason)

    def majority(self, votes: Sequence[str | None], item: Item) -> int | None:
        from .families.votes import keys_under

        return _commonest(keys_under(_deep_rule(item), votes))


def _deep_rule(item: Item) -> "LeadingTerm | None":
    from .families.deep import DEEP_FAMILIES

    family = DEEP_FAMILIES.get(str(item.family)) if item.grader == LEADING_TERM else None
    if not family:
        return None
    rule, asked = family.problem.rule, item.tags.get("asked")
    return replace(rule, asked=asked) if asked and isinstance(asked, str) else rule


class _Equations(Grader):
    """HARDMath2's rule. The question names its row of data. The gold counts if that is unverified."""

    def grade(self, response: str, item: Item) -> Verdict:
        if checker := _checker(item):
            return checker.grade(response, str(item.gold or ""))
        return Verdict.ill_posed(f"the grader {self.name} needs a question of HARDMath2")

    def majority(self, votes: Sequence[str | None], item: Item) -> int | None:
        from .families.votes import keys_under

        return _commonest(keys_under(_checker(item), votes))


def _checker(item: Item) -> "Checker | None":
    return hardmath2_checker(item.text) if item.grader == EQUATIONS else None


def hardmath2_checker(text: str) -> "Checker | None":
    """The rule of a HARDMath2 question; None for any other problem."""
    if not _HARDMATH2_CUE.search(text):  # most problems, which then need not import the families
        return None
    from .families.hardmath2 import checker_for, recognise

    return checker_for(problem_id) if (problem_id := recognise(text)) else None


def _commonest(keys: Sequence[int | None]) -> int | None:
    sizes = Counter(key for key in keys if key is not None)
    return max(sizes, key=lambda key: sizes[key], default=None)


class _Sympy(Grader):
    """Our reading of the answer, and SymPy's opinion of it. A clock can decide it, so it is on request."""

    def grade(self, response: str, item: Item) -> Verdict:
        from .answers.peer import sympy_equal

        ours = EXACT.grade(response, item)
        if ours.fault or ours.answer is None:
            return ours
        equal, reason = max(sympy_equal(ours.answer, str(gold)) for gold in item.alternatives)
        return Verdict(float(equal), ours.answer, reason, cause=Cause.EQUAL if equal else Cause.UNPROVEN)


SYMPY = _Sympy("sympy", 1)
EXACT = _Exact("exact", 3)
ROUNDED = _Rounded("rounded", 1)
COMPUTED = _Computed("hardmath", 3)
LEADING_TERM = _LeadingTerm("leading_term", 2)
EQUATIONS = _Equations("hardmath2", 1)
GRADERS = {grader.name: grader for grader in (EXACT, ROUNDED, COMPUTED, LEADING_TERM, EQUATIONS)}


def is_deep(columns: Mapping[str, Any]) -> bool:
    """Whether a row names the deep families' grader."""
    return isinstance(name := columns.get("grader"), str) and name == LEADING_TERM.name


def with_deep_rule(problem: str, tags: Mapping[str, Any]) -> Mapping[str, Any]:
    """The tags that name a deep problem's grader, for a row that was cut down to its problem and answer."""
    if "leading" not in problem or (is_deep(tags) and tags.get("family")):
        return tags
    _, is_stated, statement = "".join(problem.split()).rpartition("Wearegiventhe")
    if is_stated and (request := _DEEP_REQUEST.search(statement)):
        for family, opening in _DEEP_OPENINGS.items():
            if statement.startswith(opening):
                return {**tags, "grader": LEADING_TERM.name, "family": family, "asked": request[1]}
    return tags


def exact_within(tolerance: float | None) -> Grader:
    return (
        EXACT
        if tolerance is None or not checked_tolerance(tolerance)
        else replace(EXACT, tolerance=tolerance)
    )


def hardmath_family(text: str, gold: Gold | None = None) -> str | None:
    """The family of a published or generated HARDMath question; None for any other problem."""
    from .families import recognise

    return problem.family if (problem := recognise(text, gold)) else None


def make_item(
    text: str, gold: Gold | None, id: str = "", tags: Mapping[str, Any] | None = None, exact: Grader = EXACT
) -> Item:
    """Choose the grader: computed truth for a HARDMath question, and the gold for any other problem.

    A row of a deep family is known by its question, or names its grader among its tags.

    With no gold at all, a family's formula is enough, and a text without one raises UnknownQuestion.
    """
    tags = tags or {}
    if checker := hardmath2_checker(text):
        return Item(id, text, checker.answer or gold or "", EQUATIONS, {**tags, "family": checker.family})
    if gold is not None:
        tags = with_deep_rule(text, tags)
    if is_deep(tags):
        return Item(id, text, "" if gold is None else gold, LEADING_TERM, tags)
    family = hardmath_family(text, gold) if text else None
    if not family and gold is None and text:
        from .families import read_question

        family = read_question(text).family
    if family:
        return Item(id, text, None, COMPUTED, {**tags, "family": family})
    return Item(id, text, "" if gold is None else gold, exact, tags)


def grade(
    response: str,
    gold: Gold,
    problem: str = "",
    tolerance: float | None = None,
    *,
    trace_opened: bool = False,
) -> Verdict:
    """`answers.grade`, except that a problem of a deep family or of HARDMath2 has its own rule."""
    tags = with_deep_rule(problem or "", {})
    if not (tags or hardmath2_checker(problem or "")) or not isinstance(response, str):
        return answers.grade(response, gold, problem, tolerance, trace_opened=trace_opened)
    item = make_item(problem, gold, tags=tags)
    return item.grade(traces.reopened(response, traces.THINK if trace_opened else ""))

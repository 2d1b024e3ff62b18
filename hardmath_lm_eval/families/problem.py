"""What every family provides."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar

from ..answers.latex.limits import Budget, Undefined
from ..answers.reading.formulas.candidates import Candidate
from ..answers.reading.formulas.closing import read_candidates
from ..answers.reading.formulas.spec import AnswerSpec
from ..answers.verdict import UNDECIDED, Cause
from ..util.errors import InputError
from .numerics.asymptotics import Formula
from .numerics.measures import Measure

Truth = TypeVar("Truth")
Stratum = Sequence[Sequence[Any]]  # axes: one pick from each makes a problem
Note = tuple[float, str]  # the score in one regime, and what happened there

LEVELS = ("easy", "published", "hard")


class UnknownQuestion(InputError):
    """The question belongs to no family that can be solved here."""


class IllPosed(ValueError):
    """The question has no answer of the kind it asks for; the message says why."""


class Range(NamedTuple):
    """A generator's setting: its value at each level, and the values it may be given."""

    easy: int
    published: int
    hard: int
    allowed: range


class Marks(NamedTuple):
    score: float
    reason: str
    parts: Mapping[str, float] = {}
    cause: Cause = Cause.DIFFERS  # of a score below 1

    def shared(self, asked: int, offered: int, what: str) -> "Marks":
        """Scaled down if more was offered than asked for, so that guessing widely does not pay."""
        if offered <= asked:
            return self
        cause = Cause.SEVERAL_ANSWERS if self.score else self.cause
        return Marks(
            self.score * asked / offered, f"{self.reason}; {offered} {what} offered", self.parts, cause
        )

    def or_undecided(
        self, candidates: list[Candidate], variable: str, points: Sequence[Any], budget: Budget
    ) -> "Marks":
        """A mark of 0 refutes only formulas that were read and evaluated. Raises LimitExceeded."""
        for node in () if self.score else (node for candidate in candidates for node in candidate.signed()):
            if node is None:
                return self._replace(cause=Cause.UNREADABLE)
            with suppress(Undefined):
                list(map(Formula(node, variable, budget), points))
        return self

    @classmethod
    def worst(cls, offered: Sequence["Marks"], what: str) -> "Marks":
        """Where one answer is asked for, all that are offered must be right. A refutation comes first."""
        worst = min(
            offered, key=lambda each: (each.score, each.cause in UNDECIDED, each.cause is Cause.DECOY)
        )
        if worst.cause in UNDECIDED or all(marks.score == worst.score for marks in offered):
            return worst
        reason = f"it offers {len(offered)} {what} where one is asked for"
        return cls(worst.score, reason, cause=Cause.SEVERAL_ANSWERS)


@dataclass(frozen=True)
class Check:
    """Our approximation beside a numerical value, at one point of one regime."""

    regime: str
    point: float
    analytical: complex
    numerical: complex
    quantity: str
    scale: float = 0.0  # what the error is relative to, if not the value itself

    @property
    def error(self) -> float:
        return abs(self.analytical - self.numerical) / (self.scale or abs(self.numerical) or 1e-300)


class Rule(ABC, Generic[Truth]):
    """How an answer is read and marked."""

    @property
    @abstractmethod
    def spec(self) -> AnswerSpec: ...

    def candidates_in(self, response: str) -> tuple[str, list[Candidate]]:
        """The answer's text and what it offers. Raises NoAnswer or LimitExceeded."""
        return read_candidates(response, self.spec)

    @property
    def denominators(self) -> Sequence[int]:
        """The denominators of the exponents that must be exact, by which their roundings are recognised."""
        return ()

    @abstractmethod
    def mark(self, candidates: list[Candidate], truth: Truth, budget: Budget) -> Marks:
        """Apply the family's rule. `truth` is ours, or one made from a published key."""

    def measure(self, candidates: list[Candidate], budget: Budget) -> list[Measure]:
        """What `mark` would compare with the truth, for a vote. By default only equal formulas agree."""
        return [Measure((candidate.label, candidate.formula or candidate.text)) for candidate in candidates]


class Problem(Rule[Truth]):
    """A question's parameters. Subclasses are frozen dataclasses, and hold all that is a family's own."""

    family: ClassVar[str]
    variable: ClassVar[str]  # along which the regimes lie
    ranges: ClassVar[Mapping[str, Range]]
    cue: ClassVar[str] = ""  # text in every question, by which other problems are passed over quickly
    scored_by_regime: ClassVar[bool] = True  # whether a verdict has a part for each regime
    free_regime: ClassVar[str] = ""  # whose answer can be read off the question
    rubric: ClassVar[str] = "Give the share of the reference's formulas that are matched."  # for a judge
    links: ClassVar[Sequence[str]] = ("The study of {quantity} leads to {statement}",)  # for word problems
    hardmath_types: ClassVar[tuple[str, str]] = ("other", "math_expression")  # of question and answer
    guesses: ClassVar[Sequence[str]] = ()  # answers that might earn marks on any question
    mix: ClassVar[Mapping[str, int]] = {}  # generated problems of each `group` in a round, from version 2 on

    # Reading and solving.

    @classmethod
    @abstractmethod
    def read(cls, question: str) -> Self | None:
        """The problem that the question poses, or None if it is of another family."""

    @abstractmethod
    def parameters(self) -> dict[str, Any]:
        """Plain data that fixes the mathematics."""

    @abstractmethod
    def solve(self) -> Truth:
        """Raises IllPosed."""

    @cached_property
    def truth(self) -> Truth:
        return self.solve()

    @cached_property
    def digest(self) -> str:
        """The same for the same mathematics, however it is worded."""
        content = json.dumps([self.family, self.parameters()], sort_keys=True)
        return hashlib.sha256(content.encode()).hexdigest()[:16]

    @property
    @abstractmethod
    def regimes(self) -> tuple[str, ...]:
        """The regimes that the question asks for."""

    @abstractmethod
    def probe(self, regime: str, depth: float = 1.0) -> Check | None:
        """Compare with numerics, `depth` of the way into the regime; None where there are none."""

    def checks(self) -> list[Check]:
        return [check for regime in self.regimes if (check := self.probe(regime))]

    def plot_scales(self, regime: str) -> tuple[str, str]:
        """The scales of the variable's axis and of the value's."""
        return "log", "log"

    # Grading.

    @property
    def spec(self) -> AnswerSpec:
        return AnswerSpec(variable=self.variable, parts=len(self.regimes))

    def reward(self, score: float, parts: Mapping[str, float]) -> float:
        """A partial score as a reward: the free regime pays in proportion to the credit of the others."""
        if not (free := parts.get(self.free_regime)):
            return score
        worked = sum(parts.values()) - free
        return score * (worked + free * worked / (len(parts) - 1)) / (worked + free)

    def as_guess(self) -> Mapping[str, str]:
        """By regime, a form of our answer that would fit more of the other problems."""
        return {}

    # Writing.

    @property
    @abstractmethod
    def instruction(self) -> str:
        """What the rule assumes of an answer, for the prompt."""

    @abstractmethod
    def answer(self, digits: int = 6) -> str:
        """Our answer in LaTeX, with inexact numbers to so many significant figures."""

    @abstractmethod
    def statement(self) -> str:
        """The mathematical object, as a noun phrase."""

    @abstractmethod
    def request(self) -> str:
        """The sentence that sets the task."""

    @abstractmethod
    def working(self) -> str:
        """The steps that lead to the answer."""

    def question(self) -> str:
        return f"We are given {self.statement()}\n{self.request()}"

    def solution(self) -> str:
        return f"{self.working()}\n\\[\\boxed{{{self.answer()}}}\\]"

    # Generating.

    @classmethod
    @abstractmethod
    def space(cls, ranges: Mapping[str, int]) -> list[Stratum]:
        """Every problem within the ranges, as strata that are drawn from equally often."""

    @classmethod
    @abstractmethod
    def build(cls, picks: Sequence[Any]) -> Self | None:
        """The problem for one pick from each axis; None if it repeats another in effect."""

    def is_clear_cut(self) -> bool:
        """Whether a well-posed problem is also fit to be set: nothing borderline in it."""
        return True

    def is_guessable(self) -> bool:
        """Whether a stock guess earns marks on it. Such problems are made rare in the train split."""
        return False

    @property
    def group(self) -> str:
        """The problem's key in `mix`."""
        return ""

    @classmethod
    def kinds(cls, ranges: Mapping[str, int]) -> list[str]:
        """In words, the groups of problems that a search for weak spots compares."""
        return ["any problem"]

    @property
    def kind(self) -> str:
        return "any problem"


@dataclass(frozen=True)
class Trinomial(Problem[Truth]):
    """A problem about a x^n + b x^m + c, whose kind is its degrees."""

    n: int
    m: int

    @staticmethod
    def degrees(ranges: Mapping[str, int]) -> list[tuple[int, int]]:
        return [(n, m) for n in range(2, ranges["max_degree"] + 1) for m in range(1, n)]

    @classmethod
    def kinds(cls, ranges: Mapping[str, int]) -> list[str]:
        return [f"degrees {n} and {m}" for n, m in cls.degrees(ranges)]

    @property
    def kind(self) -> str:
        return f"degrees {self.n} and {self.m}"


def mean_of(parts: Mapping[str, Note]) -> Marks:
    """Equal weight for each regime, from its score and what happened in it."""
    return Marks(
        sum(score for score, _ in parts.values()) / len(parts),
        "; ".join(f"{regime}: {note}" for regime, (_, note) in parts.items()),
        {regime: score for regime, (score, _) in parts.items()},
    )

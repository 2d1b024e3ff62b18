"""The rule for lists of roots: match them one to one, on the leading term and then the corrections."""

import cmath
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import permutations, product
from typing import NamedTuple

from ....answers.latex import tree
from ....answers.latex.evaluate import Value
from ....answers.latex.limits import MAX_ITEMS, Budget, LimitExceeded
from ....answers.latex.tree import Node
from ....answers.reading.formulas.candidates import Candidate
from ....answers.reading.formulas.indices import LETTERS
from ...numerics.asymptotics import (
    EXPONENT_TOLERANCE,
    LARGE,
    SMALL,
    Formula,
    Term,
    is_near,
    leading_term,
    series,
)
from ...numerics.measures import Measure, relative
from ...problem import Marks, Note, mean_of

POINTS = {"small": SMALL, "large": LARGE}
_COEFFICIENT_TOLERANCE = 0.05
_CORRECTION_TOLERANCE = 0.05


class Root(NamedTuple):
    """eps^exponent (series[0] + series[1] eps^step + series[2] eps^(2 step) + ...)"""

    exponent: Fraction
    step: Fraction
    series: tuple[complex, ...]

    def at(self, epsilon: float) -> complex:
        powers = (float(self.exponent + k * self.step) for k in range(len(self.series)))
        return complex(sum(c * epsilon**p for c, p in zip(self.series, powers, strict=True)))

    def is_led_by(self, term: Term) -> bool:
        # Relative for a small root, or 0.15 would pass for 1/9.
        tolerance = _COEFFICIENT_TOLERANCE * min(1, abs(self.series[0]))
        return abs(term.coefficient - self.series[0]) <= tolerance and term.has_exponent(self.exponent)


RootTruth = Mapping[str, Sequence[Root]]


class _Entry(NamedTuple):
    """One root offered. Without a term it matches nothing."""

    formula: Formula | None
    term: Term | None


def series_along(formula: Formula, root: Root, order: int) -> list[complex] | None:
    """The formula's coefficients on the powers of epsilon that the root's series has."""
    evaluate = formula.evaluate

    def scaled(small: Fraction) -> Value:
        epsilon = evaluate.power(small, 1 / root.step)
        return formula(epsilon) / evaluate.inexact(evaluate.power(epsilon, root.exponent))

    return series(scaled, order)


def _turn(first: Term | None, second: Term | None) -> complex | None:
    """The factor from one term to the other, if they differ in phase alone."""
    if not first or not second or abs(first.exponent - second.exponent) > 1e-6:
        return None
    ratio = second.coefficient / first.coefficient
    return ratio if abs(abs(ratio) - 1) < 1e-6 else None


def _is_one(factor: complex | None) -> bool:
    return factor is not None and cmath.isclose(factor, 1, rel_tol=1e-6)


def _linked(node: Node) -> list[Node]:
    """The formula with all its upper signs, and with all its lower ones."""

    def choose(lower: str) -> Node:
        def fix(part: Node) -> Node:
            if part.op not in ("pm", "mp"):
                return part
            return tree.negative(part.args[0]) if part.op == lower else part.args[0]

        return tree.rewrite(node, fix)

    return list(dict.fromkeys([choose("mp"), choose("pm")]))


@dataclass
class _Reading:
    """One way to read a whole list, where notation leaves a choice."""

    regime: str
    degree: int
    budget: Budget
    real_roots: bool
    linked_signs: bool
    met_odd_root: bool = False

    def entry(self, node: Node | None) -> _Entry:
        if node is None:
            return _Entry(None, None)
        formula = Formula(node, "epsilon", self.budget, real_roots=self.real_roots)
        term = leading_term(formula, POINTS[self.regime])
        self.met_odd_root |= formula.evaluate.met_odd_root
        return _Entry(formula, term)

    def entries(self, candidates: list[Candidate]) -> list[_Entry]:
        entries: list[_Entry] = []
        after_ellipsis = False
        for candidate in candidates:
            if candidate.formula == tree.ELLIPSIS:
                after_ellipsis = True
                continue
            nodes = (
                _linked(candidate.formula) if candidate.formula and self.linked_signs else candidate.signed()
            )
            letters = candidate.variables & LETTERS
            if len(letters) == 1:
                new = self._family([node for node in nodes if node], letters.pop())
            else:
                new = [self.entry(node) for node in nodes]
            if after_ellipsis and len(entries) > 1:
                entries += self._skipped(entries[-2], entries[-1], new[0])
            entries += new
            after_ellipsis = False
            if len(entries) > MAX_ITEMS:
                raise LimitExceeded("list", MAX_ITEMS, "items")
        return entries

    def _family(self, nodes: list[Node], letter: str) -> list[_Entry]:
        """An index without a range may only turn the phase. Any other letter is undetermined."""
        entries: list[_Entry] = []
        for node in nodes:
            members = [
                self.entry(tree.substitute(node, {letter: tree.number(k)})) for k in range(self.degree)
            ]
            if not all(_turn(members[0].term, member.term) for member in members):
                return [_Entry(None, None)]
            for member in members:
                if not any(_is_one(_turn(member.term, other.term)) for other in entries):
                    entries.append(member)
        return entries

    def _skipped(self, first: _Entry, second: _Entry, last: _Entry) -> list[_Entry]:
        """What the dots stand for in a, b, ..., z, if equal turns of phase lead from b to z."""
        turn, whole = _turn(first.term, second.term), _turn(second.term, last.term)
        if not (first.formula and second.formula and turn and whole):
            return []
        steps = next((k for k in range(1, 2 * self.degree) if _is_one(turn**k / whole)), 1)
        start, ratio = second.formula.node, tree.over(second.formula.node, first.formula.node)
        return [self.entry(tree.times(start, Node("pow", (ratio, tree.number(k))))) for k in range(1, steps)]


def _readings(
    candidates: list[Candidate], regime: str, degree: int, order: int, budget: Budget
) -> Iterator[list[_Entry]]:
    """Under principal or real odd roots and, in a series, signs that go together or not."""
    may_link = order > 0 and any(len(candidate.signed()) > 2 for candidate in candidates)
    met_odd_root = False
    for real_roots, linked in product((False, True), (False, True) if may_link else (False,)):
        if met_odd_root or not real_roots:
            reading = _Reading(regime, degree, budget, real_roots, linked)
            yield reading.entries(candidates)
            met_odd_root |= reading.met_odd_root


@dataclass(frozen=True)
class RootRule:
    degree: int
    order: int  # corrections asked for
    truth: RootTruth
    budget: Budget

    def mark(self, candidates: list[Candidate]) -> Marks:
        """Labels are obeyed; unlabelled lists take the regimes left, in the better order."""
        labelled = {
            regime: [candidate for candidate in candidates if candidate.label == regime]
            for regime in self.truth
        }
        free = [regime for regime in self.truth if not labelled[regime]]
        loose = _lists([candidate for candidate in candidates if candidate.label not in labelled], len(free))
        fixed = {regime: self._best(labelled[regime], regime) for regime in self.truth}
        tried = [{regime: self._best(group, regime) for regime in free} for group in loose]
        tried += [fixed] * (len(free) - len(loose))
        best = max(
            (
                mean_of(fixed | {regime: pick[regime] for regime, pick in zip(free, picks, strict=True)})
                for picks in permutations(tried, len(free))
            ),
            key=lambda marks: marks.score,
        )
        return best.shared(len(free), len(loose), "lists") if free else best

    def _best(self, candidates: list[Candidate], regime: str) -> Note:
        if not candidates:
            return 0.0, "nothing offered"
        readings = _readings(candidates, regime, self.degree, self.order, self.budget)
        return max(
            (self._matched(entries, self.truth[regime]) for entries in readings), key=lambda note: note[0]
        )

    def _matched(self, entries: list[_Entry], roots: Sequence[Root]) -> Note:
        credits: dict[int, float] = {}
        for formula, term in entries:
            led = [place for place, root in enumerate(roots) if term and root.is_led_by(term)]
            if formula and led:
                place = min(led, key=lambda place: credits.get(place, 0))
                if credits.get(place, 0) < 1:
                    credits[place] = self._credit(formula, roots[place])
        note = f"{len(credits)} of {len(roots)} roots"
        if self.order and credits:
            note += f", {list(credits.values()).count(1)} of them with right corrections"
        if missing := {root.exponent for place, root in enumerate(roots) if place not in credits}:
            orders = [f"eps^({exponent})" if exponent else "1" for exponent in sorted(missing, reverse=True)]
            note += f", missing those of order {' and '.join(orders)}"
        if len(entries) > self.degree:
            note += f", among {len(entries)} offered"
        return sum(credits.values()) / max(self.degree, len(entries)), note

    def _credit(self, formula: Formula, root: Root) -> float:
        """What a candidate with the root's leading term earns."""
        if not self.order:
            return 1.0
        coefficients = series_along(formula, root, self.order)
        if not coefficients or len(root.series) <= self.order:  # a key may have no series
            return 0.5
        pairs = zip(coefficients[1:], root.series[1:], strict=True)
        return 1.0 if all(is_near(value, target, _CORRECTION_TOLERANCE) for value, target in pairs) else 0.5


def _lists(candidates: list[Candidate], wanted: int) -> list[list[Candidate]]:
    """Unlabelled candidates as lists. One said twice counts once, and all share a single free regime."""
    by_group: dict[int, list[Candidate]] = {}
    for candidate in candidates:
        by_group.setdefault(candidate.group, []).append(candidate)
    if len(by_group) == wanted:
        return list(by_group.values())
    distinct = list(
        {tuple(candidate.text for candidate in group): group for group in by_group.values()}.values()
    )
    return [[candidate for group in distinct for candidate in group]] if wanted == 1 else distinct


def measure_lists(
    candidates: list[Candidate], degree: int, order: int, scales: RootTruth, budget: Budget
) -> list[Measure]:
    """Every root offered, for a vote. `scales` gives the powers of epsilon on which a series is read."""

    def measured(group: list[Candidate], regime: str) -> list[Measure]:
        entries = min(_readings(group, regime, degree, order, budget), key=lambda e: _unlikeness(e, degree))
        return [_measure(entry, regime, order, scales[regime]) for entry in entries]

    labelled = {
        regime: [candidate for candidate in candidates if candidate.label == regime] for regime in scales
    }
    free = [regime for regime in scales if not labelled[regime]]
    loose = (
        _lists([candidate for candidate in candidates if candidate.label not in labelled], len(free))
        if free
        else []
    )
    by_label = [measure for regime, group in labelled.items() for measure in measured(group, regime)]
    in_order = [measured(group, free[min(place, len(free) - 1)]) for place, group in enumerate(loose)]
    # Roots of several sizes are the small regime's, wherever their list stands.
    if len(in_order) == len(free) == 2 and _sizes(in_order[0]) < _sizes(in_order[1]):
        in_order = [measured(group, regime) for group, regime in zip(loose[::-1], free, strict=True)]
    return by_label + [measure for measures in in_order for measure in measures]


def _sizes(measures: list[Measure]) -> int:
    return len({round(measure.values[1].real, 2) for measure in measures if measure.values})


def _unlikeness(entries: list[_Entry], degree: int) -> tuple[int, int, bool]:
    """A vote takes the reading that gives as many different roots as there should be."""
    terms = {
        f"{term.coefficient + 1e-7 + 1e-7j:.4f} {term.exponent + 1e-7:.3f}" for _, term in entries if term
    }
    is_principal = not any(formula and formula.evaluate.real_roots for formula, _ in entries)
    return abs(len(entries) - degree), -len(terms), is_principal


def _measure(entry: _Entry, regime: str, order: int, scales: Sequence[Root]) -> Measure:
    formula, term = entry
    if not formula or not term:
        return Measure((regime, formula.node if formula else None))
    leading = term.coefficient, _COEFFICIENT_TOLERANCE * min(1, abs(term.coefficient))
    scale = next((scale for scale in scales if term.has_exponent(scale.exponent)), None)
    later = (series_along(formula, scale, order) or [])[1:] if scale and order else []
    corrections = (
        relative(c if 1e-12 < abs(c) else 0, _CORRECTION_TOLERANCE) for c in later if abs(c) < 1e250
    )
    return Measure.of(regime, leading, (term.exponent, EXPONENT_TOLERANCE), *corrections)

"""The width of an instability tongue of Hill's equation, as a sum over paths between two Fourier modes."""

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction as F
from functools import cache
from operator import mul
from typing import NamedTuple

import numpy as np

from ...answers.latex.evaluate import Value, context
from ..numerics.formulas import fraction, polynomial, power, signed, total
from .expansion import Leading
from .problem import DeepFamily, DeepProblem, Pair, Solved, first_found, twin
from .rule import LeadingTerm
from .terms import Constant, ExactTerm, Limit

Harmonic = tuple[int, int, int]  # j, w and a of a eps^w cos(j t)
_Steps = tuple[tuple[int, int], ...]  # each harmonic's j and w
_Uses = tuple[int, ...]  # how often a path takes each harmonic
_SEGMENTS = 12
_LARGEST = 12  # amplitude, where they must cancel


@dataclass(frozen=True)
class Resonance(DeepProblem):
    n: int
    harmonics: tuple[Harmonic, ...]
    digits: int = field(compare=False)  # that the numerics work with

    family = "resonance"
    rule = LeadingTerm("W", Limit("epsilon", is_large=False), r"W(\epsilon)")

    def statement(self) -> str:
        cosines = ((str(a), rf"{_epsilon(w)} \cos({polynomial([0, j], 't')})") for j, w, a in self.harmonics)
        return (
            rf"the equation \[y'' + ({total([('1', 'd'), *cosines])}) y = 0.\] Its instability tongue that "
            rf"starts at $d = {F(self.n**2, 4)}$ has the width $W(\epsilon)$ in $d$."
        )

    def likeness(self) -> object:
        """In the units of t and epsilon in which the frequencies are coprime, and one amplitude is 1."""
        common = math.gcd(self.n, *(j for j, _, _ in self.harmonics))
        unit = next(F(a, common**2) for _, w, a in self.harmonics if w == 1)
        return self.n // common, [
            (j // common, w, abs(F(a, common**2) / unit**w)) for j, w, a in self.harmonics
        ]

    def sizes(self, term: Leading) -> list[int]:
        return [10**6]

    def values(self, sizes: Sequence[Value]) -> list[Value]:
        return [self._width(size) for size in sizes]

    def _width(self, size: Value) -> Value:
        """Find the width by shooting over half a period, with Taylor series in fixed point."""
        bits, count = 10 * self.digits // 3, 7 * self.digits // 10 + 25
        mp = context(64 * (bits // 64 + 2))
        step, unity = mp.pi / _SEGMENTS, 1 << bits
        potentials = [[0] * count for _ in range(_SEGMENTS)]  # in a variable that runs over 0 to 1
        for j, w, a in self.harmonics:
            scaled = [
                int(a * unity * step**2 * (j * step) ** k / mp.mpf(size) ** w / math.factorial(k))
                for k in range(count)
            ]
            for segment, series in enumerate(potentials):
                turns = [int(unity * mp.cospi(mp.mpf(j * segment) / _SEGMENTS + k / 2)) for k in range(4)]
                for k in range(count):
                    series[k] += scaled[k] * turns[k % 4] >> bits

        def miss(d: int, is_odd: bool) -> int:
            state = [0, unity] if is_odd else [unity, 0]
            for series in potentials:
                y, shifted = state, [series[0] + d, *series[1:]]
                for k in range(count - 2):
                    y.append(-(sum(map(mul, shifted, y[k::-1])) >> bits) // ((k + 1) * (k + 2)))
                state = [sum(y), sum(map(mul, y, range(count)))]
            return state[(self.n + is_odd + 1) % 2]

        def edge(is_odd: bool) -> int:
            before = int(unity * (self.n * step / 2) ** 2)
            d, earlier = before + (unity >> 40), miss(before, is_odd)
            for _ in range(12):
                if abs(d - before) < 1 << 20 or (missed := miss(d, is_odd)) == earlier:
                    break
                before, d, earlier = d, d - missed * (d - before) // (missed - earlier), missed
            return d

        return abs(edge(True) - edge(False)) / step**2 / unity


def _epsilon(order: int) -> str:
    return power(r"\epsilon", order)


class Paths(NamedTuple):
    """The paths that use each harmonic equally often. Their values are without the amplitudes."""

    number: int
    value: F
    detuned: F  # each value times the sum of 1/(s (n - s)) over its sites

    def joined(self, other: "Paths") -> "Paths":
        return Paths(self.number + other.number, self.value + other.value, self.detuned + other.detuned)


@cache
def _arrivals(n: int, steps: _Steps, order: int, signs: tuple[int, ...] = (1, -1)) -> Mapping[_Uses, Paths]:
    """The paths of that order from 0 to n that touch neither on the way."""
    longest = max(F(j, w) for j, w in steps)

    @cache
    def onward(site: int, left: int) -> dict[_Uses, Paths]:
        arrivals: dict[_Uses, Paths] = {}
        for place, (j, w) in enumerate(steps):
            for to in (site + sign * j for sign in signs):
                if (
                    to == 0
                    or (to == n) != (w == left)
                    or abs(n - to) * longest.denominator > (left - w) * longest.numerator
                ):
                    continue
                factor = F(1) if to == n else F(-1, to * (n - to))
                rest = {(0,) * len(steps): Paths(1, F(1), F(1))} if to == n else onward(to, left - w)
                for uses, (number, value, detuned) in rest.items():
                    key = (*uses[:place], uses[place] + 1, *uses[place + 1 :])
                    paths = Paths(number, value * factor / 2, (detuned - value * factor) * factor / 2)
                    arrivals[key] = paths.joined(arrivals[key]) if key in arrivals else paths
        return arrivals

    return onward(0, order)


def _lowest_order(n: int, steps: _Steps) -> int:
    """The lowest order at which a path arrives, or 0 if it is over 4."""
    return next((order for order in range(1, 5) if _arrivals(n, steps, order)), 0)


def _number(paths: Mapping[_Uses, Paths]) -> int:
    return sum(group.number for group in paths.values())


def _steps(harmonics: Sequence[Harmonic]) -> _Steps:
    return tuple((j, w) for j, w, _ in harmonics)


def _parts(
    n: int, harmonics: Sequence[Harmonic], order: int, signs: tuple[int, ...] = (1, -1)
) -> dict[_Uses, Paths]:
    """The paths of this order, with the amplitudes multiplied in."""
    parts = {}
    for uses, (number, value, detuned) in sorted(_arrivals(n, _steps(harmonics), order, signs).items()):
        factor = math.prod(a**count for (_, _, a), count in zip(harmonics, uses, strict=True))
        parts[uses] = Paths(number, value * factor, detuned * factor)
    return parts


def _sum(parts: Mapping[_Uses, Paths]) -> F:
    return sum((paths.value for paths in parts.values()), F(0))


def _listed(parts: Mapping[_Uses, Paths]) -> str:
    return total((fraction(paths.value), "") for paths in parts.values())


def _width(value: F, order: int) -> ExactTerm:
    return ExactTerm(Constant.of(2 * abs(value)), -order)


def _posed(n: int, harmonics: Sequence[Harmonic], order: int) -> Resonance:
    return Resonance(n, tuple(sorted(harmonics)), 6 * order + 25)


def _opening(n: int) -> str:
    return (
        "The width is twice the size of the coupling between the two resonant Fourier modes, numbered 0 and "
        rf"{n}. That is a sum over paths from one to the other, with a factor $a \epsilon^w / 2$ for each "
        rf"step $\pm j$ by a term $a \epsilon^w \cos(j t)$, and $-1 / (s ({n} - s))$ for each mode $s$ on "
        "the way."
    )


def _pair(
    n: int, harmonics: Sequence[Harmonic], answer: ExactTerm, decoy: ExactTerm, why: str, other: Solved | None
) -> Pair | None:
    if not (other and answer.constant.rational and decoy.constant.rational):
        return None
    return Pair(
        Solved(_posed(n, harmonics, int(-answer.power)), answer, decoy, f"{_opening(n)} {why}"), other
    )


def _plain(n: int, harmonics: Sequence[Harmonic], order: int) -> Solved | None:
    """The twin, whose lowest order decides."""
    parts = _parts(n, harmonics, order)
    working = f"{_opening(n)} The lowest order is ${_epsilon(order)}$, and its paths give ${_listed(parts)}$:"
    return twin(_posed(n, harmonics, order), _width(_sum(parts), order), working) if _sum(parts) else None


def _neighbours(n: int, harmonics: Sequence[Harmonic]) -> Iterator[list[Harmonic]]:
    """The harmonics with one frequency changed, the nearest first."""
    for change in (1, -1, 2, -2, 3, -3):
        for place, (j, w, a) in enumerate(harmonics):
            if j + change > 0 and j + change not in (n, *dict(_steps(harmonics))):
                yield sorted([*harmonics[:place], (j + change, w, a), *harmonics[place + 1 :]])


def _goes_forward(n: int, steps: _Steps, order: int) -> bool:
    return _arrivals(n, steps, order) == _arrivals(n, steps, order, (1,))


def _twin_of(n: int, harmonics: Sequence[Harmonic], order: int) -> Solved | None:
    """Forward paths alone decide it. It has another amplitude if that will do, and else another frequency."""
    if _goes_forward(n, _steps(harmonics), order):
        # The change is in the largest unit of epsilon, so that rescaled problems have rescaled twins.
        unit = max(k for k in range(1, _LARGEST + 1) if not any(a % k**w for _, w, a in harmonics))
        changes = (
            [*harmonics[:place], (j, w, a + a // abs(a) * unit**w), *harmonics[place + 1 :]]
            for place, (j, w, a) in enumerate(harmonics)
        )
        return next(filter(None, (_plain(n, changed, order) for changed in changes)), None)
    for other in _neighbours(n, harmonics):
        if (lowest := _lowest_order(n, _steps(other))) > 1 and _goes_forward(n, _steps(other), lowest):
            return _plain(n, other, lowest)  # even if it cancels: no sign may choose the twin
    return None


def _draw_structure(rng: random.Random, is_detuned: bool) -> tuple[int, _Steps, int] | None:
    least = 2 if is_detuned else 3
    n, count = rng.randint(least, 9), rng.randint(least, 3)
    weights = (1, 1, 2, 3) if is_detuned else (1, 1, 2)
    steps = tuple((j, rng.choice(weights)) for j in sorted(rng.sample(range(1, 9), count)))
    if math.gcd(*dict(steps)) > 1 or min(dict(steps).values()) > 1 or (n in dict(steps) and not is_detuned):
        return None
    order = _lowest_order(n, steps)
    paths = _arrivals(n, steps, order) if order > 1 else {}
    return (n, steps, order) if len(paths) > 1 and _number(paths) <= 12 else None


def _draw_backward(rng: random.Random) -> Pair | None:
    n, steps, order = first_found(lambda: _draw_structure(rng, False))
    return backward(n, [(j, w, rng.choice(signed(6))) for j, w in steps]) if order > 2 else None


def backward(n: int, harmonics: Sequence[Harmonic]) -> Pair | None:
    order = _lowest_order(n, _steps(harmonics))
    whole, forward = (_sum(_parts(n, harmonics, order, signs)) for signs in ((1, -1), (1,)))
    if not forward or abs(whole) == abs(forward):
        return None
    why = (
        f"The lowest order is ${_epsilon(order)}$. The standard method counts the paths that only go "
        f"forward, which give ${fraction(forward)}$. It fails, since paths with a backward step have the "
        f"same order and add ${fraction(whole - forward)}$:"
    )
    return _pair(
        n, harmonics, _width(whole, order), _width(forward, order), why, _twin_of(n, harmonics, order)
    )


@cache
def _cancelling_amplitudes(n: int, steps: _Steps, order: int) -> list[list[int]]:
    paths = _arrivals(n, steps, order)
    common = math.lcm(*(group.value.denominator for group in paths.values()))
    axes = [range(1, _LARGEST + 1), *[signed(_LARGEST)] * (len(steps) - 1)]
    grid = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, len(steps))
    coupling = sum(
        int(group.value * common) * (grid ** np.array(uses)).prod(axis=1) for uses, group in paths.items()
    )
    return list(grid[coupling == 0].tolist())


def _draw_cancelling(rng: random.Random, skipped: int) -> Pair | None:
    """The width is so many orders above the lowest."""
    n, steps, order = first_found(lambda: _draw_structure(rng, skipped == 2))
    following = _number(_arrivals(n, steps, order + 1))
    if not (
        1 <= following <= 20
        if skipped == 1
        else not following and _number(_arrivals(n, steps, order + 2)) <= 30
    ):
        return None
    if not (amplitudes := _cancelling_amplitudes(n, steps, order)):
        return None
    return cancelling(n, [(j, w, a) for (j, w), a in zip(steps, rng.choice(amplitudes), strict=True)])


def cancelling(n: int, harmonics: Sequence[Harmonic]) -> Pair | None:
    order = _lowest_order(n, _steps(harmonics))
    lowest, other = _parts(n, harmonics, order), _twin_of(n, harmonics, order)
    cancels = f"At the lowest order, ${_epsilon(order)}$, the paths give ${_listed(lowest)} = 0$."
    if following := _parts(n, harmonics, order + 1):
        why = (
            f"{cancels} So the standard method, which stops there, fails. The next order gives "
            f"${_listed(following)}$:"
        )
        decoy = _width(max(abs(paths.value) for paths in lowest.values()), order)
        return _pair(n, harmonics, _width(_sum(following), order + 1), decoy, why, other)
    drift = sum(F(a * a, 2 * (n * n - j * j)) for j, w, a in harmonics if w == 1)
    correction, plain = (
        -drift * sum(paths.detuned for paths in lowest.values()),
        _sum(_parts(n, harmonics, order + 2)),
    )
    why = (
        f"{cancels} No path has the next order, and those of order ${_epsilon(order + 2)}$ give "
        f"${fraction(plain)}$. The standard method stops there, and fails: the tongue has drifted by "
        rf"${fraction(drift)} \epsilon^2$, which changes the denominators of the paths that cancelled, and "
        f"adds ${fraction(correction)}$:"
    )
    return _pair(n, harmonics, _width(plain + correction, order + 2), _width(plain, order + 2), why, other)


def _draw_coexistence(rng: random.Random) -> Pair | None:
    m = rng.randint(1, 3)
    n = m + rng.choice((1, 3))
    j = n + rng.choice((-4, -3, -2, 2, 3))
    third = (j, n + rng.randint(3, 5) - abs(n - j), rng.choice(signed(5)))
    return coexistence(n, m, rng.choice(signed(2)), third) if min(n, j) >= 3 else None


def coexistence(n: int, m: int, r: int, third: Harmonic) -> Pair | None:
    harmonics = [(1, 1, 2 * m * r), (2, 2, 2 * r * r), third]
    order = third[1] + abs(n - third[0])
    opening = {uses: paths for uses, paths in _parts(n, harmonics, order).items() if uses[2] == 1}
    lowest = _parts(n, harmonics, n)
    why = (
        f"The standard method expects the order ${_epsilon(n)}$, and fails: those paths give "
        f"${_listed(lowest)} = 0$, and the first two harmonics alone make a Whittaker-Hill equation, in "
        f"which this tongue is closed to all orders. Only paths with a step {third[0]} open it. The first "
        f"have the order ${_epsilon(order)}$, and give ${_listed(opening)}$:"
    )
    decoy = _width(lowest[n, 0, 0].value, n)
    return _pair(n, harmonics, _width(_sum(opening), order), decoy, why, _twin_of(n, harmonics, n))


def _draw(rng: random.Random, depth: int) -> Pair | None:
    if depth == 3 and rng.random() < 1 / 3:
        return first_found(lambda: _draw_coexistence(rng))
    return first_found(lambda: _draw_backward(rng) if depth == 1 else _draw_cancelling(rng, depth - 1))


FAMILY = DeepFamily(
    Resonance,
    _draw,
    about="Give the leading term of the width of an instability tongue of Hill's equation.",
    traps=("backward paths", "a lowest order that cancels", "detuning or hidden coexistence"),
    capacity=(100_000, 2_500, 3_000),
)

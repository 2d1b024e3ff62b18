"""Roots with corrections: the series that follows each leading term of `roots`."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..numerics.formulas import fraction, power, total
from ..problem import Range, Stratum
from .roots import UNIT_ROOTS, Balance, Roots


def _coefficient(exponent: int, order: int) -> list[tuple[str, str]]:
    """The coefficient of t^order in (1 + u_1 t + u_2 t^2 + ...)^exponent, by the binomial series."""
    pairs = exponent * (exponent - 1)
    terms = (
        [(1, "")],
        [(exponent, "u_1")],
        [(exponent, "u_2"), (pairs // 2, "u_1^{2}")],
        [(exponent, "u_3"), (pairs, "u_1 u_2"), (pairs * (exponent - 2) // 6, "u_1^{3}")],
    )[order]
    return [(str(number), factor) for number, factor in terms]


def _matched(balance: Balance, order: int) -> str:
    return f"{total(_coefficient(balance.many, order))} = {total(_coefficient(balance.degree, order - 1))}"


def _multiplied(balance: Balance, order: int) -> str:
    """The product x u in LaTeX, with t written out."""
    return total(
        (
            fraction(balance.factor(k) * balance.weight**k if k else 1),
            " ".join([power(r"\epsilon", k * balance.shift), power("x", 1 + k * balance.degree)]).strip(),
        )
        for k in range(order + 1)
    )


@dataclass(frozen=True)
class RootCorrections(Roots):
    family = "root_corrections"
    ranges = {
        "max_degree": Range(4, 8, 10, range(2, 11)),
        "max_coefficient": Range(9, 9, 12, range(1, 20)),
        "max_order": Range(1, 2, 3, range(1, 4)),
    }
    rubric = (
        "A root earns 0.5 for its leading term, and 1 if its corrections are within 5% too. For small and "
        "for large epsilon, average over the reference's roots. Give the mean of the two."
    )
    hardmath_types = ("polynomial_roots_corrections", "list")
    guesses = UNIT_ROOTS

    @property
    def instruction(self) -> str:
        terms = "term" if self.order == 1 else f"{self.order} terms"
        return (
            rf"Write each root as its leading term plus the next {terms} of its series in powers of "
            rf"$\epsilon$. {super().instruction}"
        )

    def request(self) -> str:
        kept = "correction" if self.order == 1 else f"{self.order} corrections"
        return (
            r"Expand each of its roots, once for small $\epsilon$ and once for large $\epsilon$, keeping "
            f"the leading term and the first {kept}."
        )

    def working(self) -> str:
        series = total([("1", ""), *(("1", f"u_{k} {power('t', k)}") for k in range(1, self.order + 1))])
        lines = [
            super().working(),
            "For the corrections, write a root as $x u$, where $x$ is its leading term. The dropped term "
            "comes "
            rf"back with a small factor $t$, so try $u \approx {series}$ and compare the powers of $t$.",
        ]
        divisors = fraction(self.c), total([(fraction(self.b), power("(x u)", self.m))]), fraction(self.c)
        for place, balance, divisor in zip(
            ("first", "second", "third"), self.balances(), divisors, strict=True
        ):
            powers = " ".join([power(r"\epsilon", balance.shift), power("x", balance.degree)])
            factors = [(fraction(balance.factor(k)), power("t", k)) for k in range(1, self.order + 1)]
            lines += [
                f"In the {place} balance, divide the equation by ${divisor}$ and use the value of "
                f"${power('x', balance.many)}$. It becomes ${power('u', balance.many)} = 1 + t "
                f"{power('u', balance.degree)}$, with $t = "
                f"{total([(fraction(balance.weight), powers.strip())])}$.",
                *(
                    f"At order ${power('t', k)}$: ${_matched(balance, k)}$, which gives $u_{k} = {factor}$."
                    if (balance.many, k) != (1, 1)
                    else "At order $t$: $u_1 = 1$."
                    for k, (factor, _) in enumerate(factors, 1)
                ),
                rf"So the root is about ${_multiplied(balance, self.order)}$.",
            ]
        return "\n".join([*lines, "Put each leading term in place of $x$:"])

    @classmethod
    def space(cls, ranges: Mapping[str, int]) -> list[Stratum]:
        return [[*axes, range(1, ranges["max_order"] + 1)] for axes in super().space(ranges)]

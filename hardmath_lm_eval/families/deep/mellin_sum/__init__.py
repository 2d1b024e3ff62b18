"""Sums with periodic or divisor coefficients, in whose Mellin transform the first poles cancel."""

import random

from ..problem import DeepFamily, Pair, first_found
from .divisors import draw_divisors
from .harmonics import draw_divisor_form, draw_kernel_form
from .periodic import draw_periodic
from .sums import MellinSum


def _draw(rng: random.Random, depth: int) -> Pair | None:
    if depth == 3:
        spec = rng.choice((draw_divisor_form, draw_kernel_form))
        return first_found(lambda: spec(rng))
    case = rng.choice((-1, 0, 1) if depth == 1 else (0, 1))
    return first_found(lambda: (draw_periodic if depth == 1 else draw_divisors)(rng, case))


FAMILY = DeepFamily(
    MellinSum,
    _draw,
    about="Give the leading term of a sum with periodic or divisor coefficients.",
    traps=("coefficients of mean zero", "a cancelled pole of a divisor sum", "no pole at all"),
    capacity=(8_000, 2_000, 50_000),
)

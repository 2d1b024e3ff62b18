"""The known functions, on balls. A new one is a row of a table, under its name and number of arguments."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from flint import acb, fmpq

from .balls import EXACT, MAX_EXPONENT_BITS, Ball, Balls, magnitude, narrowed
from .limits import MAX_BITS, Imprecise, TooLarge, Undefined

_ORDER_BITS = 8  # of a special function's order: the work grows with it
_FARTHEST = 10**4  # from 0, beyond which no precision could show how near a function is to its limit


def _off_cut(low: float, high: float = math.inf) -> Callable[..., bool]:
    """For branch cuts along the real axis, everywhere but between `low` and `high`."""
    return lambda *args: not args[-1].imag.contains(0) or low < args[-1].real < high


def _off_imaginary_cut(z: acb) -> bool:
    return not z.real.contains(0) or abs(z.imag) < 1


_off_negative_axis = _off_cut(0)


def _off_bessel_cut(order: acb, z: acb) -> bool:
    return (order.is_exact() and order.contains_integer()) or _off_negative_axis(z)


@dataclass(frozen=True, slots=True)
class _Analytic:
    """One of flint's functions. Its last argument is the variable, and any other an order."""

    compute: Callable[..., acb]
    cost: int = 2  # steps at 256 bits
    is_off_cut: Callable[..., bool] = lambda *args: True
    largest: int = MAX_EXPONENT_BITS  # bits of the variable
    flatness: int = 0  # p, where it may come within 2^-(x^p) of a simpler value, as erf x does of 1
    cancels: bool = False  # its series does, so it is slow until the variable is large for the precision

    def __call__(self, balls: Balls, *values: Ball) -> Ball:
        args = [*(acb(balls.settled(order)) for order in values[:-1]), acb(values[-1])]
        if not all(map(acb.is_finite, args)):
            raise Imprecise
        if magnitude(args[-1]) > self.largest or any(magnitude(order) > _ORDER_BITS for order in args[:-1]):
            raise TooLarge
        if not self.is_off_cut(*args):
            if balls.must_be_analytic:
                raise Imprecise
            args[-1] = acb(balls.settled(args[-1]))
        if self.flatness:
            reach = min(max(float(abs(arg.real)) for arg in args), _FARTHEST)
            balls.span = max(balls.span, int(reach**self.flatness))
        size = float(abs(args[-1])) if self.cancels else 0
        cost = self.cost + (size**2 / 5 if size < balls.precision / 2 else 0)
        balls.budget.spend(int(cost * balls.slowness))
        value = self.compute(*args)
        if value.is_finite():
            return narrowed(value)
        if all(acb(balls.settled(arg)).is_exact() for arg in args):
            raise Undefined("it has no finite value")
        raise Imprecise


def _of_order(method: Callable[..., acb]) -> Callable[[acb, acb], acb]:
    """flint takes the variable first."""
    return lambda order, z: method(z, order)


def call(balls: Balls, name: str, *values: Ball) -> Ball:
    function = _FUNCTIONS.get((name, len(values)))
    if function is None:
        raise Undefined(f"{name} does not take {len(values)} arguments")
    return function(balls, *values)


def _falling_product(balls: Balls, first: int, count: int, step: int = 1) -> int:
    if count * (first.bit_length() - 2) > MAX_BITS or count > MAX_BITS:
        raise TooLarge
    balls.budget.spend(count * count // 2000 + count // 2)
    return math.prod(range(first, first - count * step, -step))


def _factorial(balls: Balls, value: Ball, step: int = 1) -> Ball:
    n = balls.integer(value)
    if n < 1 - step:
        raise Undefined("a negative number has no factorial")
    return _falling_product(balls, n, -(-n // step), step)


def _binomial(balls: Balls, top: Ball, bottom: Ball) -> Ball:
    n, k = balls.settled(top), balls.integer(bottom)
    if type(n) is int and n >= 0:
        k = min(k, n - k)
    if k < 0:
        return 0
    if type(n) is int:
        return _falling_product(balls, n, k) // _falling_product(balls, k, k)
    if k > 100:
        raise TooLarge
    balls.budget.spend(int(2 * k * balls.slowness))
    return balls.multiply([*(n - j for j in range(k)), fmpq(1, math.factorial(k))])


def _gamma(balls: Balls, value: Ball) -> Ball:
    if type(value) is int and value > 0:
        return _factorial(balls, value - 1)
    return _Analytic(acb.gamma, 30)(balls, value)


def _beta(balls: Balls, a: Ball, b: Ball) -> Ball:
    return balls.multiply([_gamma(balls, a), _gamma(balls, b), balls.invert(_gamma(balls, a + b))])


def _lambert(balls: Balls, value: Ball, branch: Ball = 0) -> Ball:
    k = balls.integer(branch)
    if k.bit_length() > _ORDER_BITS:
        raise TooLarge
    return _Analytic(lambda z: z.lambertw(k), 30, _off_cut(0 if k else -0.36))(balls, value)


def _floor(balls: Balls, value: Ball) -> int:
    value = balls.settled(balls.real(value))
    return int(math.floor(value)) if type(value) in EXACT else balls.integer(value.floor())


def _absolute(balls: Balls, value: Ball) -> Ball:
    if balls.must_be_analytic and type(value) is acb:
        raise Imprecise
    return abs(value)


def _step(balls: Balls, value: Ball) -> int:
    if not (sign := balls.sign(value)):
        raise Undefined("a step function has no agreed value at 0")
    return max(sign, 0)


def _logarithm(balls: Balls, value: Ball, base: Ball = 10) -> Ball:
    return call(balls, "ln", value) * balls.invert(call(balls, "ln", base))


def _quotient(top: str, bottom: str) -> Callable[[Balls, Ball], Ball]:
    """Through `invert`, so that a pole has no value."""

    def function(balls: Balls, value: Ball) -> Ball:
        divisor = call(balls, bottom, value)
        balls.span = max(balls.span, magnitude(divisor))  # it shows how near tanh 100 is to 1
        return (call(balls, top, value) if top else 1) * balls.invert(divisor)

    return function


def _of_inverse(name: str) -> Callable[[Balls, Ball], Ball]:
    return lambda balls, x: call(balls, name, balls.invert(x))


def _extreme(direction: int) -> Callable[..., Ball]:
    def function(balls: Balls, *values: Ball) -> Ball:
        best, *others = map(balls.real, values)
        for other in others:
            if balls.sign(other - best) == direction:
                best = other
        return best

    return function


def _of_integers(combine: Callable[..., int]) -> Callable[..., int]:
    def function(balls: Balls, *values: Ball) -> int:
        integers = list(map(balls.integer, values))
        balls.budget.spend(sum(n.bit_length() for n in integers) ** 2 // 1_000_000)
        return combine(*integers)

    return function


_OF_ONE: dict[str, Callable[..., Ball]] = {
    **{name: _Analytic(getattr(acb, name)) for name in ("exp", "sin", "cos", "sinh", "cosh")},
    **{name: _Analytic(getattr(acb, name), 4, _off_cut(-1, 1)) for name in ("asin", "acos", "atanh")},
    **{name: _Analytic(getattr(acb, name), 4, _off_imaginary_cut) for name in ("atan", "asinh")},
    "acosh": _Analytic(acb.acosh, 4, _off_cut(1)),
    "ln": _Analytic(acb.log, 2, _off_negative_axis, largest=2**MAX_EXPONENT_BITS),
    "log": _logarithm,
    "tan": _quotient("sin", "cos"),
    "cot": _quotient("cos", "sin"),
    "sec": _quotient("", "cos"),
    "csc": _quotient("", "sin"),
    "tanh": _quotient("sinh", "cosh"),
    "coth": _quotient("cosh", "sinh"),
    "sech": _quotient("", "cosh"),
    "csch": _quotient("", "sinh"),
    "acot": _of_inverse("atan"),
    "asec": _of_inverse("acos"),
    "acsc": _of_inverse("asin"),
    "acoth": _of_inverse("atanh"),
    "asech": _of_inverse("acosh"),
    "acsch": _of_inverse("asinh"),
    "abs": _absolute,
    "sign": Balls.sign,
    "Heaviside": _step,
    "floor": _floor,
    "ceil": lambda balls, x: -_floor(balls, -x),
    "factorial": _factorial,
    "factorial2": lambda balls, x: _factorial(balls, x, 2),
    "Gamma": _gamma,
    "zeta": _Analytic(acb.zeta, 200, largest=10, flatness=1),
    "erf": _Analytic(acb.erf, 30, flatness=2),
    "erfc": _Analytic(acb.erfc, 30, flatness=2),
    "erfi": _Analytic(acb.erfi, 30),
    "Ei": _Analytic(acb.ei, 50, _off_negative_axis),
    "Si": _Analytic(acb.si, 30),
    "Ci": _Analytic(acb.ci, 30, _off_negative_axis),
    "airyai": _Analytic(acb.airy_ai, 30),
    "airybi": _Analytic(acb.airy_bi, 30),
    "airyaiprime": _Analytic(lambda z: z.airy_ai(1), 30),
    "airybiprime": _Analytic(lambda z: z.airy_bi(1), 30),
    "LambertW": _lambert,
}
_OF_TWO: dict[str, Callable[..., Ball]] = {
    "log": _logarithm,
    "binomial": _binomial,
    "beta": _beta,
    "LambertW": _lambert,
    "besselj": _Analytic(_of_order(acb.bessel_j), 60, _off_bessel_cut),
    "besseli": _Analytic(_of_order(acb.bessel_i), 60, _off_bessel_cut),
    "bessely": _Analytic(_of_order(acb.bessel_y), 150, _off_negative_axis, cancels=True),
    "besselk": _Analytic(_of_order(acb.bessel_k), 150, _off_negative_axis, cancels=True),
    "expint": _Analytic(_of_order(acb.expint), 100, _off_negative_axis, cancels=True),
    "uppergamma": _Analytic(_of_order(acb.gamma_upper), 100, _off_negative_axis, flatness=1, cancels=True),
    "lowergamma": _Analytic(_of_order(acb.gamma_lower), 100, _off_negative_axis, flatness=1),
    "polygamma": _Analytic(_of_order(acb.polygamma), 200, _off_negative_axis, largest=10),
    "zeta": _Analytic(acb.zeta, 200, _off_negative_axis, largest=10, flatness=1),
    "polylog": _Analytic(_of_order(acb.polylog), 400, _off_cut(-math.inf, 1), largest=10, flatness=1),
}
_OF_SEVERAL = {
    "gcd": _of_integers(math.gcd),
    "lcm": _of_integers(math.lcm),
    "max": _extreme(1),
    "min": _extreme(-1),
}
_FUNCTIONS = {
    **{(name, 1): function for name, function in _OF_ONE.items()},
    **{(name, 2): function for name, function in _OF_TWO.items()},
    **{(name, count): function for name, function in _OF_SEVERAL.items() for count in range(2, 7)},
}

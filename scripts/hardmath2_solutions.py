"""Solve HARDMath2's boundary layers and WKB problems numerically, and write the samples that are shipped.

    python scripts/hardmath2_solutions.py [ID ...]

Only a row's equation and conditions are used, never its answer. Each problem is solved twice, with
polynomials of two degrees, and the two must agree. It takes a few minutes.
"""

import json
import re
import sys
from itertools import pairwise
from typing import NamedTuple

import mpmath
import numpy as np
from numpy.polynomial import legendre
from scipy import sparse
from scipy.sparse.linalg import spsolve

from hardmath_lm_eval.answers.latex.limits import Budget
from hardmath_lm_eval.families.hardmath2 import checker_for
from hardmath_lm_eval.families.hardmath2.quadrature import OnArrays
from hardmath_lm_eval.families.hardmath2.solution import REFERENCES, Solution
from hardmath_lm_eval.families.numerics.formulas import read_formula

SIZES = {"boundary_layers": 84, "wkb": 30}
DEGREES = (13, 16)
AGREEMENT = 2e-7
NAMES = ("y", "y'", "y''", "y'''")
SHARES = (0.03, 0.11, 0.23, 0.37, 0.53, 0.66, 0.79, 0.91, 0.98)  # of a window, at which it is sampled


class Condition(NamedTuple):
    order: int
    place: float
    value: float


class Equation:
    """A row's equation and conditions, at given values of its parameters."""

    def __init__(self, row, parameters):
        self.variable, self.parameters = row.variables[0], parameters
        self.formula = read_formula(row.equation)
        self.order = max(order for order, name in enumerate(NAMES) if name in row.equation)
        matches = [re.fullmatch(r"y('*)\((.+?)\) = (.+)", text) for text in row.conditions]
        self.conditions = [Condition(len(m[1]), self.number(m[2]), self.number(m[3])) for m in matches]

    def number(self, text):
        return float(OnArrays(self.parameters, Budget())(read_formula(text)))

    def residual(self, x, state):
        values = self.parameters | {self.variable: x} | dict(zip(NAMES, state, strict=False))
        return OnArrays(values, Budget(10**12))(self.formula) + 0 * x

    def linearised(self, x, state=None):
        """The residual, and its derivative by each of y, y', ..., which a complex step gives exactly."""
        state = [np.zeros_like(x)] * (self.order + 1) if state is None else state
        nudged = (
            [part + 1e-60j * (place == order) for place, part in enumerate(state)]
            for order in range(len(state))
        )
        return self.residual(x, state), [self.residual(x, each).imag * 1e60 for each in nudged]

    def wavenumber(self, x):
        _, coefficients = self.linearised(np.asarray(x, float))
        return abs(coefficients[0] / coefficients[-1]) ** (1 / self.order)


def collocation(count, order, lean=0):
    """Points in (0, 1], and for each derivative of y the map from an element's unknowns to its values.

    The unknowns are y, h y', ... at the start, then h^order y^(order) at the points. The last row of a
    map is for the element's end. Points that lean to one end (Radau's) damp a layer that is not resolved.
    """
    points = (legendre.legroots([0] * (count - 1) + [-lean, 1]).real + 1) / 2
    places = np.append(points, 1)
    basis = np.linalg.inv(legendre.legvander(2 * points - 1, count - 1))
    maps = []
    for derivative in range(order + 1):
        powers = [
            places ** (k - derivative) / float(mpmath.factorial(k - derivative))
            if k >= derivative
            else 0 * places
            for k in range(order)
        ]
        integrated = legendre.legint(basis, order - derivative, lbnd=-1, scl=0.5)
        maps.append(np.column_stack([*powers, legendre.legval(2 * places - 1, integrated).T]))
    return points, np.array(maps)


def graded_mesh(anchors):
    """Elements shrink towards each anchor, so that any layer there is resolved."""
    near = [digit * 10.0**-power for power in range(2, 15) for digit in (1, 2, 5)][1:]
    nodes = {*anchors}
    for low, high in pairwise(anchors):
        nodes |= {round(low + distance, 15) for distance in near} | {
            round(high - distance, 15) for distance in near
        }
        nodes |= {round(place, 3) for place in np.arange(low + 0.07, high - 0.06, 0.02)}
    nodes = np.array(sorted(nodes))
    # At 0 doubles resolve more, which a singular coefficient may need.
    return np.union1d(nodes, [10.0**-power for power in np.arange(14, 22, 0.5)] if anchors[0] == 0 else [])


def solve_layers(equation, mesh, count):
    """Newton's method on a collocation of a second-order equation. It gives y, y' and y'' at the nodes."""
    widths, size = np.diff(mesh)[:, None], count + 2
    _, (of_y, of_slope, of_bend) = equation.linearised(mesh[:-1] + widths[:, 0] / 2)
    is_convective = abs(of_slope) > abs(of_y) * widths[:, 0] / 2
    leans = np.where(is_convective, np.sign(of_slope * of_bend), 0).astype(int)
    rules = {lean: collocation(count, 2, lean) for lean in (-1, 0, 1)}
    x = mesh[:-1, None] + widths * np.array([rules[lean][0] for lean in leans])
    maps = np.array([rules[lean][1] for lean in leans]) / (widths ** np.arange(3))[:, :, None, None]
    starts = np.zeros((len(widths), 2, size))
    starts[:, 0, 0], starts[:, 1, 1] = 1, 1 / widths[:, 0]
    at_start, at_end = sparse.block_diag(starts, "csr"), sparse.block_diag(maps[:, :2, -1], "csr")
    at_nodes = sparse.vstack([at_start, at_end[-2:]], "csr")
    given = [at_nodes[2 * np.searchsorted(mesh, place) + order] for order, place, _ in equation.conditions]
    links = sparse.vstack([at_start[2:] - at_end[:-2], *given])
    targets = np.append(np.zeros(links.shape[0] - 2), [condition.value for condition in equation.conditions])
    unknowns = np.zeros((len(widths), size))
    unknowns[:, 0] = equation.conditions[0].value
    for _ in range(12):
        state = np.einsum("edpu,eu->dep", maps[:, :, :-1], unknowns)
        residual, coefficients = equation.linearised(x, list(state))
        blocks = np.einsum("dep,edpu->epu", np.array(coefficients), maps[:, :, :-1])
        matrix = sparse.vstack([sparse.block_diag(blocks), links], "csr")
        weights = 1 / abs(matrix).max(axis=1).toarray().ravel()
        misses = np.append(residual.ravel(), links @ unknowns.ravel() - targets)
        step = spsolve((sparse.diags(weights) @ matrix).tocsc(), weights * misses).reshape(unknowns.shape)
        unknowns -= step
        if abs(step[:, 0]).max() < 1e-11 * abs(unknowns[:, 0]).max():
            break
    y, slope = (at_nodes @ unknowns.ravel()).reshape(-1, 2).T
    return y, slope, np.gradient(slope, mesh)


def layer_samples(row, equation, window, count, places=None):
    """Samples at the conditions, across the window, and in each anchor's layer."""
    ends = [condition.place for condition in equation.conditions] + list(window)
    anchors = sorted(
        {min(ends), max(ends), row.turning_point if row.turning_point is not None else min(ends)}
    )
    mesh = graded_mesh(anchors)
    y, slope, bend = solve_layers(equation, mesh, count)
    low, high = window or (anchors[0], anchors[-1])
    across = [np.searchsorted(mesh, low + share * (high - low)) for share in SHARES]
    scale = abs(y) + max(abs(y[[0, -1]]).max(), np.median(abs(y[across])))
    scale[[0, -1]] = abs(y[[0, -1]]) + (
        abs(y[[0, -1]]).max() if any(c.value for c in equation.conditions) else scale[0]
    )
    if places is None:
        nodes = {*across, *np.searchsorted(mesh, anchors)}
        epsilon = equation.parameters["epsilon"]
        widths = (0.4 * epsilon, 1.5 * epsilon, 0.7 * epsilon**0.5)
        for anchor in anchors:
            curvature = (mesh - anchor) ** 2 * abs(bend) / scale * (abs(mesh - anchor) < 0.03)
            bending = np.flatnonzero(curvature > max(0.05 * curvature.max(), 3e-3))
            # A faint layer bends too little to be found, and an answer may put one where there is none.
            usual = np.searchsorted(mesh, anchor + np.outer((-1, 1), widths).ravel()).clip(max=len(mesh) - 1)
            nodes |= {*(bending[:: 1 + len(bending) // 14] if len(bending) else usual)}
        places = [
            (np.searchsorted(mesh, c.place), c.order) for c in equation.conditions if low <= c.place <= high
        ]
        places += [
            (node, 0) for node in sorted(nodes) if low <= mesh[node] <= high and (node, 0) not in places
        ]
        for condition in equation.conditions:
            # Such a layer shows only in the slope.
            distance = abs(mesh - condition.place) / epsilon
            places += [
                (node, 1) for node in np.flatnonzero((0.04 < distance) & (distance < 3)) if condition.order
            ]
    values = [
        (slope[node], abs(slope[node]) + scale[node]) if order else (y[node], scale[node])
        for node, order in places
    ]
    return places, [(mesh[node], order, *value) for (node, order), value in zip(places, values, strict=True)]


def transfer(equation, start, end, count):
    """The matrix that carries (y, y', ..., 1) from one place to another. mpmath holds any size."""
    order = equation.order
    fine = np.geomspace(start, end, 2000) if start * end > 0 else np.linspace(start, end, 2000)
    density = equation.wavenumber(fine) + 10 / np.maximum(abs(fine), 0 if start * end > 0 else 1)
    phase = np.append(0, np.cumsum(abs(np.diff(fine)) * (density[1:] + density[:-1]) / 2))
    mesh = np.interp(np.linspace(0, phase[-1], int(phase[-1] / 3) + 2), phase, fine)
    widths = np.diff(mesh)[:, None]
    points, maps = collocation(count, order)
    residual, coefficients = equation.linearised(mesh[:-1, None] + widths * points)
    blocks = sum((c / widths**d)[:, :, None] * maps[d, :-1] for d, c in enumerate(coefficients))
    given = np.concatenate([blocks[:, :, :order], residual[:, :, None]], axis=2)
    steps = np.tile(np.eye(order + 1), (len(widths), 1, 1))
    steps[:, :order] = -maps[:order, -1, order:] @ np.linalg.solve(blocks[:, :, order:], given)
    steps[:, :order, :order] += maps[:order, -1, :order]
    units = np.append(widths ** np.arange(order), np.ones_like(widths), axis=1)
    steps, logs = steps * units[:, None, :] / units[:, :, None], np.zeros(len(widths))
    while len(steps) > 1:
        if len(steps) % 2:
            steps, logs = np.append(steps, [np.eye(order + 1)], axis=0), np.append(logs, 0)
        steps = steps[1::2] @ steps[::2]
        sizes = abs(steps).max(axis=(1, 2))
        steps, logs = steps / sizes[:, None, None], logs[1::2] + logs[::2] + np.log(sizes)
    return mpmath.matrix(steps[0].tolist()) * mpmath.exp(logs[0])


def march(equation, start, state, places, count):
    """The state at each place, reached from the start in its own direction."""
    states = {start: mpmath.matrix(state)}
    for side in (
        sorted(x for x in places if x > start),
        sorted((x for x in places if x < start), reverse=True),
    ):
        for here, there in pairwise([start, *side]):
            states[there] = transfer(equation, here, there, count) * states[here]
    return states


def wave_samples(row, equation, window, count, places=None):
    """Samples of a linear equation's solution, each relative to the envelope there."""
    first, last = equation.conditions[0], equation.conditions[-1]
    low, high = window or (first.place, last.place)
    near = [
        end + sign * turns / equation.wavenumber(end)
        for end, sign in ((low, 1), (high, -1))
        for turns in (0.4, 1.5)
    ]
    across = [low + share * (high - low) for share in (0, *SHARES, 1)]
    places = [c.place for c in equation.conditions if not c.order and low <= c.place <= high]
    places += sorted({float(f"{place:.8g}") for place in across + near if low <= place <= high} - {*places})
    if first.place == last.place:
        states = march(equation, first.place, [*(c.value for c in equation.conditions), 1], places, count)
    else:
        # Each homogeneous solution is marched in the direction in which it grows.
        stops = {*places, first.place, last.place}
        forced, rising, falling = (
            march(equation, start, state, stops, count)
            for start, state in ((first.place, [0, 0, 1]), (first.place, [0, 1, 0]), (last.place, [0, 1, 0]))
        )
        up = (last.value - forced[last.place][0]) / rising[last.place][0]
        down = first.value / falling[first.place][0]
        states = {place: forced[place] + up * rising[place] + down * falling[place] for place in places}
    envelopes = [
        mpmath.norm([states[x][d] / float(equation.wavenumber(x)) ** d for d in range(equation.order)])
        for x in places
    ]
    return None, [(x, 0, states[x][0], envelope) for x, envelope in zip(places, envelopes, strict=True)]


def stage(row, parameters, window):
    equation = Equation(row, parameters)
    solve = wave_samples if row.oscillates_or_grows else layer_samples
    places, rough = solve(row, equation, window, DEGREES[0])
    _, samples = solve(row, equation, window, DEGREES[1], places)
    gap = max(abs(a[2] - b[2]) / b[3] for a, b in zip(rough, samples, strict=True))
    if not gap < AGREEMENT:
        raise ArithmeticError(f"{row.id}: at {parameters} the two degrees differ by {float(gap):.1e}")
    stored = []
    for place, order, value, scale in samples:
        log_scale = round(float(mpmath.log(scale)), 1)
        stored.append([float(place), round(float(value / mpmath.exp(log_scale)), 8), log_scale] + [1] * order)
    pairs = zip(equation.conditions, samples, strict=False)
    are_sampled = [(condition.place, condition.order) == sample[:2] for condition, sample in pairs]
    return [parameters, stored, [*are_sampled, False].index(False)]


def ladders(row):
    windows = row.windows or [row.window or ()] * len(row.epsilons)
    limits = [{"epsilon": epsilon} for epsilon in row.epsilons] or [{}] * len(windows)
    return [
        [stage(row, limit | dict(choice), window) for limit, window in zip(limits, windows, strict=True)]
        for choice in row.parameters
    ]


def main(wanted):
    stored = dict(map(json.loads, REFERENCES.read_text().splitlines())) if wanted else {}
    rows = [checker_for(f"hardmath2/{stem}/{index}") for stem, size in SIZES.items() for index in range(size)]
    rows = [row for row in rows if isinstance(row, Solution) and row.equation]
    for row in rows:
        if row.id in wanted or not wanted:
            try:
                stored[row.id] = ladders(row)
            except ArithmeticError as error:
                print(error, file=sys.stderr)
    lines = (json.dumps([row.id, stored[row.id]], separators=(",", ":")) for row in rows if row.id in stored)
    REFERENCES.write_text("".join(f"{line}\n" for line in lines))


if __name__ == "__main__":
    main(sys.argv[1:])

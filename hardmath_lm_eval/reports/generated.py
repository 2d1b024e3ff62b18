"""Generated problems in other shapes: the columns of HARDMath's own files, and a plot."""

from pathlib import Path
from typing import Any, NamedTuple

from ..families import FAMILIES, Problem
from ..families.deep import DEEP_FAMILIES
from ..families.problem import Check
from ..util import outputs

FRESH_COLUMNS: dict[str, type] = {
    **dict.fromkeys(("id", "family", "question", "solution", "answer", "parameters"), str),
    "checks": list,
    "seed": int,
    "level": str,
    "split": str,
    "format_version": int,
}
DEEP_COLUMNS: dict[str, type] = {name: kind for name, kind in FRESH_COLUMNS.items() if name != "level"} | {
    "depth": int,
    **dict.fromkeys(("pair", "decoy", "asked", "grader"), str),
}
_SIDES = ("small", "large")
HARDMATH_COLUMNS: dict[str, type] = dict.fromkeys(
    ("question", "solution", "question_type", "answer_type", "extracted_answer"), str
) | {
    f"{side}_{name}": kind
    for side in _SIDES
    for name, kind in (("eval_point", float), ("analytical", str), ("numerical", str))
}


def in_hardmath_columns(row: dict[str, Any]) -> dict[str, Any]:
    question_type, answer_type = FAMILIES[row["family"]].hardmath_types
    shaped = dict.fromkeys(HARDMATH_COLUMNS) | {
        "question": row["question"],
        "solution": row["solution"],
        "question_type": question_type,
        "answer_type": answer_type,
        "extracted_answer": rf"\boxed{{{row['answer']}}}",
    }
    for check in row["checks"]:
        if (side := check["regime"]) in _SIDES:
            shaped[f"{side}_eval_point"] = check["point"]
            for name in ("analytical", "numerical"):
                real, imaginary = check[name], check[f"{name}_imag"]
                shaped[f"{side}_{name}"] = str(complex(real, imaginary) if imaginary else real)
    return shaped


class _Panel(NamedTuple):
    title: str
    variable: str
    scales: tuple[str, str]
    checks: list[Check]


def plot(problem: Problem[Any], path: Path) -> None:
    """For each regime, the approximation beside the numerical truth, and its error below."""
    panels = [
        _Panel(
            f"{problem.family}: {regime}",
            problem.variable,
            problem.plot_scales(regime),
            [check for step in range(2, 21) if (check := problem.probe(regime, step / 20))],
        )
        for regime in problem.regimes
    ]
    _draw(panels, path)


def plot_approach(family: str, checks: list[Check], path: Path) -> None:
    """A deep problem's constant, beside its numerical value over the order of its leading term."""
    _draw(
        [_Panel(family, DEEP_FAMILIES[family].problem.rule.limit.variable, ("log", "linear"), checks)], path
    )


def _draw(panels: list[_Panel], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(4.8 * len(panels), 6), layout="constrained")
    axes = figure.subplots(2, len(panels), squeeze=False, sharex="col", height_ratios=(2, 1))
    for (values, errors), (title, variable, (xscale, yscale), checks) in zip(axes.T, panels, strict=True):
        points = [check.point for check in checks]
        values.plot(points, [abs(check.analytical) for check in checks], label="approximation")
        values.plot(
            points, [abs(check.numerical) for check in checks], "o", fillstyle="none", label="numerical"
        )
        errors.plot(points, [max(check.error, 1e-16) for check in checks], color="black")
        values.set(title=title, ylabel=f"|{checks[0].quantity}|", yscale=yscale)
        if yscale == "linear":
            values.ticklabel_format(axis="y", useOffset=False)
        errors.set(xlabel=variable, ylabel="relative error", yscale="log", xscale=xscale)
        values.legend()
    with outputs.writing(path, "generate") as scratch:
        figure.savefig(scratch, format=path.suffix[1:].lower(), dpi=110)

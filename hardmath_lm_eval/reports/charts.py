"""The tables' figures as charts, for the page and for a paper."""

import io
import textwrap
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from ..runs import scores
from ..runs.run import Run
from ..util.files import printable
from ..util.statistics import Estimate
from . import overview, searches
from .tables import Table

# Okabe and Ito's colours, which readers with any colour blindness can tell apart.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555")
_MARKERS = "osD^vP"
_STYLE: Any = {"font.size": 9, "pdf.fonttype": 42, "text.parse_math": False, "svg.hashsalt": "hardmath"}
_NO_DATE = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}
_WIDTH, _ACROSS = 8.0, 3  # inches, and panels
Curves = dict[str, dict[str, Mapping[int, Estimate]]]  # by panel, then by line


class Chart(NamedTuple):
    name: str  # for its file
    title: str
    note: str
    draw: Callable[[Any], None]

    def image(self, kind: str) -> bytes:
        """As png, pdf or svg."""
        from matplotlib import rc_context
        from matplotlib.figure import Figure

        image = io.BytesIO()
        with rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # a name in another script
            figure = Figure(figsize=(_WIDTH, 3.4), layout="constrained")
            self.draw(figure)
            figure.savefig(image, format=kind, dpi=200, metadata=_NO_DATE[kind])
        return image.getvalue()

    def svg(self) -> str:
        return self.image("svg").decode()


def _label(name: object, width: int = 36) -> str:
    """Checkpoints differ at the end of their names, so a long one loses its middle."""
    text = " ".join(printable(str(name)).split())
    text = text if len(text) <= 2 * width else f"{text[: width - 1]}…{text[-width + 2 :]}"
    return textwrap.fill(text, width)


def _title(name: str, width: int) -> str:
    """A task's name is broken at an underscore."""
    return textwrap.fill(_label(name, 60).replace("_", "_ "), width).replace("_ ", "_")


def _panels(figure: Any, titles: Sequence[str], height: float, **shared: Any) -> Iterator[Any]:
    across = min(len(titles), _ACROSS if len(titles) != 4 else 2)
    down = -(-len(titles) // across)
    figure.set_size_inches(_WIDTH, 0.4 + height * down)
    for place, axes in enumerate(figure.subplots(down, across, squeeze=False, **shared).flat):
        if place >= len(titles):
            axes.remove()
            continue
        axes.set_title(_title(titles[place], 60 // across), loc="left", fontsize=9, fontweight="bold")
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="0.92")
        axes.set_axisbelow(True)
        yield axes


def _draw_scores(table: Table, models: int, figure: Any) -> None:
    rows, floors = table.rows[:models], table.rows[models:-1]
    for column, axes in enumerate(_panels(figure, table.headers[1:], 0.8 + 0.32 * models, sharey=True), 1):
        for place, row in enumerate(rows):
            if isinstance(score := row[column], Estimate):
                colour = _COLOURS[place % len(_COLOURS)]
                axes.plot([100 * score.low, 100 * score.high], [place, place], color=colour, linewidth=2)
                axes.plot(100 * score.value, place, "o", color=colour, clip_on=False)
        if floors and isinstance(floor := floors[0][column], float):
            axes.axvspan(0, 100 * floor, color="0.85", label=overview.FLOOR_ROW, zorder=0)
        axes.set_yticks(range(models), [_label(row[0]) for row in rows])
        axes.set(xlabel="score, %", xlim=(0, 100), ylim=(models - 0.5, -0.5))
    _legend(figure)


def _legend(figure: Any) -> None:
    lines = {line.get_label(): line for axes in figure.axes for line in axes.get_legend_handles_labels()[0]}
    if lines:
        across = _ACROSS if max(map(len, lines)) <= 28 else 2
        figure.set_figheight(figure.get_figheight() + 0.2 * (len(lines) // across))
        figure.legend(lines.values(), lines, loc="outside lower center", ncols=across, frameon=False)


def _draw_curves(
    curves: Curves, runs: Sequence[str], across: str, up: str, figure: Any, doubling: bool = True
) -> None:
    """A run has one colour in all charts."""
    names = list(dict.fromkeys([*runs, *(name for panel in curves.values() for name in panel)]))
    for panel, axes in zip(curves.values(), _panels(figure, list(curves), 2.4), strict=True):
        for name, curve in panel.items():
            place = names.index(name)
            colour, marker = _COLOURS[place % len(_COLOURS)], _MARKERS[place % len(_MARKERS)]
            value, low, high = ([100 * score[part] for score in curve.values()] for part in range(3))
            # A label that starts with an underscore would be left out of the legend.
            label = f"\u200a{_label(name)}"
            axes.plot(list(curve), value, marker=marker, markersize=4, color=colour, label=label)
            axes.fill_between(list(curve), low, high, color=colour, alpha=0.12, linewidth=0)
        if doubling:
            ticks = sorted({k for curve in panel.values() for k in curve})
            axes.set_xscale("log", base=2)
            axes.set_xticks(ticks, [f"{k // 1024}K" if k % 1024 == 0 else str(k) for k in ticks])
        else:
            axes.xaxis.get_major_locator().set_params(integer=True)
        axes.set(xlabel=across, ylabel=f"{up}, %", ylim=(0, min(101, axes.get_ylim()[1])))
    _legend(figure)


def _draw_costs(table: Table, runs: Sequence[str], figure: Any) -> None:
    tasks = list(dict.fromkeys(str(row[1]) for row in table.rows))
    panels = dict(zip(tasks, _panels(figure, tasks, 2.4), strict=True))
    rows: Sequence[Sequence[Any]] = table.rows
    for name, task, score, _, cost in rows:
        place = runs.index(name)
        colour, marker = _COLOURS[place % len(_COLOURS)], _MARKERS[place % len(_MARKERS)]
        panels[task].plot([cost, cost], [100 * score.low, 100 * score.high], color=colour)
        panels[task].plot(cost, 100 * score.value, marker, color=colour, label=f"\u200a{_label(name)}")
    for axes in panels.values():
        axes.set(xlabel="dollars for 1,000 responses", ylabel="score, %", xlim=(0, None), ylim=(0, 101))
    _legend(figure)


def _pass_curves(runs: Sequence[Run]) -> Curves:
    curves: Curves = {}
    for task, entries in overview.task_columns(runs).items():
        for run, entry in zip(runs, entries, strict=True):
            if entry and (curve := scores.pass_curve(entry)):
                curves.setdefault(task, {})[run.name] = curve
    return curves


def _budget_curves(table: Table) -> Curves:
    curves: Curves = {}
    for name, task, *cells in table.rows:
        points = zip(map(int, table.headers[2:]), cells, strict=True)
        curves.setdefault(str(task), {})[str(name)] = {
            k: cell for k, cell in points if isinstance(cell, Estimate)
        }
    return curves


def _step_curves(table: Table) -> Curves:
    curves: dict[str, dict[str, dict[int, Estimate]]] = {}
    for name, step, *cells in table.rows:
        for task, cell in zip(table.headers[2:], cells, strict=True):
            if isinstance(cell, Estimate) and isinstance(step, int):
                curves.setdefault(task, {}).setdefault(str(name), {})[step] = cell
    return {task: dict(lines) for task, lines in curves.items()}


def charts(runs: Sequence[Run]) -> list[Chart]:
    """Those that the runs have figures for. The first is of the scores."""
    drawn = []
    if models := overview.scored(runs):
        main, steps, budgets = (
            make(models) for make in (overview.main_table, overview.step_table, overview.budget_table)
        )
        names, has_floor = [run.name for run in models], len(main.rows) > len(models) + 1
        note = "Each model's score with its 95% interval."
        if has_floor:
            note += " Grey is what guessing can earn."
        drawn.append(Chart("scores", main.title, note, partial(_draw_scores, main, len(models))))
        if curves := _step_curves(steps):
            draw = partial(_draw_curves, curves, (), "training step", "score", doubling=False)
            drawn.append(Chart("steps", steps.title, "Each checkpoint's score, with 95% bands.", draw))
        if curves := _pass_curves(models):
            note = "The share of problems with a right answer in k samples, with 95% bands."
            drawn.append(
                Chart("pass-at-k", "pass@k", note, partial(_draw_curves, curves, names, "k", "pass@k"))
            )
        if curves := _budget_curves(budgets):
            draw = partial(_draw_curves, curves, names, "tokens a response", "score")
            drawn.append(Chart("budget", budgets.title, budgets.note, draw))
        if (costs := overview.cost_table(models)).rows:
            drawn.append(Chart("cost", costs.title, costs.note, partial(_draw_costs, costs, names)))
    for number, run in enumerate((run for run in runs if run.search), 1):
        note = "The kinds that the search picked, scored on new problems."
        drawn.append(
            Chart(f"search-{number}", f"Search on {run.name}", note, partial(searches.draw, run.search or {}))
        )
    return drawn

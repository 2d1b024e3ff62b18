"""Tables as Markdown and LaTeX, and every task's scores in long form. Names stay text in each."""

import io
import json
import re
import textwrap
import unicodedata
import zlib
from collections import ChainMap, Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import Any

from ..runs.figures import AVERAGE
from ..runs.lengths import cost_of
from ..runs.run import Run
from ..util.files import printable
from ..util.statistics import Change, Estimate
from ..util.tables.writing import write_csv
from .overview import scored
from .tables import INDENT, Cell, Dollars, Figure, Table, cell_text, is_marked, percent, rise_text

FORMAT_VERSION = 1
_LONG_COLUMNS = ("run", "task", "metric", "value", "low", "high")
_ABOUT_RUNS = ("name", "finished", "settings", "task_versions", "notes", "left_out", "ruled", "cost")
_WIDEST, _LONGEST = 76, 36  # characters and rows that fit the page of a plain article
_WIDEST_WHOLE = 125  # characters of a paper's table, which is shrunk before it is split
_FIGURE = 13  # characters that a score with its interval takes
# With graphicx, what a long name still makes too wide is shrunk.
_FITTED = (
    r"\ifdefined\resizebox\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi\usebox0"
)
_LATEX = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*-`"},  # which LaTeX may take for an argument or a ligature
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r'\texttt{"}',
    INDENT: r"\quad{}",
    **{letter: letter for letter in "ßæÆøØłŁœŒ–—‘’“”…×°±µ"},
}
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030c\u0327", "`'^~=u.\"rvc", strict=True)
)
_GREEK = dict(
    zip(
        "αβγδεζηθκλμνξπρστφχψωΓΔΘΛΠΣΦΨΩ",
        """alpha beta gamma delta epsilon zeta eta theta kappa lambda mu nu xi pi rho sigma tau phi chi psi
        omega Gamma Delta Theta Lambda Pi Sigma Phi Psi Omega""".split(),
        strict=True,
    )
)
# So that the file can be compiled alone, as well as be \input into a paper.
_OPENING = r"""% \input this into a document that has \usepackage{booktabs}, or compile it as it is.
\expandafter\ifx\csname @nodocument\endcsname\relax \let\hardmathend\relax \else
\documentclass{article}\usepackage{booktabs,graphicx}\usepackage[margin=15mm]{geometry}\begin{document}
\def\hardmathend{\end{document}}\fi"""


def _one_line(value: object) -> str:
    return re.sub(r"[\x00-\x20\x7f-\x9f\u2028\u2029]+", " ", printable(str(value)))


def as_text(value: object) -> str:
    """One line that Markdown shows as it is: no link, tag, table edge or formula."""
    signs = r"[\\`*\[\]<>|$&~!#]|@(?!\d+(?![\w.-]))|(?<![A-Za-z0-9])_|:(?=//)|(?<=www)\."
    return re.sub(signs, r"\\\g<0>", _one_line(value))


def _explained(table: Table) -> str:
    """Its note, and what its columns mean where the headers do not say."""
    said = [f"{name}: {table.meanings[name]}" for name in table.headers if name in table.meanings]
    return " ".join([table.note, *(text for text in said if not text[0].isdigit())]).strip()


def markdown(table: Table) -> str:
    def text(cell: Cell) -> str:
        if is_marked(cell):
            return "**{}** {}".format(*cell_text(cell).split(" ", 1))
        return as_text(cell_text(cell)) if isinstance(cell, str | float) else cell_text(cell)

    def line(cells: Iterable[Cell]) -> str:
        return "| " + " | ".join(map(text, cells)) + " |"

    rule = "|---" * len(table.headers) + "|"
    lines = [f"## {as_text(table.title)}", "", line(table.headers), rule, *map(line, table.rows)]
    return "\n".join([*lines, "", as_text(_explained(table))]).strip()


def markdown_file(tables: Sequence[Table], findings: Sequence[str]) -> str:
    parts = list(map(markdown, tables))
    parts.insert(1, "\n".join(f"- {as_text(text)}" for text in findings))
    return "\n\n".join(filter(None, parts)) + "\n"


def _latex_character(character: str) -> str:
    """A character that pdfLaTeX cannot set is given by its code."""
    if character in _LATEX or character.isascii():
        return _LATEX.get(character, character)
    if character in _GREEK:
        return f"$\\{_GREEK[character]}$"
    letter, accent = (parts := unicodedata.normalize("NFD", character))[0], parts[1:]
    if letter.isascii() and letter.isalpha() and accent in _ACCENTS:
        return f"\\{_ACCENTS[accent]}{{{letter}}}"
    return f"(U+{ord(character):04X})"


def as_latex(value: object) -> str:
    escaped = "".join(map(_latex_character, unicodedata.normalize("NFC", _one_line(value))))
    return re.sub(r"(?<=[A-Za-z0-9])\{-\}(?=[A-Za-z0-9])", "-", escaped)


def _latex_cell(cell: Cell) -> str:
    score, rise = (cell.score, cell.rise) if isinstance(cell, Figure) else (cell, 0)
    if not isinstance(score, Estimate):
        return "--" if cell is None else as_latex(cell_text(cell))
    value, low, high = (percent(share, isinstance(cell, Change)) for share in score[:3])
    value = rf"\mathbf{{{value}}}" if is_marked(cell) else value
    above = f"^{{{rise_text(rise)}}}" if rise else ""
    return f"${value}{above}_{{[{low},\\,{high}]}}$"


def _tabular(table: Table, columns: Sequence[int], labels: int) -> list[str]:
    def line(cells: Sequence[Cell]) -> str:
        return " & ".join(_latex_cell(cells[column]) for column in columns) + r" \\"

    is_score = [any(isinstance(row[column], Figure) for row in table.rows) for column in columns]
    kinds = "".join("l" if k < labels or is_score[k] else "r" for k in range(len(columns)))
    headers = " & ".join(_latex_header(table.headers[column]) for column in columns)
    head = [rf"\sbox0{{\begin{{tabular}}{{{kinds}}}", r"\toprule", headers + r" \\", r"\midrule"]
    body = list(map(line, table.rows))
    for place, row in enumerate(table.rows):
        if _is_papers(table) and row[0] in ("Metric", AVERAGE):
            body[place] = rf"\midrule {body[place]}"
    return [*head, *body, r"\bottomrule", rf"\end{{tabular}}}}{_FITTED}\par\medskip"]


def _header_lines(header: str) -> list[str]:
    lines = textwrap.wrap(_one_line(header).replace("_", "_ "), _FIGURE + 2, break_long_words=False)
    return [line.replace("_ ", "_") for line in lines]


def _latex_header(header: str) -> str:
    lines = list(map(as_latex, _header_lines(header)))
    return r"\shortstack[r]{" + r"\\".join(lines) + "}" if lines[1:] else "".join(lines)


def _is_papers(table: Table) -> bool:
    return any(isinstance(cell, Figure) for row in table.rows for cell in row)


def _blocks(table: Table, labels: int) -> list[list[int]]:
    """The columns of figures, in groups that fit a page beside the labels."""

    def width(column: int) -> int:
        cells = (row[column] for row in table.rows)
        sizes = [_FIGURE if isinstance(cell, Estimate | Figure) else len(cell_text(cell)) for cell in cells]
        return 2 + max([*sizes, *map(len, _header_lines(table.headers[column]))], default=0)

    room = max(
        (_WIDEST_WHOLE if _is_papers(table) else _WIDEST) - sum(map(width, range(labels))), 2 * (_FIGURE + 2)
    )
    blocks: list[list[int]] = [[]]
    for column in range(labels, len(table.headers)):
        if blocks[-1] and sum(map(width, [*blocks[-1], column])) > room:
            blocks.append([])
        blocks[-1].append(column)
    return blocks


def latex(table: Table) -> str:
    """For the booktabs package. A wide table is set in several blocks."""
    count = len(table.headers)
    figures = (
        k
        for k in range(1, count)
        if any(isinstance(row[k], int | float | Estimate | Figure) for row in table.rows)
    )
    labels = next(figures, count - 1)
    floats: list[list[str]] = [[]]  # LaTeX drops what a float has beyond a page
    for columns, first in product(_blocks(table, labels), range(0, len(table.rows), _LONGEST)):
        part = table._replace(rows=table.rows[first : first + _LONGEST])
        block = _tabular(part, [*range(labels), *columns], labels)
        if floats[-1] and len(floats[-1]) + len(block) > _LONGEST + 6:
            floats.append([])
        floats[-1] += block
    caption = as_latex(f"{table.title}. {_explained(table)}".replace("Marked:", "In bold:").strip())
    label = "-".join(re.findall(r"[a-z0-9]+", table.title.lower()))
    if (
        label.replace("-", " ") != table.title.lower()
    ):  # Two models' names may differ only in what was dropped.
        label += f"-{zlib.crc32(printable(table.title).encode()):08x}"
    captions = [rf"\caption{{{caption}}}\label{{tab:{label}}}"]
    captions += [rf"\caption{{{as_latex(table.title)}, continued.}}"] * (len(floats) - 1)
    kind = "table*" if _is_papers(table) else "table"  # which spans both columns of a page that has two
    head = [rf"\begin{{{kind}}}[!htbp]", r"\centering\small\setlength{\tabcolsep}{4pt}"]
    if _is_papers(table):
        head.append(r"\renewcommand{\arraystretch}{1.2}")
    return "\n".join(
        line
        for caption, lines in zip(captions, floats, strict=True)
        for line in (*head, caption + r"\smallskip", *lines, rf"\end{{{kind}}}")
    )


def latex_file(tables: Sequence[Table]) -> str:
    # LaTeX stops at too many tables that wait for a place.
    parts = list(map(latex, tables))
    for place in range(11, len(parts), 12):
        parts[place] += "\n\\clearpage"
    return "\n\n".join([_OPENING, *parts, r"\hardmathend"]) + "\n"


def table_csv(table: Table) -> str:
    """Figures as the table shows them, with the ends of an interval in columns of their own."""

    def columns(header: str, cell: Cell) -> dict[str, Any]:
        if isinstance(cell, Estimate):
            names = (header, f"{header} low", f"{header} high")
            return {name: float(percent(share)) for name, share in zip(names, cell[:3], strict=True)}
        if isinstance(cell, float):
            return {header: round(cell, 6) if isinstance(cell, Dollars) else float(percent(cell))}
        return {header: cell.removeprefix(INDENT) if isinstance(cell, str) else cell}

    rows = [list(map(columns, table.headers, row)) for row in table.rows]
    names = dict.fromkeys(name for column in zip(*rows, strict=True) for cell in column for name in cell)
    text = io.StringIO(newline="")
    write_csv(text, (ChainMap(*row, names) for row in rows), names)
    return text.getvalue()


def _long_rows(runs: Sequence[Run]) -> Iterator[dict[str, Any]]:
    """Counts of verdicts and dollars have no interval."""
    for run in scored(runs):
        for task, attempts in run.tasks.items():
            for metric, measure in run.measures[task].items():
                yield {"run": run.name, "task": task, "metric": metric, **measure._asdict()}
            counts = Counter(f"ruled_by_{attempt.ruled_by}" for attempt in attempts if attempt.ruled_by)
            for metric, total in {**counts, "cost": cost_of(attempts)}.items():
                if total is not None:
                    yield dict(zip(_LONG_COLUMNS, (run.name, task, metric, total, None, None), strict=True))


def long_csv(runs: Sequence[Run]) -> str:
    text = io.StringIO(newline="")
    write_csv(text, _long_rows(runs), _LONG_COLUMNS)
    return text.getvalue()


def long_json(runs: Sequence[Run]) -> str:
    about = [{name: getattr(run, name) for name in _ABOUT_RUNS} for run in scored(runs)]
    return json.dumps(
        {"format_version": FORMAT_VERSION, "runs": about, "scores": list(_long_rows(runs))}, indent=1
    )

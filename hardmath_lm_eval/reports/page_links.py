"""From a figure in a table to the responses behind it, as addresses in the report's page."""

from collections.abc import Sequence
from urllib.parse import urlencode

from ..runs.run import Run
from ..util.files import printable
from .page_data import MARKS, tag_label
from .tables import INDENT, Table

ByCell = dict[tuple[int, int], str]  # by row and column


def address(**state: str) -> str:
    """docs/report-page.md lists the names."""
    return "#" + urlencode({name: printable(value) for name, value in state.items() if value})


class Links:
    def __init__(self, runs: Sequence[Run], tags: Sequence[str]) -> None:
        self._names = {run.name for run in runs}
        self._tasks = {task for run in runs for task in run.tasks}
        kinds = {"family": None, "subject": None} | {tag: tag for tag in tags}
        self._splits = {f"{task} by {kind}": (task, kinds[kind]) for task in self._tasks for kind in kinds}
        self._own_splits = {"Scores": None} | {f"By {tag}": tag for tag in tags}

    @staticmethod
    def to_run(name: str) -> str:
        return address(view="run", run=name)

    @staticmethod
    def to_responses(run: str, task: str = "", part: str = "", tag: str | None = None, mark: str = "") -> str:
        where = {"tag": tag_label(tag, part)} if tag and part else {"part": part}
        return address(view="responses", run=run, task=task, **where, verdict=mark)

    def across_runs(self, table: Table) -> ByCell:
        """For a table with a row for each model, and a column for each task or each part of one."""
        links: ByCell = {}
        task, tag = self._splits.get(table.title, ("", None))
        for row, cells in enumerate(table.rows):
            if table.headers[0] == "model" and (name := str(cells[0])) in self._names:
                links[row, 0] = self.to_run(name)
                for column, header in enumerate(table.headers[1:], 1):
                    if cells[column] is not None and (task or header in self._tasks):
                        part = header if task else ""
                        links[row, column] = self.to_responses(name, task or header, part, tag)
        return links

    def within_run(self, name: str, table: Table) -> ByCell:
        """For a run's scores, where a set's parts stand below it."""
        if table.title not in self._own_splits:
            return {}
        links: ByCell = {}
        task, tag = "", self._own_splits[table.title]
        for row, cells in enumerate(table.rows):
            whole, indent, part = str(cells[0]).partition(INDENT)
            task = task if indent else whole
            for column, header in enumerate(table.headers):
                mark = header.replace(" ", "_")
                if header == "score" or (mark in MARKS and cells[column]):
                    links[row, column] = self.to_responses(
                        name, task, part, tag, mark if mark in MARKS else ""
                    )
        return links

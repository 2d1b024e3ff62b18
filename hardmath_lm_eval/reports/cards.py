"""A model card: figures only, with a `model-index` for the Hub."""

import re
from collections.abc import Sequence
from pathlib import Path

from huggingface_hub import EvalResult, ModelCardData

from ..benchmarks import catalogue
from ..runs.attempts import by_problem, by_task
from ..runs.folder import ATTEMPTS, INTERIM
from ..runs.run import Run
from ..runs.scores import Figures, figures_of
from ..util import outputs
from ..util.errors import InputError
from ..util.files import printable
from .formats import as_text, markdown
from .summary import provenance, tables
from .tables import Table

DEFAULT_NAMESPACE = "hardmath-lm-eval"


def file_name(model: str) -> str:
    """A name that stays inside its folder."""
    return re.sub(r"[^A-Za-z0-9.-]+", "_", model).strip("._-")[:100] or "model"


def _eval_results(figures: Figures, namespace: str) -> list[EvalResult]:
    results = []
    for name, task_figures in figures.items():
        known = catalogue.named(name)
        hub = known if known and known.repository.on_hub else None
        results.append(
            EvalResult(
                task_type="text-generation",
                dataset_type=f"{namespace}/{hub.repository.name}" if hub else file_name(name),
                dataset_name=hub.repository.name if hub else name,
                dataset_config=hub.config if hub else None,
                dataset_split="test",
                metric_name=name,
                metric_args={"problems": task_figures["problems"]},
                metric_type="score" if not known or known.repository.name == "hardmath" else "accuracy",
                metric_value=round(100 * task_figures["score"], 2),
            )
        )
    return results


def model_card(run: Run, figures: Figures | None = None, namespace: str = DEFAULT_NAMESPACE) -> str:
    """Without `figures`, the index has an entry for each task; for a partial run or a search it has none."""
    if figures is None:
        figures = (
            {}
            if run.search or run.settings.get("limit") or not run.finished
            else figures_of(by_task(run.attempts))
        )
    results = _eval_results(figures, namespace)
    # On one line, so that no name can end the front matter.
    metadata = ModelCardData(
        model_name=" ".join(run.name.split()), eval_results=results or None, tags=["hardmath-lm-eval"]
    )
    versions = {f"version of {task}": version for task, version in run.task_versions.items()}
    settings = Table(
        "Settings",
        ["setting", "value"],
        [[name, str(value)] for name, value in (run.settings | versions).items()],
    )
    problems = len(by_problem(run.attempts))
    parts = [
        f"---\n{metadata.to_yaml()}\n---",
        f"# {as_text(run.name)}",
        f"Written by hardmath-lm-eval from {len(run.attempts):,} responses to {problems:,} problems. "
        + (
            as_text(*provenance(run))
            if run.ruled
            else "Each score is computed by rule; no model judged an answer."
        ),
        *map(as_text, run.notes),
        *(markdown(table) for table in (*tables(run), settings) if table.rows),
    ]
    return printable("\n\n".join(parts)) + "\n"


def _card_file(run: Run, folder: Path) -> tuple[Path, str]:
    """The path and its job, which names the run: a model may have several, and lab/b becomes lab_b."""
    source = run.source.parent if run.source.name in (ATTEMPTS, INTERIM) else run.source
    return folder / f"{file_name(run.name)}.md", f"report {source.resolve()} {run.name} --cards"


def require_writable(runs: Sequence[Run], folder: Path) -> None:
    if not runs:
        raise InputError("Formula retrieval has no model cards. Leave out --cards.")
    if len({file_name(run.name).lower() for run in runs}) < len(runs):
        raise InputError(
            "Two runs' cards would have one name. Report each run separately, with its own --cards folder."
        )
    for path, job in (_card_file(run, folder) for run in runs):
        if path.exists() and not outputs.is_ours(path, job):
            raise InputError(
                f"{path} exists, and was edited or belongs to another run. Give --cards another folder."
            )


def write(runs: Sequence[Run], folder: Path) -> None:
    for run in runs:
        path, job = _card_file(run, folder)
        outputs.write_text(path, model_card(run), job)

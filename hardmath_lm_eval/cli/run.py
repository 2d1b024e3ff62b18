import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from ..models.options import ModelOptions, parse_arguments
from ..util.errors import InputError
from . import own
from .options import asks_a_model

if TYPE_CHECKING:
    from ..harness.requests import Job
    from ..models.backends.base import Backend


@asks_a_model
def run(
    options: ModelOptions,
    tasks: Annotated[
        str,
        Option(help="With commas between them: names from `hardmath tasks`, your own files, Hub datasets."),
    ],
    output: Annotated[Path | None, Option(help="The run's folder. The same command resumes in it.")] = None,
    shots: Annotated[int, Option(min=0, help="Worked examples before each problem.")] = 0,
    samples: Annotated[int, Option(min=1, help="Responses a problem, for maj@K and pass@k.")] = 1,
    limit: Annotated[int | None, Option(min=1, help="Only the first problems of each task.")] = None,
    prompt_file: Annotated[
        Path | None, Option(help="A prompt with {problem} and, if wanted, {instruction}.")
    ] = None,
    metadata: Annotated[str | None, Option(help="For generated tasks, as seed=1,size=20,level=hard.")] = None,
    problem_column: own.ProblemColumn = None,
    gold_column: own.GoldColumn = None,
    id_column: own.IdColumn = None,
    subset: own.Subset = None,
    split: own.Split = None,
    decimal_comma: own.DecimalComma = None,
    tolerance: own.Tolerance = None,
    encoding: own.Encoding = None,
    gold_lists: own.GoldLists = None,
    name: Annotated[
        str | None, Option(help="A label for the run in reports. [default: the model's name]")
    ] = None,
    allow_failures: Annotated[
        bool,
        Option("--allow-failures", help="Finish even if requests fail for good, and count those as wrong."),
    ] = False,
    math_verify: Annotated[bool, Option(help="Report Math-Verify's verdict beside ours.")] = True,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Print the memory plan and the lm_eval command.")
    ] = False,
) -> None:
    """Evaluate a model, and write lm-eval's result files."""
    from ..benchmarks.prompts import read_template
    from ..harness.exported import named_tasks
    from ..models.backends import backend_for

    options = options.for_samples(samples)
    if output is None and not dry_run:
        raise InputError("Name a folder for the run with --output.")

    columns = {"problem_column": problem_column, "gold_column": gold_column, "id_column": id_column}
    names, problems = named_tasks(
        tasks,
        lambda sources: own.read_own(
            sources,
            decimal_comma,
            tolerance,
            subset=subset,
            split=split,
            encoding=encoding,
            gold_lists=gold_lists,
            **columns,
        ),
    )

    from ..evaluation import runner
    from ..harness.requests import Job, task_manager

    template = read_template(prompt_file) if prompt_file else None
    job = Job(
        names,
        shots,
        limit,
        samples,
        template,
        parse_arguments(metadata, "--metadata"),
        name,
        allow_failures,
        math_verify,
        problems,
    )
    task_manager(job)
    engine = backend_for(options)
    if dry_run or not output:
        _print_plan(job, engine, output or Path("run"))
    elif results := runner.run(job, engine, output):
        _warn(results)
        _print_results(results)
        print(f"Results are in {output}. Next: hardmath report {shlex.quote(str(output))}")


def _print_plan(job: "Job", backend: "Backend", output: Path) -> None:
    """A plan is useful on a machine that cannot run it, so what is missing here is only noted."""
    from ..evaluation.plain_command import lm_eval_command

    notes, chat = [], backend.options.chat is not False
    print(backend.plan() or "There is no memory plan: no device is in sight. For a card, give --memory-gb.")
    try:
        backend.check()
        chat = backend.chat
    except InputError as error:
        notes.append(f"It cannot run here as it is: {error}")
    command, ours_only = lm_eval_command(job, backend, chat, output)
    for name, problems in job.own.items():
        notes.append(
            f"Write {name}.yaml first, with the same column flags: "
            f"hardmath tasks --export {shlex.quote(problems.origin.source)}"
        )
    if ours_only:
        notes.append(f"lm_eval has no flag for {', '.join(ours_only)}.")
    print(f"\nThe equivalent command:\n{command}", *notes, sep="\n\n")


def _print_results(results: dict[str, Any]) -> None:
    from ..harness.export import tasks_in
    from .terminal import print_table

    scores: dict[tuple[str, str], dict[str, Any]] = {}
    for name, figures in sorted(results["results"].items()):
        for key, value in figures.items():
            metric, _, pipeline = key.partition(",")
            if pipeline and "_stderr" not in metric:
                scores.setdefault((name, pipeline), {})[metric] = value
    metrics = list(dict.fromkeys(metric for figures in scores.values() for metric in figures))
    if not any(figures.get("failed") for figures in scores.values()):
        metrics.remove("failed")
    print_table(
        ["task", "problems", *metrics],
        (
            [
                name if pipeline == "none" else f"{name} ({pipeline})",
                sum(results["n-samples"][task]["effective"] for task in tasks_in(results, name)),
                *(f"{figures[metric]:.3f}" if metric in figures else "" for metric in metrics),
            ]
            for (name, pipeline), figures in scores.items()
        ),
    )


def _warn(results: dict[str, Any]) -> None:
    from ..runs.scores import MANY_CUT_OFF

    sizes = {task: size["effective"] for task, size in results["n-samples"].items()}
    shares = {
        metric: {task: results["results"][task][f"{metric},none"] for task in sizes}
        for metric in ("cut_off", "failed")
    }
    if worst := {task: share for task, share in shares["cut_off"].items() if share > MANY_CUT_OFF}:
        shown = [f"{share:.0%} of {task}" for task, share in worst.items()]
        listing = ", ".join(shown if len(shown) <= 4 else [*shown[:4], "..."])
        limit = results["config"]["gen_kwargs"]["max_gen_toks"]
        print(
            f"WARNING: responses were cut off at the token limit ({listing}), so these scores "
            f"understate the model. "
            f"To extend them, repeat the command with --continue "
            f"{max(limit, 2 * results['hardmath']['settings']['continue'])}."
        )
    elif any(shares["cut_off"].values()):
        print("Some responses were cut off. To extend them, repeat the command with --continue N.")
    if any(shares["failed"].values()):
        print("WARNING: failed requests count as wrong. To retry them, repeat the command.")

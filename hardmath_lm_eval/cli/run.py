from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option

from ..util.errors import InputError
from . import own
from .options import takes_model_flags


@takes_model_flags
def run(
    _: dict[str, Any],
    context: Context,
    config: Annotated[
        Path | None, Option(help="A YAML suite of models and tasks. Flags override its settings.")
    ] = None,
    tasks: Annotated[
        str | None,
        Option(help="Names from `hardmath tasks`, files or Hub datasets, separated by commas."),
    ] = None,
    output: Annotated[Path | None, Option(help="The run's folder. Repeat the command to resume.")] = None,
    shots: Annotated[int, Option(min=0, help="Worked examples before each problem.")] = 0,
    samples: Annotated[int, Option(min=1, help="Responses per problem, for maj@K and pass@k.")] = 1,
    limit: Annotated[int | None, Option(min=1, help="Ask only this many problems of each task.")] = None,
    prompt_file: Annotated[
        Path | None, Option(help="A prompt template with {problem} and, optionally, {instruction}.")
    ] = None,
    metadata: Annotated[
        str | None, Option(help="Settings of generated tasks, such as seed=1,size=20.")
    ] = None,
    problem_column: own.ProblemColumn = None,
    gold_column: own.GoldColumn = None,
    id_column: own.IdColumn = None,
    subset: own.Subset = None,
    split: own.Split = None,
    decimal_comma: own.DecimalComma = None,
    tolerance: own.Tolerance = None,
    encoding: own.Encoding = None,
    gold_lists: own.GoldLists = None,
    name: Annotated[str | None, Option(help="The run's name in reports. [default: the model's]")] = None,
    allow_failures: Annotated[
        bool,
        Option("--allow-failures", help="Count requests that keep failing as wrong, and finish."),
    ] = False,
    math_verify: Annotated[bool, Option(help="Also record Math-Verify's verdict.")] = True,
    shard: Annotated[
        str | None, Option(metavar="K/N", help="Run part K of N, written K/N and counted from 1.")
    ] = None,
    dry_run: Annotated[
        bool,
        Option(
            "--dry-run",
            help="Only show the requests, cost, memory plan and lm_eval command.",
        ),
    ] = False,
) -> None:
    """Evaluate a model, or a suite of models, on tasks."""
    from .suite import Model, Task, read_suite, task_names

    flags = dict(context.params)  # A suite file may give any of them, so they travel by name.
    if config:
        sources = {name: context.get_parameter_source(name) for name in flags}
        given = {name: flags[name] for name, source in sources.items() if source and source.name != "DEFAULT"}
        models = read_suite(config, context, given)
    else:
        models = [Model(flags, dict.fromkeys(task_names(tasks or ""), Task(flags, [])))]
    if not dry_run and not all(model.settings["output"] for model in models):
        raise InputError(
            f"Name a folder for the run with --output{', or `output` in the file' if config else ''}."
        )

    from .dry_run import print_plans
    from .run_models import plan_all, run_all

    if dry_run:
        print_plans(plan_all(models))
    else:
        run_all(plan_all(models))

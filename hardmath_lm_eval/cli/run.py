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
        Path | None, Option(help="A suite file of models by tasks. Flags given beside it win over its keys.")
    ] = None,
    tasks: Annotated[
        str | None,
        Option(help="With commas between them: names from `hardmath tasks`, your own files, Hub datasets."),
    ] = None,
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
    shard: Annotated[
        str | None, Option(metavar="K/N", help="Do the Kth of N shares of the run, counting from 1.")
    ] = None,
    dry_run: Annotated[
        bool,
        Option(
            "--dry-run",
            help="List the requests, their cost at most, the memory plan and the lm_eval command.",
        ),
    ] = False,
) -> None:
    """Evaluate a model, and write lm-eval's result files."""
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
        print_plans([(planned.output, planned.parts) for planned in plan_all(models)])
    else:
        run_all(plan_all(models))

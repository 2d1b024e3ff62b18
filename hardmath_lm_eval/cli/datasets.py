import tempfile
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

datasets = Typer(help="Build the Hub datasets, and upload them.", no_args_is_help=True, rich_markup_mode=None)
Only = Annotated[
    list[str] | None, Option(help="Only this dataset: hardmath, hardmath2, math_perturb or math_level5.")
]


@datasets.command()
def build(
    output: Annotated[Path, Option(help="The folder to write the datasets in.")],
    only: Only = None,
    namespace: Annotated[str | None, Option(help="The Hub user or organisation that the cards name.")] = None,
) -> None:
    """Write each dataset's Parquet files, eval.yaml and card."""
    from datasets import disable_progress_bars

    from ..benchmarks.hub import repositories, require_name

    if namespace:
        require_name(namespace, "namespace")
    disable_progress_bars()
    names = only or list(repositories.REPOSITORIES)
    for name in names:
        repositories.require_writable(name, output / name)
    for name in names:
        sizes = repositories.build(name, output / name, namespace)
        print(f"{output / name}: {', '.join(f'{config} {size:,}' for config, size in sizes.items())}")


@datasets.command()
def push(
    namespace: Annotated[str, Option(help="Your user or organisation on the Hub.")],
    public: Annotated[bool, Option("--public", help="Make the datasets public instead of private.")] = False,
    only: Only = None,
    eval_yaml: Annotated[
        bool,
        Option("--eval-yaml", help="Also upload eval.yaml, once the Hub supports lm-eval."),
    ] = False,
) -> None:
    """Build the datasets and upload them."""
    from ..benchmarks import hub
    from ..benchmarks.hub import repositories

    hub.require_name(namespace, "namespace")
    with hub.logged_in(f"upload to {namespace}") as api, tempfile.TemporaryDirectory() as scratch:
        build(Path(scratch), only, namespace)
        for name in only or repositories.REPOSITORIES:
            address = hub.push_dataset(api, Path(scratch, name), f"{namespace}/{name}", public)
            print(f"{address} ({'public' if public else 'private'})")
        for name in (only or repositories.REPOSITORIES) if eval_yaml else ():
            hub.push_eval_yaml(Path(scratch, name), f"{namespace}/{name}")

import re
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer
from typer.core import TyperCommand

from ..util.errors import InputError

formulas = Typer(
    help="Test whether a model tells true formulas from near misses.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
Encoder = Annotated[str, Option(help="An encoder's Hub id or folder, such as google-bert/bert-base-cased.")]
_PRESETS = "nmf, nmf-fp1, nmf-no-challenging, nmf-split, mfr, or all. [default: nmf]"


class _TakesCommas(TyperCommand):
    """Reads --positives 10,2,2 as --positives 10 2 2, since every other list of ours has commas."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spread: list[str] = []
        in_list = False
        for word in args:
            flag, _, rest = word.partition("=")
            if flag == "--positives":
                spread.append(flag)
                in_list, word = True, rest
            in_list = in_list and bool(re.fullmatch(r"[-\d,\s]*", word))
            spread += word.replace(",", " ").split() if in_list else [word]
        return super().parse_args(ctx, spread)


@formulas.command(cls=_TakesCommas)
def generate(
    task: Annotated[
        str, Argument(metavar="nmf|mfr", help="nmf pairs a name with a formula; mfr pairs two formulas.")
    ],
    output: Annotated[Path, Option(help="The folder for train.jsonl, validation.jsonl and test.jsonl.")],
    seed: Annotated[int, Option(help="The random seed.")] = 0,
    identities: Annotated[int | None, Option(help="Use only this many identities.")] = None,
    positives: Annotated[
        tuple[int, int, int],
        Option(help="True formulas per identity in each split, such as 10,2,2."),
    ] = (175, 37, 37),
) -> None:
    """Write true formulas, each with ten refuted variants."""
    from ..formulas import generation
    from ..util import outputs
    from ..util.tables.writing import write_rows

    if min(positives) < 1:
        raise InputError("--positives takes three positive numbers, such as --positives 175,37,37.")
    job = "formulas generate"
    for split in generation.SPLITS:
        outputs.require_writable(output / f"{split}.jsonl", job)
    for split, rows in generation.generate(task, seed, positives, identities).items():
        write_rows(output / f"{split}.jsonl", rows, {}, job)
        print(f"{output / split}.jsonl: {len(rows):,} rows, {sum(row['label'] for row in rows):,} true")


@formulas.command()
def finetune(
    model: Encoder,
    preset: Annotated[str | None, Option(help=_PRESETS)] = None,
    config: Annotated[
        Path | None, Option(help="A .toml or .json file of settings, in place of --preset.")
    ] = None,
    changes: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="Change settings, such as epochs=3,seeds=2."),
    ] = None,
    data: Annotated[
        str | None, Option(help="A folder of splits, or a Hub dataset to stream. [default: generate them]")
    ] = None,
    output: Annotated[Path, Option(help="The folder for the results.")] = Path("formula-runs"),
) -> None:
    """Fine-tune an encoder and test it. Repeat the command to resume."""
    from ..formulas import config as configs
    from ..formulas.data import load
    from ..formulas.encoders import encoder_tokenizer
    from ..formulas.experiment import Experiment
    from ..formulas.splits import open_splits
    from ..importers.formula_runs import open_all
    from ..reports.formulas import tables
    from .terminal import print_figures, say, tracked

    if preset and config:
        raise InputError("Give --preset or --config, not both. A config file can name its own preset.")
    if config:
        chosen = {config.stem: configs.read_config(config)}
    else:
        chosen = configs.PRESETS if preset == "all" else {preset or "nmf": configs.preset(preset or "nmf")}
    chosen = {
        name: configs.changed(settings, configs.read_settings(changes or []))
        for name, settings in chosen.items()
    }
    tokenizer = encoder_tokenizer(model)
    experiments = []
    for name, settings in chosen.items():  # every input is checked before any training starts
        say(f"Preparing the data of {name}")
        splits = load(settings, partial(open_splits, data, settings.data_seed) if data else None)
        experiments.append(Experiment(model, name, settings, data or "generated", splits, output / name))
        experiments[-1].finished_seeds()
    for experiment in experiments:
        say(f"\n{model}, {experiment.name}")
        _, (run,) = open_all(experiment.run(tokenizer, tracked))
        print_figures(tables(run)[0])
        say(*run.notes)
    say(f"\nFor results by strategy and identity: hardmath report {output}")


@formulas.command()
def attention(
    model: Encoder,
    output: Annotated[
        Path, Option(help="A .png, .svg or .pdf file. A .json file of scores is written too.")
    ] = Path("attention.png"),
    formula: Annotated[
        list[str] | None,
        Option(help="A formula in LaTeX; may be repeated. [default: two versions of each identity]"),
    ] = None,
    seed: Annotated[int, Option(help="The random seed.")] = 0,
) -> None:
    """Draw how often each attention head links related symbols."""
    from ..formulas.attention import structure_scores
    from ..formulas.generation import true_formulas
    from ..reports.formulas import require_heat_map, write_heat_map
    from .terminal import say, tracked

    require_heat_map(output)
    structure = structure_scores(model, tracked(formula or true_formulas(2, seed), "Formulas"))
    write_heat_map(structure, model, output)
    scores = [(score, k, j) for k, row in enumerate(structure.scores, 1) for j, score in enumerate(row, 1)]
    best, layer, head = max(scores)
    say(
        f"{structure.symbols:,} symbols of {structure.formulas:,} formulas; "
        f"{structure.cut} cut at the token limit.",
        f"Best: {best:.1%}, in layer {layer}, head {head}. "
        f"Mean: {sum(score for score, _, _ in scores) / len(scores):.1%}. Chance: {structure.chance:.1%}.",
        f"The heat map is in {output}",
    )

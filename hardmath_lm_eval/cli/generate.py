import re
from collections.abc import Mapping
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from ..util.errors import InputError


def _refuse(given: Mapping[str, object], advice: str) -> None:
    """Raise InputError for the first of these flags that was given."""
    for flag, value in given.items():
        if value:
            raise InputError(f"{flag} does not apply here. {advice}")


def _weights(text: str) -> dict[str, float]:
    pairs = (part.partition("=") for part in text.split(","))
    try:
        return {name.strip(): float(weight) if sign else 1.0 for name, sign, weight in pairs}
    except ValueError:
        raise InputError(f"Weights are written as roots=3,ode=1, not {text!r}.") from None


def _ranges(settings: list[str]) -> dict[str, int]:
    changes = {}
    for setting in settings:
        if not (match := re.fullmatch(r"(\w+)=(-?\d{1,9})", setting)):
            raise InputError(f"--range takes NAME=N with a whole number, as max_degree=6, not {setting!r}.")
        changes[match[1]] = int(match[2])
    return changes


def generate(
    family: Annotated[
        str,
        typer.Argument(
            metavar="FAMILY", help="A family, such as roots. With --layout, also all or a mix: roots=3,ode=1."
        ),
    ],
    output: Annotated[Path, typer.Option(help="A .jsonl, .json, .csv or .parquet file.")],
    count: Annotated[int, typer.Option(min=1, help="The number of problems.")] = 100,
    seed: Annotated[int, typer.Option(help="The random seed.")] = 0,
    level: Annotated[
        str, typer.Option(help="easy, published or hard. With --layout, also a mix: easy=1,hard=2.")
    ] = "published",
    depth: Annotated[
        int | None,
        typer.Option(help="A deep family's depth, or 0 for their easy twins. [default: 1 to 3 in turn]"),
    ] = None,
    twins: Annotated[bool, typer.Option("--twins", help="Follow each deep problem with its twin.")] = False,
    split: Annotated[str, typer.Option(help="train, example or test. They share no problem.")] = "train",
    words: Annotated[bool, typer.Option("--words", help="Write word problems.")] = False,
    ranges: Annotated[
        list[str] | None,
        typer.Option("--range", metavar="NAME=N", help="Change a range, such as max_degree=6."),
    ] = None,
    hardmath_columns: Annotated[
        bool, typer.Option("--hardmath-columns", help="Write the columns of HARDMath's own files.")
    ] = False,
    plot: Annotated[
        Path | None,
        typer.Option(help="Plot the first solution against numerics in a .png, .svg or .pdf file."),
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, help="The number of processes. [default: all cores]")
    ] = None,
    layout: Annotated[str | None, typer.Option(help="Write a training set for trl, sft or verl.")] = None,
    chat: Annotated[bool, typer.Option(help="Write training prompts as chats.")] = True,
    system: Annotated[str | None, typer.Option(help="The training set's system prompt.")] = None,
    prompt_file: Annotated[
        Path | None, typer.Option(help="A training prompt's template, containing {problem}.")
    ] = None,
) -> None:
    """Generate fresh problems with checked, worked solutions."""
    from ..benchmarks import prompts
    from ..families import generation, read_question
    from ..families.deep import DEEP_FAMILIES
    from ..families.deep.problem import DEPTHS
    from ..families.generation.deep import DeepRows
    from ..reports import generated
    from ..util import outputs
    from ..util.parallel import usable_cores
    from ..util.tables.writing import write_rows
    from .terminal import tracked

    if plot and plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"{plot}: the plot's name must end in .png, .svg or .pdf.")
    for path in filter(None, (output, plot)):
        outputs.require_writable(path, "generate")
    workers = workers or usable_cores()
    if layout:
        from ..training import sets

        row_flags = {"--split": split != "train", "--range": ranges, "--hardmath-columns": hardmath_columns}
        _refuse(row_flags | {"--plot": plot, "--twins": twins}, "Drop either that flag or --layout.")
        sets.require_nesting(output)
        dataset = sets.training_set(
            count,
            seed,
            layout,
            families=None if family == "all" else _weights(family),
            levels=_weights(level),
            depths=DEPTHS if depth is None else depth,
            words=words,
            chat=chat,
            system=system,
            template=prompts.read_template(prompt_file) if prompt_file else prompts.STANDARD,
            workers=workers,
            track=lambda rows: tracked(rows, "Generating", count),
        )
        sets.write_training_set(dataset, output)
        print(f"{count:,} problems of the train split, in the {layout} layout, are in {output}")
        return
    _refuse({"--no-chat": not chat, "--system": system, "--prompt-file": prompt_file}, "Add --layout.")
    if is_deep := family in DEEP_FAMILIES:
        _refuse(
            {"--hardmath-columns": hardmath_columns},
            "HARDMath's columns cannot hold a deep problem. Drop the flag.",
        )
    rows = generation.generate(
        family,
        count,
        seed,
        level=level,
        split=split,
        words=words,
        ranges=_ranges(ranges or []),
        workers=workers,
        depth=depth,
        twins=twins,
    )
    first = next(rows)
    rows = tracked(chain([first], rows), "Generating", count)
    if hardmath_columns:
        write_rows(output, map(generated.in_hardmath_columns, rows), generated.HARDMATH_COLUMNS, "generate")
    else:
        write_rows(output, rows, generated.DEEP_COLUMNS if is_deep else generated.FRESH_COLUMNS, "generate")
    print(f"{count:,} {family} problems of the {split} split are in {output}")
    if twins and count % 2:
        print("The last problem has no twin, since --count includes twins. Use an even count.")
    if plot:
        if is_deep:
            generated.plot_approach(family, DeepRows(family, seed, split, depth).approach(first), plot)
        else:
            generated.plot(read_question(first["question"]), plot)
        print(f"The plot of the first problem is in {plot}")

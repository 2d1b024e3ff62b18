from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..errors import InputError
from . import options

_LISTED = 50


def judge(
    run: Annotated[Path, Argument(metavar="RUN", help="A run, or a file of responses.")],
    model: options.Model = None,
    output: Annotated[Path | None, Option(help="A folder for the opinions. [default: NAME.judged]")] = None,
    limit: Annotated[int | None, Option(min=1, help="Only the first responses of each file.")] = None,
    backend: options.BackendName = None,
    preset: options.Preset = None,
    base_url: options.BaseUrl = None,
    revision: options.Revision = None,
    quantize: options.Quantize = None,
    device: options.Device = None,
    model_args: options.ModelArgs = None,
    batch_size: options.BatchSize = None,
    max_tokens: options.MaxTokens = None,
    temperature: options.Temperature = None,
) -> None:
    """Ask a model for a second opinion, and list where it differs. No score changes."""
    from itertools import islice

    from ..harness.backends import backend_for
    from ..harness.responder import Responder
    from ..harness.settings import Sampling, model_settings
    from ..reports.judge import COLUMNS, opinions
    from ..reports.regrade import regrade
    from ..reports.responses import Choices, input_files, read_responses
    from ..reports.writing import write_rows
    from .terminal import print_table

    chosen = model_settings(
        preset, model_args, model=model, backend=backend, revision=revision, base_url=base_url,
        quantize=quantize, device=device, batch_size=batch_size,
    )  # fmt: skip
    files = input_files(run)
    folder = output or Path(f"{run.resolve().stem}.judged")
    if folder.is_file() or (folder / "run.json").exists():
        raise InputError(f"{folder} is a file or a run. Give --output a folder of its own.")
    engine = backend_for(chosen, Sampling(temperature=temperature or 0.0, max_tokens=max_tokens))
    engine.check()
    graded = list(regrade(r for file in files for r in islice(read_responses(file, Choices()), limit)))
    rows = opinions(graded, Responder(engine, folder))
    if engine.rank:
        return
    write_rows(folder / "opinions.jsonl", rows, COLUMNS)
    differing = [row for row in rows if row["disagrees"]]
    if differing:
        print_table(
            ["row", "ours", "judge", "answer", "our reason"],
            (
                [
                    row["id"],
                    f"{row['score']:.2f}",
                    f"{row['judge_score']:.2f}",
                    str(row["answer"])[:60],
                    row["reason"][:80],
                ]
                for row in differing[:_LISTED]
            ),
        )
    failed = sum(row["judge_finish_reason"] == "failed" for row in rows)
    silent = sum(row["judge_score"] is None for row in rows) - failed
    print(f"Of {len(rows)} responses, the judge disagrees on {len(differing)} and gave no mark on {silent}.")
    print(f"Opinions are in {folder / 'opinions.jsonl'}")
    if failed:
        raise InputError(f"{failed} requests failed. Run the same command again to retry them.")

"""Results of formula retrieval: from a fine-tune, or from lm-eval's files."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import stdev
from typing import Any

from ..formulas import metrics
from ..formulas.experiment import RESULTS, read_results
from ..formulas.metrics import METRICS, Scored
from ..runs.run import Run
from ..util.errors import InputError
from ..util.tables.reading import read_rows
from .opening import run_files, stored_runs
from .results import model_name, naming_damage, our_pipelines, samples_file

_TASKS = ("formula_nmf", "formula_mfr")
_GENERATED = "The formulas were generated here, so these scores are not comparable with the MAMUT paper's."


@dataclass
class FormulaRun:
    name: str
    source: Path
    settings: dict[str, Any]
    notes: list[str]
    seeds: list[list[Scored]]  # the same test pairs, as each seed's model scored them
    untrained: list[list[Scored]] = field(default_factory=list)

    def overall(self) -> dict[str, metrics.Metrics]:
        """The metrics of each scorer: the model, its seeds, and the baselines."""
        each = list(map(metrics.measure, self.seeds))
        scorers = {"fine-tuned" if self.untrained else "model": metrics.mean_of(each)}
        if len(each) > 1:
            scorers[f"standard deviation of {len(each)} seeds"] = {
                m: stdev(figures[m] for figures in each) for m in METRICS
            }
            scorers |= {f"seed {seed}": figures for seed, figures in enumerate(each)}
        if self.untrained:
            scorers["untrained"] = metrics.mean_of(list(map(metrics.measure, self.untrained)))
        return scorers | {
            "always no": metrics.always_no(self.seeds[0]),
            "random": metrics.at_random(self.seeds[0]),
        }

    def broken_down(
        self, split: Callable[[Sequence[Scored]], dict[str, list[Scored]]]
    ) -> Iterator[list[Any]]:
        """For each group: its name, size and metrics, the deviation of its AP, and the baselines' AP."""
        seeds = list(map(split, self.seeds))
        for name, pairs in seeds[0].items():
            each = [metrics.measure(groups[name]) for groups in seeds]
            spread = stdev(figures["ap"] for figures in each) if len(each) > 1 else None
            baselines = metrics.always_no(pairs)["ap"], metrics.at_random(pairs)["ap"]
            yield [name, len(pairs), *metrics.mean_of(each).values(), spread, *baselines]


def _scored(row: dict[str, Any], score: float) -> Scored:
    return Scored(str(row["identity"]), str(row["strategy"]), bool(row["label"]), float(score))


def _fine_tuned(path: Path) -> FormulaRun:
    results = read_results(path)
    settings, seeds = results["settings"], results["seeds"]
    if not seeds:
        raise InputError(f"The fine-tune {path.parent} is unfinished. Repeat its command to finish it.")
    cut = ", ".join(
        f"{count:,} of {results['pairs'][split]:,} in {split}" for split, count in results["cut"].items()
    )
    notes = [f"Pairs cut at {results['token_limit']} tokens: {cut}."]
    notes += [_GENERATED] if settings["data"] == "generated" else []
    if len(seeds) < settings["seeds"]:
        notes.append(f"Only {len(seeds)} of {settings['seeds']} seeds have finished.")
    trained, untrained = (
        [
            [_scored(row, score) for row, score in zip(results["test"], seed[key], strict=True)]
            for seed in seeds
        ]
        for key in ("scores", "untrained")
    )
    return FormulaRun(f"{settings['model']}, {results['name']}", path, settings, notes, trained, untrained)


def _from_lm_eval(path: Path, results: dict[str, Any], task: str) -> FormulaRun:
    samples = samples_file(path, task)
    lines = [record.fields for record in read_rows(samples, bool)]
    pairs = [_scored(line["doc"], line["ap"][-1]) for line in lines]
    sizes, config = results["n-samples"][task], results["configs"][task]
    if len(pairs) != sizes["effective"]:
        raise InputError(f"{samples} has {len(pairs)} of {sizes['effective']} pairs. Repeat the run.")
    settings = {
        key: config["metadata"][key] for key in ("formula_seed", "formula_identities", "formula_positives")
    }
    settings["data"] = config["metadata"].get("formula_data") or "generated"
    settings |= {"shots": config.get("num_fewshot") or 0, "chat_template": bool(results.get("chat_template"))}
    notes = [_GENERATED] if settings["data"] == "generated" else []
    if sizes["effective"] < sizes["original"]:
        notes.append("This run is partial: it covers only some pairs of its task.")
    return FormulaRun(f"{model_name(results)}, {task}", path, settings, notes, [pairs])


def _load_file(path: Path) -> tuple[list[Run], list[FormulaRun]]:
    if path.name == RESULTS:
        return [], [_fine_tuned(path)]
    if not path.match("results_*.json") or b'"formula_positives"' not in (content := path.read_bytes()):
        return stored_runs(path), []
    configs = (results := json.loads(content))["configs"]
    retrieval = [_from_lm_eval(path, results, task) for task in _TASKS if task in configs]
    solving = any(map(our_pipelines, configs.values()))
    return stored_runs(path) if solving or not retrieval else [], retrieval


def open_all(path: Path) -> tuple[list[Run], list[FormulaRun]]:
    """The runs of problem solving and those of formula retrieval, in a folder or a file."""
    files = [*run_files(path), *sorted(path.rglob(RESULTS))] if path.is_dir() else [path]
    if not files or not path.exists():
        return stored_runs(path), []  # which says what is missing
    runs, formula_runs = [], []
    for file in files:
        with naming_damage(file):
            solving, retrieval = _load_file(file)
        runs += solving
        formula_runs += retrieval
    return runs, formula_runs

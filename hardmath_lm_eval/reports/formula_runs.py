"""Results of formula retrieval as tables: from a fine-tune, or from lm-eval's files."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from statistics import stdev
from typing import Any

from ..errors import InputError
from ..formulas import metrics
from ..formulas.experiment import RESULTS, read_results
from ..formulas.metrics import METRICS, Scored
from .reading import read_rows
from .runs import Run, load_runs, run_files
from .tables import Cell, Table, without_empty_columns

_HEADERS = ("accuracy", "precision", "recall", "F1", "P@1", "P@5", "P@10", "AP", "nDCG")
_TASKS = ("formula_nmf", "formula_mfr")
_GENERATED = "The formulas were generated here, so these scores are not comparable with the MAMUT paper's."


@dataclass
class FormulaRun:
    model: str
    source: Path
    settings: dict[str, Any]
    notes: list[str]
    seeds: list[list[Scored]]  # the same test pairs, as each seed's model scored them
    untrained: list[list[Scored]] = field(default_factory=list)

    def _overall(self) -> Table:
        def cells(name: str, found: metrics.Metrics) -> list[Cell]:
            return [name, *(found[metric] for metric in METRICS)]

        each, pairs = list(map(metrics.measure, self.seeds)), self.seeds[0]
        rows = [cells("fine-tuned" if self.untrained else "model", metrics.mean_of(each))]
        if len(each) > 1:
            spread = {metric: stdev(found[metric] for found in each) for metric in METRICS}
            rows.append(cells(f"standard deviation of {len(each)} seeds", spread))
            rows += [cells(f"seed {seed}", found) for seed, found in enumerate(each)]
        if self.untrained:
            rows.append(cells("untrained", metrics.mean_of(list(map(metrics.measure, self.untrained)))))
        rows += [cells("always no", metrics.always_no(pairs)), cells("random", metrics.at_random(pairs))]
        note = (
            f"In percent, on {len(pairs):,} pairs of {len(metrics.by_identity(pairs))} identities; "
            f"{sum(pair.label for pair in pairs):,} are true."
        )
        return Table("Formula retrieval", ["scorer", *_HEADERS], rows, note)

    def _broken_down(self, by: str, seeds: Sequence[dict[str, list[Scored]]], note: str = "") -> Table:
        rows: list[list[Cell]] = []
        for name, pairs in seeds[0].items():
            each = [metrics.measure(groups[name]) for groups in seeds]
            spread = stdev(found["ap"] for found in each) if len(each) > 1 else None
            baselines = metrics.always_no(pairs)["ap"], metrics.at_random(pairs)["ap"]
            rows.append([name, len(pairs), *metrics.mean_of(each).values(), spread, *baselines])
        headers = [by, "pairs", *_HEADERS, "AP's deviation", "always-no AP", "random AP"]
        return without_empty_columns(Table(f"By {by}", headers, rows, note))

    @cached_property
    def tables(self) -> list[Table]:
        note = "A row holds one strategy's false formulas and the true ones of the same identities."
        found = [
            self._overall(),
            self._broken_down("strategy", list(map(metrics.by_strategy, self.seeds)), note),
            self._broken_down("identity", list(map(metrics.by_identity, self.seeds))),
        ]
        return [table for table in found if table.rows]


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
    notes += [_GENERATED] * (settings["data"] == "generated")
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
    samples = path.with_name(f"samples_{task}_{path.stem.rpartition('_')[2]}.jsonl")
    if not samples.exists():
        raise InputError(f"{samples} is missing. Run lm_eval with --log_samples.")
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
    notes = [_GENERATED] * (settings["data"] == "generated")
    if sizes["effective"] < sizes["original"]:
        notes.append("This run is partial: it covers only some pairs of its task.")
    model = results.get("model_name") or results["config"]["model"]
    return FormulaRun(f"{model}, {task}", path, settings, notes, [pairs])


def _load_file(path: Path) -> tuple[list[Run], list[FormulaRun]]:
    if path.name == RESULTS:
        return [], [_fine_tuned(path)]
    if not path.match("results_*.json") or b'"formula_positives"' not in (content := path.read_bytes()):
        return load_runs(path), []
    configs = (results := json.loads(content))["configs"]
    retrieval = [_from_lm_eval(path, results, task) for task in _TASKS if task in configs]
    solving = any("benchmark" in (config.get("dataset_kwargs") or {}) for config in configs.values())
    return load_runs(path) if solving or not retrieval else [], retrieval


def load_all(path: Path) -> tuple[list[Run], list[FormulaRun]]:
    """The runs of problem solving and those of formula retrieval, in a folder or a file."""
    files = [*run_files(path), *sorted(path.rglob(RESULTS))] if path.is_dir() else [path] * path.exists()
    if not files:
        return load_runs(path), []  # which says what is missing
    runs, formula_runs = [], []
    for file in files:
        try:
            solving, retrieval = _load_file(file)
        except InputError:
            raise
        except (ValueError, LookupError, TypeError, AttributeError):
            raise InputError(
                f"The run {file} is damaged. Repeat its command, or restore its files."
            ) from None
        runs += solving
        formula_runs += retrieval
    return runs, formula_runs

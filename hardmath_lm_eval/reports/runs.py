"""Runs as graded responses: from lm-eval's files, ours, or a file of verdicts or responses."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import Any

from ..benchmarks import catalogue
from ..benchmarks.sources import text_digest
from ..errors import InputError
from ..families import read_question
from ..parallel import usable_cores
from . import regrade
from .reading import read_rows
from .responses import Choices, read_responses

_RESULTS_FILE = re.compile(r".*_(\d{4}-\d\d-\d\dT[\d.-]+)\.json")
_SEARCH_FILE = "search.json"
# Only what is named here is copied from a run's settings, so that no key or address travels on.
_MODEL_ARGUMENTS = (
    "dtype",
    "quantization",
    "max_model_len",
    "max_length",
    "enable_thinking",
    "reasoning_effort",
)
_GENERATION = ("max_gen_toks", "temperature", "top_p", "top_k")
_FRESH = ("seed", "size", "level", "words")


@dataclass(frozen=True, slots=True)
class Graded:
    """One response with its verdict."""

    set: str  # a name in the catalogue's SETS, or the user's own
    task: str
    id: str
    key: str  # the same for the same problem in any run
    problem: str
    truth: str
    response: str
    score: float
    status: str
    answer: str | None
    reason: str
    parts: Mapping[str, float]
    about: Mapping[str, Any]  # family, subject, problem_id and original_split, where known
    cut_off: bool | None


@dataclass
class Run:
    model: str
    source: Path
    responses: list[Graded]
    settings: dict[str, Any] = field(default_factory=dict)
    task_versions: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    search: dict[str, Any] | None = None  # then the responses are those that confirmed its findings
    secrets: list[str] = field(default_factory=list, repr=False)  # found in its settings

    def sets(self) -> dict[str, list[Graded]]:
        found = grouped(self.responses, "set")
        return {name: found[name] for name in (*catalogue.SETS, *found) if name in found}


def grouped(responses: Iterable[Graded], by: str) -> dict[Any, list[Graded]]:
    """By a field, or by an entry of `about`. Responses without that entry are left out."""
    groups = defaultdict(list)
    for response in responses:
        if (value := getattr(response, by) if by in Graded.__slots__ else response.about.get(by)) is not None:
            groups[value].append(response)
    return dict(groups)


def problem_scores(responses: Iterable[Graded], by: str = "key") -> dict[Any, float]:
    return {key: fmean(one.score for one in samples) for key, samples in grouped(responses, by).items()}


def graded(
    task: str, row: Mapping[str, Any], verdict: Mapping[str, Any], response: str, ended: Any
) -> Graded:
    row_id, problem = str(row["id"]), row["problem"]
    # What a search picked is no fair sample of the set that it came from.
    known = None if task.startswith(catalogue.FOUND) else catalogue.set_of(row_id)
    if not 0 <= (score := float(verdict["score"])) <= 1:
        raise ValueError(f"{row_id} has the score {score}")
    if verdict["status"] not in {0.0: ("wrong", "no_answer"), 1.0: ("right",)}.get(score, ("partial",)):
        raise ValueError(f"{row_id} has the status {verdict['status']!r} beside the score {score}")
    return Graded(
        known or task,
        task,
        row_id,
        row_id if known or not problem else text_digest(problem),
        problem,
        str(row["answer"]),
        response,
        score,
        verdict["status"],
        None if verdict["status"] == "no_answer" else str(verdict["answer"]),
        verdict["reason"],
        {str(regime): float(part) for regime, part in verdict["parts"].items()},
        {name: row.get(name) for name in ("family", "subject", "problem_id", "original_split")},
        None if ended is None else ended == "length",
    )


def _damaged(path: Path, cause: object) -> InputError:
    return InputError(f"The run {path} is damaged: {cause}. Repeat its command, or restore its files.")


def _logged(task: str, samples: Path) -> Iterator[Graded]:
    for record in read_rows(samples, bool):
        line = record.fields
        row = line["doc"] | {"problem": line["doc"].get("question") or line["doc"]["problem"]}
        verdicts = json.loads(line["filtered_resps"][0])
        endings = line.get("generations") or [{}] * len(verdicts)
        for verdict, response, ending in zip(verdicts, line["resps"][0], endings, strict=True):
            yield graded(task, row, verdict, response or "", ending.get("finish_reason"))


def _secrets(value: Any, name: str = "") -> list[str]:
    from ..harness.settings import is_secret

    if isinstance(value, dict):
        return [
            found
            for key, inner in value.items()
            for found in _secrets(inner, name if is_secret(name) else key)
        ]
    return [str(value)] if is_secret(name) and len(str(value)) >= 8 else []


def _settings(
    results: dict[str, Any], configs: list[dict[str, Any]], arguments: dict[str, Any]
) -> dict[str, Any]:
    ours = results.get("hardmath", {}).get("settings", {})

    def across_tasks(values: Iterable[Any]) -> Any:
        distinct = list(dict.fromkeys(value for value in values if value is not None))
        return distinct[0] if len(distinct) == 1 else ", ".join(sorted(map(str, distinct))) or None

    def prompt(config: dict[str, Any]) -> str:
        text = ours.get("template") or str(config.get("doc_to_text"))
        return (
            "standard"
            if text.startswith("def prompt(")
            else f"custom {hashlib.sha256(text.encode()).hexdigest()[:8]}"
        )

    fresh = [config["metadata"] for config in configs if config["dataset_kwargs"].get("subset") == "fresh"]
    found = {
        "backend": results["config"].get("model"),
        "revision": results["config"].get("model_sha") or arguments.get("revision"),
        "prompt": across_tasks(map(prompt, configs)),
        "chat_template": ours.get("chat", bool(results.get("chat_template"))),
        "system_prompt": results.get("system_instruction"),
        "shots": across_tasks(config.get("num_fewshot") or 0 for config in configs),
        "samples": across_tasks(config.get("repeats", 1) for config in configs),
        **{
            name: across_tasks(config["generation_kwargs"].get(name) for config in configs)
            for name in _GENERATION
        },
        "continue": ours.get("continue") or None,
        "seed": results["config"].get("random_seed"),
        "limit": results["config"].get("limit"),
        "quantize": ours.get("quantize"),
        **{name: (arguments | ours.get("arguments", {})).get(name) for name in _MODEL_ARGUMENTS},
        **{
            f"fresh_{name}": across_tasks(m.get(f"fresh_{name}", m.get(name)) for m in fresh)
            for name in _FRESH
        },
        "lm_eval_version": results.get("lm_eval_version"),
    }
    return {name: value for name, value in found.items() if value is not None}


def _from_results(path: Path, stamp: str) -> Run:
    results = json.loads(path.read_bytes())
    configs = {
        name: config
        for name, config in results["configs"].items()
        if "benchmark" in (config.get("dataset_kwargs") or {})
    }
    if not configs:
        raise InputError(
            f"{path} has none of our tasks. Pass it through `hardmath grade`, and give that file."
        )
    responses = []
    for task in configs:
        samples = path.with_name(f"samples_{task}_{stamp}.jsonl")
        if not samples.exists():
            raise _damaged(path, f"{samples.name} is missing (lm_eval writes it only with --log_samples)")
        try:
            logged = list(_logged(task, samples))
        except InputError as error:
            raise _damaged(path, str(error).rstrip(".").removesuffix(". Mend or remove it")) from None
        found, expected = len({one.id for one in logged}), results["n-samples"][task]["effective"]
        if found != expected:
            raise _damaged(path, f"{samples.name} has {found} of {expected} problems")
        if abs(fmean(one.score == 1 for one in logged) - results["results"][task]["acc,none"]) > 1e-9:
            raise _damaged(path, f"{samples.name} does not give the accuracy in the results")
        responses += logged
    arguments = results["config"].get("model_args") or {}
    if isinstance(arguments, str):
        arguments = dict(pair.partition("=")[::2] for pair in arguments.split(","))
    run = Run(
        str(results.get("model_name") or results["config"]["model"]),
        path,
        responses,
        _settings(results, list(configs.values()), arguments),
        {task: str(results["versions"][task]) for task in configs},
        secrets=_secrets(arguments),
    )
    if any(
        results["n-samples"][task]["effective"] < results["n-samples"][task]["original"] for task in configs
    ):
        run.notes.append("This run is partial: it covers only some problems of its tasks.")
    if others := sorted(results["configs"].keys() - configs.keys()):
        run.notes.append(f"Tasks of other packages are left out: {', '.join(others)}.")
    return run


def _verdict_rows(path: Path) -> Iterator[dict[str, Any]]:
    """The rows of `hardmath grade`, which is run first on a file of bare responses."""
    records = read_rows(path, lambda cells: "status" in cells)
    first = next(records, None)
    if not first or not first.fields.keys() >= {"status", "reason", "format_version"}:
        yield from regrade.regrade(read_responses(path, Choices()), usable_cores())
        return
    for record in chain([first], records):
        row = record.fields
        if float(row["format_version"]) > regrade.FORMAT_VERSION:
            raise InputError(f"{path} was written by a later release. Upgrade hardmath-lm-eval.")
        yield row | {name: json.loads(row[name]) for name in ("parts", "other") if isinstance(row[name], str)}


def _from_file(path: Path) -> list[Run]:
    """One run for each value of the file's model column, if it has one."""
    runs: dict[str, Run] = {}
    left_out: dict[str, int] = defaultdict(int)
    for row in _verdict_rows(path):
        other, family = row["other"], row["family"] or None
        model = str(other.get("model") or path.stem.removesuffix(".graded"))
        run = runs.setdefault(model, Run(model, path, []))
        if row["status"] in ("bad_gold", "ill_posed"):
            left_out[model] += 1
            continue
        truth = read_question(row["problem"]).answer() if family else row["gold"]
        described = other | {
            "id": row["id"] or row["place"],
            "problem": row["problem"],
            "answer": truth,
            "family": family,
        }
        task = str(row["task"] or other.get("task") or "responses")
        run.responses.append(graded(task, described, row, row["response"], other.get("finish_reason")))
    for model, count in left_out.items():
        runs[model].notes.append(f"{count} responses are left out, since their gold or question is at fault.")
    if not all(run.responses for run in runs.values()):
        raise InputError(f"{path} has no response that can be scored. Check its golds.")
    return list(runs.values())


def _from_search(path: Path) -> Run:
    search = json.loads(path.read_bytes())
    if search["format_version"] != 1:
        raise InputError(f"{path} was written by a later release. Upgrade hardmath-lm-eval.")
    settings, responses = search["settings"], []
    for row in search["confirmation"]:
        described = row | {"answer": row["truth"], "subject": row["kind"]}
        responses.append(
            graded(
                catalogue.FOUND + settings["space"]["name"],
                described,
                row,
                row["response"],
                row["finish_reason"],
            )
        )
    shown = {
        name: settings[name] for name in ("backend", "revision", "method", "budget", "seed", "max_tokens")
    }
    run = Run(
        settings["model"], path, responses, {k: v for k, v in shown.items() if v is not None}, search=search
    )
    run.notes += search["notes"]
    if cut := sum(bool(one.cut_off) for one in responses):
        run.notes.append(
            f"{cut} of the {len(responses)} confirming responses were cut off. Raise --max-tokens."
        )
    return run


def run_files(path: Path) -> list[Path]:
    """The file that stands for each run in a folder."""
    marked = [marker.parent for marker in path.rglob("run.json")]
    found = sorted([*path.rglob("results_*.json"), *path.rglob(_SEARCH_FILE)])
    files = [file for file in found if not file.parent.name.startswith(".writing-")]
    if unfinished := [folder for folder in marked if not any(file.parent == folder for file in files)]:
        raise InputError(f"The run {unfinished[0]} is unfinished. Repeat its command to finish it.")
    return files


def load_runs(path: Path) -> list[Run]:
    """Every run in a folder, or in a file."""
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if path.is_dir():
        if not (files := run_files(path)):
            raise InputError(f"{path} has no results_*.json, so it holds no finished run.")
        return [run for file in files for run in load_runs(file)]
    try:
        if path.name == _SEARCH_FILE:
            return [_from_search(path)]
        stamp = _RESULTS_FILE.fullmatch(path.name)
        return [_from_results(path, stamp[1])] if stamp else _from_file(path)
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise _damaged(path, f"it is cut off or edited ({type(error).__name__}: {str(error)[:80]})") from None


def load_run(path: Path) -> Run:
    runs = load_runs(path)
    if len(runs) > 1:
        sources = list(dict.fromkeys(str(run.source) for run in runs))
        advice = (
            f"Name one results file, as {sources[-1]}" if len(sources) > 1 else "Give each model its own file"
        )
        raise InputError(f"{path} holds {len(runs)} runs. {advice}.")
    return runs[0]

"""A run as lm-eval's results file and logs, which its tools can read. They are written last."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any, NamedTuple

from lm_eval.api.metrics import mean
from lm_eval.config.group import AggMetricConfig
from lm_eval.evaluator_utils import _process_results
from lm_eval.loggers.evaluation_tracker import GeneralConfigTracker
from lm_eval.utils import handle_non_serializable, hash_string, sanitize_list

from ..models.backends.base import Backend
from ..runs.attempts import Attempt
from ..runs.logged import logged_verdicts
from ..runs.scores import vote_metrics
from ..util.errors import InputError
from ..util.spool import Spool
from .evaluator import TaskUnavailable
from .requests import Job, Loaded, is_graded_by_us


class Sample(NamedTuple):
    """One response to a problem. It has no attempt in a task that lm-eval's filters grade."""

    attempt: Attempt | None
    ending: Mapping[str, Any]  # Its finish reason and token counts.
    text: Callable[[], str]


Samples = Callable[[int], Sequence[Sample]]  # Those of a task's problem, read when they are wanted.


def experiment(name: str, backend: Backend) -> Any:
    """lm-eval's record of the model and the prompt's frame. Its clock starts now."""
    tracker = GeneralConfigTracker()
    tracker.log_experiment_args(
        backend.lm_eval_name, {"model": name}, backend.options.system, backend.chat_template, backend.chat
    )
    return tracker


def _filtered(task: Any, samples: Samples) -> Iterator[tuple[Any, str, Any, int]]:
    """Each problem's instance under each pipeline, with what that made of its samples."""
    if is_graded_by_us(task):
        for problem, instance in enumerate(task.instances):
            attempts = [sample.attempt for sample in samples(problem) if sample.attempt]
            yield instance, task.config.filter_list[0]["name"], logged_verdicts(attempts), problem
        return
    for problem, instance in enumerate(task.instances):
        instance.resps = [sample.text() for sample in samples(problem)]
    task.apply_filters()
    for pipeline in task.instances[0].filtered_resps:
        for problem, instance in enumerate(task.instances):
            yield instance, pipeline, instance.filtered_resps[pipeline], problem


class _Log:
    """A task's metrics for each problem, and the lines of its log, which wait on disk without their texts."""

    def __init__(self, task: Any, samples: Samples) -> None:
        self.values: dict[tuple[str, str], list[Any]] = defaultdict(list)
        self.digest, self._samples = hashlib.sha256(), samples
        self._lines: Spool[tuple[int, str]] = Spool()
        for number, (instance, pipeline, filtered, problem) in enumerate(_filtered(task, samples)):
            target, metrics = (
                str(task.doc_to_target(instance.doc)),
                task.process_results(instance.doc, [filtered]),
            )
            for metric, value in metrics.items():
                self.values[metric, pipeline].append(value)
            doc_text = json.dumps(instance.doc, indent=2, default=handle_non_serializable, ensure_ascii=False)
            hashes = {
                "doc_hash": hash_string(doc_text),
                "prompt_hash": hash_string(instance.args[0]),
                "target_hash": hash_string(target),
            }
            line = {
                "doc_id": instance.doc_id,
                "doc": instance.doc,
                "target": target,
                "arguments": {"gen_args_0": {f"arg_{k}": value for k, value in enumerate(instance.args)}},
                "resps": None,
                "filtered_resps": sanitize_list([filtered]),
                "filter": pipeline,
                "metrics": list(metrics),
            }
            self.digest.update("".join(hashes.values()).encode())
            self._lines[number] = problem, _json(line | hashes | metrics)

    def __iter__(self) -> Iterator[str]:
        for problem, line in self._lines:
            samples = self._samples(problem)
            responses = {
                "resps": [[sample.text() for sample in samples]],
                "generations": [sample.ending for sample in samples],
            }
            yield _json(json.loads(line) | responses) + "\n"


def _json(value: Any, indent: int | None = None) -> str:
    return json.dumps(value, indent=indent, default=handle_non_serializable, ensure_ascii=False)


def declare_metrics(loaded: Loaded, job: Job) -> None:
    votes = vote_metrics(job.samples)
    for task in loaded.tasks.values():
        for name in votes:
            task.aggregation()[name], task.higher_is_better()[name] = mean, True
    for group in loaded.groups.values():
        declared = group.aggregate_metric_list or ()
        wanted = [config for config in declared if job.math_verify or config.metric != "math_verify"]
        group.aggregate_metric_list = [*wanted, *map(AggMetricConfig, votes)]


def tasks_in(results: Mapping[str, Any], name: str) -> list[str]:
    """Those of a group, which may hold groups. A task has itself."""
    members = results["group_subtasks"].get(name)
    return [task for member in members for task in tasks_in(results, member)] if members else [name]


def _add_endings(results: dict[str, Any], endings: Mapping[str, Counter[str]]) -> None:
    """lm-eval drops how each response ended. Put the shares that were cut off or failed among the metrics."""
    for name, scores in results["results"].items():
        if reasons := sum((endings[task] for task in tasks_in(results, name) if task in endings), Counter()):
            for metric, reason in (("cut_off", "length"), ("failed", "failed")):
                scores[f"{metric},none"] = reasons[reason] / reasons.total()
                results["higher_is_better"].setdefault(name, {})[metric] = False


def export(
    loaded: Loaded,
    samples: Mapping[str, Samples],
    endings: Mapping[str, Counter[str]],
    tracker: Any,
    description: Mapping[str, Any],
) -> tuple[dict[str, Any], dict[str, Iterable[str]]]:
    """What the results file holds, and the lines of each file. The results file comes last."""
    try:
        logs = {name: _Log(task, samples[name]) for name, task in loaded.tasks.items()}
    except TaskUnavailable as error:  # It would end the process.
        raise InputError(str(error.__cause__ or error)) from None
    scored = {
        name: {"task": loaded.tasks[name], "raw_metrics": log.values, "logged_samples": []}
        for name, log in logs.items()
    }
    results: dict[str, Any] = _process_results(scored, dict(loaded.groups))._to_eval_results(samples=None)
    _add_endings(results, endings)
    tracker.log_end_time()
    results |= asdict(tracker) | dict(description)
    results["task_hashes"] = {task: log.digest.hexdigest() for task, log in logs.items()}
    stamp = datetime.now().isoformat().replace(":", "-")
    files: dict[str, Iterable[str]] = {f"samples_{task}_{stamp}.jsonl": log for task, log in logs.items()}
    return results, files | {f"results_{stamp}.json": [_json(results, indent=2)]}

"""A run as lm-eval's results file and logs, which its tools can read. They are written last."""

import json
from collections import defaultdict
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
from .evaluator import TaskUnavailable
from .requests import Job, Loaded, is_graded_by_us


class Sample(NamedTuple):
    """One response to a problem. It has no attempt in a task that lm-eval's filters grade."""

    attempt: Attempt | None
    ending: Mapping[str, Any]  # Its finish reason and token counts.
    text: Callable[[], str]


Samples = Mapping[str, Sequence[Sequence[Sample]]]  # By task, and then by problem.


def experiment(name: str, backend: Backend) -> Any:
    """lm-eval's record of the model and the prompt's frame. Its clock starts now."""
    tracker = GeneralConfigTracker()
    tracker.log_experiment_args(
        backend.lm_eval_name, {"model": name}, backend.options.system, backend.chat_template, backend.chat
    )
    return tracker


def _filter(task: Any, problems: Sequence[Sequence[Sample]]) -> None:
    is_ours = is_graded_by_us(task)
    for instance, samples in zip(task.instances, problems, strict=True):
        if is_ours:
            attempts = [sample.attempt for sample in samples if sample.attempt]
            instance.filtered_resps[task.config.filter_list[0]["name"]] = logged_verdicts(attempts)
        else:
            instance.resps = [sample.text() for sample in samples]
    if not is_ours:
        task.apply_filters()


def _scored(task: Any) -> dict[str, Any]:
    """A task's metrics for each problem, and the lines of its log without their texts."""
    values, lines = defaultdict(list), []
    for pipeline in task.instances[0].filtered_resps:
        for instance in task.instances:
            filtered, target = [instance.filtered_resps[pipeline]], str(task.doc_to_target(instance.doc))
            metrics = task.process_results(instance.doc, filtered)
            for metric, value in metrics.items():
                values[metric, pipeline].append(value)
            doc_text = json.dumps(instance.doc, indent=2, default=handle_non_serializable, ensure_ascii=False)
            line = {
                "doc_id": instance.doc_id,
                "doc": instance.doc,
                "target": target,
                "arguments": {"gen_args_0": {f"arg_{k}": value for k, value in enumerate(instance.args)}},
                "resps": None,
                "filtered_resps": sanitize_list(filtered),
                "filter": pipeline,
                "metrics": list(metrics),
                "doc_hash": hash_string(doc_text),
                "prompt_hash": hash_string(instance.args[0]),
                "target_hash": hash_string(target),
            }
            lines.append(line | metrics)
    return {"task": task, "raw_metrics": values, "logged_samples": lines}


def _declare_metrics(loaded: Loaded, job: Job) -> None:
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


def _add_endings(results: dict[str, Any], samples: Samples) -> None:
    """lm-eval drops how each response ended. Put the shares that were cut off or failed among the metrics."""
    for name, scores in results["results"].items():
        problems = [problem for task in tasks_in(results, name) for problem in samples.get(task, ())]
        if reasons := [sample.ending["finish_reason"] for problem in problems for sample in problem]:
            for metric, reason in (("cut_off", "length"), ("failed", "failed")):
                scores[f"{metric},none"] = reasons.count(reason) / len(reasons)
                results["higher_is_better"].setdefault(name, {})[metric] = False


def _log(lines: Iterable[dict[str, Any]], problems: Sequence[Sequence[Sample]]) -> Iterator[str]:
    for line in lines:
        samples = problems[line["doc_id"]]
        responses = {
            "resps": [[sample.text() for sample in samples]],
            "generations": [sample.ending for sample in samples],
        }
        yield json.dumps(line | responses, default=handle_non_serializable, ensure_ascii=False) + "\n"


def export(
    loaded: Loaded, job: Job, samples: Samples, tracker: Any, description: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Iterable[str]]]:
    """What the results file holds, and the lines of each file. The results file comes last."""
    _declare_metrics(loaded, job)
    try:
        for name, task in loaded.tasks.items():
            _filter(task, samples[name])
        scored = {name: _scored(task) for name, task in loaded.tasks.items()}
    except TaskUnavailable as error:  # It would end the process.
        raise InputError(str(error.__cause__ or error)) from None
    logs = {name: task["logged_samples"] for name, task in scored.items()}
    results: dict[str, Any] = _process_results(scored, dict(loaded.groups))._to_eval_results(samples=None)
    _add_endings(results, samples)
    tracker.log_end_time()
    results |= asdict(tracker) | dict(description)
    results["task_hashes"] = {
        task: hash_string(
            "".join(line["doc_hash"] + line["prompt_hash"] + line["target_hash"] for line in log)
        )
        for task, log in logs.items()
    }
    stamp = datetime.now().isoformat().replace(":", "-")
    files: dict[str, Iterable[str]] = {
        f"samples_{task}_{stamp}.jsonl": _log(log, samples[task]) for task, log in logs.items()
    }
    text = json.dumps(results, indent=2, default=handle_non_serializable, ensure_ascii=False)
    return results, files | {f"results_{stamp}.json": [text]}

"""A run's tasks that have the same settings, and their prompts."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from ..benchmarks.cache import Row
from ..harness.requests import Job, Loaded, is_graded_by_us
from ..models.backends.base import Backend
from ..runs.shards import Shard
from .responder import Ask


class Part(NamedTuple):
    """Its tasks' requests go out together, so that batches span them. A run's parts have one model."""

    job: Job
    backend: Backend


class Slot(NamedTuple):
    """Where a response belongs. `row` is None in a task with filters of its own, which lm-eval applies."""

    task: str
    problem: int
    sample: int
    row: Row | None


class Slots:
    """By task, then by problem, then by sample. Each is made when it is wanted."""

    def __init__(self, loaded: Loaded, samples: int) -> None:
        self.loaded, self.samples = loaded, samples
        self._tasks = [(name, task.instances, is_graded_by_us(task)) for name, task in loaded.tasks.items()]
        self._starts = [0, *accumulate(len(instances) * samples for _, instances, _ in self._tasks)]
        self.of_task = {
            name: range(*self._starts[number : number + 2]) for number, name in enumerate(loaded.tasks)
        }

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, place: int) -> Slot:
        number = bisect_right(self._starts, place) - 1
        name, instances, is_ours = self._tasks[number]
        problem, sample = divmod(place - self._starts[number], self.samples)
        return Slot(name, problem, sample, instances[problem].doc if is_ours else None)

    def of_problem(self, task: str, problem: int) -> Sequence[int]:
        return self.of_task[task][problem * self.samples :][: self.samples]

    def of_shard(self, shard: Shard | None) -> Callable[[int], bool]:
        return lambda place: not shard or shard.holds(*self[place][:3])

    def asks(self) -> Iterator[Ask]:
        for name, instances, _ in self._tasks:
            for instance in instances:
                prompt, options = instance.args
                until = options.get("until") or ()
                stop = (until,) if isinstance(until, str) else tuple(until)
                for sample in range(self.samples):
                    yield Ask(prompt, sample, stop, str(instance.doc.get("id", name)))

"""Our responder as lm-eval's model, and the log that it leaves. Neither holds the responses' texts."""

import json
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

from lm_eval.api.model import LM
from lm_eval.utils import handle_non_serializable, sanitize_list

from ..harness.tasks import Graded
from ..models.backends.base import Messages
from ..runs.folder import INTERIM
from ..util.errors import InputError
from ..util.files import printable
from .live_grading import LiveGrading, Slot
from .progress import Progress
from .responder import Ask, Replies, Responder


class Model(LM):  # type: ignore[misc]
    """lm-eval hands over every task's requests in one call, so batches span tasks."""

    replies: Replies

    def __init__(
        self,
        responder: Responder,
        ours: Collection[str],
        without: Sequence[str],
        allow_failures: bool,
        workers: int | None = None,
    ) -> None:
        """`ours` are the tasks whose only filter is our own, and `without` the extra figures to leave out."""
        super().__init__()
        self.responder, self.ours, self.without, self.allow_failures = (
            responder,
            ours,
            without,
            allow_failures,
        )
        self.workers = workers
        self.places: dict[tuple[str, int], list[int]] = {}

    @property
    def tokenizer_name(self) -> str:
        return self.responder.options.model

    def apply_chat_template(self, chat_history: Messages, add_generation_prompt: bool = True) -> str:
        return self.responder.backend.render(chat_history)

    def generate_until(self, requests: Sequence[Any]) -> list[str]:
        repeats: Counter[int] = Counter()
        asks, slots = [], []
        for place, request in enumerate(requests):  # a repeat is the same object again
            (prompt, options), task, sample = request.args, request.task_name, repeats[id(request)]
            until = options.get("until") or ()
            stop = (until,) if isinstance(until, str) else tuple(until)
            asks.append(Ask(prompt, sample, stop, str(request.doc.get("id", task))))
            slots.append(Slot(task, request.doc if task in self.ours else None, sample))
            self.places.setdefault((task, request.doc_id), []).append(place)
            repeats[id(request)] += 1
        self.replies = replies = Replies(self.responder, asks)
        if self.responder.backend.rank:
            replies.wait(Progress(len(asks), shown=False))
            raise SystemExit(0)  # the first process grades and writes
        interim = Path(self.responder.folder, INTERIM) if replies.are_pending() else None
        with (
            Progress(len(asks)) as progress,
            LiveGrading(slots, replies.__getitem__, self.without, progress, interim, self.workers) as grading,
        ):
            for place in replies.arrivals(progress):
                grading.put(place)
        if not self.allow_failures:
            replies.require_all("To finish without them, and count them as wrong, add --allow-failures.")
        return [
            self._graded(grading.verdicts[place]) if slot.row is not None else self._text(place)
            for place, slot in enumerate(slots)
        ]

    @staticmethod
    def _graded(verdict: dict[str, Any]) -> Graded:
        stand_in = Graded()
        stand_in.verdict = verdict
        return stand_in

    def _text(self, place: int) -> str:
        completion = self.replies[place]
        return "" if completion.finish_reason == "failed" else printable(completion.text)

    def loglikelihood(self, requests: Sequence[Any]) -> None:
        raise InputError("hardmath run takes tasks that generate text. Run this one with lm_eval.")

    loglikelihood_rolling = loglikelihood

    def endings(self, task: str, doc_id: int) -> list[dict[str, Any]]:
        return [self.replies.endings[place] for place in self.places[task, doc_id]]

    def log_lines(self, task: str, samples: Sequence[dict[str, Any]]) -> Iterator[str]:
        """As lm-eval writes them, with the texts from the journal and how each response ended."""
        for sample in samples:
            line = sample | {
                "target": str(sample["target"]),
                "arguments": {
                    f"gen_args_{k}": {f"arg_{j}": value for j, value in enumerate(arguments)}
                    for k, arguments in enumerate(sample["arguments"])
                },
                "resps": [list(map(self._text, self.places[task, sample["doc_id"]]))],
                "filtered_resps": sanitize_list(sample["filtered_resps"]),
                "generations": self.endings(task, sample["doc_id"]),
            }
            yield printable(json.dumps(line, default=handle_non_serializable, ensure_ascii=False)) + "\n"

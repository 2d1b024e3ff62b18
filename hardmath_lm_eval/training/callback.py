"""Scores during training, through transformers' Trainer and those built on it."""

import hashlib
import warnings
from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import chain, count
from pathlib import Path
from typing import Any

from transformers import TrainerCallback

from ..evaluation.evaluate import Tasks, job_and_options, loaded_backend, run_in
from ..models.backends.in_memory import in_eval_mode
from ..runs.folder import MARKER
from ..runs.run import Run
from ..runs.scores import measure
from ..util.errors import InputError
from ..util.log import logger

_STATE = "hardmath_lm_eval"
_LOGGED = ("score", "acc", "no_answer", "undecided", "cut_off")


def _logs(run: Run) -> dict[str, float]:
    """The Trainer's loggers file what starts with eval_ apart from the training's own figures."""
    return {
        f"eval_{task}_{metric}": measure(attempts, metric).value
        for task, attempts in run.tasks.items()
        for metric in _LOGGED
    }


class EvaluationCallback(TrainerCallback):  # type: ignore[misc]
    """Evaluates before the first step, every so many steps, and after the last.

    Add it with `trainer.add_callback(EvaluationCallback(trainer, tasks, every=100))`. `settings` are those of
    `evaluate`. Each run is saved as step-N in `output`, by default output_dir/evaluations. Where that holds
    the steps of another training or callback, they go to the next free folder beside it, as evaluations-2.
    """

    def __init__(
        self, trainer: Any, tasks: Tasks, every: int = 500, output: str | Path | None = None, **settings: Any
    ) -> None:
        if type(every) is not int or every < 1:
            raise InputError(f"`every` must be a number of steps, at least 1, not {every!r}.")
        self.trainer, self.every = trainer, every
        self.output = Path(output or Path(trainer.args.output_dir, "evaluations")).expanduser()
        self.tokenizer = settings.pop("tokenizer", None) or trainer.processing_class
        self.job, self.given = job_and_options(tasks, settings)
        self.folder, self._last_step = self.output, 0

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        from accelerate.utils import broadcast_object_list

        self._backend()  # A resumed training too should fail now, not hours later.
        # The Trainer saves this with each checkpoint, so a resumed training finds its own folder again.
        folders = state.stateful_callbacks.setdefault(_STATE, {})
        chosen = self._choose_folder(folders, state.global_step) if state.is_world_process_zero else None
        (folders[self._identity()],) = broadcast_object_list([chosen])
        self.folder = Path(folders[self._identity()])
        if state.global_step == 0:
            self._evaluate(state, control)

    def _identity(self) -> str:
        """What tells this callback from another, in this training and in its resumption."""
        peers = [
            peer for peer in self.trainer.callback_handler.callbacks if isinstance(peer, EvaluationCallback)
        ]
        asked = [repr((peer.output.absolute(), replace(peer.job, own={}), peer.given)) for peer in peers]
        place = peers.index(self)
        return hashlib.sha256(f"{asked[place]} {asked[:place].count(asked[place])}".encode()).hexdigest()[:16]

    def _free_folder(self, taken: Collection[str]) -> Path:
        numbered = (Path(f"{self.output.resolve()}-{number}") for number in count(2))
        return next(
            folder
            for folder in chain([self.output.resolve()], numbered)
            if str(folder) not in taken and not any(folder.glob("step-*"))
        )

    def _choose_folder(self, folders: Mapping[str, str], step: int) -> str:
        if self._identity() not in folders:
            folder = self._free_folder(folders.values())
            if folder != self.output.resolve():
                logger.warning("%s holds other evaluations, so these go to %s", self.output, folder)
            return str(folder)
        folder = Path(folders[self._identity()])
        steps = {
            path.parent: path.parent.name.removeprefix("step-") for path in folder.glob(f"step-*/{MARKER}")
        }
        if abandoned := [path for path, number in steps.items() if number.isdecimal() and int(number) > step]:
            (aside := self._free_folder(folders.values())).mkdir(exist_ok=True)
            for path in abandoned:
                path.rename(aside / path.name)
            logger.warning(
                "The evaluations after step %d came from earlier weights, and were moved to %s", step, aside
            )
        return str(folder)

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if state.global_step % self.every == 0 or control.should_training_stop:
            self._evaluate_or_warn(state, control)

    def on_epoch_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        """Early stopping is decided after the step has ended."""
        if control.should_training_stop and state.global_step != self._last_step:
            self._evaluate_or_warn(state, control)

    def _evaluate_or_warn(self, state: Any, control: Any) -> None:
        """A full disk or memory must not cost the training, whose checkpoint is saved after this."""
        self._last_step = state.global_step
        try:
            self._evaluate(state, control)
        except (InputError, OSError, RuntimeError) as error:
            if self.trainer.accelerator.num_processes > 1:  # the others would wait for ever
                raise
            warnings.warn(f"Step {state.global_step} was not evaluated: {error}", stacklevel=2)

    def _backend(self) -> Any:
        state = self.trainer.accelerator.state
        processes = state if state.num_processes > 1 else None
        return loaded_backend(self.trainer.model, self.tokenizer, self.job, self.given, processes)

    def _run(self, step: int) -> Run | None:
        """All processes write responses, and the first alone has the run."""
        name = self.job.name or Path(self.trainer.args.output_dir).resolve().name
        job = replace(self.job, name=f"{name} step {step}")
        return run_in(self.folder / f"step-{step}", job, self._backend())

    def _evaluate(self, state: Any, control: Any) -> None:
        from accelerate.utils import broadcast_object_list

        run = self._run(state.global_step)
        (logs,) = broadcast_object_list([run and _logs(run)])
        should_log = control.should_log  # logging clears it, which would lose this step's loss
        with in_eval_mode(self.trainer.model):  # or TRL would flush its training figures here
            self.trainer.log(logs)
        control.should_log = should_log

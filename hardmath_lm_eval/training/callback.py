"""Scores during training, through transformers' Trainer and those built on it."""

import shutil
import warnings
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from transformers import TrainerCallback

from ..evaluation.evaluate import Tasks, job_and_options, loaded_backend, run_in
from ..models.backends.in_memory import in_eval_mode
from ..runs.run import Run
from ..runs.scores import measure
from ..util.errors import InputError

_LOGGED = ("score", "acc", "no_answer", "cut_off")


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
    `evaluate`. Each run is saved as step-N in `output`, by default output_dir/evaluations.
    """

    def __init__(
        self, trainer: Any, tasks: Tasks, every: int = 500, output: str | Path | None = None, **settings: Any
    ) -> None:
        if type(every) is not int or every < 1:
            raise InputError(f"every is a number of steps, from 1 up, not {every!r}.")
        self.trainer, self.every = trainer, every
        self.output = Path(output or Path(trainer.args.output_dir, "evaluations")).expanduser()
        self.tokenizer = settings.pop("tokenizer", None) or trainer.processing_class
        self.job, self.given = job_and_options(tasks, settings)
        self._last_step = 0

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._backend()  # a resumed training too should fail now, not hours later
        if state.global_step == 0:
            if earlier := sorted(path.name for path in self.output.glob("step-*") if path.name != "step-0"):
                warnings.warn(
                    f"{self.output} holds {', '.join(earlier[:5])} of an earlier training. Any that this one "
                    "does not reach would be drawn in its curve: delete them, or give another output.",
                    stacklevel=2,
                )
            self._evaluate(state, control)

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
        accelerator, folder = self.trainer.accelerator, self.output / f"step-{step}"
        # These are of other weights: like the Trainer's checkpoint, a step that is reached again is replaced.
        if accelerator.is_local_main_process and any(folder.glob("journal-*.jsonl")):
            shutil.rmtree(folder, ignore_errors=True)
        accelerator.wait_for_everyone()
        name = self.job.name or Path(self.trainer.args.output_dir).resolve().name
        # The runner dismisses the other processes when their share is done.
        with nullcontext() if accelerator.is_main_process else suppress(SystemExit):
            return run_in(folder, replace(self.job, name=f"{name} step {step}"), self._backend())
        return None

    def _evaluate(self, state: Any, control: Any) -> None:
        from accelerate.utils import broadcast_object_list

        run = self._run(state.global_step)
        (logs,) = broadcast_object_list([run and _logs(run)])
        should_log = control.should_log  # logging clears it, which would lose this step's loss
        with in_eval_mode(self.trainer.model):  # or TRL would flush its training figures here
            self.trainer.log(logs)
        control.should_log = should_log

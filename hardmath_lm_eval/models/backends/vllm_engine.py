"""One vLLM engine, in a process that we start and that ends with us.

The process that vLLM would start outlives a killed parent, leaves its parent waiting when it is killed
itself, and keeps the cause of a failure to itself. So vLLM is told to start none, and runs in ours.
"""

import logging
import os
import signal
import subprocess
import sys
import threading
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, Pipe
from typing import Any, NamedTuple

from ...util.errors import InputError

_DEFAULT_ENVIRONMENT = {
    "VLLM_WORKER_MULTIPROC_METHOD": "spawn",  # A fork cannot use a GPU that its parent has looked at.
    "VLLM_LOGGING_LEVEL": "WARNING",
    "LMEVAL_LOG_LEVEL": "ERROR",
    "TQDM_DISABLE": "1",  # Not every bar has a switch.
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
}
_RESUME = "Run the same command again to go on."


class Prompt(NamedTuple):
    place: int
    tokens: list[int]
    sampling: dict[str, Any]  # As vLLM's SamplingParams.


class Output(NamedTuple):
    place: int
    tokens: list[int]
    finish_reason: str


def _end(process: "subprocess.Popen[bytes]") -> None:
    """With its group, which holds the workers of tensor parallelism."""
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.communicate()


class Engine:
    """Send it lm-eval's arguments and a short prompt, and then lists of `Prompt`. It answers in lists."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._connection, theirs = Pipe()
        ours = {"VLLM_ENABLE_V1_MULTIPROCESSING": "0", "PYTHONPATH": os.pathsep.join(sys.path)}
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", f"from {__name__} import serve; serve({theirs.fileno()})"],
                stdin=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
                env={**_DEFAULT_ENVIRONMENT, **os.environ, **environment, **ours},
                start_new_session=True,  # Ctrl-C is left to us.
            )
        self.end = weakref.finalize(self, _end, self._process)

    def fileno(self) -> int:
        return self._connection.fileno()

    @contextmanager
    def _noticing_death(self) -> Iterator[None]:
        try:
            yield
        except (EOFError, OSError):
            code = self._process.wait()
            how = f"was ended by {signal.Signals(-code).name}" if code < 0 else f"exited with code {code}"
            raise InputError(f"vLLM stopped: its engine {how}. {_RESUME}") from None

    def send(self, message: Any) -> None:
        with self._noticing_death():
            self._connection.send(message)

    def receive(self) -> list[Output]:
        """Those that have finished; none when the engine has started."""
        with self._noticing_death():
            message = self._connection.recv()
        if isinstance(message, InputError):
            raise message
        return list(message)


def _cause(error: BaseException) -> str:
    return (" ".join(str(error).split())[:900] or type(error).__name__).rstrip(".") + "."


def _started(arguments: dict[str, Any], probe: list[int]) -> Any:
    from lm_eval.models.vllm_causallms import VLLM
    from vllm import SamplingParams

    # vLLM warns that it seeds the process that started it, which here is its own.
    logging.getLogger("vllm.engine.arg_utils").addFilter(lambda entry: "global random seed" not in entry.msg)
    try:
        lm = VLLM(batch_size="auto", **arguments)
    except TypeError as error:
        raise InputError(f"vLLM does not take these --model-args: {_cause(error)}") from None
    if lm.lora_request:
        # vLLM skips an adapter's weights where it names the layers otherwise, and runs the base model.
        sampling = SamplingParams(temperature=0, max_tokens=4, logprobs=0, detokenize=False)
        base, adapted = (
            lm.model.generate({"prompt_token_ids": probe}, sampling, lora_request=lora, use_tqdm=False)[0]
            for lora in (None, lm.lora_request)
        )
        if base.outputs[0].cumulative_logprob == adapted.outputs[0].cumulative_logprob:
            raise InputError(
                f"On vLLM the adapter {arguments['lora_local_path']} changes nothing: it is untrained, or "
                "vLLM has other names for its layers. Use --backend hf, or merge it into its base model."
            )
    return lm


def _generate(lm: Any, prompts: list[Prompt]) -> Iterator[list[Output]]:
    """Everything is queued at once and taken as it finishes, so the GPU never waits for a batch to end."""
    from vllm import SamplingParams

    names = lm.model.enqueue(
        [{"prompt_token_ids": prompt.tokens} for prompt in prompts],
        [SamplingParams(**prompt.sampling) for prompt in prompts],
        lora_request=lm.lora_request,
        use_tqdm=False,
    )
    # The ids that are handed back have a random suffix, which the outputs lack.
    places = {name.partition("-")[0]: prompt.place for name, prompt in zip(names, prompts, strict=True)}
    while lm.model.llm_engine.has_unfinished_requests():
        if finished := [
            Output(places[output.request_id], list(sequence.token_ids), sequence.finish_reason)
            for output in lm.model.llm_engine.step()
            if output.finished
            for sequence in output.outputs
        ]:
            yield finished


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # Nothing is ever written, so this returns when the parent's end closes.
    os.killpg(0, signal.SIGKILL)


def serve(descriptor: int) -> None:
    watcher = threading.Thread(target=_end_with_parent)
    watcher.start()
    os.set_inheritable(descriptor, False)
    parent, failure = Connection(descriptor), "vLLM did not start: {} Its options go in --model-args."
    try:
        lm = _started(*parent.recv())
        parent.send([])
        failure = f"vLLM stopped: {{}} {_RESUME}"
        while True:
            for finished in _generate(lm, parent.recv()):
                parent.send(finished)
    except (Exception, SystemExit) as error:  # vLLM and the libraries under it fail with any class.
        with suppress(OSError):
            parent.send(error if isinstance(error, InputError) else InputError(failure.format(_cause(error))))
    watcher.join()

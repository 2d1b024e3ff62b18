"""A function of two texts, run in a process of its own so that it can be stopped."""

import atexit
import faulthandler
import json
import os
import queue
import subprocess
import sys
import threading
from contextlib import suppress
from importlib import import_module
from typing import IO, Any

from ..util.errors import InputError

SECONDS = 15.0  # for one reply, before the process is stopped
_START_SECONDS = 300.0
_MEMORY_BYTES = 4 << 30
# Neither multiprocessing nor loky can start a process from a daemon, such as a trainer's reward worker.
_PROGRAM = f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import serve; serve(sys.argv[1])"


class NoReply(Exception):
    """The process ran out of time or died. The next request starts another."""


class Worker:
    """Serves `function`, named as "module:name". Threads take turns, and waiting for one costs no time."""

    def __init__(self, function: str, library: str, seconds: float) -> None:
        self.function, self.library, self.seconds = function, library, seconds
        self._forget()
        atexit.register(self.stop)
        if hasattr(os, "register_at_fork"):  # a forked child must not read or kill its parent's process
            os.register_at_fork(after_in_child=self._forget)

    def _forget(self) -> None:
        self.lock = threading.Lock()
        self.process: subprocess.Popen[str] | None = None
        self.replies: queue.SimpleQueue[str] = queue.SimpleQueue()

    def ask(self, first: str, second: str) -> Any:
        request = json.dumps([first, second, self.seconds]) + "\n"
        with self.lock:
            reply = ""
            try:
                requests = self._requests()
                with suppress(BrokenPipeError):
                    requests.write(request)
                    requests.flush()
                    reply = self.replies.get(timeout=self.seconds)
            except queue.Empty:
                raise NoReply(f"timed out after {self.seconds:g} s") from None
            finally:
                if not reply:  # also on Ctrl-C, or a late reply would answer the next request
                    self.stop()
        if not reply:
            raise NoReply("its process died")
        return json.loads(reply)

    def _requests(self) -> IO[str]:
        if self.process is None:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", _PROGRAM, self.function, *map(str, sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                text=True,
            )
            self.replies = queue.SimpleQueue()
            threading.Thread(target=_forward, args=(self.process.stdout, self.replies), daemon=True).start()
            if self.replies.get(timeout=_START_SECONDS) != "ready\n":
                raise InputError(
                    f"{self.library} was killed or did not start. "
                    f"Check it with: python -c 'import {self.library}'"
                )
        assert self.process.stdin is not None
        return self.process.stdin

    def stop(self) -> None:
        if process := self.process:
            self.process = None
            process.kill()
            process.wait()
            with suppress(BrokenPipeError):
                if process.stdin:
                    process.stdin.close()


def _forward(lines: IO[str], replies: "queue.SimpleQueue[str]") -> None:
    with lines:
        for line in lines:
            replies.put(line)
    replies.put("")


def serve(function: str) -> None:
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    sys.stdout = sys.stderr
    module, _, name = function.partition(":")
    reply_to = getattr(import_module(module), name)
    reply_to("1", "1")  # so that imports count against no request's time
    with suppress(ImportError, ValueError, OSError):  # not every system has this limit
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))
    print("ready", file=replies)
    for line in sys.stdin:
        first, second, seconds = json.loads(line)
        # If the parent is killed, nobody else would end a computation that hangs.
        faulthandler.dump_traceback_later(2 * seconds + 1, exit=True)
        print(json.dumps(reply_to(first, second)), file=replies)
        faulthandler.cancel_dump_traceback_later()

"""Math-Verify's verdict, reported beside ours. It never decides a score.

It raises off the main thread and some answers outlast its own timeouts, so it runs in a process
that can be stopped. This file is that process too.
"""

import atexit
import json
import os
import queue
import subprocess
import sys
import threading
from contextlib import suppress
from typing import IO

SECONDS = 15.0  # for one verdict, before the process is stopped and the verdict is False
_START_SECONDS = 300.0
_MEMORY_BYTES = 4 << 30


class MathVerify:
    def __init__(self, seconds: float = SECONDS) -> None:
        self.seconds = seconds
        self.lock = threading.Lock()
        self.process: subprocess.Popen[str] | None = None
        self.replies: queue.SimpleQueue[str] = queue.SimpleQueue()
        atexit.register(self.stop)

    def __call__(self, response: str, gold: str) -> bool:
        with self.lock:
            try:
                requests = self._requests()
                requests.write(json.dumps([response, gold]) + "\n")
                requests.flush()
                reply = self.replies.get(timeout=self.seconds)
            except (queue.Empty, BrokenPipeError):
                reply = ""
            if not reply:
                self.stop()
            return reply == "true\n"

    def _requests(self) -> IO[str]:
        if self.process is None:
            self.process = subprocess.Popen(
                [sys.executable, "-P", __file__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                text=True,
            )
            self.replies = queue.SimpleQueue()
            threading.Thread(target=_forward, args=(self.process.stdout, self.replies), daemon=True).start()
            if self.replies.get(timeout=_START_SECONDS) != "ready\n":
                self.stop()
                raise RuntimeError("Math-Verify did not start. Check it with: python -c 'import math_verify'")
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


def verdict_here(response: str, gold: str) -> bool:
    """In this process, as Math-Verify's own users call it."""
    from math_verify import parse, verify

    return bool(
        verify(
            parse(gold if "$" in gold.replace(r"\$", "") or "boxed" in gold else f"${gold}$"), parse(response)
        )
    )


def _serve() -> None:
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    sys.stdout = sys.stderr
    verdict_here("1", "1")
    with suppress(ImportError, ValueError, OSError):  # not every system has this limit
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))
    print("ready", file=replies)
    for line in sys.stdin:
        print(json.dumps(verdict_here(*json.loads(line))), file=replies)


if __name__ == "__main__":
    _serve()
else:
    math_verify = MathVerify()

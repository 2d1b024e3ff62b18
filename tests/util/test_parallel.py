import os
import signal
import subprocess
import sys
from itertools import count, islice

import pytest

from hardmath_lm_eval.util import parallel
from hardmath_lm_eval.util.errors import InputError


def costly(number):
    sum(range(20_000))
    return number, os.getpid()


def test_workers_start_only_for_work_that_is_worth_them_and_keep_the_order(monkeypatch):
    assert list(parallel.ordered_map(costly, range(50), 2, 4)) == [(n, os.getpid()) for n in range(50)]
    monkeypatch.setattr(parallel, "_WORTH_WORKERS", 0)
    numbers, processes = zip(*parallel.ordered_map(costly, range(50), 2, 4), strict=True)
    assert numbers == tuple(range(50)) and processes[0] == os.getpid() != processes[-1]


def test_an_endless_stream_is_read_only_a_little_ahead():
    numbers = count()
    results = parallel.ordered_map(lambda number: -number, numbers, 2, 3, alone=1)
    assert list(islice(results, 20)) == [-number for number in range(20)]
    results.close()
    assert next(numbers) <= 20 + 2 * 2 * 3


def test_a_killed_worker_is_an_error_that_says_what_to_do():
    parent = os.getpid()

    def dies(text):
        return os.getpid() == parent or os.kill(os.getpid(), signal.SIGKILL)

    with pytest.raises(InputError, match="was killed.*repeat the command"):
        list(parallel.ordered_map(dies, ["more than a pipe holds" * 50_000] * 9, 2, 1, alone=1))


def test_a_script_needs_no_main_guard(tmp_path):
    (script := tmp_path / "script.py").write_text(
        "from hardmath_lm_eval.util.parallel import ordered_map\n"
        "print('started')\n"
        "print(list(ordered_map(abs, range(-3, 0), 2, 1, alone=1)))"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("started\n[3, 2, 1]\n", "")


BUSY = """
import signal, sys, time
from hardmath_lm_eval.util.parallel import ordered_map

signal.signal(signal.SIGINT, signal.default_int_handler)

def work(seconds):
    if seconds:
        sys.stdout.write("busy" + chr(10))
        sys.stdout.flush()
    time.sleep(seconds)

try:
    list(ordered_map(work, [0, 600, 600], 2, 1, alone=1))
except KeyboardInterrupt:
    sys.exit(130)
"""


@pytest.mark.parametrize("send, sign", [(os.kill, signal.SIGKILL), (os.killpg, signal.SIGINT)])
def test_busy_workers_end_with_their_parent_and_print_no_traceback(send, sign):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", BUSY], start_new_session=True, **pipes) as parent:
        assert [parent.stdout.readline(), parent.stdout.readline()] == ["busy\n"] * 2
        send(parent.pid, sign)
        _, errors = parent.communicate(timeout=60)  # The pipes close only when every worker has ended.
    assert "Traceback" not in errors


# Calls `strike` once a worker's process exists, and before it has been told what to do.
WHILE_A_WORKER_STARTS = """
import os, signal, threading, time
from loky.backend import fork_exec
from hardmath_lm_eval.util import parallel

signal.signal(signal.SIGINT, signal.default_int_handler)
spawn = fork_exec.fork_exec

def struck(command, *arguments, **options):
    process = spawn(command, *arguments, **options)
    if "--process-name" in command:
        strike(process)
    return process

fork_exec.fork_exec = struck
results = parallel.ordered_map(abs, range(-3, 0), 2, 1, alone=1)
"""


def outcome(program):
    done = subprocess.run(
        [sys.executable, "-c", WHILE_A_WORKER_STARTS + program], capture_output=True, text=True, timeout=120
    )
    return done.returncode, done.stdout, done.stderr


def test_a_worker_that_is_still_starting_leaves_ctrl_c_to_its_parent():
    program = """
def strike(process):
    time.sleep(0.05)  # Python has its handler by now.
    os.kill(process, signal.SIGINT)

print(list(results), signal.pthread_sigmask(signal.SIG_BLOCK, []))
"""
    assert outcome(program) == (0, "[3, 2, 1] set()\n", "")


def test_an_exit_while_a_worker_starts_prints_nothing():
    program = """
starting = threading.Event()

def strike(process):
    starting.set()
    time.sleep(0.3)

threading.Thread(target=list, args=[results], daemon=True).start()
starting.wait()
parallel.exit_at_once(130)
"""
    assert outcome(program) == (130, "", "")

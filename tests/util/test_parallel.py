import os
import subprocess
import sys

from hardmath_lm_eval.util import parallel


def costly(number):
    sum(range(20_000))
    return number, os.getpid()


def test_workers_start_only_for_work_that_is_worth_them_and_keep_the_order(monkeypatch):
    assert list(parallel.ordered_map(costly, range(50), 2, 4)) == [(n, os.getpid()) for n in range(50)]
    monkeypatch.setattr(parallel, "_WORTH_WORKERS", 0)
    numbers, processes = zip(*parallel.ordered_map(costly, range(50), 2, 4), strict=True)
    assert numbers == tuple(range(50)) and processes[0] == os.getpid() != processes[-1]


# Calls `strike` once a worker's process exists, and before it has been told what to do.
WHILE_A_WORKER_STARTS = """
import multiprocessing.util, os, signal, threading, time
from hardmath_lm_eval.util import parallel

signal.signal(signal.SIGINT, signal.default_int_handler)
spawn = multiprocessing.util.spawnv_passfds

def struck(path, arguments, descriptors):
    process = spawn(path, arguments, descriptors)
    if "--multiprocessing-fork" in arguments:
        strike(process)
    return process

multiprocessing.util.spawnv_passfds = struck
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

"""Time `hardmath report` on 10 runs of 2,500 problems with 8 samples, beside reading their logs as JSON.

The runs are of generated problems and scripted responses of about 2.5 KB. One is made by the runner, and the
others are copies under other names, with other working. With --browser, Chromium then types into the search.
"""

import argparse
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from hardmath_lm_eval import load
from hardmath_lm_eval.evaluation import runner
from hardmath_lm_eval.models.backends.base import Dummy
from hardmath_lm_eval.models.completion import Completion
from hardmath_lm_eval.models.options import ModelOptions

FAMILIES = ("nondim_numeric", "nondim_symbolic")
STEP = re.compile(r"Then \$x = ")
TYPING = """
const [text, done] = arguments, box = document.getElementById("search"), waits = [];
const frame = () => new Promise((resume) => requestAnimationFrame(() => setTimeout(resume)));
(async () => {
  for (const letter of text) {
    const due = performance.now() + 200;  // so that a key which finds the page busy counts its wait
    await new Promise((resume) => setTimeout(resume, 200));
    box.value += letter;
    box.dispatchEvent(new Event("input"));
    await frame();
    waits.push(performance.now() - due);
  }
  const typed = performance.now();
  while (document.getElementById("progress").textContent) await frame();
  done([waits, performance.now() - typed]);
})();
"""


class Scripted(Dummy):
    def __init__(self, size: int, trace_steps: int) -> None:
        super().__init__(ModelOptions("scripted-0", "dummy", temperature=1))
        rows = [row for family in FAMILIES for row in load("hardmath", "fresh", family, size=size)]
        self.solutions = {row["question"]: row["solution"] for row in rows}
        self.trace_steps, self.rng = trace_steps, random.Random(0)

    def steps(self, count: int) -> str:
        draw = self.rng.randrange
        return "".join(rf"Then $x = \frac{{{draw(999)}}}{{{draw(999)}}}$. " for _ in range(count))

    def response(self, prompt: str) -> str:
        solution = self.solutions[prompt.removeprefix("Problem:\n").partition("\n\nWork")[0]]
        trace = f"<think>{self.steps(self.trace_steps)}</think>" * bool(self.trace_steps)
        return trace + self.steps(80) + self.rng.choice([solution, solution, r"\boxed{7.77}", ""])

    def complete(self, requests):
        yield [(request, Completion(self.response(request.prompt), "stop")) for request in requests]


def make_runs(folder: Path, flags: argparse.Namespace) -> list[Path]:
    runs = [folder / f"run-{number}" for number in range(flags.runs)]
    if not any(runs[0].glob("results_*.json")):
        size = flags.problems // len(FAMILIES)
        tasks = [f"hardmath_fresh_{family}" for family in FAMILIES]
        job = runner.Job(tasks, samples=8, metadata={"size": size})
        runner.run(job, Scripted(size, flags.trace_kb * 1000 // 28), runs[0])
    for number, run in enumerate(runs):
        if not run.exists():
            run.mkdir()
            for path in (*runs[0].glob("results_*.json"), *runs[0].glob("samples_*.jsonl")):
                text = path.read_text(encoding="utf-8").replace("scripted-0", f"scripted-{number}")
                (run / path.name).write_text(STEP.sub(f"Then ${number} = ", text), encoding="utf-8")
    return runs


def reading_time(runs: list[Path]) -> float:
    began = time.process_time()
    for run in runs:
        for path in run.glob("samples_*.jsonl"):
            [json.loads(line) for line in path.read_bytes().splitlines()]
    return time.process_time() - began


def time_report(runs: list[Path], page: Path) -> None:
    reading = reading_time(runs)
    before, began = os.times(), time.perf_counter()
    command = [sys.executable, "-m", "hardmath_lm_eval", "report", *runs, "--output", page]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    wall, after = time.perf_counter() - began, os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    reading = (reading + reading_time(runs)) / 2
    logs = sum(path.stat().st_size for run in runs for path in run.glob("samples_*.jsonl"))
    beside = sum(path.stat().st_size for path in page.parent.glob("report_texts/*"))
    print(f"reading {logs / 1e6:.0f} MB of logs: {reading:.1f} s of CPU")
    print(f"report: {cpu:.1f} s of CPU, {cpu / reading:.1f} times that; {wall:.1f} s by the clock")
    print(f"page: {page.stat().st_size / 1e6:.1f} MB, and {beside / 1e6:.0f} MB of texts beside it")


def busy_time(browser) -> float:
    metrics = browser.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
    return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")


def time_browser(page: Path) -> None:
    from selenium import webdriver
    from selenium.webdriver.support.ui import WebDriverWait

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ["headless", "host-resolver-rules=MAP * ~NOTFOUND", *["no-sandbox"] * (os.geteuid() == 0)]:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as browser:
        browser.set_script_timeout(600)
        browser.get(page.resolve().as_uri() + "#view=responses")
        WebDriverWait(browser, 60, 0.05).until(lambda _: browser.find_elements("css selector", "article"))
        print(f"the list shows after {browser.execute_script('return performance.now()') / 1000:.1f} s")
        # The main thread's CPU time, which other work on the machine does not lengthen as it does the waits.
        browser.execute_cdp_cmd("Performance.enable", {"timeDomain": "threadTicks"})
        browser.execute_script("location.hash = 'view=responses&in=problems'")
        before = busy_time(browser)
        browser.execute_async_script(TYPING, word := "the polynomial")
        print(f"a key takes {1000 * (busy_time(browser) - before) / len(word):.0f} ms of CPU")
        browser.execute_script("location.hash = 'view=responses'")
        waits, rest = browser.execute_async_script(TYPING, r"frac{123}{456}")
        print(f"beside a search of all texts, a key is drawn in {statistics.median(waits):.0f} ms (median)")
        print(f"every response is searched {rest / 1000:.1f} s after the last key")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="keeps the runs and the page, to use again")
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--problems", type=int, default=2500)
    parser.add_argument("--trace-kb", type=int, default=0, help="a reasoning trace before each response")
    parser.add_argument("--browser", action="store_true")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = flags.folder or Path(scratch)
        time_report(make_runs(folder, flags), folder / "report.html")
        if flags.browser:
            time_browser(folder / "report.html")


if __name__ == "__main__":
    main()

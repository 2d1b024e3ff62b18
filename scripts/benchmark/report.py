"""`hardmath report` on runs of generated problems, each with 8 scripted responses of about 2.5 KB.

With --browser, Chromium then types into the page's search.
"""

import os
import random
import shutil
import statistics
import tempfile
from pathlib import Path

import psutil
from measuring import command_cost, reading_seconds

from hardmath_lm_eval import evaluate, load

FAMILIES = ("nondim_numeric", "nondim_symbolic")
STEP_BYTES = 28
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


PASTING = """
const [text, done] = arguments, start = performance.now();
address.go(address.with({ q: text }));
const poll = () => (scan.finished ? done(performance.now() - start) : setTimeout(poll, 20));
poll();
"""


def scripted_model(size: int, trace_kb: int):
    """Right, wrong or without an answer, after steps that differ in each response."""
    rows = [row for family in FAMILIES for row in load("hardmath", "fresh", family, size=size)]
    solutions = {row["question"]: row["solution"] for row in rows}
    rng = random.Random(0)

    def steps(count: int) -> str:
        draw = rng.randrange
        return "".join(rf"Then $x = \frac{{{draw(999)}}}{{{draw(999)}}}$. " for _ in range(count))

    def response(prompt: str) -> str:
        solution = solutions[prompt.removeprefix("Problem:\n").partition("\n\nWork")[0]]
        trace = f"<think>{steps(1000 * trace_kb // STEP_BYTES)}</think>" if trace_kb else ""
        return trace + steps(80) + rng.choice([solution, solution, r"\boxed{7.77}", ""])

    return lambda prompts: list(map(response, prompts))


def make_runs(folder: Path, flags) -> list[Path]:
    size = flags.problems // len(FAMILIES)
    model, tasks = scripted_model(size, flags.trace_kb), [f"hardmath_fresh_{family}" for family in FAMILIES]
    runs = [folder / f"run-{number}" for number in range(flags.runs)]
    for run in runs:
        evaluate(model, tasks, samples=8, metadata={"size": size}, batch_size=256, name=run.name, output=run)
    return runs


def megabytes(paths) -> float:
    return sum(path.stat().st_size for path in paths) / 1e6


def time_report(runs: list[Path], page: Path) -> None:
    logs = [path for run in runs for path in run.glob("samples_*.jsonl")]
    reading = reading_seconds(logs)
    seconds = command_cost(page.parent, "report", *runs, "--output", page).seconds
    beside = megabytes(page.parent.glob("report_texts/*"))
    print(f"reading {megabytes(logs):.0f} MB of logs: {reading:.1f} s of CPU")
    print(f"report: {seconds:.1f} s of CPU, {seconds / reading:.1f} times that")
    print(f"page: {megabytes([page]):.1f} MB, and {beside:.0f} MB of texts beside it")


def busy_time(browser) -> float:
    metrics = browser.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
    return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")


def browser_cpu(browser) -> float:
    """In all its processes and threads."""
    processes = psutil.Process(browser.service.process.pid).children(recursive=True)
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def time_browser(page: Path) -> None:
    from selenium import webdriver
    from selenium.webdriver.support.ui import WebDriverWait

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.add_argument("--headless")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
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
        browser.execute_script("address.go('#view=responses')")
        for state in ("packed", "unpacked"):
            before = browser_cpu(browser)
            seconds = browser.execute_async_script(PASTING, f"Then x = {len(state)}") / 1000
            spent = browser_cpu(browser) - before
            print(f"a pasted search of {state} texts takes {seconds:.1f} s, and {spent:.1f} s of CPU in all")


def main(flags) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        page = Path(scratch, "report.html")
        time_report(make_runs(page.parent, flags), page)
        if flags.browser:
            time_browser(page)

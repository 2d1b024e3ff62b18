import os
import shutil

import pytest
from helpers import boxed, reply, scripted_run
from selenium import webdriver

from hardmath_lm_eval import load

TASKS = ["hardmath_fresh_nondim_numeric", "hardmath_fresh_roots"]


def good(row):
    """Numeric: 40 right, 5 cut off, 5 wrong. Roots: the small regime alone."""
    if row["family"] == "roots":
        return boxed(row["answer"].split(r", \text{large")[0])
    place = list(load("hardmath", "fresh", "nondim_numeric")["id"]).index(row["id"])
    if place % 10 == 0:
        return reply("Let me think", "length")
    script = "</script><script>document.title = 'ran'</script><img src=x onerror=\"document.title = 'ran'\">"
    link = r"$\href{javascript:document.title='ran'}{here}$"
    return f"{script} {link} $x^2$ " + boxed("<b>1</b>") if place % 10 == 1 else row["solution"]


@pytest.fixture(scope="session")
def good_run(tmp_path_factory):
    return scripted_run(tmp_path_factory.mktemp("good"), TASKS, good, model="org/good")


@pytest.fixture(scope="session")
def poor_run(tmp_path_factory):
    return scripted_run(
        tmp_path_factory.mktemp("poor"), TASKS, lambda row: "No.", "--samples", 2, model="org/poor"
    )


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program or not (driver := shutil.which("chromedriver")):
        stop = pytest.fail if os.environ.get("HARDMATH_REQUIRE_FILES") else pytest.skip
        stop("needs third-party programs: install chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    quiet = "no-first-run " + " ".join(
        f"disable-{name}" for name in ("gpu", "quic", "background-networking", "component-update", "sync")
    )
    for flag in ["headless", *quiet.split(), *["no-sandbox"] * (os.geteuid() == 0)]:
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    options.add_argument(f"--user-data-dir={tmp_path_factory.mktemp('profile')}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chromium:
        yield chromium

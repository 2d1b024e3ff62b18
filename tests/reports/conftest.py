import os

import pytest
from helpers import boxed, program, reply, scripted_run
from selenium import webdriver

from hardmath_lm_eval import load

TASKS = ["hardmath_fresh_nondim_numeric", "hardmath_fresh_roots"]


def good(row):
    """Numeric: 40 right, 5 cut off, 5 unreadable. Roots: the small regime alone."""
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


@pytest.fixture
def pdflatex():
    return program("pdflatex")


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium", "chromium-browser", "google-chrome")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    quiet = "no-first-run " + " ".join(
        f"disable-{name}" for name in ("gpu", "quic", "background-networking", "component-update", "sync")
    )
    for flag in ["headless", *quiet.split(), *["no-sandbox"] * (os.geteuid() == 0)]:
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    options.add_argument(f"--user-data-dir={tmp_path_factory.mktemp('profile')}")
    with webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver"))) as driver:
        yield driver


@pytest.fixture(scope="session")
def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox")
    options.add_argument("--headless")
    options.set_preference("network.dns.disabled", True)  # so it reaches files and loopback alone
    with webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver"))) as driver:
        yield driver


@pytest.fixture(params=[pytest.param(name, marks=pytest.mark.slow) for name in ("chromium", "firefox")])
def browser(request):
    return request.getfixturevalue(request.param)

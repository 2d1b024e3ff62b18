"""The report's page, as a reader uses it in Chromium and Firefox."""

import base64
import csv
import random
import re
import subprocess
from dataclasses import replace
from functools import partial
from html import unescape
from http.server import SimpleHTTPRequestHandler
from itertools import product
from pathlib import Path
from urllib.parse import parse_qsl

import pytest
from helpers import CHECKOUT, boxed, hardmath, reply, scripted_run, serving, write_json_lines
from selenium.common.exceptions import StaleElementReferenceException, TimeoutException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.ui import Select, WebDriverWait

from hardmath_lm_eval.benchmarks.benchmark import item_of
from hardmath_lm_eval.importers.opening import open_runs
from hardmath_lm_eval.reports import pages
from hardmath_lm_eval.reports.tables import cell_text
from hardmath_lm_eval.runs.comparison import differences
from hardmath_lm_eval.util.errors import InputError

HOSTILE = (
    "</script><script>document.title = 'ran'</script><img src=x onerror=\"document.title = 'ran'\"> "
    r"![a](/image) [b](javascript:1) $\href{/link}{c} \includegraphics{/figure}$ $\def\a{\a\a}\a$ <!--"
)
LONG_TRUTH = r"y = \left(" + "+".join(f"{n}x^{{{n}}}" for n in range(1, 60)) + r"\right)"
TYPESET = (
    r"Let $w = \overline{z} + \bar{u} + \cancel{3}$. \par It costs $5 or $6. "
    "**Find** it.\n### Steps\n[asy]draw((0,0)--(1,1));[/asy]\n$123456789012345678901234567890123456789$"
)
TRACE = (
    "<think>" + "".join(f"Step {n} gives $x_{{{n}}} = {n}$.\n\n" for n in range(2600)) + "A heron.\0</think>"
)
NAMES = ["org/strong", "org/weak-" + "with-a-long-name-" * 5 + "<b>&#"]


def rows():
    """The weak model is right on even problems. Its file's own verdicts are wrong on p2 and p9."""
    for model in NAMES:
        for n in range(30):
            row = {"model": model, "id": f"p{n}", "problem": f"Echo ${n}$.", "gold": n, "level": n % 3}
            row |= {"problem": TYPESET, "gold": LONG_TRUTH} if n == 29 else {}
            is_right = model == NAMES[0] or n % 2 == 0
            row |= {"response": boxed(row["gold"] if is_right else -1), "finish_reason": "stop"}
            yield row | {"correct": is_right} | special(model, n)


def special(model, n):
    if model == NAMES[0]:
        return {"response": TRACE + boxed(n)} if n == 21 else {}
    return {
        1: {"response": "<think>Let me see", "finish_reason": "length"},
        2: {"correct": False},
        3: {"response": "", "finish_reason": "failed"},
        5: {"response": "I give up."},
        7: {"response": HOSTILE + boxed("<b>1</b>")},
        9: {"correct": True},
    }.get(n, {})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    hardmath("report", write_json_lines(folder / "own.jsonl", rows()), "--output", folder / "report.html")
    return folder


class Reader:
    def __init__(self, browser, path):
        self.browser, self.path, self.run = browser, path, browser.execute_script

    def open(self, address=""):
        self.browser.get("about:blank")
        self.browser.get(f"{self.path.as_uri()}#{address}")

    def all(self, selector):
        return [node for node in self.browser.find_elements("css selector", selector) if node.is_displayed()]

    def wait(self, condition):
        return WebDriverWait(self.browser, 30, 0.05, [StaleElementReferenceException]).until(
            lambda _: condition()
        )

    def first(self, selector):
        return self.wait(lambda: self.all(selector))[0]

    def sees(self, selector, text):
        try:
            self.wait(lambda: any(text in node.text for node in self.all(selector)))
        except TimeoutException:
            pytest.fail(f"{selector} shows {[node.text for node in self.all(selector)]}, without {text!r}")

    def counts(self, text):
        self.wait(lambda: self.all("#count") and not self.all("#progress"))
        assert self.first("#count").text == text

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def state(self):
        return dict(parse_qsl(self.browser.current_url.partition("#")[2]))


@pytest.fixture
def page(browser, folder):
    browser.set_window_size(1280, 900)
    has_log = hasattr(browser, "get_log")  # Firefox gives none
    has_log and browser.get_log("browser")
    yield Reader(browser, folder / "report.html")
    browser.switch_to.default_content()
    errors = browser.get_log("browser") if has_log else []
    assert [error for error in errors if "_texts/" not in error["message"]] == []


def test_the_downloads_are_the_files_that_the_command_writes(folder, tmp_path):
    offered = re.findall(r'download="(.*?)" href="data:.*?,(.*?)"', (folder / "report.html").read_text())
    assert [name for name, _ in offered] == ["report.md", "report.tex", "report.csv", "report.json"]
    hardmath("report", folder / "own.jsonl", *(f"--output={name}" for name, _ in offered))
    for name, content in offered:
        assert base64.b64decode(content) == (tmp_path / name).read_bytes()


def test_only_a_problems_own_columns_split_the_scores(folder):
    titles = re.findall(r"<h3><a .*?>(responses by .*?)</a>", unescape((folder / "report.html").read_text()))
    assert titles == ["responses by level"]


def test_a_folder_of_texts_holds_only_its_pages_and_the_users_files(folder, tmp_path):
    runs, path, texts = open_runs(folder / "own.jsonl"), tmp_path / "r.html", tmp_path / "r_texts"
    mine = "0" * 20 + ".js"  # It is named as a chunk is.
    assert pages.write_report(runs, path, most_inline=0) == [path, texts]
    (texts / mine).write_text("kept")
    assert pages.write_report(runs, path) == [path]
    assert [file.name for file in texts.glob("*.js")] == [mine]
    (texts / mine).unlink()
    pages.write_report(runs, path, most_inline=0)
    pages.write_report(runs, path)
    assert not texts.exists()
    pages.write_report(runs, tmp_path / "site" / "r.html", most_inline=0, leaderboard="index.html")
    assert {file.suffix for file in (tmp_path / "site").rglob("*") if file.is_file()} == {".html", ".js"}
    (tmp_path / "s_texts").write_text("in the way")
    with pytest.raises(InputError, match="Cannot write .*s_texts"):
        pages.write_report(runs, tmp_path / "s.html", most_inline=0)


def test_each_figure_leads_to_its_responses(page):
    page.open()
    page.sees("#part-1 td.leading", "100.0")
    page.sees("#findings", "org/strong is best")
    assert page.first("figure img").get_property("naturalWidth") > 0
    page.all("#part-1 td[data-value] a")[1].click()
    page.counts("30 problems, 30 responses")
    assert page.state() == {"view": "responses", "run": NAMES[1], "task": "responses"}
    page.browser.back()
    page.first("#flips a").click()
    page.counts("1 problem, 1 response")
    page.browser.back()
    page.first("#part-2 td[data-value] a").click()
    page.counts("10 problems, 10 responses")
    assert Select(page.first("#tag")).first_selected_option.text == "level: 0"
    page.first("nav [data-view=run]").click()
    page.all("#run-links a")[1].click()
    page.first("#runs a[href*='verdict=no_answer']").click()
    page.counts("3 problems, 3 responses")


FOLLOW_EVERY_FIGURE = """
const text = (selector) => [...document.querySelectorAll(selector)].map((node) => node.textContent).join();
return [...document.querySelectorAll(arguments[0])].map((link) => {
  const cell = link.closest("td"), header = cell.closest("table").tHead.rows[0].cells[cell.cellIndex];
  return [link.getAttribute("href"), header.textContent.trim(), link.textContent.trim().split(" ")[0]];
}).map(([href, header, figure]) => {
  const state = (address.state = address.parse(href));
  drawList();
  const kind = state.since || state.against ? "change" : state.verdict ? "share" : "value";
  const shown = figure.includes(".") ? text(`#figures .${kind}`)
    : text("#count").match(state.change ? /^(\\S+) problem/ : /(\\S+) response/)[1];
  return { href, header, figure, shown };
});
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory, sources_folder):
    """Two models with two samples a problem, on sets with twins, with versions and with partial credit."""
    folder, rng = tmp_path_factory.mktemp("study"), random.Random(0)

    def respond(row):
        truth = item_of(row).truth
        answers = [truth, truth, truth.split(r", \text{large")[0], row.get("decoy") or "7", "a lot of them"]
        return rng.choice([*map(boxed, answers), "No.", reply("<think>Hm", "length")])

    tasks = ["hardmath_deep_double_laplace", "hardmath_fresh_roots"]
    tasks += [f"math_perturb_{version}" for version in ("original", "simple", "hard")]
    for number, name in enumerate(("org/a", "org_a")):
        flags = "--limit", 8, "--samples", 2, "--no-math-verify"
        scripted_run(folder / "runs" / str(number), tasks, respond, *flags, model=name)
    hardmath("report", folder / "runs", "--by", "depth", "--output", folder / "report.html")
    return folder


@pytest.mark.slow
def test_every_linked_figure_equals_its_list(chromium, study):
    page = Reader(chromium, study / "report.html")
    page.open("view=compare")
    page.first("#compared td")
    chromium.set_script_timeout(300)
    followed = page.run(FOLLOW_EVERY_FIGURE, ".figure td a[href*='view=responses']")
    assert [link for link in followed if link["figure"] != link["shown"]] == []
    assert {link["header"] for link in followed} >= {
        *("score", "partial", "undecided", "cut off", "of which cut off", "twins right", "pass@2"),
        *("hard", "original to hard", "twin", "twin to problem", "decoy", "change", "rose", "fell"),
    }
    assert any("metric=maj" in link["href"] for link in followed)


@pytest.mark.slow
def test_a_problems_versions_stand_side_by_side(chromium, study):
    page = Reader(chromium, study / "report.html")
    chromium.set_window_size(1280, 900)
    page.open("view=responses&run=org_a&version=hard&since=original")
    page.first("a.open").click()
    assert [title.text for title in page.all(".asked h2")] == ["Original", "Simple", "Hard"]
    assert len({column.rect["y"] for column in page.all(".column")}) == 1
    page.open("view=responses&twins=only")
    page.sees("article .tag", "twin")
    page.first("a.open").click()
    page.first("#versions").click()
    assert [title.text for title in page.all(".asked h2")] == ["Twin", "Problem"] * 2


@pytest.mark.slow
def test_the_download_and_every_copied_table_compile(study, pdflatex):
    html = (study / "report.html").read_text()
    Path("paper.tex").write_bytes(
        base64.b64decode(re.search(r'download="report.tex" href="data:.*?,(.*?)"', html)[1])
    )
    tables = list(map(unescape, re.findall(r'"Copy LaTeX" data-copy="(.*?)"', html, re.S)))
    opening = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    Path("copies.tex").write_text("\n\\clearpage".join([opening, *tables, r"\end{document}"]))
    for source in ("paper.tex", "copies.tex"):
        subprocess.run([pdflatex, "-halt-on-error", "-interaction=nonstopmode", source], check=True)
    labels = [re.search(r"\\label\{(.*?)\}", table)[1] for table in tables]
    assert len(set(labels)) == len(tables) and any(r"\caption{org/a: Scores." in table for table in tables)


def test_a_table_copies_as_csv(folder):
    copied = re.search(r'"Copy CSV" data-copy="(.*?)"', (folder / "report.html").read_text(), re.S)[1]
    headers, strong, *_ = csv.reader(unescape(copied).splitlines())
    assert headers == ["model", "responses", "responses low", "responses high"]
    assert strong == ["org/strong", "100.0", "88.6", "100.0"]


def test_any_two_runs_are_compared_as_the_command_does(page, folder):
    first, second = open_runs(folder / "own.jsonl")
    (gap,) = differences(second, [first])
    page.open("view=compare")
    page.sees("#conclusion", "is worse on responses")
    page.first("#swap").click()
    cells = [cell.text for cell in page.all("#compared td")]
    assert cells[:5] == ["responses", cell_text(gap.change), "real gain", str(gap.up), str(gap.down)]
    page.first("#compared a[href*='change=up']").click()
    assert [link.text for link in page.all("a.open")] == [f"p{n}" for n in range(1, 30, 2)]
    page.open("view=run&run=gone")
    page.sees("#no-run", "no run named gone")
    assert not page.all("#runs table")


@pytest.mark.parametrize("browser", [pytest.param("chromium", marks=pytest.mark.slow)], indirect=True)
@pytest.mark.parametrize(("tasks", "runs", "is_real"), [(3, 2, True), (1, 3, False)])
def test_a_close_call_goes_one_way_in_the_overview_and_in_compare(page, tasks, runs, is_real):
    """Six problems of a task are gained, for a p-value of 0.031."""
    close = [
        {"model": f"m{run}", "task": f"t{task}", "problem": f"Echo {task}, {n}.", "gold": n}
        | {"response": boxed(n if run == 0 or n >= 6 else -1)}
        for run, task, n in product(range(runs), range(tasks), range(20))
    ]
    hardmath("report", write_json_lines(Path("close.jsonl"), close))
    page.path = Path("report.html").resolve()
    page.open()
    columns = tasks + (tasks > 1)  # with the average
    assert len(page.all("#part-1 td.leading")) == columns * is_real
    page.open("view=compare&against=m1&run=m0")
    assert page.first("#compared td b").text == "+30.0"
    assert [tag.text for tag in page.all("#compared .tag")] == [
        "real gain" if is_real else "may be chance"
    ] * columns
    *_, last = csv.DictReader(page.run("return comparedCsv()").splitlines())
    assert (last["from"], last["to"], last["p"]) == ("70.0", "100.0", "0.031")


def test_a_tables_order_and_place_are_in_the_address(page):
    def is_as_left():
        card = page.first("#part-2")
        top = page.run("return arguments[0].getBoundingClientRect().top", card)
        return page.first("#part-2 tbody td").text == NAMES[1] and 0 <= top < 600

    page.open()
    page.first(".chip[data-at]").send_keys(Keys.ENTER)
    assert page.browser.switch_to.active_element.get_attribute("id") == "part-2"
    for _ in range(2):
        page.all("#part-2 th button")[1].click()
    assert is_as_left() and page.first("#part-2 tfoot td").text == "problems"
    copied = page.browser.current_url.partition("#")[2]
    page.first("#part-2 td[data-value] a").click()
    page.counts("10 problems, 10 responses")
    page.browser.back()
    page.wait(is_as_left)
    page.open(copied)
    assert is_as_left()


def test_a_responses_address_opens_at_it(page):
    page.browser.set_window_size(600, 500)
    page.open("q=p21")
    page.first("article .square")
    page.open(page.all("article .square")[1].get_attribute("href").partition("#")[2])
    page.sees(".column[aria-current] h3", NAMES[1])
    page.wait(lambda: not page.all("[aria-busy]"))
    top, height = page.run("return [document.activeElement.getBoundingClientRect().top, innerHeight]")
    assert page.run("return scrollY") > 0 and 0 <= top < height / 2


@pytest.mark.parametrize("browser", [pytest.param("chromium", marks=pytest.mark.slow)], indirect=True)
def test_text_is_found_as_it_is_shown(page):
    page.open("q=2599 gives x_{2599} = 2599. A heron")
    page.counts("1 problem, 1 response")
    page.open("q=Echo 9.")
    page.counts("1 problem, 2 responses")
    page.open("q=Find it&problem=p29")
    page.first(".question mark")
    assert "".join(mark.get_property("textContent") for mark in page.all(".question mark")) == "Find it"
    is_found = partial(page.run, "return patternOf(arguments[0]).test(arguments[1])")
    assert is_found("x ≤ 2π, so the 9th", r"\(x\leq2\pi\), \textbf{so} the $9$th")
    assert is_found(r"$\frac{1}{2}$ of", r"$\frac{1}{2}$ of") and is_found("costs $5", r"costs \$5")
    assert not is_found("12", "1 2") and not is_found("1 2", r"\frac{1}{2}") and not is_found("1.5", "1. 5")
    assert page.run("return remark('eps^{2}').firstChild.title") == r"\epsilon ^{2}"
    reason = r"small: it differs; expected \frac{a_{1}}{a_{2}} x^(-0.5), not 3"
    shown = "const made = remark(arguments[0]); return [made.textContent, made.children.length]"
    assert page.run(shown, reason) == ["small: it differs; expected , not 3", 1]


@pytest.mark.parametrize("browser", [pytest.param("chromium", marks=pytest.mark.slow)], indirect=True)
def test_a_ruling_and_a_cost_are_shown(page, folder, tmp_path):
    strong, weak = open_runs(folder / "own.jsonl")
    ruled = replace(strong.attempts[5], ruled_by="person", by_rules=weak.attempts[7], cost=0.0021)
    page.path = tmp_path / "ruled.html"
    pages.write_report(
        [replace(strong, attempts=[*strong.attempts[:5], ruled, *strong.attempts[6:]])], page.path
    )
    page.open()
    page.first("#overview a[href*='verdict=ruled']").click()
    page.first("a.open").click()
    page.sees(".column", f"a person. By the rules alone: {weak.attempts[7].verdict.status}.")
    page.sees(".verdict", "$0.0021")


def test_filters_follow_the_address_through_back_and_reload(page):
    page.open("view=responses")
    page.counts("30 problems, 60 responses")
    marked = {"cut_off": ["p1"], "failed": ["p3"], "gained": ["p2"], "lost": ["p9"]}
    for mark, ids in (marked | {"no_answer": ["p1", "p3", "p5"]}).items():
        page.first(f"#verdict-{mark}").click()
        assert [link.text for link in page.all("a.open")] == ids
    Select(page.first("#run")).select_by_index(1)
    page.counts("No problem matches")
    page.browser.refresh()
    page.counts("No problem matches")
    assert page.first("#run").get_property("value") == NAMES[0]
    page.browser.back()
    page.sees("#count", "3 problems, 3 responses")
    assert page.first("#run").get_property("value") == ""
    page.browser.back()
    page.sees("#verdicts [aria-current]", "lost")
    page.open("view=responses&run=gone&verdict=constructor&page=99&sort=x")
    page.counts("No problem matches")
    page.sees("#run", "gone (not here)")


def test_a_response_is_found_and_read_by_keyboard(page):
    page.open("view=responses")
    page.counts("30 problems, 60 responses")
    page.press("n")
    page.sees(".pager", "Page 2 of 2")
    page.press("/", "p2")
    page.counts("11 problems, 22 responses")
    assert page.first("a.open").text == "p2"
    page.press(Keys.BACKSPACE, Keys.BACKSPACE, "a HERON")
    page.counts("1 problem, 1 response")
    page.sees(".snippet mark", "A heron")
    page.press(Keys.ENTER, Keys.ENTER)
    page.sees(".trace summary", f"{len(TRACE):,} characters, with a match")
    left, right = page.all(".column")
    assert left.rect["y"] == right.rect["y"] and "Step 1 " not in left.text
    page.first(".trace summary").send_keys(Keys.ENTER)
    page.wait(lambda: page.state().get("trace") == "1" and page.all(".trace mark"))
    assert page.run(
        """const [mark, box] = [".trace mark", ".trace .scrolling"].map(
            (selector) => document.querySelector(selector).getBoundingClientRect());
        return mark.top >= box.top && mark.bottom <= box.bottom"""
    )
    page.press("r")
    assert page.first(".trace .raw").get_property("textContent") == TRACE.replace("\0", "␀")
    page.press(Keys.ESCAPE)
    page.counts("1 problem, 1 response")
    assert page.browser.switch_to.active_element.text == "p21"


def test_mathematics_and_markdown_are_typeset(page):
    page.open("problem=p29")
    question = page.first(".question")
    assert not re.search(r"\\|\*\*|###|draw|\^", question.text) and "costs $5 or $6" in question.text
    page.sees(".question b", "Find")
    assert len(page.all(".question [data-mml-node=mover]")) == 2
    page.first(".question [data-mml-node=menclose] line")
    for place in (".truth", ".given"):
        assert page.run(f"return document.querySelectorAll('{place} [data-mml-node=msup]').length") == 59
    assert len({drawing.location["y"] // 20 for drawing in page.all(".truth svg")}) > 1


def test_a_formula_changes_no_other_and_sets_no_link_or_colour(page):
    page.open("problem=p29")
    page.first(".question svg")

    def drawing(source):
        return page.run("return formula(arguments[0]).firstChild?.innerHTML ?? null", source)

    root = drawing(r"\sqrt2")
    for source in (
        r"\def\sqrt{1}",
        r"\DeclareMathOperator{\sqrt}{no}",
        r"\rule{1em}{9999em}",
        r"\require{html}",
    ):
        assert drawing(source) is None
    assert root and drawing(r"\sqrt2") == root
    assert drawing(r'\mmlToken{mi}[href="/x" style="opacity:0" mathcolor="white"]{h}') == drawing("h")
    assert drawing(r"\begin{alignedat}{9999999999}a&b\end{alignedat}")


def test_model_text_stays_text_and_nothing_is_fetched(page, folder):
    asked = []

    class Files(SimpleHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            super().do_GET()

    with serving(partial(Files, directory=folder)) as address:
        Files.log_message = lambda *_: None
        page.browser.get(f"{address}/report.html#problem=p7")
        page.sees(".response", "</script><script>document.title = 'ran'</script><img")
        page.sees(".response", "![a](/image) [b](javascript:1)")
        page.sees(".column h3", NAMES[1])
    assert not page.browser.find_elements("css selector", "#problem-body :is(script, img, [href], [src])")
    assert asked == ["/report.html"] and page.browser.title != "ran"


@pytest.mark.parametrize(
    "address", ["view=overview", "view=run", "view=compare", "view=responses", "problem=p29"]
)
def test_each_view_fits_a_dark_phone_in_a_sandboxed_frame(page, folder, address):
    (folder / "frame.html").write_text(
        f'<link rel="icon" href="data:,"><iframe sandbox="allow-scripts" src="report.html#{address}" '
        'style="width: 360px; height: 700px; color-scheme: dark"></iframe>'
    )
    with serving(partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        page.browser.get(f"{server}/frame.html")
        page.browser.switch_to.frame(0)
        page.first("main :is(td, article, .response .prose)")
    assert page.run("return document.documentElement.scrollWidth") <= 360
    assert page.run("return getComputedStyle(document.body).backgroundColor") == "rgb(15, 19, 26)"
    if address == "view=run":
        score = page.first("#runs td[data-value]").rect
        assert score["x"] + score["width"] <= 340
    if address == "problem=p29":
        assert page.run("const box = document.querySelector('.truth .prose'); return box.scrollWidth") < 300
        assert page.first(".question [title^='123456789']").rect["height"] < 30  # A number is never broken.
        page.first("#back").click()
        page.counts("30 problems, 60 responses")


def test_texts_beside_a_large_page_are_searched_or_said_to_be_missing(page, folder, tmp_path):
    page.path = tmp_path / "big #1.html"
    _, texts = pages.write_report(open_runs(folder / "own.jsonl"), page.path, most_inline=0)
    page.open("q=heron")
    page.counts("1 problem, 1 response")
    texts.rename("elsewhere")
    page.open("q=heron")
    page.sees("#unread", "60 responses could not be searched")
    page.open("problem=p21")
    page.sees(".response", "the folder big #1_texts")


def test_a_runs_samples_stand_side_by_side(page, good_run, poor_run, tmp_path):
    hardmath("report", good_run, poor_run)
    page.path = tmp_path / "report.html"
    page.open("task=hardmath_fresh&part=roots")
    page.first(".truth svg")
    overhangs = "[...document.querySelectorAll('.prose')].map((node) => node.scrollWidth - node.clientWidth)"
    assert max(page.run(f"return {overhangs}")) <= 1
    page.counts("50 problems, 150 responses")
    page.all("article .square")[2].click()
    page.sees(".column .verdict", "sample 2 · 7 tokens")
    page.sees(".column .verdict", "partial 0.50")


@pytest.mark.slow
def test_print_keeps_every_column(chromium, tmp_path):
    wide = [
        {"problem": f"Echo {n}.", "gold": n, "response": boxed(n), "kind": f"category{n % 20}"}
        for n in range(40)
    ]
    hardmath("report", write_json_lines(tmp_path / "wide.jsonl", wide))
    paper = {"width": 700, "height": 1000, "deviceScaleFactor": 1, "mobile": False}  # A4 within its margins
    chromium.get((tmp_path / "report.html").as_uri())
    try:
        chromium.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", paper)
        chromium.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
        assert len(chromium.find_elements("css selector", "#part-2 th")) == 21
        assert chromium.execute_script("return document.documentElement.scrollWidth") <= 700
    finally:
        chromium.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": ""})
        chromium.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_a_response_that_loops_is_shown_whole(page, tmp_path):
    loops = (
        "".join(sign * 20_000 for sign in (r"\[ ", r"\boxed{", "[asy]", r"\begin{array}", "**a ")) + "End."
    )
    hardmath("report", write_json_lines(tmp_path / "in.jsonl", [{"id": "a", "gold": 1, "response": loops}]))
    page.path = tmp_path / "report.html"
    page.open("problem=a")
    shown = page.first(".response .prose").get_property("textContent")
    assert shown == loops


@pytest.mark.parametrize("name", ["formula_run", "search"])
def test_a_search_or_a_formula_run_has_its_views(page, tmp_path, name):
    hardmath("report", CHECKOUT / "tests/released/stored" / name)
    page.path = tmp_path / "report.html"
    page.open()
    page.first("#overview table")
    page.first("nav [data-view=run]").click()
    page.first("#runs table")
    assert not page.all("#overview")

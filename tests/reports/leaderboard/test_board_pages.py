"""The leaderboard as a visitor's browser shows it."""

from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler
from urllib.parse import parse_qs, urlsplit

import pytest
from helpers import hardmath, serving
from selenium.common import StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait
from simulated_entries import submit

from hardmath_lm_eval.benchmarks import catalogue
from hardmath_lm_eval.leaderboard.site import pages as site
from hardmath_lm_eval.reports.tables import percent

NUMERIC, SYMBOLIC = BOTH = "hardmath_fresh_nondim_numeric", "hardmath_fresh_nondim_symbolic"
MARKUP = "\"'><img src=x onerror=document.title='ran'></script>&#x#"
REPOSITORY = "https://example.org/lab/board"
PAGES = ("index.html", "entries/markup.html", f"sets/{NUMERIC}.html", "submit.html")
# A Space's frame allows more than this. Here the page has no origin, storage or clipboard.
SANDBOX = "allow-scripts"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """The site's address, and the paths that were asked for."""
    folder, asked = tmp_path_factory.mktemp("board"), []
    submit(folder / "all/strong", "org/strong", BOTH, 1, 9000, words="Strong thought. ", quantize="nf4")
    submit(folder / "all/markup", MARKUP, BOTH, 0.5, 800, words=MARKUP, system_prompt=MARKUP, shots=4)
    submit(folder / "all/weak", "org/weak-" + "w" * 80, BOTH, 0.1, 10_000)
    submit(folder / "all/partial", "org/partial", [SYMBOLIC], 0.7, 90)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(site, "_MOST_INLINE", 0)  # as with long traces, whose texts lie beside the page
        hardmath("leaderboard", folder / "all", "--output", folder / "site", "--repository", REPOSITORY)

    class Files(SimpleHTTPRequestHandler):
        def __init__(self, *request):
            super().__init__(*request, directory=folder / "site")

        def log_request(self, code, *_):
            asked.append((self.path, int(code)))

    with serving(Files) as address:
        yield address, asked


@contextmanager
def framed(browser, tmp_path, address, width=1200, scheme="light", sandbox=SANDBOX):
    """In a frame of another origin, which also sets the width and the colours in either browser."""
    style = f"width: {width}px; height: 700px; border: 0; color-scheme: {scheme}"
    (tmp_path / "host.html").write_text(
        f'<iframe src="{address}" sandbox="{sandbox}" style="{style}"></iframe>'
    )
    browser.set_window_size(1300, 950)
    browser.get((tmp_path / "host.html").as_uri())
    browser.switch_to.frame(0)
    try:
        yield partial(visible_elements, browser)
    finally:
        browser.switch_to.default_content()


def visible_elements(browser, selector):
    return WebDriverWait(browser, 30, ignored_exceptions=[StaleElementReferenceException]).until(
        lambda _: [
            element for element in browser.find_elements("css selector", selector) if element.is_displayed()
        ]
    )


def texts(elements):
    return [element.text for element in elements]


def test_a_visitor_gets_from_the_overview_to_a_response_and_back(served, browser, tmp_path):
    address, asked = served
    with framed(browser, tmp_path, f"{address}/index.html") as find:
        assert find("#lead")[0].text.startswith("org/strong leads with 100.0%")
        assert texts(find("#ranking tbody .rank")) == ["1", "2", "3", "–"]
        assert texts(find("#ranking .tag")) == ["quantised: nf4", "4-shot", "system prompt"]
        find("#ranking .model a")[1].click()
        assert MARKUP in find("#settings")[0].text and find("h1")[0].text == MARKUP
        assert "2026-03-01" in find("#versions")[0].text
        right = round(float(find("#scores .score b")[0].text) / 2)
        find("#scores a[href*='verdict=right']")[0].click()
        find("#problems article")
        assert f"{right} " in find("#count")[0].text
        find("#leaderboard")[0].click()
        find("#ranking thead a")[0].click()
        find(".strip i.s4")[0].click()
        WebDriverWait(browser, 30).until(lambda _: "Strong thought." in find("#problem")[0].text)
        assert len(find("#problem .column")) == 4
        assert browser.execute_script(
            "return document.title != 'ran' && !document.querySelector('img[src=x]')"
        )
    assert {code for _, code in asked} <= {200, 304} and any(path.endswith(".js") for path, _ in asked)


def test_numbers_sort_as_numbers_and_all_by_keyboard(served, browser, tmp_path):
    def press(*keys):
        ActionChains(browser).send_keys(*keys).perform()

    def tab_to(text):
        for _ in range(40):
            press(Keys.TAB)
            if browser.execute_script("return document.activeElement.innerText.trim()") == text:
                return
        pytest.fail(f"Tab never reaches {text}")

    browser.get(f"{served[0]}/index.html")
    tab_to("Average")
    for order in (["1", "2", "3", "–"], ["3", "2", "1", "–"]):
        press(Keys.ENTER)
        assert texts(visible_elements(browser, "#ranking tbody .rank")) == order
    visible_elements(browser, "#find")[0].send_keys("NF4")
    assert texts(visible_elements(browser, "#ranking tbody .model a")) == ["org/strong"]
    tab_to("50 problems")
    press(Keys.ENTER)
    visible_elements(browser, "#problems")
    tab_to("Tokens")
    press(Keys.SPACE)
    assert texts(visible_elements(browser, "#ranking td:nth-child(9)")) == ["90", "800", "9,000", "10,000"]
    browser.execute_script("document.querySelector('.strip').focus()")
    press(Keys.END, Keys.ARROW_DOWN, Keys.ARROW_LEFT)
    problem = visible_elements(browser, "#pointed")[0].text.partition(": ")[0]
    press(Keys.ENTER)
    assert visible_elements(browser, "#problem h1")[0].text == problem


def test_the_address_keeps_the_order_and_the_words_to_find(served, browser):
    def shown():
        return texts(visible_elements(browser, "#ranking tbody .model a"))

    browser.get(f"{served[0]}/index.html")
    for _ in range(2):
        visible_elements(browser, "#ranking .model button")[0].click()
    visible_elements(browser, "#find")[0].send_keys("org/")
    expected, address = shown(), browser.current_url
    assert [name[:8] for name in expected] == ["org/weak", "org/stro", "org/part"]
    visible_elements(browser, "#ranking tbody .model a")[0].click()
    visible_elements(browser, "#scores button")[1].click()
    assert "scores=1-descending" in browser.current_url
    for come_back in (
        browser.back,
        browser.refresh,
        lambda: browser.get(address.replace("index", "%69ndex")),
    ):
        come_back()
        # Firefox may return before the page is replaced.
        wait = WebDriverWait(browser, 30, ignored_exceptions=[StaleElementReferenceException])
        wait.until(lambda _: shown() == expected)


@pytest.mark.slow
def test_every_linked_figure_is_that_of_its_list(chromium, tmp_path):
    tasks = [NUMERIC, next(iter(catalogue.BENCHMARKS["hardmath_deep"].tasks))]
    for name, skill, samples in (("first", 0.6, 1), ("second", 0.3, 2)):
        submit(f"all/{name}", name, tasks, skill, samples=samples)
    hardmath("leaderboard", "all")
    figures = set()
    for page in (tmp_path / "leaderboard").rglob("*.html"):
        if page.parent.name != "responses":
            chromium.get(page.as_uri())
            figures |= set(map(tuple, chromium.execute_script(LINKED_FIGURES)))
    assert len(figures) >= 18 and any("twins=only" in address for address, _ in figures)
    for address, figure in sorted(figures):
        chromium.get(address)
        chromium.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")
        visible_elements(chromium, "#count")
        verdict = parse_qs(urlsplit(address).fragment).get("verdict", ["right"])[0]
        listed, whole = (
            int(visible_elements(chromium, f"#verdict-{mark} b")[0].text) for mark in (verdict, "all")
        )
        assert percent(listed / whole) == figure, address


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_every_page_fits_a_phone_and_can_be_read(served, browser, tmp_path, scheme):
    for page in PAGES:
        with framed(browser, tmp_path, f"{served[0]}/{page}", 360, scheme) as find:
            find("h1")
            overflow, is_dark, contrast = browser.execute_script(MEASURE)
            assert (overflow, is_dark) == (0, scheme == "dark") and contrast >= 4.5, page


def test_the_figures_need_no_script(served, browser, tmp_path):
    with framed(browser, tmp_path, f"{served[0]}/index.html", sandbox="") as find:
        assert (find("#ranking .average b")[0].text, len(find(".bars a")), len(find(".dot"))) == (
            "100.0",
            3,
            3,
        )


LINKED_FIGURES = """
const links = [...document.querySelectorAll("td a[href*='view=responses']")];
return links.map((link) => [link.href, (link.querySelector("b") ?? link).textContent.trim()]);
"""

# How far the page reaches past the screen, whether it is dark, and the least contrast of any text.
MEASURE = """
const canvas = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
const light = (colour) => {
  canvas.fillStyle = colour;
  canvas.fillRect(0, 0, 1, 1);
  const parts = [...canvas.getImageData(0, 0, 1, 1).data];
  const [r, g, b] = parts.map((part) => ((part / 255 + 0.055) / 1.055) ** 2.4);
  return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
};
const behind = (node) => {
  const colour = getComputedStyle(node).backgroundColor;
  return colour === "rgba(0, 0, 0, 0)" ? behind(node.parentElement) : light(colour);
};
const written = [...document.querySelectorAll("a, main *")].filter((node) => node.firstChild?.data?.trim());
const ratios = written.map((node) => light(getComputedStyle(node).color) / behind(node));
const contrast = Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)));
const { scrollWidth, clientWidth } = document.documentElement;
return [scrollWidth - clientWidth, behind(document.body) < 0.2, contrast];
"""

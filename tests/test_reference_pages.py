"""The manual's links resolve, and the examples of its reference pages print what the pages show."""

import re

import pytest
from helpers import CHECKOUT

PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_relative_link_resolves(page):
    links = re.findall(r"\]\((?!\w+:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))
    assert [link for link in links if not resolves(page, link)] == []


@pytest.mark.parametrize("name", ["exact-answers", "hardmath", "generating", "search"])
def test_the_examples_print_what_the_page_shows(name, capsys):
    page = (CHECKOUT / "docs" / f"{name}.md").read_text(encoding="utf-8")
    examples = re.findall(r"(?s)```python\n(.*?)```\n\n```text\n(.*?)```", page)
    assert examples
    for code, output in examples:
        exec(code, {})  # noqa: S102
        assert capsys.readouterr().out == output

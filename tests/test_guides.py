"""The README and the guides, followed from top to bottom in an empty folder, with a scripted model."""

import re
import zlib
from pathlib import Path

import pytest
from helpers import CHECKOUT, boxed, hardmath, model_server, rows_of
from manual import blocks, hardmath_commands
from typer.main import get_command

from hardmath_lm_eval.benchmarks.benchmark import item_of
from hardmath_lm_eval.benchmarks.prompts import prompt_for
from hardmath_lm_eval.cli import app

GUIDES = "running models tasks release-table own-problems regrading training publishing reports".split()
PAGES = ["README.md", *(f"docs/{name}.md" for name in GUIDES)]
# These need a GPU, a Hub account or minutes, or read what such a command wrote. They are only parsed.
NOT_RUN = re.compile(r"--preset|--push|^datasets|runs/qwen|papers|grpo/")
# test_recipes.py and test_suite.py run these.
RUN_ELSEWHERE = re.compile(r"from trl |import ray")
SCORED_TASKS = ("aime26_boxed", "amc23_boxed", "hardmath_fresh_nondim_numeric")


@pytest.mark.parametrize("page", PAGES)
def test_every_command_parses(page, monkeypatch):
    monkeypatch.chdir(CHECKOUT)
    for block in blocks(page):
        for arguments in hardmath_commands(block):
            command = get_command(app)
            while hasattr(command, "commands"):
                command = command.commands[arguments.pop(0)]
            command.make_context("hardmath", arguments).close()


def scripted_model(tasks):
    """It is right more often if it is named `tuned`, and on some problems than on others."""
    golds = {prompt_for(item_of(row)): row["answer"] for task in tasks for row in rows_of(task)}

    def respond(body, _):
        prompt = body["messages"][-1]["content"]
        luck = zlib.crc32(f"{prompt}{body.get('seed')}".encode()) % 30
        if prompt not in golds:
            return boxed(54 + luck % 2)
        skill = 65 if body["model"].endswith("tuned") else 45
        return boxed(golds[prompt] if zlib.crc32(prompt.encode()) % 100 * 0.7 + luck < skill else 54)

    return respond


def printed_by(block, added_flags):
    printed = hardmath("demo") if "make demo" in block.text else ""
    for arguments in hardmath_commands(block):
        if not NOT_RUN.search(" ".join(arguments)):
            printed += hardmath(*arguments, *added_flags.get(arguments[0], []))
    return printed


def shapes(text):
    """The lines without their figures and padding, since a page may show a real model's scores."""
    return [" ".join(re.sub(r"\d+(\.\d+)?", "0", line).split()) for line in text.splitlines()]


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run_and_print_what_the_page_shows(page, request, tmp_path, monkeypatch, capsys):
    code = "".join(block.text for block in blocks(page))
    if "_boxed" in code:
        request.getfixturevalue("sources_folder")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MISTRAL_API_KEY", "not-a-real-key")
    printed = ""
    with model_server(scripted_model(task for task in SCORED_TASKS if task in code)) as url:
        # Math-Verify would take most of the time, so it runs only where a page shows its column.
        peer = "--math-verify" if "math_verify" in code else "--no-math-verify"
        added_flags = {"run": ["--base-url", url, peer], "judge": ["--base-url", url]}
        for block in blocks(page):
            if name := re.fullmatch(r'title="(.*)"', block.label):
                Path(name[1]).write_text(block.text, encoding="utf-8")
            elif block.label == "output":
                assert [line for line in shapes(block.text) if line not in shapes(printed)] == [], printed
            elif block.language == "sh":
                printed = printed_by(block, added_flags)
            elif block.language == "python" and not RUN_ELSEWHERE.search(block.text):
                exec(block.text, {})  # noqa: S102
                printed = capsys.readouterr().out

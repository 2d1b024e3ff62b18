"""The leaderboard's folder, its Space and its workflow."""

import html
import json
import os
import re
import shlex
import shutil
import subprocess
import sysconfig
import venv
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import yaml
from helpers import BIN, hardmath, model_server, repository, run
from simulated_entries import submit
from stand_in_hub import Repository, card_faults, stand_in_hub

from hardmath_lm_eval.leaderboard.site.hosting import CODEOWNERS, WORKFLOW
from hardmath_lm_eval.util import folders
from hardmath_lm_eval.util.errors import InputError
from hardmath_lm_eval.util.outputs import RECEIPTS

NUMERIC, SYMBOLIC = "hardmath_fresh_nondim_numeric", "hardmath_fresh_nondim_symbolic"
PACKAGE, TITLE = "git+https://example.org/lab/hardmath-lm-eval@1a2b", "Lab's $(board): #1"
SET_UP = (
    "leaderboard",
    "submissions",
    "--set-up",
    "lab/board",
    "--repository",
    "https://example.org/lab/board",
)


BUILD = ("leaderboard", "all", "--output", "site", "--no-responses")


def files_in(folder):
    return set(folders.files_in(Path(folder)))


def test_a_rebuild_removes_a_withdrawn_entry_and_nothing_of_the_operators():
    submit("all/stays", "org/stays", [NUMERIC], 0.5)
    submit("all/goes", "org/goes", [SYMBOLIC], 0.5)
    hardmath(*BUILD)
    assert list(card_faults(card := Path("site/README.md").read_text())) == [] and "sdk: static" in card
    Path("site/README.md").write_text(card + "Ours.")
    Path("site/entries/notes.html").write_text("Ours.")
    before = files_in("site")
    shutil.rmtree("all/goes")
    hardmath(*BUILD)
    assert before - files_in("site") == {"entries/goes.html", f"sets/{SYMBOLIC}.html"}
    assert Path("site/README.md").read_text().endswith("Ours.")
    for page in Path("site").rglob("*.html"):
        links = {urlsplit(link).path for link in re.findall(r'<a [^>]*href="(.*?)"', page.read_text())}
        assert all((page.parent / link).is_file() for link in links - {""}), page


def test_an_edited_page_is_never_replaced():
    submit("all/first", "org/first", [NUMERIC], 0.5)
    hardmath(*BUILD)
    page = Path("site/entries/first.html")
    page.write_text("Mine.")
    with pytest.raises(InputError, match="first.html exists"):
        hardmath(*BUILD)
    assert page.read_text() == "Mine."


def test_a_site_from_before_receipts_is_rebuilt_in_place():
    submit("all/stays", "org/stays", [NUMERIC], 0.5)
    submit("all/goes", "org/goes", [NUMERIC], 0.7)
    hardmath(*BUILD)
    for receipts in list(Path("site").rglob(RECEIPTS)):
        receipts.unlink()
    before = files_in("site")
    listed = [*(before - {"README.md", "leaderboard.json"}), "../outside.html"]
    Path("site/leaderboard.json").write_text(json.dumps({"format_version": 1, "files": listed}))
    for name in ("outside.html", "site/notes.html"):
        Path(name).write_text("Mine.")
    shutil.rmtree("all/goes")
    hardmath(*BUILD)
    assert files_in("site") ^ before == {"entries/goes.html", "notes.html"} and Path("outside.html").exists()
    assert "org/goes" not in Path("site/index.html").read_text()


@pytest.mark.parametrize("name", ["README.md", "index.html", "scores.csv", "leaderboard.json"])
def test_a_folder_with_other_files_is_left_alone(name):
    submit("all/one", "org/one", [NUMERIC], 0.5)
    Path("mine").mkdir()
    Path("mine", name).write_text("Mine.")
    with pytest.raises(InputError, match="--output"):
        hardmath("leaderboard", "all", "--output", "mine", "--no-responses")
    assert files_in("mine") == {name} and Path("mine", name).read_text() == "Mine."


def test_set_up_opens_an_empty_board_and_keeps_an_edited_workflow():
    with pytest.raises(InputError, match="cannot hold"):
        hardmath(*SET_UP, "--package", PACKAGE, "--title", "${{ secrets.HF_TOKEN }}")
    for _ in range(2):
        hardmath(*SET_UP, "--package", PACKAGE, "--average", "hardmath,aime25_boxed")
    assert "There is no entry yet" in Path("leaderboard/index.html").read_text()
    page = Path("leaderboard/submit.html").read_text()
    assert all(part in page for part in (PACKAGE, "--tasks hardmath,aime25_boxed", f'href="{SET_UP[-1]}"'))
    assert CODEOWNERS.read_text().endswith("\n* @lab\n/submissions/\n")
    hardmath(*SET_UP, "--package", PACKAGE, "--owner", "lab/maintainers")
    assert "--average=hardmath,aime25_boxed" in WORKFLOW.read_text()
    assert "* @lab/maintainers\n" in CODEOWNERS.read_text()
    WORKFLOW.write_text("Mine.")
    with pytest.raises(InputError, match="may hold your edits"):
        hardmath(*SET_UP, "--package", PACKAGE)
    assert WORKFLOW.read_text() == "Mine."


def test_a_site_without_a_destination_has_no_submit_page():
    submit("all/one", "org/one", [NUMERIC], 0.5)
    hardmath(*BUILD, *SET_UP[-2:])
    assert "submit.html" in files_in("site")
    assert "no Submit page" in hardmath(*BUILD) and "submit.html" not in files_in("site")


def test_new_entries_leave_the_sets_of_the_average_as_they_were_set_up():
    submit("submissions/first", "org/first", [NUMERIC], 0.5)
    hardmath(*SET_UP, "--package", PACKAGE, "--no-responses")
    for name in ("second", "third"):
        submit(f"submissions/{name}", name, [SYMBOLIC], 0.5)
    assert f"The average is of {NUMERIC}." in hardmath("leaderboard", "submissions", "--no-responses")
    shutil.copytree("submissions", "all")
    assert f"The average is of {SYMBOLIC}." in hardmath(*BUILD)


@pytest.mark.slow
def test_restricted_problems_never_reach_a_space(sources_folder, tmp_path):
    restricted = ["math_perturb_hard", "math_level5_geometry", "aime25_boxed"]
    submit("all/one", "org/one", [NUMERIC, *restricted], 0.5)
    with stand_in_hub(tmp_path / "home") as (repositories, env):
        space = repositories["lab/board"] = Repository(private=False)
        space.files["responses/math_perturb_hard.html"] = b"From an earlier build."
        printed = run("hardmath", "leaderboard", "all", "--push", "lab/board", env=env).stdout
    assert {name for name in space.files if "responses/" in name} == {"responses/hardmath_fresh.html"}
    assert "left out" in printed and b"responses/math" not in b"".join(space.files.values())


@pytest.mark.slow
def test_the_submit_pages_commands_make_an_entry_from_a_clean_install(tmp_path):
    """The package is installed anew by the page's command. Only its dependencies are this environment's."""
    package = f"git+{repository(tmp_path / 'hardmath-lm-eval')}"
    hardmath(*SET_UP, "--package", package, "--average", NUMERIC, "--no-responses")
    blocks = re.findall(
        r'<pre id="(\w+)".*?<code>(.*?)</code>', Path("leaderboard/submit.html").read_text(), re.S
    )
    commands = {name: html.unescape(text) for name, text in blocks}
    venv.create(tmp_path / "env", symlinks=True)
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    git = "git config user.name Test; git config user.email test@example.org; git config push.default current"
    script = [
        f'source env/bin/activate; pip() {{ {BIN}/uv pip "$@" --no-deps; }}',
        f"git init -q --bare fork.git; git clone -q fork.git clone; cd clone; {git}",
        *(commands[name] for name in ("server", "bundle", "send")),
        "cd ..; git clone -q fork.git merged; command -v hardmath",
    ]
    with model_server(lambda *_: "No.") as address:
        text = "\n".join(script).replace("http://localhost:8000/v1", address)
        printed = run(Path(shutil.which("bash")), "-ec", text, env={"PYTHONPATH": None}).stdout
    assert "Accepted: my-model" in printed and str(tmp_path / "env/bin/hardmath") in printed
    assert (packages / "hardmath_lm_eval/__init__.py").is_file()
    hardmath("leaderboard", "merged/submissions", "--output", "site", "--no-responses")
    assert "org/model scores 0.0%" in Path("site/index.html").read_text()
    assert commands["local"] == commands["server"].replace("[api]", "[vllm]").replace(
        "--base-url http://localhost:8000/v1 ", ""
    )


@pytest.mark.slow
def test_the_workflow_checks_a_submission_and_publishes_the_space(tmp_path):
    hardmath(*SET_UP, "--package", PACKAGE, "--title", TITLE, "--no-responses")
    steps = yaml.safe_load(WORKFLOW.read_text())["jobs"]["leaderboard"]["steps"]
    install, check, publish = (step for step in steps if "run" in step)
    assert shlex.split(install["run"]) == ["pip", "install", f"hardmath-lm-eval @ {PACKAGE}"]
    assert "secrets" not in str(check)
    git = "git -c user.name=Test -c user.email=test@example.org"
    with stand_in_hub(tmp_path / "home") as (repositories, env):
        variables = os.environ | {name: str(value) for name, value in env.items()}
        variables |= {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", "RUNNER_TEMP": str(tmp_path)}

        def after_a_commit(script):
            script = f"git init -q; git add submissions; {git} commit -qm Change\n{script}"
            command = ["bash", "-eo", "pipefail", "-c", script]
            return subprocess.run(command, env=variables, capture_output=True, text=True)

        submit("submissions/first", "org/first", [SYMBOLIC], 0.5)
        assert after_a_commit(publish["run"]).returncode == 0
        assert RECEIPTS not in subprocess.check_output(["git", "ls-files"], text=True)
        space = repositories["lab/board"]
        assert space.private and space.files.keys() == files_in("site") - {"leaderboard.json"}
        assert yaml.safe_load(space.files["README.md"].split(b"---")[1])["title"] == TITLE

        submit("submissions/it's new", "org/new", [NUMERIC], 0.5)
        shutil.copytree("submissions/first", "submissions/copy")
        done = after_a_commit(check["run"])
        assert done.returncode == 1 and "Rejected copy" in done.stdout and "Accepted: it's new" in done.stdout

        for name in ("first", "copy"):
            shutil.rmtree(f"submissions/{name}")
        assert after_a_commit(check["run"] + publish["run"]).returncode == 0
        assert {name for name in space.files if name.startswith("entries/")} == {"entries/it_s_new.html"}

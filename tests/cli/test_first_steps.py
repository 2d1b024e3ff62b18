"""What a newcomer meets: the demo, the help, the terminal's tables, and advice on installing."""

import errno
import re
import runpy
import shlex
import sys

import pytest
from helpers import CHECKOUT, hardmath

from hardmath_lm_eval.cli.terminal import print_table
from hardmath_lm_eval.util.errors import InputError
from hardmath_lm_eval.util.extras import require
from hardmath_lm_eval.util.files import replacing


@pytest.mark.slow
def test_the_demo_sets_our_verdicts_beside_math_verify(tmp_path):
    printed = hardmath("demo", "--output", tmp_path / "demo.html")
    ours, theirs = (re.findall(rf"^{label}  +(\w+)", printed, re.M) for label in ("hardmath", "Math-Verify"))
    assert ours == ["right", "right", "right", "wrong", "wrong", "undecided", "partial"]
    assert theirs == ["right", "wrong", "wrong", "right", "right", "right", "needs"]
    assert "examples" in (tmp_path / "demo.html").read_text(encoding="utf-8")


def test_the_reference_of_commands_is_current(capsys):
    runpy.run_path(CHECKOUT / "scripts/command_reference.py")
    page = capsys.readouterr().out
    assert page == (CHECKOUT / "docs/commands.md").read_text(encoding="utf-8"), "Run `make commands`."
    assert "`: None" not in page, "Every option has its help."


def test_wide_figures_go_on_below_and_empty_columns_are_left_out(capsys):
    scores = [f"5{digit}.0 [40.0, 60.0]" for digit in range(8)]
    rows = [["algebra", "-", "0.0", *scores], ["geometry", "", "0.0", *scores]]
    print_table(["set", "unused", "partial", *"abcdefgh"], rows)
    printed = capsys.readouterr().out
    assert max(map(len, printed.splitlines())) <= 100
    assert printed.count("algebra") == 2 and "unused" not in printed
    assert all(printed.count(score) == 2 for score in scores)
    assert "Zero in every row: partial." in printed


@pytest.mark.parametrize(("installer", "program"), [("pip", sys.executable), ("uv", "uv")])
def test_a_missing_extra_is_named_by_its_own_requirements(installer, program, tmp_path, monkeypatch):
    (record := tmp_path / "hardmath_lm_eval-1.dist-info").mkdir()
    (record / "INSTALLER").write_text(installer)
    requirements = ["numpy", "torch>=2.6; extra == 'hf'", "ray; extra == 'ray'"]
    (record / "METADATA").write_text("".join(f"Requires-Dist: {line}\n" for line in requirements))
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InputError, match="absent_module is not installed") as error:
        require("hf", "absent_module")
    command = shlex.split(str(error.value).splitlines()[-1])
    assert command[0] == program and sys.executable in command
    assert command[-1] == "torch>=2.6" and not {"numpy", "ray"} & set(command)


def test_a_full_disk_names_the_file(tmp_path):
    with pytest.raises(OSError) as error, replacing(tmp_path / "run.json"):
        raise OSError(errno.ENOSPC, "No space left on device")
    assert error.value.filename == str(tmp_path / "run.json")

import subprocess
import sys

from hardmath_lm_eval.util import outputs


def test_two_commands_may_write_one_file_at_once(tmp_path):
    path = tmp_path / "report.html"
    with outputs.writing(path, "report") as slower:
        slower.write_text("slower")
        faster = (
            "import pathlib, sys; from hardmath_lm_eval.util.outputs import write_text\n"
            "write_text(pathlib.Path(sys.argv[1]), 'faster', 'report')"
        )
        subprocess.run([sys.executable, "-c", faster, path], check=True)
    assert path.read_text() == "slower"


def test_what_a_killed_command_left_is_removed(tmp_path):
    dying = (
        "import os, pathlib, sys; from hardmath_lm_eval.util.files import replacing\n"
        "with replacing(pathlib.Path(sys.argv[1])) as scratch: scratch.touch(); os._exit(9)"
    )
    subprocess.run([sys.executable, "-c", dying, tmp_path / "report.html"])
    assert len(list(tmp_path.glob(".*.part"))) == 1
    outputs.write_text(tmp_path / "report.html", "whole", "report")
    assert not list(tmp_path.glob(".*.part"))

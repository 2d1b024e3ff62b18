"""The built wheel, in a new environment that borrows only the dependencies of this one."""

import sysconfig
import venv
from pathlib import Path

import pytest
from helpers import CHECKOUT, run

# lm-eval's own 14,000 tasks take long to index, so show the folders that it is about to index.
FOLDERS = """
import lm_eval.tasks.manager as manager
{before}
manager.TaskIndex.build = lambda self, paths: print([path.name for path in paths]) or {{}}
manager.TaskManager({arguments})
"""


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run("uv", "build", "--quiet", "--wheel", "--out-dir", folder, CHECKOUT)
    venv.create(folder / "env", symlinks=True)
    python = folder / "env/bin/python"
    run("uv", "pip", "install", "--quiet", "--no-deps", "--python", python, next(folder.glob("*.whl")))
    (next(folder.glob("env/lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return python


def folders(python, arguments="", before="", **env):
    program = FOLDERS.format(arguments=arguments, before=before)
    return run(python, "-c", program, cwd=python.parent, env=env).stdout.strip()


def test_our_tasks_come_after_lm_evals_and_before_the_users(python):
    assert folders(python, "include_path='mine'") == "['tasks', 'hardmath_lm_eval_tasks', 'mine']"


def test_opting_out_and_registering_by_hand(python):
    assert folders(python, HARDMATH_NO_DISCOVERY=1) == "['tasks']"
    twice = "import hardmath_lm_eval as h; h.register(); h.register()"
    assert folders(python, before=twice, HARDMATH_NO_DISCOVERY=1) == "['tasks', 'hardmath_lm_eval_tasks']"


def test_a_broken_install_leaves_lm_eval_working(python):
    program = "import sys; sys.modules['hardmath_lm_eval'] = None" + FOLDERS.format(arguments="", before="")
    done = run(python, "-c", program, cwd=python.parent)
    assert done.stdout.strip() == "['tasks']"
    assert "could not add its tasks" in done.stderr


def test_a_python_start_imports_only_the_hook(python):
    done = run(python, "-c", "import sys; print(*[name for name in sys.modules if 'hardmath' in name])")
    assert done.stdout.split() == ["_hardmath_lm_eval_hook"]


def test_the_wheel_holds_every_task_and_data_file(python):
    installed = Path(run(python.parent / "hardmath", "tasks", "--path").stdout.strip())
    assert python.parent.parent in installed.parents

    def names(folder):
        return {path.relative_to(folder) for path in folder.rglob("*.*") if path.suffix != ".pyc"}

    assert names(installed) == names(CHECKOUT / "tasks")
    moved = {Path("harness/hook.py"), Path("harness/hardmath_lm_eval.pth")}
    assert names(installed.parent / "hardmath_lm_eval") == names(CHECKOUT / "hardmath_lm_eval") - moved

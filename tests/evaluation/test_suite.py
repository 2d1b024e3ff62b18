"""Suite files, shards and the cap on cost."""

import os
import re
import shutil
import subprocess
import threading
from pathlib import Path

import pytest
from helpers import BIN, CHECKOUT, boxed, hardmath, model_server, reply, results_of, run

from hardmath_lm_eval import open_run
from hardmath_lm_eval.util.errors import InputError


@pytest.fixture(autouse=True)
def problems(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sums.csv").write_text("problem,answer\n" + "".join(f"Add {n} and 0.,{n}\n" for n in range(8)))
    Path("rounded.csv").write_text("problem,answer\nRound 301 a little.,300.5\nRound 5 a lot.,7\n")


def respond(body, _=None):
    """Its answer and its length depend on the problem and the seed alone."""
    number = int(re.search(r"(?:Add|Round) (\d+)", body["messages"][-1]["content"])[1])
    is_wrong = "Add" in body["messages"][-1]["content"] and body["seed"] % 3 == 0
    usage = {"prompt_tokens": 50, "completion_tokens": 10 + body["seed"] % 50}
    return reply(f"{body['seed']} " + boxed(number + is_wrong)) | {"usage": usage}


@pytest.fixture
def server():
    bodies = []
    with model_server(lambda body, _: bodies.append(body) or respond(body)) as url:
        yield url, bodies


def suite(text, *flags):
    Path("suite.yaml").write_text(text)
    return hardmath("run", "--config", "suite.yaml", *flags)


def outcome(folder):
    opened = open_run(folder)
    assert opened.finished
    return opened.to_pandas().to_csv(), opened.settings, results_of(folder)["results"]


SUITE = """\
output: runs
temperature: 0.6
no_math_verify: true
base_url: {url}
models:
  - org/base
  - {{name: 1.10, model: tuned, temperature: 0.9, model_args: {{num_concurrent: 2}}}}
tasks:
  - {{task: sums.csv, samples: {samples}, limit: 3}}
  - {{task: rounded.csv, tolerance: 0.01, temperature: 0, max_tokens: 77}}
"""


def test_the_nearest_setting_wins_and_a_suite_resumes_and_grows(server):
    url, bodies = server
    assert "16 requests are left" in suite(SUITE.format(url=url, samples=2), "--dry-run")
    assert not bodies and not Path("runs").exists()
    suite(SUITE.format(url=url, samples=2))
    asked = {(body["model"], body["temperature"], body["max_tokens"]) for body in bodies}
    assert asked == {("org/base", 0.6, 4096), ("org/base", 0, 77), ("tuned", 0.9, 4096), ("tuned", 0, 77)}
    tuned = open_run("runs/1.10")
    assert {task: len(attempts) for task, attempts in tuned.tasks.items()} == {"sums": 6, "rounded": 2}
    assert tuned.scores["rounded"].value == 0.5 and open_run("runs/base").name == "base"
    assert open_run(next(Path("runs/1.10").glob("results_*"))).scores == tuned.scores
    hardmath("report", "runs", "--output", "table.md")
    table = Path("table.md").read_text()
    assert table.index("| base") < table.index("| 1.10") and "Only some problems of sums (8 in all)" in table
    assert "6 requests are left" in suite(SUITE.format(url=url, samples=3), "--dry-run")
    suite(SUITE.format(url=url, samples=3))
    assert len(bodies) == 16 + 6
    with pytest.raises(InputError, match="(?s)2 of 2 runs are unfinished.*for rounded, max_tokens was 77"):
        suite(SUITE.format(url=url, samples=3).replace("77", "78"))
    with pytest.raises(InputError, match="can only grow"):
        suite(SUITE.format(url=url, samples=3).rpartition("  - ")[0])


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (
            "tasks:\n- {task: sums.csv, sample: 2}",
            r"line 4: There is no key 'sample'. Did you mean samples\?",
        ),
        ("tasks:\n- sums.csv\n- aime24_boxd", r"line 5: .*Did you mean aime24_boxed\?"),
        ("tasks: [sums.csv]\nlimit: 0", "line 4: limit: .*1"),
        ("tasks: [sums.csv]\nlimit: 1\nlimit: 2", "line 5: limit.* twice"),
        ("tasks: [sums.csv, sums.csv]", "line 3: sums.csv.* twice"),
        ("tasks: [{task: sums.csv, model: other}]", "line 3: model is for a whole run"),
        ("tasks: [{task: aime24_boxed, tolerance: 0.1}]", "line 3: tolerance is for your own problems"),
        ("tasks: [{samples: 2}]", "line 3: Name a task"),
        ("tasks: [sums.csv\n", "line 4 is not valid YAML"),
        ("tasks: [sums.csv]\nmodels: [a/dummy, b/dummy]", "line 4: two models are named dummy"),
        ("tasks: [sums.csv]\nmodels: ['steps/*']", "line 4: no folder matches"),
        ("tasks: [sums.csv]\nmax_cost: 1", "needs --price"),
        ("tasks: [sums.csv]\nprice: [1, -2]", "--price takes"),
        ("tasks: [sums.csv]\nshard: 0/4", "K from 1 to N"),
        ("", "has no tasks"),
    ],
)
def test_a_fault_in_a_suite_is_named_before_anything_runs(lines, message):
    with pytest.raises(InputError, match=message):
        suite(f"output: runs\nmodel: dummy\n{lines}")
    assert not Path("runs").exists()


@pytest.mark.parametrize("example", ["release.yaml", "papers.yaml"])
def test_the_example_suites_are_sound(example, monkeypatch):
    planned = []
    monkeypatch.setattr("hardmath_lm_eval.cli.run_models.run_all", planned.extend)
    for step in (1000, 200):
        Path(f"checkpoints/checkpoint-{step}").mkdir(parents=True)
    hardmath("run", "--config", CHECKOUT / "examples" / example)
    assert len(planned) > 1 and len(planned[0].parts) == 2


@pytest.mark.slow
def test_each_checkpoint_loads_once_and_is_freed_before_the_next(monkeypatch):
    import weakref

    import tiny_models
    from lm_eval.models.huggingface import HFLM

    loads, usual = [], HFLM.__init__

    def noting(self, *arguments, **options):
        assert not any(model() for _, model in loads)
        usual(self, *arguments, **options)
        loads.append((Path(options["pretrained"]).name, weakref.ref(self.model)))

    monkeypatch.setattr(HFLM, "__init__", noting)
    for step in (100, 20):
        tiny_models.saved(Path(f"out/checkpoint-{step}"))
    text = """{output: runs, backend: hf, limit: 1, math_verify: false, models: ['out/checkpoint-*'],
        tasks: [{task: sums.csv, samples: 2, max_tokens: 3}, {task: rounded.csv, max_tokens: 5}]}"""
    suite(text)
    suite(text)
    assert [name for name, _ in loads] == ["checkpoint-20", "checkpoint-100"]
    assert list(open_run("runs/checkpoint-20").to_pandas()["completion_tokens"]) == [3, 3, 5]


def command(url, output, *more):
    flags = "--model m --tasks sums.csv,rounded.csv --samples 3 --max-tokens 100 --no-math-verify"
    return "run", *flags.split(), "--base-url", url, "--output", str(output), *more


def test_shards_in_folders_of_their_own_merge_into_the_whole_run(server):
    url, bodies = server
    hardmath(*command(url, "whole"))
    for number in (1, 2, 3):
        hardmath(*command(url, f"job{number}", "--shard", f"{number}/3"))
    for number in (1, 3):
        shutil.copytree(f"job{number}", "merged", dirs_exist_ok=True)
    assert "Shard 2/3 is missing" in open_run("merged").notes[0]
    with pytest.raises(InputError, match="Shard 2/3 is missing"):
        hardmath(*command(url, "merged"))
    shutil.copytree("job2", "merged", dirs_exist_ok=True)
    assert open_run("merged").scores["sums"] == pytest.approx(open_run("whole").scores["sums"])
    hardmath(*command(url, "merged"))
    assert outcome("merged") == outcome("whole") and len(bodies) == 2 * 30
    hardmath(*command(url, "merged", "--samples", "4", "--shard", "1/3"))
    assert "Shards 2/3, 3/3 are missing" in open_run("merged").notes[-1]


def test_a_finished_run_is_graded_again_only_when_something_has_changed(server):
    def graded_at(*more):
        hardmath(*command(server[0], "out", *more))
        return results_of("out")["date"]

    first = graded_at()
    assert graded_at() == graded_at("--shard", "2/2") == first
    Path("rounded.csv").write_text(Path("rounded.csv").read_text().replace("300.5", "301"))
    assert graded_at() > first and open_run("out").scores["rounded"].value == 0.5
    graded_at("--name", "renamed")
    next(Path("out").glob("samples_sums*")).unlink()
    graded_at()
    assert open_run("out").name == "renamed" and any(Path("out").glob("samples_sums*"))


def test_a_shard_does_not_take_on_the_work_of_others_when_the_problems_change(server):
    url, bodies = server
    for shard in ("1/2", "2/2"):
        hardmath(*command(url, "out", "--shard", shard))
    Path("sums.csv").write_text(Path("sums.csv").read_text().replace("and 0", "and zero"))
    assert "12 requests are left" in hardmath(*command(url, "out", "--shard", "1/2", "--dry-run"))
    hardmath(*command(url, "out", "--shard", "1/2"))
    assert len(bodies) == 30 + 12 and "Shard 2/2 is missing" in open_run("out").notes[-1]


def test_shards_of_a_model_that_turns_out_to_think_ask_for_nothing_twice():
    ended = []

    def thinking(body, _):
        if body["max_tokens"] == 4096 and body["seed"] % 2:
            return reply("<think>Hm", "length")
        ended.append(body["seed"])
        return "<think>Hm</think>" + boxed(1)

    with model_server(thinking) as url:
        flags = (
            f"run --model m --tasks sums.csv --samples 2 --no-math-verify --base-url {url} --output".split()
        )
        hardmath(*flags, "whole")
        for shard in ("1/2", "2/2"):
            hardmath(*flags, "shared", "--shard", shard)
    assert len(ended) == 2 * 16 and outcome("shared") == outcome("whole")


@pytest.mark.slow
def test_four_shards_of_which_one_is_killed_and_resumed_equal_the_whole():
    victim, asked = [], []

    def killing(body, headers):
        asked.append(headers["Authorization"])
        if asked.count("Bearer doomed") == 3 and asked[-1] == "Bearer doomed":
            victim[0].kill()
        return respond(body)

    with model_server(killing) as url:
        hardmath(*command(url, "whole"))
        jobs = {
            number: subprocess.Popen(
                [
                    BIN / "hardmath",
                    *command(url, "shared", f"--shard={number}/4", "--model-args=num_concurrent=1"),
                ],
                env=os.environ | {"OPENAI_API_KEY": "doomed" if number == 3 else "spared"},
            )
            for number in (1, 2, 3, 4)
        }
        victim.append(jobs[3])
        assert [bool(job.wait()) for job in jobs.values()] == [False, False, True, False]
        assert "Shard 3/4 is missing" in open_run("shared").notes[0]
        hardmath(*command(url, "shared", "--shard=3/4"))
    assert outcome("shared") == outcome("whole")
    assert sum(len(file.read_bytes().splitlines()) for file in Path("shared").glob("journal-*")) == 30


@pytest.mark.slow
def test_the_recipe_for_ray(server):
    url, _ = server
    text = f"{{output: runs, base_url: '{url}', model: m, tasks: [sums.csv], math_verify: false}}"
    suite(text, "--output", "whole")
    (recipe,) = re.findall(
        r"(?s)```python\n(import .*?ray.*?)```", (CHECKOUT / "docs/release-table.md").read_text()
    )
    # The dashboard's process is left out, since even when it is off it asks which cloud it is in.
    # If Ray renames the method, the patch fails before anything starts.
    local = """from unittest import mock
mock.patch.object(ray._private.node.Node, "start_api_server").start()
ray.init("local", num_cpus=2, num_gpus=2, include_dashboard=False, object_store_memory=10**8)"""
    assert "ray.init()" in recipe
    Path("recipe.py").write_text(recipe.replace("ray.init()", local))
    variables = {
        "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
        "RAY_USAGE_STATS_ENABLED": 0,
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": 0,  # On any system, this keeps Ray on loopback.
    }
    run("python", "recipe.py", env=variables)
    assert outcome("runs/m") == outcome("whole/m")


class Billing:
    """A thinking model whose first replies are too short, on a server that once sends an empty reply."""

    def __init__(self):
        self.tokens, self.lock = 0, threading.Lock()

    def __call__(self, body, _):
        is_short = body["max_tokens"] == 4096
        with self.lock:
            is_empty, tokens = not self.tokens, 4096 if is_short else 20_000
            self.tokens += tokens
        sent = reply("" if is_empty else "<think>Hm" if is_short else "<think>Hm</think>" + boxed(1))
        sent["choices"][0]["finish_reason"] = "length" if is_short and not is_empty else "stop"
        return sent | {"usage": {"prompt_tokens": 9, "completion_tokens": tokens}}


def test_the_cap_counts_every_paid_token_and_a_higher_one_goes_on(capsys):
    with model_server(billing := Billing()) as url:
        flags = (
            "run --model m --tasks sums.csv --output out --no-math-verify --model-args retry_wait=0".split()
        )
        flags += ["--base-url", url, "--price", "0,100"]
        at_most = float(re.search(r"at most \$([\d.]+\d)", hardmath(*flags, "--dry-run"))[1])
        for cap in (0.1, 2, 9, 9):
            with pytest.raises(InputError, match="higher --max-cost") as stop:
                hardmath(*flags, "--max-cost", cap)
            assert cap - 3.2768 < billing.tokens / 1e4 <= cap
        assert f"${billing.tokens / 1e4:.2f}," in str(stop.value) and not open_run("out").finished
        hardmath(*flags, "--max-cost", 50, "--price", "1,100")
        assert billing.tokens / 1e4 <= at_most
        hardmath(*flags[:-2])
    assert open_run("out").settings["price"] == [1, 100] and len(open_run("out").attempts) == 8


def test_models_and_shards_share_the_cap_of_a_suite(server):
    url, bodies = server
    text = f"""{{output: runs, base_url: '{url}', models: [a, b], tasks: [sums.csv], max_tokens: 60,
        math_verify: false, price: [0, 1e4], max_cost: 4}}"""
    for shard in ("1/2", "1/1", "2/2"):
        with pytest.raises(InputError, match=r"(?s)used \$\d.* of the cap.*higher --max-cost"):
            suite(text, "--shard", shard)
    assert 400 - 60 < sum(respond(body)["usage"]["completion_tokens"] for body in bodies) <= 400


def test_a_model_without_a_response_does_not_hold_up_the_report(server, caplog):
    text = f"""{{output: runs, base_url: '{server[0]}', tasks: [sums.csv], math_verify: false,
        models: [a, {{model: b, price: [1, 1], max_cost: 0}}]}}"""
    assert "GPU" not in suite(text, "--dry-run")
    with pytest.raises(InputError, match="1 of 2 runs"):
        suite(text)
    assert open_run("runs").name == "a" and "runs/b is unfinished" in caplog.text


def test_a_request_whose_reply_is_lost_counts_in_full():
    asked = []
    with model_server(lambda *_: asked.append(1) or (200, b"{")) as url:
        flags = "--price", "0,1e4", "--max-cost", "3.5", "--model-args", "retry_wait=0"
        for _ in range(2):
            with pytest.raises(InputError, match=r"at most \$3.00 for replies without counts"):
                hardmath(*command(url, "out", *flags))
    assert len(asked) == 3


@pytest.mark.parametrize("reason", ["tool_calls", "stop"])
def test_a_tool_call_points_to_inspect(reason):
    with model_server(lambda *_: reply(None, reason, tool_calls=[{"id": "1"}])) as url:
        with pytest.raises(InputError, match="inspect eval hardmath_lm_eval/"):
            hardmath(*command(url, "out"))

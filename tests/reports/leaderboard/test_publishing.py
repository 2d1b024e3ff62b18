import re
from pathlib import Path

import pytest
import yaml
from helpers import hardmath, json_lines, results_of, run, scripted_run
from huggingface_hub import DatasetCard, HfApi, ModelCard, parse_eval_result_entries
from lm_eval.tasks._yaml_loader import load_yaml
from stand_in_hub import FRAMEWORKS, TOKEN, Repository, stand_in_hub

from hardmath_lm_eval import tasks_folder
from hardmath_lm_eval.benchmarks import catalogue, hub
from hardmath_lm_eval.benchmarks.benchmark import item_of, problem_digest
from hardmath_lm_eval.leaderboard import bundles
from hardmath_lm_eval.leaderboard.bundle_files import EVAL_RESULTS
from hardmath_lm_eval.util.errors import InputError

NUMERIC = "hardmath_fresh_nondim_numeric"


def test_the_catalogue_agrees_with_the_task_files():
    configs = {
        path.stem: load_yaml(path, resolve_func=False) for path in tasks_folder().glob("*/[a-z]*.yaml")
    }
    assert configs.keys() - catalogue.TASKS.keys() == {"arithmetic_stories", "formula_nmf", "formula_mfr"}
    for task, benchmark in catalogue.TASKS.items():
        rows = [benchmark.repository.name, benchmark.config, benchmark.tasks[task]]
        assert [configs[task]["dataset_kwargs"].get(name) for name in ("benchmark", "subset", "part")] == rows
        assert configs[task]["metadata"] == {"version": benchmark.version, **benchmark.settings}


@pytest.mark.parametrize("name", [name for name, known in catalogue.BENCHMARKS.items() if not known.settings])
def test_published_problems_are_pinned(sources_folder, name):
    """If this fails, rows have changed: raise the task's version with the digest."""
    benchmark = catalogue.BENCHMARKS[name]
    assert problem_digest(map(item_of, catalogue.rows_of(benchmark))) == benchmark.digest


@pytest.mark.slow
def test_datasets_are_pushed_loaded_and_run_from_a_hub(sources_folder, tmp_path):
    with stand_in_hub(tmp_path / "home") as (repositories, env):
        run("hardmath", "datasets", "push", "--namespace", "lab", env=env)
        assert {name: repo.private for name, repo in repositories.items()} == {
            f"lab/{name}": True for name in ("hardmath", "hardmath2", "math_perturb", "math_level5")
        }
        cards = {name: DatasetCard(repo.files["README.md"].decode()) for name, repo in repositories.items()}
        assert (
            "Do not train" in cards["lab/math_perturb"].text and "takedown" in cards["lab/math_level5"].text
        )
        assert len(cards["lab/hardmath"].data["configs"]) == 17
        assert not any("eval.yaml" in repo.files for repo in repositories.values())
        assert all(
            "```bibtex\n@article{" in card.text and "](https://" in card.text for card in cards.values()
        )

        shown = [re.search(r"```python\n(.*?)```", card.text, re.DOTALL)[1] for card in cards.values()]
        shown.append('rows = load_dataset("lab/hardmath", "ode")["test"]\n')
        program = "".join(f"{lines}print(len(rows))\n" for lines in shown)
        assert run("python", "-c", program, env=env).stdout.split() == ["308", "215", "279", "1324", "54"]
        from_hub = env | {
            "HARDMATH_HUB_NAMESPACE": "lab",
            "HARDMATH_SOURCES": tmp_path,
            "HARDMATH_CACHE": tmp_path,
        }
        command = (
            "hardmath",
            "run",
            "--model",
            "dummy",
            "--tasks",
            "hardmath_roots,math_level5_geometry",
            "--output",
            "out",
        )
        run(*command, env=from_hub)
        assert sorted(size["effective"] for size in results_of("out")["n-samples"].values()) == [41, 132]

        files = repositories["lab/hardmath"].files
        files["mini/test.parquet"] = files["word/test.parquet"]
        assert "does not hold this release's problems" in run(*command, env=from_hub, check=False).stderr

        push = ("hardmath", "datasets", "push", "--namespace", "lab", "--only", "math_level5")
        run(*push, "--public", env=env)
        assert not repositories["lab/math_level5"].private
        assert "Add --public" in run(*push, env=env, check=False).stderr


@pytest.mark.slow
def test_eval_yaml_is_uploaded_on_request_and_its_refusal_loses_nothing(sources_folder, tmp_path):
    push = ("hardmath", "datasets", "push", "--namespace", "lab", "--only", "math_level5", "--eval-yaml")
    with stand_in_hub(tmp_path / "home") as (repositories, env):
        refused = run(*push, env=env, check=False)
        assert refused.returncode == 2 and "the Hub says: evaluation_framework is none of" in refused.stderr
        assert repositories["lab/math_level5"].files.keys() == {"README.md", "default/test.parquet"}
        FRAMEWORKS.append("lm-evaluation-harness")
        try:
            run(*push, env=env)
        finally:
            FRAMEWORKS.pop()
    listed = yaml.safe_load(repositories["lab/math_level5"].files["eval.yaml"])["tasks"]
    assert {"id": "math_level5_geometry", "config": "default", "split": "test"} in listed


@pytest.mark.parametrize(
    ("repository", "licence", "token", "message"),
    [
        ("theirs/set", "mit", TOKEN, "HTTP 403; the Hub says: You are no member of theirs"),
        ("lab/set", "mit", "hf_wrong", "HTTP 401; the Hub says: No such token"),
        ("lab/set", "mine", TOKEN, "HTTP 400; the Hub says: .*license is none of mit"),
    ],
)
def test_a_refusal_is_shown_in_the_hubs_words(tmp_path, monkeypatch, repository, licence, token, message):
    monkeypatch.setenv("HF_TOKEN", token)
    (tmp_path / "README.md").write_text(f"---\nlicense: {licence}\n---\n")
    with stand_in_hub(tmp_path / "home") as (repositories, env):
        monkeypatch.setattr(hub, "HfApi", lambda: HfApi(endpoint=env["HF_ENDPOINT"]))
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_XET", True)
        with pytest.raises(InputError, match=message), hub.logged_in("upload") as api:
            hub.push_dataset(api, tmp_path, repository, public=False)
    assert not any(repo.files for repo in repositories.values())


@pytest.mark.slow
def test_a_pull_request_is_opened_only_with_push(good_run, tmp_path):
    submit = ("hardmath", "submit", good_run, "--namespace", "lab")
    with stand_in_hub(tmp_path / "home") as (repositories, env):
        model = repositories["org/good"] = Repository()
        run(*submit, env=env)
        for token in (None, "hf_wrong"):
            assert (
                "hf auth login" in run(*submit, "--push", env=env | {"HF_TOKEN": token}, check=False).stderr
            )
        assert model.pull_requests == []
        assert "/org/good/discussions/1" in run(*submit, "--push", env=env).stdout
    ((path, content),) = model.pull_requests[0].items()
    entry = parse_eval_result_entries(yaml.safe_load(content))[0]
    assert (path, model.files) == (EVAL_RESULTS, {})
    assert (entry.dataset_id, entry.task_id, entry.value) == ("lab/hardmath", NUMERIC, 80)
    assert ModelCard.load(tmp_path / "submissions/org_good/README.md").data.eval_results[0].metric_value == 80


def test_no_secret_or_local_path_leaves_in_a_bundle(tmp_path, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "a-secret-value")
    scripted_run(
        "run",
        [NUMERIC],
        lambda row: "It is a-secret-value",
        "--system",
        "a-secret-value",
        model="/home/me/ckpt",
    )
    hardmath("submit", "run", "--output", "bundle")
    text = "".join(path.read_text() for path in (tmp_path / "bundle").rglob("*") if path.is_file())
    assert "It is [secret]" in text and '"ckpt"' in text
    assert not any(part in text for part in ("a-secret-value", "/home/me", "127.0.0.1"))


def test_other_problems_under_a_tasks_name_are_refused():
    for number, metadata in enumerate(("seed=1", "words=true")):
        hardmath("run", "--model", "dummy", "--tasks", NUMERIC, "--metadata", metadata, "--output", number)
        with pytest.raises(InputError, match="cannot be submitted"):
            hardmath("submit", number)


@pytest.mark.slow
def test_a_run_with_other_settings_does_not_replace_the_models_bundle(good_run, tmp_path):
    scripted_run("told", [NUMERIC], lambda row: "No.", "--system", "Be brief.", model="org/good")
    for source in (good_run, "told", "told", good_run):
        hardmath("submit", source)
    plain, told = map(bundles.read_bundle, sorted((tmp_path / "submissions").iterdir()))
    assert (plain.figures[NUMERIC]["score"], told.run.source.name) == (0.8, "org_good_system_prompt")
    assert 0 <= (plain.submitted.date() - plain.run.date).days <= 1
    assert {attempt.completion_tokens for attempt in plain.run.attempts} == {7}


@pytest.mark.slow
def test_a_hub_dataset_is_a_task(tmp_path):
    with stand_in_hub(tmp_path / "home") as (repositories, env):
        repositories["lab/sums"] = repo = Repository()
        repo.files |= {"test.jsonl": b'{"question": "Add.", "answer": "So\\n#### 2"}\n'}
        repo.files["train.jsonl"] = repo.files["test.jsonl"] * 2
        done = run("hardmath", "run", "--model", "dummy", "--tasks", "lab/sums", "--output", "out", env=env)
    assert (
        "lab/sums, split test: 1 problems" in done.stdout
        and json_lines(next(tmp_path.glob("out/samples_sums*")))[0]["target"] == "2"
    )


def test_a_build_replaces_only_its_own_files_and_refuses_before_any_work(sources_folder):
    build = ("datasets", "build", "--output", "hub", "--only", "math_level5")
    for _ in range(2):
        hardmath(*build)
    card = Path("hub/math_level5/README.md")
    card.write_text("Mine.")
    with pytest.raises(InputError, match="README.md exists"):
        hardmath(*build[:4], "--only", "math_perturb", *build[4:])
    assert card.read_text() == "Mine." and not Path("hub/math_perturb").exists()

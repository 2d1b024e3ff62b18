"""The first promise: a program that follows the manual of commit f042da1 keeps working.

Gone on purpose are `--task-version`, `fresh_version`, and `version=` of `generate` and `load`.
`register` and HARDMATH_NO_DISCOVERY need an installed wheel, so test_discovery.py holds them.
"""

import inspect
import json
import socket
from pathlib import Path
from pkgutil import resolve_name

import pytest
from helpers import boxed, hardmath, model_server
from released.tables import HERE
from typer.main import get_command

import hardmath_lm_eval as package
from hardmath_lm_eval.answers import LimitExceeded, Unreadable
from hardmath_lm_eval.cli import app
from hardmath_lm_eval.families import read_question
from hardmath_lm_eval.families.grading import ill_posed_reason
from hardmath_lm_eval.search import find_weakest

# Each name, with the parameters that the manual shows. Those before a star keep their places.
NAMES = {
    "grade": "response gold problem tolerance trace_opened",
    "answer_check": "problem solution_str ground_truth dataset_type",
    "equivalent": "first second problem",
    "majority": "answers problem",
    "to_sympy": "answer",
    "grade_hardmath": "response question",
    "generate": "family count * seed level split words ranges workers depth twins",
    "load": "benchmark config part * size seed level words",
    "training_set": "size * seed layout families levels depths words chat system template workers",
    "reward": "completions * tolerance trace_opened",
    "strict_reward": "completions",
    "format_reward": "completions * trace_opened needs_trace",
    "compute_score": "data_source solution_str ground_truth extra_info * tolerance trace_opened "
    "strict details",
    "evaluate": "model tasks * tokenizer limit max_tokens output resume",
    "open_run": "path",
    "register": "",
    "answers.peer.sympy_equal": "answer gold",
    "families.vote_keys": "answers question",
    "benchmarks.keys.key_score": "response question key",
    "search.find_weakest": "n_arms evaluate * budget seed method top prior per_pull pulls_per_batch",
    "search.story_dataset": "* size seed min_depth max_depth theme",
    # Users' own task files name these, and so do those that `search` and `tasks --export` wrote.
    **{f"harness.filters.{name}": "" for name in ("Boxed", "Equivalent", "metrics")},
    **{
        f"harness.tasks.{name}": ""
        for name in "dataset prompt metrics Grade Examples worked_solution".split()
    },
}
MODEL_FLAGS = """model backend preset base-url quantize no-chat thinking no-thinking system trace-opened
    no-trace-opened max-tokens continue temperature top-p top-k repetition-penalty seed device batch-size
    memory-gb model-args"""
FILE_FLAGS = "problem-column gold-column id-column sheet split decimal-comma no-decimal-comma tolerance"
FLAGS = {
    "run": f"""{MODEL_FLAGS} {FILE_FLAGS} tasks output shots samples limit prompt-file metadata subset name
        allow-failures math-verify no-math-verify dry-run""",
    "grade": f"""{FILE_FLAGS} output response-column reasoning-column finish-column score-column golds
        requests messages trace-opened math-verify workers""",
    "report": "output cards by",
    "compare": "",
    "judge": f"{MODEL_FLAGS} output limit",
    "search": f"{MODEL_FLAGS} space output budget strongest min-depth max-depth level",
    "generate": """output count seed level depth twins split words range hardmath-columns plot workers layout
        no-chat system prompt-file""",
    "copies": "tasks output",
    "submit": "output model namespace push",
    "leaderboard": "output title average no-responses repository package push check set-up",
    "tasks": f"{FILE_FLAGS} path export output subset",
    "datasets build": "output only namespace",
    "datasets push": "namespace public only eval-yaml",
    "formulas generate": "output seed positives",
    "formulas finetune": "model preset config set data output",
    "formulas attention": "model output formula seed",
}
PUBLISHED = "nondim_symbolic nondim_numeric roots ode integral laplace"
SUBJECTS = (
    "algebra counting_and_probability geometry intermediate_algebra number_theory prealgebra precalculus"
)
GROUPS = {
    "hardmath": PUBLISHED,
    "hardmath_full": f"{PUBLISHED} root_corrections",
    "hardmath_fresh": f"{PUBLISHED} root_corrections",
    "hardmath_deep": "boundary_layer degenerate_laplace double_laplace mellin_sum resonance",
    "math_perturb": "original simple hard",
    "math_level5": SUBJECTS,
}
OTHER_TASKS = """hardmath_word math500_boxed aime24_boxed aime25_boxed gsm8k_boxed arithmetic_stories
    formula_nmf formula_mfr"""
ROOTS = r"Find the roots of \[\epsilon x^{3} + x^{2} - 1\] for small and large $\epsilon$."
MOST_ROOTS = r"\boxed{[1, -1], [\epsilon^{-1/3} e^{2 \pi i k/3}, k = 0, 1, 2]}"
ONE_PROBLEM = "run --model org/model --tasks arithmetic_stories --metadata size=1 --output".split()


@pytest.mark.parametrize("name", NAMES)
def test_a_name_takes_the_arguments_that_it_took(name):
    module, _, attribute = f"hardmath_lm_eval.{name}".rpartition(".")
    function = resolve_name(f"{module}:{attribute}")
    assert callable(function)
    by_place, _, by_name = (part.split() for part in NAMES[name].partition("*"))
    parameters = list(inspect.signature(function).parameters)
    assert parameters[: len(by_place)] == by_place
    assert set(by_name) <= set(parameters)


@pytest.mark.parametrize("name", FLAGS)
def test_a_command_takes_the_flags_that_it_took(name):
    command = get_command(app)
    for word in name.split():
        command = command.commands[word]
    flags = {flag for option in command.params for flag in (*option.opts, *option.secondary_opts)}
    assert {f"--{flag}" for flag in FLAGS[name].split()} <= flags


def test_the_tasks_keep_their_names():
    members = [f"{group}_{part}" for group, parts in GROUPS.items() for part in parts.split()]
    assert {*GROUPS, *members, *OTHER_TASKS.split()} <= set(hardmath("tasks").split())
    assert Path(hardmath("tasks", "--path").strip()) == package.tasks_folder()


@pytest.mark.parametrize(
    "preset", ["qwen3-8b-4bit-16gb", "qwen3.5-9b-nf4-16gb", "qwen2.5-7b-4bit-16gb", "qwen2.5-7b-nf4-16gb"]
)
def test_a_preset_keeps_its_name(preset):
    with pytest.raises(ValueError, match=preset):
        hardmath("run", "--preset", "?", "--tasks", "hardmath_fresh", "--dry-run")


def test_a_program_that_grades_exact_answers():
    verdict = package.grade(r"So $x = \boxed{0.5}$.", r"\frac{1}{2}", problem="Solve $2x = 1$.")
    assert isinstance(verdict, package.Verdict) and verdict and not package.grade(boxed(3), 2)
    shown = {"score": 1, "correct": True, "status": "right", "answer": "0.5", "parts": {}}
    assert shown == {name: getattr(verdict, name) for name in shown}
    assert (shown | {"reason": verdict.reason}).items() <= verdict.as_dict().items()
    assert (verdict.fault, package.grade(boxed(1), "").fault) == (None, "gold")
    assert package.answer_check("", boxed(2), f"Hence {boxed(2)}", "original") is True
    assert package.answer_check("", boxed(2), "3", "perturb") is False
    assert package.equivalent("0.5", "1/2") and not package.equivalent("0.5", "1/3")
    assert package.majority([None, None, "3", "0.5", "1/2"]) == 3
    assert package.pass_at_k(4, 1, 2) == pytest.approx(0.5)
    assert package.to_sympy(r"\frac{6}{3}").doit() == 2
    with pytest.raises(Unreadable):
        package.to_sympy(r"\frac{1}{")
    with pytest.raises(LimitExceeded):
        package.to_sympy("(" * 10_000 + "7" + ")" * 10_000)


def test_a_program_that_grades_hardmath():
    verdict, problem = package.grade_hardmath(MOST_ROOTS, ROOTS), read_question(ROOTS)
    assert dict(verdict.parts) == pytest.approx({"small": 2 / 3, "large": 1})
    assert (problem.family, tuple(problem.regimes)) == ("roots", ("small", "large"))
    assert json.loads(json.dumps(problem.parameters())) and r"\boxed" in problem.instruction
    assert {check.regime for check in problem.checks() if check.error < 0.03} == {"small", "large"}
    assert ill_posed_reason(ROOTS) is None
    with pytest.raises(package.UnknownQuestion):
        package.grade_hardmath(boxed(2), "What is 1 + 1?")


def test_a_program_that_trains():
    chat = [{"role": "assistant", "content": boxed(2)}]
    for column in ("gold", "answer", "ground_truth", "solution"):
        assert package.reward([boxed(2), chat, chat, chat], **{column: ["2", "2", "3", ""]}) == [
            1,
            1,
            0,
            None,
        ]
    most = pytest.approx((5 / 6) ** 2)  # The changelog says that a partial score on roots is squared.
    for column in ("problem", "question", "prompts"):
        assert package.reward([MOST_ROOTS], **{column: [ROOTS]}) == [most]
    assert [package.compute_score("any", boxed(2), gold) for gold in ("2", "3", "")] == [1, 0, 0]
    assert package.compute_score("any", MOST_ROOTS, None, {"question": ROOTS}) == most
    assert package.compute_score("any", MOST_ROOTS, ROOTS) == most


@pytest.mark.parametrize("method", ["halving", "thompson", "uniform"])
def test_a_program_that_searches(method):
    findings = find_weakest(8, lambda arms: [float(arm != 5) for arm in arms], budget=500, method=method)
    first = findings[0]
    assert (first.arm, first.score, first.stands_out) == (5, 0, True)
    assert first.low < first.high < findings.average.value and findings.notes == []


def test_the_cache_variable(tmp_path, monkeypatch):
    monkeypatch.setenv("HARDMATH_CACHE", str(tmp_path))
    assert len(package.load("hardmath", "fresh", "roots", size=2, seed=11, level="easy", words=True)) == 2
    assert any(path.is_file() for path in tmp_path.rglob("*"))


def test_the_sources_variable_keeps_the_network_out(tmp_path, monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("the network was tried"))
    monkeypatch.setenv("HARDMATH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("HARDMATH_SOURCES", str(tmp_path))
    with pytest.raises(ValueError, match="word_problems_HARDMath.csv"):
        package.load("hardmath", "word")


def test_the_namespace_variable(tmp_path, monkeypatch):
    monkeypatch.setenv("HARDMATH_HUB_NAMESPACE", "my-lab")
    hardmath("submit", HERE / "stored/finished", "--output", tmp_path)
    assert "my-lab/hardmath" in (tmp_path / ".eval_results/hardmath-lm-eval.yaml").read_text()


def test_the_server_variables(tmp_path, monkeypatch):
    keys = []
    with model_server(lambda _, headers: keys.append(headers["Authorization"]) or boxed(1)) as url:
        monkeypatch.delenv("OPENAI_API_KEY", raising=False)
        monkeypatch.setenv("OPENAI_BASE_URL", url)
        hardmath(*ONE_PROBLEM, tmp_path / "open", "--backend", "api")
        monkeypatch.setenv("OPENAI_API_KEY", "not-a-real-key")
        hardmath(*ONE_PROBLEM, tmp_path / "keyed", "--base-url", url)
    assert keys[-1] == "Bearer not-a-real-key" != keys[0]

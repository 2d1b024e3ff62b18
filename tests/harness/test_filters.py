"""Our filters in a user's own YAML, which is the one in the manual."""

import json
import re

import pytest
from helpers import CHECKOUT, boxed, hardmath, json_lines, write_json_lines
from lm_eval import simple_evaluate
from lm_eval.api.model import LM
from lm_eval.loggers import EvaluationTracker
from lm_eval.tasks import TaskManager

from hardmath_lm_eval import grade, open_run
from hardmath_lm_eval.benchmarks.prompts import prompt_for
from hardmath_lm_eval.grading import make_item
from hardmath_lm_eval.harness.filters import Boxed, Equivalent
from hardmath_lm_eval.runs.settings import prompt_name
from hardmath_lm_eval.util.errors import InputError

ROWS = [
    {"problem": "Square x + 1.", "answer": "(x+1)^2", "reply": boxed("x^2 + 2x + 1")},
    {"problem": "Solve x^2 < 1.", "answer": "(-1, 1)", "reply": boxed("|x| < 1 < 0")},
    {"problem": "Halve 1.", "answer": "1/2", "reply": "<think>" + boxed("1/2")},
    {"problem": "Oops.", "answer": "N/A", "reply": boxed(1)},
]
(MANUAL,) = re.findall(r"```yaml\n(.*?)```", (CHECKOUT / "docs/own-problems.md").read_text(), re.DOTALL)


class Replies(LM):
    def generate_until(self, requests):
        return [request.doc["reply"] for request in requests]

    loglikelihood = loglikelihood_rolling = None


@pytest.fixture
def evaluate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "datasets")
    write_json_lines(tmp_path / "mine.jsonl", ROWS)

    def evaluated(text):
        (tmp_path / "mine.yaml").write_text(text)
        tracker, manager = EvaluationTracker(output_path="out"), TaskManager(include_defaults=False)
        results = simple_evaluate(
            Replies(), tasks=["mine.yaml"], task_manager=manager, evaluation_tracker=tracker
        )
        samples = results.pop("samples")
        tracker.save_results_aggregated(results, samples)
        tracker.save_results_samples("mine", samples["mine"])
        return results["results"]["mine"]

    return evaluated


def test_both_methods_score_and_are_reported(evaluate):
    scores = evaluate(MANUAL)
    assert scores["acc,ours"] == scores["acc,sympy"] == scores["no_answer,ours"] == pytest.approx(1 / 3)
    run = open_run("out")
    assert {name: score.problems for name, score in run.scores.items()} == {
        "mine (ours)": 3,
        "mine (sympy)": 3,
    }
    assert list(run.texts()) == [row["reply"] for row in ROWS[:3]] * 2
    printed = hardmath("report", "out")
    assert "partial" not in printed.partition("Scores")[0]
    assert "SymPy decided" in printed and "1 row of" in printed
    hardmath("grade", "out")
    assert [row["status"] for row in json_lines("out.graded.jsonl")] == [
        "right",
        "wrong",
        "no_answer",
        "bad_gold",
    ]


def test_extraction_alone_is_reported_by_our_rules_and_says_so(evaluate):
    scores = evaluate(
        MANUAL.partition("filter_list")[0]
        + """filter_list:
  - name: boxed
    filter:
      - function: !function hardmath_lm_eval.harness.filters.Boxed
      - function: take_first
metric_list: [{metric: exact_match, aggregation: mean, higher_is_better: true}]
"""
    )
    assert scores["exact_match,boxed"] == 0 and open_run("out").scores["mine"].value == pytest.approx(1 / 3)
    assert "metrics of its own" in hardmath("report", "out")


@pytest.mark.parametrize("dropped", ["process_results", "process_results|class"])
def test_verdicts_need_our_metrics(evaluate, dropped):
    with pytest.raises(InputError, match="set `process_results"):
        evaluate(re.sub(rf"(?m)^({dropped}):.*\n", "", MANUAL))


def verdicts(texts, doc, **settings):
    return json.loads(Equivalent(**settings).apply(texts, [doc])[0][0])


@pytest.mark.parametrize(
    "response", [boxed("0.5"), "0.5 or so", boxed("1/2") + " or " + boxed(1), r"\boxed{0.5", "", None]
)
def test_the_filters_give_the_graders_own_verdict(response):
    for texts in ([[response]], Boxed().apply([[response]], [])):
        assert verdicts(texts, ROWS[2])[0]["score"] == grade(response, "1/2").score


def test_another_filters_answer_is_read_whole():
    found = verdicts([["0.5", "0.5} but not {", "[invalid]"]], ROWS[2])
    assert [verdict["status"] for verdict in found] == ["right", "no_answer", "no_answer"]


def test_an_unclear_column_or_method_is_refused():
    doc = {"answer": "1", "target": "2"}
    with pytest.raises(InputError, match="'answer' or 'target'.*`gold:`"):
        verdicts([["2"]], doc)
    assert verdicts([["2"]], doc, gold="target")[0]["correct"]
    with pytest.raises(InputError, match="hardmath or sympy"):
        verdicts([["2"]], doc, method="guess")


def test_a_prompt_is_standard_by_its_text():
    item = make_item("Halve 1.", "1/2")
    ours, example = prompt_for(item), prompt_for(make_item("Add.", 1)) + " It is one.\n\n"
    chat = {"chat_template": r"{{ '<|im_start|>system\nYou are Smol.<|im_end|>\n' + message['role'] }}"}
    wrapped = "<|im_start|>system\nYou are Smol. 25 Dec<|im_end|>\n"
    wrapped += "<|im_start|>user\n{}<|im_end|>\n<|im_start|>assistant\n"
    template = "Problem:\n{problem}\n\nWork step by step. {instruction}\n\nSolution:"
    standard = [
        (json.dumps([{"role": "user", "content": ours}]), {}),
        (wrapped.format(ours), chat),
        ("Be brief." + ours, {"system_instruction": "Be brief."}),
        (ours, {"hardmath": {"settings": {"template": template}}}),
    ]
    custom = [("Hint: 0.5. " + ours, {}), (wrapped.format(ours + " Try a half."), chat), ("Halve 1.", {})]
    assert prompt_name(example + ours, item, {}, shots=1) == "standard"
    assert "standard" not in (prompt_name(example + ours, item, {}), prompt_name(ours + " 5", item, {}))
    assert {prompt_name(shown, item, results) for shown, results in standard} == {"standard"}
    assert len({prompt_name(shown, item, results) for shown, results in custom} - {"standard"}) == 3

import pytest
from helpers import boxed, scripted_run

from hardmath_lm_eval.benchmarks import catalogue
from hardmath_lm_eval.importers.opening import open_run, open_runs

inspect_ai = pytest.importorskip("inspect_ai")
pytestmark = pytest.mark.slow


def evaluated(task, logs, **options):
    """The model knows each gold. With the tool, it boxes what Python prints."""
    from inspect_ai.model import ModelOutput, ModelUsage, get_model

    items = [item for part in catalogue.named(task).tasks for item in catalogue.items_of(part)]

    def respond(messages, tools, *_):
        gold = next(item.truth for item in items if item.text in messages[0].text)
        if tools and len(messages) == 1:
            output = ModelOutput.for_tool_call("mockllm", "python", {"code": f"print({gold!r})"})
        else:
            output = ModelOutput.from_content("mockllm", boxed(messages[-1].text.strip() if tools else gold))
        output.usage = ModelUsage()  # Without it, the mock would download a tokenizer.
        return output

    model = get_model("mockllm/model", custom_outputs=respond)
    (log,) = inspect_ai.eval(
        f"hardmath_lm_eval/{task}", model=model, log_dir=str(logs), display="none", **options
    )
    assert log.results.scores[0].metrics["mean"].value == 1
    return log


def test_logs_with_and_without_the_tool_stand_beside_our_run(sources_folder, tmp_path):
    logs = tmp_path / "logs"
    evaluated("aime26_boxed", logs, limit=2, epochs=2)
    evaluated("aime26_boxed", logs, limit=2, task_args={"python": True}, sandbox="local")
    scripted_run(tmp_path / "ours", ["aime26_boxed"], lambda row: boxed(0), "--limit", 2, "--no-math-verify")
    ours, theirs = open_run(tmp_path / "ours"), open_runs(logs)
    assert {run.name for run in theirs} == {"mockllm/model", "mockllm/model with Python"}
    for run in theirs:
        assert run.tasks.keys() == ours.tasks.keys()
        assert {attempt.key for attempt in run.attempts} == {attempt.key for attempt in ours.attempts}
        assert all(attempt.verdict.correct for attempt in run.attempts)


@pytest.mark.parametrize("task", ["minerva_boxed", "hardmath_word", "hardmath2_wkb"])
def test_a_report_grades_a_log_by_its_tasks_rule(sources_folder, tmp_path, task):
    evaluated(task, tmp_path, limit=1)
    (attempt,) = open_run(tmp_path).attempts
    assert (attempt.task, attempt.item.grader) == (task, catalogue.items_of(task)[0].grader)
    assert attempt.verdict.correct

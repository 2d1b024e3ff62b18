"""One model and one set of settings give one score, by any route."""

import pytest
from helpers import hardmath, json_lines, results_of
from scripted_model import TASK, Scripted

from hardmath_lm_eval import evaluate, open_run, tasks_folder
from hardmath_lm_eval.leaderboard.bundles import read_bundle

pytestmark = pytest.mark.slow
LIMIT = 56


@pytest.mark.parametrize(
    ("thinks", "cut_off", "samples", "expected"),
    [(True, 0.9, 1, 0.1), (True, 0, 2, 0.1), (False, 0.9, 2, 1), (False, 0, 1, 0.1)],
)
def test_every_route_agrees(tmp_path, monkeypatch, thinks, cut_off, samples, expected):
    monkeypatch.chdir(tmp_path)
    model = Scripted(tmp_path / "model", thinks, rambles=bool(cut_off))
    model.force(monkeypatch)
    (tmp_path / "task.yaml").write_text(
        f"include: {tasks_folder()}/hardmath_fresh/{TASK}.yaml\ntask: {TASK}\nrepeats: {samples}\n"
    )
    plain = {"task": "task.yaml", "gen_kwargs": {"max_gen_toks": LIMIT}}
    dropping = {"think_end_token": "</think>", "enable_thinking": True} if thinks else {}
    flags = "--model", model.folder, "--tasks", TASK, "--samples", samples, "--max-tokens", LIMIT

    evaluate(model.folder, TASK, max_tokens=LIMIT, samples=samples, batch_size=50, output="evaluate")
    model.plain("hf", arguments=dropping, output="hf", **plain)
    with model.served() as url:
        hardmath("run", *flags, "--base-url", url, "--output", "run")
        model.plain("local-completions", url, output="completions", **plain)
        model.plain("local-chat-completions", url, dropping, output="chat", **plain)
    with model.served(parses=True) as url:
        model.plain("local-chat-completions", url, {"num_concurrent": 4}, output="parsed", **plain)

    for route in ("run", "evaluate", "hf", "completions", "chat", "parsed"):
        scores, run = results_of(route)["results"][TASK], open_run(route)
        hardmath("grade", route)
        hardmath("submit", route, "--output", f"{route}.bundle")
        regraded = [row["score"] for row in json_lines(f"{route}.graded.jsonl")]
        figures = {
            "lm-eval's table": scores["score,none"],
            "vote": scores[f"maj@{samples},none" if samples > 1 else "acc,none"],
            "grade": sum(regraded) / (50 * samples),
            "submit": read_bundle(tmp_path / f"{route}.bundle").figures[TASK]["score"],
        }
        assert figures == pytest.approx(dict.fromkeys(figures, expected)), route
        assert f"{100 * expected:.1f}" in hardmath("report", route), route
        assert scores["cut_off,none"] == pytest.approx(cut_off), route
        assert sum(attempt.cut_off for attempt in run.attempts) == 50 * samples * cut_off, route
        assert run.settings["temperature"] == (0.7 if samples > 1 else 0), route

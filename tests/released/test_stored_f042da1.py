"""The second promise, on what commit f042da1 wrote: it opens whole, and a run asks only for what is missing.

The commands below wrote stored_f042da1/ against a scripted server, which refused a part of the unfinished
run's requests. The pages were dropped for their size, and the folder's path was changed to HOME.
"""

import json
import shutil
from pathlib import Path

import pytest
from helpers import boxed, hardmath, json_lines, results_of, samples_of
from released.commands import MODEL, tags
from released.opening import contents, holds, logged, page_text, regraded, served, without
from released.tables import HERE, digest

STORED = HERE / "stored_f042da1"
HOME = "/home/user/stored"
FINISHED = (
    "run",
    *MODEL,
    *"--tasks hardmath_fresh_laplace --max-tokens 512 --continue 256 --output finished".split(),
)
UNFINISHED = (
    "run",
    *MODEL,
    *"--tasks hardmath_fresh_integral,arithmetic_stories --metadata size=3,seed=5 --samples 2".split(),
    *"--shots 1 --max-tokens 512 --output unfinished".split(),
)
OWN = ("run", *MODEL, *"--tasks mine.csv --output own".split())
SEARCH = ("search", *MODEL, *"--space integral --level easy --budget 60 --top 1 --output search".split())
JUDGE = ("judge", "own", *MODEL, "--output", "judged")
REFUSED_REQUESTS = ["27b486a8", "29d2fa11", "69e4ca6f", "76c5196b", "7ad2bb77"]


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    copy = shutil.copytree(STORED, tmp_path / "stored")
    for path in (copy / "mine.yaml", *copy.glob("own/results_*.json")):
        path.write_text(path.read_text(encoding="utf-8").replace(HOME, copy.as_posix()), encoding="utf-8")
    monkeypatch.chdir(copy)


def read(path):
    return json.loads(Path(path).read_bytes())


def less_the_version(record):
    """The generators have one version now, so it is no longer a setting."""
    (settings,) = without([record["settings"]], "fresh_version")
    return record | {"settings": settings}


def figures(report):
    return {(row["task"], row["metric"]): [row["value"], row["problems"]] for row in read(report)["scores"]}


def verdicts(rows):
    return sorted((row["id"], row["sample"], row["response"], row["score"], row["status"]) for row in rows)


@pytest.mark.parametrize(
    ("runs", "report"), [(["finished", "own"], "report.json"), (["unfinished"], "unfinished_report.json")]
)
def test_a_report_has_the_same_figures_and_settings(runs, report):
    hardmath("report", *runs, "--output", "again.json")
    assert holds(figures("again.json"), figures(STORED / report))
    before = map(less_the_version, read(STORED / report)["runs"])
    assert holds(read("again.json")["runs"], without(before, "notes"))


@pytest.mark.parametrize(
    ("source", "responses", "count"),
    [
        ("finished", "bundle/responses.jsonl", 50),
        ("unfinished", "unfinished/journal-0.jsonl", 7),
        ("own", "own/journal-0.jsonl", 4),
        ("verdicts.jsonl", "own/journal-0.jsonl", 4),
        ("verdicts.csv", "own/journal-0.jsonl", 4),
        ("search", "search/search.json", 12),
    ],
)
def test_a_page_has_every_response(source, responses, count):
    hardmath("report", source, "--output", "page.html")
    expected = tags((STORED / responses).read_text(encoding="utf-8"))
    assert len(expected) == count and expected <= tags(page_text("page.html"))


@pytest.mark.parametrize(
    ("source", "origin"),
    [("finished", "finished"), ("own", "own"), ("verdicts.jsonl", "own"), ("verdicts.csv", "own")],
)
def test_regrading_gives_back_each_text_and_verdict(source, origin):
    expected = sorted((*key, *rest) for key, rest in logged(STORED / origin).items())
    assert verdicts(regraded(source)) == expected


def test_regrading_an_unfinished_run_gives_its_verdicts_so_far():
    so_far = "unfinished/unfinished.jsonl"
    assert verdicts(regraded(so_far)) == verdicts(json_lines(STORED / so_far))


def test_verdicts_keep_their_columns():
    before = without(json_lines(STORED / "verdicts.jsonl"), "reason", "other", "format_version")
    assert holds(regraded("own"), before)


@pytest.mark.parametrize("command", [FINISHED, OWN], ids=lambda command: command[-1])
def test_a_finished_run_asks_nothing_and_keeps_its_results(command):
    now, before = command[-1], STORED / command[-1]
    _, requests = served(*command)
    assert requests == []
    assert logged(now) == logged(before)
    assert holds(results_of(now)["results"], results_of(before)["results"])
    assert holds(*([row["generations"] for row in samples_of(folder)] for folder in (now, before)))


def test_a_larger_continuation_asks_only_for_what_is_still_cut_off():
    _, requests = served(*FINISHED, "--continue", 512)
    assert [request["max_tokens"] for request in requests] == [1024] * 4


def test_an_unfinished_run_asks_only_for_what_is_missing():
    kept = [entry["text"] for entry in json_lines("unfinished/journal-0.jsonl")]
    _, requests = served(*UNFINISHED)
    assert sorted(map(digest, requests)) == REFUSED_REQUESTS
    texts = [row["response"] for row in regraded("unfinished")]
    assert sorted(texts) == sorted(kept + ["New."] * len(REFUSED_REQUESTS))


def test_a_run_on_a_file_that_grew_asks_only_for_the_new_problem():
    with open("mine.csv", "a", encoding="utf-8") as file:
        file.write("f,Double 21.,42,doubles\n")
    _, (request,) = served(*OWN, answer=boxed(42))
    assert "Double 21." in request["messages"][-1]["content"]
    assert results_of("own")["results"]["mine"]["acc,none"] == pytest.approx(4 / 5)


def test_a_search_asks_nothing_and_keeps_its_findings():
    _, requests = served(*SEARCH)
    assert requests == []
    now, before = read("search/search.json"), read(STORED / "search/search.json")
    assert holds(now, {name: before[name] for name in ("kinds", "queries", "average", "findings")})
    assert holds(now["confirmation"], without(before["confirmation"], "reason"))


def test_a_stopped_search_asks_only_for_what_is_missing():
    for name in ("search.json", "task.yaml"):
        Path("search", name).unlink()
    journal = Path("search/journal-0.jsonl")
    journal.write_bytes(b"".join(journal.read_bytes().splitlines(keepends=True)[:-3]))
    _, requests = served(*SEARCH)
    assert len(requests) == 3
    assert read("search/search.json")["queries"] == read(STORED / "search/search.json")["queries"]


def test_an_exported_task_sets_the_same_problems():
    served("run", *MODEL, "--tasks", "mine.yaml", "--output", "again", "--no-math-verify")
    assert holds(*([row["doc"] for row in samples_of(folder)] for folder in ("again", STORED / "own")))


def test_a_searchs_exported_task_sets_the_same_problems():
    _, requests = served("run", *MODEL, "--tasks", "search/task.yaml", "--output", "again")
    assert len(requests) == 20
    assert (
        digest([[row["doc"]["question"], row["doc"]["answer"]] for row in samples_of("again")]) == "21fa2745"
    )


def test_a_judge_asks_nothing_and_keeps_its_opinions():
    Path("judged/opinions.jsonl").unlink()
    _, requests = served(*JUDGE)
    assert requests == []
    before = without(json_lines(STORED / "judged/opinions.jsonl"), "reason", "format_version")
    assert holds(json_lines("judged/opinions.jsonl"), before)


def test_a_finished_run_gives_the_same_bundle():
    hardmath("submit", "finished", "--output", "again")
    before = less_the_version(read("bundle/bundle.json"))
    assert holds(
        read("again/bundle.json"),
        {name: before[name] for name in ("model", "settings", "figures", "problems")},
    )
    assert holds(json_lines("again/responses.jsonl"), json_lines("bundle/responses.jsonl"))


def test_a_site_is_built_again_from_its_bundle_and_replaces_only_its_own_files():
    manifest = read("site/leaderboard.json")
    manifest["files"].append("withdrawn.html")
    Path("site/leaderboard.json").write_text(json.dumps(manifest))
    for name in ("index.html", "withdrawn.html", "mine.html"):
        Path("site", name).write_text("Earlier.")
    hardmath("leaderboard", "bundle", "--output", "site")
    assert "org/scripted" in Path("site/index.html").read_text(encoding="utf-8")
    assert not Path("site/withdrawn.html").exists() and Path("site/mine.html").read_text() == "Earlier."
    scores = [(folder / "site/scores.csv").read_text().splitlines() for folder in (STORED, Path())]
    assert set(scores[0]) <= set(scores[1])
    assert tags(Path("bundle/responses.jsonl").read_text()) <= tags(
        page_text("site/responses/hardmath_fresh.html")
    )
    assert contents("bundle") == contents(STORED / "bundle")


def test_a_bundle_on_the_deep_problems_of_that_release_is_still_ranked():
    assert "Rejected" not in hardmath("leaderboard", "deep_bundle", "--output", "deep_site")
    assert "hardmath_deep" in Path("deep_site/scores.csv").read_text()

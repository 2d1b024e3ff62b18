"""A command replaces or deletes only what it wrote itself, for the same job."""

import errno
import fcntl
import json
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest
from helpers import boxed, hardmath, reply, serving

from hardmath_lm_eval import evaluate, open_run
from hardmath_lm_eval.util import outputs
from hardmath_lm_eval.util.errors import InputError

SEARCH = "search --model dummy --space stories --max-depth 2 --budget 100 --top 2".split()


@pytest.fixture(autouse=True)
def problems(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.csv").write_text("problem,answer\nAdd 1 and 1.,2\nAdd 1 and 2.,3\n")


def run(*flags, model="m"):
    backend = () if "--base-url" in flags else ("--backend", "dummy")
    command = "run --tasks mine.csv --output out --no-math-verify".split()
    return hardmath(*command, "--model", model, *backend, *flags)


def contents(folder="out"):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.name != outputs.LOCK}


def users_files(*names):
    Path("out").mkdir(exist_ok=True)
    for name in names:
        Path("out", name).write_text('{"mine": 1}\n')
    return contents()


def test_a_users_files_in_the_folder_stay():
    before = users_files(
        "samples_train.jsonl", "samples_mine_2026-01-01T00-00-00.jsonl", "results_final.json"
    )
    run("--limit", 1)
    run()
    evaluate("m", "mine.csv", backend="dummy", output="out")
    assert before.items() <= contents().items()
    assert len(list(Path("out").glob("results_2*"))) == 1 and len(open_run("out").attempts) == 2


@pytest.mark.parametrize(
    "name",
    ["run.json", "attempts.jsonl", "unfinished.jsonl", "journal-0.jsonl", "results_2026-01-01T00-00-00.json"],
)
def test_a_users_file_with_one_of_our_names_is_refused(name):
    before = users_files(name)
    with pytest.raises(InputError, match="Choose another --output"):
        run()
    assert contents() == before


def test_each_command_keeps_out_of_the_others_folders():
    run()
    hardmath(*SEARCH, "--output", "searched")
    hardmath("judge", "out", "--model", "dummy", "--output", "judged")
    commands = {
        "out": "run --model dummy --tasks mine.csv".split(),
        "searched": SEARCH,
        "judged": "judge out --model dummy".split(),
    }
    for folder in commands:
        before = contents(folder)
        for other in commands.keys() - {folder}:
            with pytest.raises(InputError, match="holds the results of `hardmath"):
                hardmath(*commands[other], "--output", folder)
        assert contents(folder) == before
    with pytest.raises(InputError, match="holds another run: model was 'dummy'"):
        hardmath("judge", "out", "--model", "other", "--backend", "dummy", "--output", "judged")


def test_a_run_without_its_journal_still_opens_and_keeps_other_models_out():
    run()
    Path("out/journal-0.jsonl").unlink()
    before = contents()
    with pytest.raises(InputError, match="holds another run: model was 'm'"):
        run(model="other")
    with pytest.raises(InputError, match="journal of out is gone"):
        run()
    assert contents() == before and list(open_run("out").texts()) == ["lol"] * 2


def test_a_copy_without_hidden_files_resumes():
    run("--limit", 1)
    Path("out", outputs.RECEIPTS).unlink()
    run()
    assert len(list(Path("out").glob("samples_*"))) == 1 and len(open_run("out").attempts) == 2


def test_a_run_opens_from_its_own_records_as_from_its_export():
    evaluate(lambda prompts: [boxed(2)] * len(prompts), "mine.csv", samples=2, output="out")
    ours, exported = open_run("out"), open_run(*Path("out").glob("results_*"))
    for name in ("name", "settings", "task_versions", "notes", "date", "measures"):
        assert getattr(ours, name) == getattr(exported, name)
    assert ours.to_pandas().equals(exported.to_pandas())
    for path in Path("out").glob("*_20*"):
        path.unlink()
    assert list(open_run("out").texts()) == [boxed(2)] * 4


def server(root):
    class Model(BaseHTTPRequestHandler):
        def send(self, body):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def do_GET(self):
            self.send({"data": [{"id": "other", "root": "/base"}, {"id": "m", "root": root[0]}]})

        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send(reply(boxed(2)))

    return serving(Model)


@pytest.mark.parametrize(
    ("first", "second", "is_same"),
    [("/a", "/a", True), ("/a", "/b", False), (None, None, False), ("/a", None, False)],
)
def test_another_server_must_show_the_same_model_or_the_user_say_so(first, second, is_same):
    with server([first]) as old, server([second]) as new:
        run("--base-url", old, "--limit", 1)
        if not is_same:
            with pytest.raises(InputError, match="--same-model"):
                run("--base-url", new)
            run("--base-url", new, "--same-model")
        run("--base-url", new + "/")
    assert len(open_run("out").attempts) == 2


def test_other_weights_at_the_same_address_are_refused():
    with server(root := ["/a"]) as url:
        run("--base-url", url)
        root[0] = "/b"
        with pytest.raises(InputError, match="had the weights '/a'"):
            run("--base-url", url)


@pytest.mark.parametrize("cause", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_file_system_without_locks_gets_a_soft_one(monkeypatch, tmp_path, cause):
    def no_locks(*_):
        raise OSError(cause, "no locks")

    monkeypatch.setattr(fcntl, "flock", no_locks)
    with (
        outputs.locked(tmp_path),
        pytest.raises(InputError, match="Another command"),
        outputs.locked(tmp_path),
    ):
        pass
    with outputs.locked(tmp_path):
        pass


def test_an_output_is_replaced_only_by_its_own_job_and_only_if_it_is_unedited():
    path = Path("table.tex")
    outputs.write_text(path, "first", "report")
    outputs.write_text(path, "second", "report")
    with pytest.raises(InputError, match="is not replaced"):
        outputs.write_text(path, "third", "grade")
    path.write_text("edited")
    with pytest.raises(InputError, match="is not replaced"):
        outputs.write_text(path, "third", "report")
    outputs.remove(path, "report")
    assert path.read_text() == "edited"

"""What several test files share."""

import json
import os
import shutil
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from typer.testing import CliRunner

from hardmath_lm_eval.benchmarks import catalogue
from hardmath_lm_eval.benchmarks.benchmark import item_of
from hardmath_lm_eval.benchmarks.prompts import prompt_for
from hardmath_lm_eval.cli import app

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CHECKOUT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent


def run(*command, cwd=None, env=None, check=True):
    """A program of this environment. A variable set to None is removed."""
    variables = {name: str(value) for name, value in (os.environ | (env or {})).items() if value is not None}
    program = BIN / command[0] if isinstance(command[0], str) else command[0]
    done = subprocess.run(
        [program, *map(str, command[1:])], cwd=cwd, env=variables, capture_output=True, text=True
    )
    assert not check or done.returncode == 0, done.stderr[-3000:]
    return done


def repository(folder):
    """The working tree as a git repository, so that what is not yet committed is tested too."""
    for name in ("hardmath_lm_eval", "tasks"):
        shutil.copytree(CHECKOUT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(CHECKOUT / name, folder)
    author = "-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false"
    for command in ("init", "add .", f"{author} commit --message test"):
        subprocess.run(["git", *command.split()], cwd=folder, check=True, capture_output=True)
    return folder.as_uri()


def json_lines(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").split("\n") if line]


def write_json_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def boxed(answer):
    return rf"So we get $\boxed{{{answer}}}$."


@contextmanager
def serving(handler):
    """The address of a server on loopback."""
    handler.log_message = lambda *_: None
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:  # or its thread would spin on the closed socket, and slow every later test
            server.shutdown()


def hardmath(*arguments):
    """The command, in this process. InputError is raised, not printed."""
    done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def results_of(folder):
    (path,) = Path(folder).rglob("results_*.json")
    return json.loads(path.read_text(encoding="utf-8"))


def samples_of(folder):
    return [row for path in sorted(Path(folder).rglob("samples_*.jsonl")) for row in json_lines(path)]


def reply(text, finish_reason="stop", **more):
    choice = {
        "message": {"role": "assistant", "content": text, **more},
        "text": text,
        "finish_reason": finish_reason,
    }
    return {"choices": [choice], "usage": {"prompt_tokens": 11, "completion_tokens": 7}}


@contextmanager
def model_server(respond):
    """An OpenAI-compatible stand-in. `respond(body, headers)` gives text, a reply, or a status and bytes."""

    class Model(BaseHTTPRequestHandler):
        def do_POST(self):
            length = int(self.headers["Content-Length"])
            if len(sent := self.rfile.read(length)) < length:  # the client was killed
                return
            found = respond(json.loads(sent), self.headers)
            found = reply(found) if isinstance(found, str) else found
            status, body = (200, json.dumps(found).encode()) if isinstance(found, dict) else found
            with suppress(ConnectionError):  # the client may have timed out
                self.send_response(status)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

    with serving(Model) as address:
        yield f"{address}/v1"


def program(*names):
    path = next(filter(None, map(shutil.which, names)), None)
    if not path:
        stop = pytest.fail if os.environ.get("HARDMATH_REQUIRE_FILES") else pytest.skip
        stop(f"needs a third-party program: install {names[0]}")
    return path


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def rows_of(task):
    benchmark = catalogue.named(task)
    return catalogue.rows_of(benchmark, benchmark.tasks.get(task))


def scripted_run(folder, tasks, respond, *flags, model="org/model"):
    """A real `hardmath run`, whose model is `respond(row)`."""
    rows = [row for task in tasks for row in rows_of(task)]
    by_prompt = {prompt_for(item_of(row)): row for row in rows if not row.get("ill_posed")}
    with model_server(lambda body, _: respond(by_prompt[body["messages"][-1]["content"]])) as url:
        hardmath(
            "run", "--model", model, "--base-url", url, "--tasks", ",".join(tasks), "--output", folder, *flags
        )
    return folder

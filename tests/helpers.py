"""What several test files share."""

import json
import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import ThreadingHTTPServer
from pathlib import Path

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
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()

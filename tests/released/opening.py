"""What the tests of both commits' stored files share. All paths are from a copy of those files."""

import base64
import json
import re
import zlib
from pathlib import Path

import pytest
from helpers import hardmath, json_lines, model_server, samples_of
from released import commands


def served(*command, answer="New."):
    """What the command printed, and the requests that it made. Each server has a new port."""
    requests = []
    with model_server(lambda body, _: requests.append(commands.asked(body)) or answer) as url:
        return hardmath(*command, "--base-url", url, "--same-model"), requests


def page_text(path):
    """With the parts that it holds compressed."""
    page = Path(path).read_text(encoding="utf-8")
    packed = re.findall(r'id="(?:index|chunk-\w+)" type="text/plain">(.*?)<', page)
    return page + "".join(zlib.decompress(base64.b64decode(part)).decode() for part in packed)


def logged(folder):
    """Each response of a run, with the verdict that was logged for it."""
    return {
        (sample["doc"]["id"], number): (text, pytest.approx(verdict["score"]), verdict["status"])
        for sample in samples_of(folder)
        for number, (text, verdict) in enumerate(
            zip(sample["resps"][0], json.loads(sample["filtered_resps"][0]), strict=True)
        )
    }


def regraded(source, *flags):
    hardmath("grade", source, "--output", "again.jsonl", "--workers", 1, *flags)
    return json_lines("again.jsonl")


def holds(now, before):
    """Equal, but that a mapping may have gained keys and a float may differ in its last digits."""
    if isinstance(before, dict):
        return all(key in now and holds(now[key], value) for key, value in before.items())
    if isinstance(before, list):
        return len(now) == len(before) and all(map(holds, now, before))
    return now == (pytest.approx(before, rel=1e-6, abs=1e-9) if isinstance(before, float) else before)


def without(rows, *columns):
    return [{name: value for name, value in row.items() if name not in columns} for row in rows]


def contents(folder):
    """Each file's bytes, but for the empty lock."""
    files = (path for path in Path(folder).rglob("*") if path.is_file() and path.stat().st_size)
    return {path.relative_to(folder): path.read_bytes() for path in files}

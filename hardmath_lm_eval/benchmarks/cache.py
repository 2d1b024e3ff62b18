"""Built rows on disk, under a key made from all that they depend on."""

import hashlib
import json
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from ..util.files import replacing

Row = dict[str, Any]
_PACKAGE = Path(__file__).parent.parent


def cache_folder() -> Path:
    if chosen := os.environ.get("HARDMATH_CACHE"):
        return Path(chosen).expanduser()
    return user_cache_path("hardmath-lm-eval", appauthor=False)


@cache
def _builder_digest() -> str:
    """Of the code and data that rows are built with, so that an upgrade never meets stale rows."""
    digest = hashlib.sha256()
    for folder in ("answers", "families", "benchmarks"):
        for path in sorted((_PACKAGE / folder).rglob("*")):
            if path.suffix in (".py", ".json", ".jsonl", ".txt"):
                digest.update(path.read_bytes())
    return digest.hexdigest()


def cached(name: str, inputs: object, build: Callable[[], list[Row]]) -> list[Row]:
    key = hashlib.sha256(json.dumps([inputs, _builder_digest()]).encode()).hexdigest()[:20]
    path = cache_folder() / "rows" / f"{name}-{key}.json"
    with suppress(OSError, ValueError):  # missing or damaged: build it again
        rows: list[Row] = json.loads(path.read_bytes())
        return rows
    rows = build()
    with suppress(OSError), replacing(path) as scratch:  # a read-only cache only costs time
        scratch.write_text(json.dumps(rows), encoding="ascii")
    return rows

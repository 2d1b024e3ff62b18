"""The files of a bundle and their records. They come from strangers, so each is read within limits."""

import datetime
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import compress
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import BaseModel, Field, ValidationError

from ..util.errors import InputError
from ..util.files import visible

FORMAT_VERSION = 2  # of the manifest and of the lines beside it
MANIFEST, RESPONSES, CARD = "bundle.json", "responses.jsonl", "README.md"
EVAL_RESULTS = ".eval_results/hardmath-lm-eval.yaml"
_LARGEST_RESPONSES, _LARGEST_TEXT = 20_000_000_000, 500_000  # bytes
_LFS_POINTER = b"version https://git-lfs"
_Count = Annotated[int, Field(ge=0, le=100_000_000)]
_Dollars = Annotated[float, Field(ge=0, le=1_000_000)]


class Mismatch(InputError):
    """The responses are not those of whole tasks, or do not give the figures claimed."""


class Manifest(BaseModel, frozen=True):
    """This is bundle.json. Format 1 lacks the fields that have a default, but for `grader_version`."""

    format_version: int
    grader_version: object = ""  # the release that wrote it, which is only shown
    model: str
    date: datetime.date | None = None  # of the run
    submitted: datetime.datetime | None = None
    namespace: str
    settings: dict[str, object]
    price: tuple[_Dollars, _Dollars] | None = None  # for a million tokens, of the prompt and of the response
    task_versions: dict[str, object]
    grader_versions: dict[str, int] = {}
    problems: dict[str, str] = {}  # each task's digest
    groups: dict[str, list[str]] = {}  # each group's tasks
    figures: dict[str, dict[str, int | float]]


class Line(BaseModel, frozen=True, strict=True):
    """This is one line of responses.jsonl."""

    task: str
    id: str
    finish_reason: str | None
    tokens: _Count | None = None
    prompt_tokens: _Count | None = None  # only where the run has a price
    maybe_draft: bool = False
    response: str


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn any failure into a Mismatch that names the file."""
    try:
        yield
    except InputError:
        raise
    except ValidationError as error:
        fault = error.errors()[0]
        place = visible(".".join(map(str, fault["loc"])))[:80] or "its top"
        raise Mismatch(f"{name} is damaged at {place} ({fault['msg']})") from None
    except Exception:  # A stranger's file can fail in any way, and no other bundle may suffer for it.
        raise Mismatch(f"{name} is damaged") from None


def _file(folder: Path, name: str, largest: int) -> Path:
    """A bundle's file names are fixed, and none may lead out of it."""
    path = folder / name
    if not path.is_file() or not path.resolve().is_relative_to(folder.resolve()):
        raise Mismatch(f"{name} is missing, or is a link out of the bundle")
    if path.stat().st_size > largest:
        raise Mismatch(f"{name} is larger than {largest:,} bytes")
    with path.open("rb") as file:
        if file.read(len(_LFS_POINTER)) == _LFS_POINTER:
            raise Mismatch(f"{name} is only a pointer; fetch the file with `git lfs pull`")
    return path


def _text(folder: Path, name: str) -> str:
    return _file(folder, name, _LARGEST_TEXT).read_text(encoding="utf-8-sig")


def read_yaml(folder: Path, name: str) -> Any:
    """Read a YAML file, or the front matter of a card."""
    text = _text(folder, name).split("\n---\n")[0]
    if any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text)):
        raise ValueError("YAML aliases are not allowed, since they can expand to gigabytes.")
    return yaml.safe_load(text)


def read_manifest(folder: Path) -> Manifest:
    with reading(MANIFEST):
        fields = json.loads(_text(folder, MANIFEST))
        if fields["format_version"] not in (1, FORMAT_VERSION):
            raise Mismatch("its format is from a later release; upgrade hardmath-lm-eval")
        manifest = Manifest.model_validate(fields)
    for name in ("grader_versions", "problems", "submitted") if manifest.format_version > 1 else ():
        if not getattr(manifest, name):
            raise Mismatch(f"{MANIFEST} lacks `{name}`; write it again with `hardmath submit`")
    return manifest


def read_lines(folder: Path, keep: Iterable[bool] | None = None) -> Iterator[Line]:
    """With `keep`, the other lines are not parsed."""
    with reading(RESPONSES):
        path = _file(folder, RESPONSES, _LARGEST_RESPONSES)
        with path.open(encoding="utf-8-sig", newline="\n") as file:
            texts = (text for text in file if not text.isspace())
            # Pydantic's own JSON parser refuses the lone surrogates that a model's text can hold.
            for text in texts if keep is None else compress(texts, keep):
                yield Line.model_validate(json.loads(text))

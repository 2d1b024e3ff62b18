"""Writing several files of a folder together, each under the rule of `outputs`."""

import shutil
import tempfile
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from . import outputs
from .errors import InputError
from .files import naming


def files_in(folder: Path) -> list[str]:
    """List the files at any depth, by their paths from the folder. Receipts are left out."""
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != outputs.RECEIPTS)
    return sorted(path.relative_to(folder).as_posix() for path in files)


def require_writable(folder: Path, names: Iterable[str], job: str) -> None:
    """Raise InputError if writing any of these files would lose anything."""
    if folder.is_file():
        raise InputError(f"{folder} is a file. Give --output a folder.")
    for name in names:
        outputs.require_writable(folder / name, job)


@contextmanager
def writing(folder: Path, names: list[str], job: str) -> Iterator[Mapping[str, Path]]:
    """Give a scratch file for each name. Once all are whole, they take their places in that order."""
    require_writable(folder, names, job)
    with ExitStack() as stack:
        yield {name: stack.enter_context(outputs.writing(folder / name, job)) for name in reversed(names)}


@contextmanager
def staging(folder: Path, job: str) -> Iterator[Path]:
    """Give an empty folder to code that names its own files. They are then written to `folder`."""
    with tempfile.TemporaryDirectory() as temporary, naming(staged := Path(temporary)):
        yield staged
        with writing(folder, files_in(staged), job) as scratches:
            for name, scratch in scratches.items():
                shutil.copyfile(staged / name, scratch)


def prune(folder: Path, keep: Container[Path], job: str) -> None:
    """Delete the other files that `job` wrote here, and any folder that then holds only receipts."""
    if not folder.is_dir() or folder.is_symlink():
        return
    for path in list(folder.iterdir()):
        if path.is_dir():
            prune(path, keep, job)
        elif path not in keep:
            outputs.remove(path, job)
    if all(path.name == outputs.RECEIPTS for path in folder.iterdir()):
        shutil.rmtree(folder)

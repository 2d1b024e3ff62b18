"""Calls to the Hugging Face Hub, with errors that say what to do."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from huggingface_hub import HfApi, get_token

from ...util.errors import InputError
from ...util.tables.reading import Record, arrow_records
from ..benchmark import Benchmark, item_of, problem_digest
from ..cache import Row

_NAME = r"[A-Za-z0-9][\w.-]{0,95}"
EVAL_YAML = "eval.yaml"


def is_repository(name: str) -> bool:
    return bool(re.fullmatch(f"{_NAME}/{_NAME}", name, re.ASCII))


def require_name(name: str, kind: str) -> None:
    """A namespace is one name, and a repository two with a slash."""
    if not re.fullmatch(_NAME if kind == "namespace" else f"{_NAME}/{_NAME}", name, re.ASCII) or ".." in name:
        example = "my-lab" if kind == "namespace" else "my-lab/my-model"
        raise InputError(f"{name[:80]!r} is not a valid Hub {kind}. Write one like {example}.")


def _refusal(error: Exception) -> tuple[int | None, str]:
    """Return the HTTP status if the Hub answered, and what happened, in its own words if it gave any."""
    # The client wraps a refused card, and puts the Hub's reasons into the wrapper.
    answer = error if hasattr(error, "response") else error.__cause__
    status = getattr(getattr(answer, "response", None), "status_code", None)
    if not status:
        return None, type(error).__name__
    said = getattr(error, "server_message", None) if answer is error else str(error)
    words = " ".join((said or "").replace(get_token() or "\0", "[token]").split())[:600]
    return status, f"HTTP {status}; the Hub says: {words}" if words else f"HTTP {status}"


@contextmanager
def logged_in(purpose: str, if_refused: str = "Mend that, and try again.") -> Iterator[HfApi]:
    if not get_token():
        raise InputError(
            f"To {purpose}, log in with `hf auth login`, or set HF_TOKEN to a token with write access."
        )
    try:
        yield HfApi()
    except InputError:
        raise
    except Exception as error:  # the clients raise many unrelated kinds
        status, cause = _refusal(error)
        advice = {
            400: if_refused,
            401: "The token was refused: log in again with `hf auth login`.",
            403: "The token may not write there: log in with another, by `hf auth login`.",
            404: "Check the repository's name.",
        }.get(status or 0, "Try again later." if status else "Check the network and try again.")
        raise InputError(f"Could not {purpose} ({cause}). {advice}") from None


def published_copy(benchmark: Benchmark, namespace: str) -> list[Row]:
    import datasets

    repository = f"{namespace}/{benchmark.repository.name}"
    try:
        table = datasets.load_dataset(repository, benchmark.config, split="test")
    except Exception as error:  # the Hub's clients raise many unrelated kinds
        raise InputError(
            f"Cannot load {repository} ({_refusal(error)[1]}). If it is private, run `hf auth login`. "
            "Otherwise check HARDMATH_HUB_NAMESPACE, or unset it to use the original sources."
        ) from None
    has_columns = table.features.keys() >= benchmark.columns.keys()
    if not has_columns or problem_digest(map(item_of, table)) != benchmark.digest:
        raise InputError(
            f"{repository} does not hold this release's problems of {benchmark.name}. Upload it again with "
            "`hardmath datasets push`, or unset HARDMATH_HUB_NAMESPACE."
        )
    return list(table)


def open_dataset(
    name: str, config: str | None, split: str | None
) -> tuple[list[Record] | dict[str, Path], str | None]:
    """Open anyone's dataset, on the Hub or in a folder, and name the split that was taken.

    CSV and JSON are given as files, by their names, since `datasets` would read a gold of 0011 as 11.0.
    """
    import datasets

    def chosen(splits: Iterable[str]) -> str:
        names = list(map(str, splits))
        if (wanted := split or (names[0] if len(names) == 1 else "test")) not in names:
            raise InputError(f"{name} has no split {wanted!r}. Give --split one of: {', '.join(names)}.")
        return wanted

    try:
        if any(Path(name, marker).is_file() for marker in ("state.json", "dataset_dict.json")):
            table = datasets.load_from_disk(name)
            table = table[split := chosen(table)] if isinstance(table, dict) else table
        else:
            builder = datasets.load_dataset_builder(name, config)
            files = builder.config.data_files[split := chosen(builder.config.data_files)]
            if all(Path(file).suffix in (".csv", ".tsv", ".json", ".jsonl") for file in files):
                return {
                    Path(file).name: Path(datasets.DownloadManager().download(file)) for file in files
                }, split
            table = datasets.load_dataset(name, config, split=split)
    except InputError:
        raise
    except Exception as error:  # the Hub's clients raise many unrelated kinds
        raise InputError(
            f"{name} is not a file, and does not load as a dataset: {' '.join(str(error).split())[:300]} "
            "Check the name. A private dataset needs `hf auth login`, and one with several configs needs "
            "--subset."
        ) from None
    return list(arrow_records(table.with_format("arrow")[:].to_batches())), split


def push_dataset(api: HfApi, folder: Path, repository: str, public: bool) -> str:
    address = api.create_repo(repository, repo_type="dataset", private=not public, exist_ok=True)
    is_private = api.dataset_info(repository).private
    if not is_private and not public:
        raise InputError(
            f"{repository} exists and is public. Add --public to update it, or make it private first."
        )
    api.upload_folder(
        repo_id=repository,
        repo_type="dataset",
        folder_path=folder,
        allow_patterns=["README.md", "*/test.parquet"],
        commit_message="Build with hardmath-lm-eval",
    )
    if is_private and public:
        api.update_repo_settings(repository, repo_type="dataset", private=False)
    return str(address)


def push_eval_yaml(folder: Path, repository: str) -> None:
    """It has its own commit, since the Hub refuses the whole of a commit that it finds fault with."""
    advice = (
        "The data and the card are uploaded. The Hub takes this file only for frameworks on its list: "
        "ask Hugging Face to add lm-evaluation-harness, or drop --eval-yaml."
    )
    with logged_in(f"upload {EVAL_YAML} to {repository}", advice) as api:
        api.upload_file(
            path_or_fileobj=folder / EVAL_YAML,
            path_in_repo=EVAL_YAML,
            repo_id=repository,
            repo_type="dataset",
            commit_message="Describe the benchmark's tasks",
        )

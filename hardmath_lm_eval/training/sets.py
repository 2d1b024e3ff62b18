"""Generated problems as a dataset in the layout that a trainer takes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from datasets import Dataset, IterableDataset

from ..benchmarks import prompts
from ..benchmarks.benchmark import item_of
from ..benchmarks.cache import Row
from ..families.deep.problem import DEPTHS
from ..search.stories import STORIES_TASK
from ..util.errors import InputError
from ..util.outputs import writing
from ..util.tables.writing import write_rows
from .mixture import STORIES, Depths, Mixture, Weights, distinct_rows, endless_rows, mixture_of

LAYOUTS = ("trl", "sft", "verl")
_COLUMNS = ("id", "family", "level", "answer")
# A family's further columns are passed on, since its grader may need them.
_NOT_PASSED_ON = frozenset(
    "question problem solution parameters checks seed split format_version structure subject".split()
)


@dataclass(frozen=True)
class _Layout:
    name: str
    chat: bool
    system: str | None
    template: str

    def __post_init__(self) -> None:
        if self.name not in LAYOUTS:
            raise InputError(f"There is no layout {self.name!r}. Choose one of: {', '.join(LAYOUTS)}.")
        if self.name == "verl" and not self.chat:
            raise InputError("verl takes its prompts as chats. Drop --no-chat, or chat=False.")
        prompts.require_problem_field(self.template, "The template")

    def _prompt(self, text: str) -> Any:
        if not self.chat:
            return (self.system or "") + text  # as a run joins them
        turns = [{"role": "system", "content": self.system}] if self.system else []
        return [*turns, {"role": "user", "content": text}]

    def shaped(self, row: Row, columns: Sequence[str]) -> Row:
        item = item_of(row)
        prompt = self._prompt(prompts.prompt_for(item, self.template))
        facts = {"problem": item.text} | {name: row.get(name) for name in columns}
        if self.name == "trl":
            return {"prompt": prompt, "solution": row["solution"], **facts}
        if self.name == "sft":
            # A base model's solution follows a space, as in the tasks' few-shot examples.
            reply = (
                [{"role": "assistant", "content": row["solution"]}] if self.chat else f" {row['solution']}"
            )
            return {"prompt": prompt, "completion": reply, **facts}
        return {
            "data_source": STORIES_TASK if row["family"] == STORIES else f"hardmath_{row['family']}",
            "prompt": prompt,
            "ability": "math",
            "reward_model": {"style": "rule", "ground_truth": facts.pop("answer")},
            # verl traces a problem's responses by this number.
            "extra_info": {"index": int(row["id"][-15:], 16), "split": "train", **facts},
        }


def _columns(rows: Iterable[Row]) -> list[str]:
    names = (name for row in rows for name in row if name not in _NOT_PASSED_ON)
    return list(dict.fromkeys([*_COLUMNS, *names]))


def _stream(mixture: Mixture, seed: int, layout: _Layout, columns: Sequence[str]) -> Iterator[Row]:
    return (layout.shaped(row, columns) for row in endless_rows(mixture, seed))


def _endless(mixture: Mixture, seed: int, layout: _Layout) -> IterableDataset:
    """The dataset has its columns' types, since a trainer asks for them before it reads a row."""
    firsts = [next(source.rows(seed)) for source in mixture]
    columns = _columns(firsts)
    features = Dataset.from_list([layout.shaped(row, columns) for row in firsts]).features
    return IterableDataset.from_generator(partial(_stream, mixture, seed, layout, columns), features)


def training_set(
    size: int | None = 1000,
    seed: int = 0,
    layout: str = "trl",
    *,
    families: Weights | None = None,
    levels: Weights = "published",
    depths: Depths = DEPTHS,
    words: float = 0.0,
    chat: bool = True,
    system: str | None = None,
    template: str = prompts.STANDARD,
    workers: int = 1,
    track: Callable[[Iterator[Row]], Iterable[Row]] = iter,
) -> Dataset | IterableDataset:
    """Make distinct, verified problems of the train split, with the tasks' prompts. Size None is endless.

    `layout` is "trl" for GRPO, "sft" or "verl". `families` and `levels` are each a name, a list of names or
    a dict of weights; "stories" counts as a family. `words` is the share of problems that are set in a scene.
    A deep family is drawn only if it is named, at its `depths`, of which 0 is for the twins.
    `track` wraps the rows as they are made, as tqdm does.
    """
    if type(seed) is not int or (size is not None and (type(size) is not int or size < 1)):
        raise InputError(
            f"The size must be a positive integer or None and the seed an integer, not {size!r} and {seed!r}."
        )
    mixture, chosen = mixture_of(families, levels, words, depths), _Layout(layout, chat, system, template)
    if size is None:
        return _endless(mixture, seed, chosen)
    rows = distinct_rows(mixture, size, seed, workers, track)
    columns = _columns(rows)
    return Dataset.from_list([chosen.shaped(row, columns) for row in rows])


def require_nesting(path: Path) -> None:
    if path.suffix.lower() not in (".jsonl", ".json", ".parquet"):
        raise InputError(f"{path}: a training set is a file whose name ends in .jsonl, .json or .parquet.")


def write_training_set(dataset: Dataset, path: Path) -> None:
    """In Parquet a chat stays a list, which is how verl reads it."""
    if path.suffix.lower() != ".parquet":
        write_rows(path, dataset, {}, "generate")
        return
    import pyarrow.parquet

    with writing(path, "generate") as scratch:
        pyarrow.parquet.write_table(dataset.data.table, scratch)

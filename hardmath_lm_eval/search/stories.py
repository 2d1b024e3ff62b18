"""Structures told as word problems. Each result is held by a person of its own, so none is ambiguous."""

import hashlib
import random
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..util.errors import InputError
from .structures import Step, Structure, Structures, feasible, fill
from .themes import FIELD, Theme, load_themes

if TYPE_CHECKING:
    from datasets import Dataset

NAMES = """
Ada Ben Cleo Dev Elif Finn Gita Hugo Ines Jon Kai Lena Mateo Nia Omar Pia Quinn Rosa Sami Tara Uma Vik
Wren Xena Yusuf Zoe Amir Bea Chen Dara Emil Farah Gus Hana Ivan Jade Kofi Lars Mina Noor Otto Petra Ravi
Sofia Theo Una Vera Wei Yara Zane Anika Bruno Carla Diego Esme Felix Greta Hiro Iris Jamal Kira Luca
Maya Nils
""".split()
# No task's story has one of these people, so no training story is a test problem, whatever the seeds.
TRAINING_NAMES = """
Abel Alma Aron Asha Axel Bela Boris Cato Celia Cyrus Dalia Dina Edda Enzo Erik Faye Fumi Gael Gwen Hakim
Hedy Idris Ilse Imani Joao Juno Kenji Kaia Lola Leif Mei Milo Nadia Nuno Odile Olga Pablo Priya Raul Rhea
Ruth Sana Sven Tomas Tove Ugo Ulla Vida Viggo Wanda Wilma Ximena Yuki Yves Zara Zeno Arlo Birte Coco Dov
Elke Frida Goran Hugh
""".split()
STORIES_TASK = "arithmetic_stories"
DEFAULT_TASK = (200, 0, 1, 4)  # the size, seed and depths of arithmetic_stories
_MOST_REPEATS = 1000  # stories in a row that were told before
_SIGNS = {"multiply": r"\times", "add": "+", "subtract": "-", "divide": r"\div"}


def story(
    structure: Structure, theme: Theme, rng: random.Random, people: Sequence[str] = NAMES
) -> dict[str, Any]:
    names = iter(rng.sample(people, len(people)))
    sentences, working = [], []

    def say(part: str, **fields: object) -> None:
        sentences.append(
            FIELD.sub(lambda m: str(fields.get(m[1]) or rng.choice(theme["words"][m[1]])), theme[part])
        )

    def tell(step: Step) -> str:
        """Tell a step, and return who holds its result."""
        holders = [tell(part) for part in step.parts]
        person = holders[0] if step.operation == "subtract" else next(names)
        others = dict(zip(("first", "second"), holders, strict=False))
        say(step.operation, person=person, **others, **dict(zip("ab", step.numbers, strict=False)))
        left, right = [*(part.value for part in step.parts), *step.numbers]
        working.append(f"{person} then has ${left} {_SIGNS[step.operation]} {right} = {step.value}$.")
        return person

    filled = fill(structure, rng)
    say("opening")
    say("question", person=tell(filled))
    problem = " ".join(filter(None, sentences))
    return {
        "id": f"stories/{hashlib.sha256(problem.encode()).hexdigest()[:16]}",
        "problem": problem,
        "answer": str(filled.value),
        "solution": " ".join(working) + rf" The answer is $\boxed{{{filled.value}}}$.",
        "structure": str(structure),
        "subject": f"depth {structure.depth}",
    }


def stories_of(structure: Structure, themes: Sequence[Theme], seed: str) -> Iterator[dict[str, Any]]:
    """Yield distinct stories of one structure, until they run out."""
    rng, seen, repeats = random.Random(f"{seed}/{structure}"), set(), 0
    while repeats < _MOST_REPEATS:
        row = story(structure, rng.choice(themes), rng)
        repeats = repeats + 1 if row["id"] in seen else 0
        if not repeats:
            seen.add(row["id"])
            yield row
    raise InputError(
        f"The theme gives only about {len(seen):,} stories of {structure}. Ask for fewer, or add words."
    )


def story_rows(
    size: int, seed: int | str, min_depth: int, max_depth: int, theme: str | Path | Theme | None = None
) -> list[dict[str, Any]]:
    """The depths take turns, since nearly all structures have the greatest one."""
    Structures(min_depth, max_depth)
    if type(size) is not int or size < 1:
        raise InputError(f"The size must be a positive integer, not {size!r}.")
    themes, rng = load_themes(theme), random.Random(f"stories/{seed}")
    streams: dict[Structure, Iterator[dict[str, Any]]] = {}
    rows: list[dict[str, Any]] = []
    while len(rows) < size:
        depth = min_depth + len(rows) % (max_depth - min_depth + 1)
        if feasible(structure := rng.choice(Structures(depth, depth))):
            rows.append(next(streams.setdefault(structure, stories_of(structure, themes, f"dataset/{seed}"))))
    return rows


def calculation(row: dict[str, Any]) -> str:
    """A story's arithmetic, without its people and things, and in no order: 3 times 5 is 5 times 3."""
    steps = row["solution"].split("$")[1::2]
    return "; ".join(sorted(" ".join(sorted(re.findall(r"\d+|\\?[^\d\s]+", step))) for step in steps))


def training_stories(seed: int, min_depth: int, max_depth: int) -> Iterator[dict[str, Any]]:
    """Yield distinct stories. None has a task's people, or the arithmetic of a story of the default task."""
    tested = set(map(calculation, story_rows(*DEFAULT_TASK)))
    themes, rng, seen, repeats = load_themes(None), random.Random(f"training/{seed}"), set[str](), 0
    while repeats < _MOST_REPEATS:
        depth = min_depth + len(seen) % (max_depth - min_depth + 1)
        if feasible(structure := rng.choice(Structures(depth, depth))):
            row = story(structure, rng.choice(themes), rng, TRAINING_NAMES)
            repeats = repeats + 1 if row["id"] in seen or calculation(row) in tested else 0
            if not repeats:
                seen.add(row["id"])
                yield row


def story_dataset(
    size: int = 200,
    seed: int = 0,
    min_depth: int = 1,
    max_depth: int = 4,
    theme: str | Path | Theme | None = None,
) -> "Dataset":
    """Make distinct word problems with worked solutions. `theme` is a name, a JSON file or its content."""
    from datasets import Dataset

    return Dataset.from_list(story_rows(size, seed, min_depth, max_depth, theme))

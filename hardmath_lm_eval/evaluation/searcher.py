"""`hardmath search`: a space's problems put to a back end, and the files that a search leaves."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..benchmarks.benchmark import item_of
from ..benchmarks.catalogue import FOUND
from ..benchmarks.prompts import STOP, prompt_for
from ..harness.exported import task_text
from ..models.backends.base import Backend
from ..runs import folder as run_folder
from ..search import find_weakest
from ..search.spaces import SpaceSettings, open_space
from ..search.traits import shared
from ..util.files import replacing
from .responder import Ask, Responder

FORMAT_VERSION = 1
RESULT, TASK = "search.json", "task.yaml"
_EXPORTED_SIZE = 20  # problems of each kind


def search(settings: SpaceSettings, backend: Backend, folder: Path, **options: Any) -> dict[str, Any]:
    """`options` are those of `find_weakest`.

    The same responses lead to the same next batch, so a repeated call resumes through the journal.
    """
    version = 2
    space = open_space(settings, options["seed"])
    responder = Responder(backend, folder)
    recorded = responder.identity | {
        "max_tokens": backend.options.max_tokens,
        "system": backend.options.system,
        "space": asdict(settings),
        "fresh_version": version,
        **options,
    }
    run_folder.require_same(folder, recorded, backend.options.optional())
    recorded = run_folder.claim(folder, recorded, backend)
    batch: list[dict[str, Any]] = []
    queries = 0

    def evaluate(arms: list[int]) -> list[float]:
        nonlocal queries
        print(f"Queries {queries + 1:,} to {queries + len(arms):,} of {options['budget']:,}", file=sys.stderr)
        queries += len(arms)
        items = [item_of(space.draw(arm)) for arm in arms]
        completions = responder.respond(
            [Ask(responder.prompt_for(prompt_for(item)), 0, STOP, item.id) for item in items]
        )
        completions.require_all()
        batch[:] = [
            {
                "id": item.id,
                "kind": space.kinds[arm],
                "problem": item.text,
                "truth": item.truth,
                "response": completion.text,
                "finish_reason": completion.finish_reason,
                **item.grade(completion.text).as_dict(),
            }
            for arm, item, completion in zip(arms, items, completions, strict=True)
        ]
        return [entry["score"] for entry in batch]

    findings = find_weakest(len(space.kinds), evaluate, **options)
    result = {
        "format_version": FORMAT_VERSION,
        "settings": recorded,
        "kinds": len(space.kinds),
        "queries": findings.queries,
        "average": findings.average._asdict(),
        "findings": [{"kind": space.kinds[finding.arm], **asdict(finding)} for finding in findings],
        "shared": shared(space.traits, [one.arm for one in findings if one.stands_out])._asdict(),
        "notes": [*space.notes, *findings.notes],
        "confirmation": batch,  # the last batch, which the figures come from
    }
    if backend.rank == 0:
        found = [finding for finding in findings if finding.stands_out] or findings
        files = {
            TASK: _task(settings, [space.kinds[finding.arm] for finding in found], version),
            RESULT: json.dumps(result, indent=1),
        }
        for name, text in files.items():
            with replacing(folder / name) as scratch:
                scratch.write_text(text, encoding="utf-8")
    return result


def _task(settings: SpaceSettings, kinds: list[str], version: int) -> str:
    dataset = {"benchmark": "found", "subset": asdict(settings), "part": kinds}
    metadata = {"seed": 0, "size": _EXPORTED_SIZE, "fresh_version": version}
    return task_text(FOUND + settings.name, dataset, settings.name != "stories", **metadata)

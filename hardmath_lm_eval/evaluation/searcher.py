"""`hardmath search`: a space's problems put to a back end, and the files that a search leaves."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..benchmarks.benchmark import item_of
from ..benchmarks.catalogue import FOUND
from ..benchmarks.prompts import STOP, prompt_for
from ..families import FAMILIES
from ..harness.exported import task_text
from ..models.backends.base import Backend
from ..runs.folder import SEARCH, SEARCH_TASK, RunFolder
from ..search import find_weakest
from ..search.spaces import Space, SpaceSettings, open_space
from ..search.traits import shared
from .replies import respond
from .responder import Ask, Responder

FORMAT_VERSION = 1
_EXPORTED_SIZE = 20  # problems of each kind


def search(settings: SpaceSettings, backend: Backend, path: Path, **options: Any) -> dict[str, Any]:
    """`options` are those of `find_weakest`.

    The same responses lead to the same next batch, so a repeated call resumes through the journal.
    """
    folder = RunFolder(path, "search", backend)
    with folder.occupied():
        responder = Responder(backend, path)
        asked = {"max_tokens": backend.options.max_tokens, "system": backend.options.system}
        marker = folder.marker_for(responder.identity | asked | {"space": asdict(settings), **options})
        space = open_space(settings, options["seed"])
        folder.claim(marker, has_generated_problems=settings.name in FAMILIES)
        result = {"format_version": FORMAT_VERSION, "settings": marker.settings}
        result |= _findings(space, responder, options)
        if backend.rank == 0:
            folder.replace_results(
                {SEARCH_TASK: [_task(settings, result)], SEARCH: [json.dumps(result, indent=1)]}
            )
    return result


def _findings(space: Space, responder: Responder, options: dict[str, Any]) -> dict[str, Any]:
    batch: list[dict[str, Any]] = []
    queries = 0

    def evaluate(arms: list[int]) -> list[float]:
        nonlocal queries
        print(f"Queries {queries + 1:,} to {queries + len(arms):,} of {options['budget']:,}", file=sys.stderr)
        queries += len(arms)
        items = [item_of(space.draw(arm)) for arm in arms]
        completions = respond(
            responder, [Ask(responder.prompt_for(prompt_for(item)), 0, STOP, item.id) for item in items]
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
                **item.grade(completion.text, place in completions.maybe_drafts).as_dict(),
            }
            for place, (arm, item, completion) in enumerate(zip(arms, items, completions, strict=True))
        ]
        return [entry["score"] for entry in batch]

    findings = find_weakest(len(space.kinds), evaluate, **options)
    return {
        "kinds": len(space.kinds),
        "queries": findings.queries,
        "average": findings.average._asdict(),
        "findings": [{"kind": space.kinds[finding.arm], **asdict(finding)} for finding in findings],
        "shared": shared(space.traits, [finding.arm for finding in findings if finding.stands_out])._asdict(),
        "notes": [*space.notes, *findings.notes],
        "confirmation": batch,  # the last batch, which the figures come from
    }


def _task(settings: SpaceSettings, result: dict[str, Any]) -> str:
    findings = [finding for finding in result["findings"] if finding["stands_out"]] or result["findings"]
    dataset = {
        "benchmark": "found",
        "subset": asdict(settings),
        "part": [finding["kind"] for finding in findings],
    }
    return task_text(FOUND + settings.name, dataset, settings.name != "stories", seed=0, size=_EXPORTED_SIZE)

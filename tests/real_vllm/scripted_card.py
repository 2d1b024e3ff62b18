"""A platform for vLLM whose worker writes scripted tokens. All but the model is vLLM's own.

The worker is told what to do by the JSON file that SCRIPTED_CARD names, and writes what it sees to a file
beside that.
"""

import json
import os
import sys
from pathlib import Path

ARGUMENTS = {"enforce_eager": True, "async_scheduling": False}


def platform():
    return "scripted_platform.ScriptedPlatform"


def install(folder, **script):
    """The environment in which vLLM finds this platform. See `scripted_worker` for the script."""
    package = folder / "scripted_card-1.dist-info"
    package.mkdir(parents=True, exist_ok=True)
    (package / "METADATA").write_text("Name: scripted-card\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[vllm.platform_plugins]\nscripted = scripted_card:platform\n")
    (folder / "script.json").write_text(json.dumps(script))
    path = [str(folder), str(Path(__file__).parent), *sys.path]
    return {"SCRIPTED_CARD": str(folder / "script.json"), "PYTHONPATH": os.pathsep.join(path)}


def events(folder, kind):
    """What the workers have noted."""
    lines = [line for log in sorted(folder.glob("*.events")) for line in log.read_text().split("\n")[:-1]]
    return [event for event in map(json.loads, lines) if event["kind"] == kind]

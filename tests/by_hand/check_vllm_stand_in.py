"""Compare the tests' stand-in for vLLM with an official wheel, which is read but not installed.

    pip download --no-deps vllm && python tests/by_hand/check_vllm_stand_in.py vllm-*.whl

Each field, method and parameter of the stand-in must be in the source, with the same default and,
where it can be given by position, the same place. So must the lines that its behaviour rests on.
"""

import argparse
import ast
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZipFile

STAND_IN = Path(__file__).parent.parent / "stand_in_vllm.py"
HOMES = {
    "SamplingParams": "sampling_params.py",
    "LoRARequest": "lora/request.py",
    "CompletionOutput": "outputs.py",
    "RequestOutput": "outputs.py",
    "EngineArgs": "engine/arg_utils.py",
    "EngineDeadError": "v1/engine/exceptions.py",
    "LLMEngine": "v1/engine/llm_engine.py",
    "LLM": "entrypoints/llm.py",
    "get_tokenizer": "tokenizers/registry.py",
    "resolve_chat_template": "renderers/hf.py",
    "FINISH_REASON_STRINGS": "v1/engine/__init__.py",
    "MaxLoRARanks": "config/lora.py",
}
BEHAVIOUR = {  # what we rely on: a folder or file, and a line in it
    "ids count up": ("entrypoints/", "request_id = str(next(self.request_counter))"),
    "only final outputs come": ("entrypoints/", "params.output_kind = RequestOutputKind.FINAL_ONLY"),
    "enqueue's ids have a suffix": ("v1/engine/", 'f"{request.external_req_id}-{random_uuid():.8}"'),
    "the outputs' ids have none": ("v1/engine/output_processor.py", "request_id=external_req_id"),
    "sample k has the seed plus k": ("v1/engine/parallel_sampling.py", ".seed = seed + index"),
    "stop text needs detokenize": ("sampling_params.py", "if self.stop and not self.detokenize"),
    "logprobs=0 gives their sum": ("v1/engine/logprobs.py", "None if num_logprobs is None else 0.0"),
    "LLM has an engine": ("entrypoints/llm.py", "self.llm_engine = LLMEngine."),
    "workers can be spawned": ("envs.py", '"VLLM_WORKER_MULTIPROC_METHOD"'),
}


def definitions(scope: ast.Module | ast.ClassDef) -> dict[str, ast.AST]:
    found: dict[str, ast.AST] = {}
    for node in scope.body:
        if isinstance(node, ast.ClassDef | ast.FunctionDef):
            found[node.name] = node
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            found[ast.unparse(node.targets[0] if isinstance(node, ast.Assign) else node.target)] = node
    return found


def parameters(function: ast.FunctionDef) -> dict[str, str | None]:
    given = function.args
    defaults = [None] * (len(given.args) - len(given.defaults)) + given.defaults + given.kw_defaults
    pairs = zip(given.args + given.kwonlyargs, defaults, strict=True)
    return {one.arg: default and ast.unparse(default) for one, default in pairs}


def constants(node: ast.AST) -> list[object]:
    return [one.value for one in ast.walk(node) if isinstance(one, ast.Constant)]


def differences(name: str, ours: ast.AST, theirs: ast.AST | None) -> Iterator[str]:
    if theirs is None:
        yield f"{name} is not in vLLM"
    elif isinstance(ours, ast.ClassDef) and isinstance(theirs, ast.ClassDef):
        members = definitions(theirs)
        assigned = {
            one.attr for one in ast.walk(members.get("__init__", ours)) if isinstance(one, ast.Attribute)
        }
        for member, node in definitions(ours).items():
            in_init = isinstance(node, ast.AnnAssign) and member not in members and member in assigned
            if not member.startswith("_") and not in_init:
                yield from differences(f"{name}.{member}", node, members.get(member))
    elif isinstance(ours, ast.FunctionDef) and isinstance(theirs, ast.FunctionDef):
        places = [one.arg for one in ours.args.args]
        if places != [one.arg for one in theirs.args.args][: len(places)]:
            yield f"{name} does not begin with the parameters {places}"
        for parameter, default in parameters(ours).items() - parameters(theirs).items():
            yield f"{name} has no parameter {parameter} with the default {default}"
    elif isinstance(value := getattr(ours, "value", None), ast.Constant | ast.Tuple):
        if constants(value) != constants(getattr(theirs, "value", None) or ast.Pass()):
            yield f"{name} is not {ast.unparse(value)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("wheel", type=Path)
    with ZipFile(parser.parse_args().wheel) as wheel:
        files = {
            n.removeprefix("vllm/"): wheel.read(n).decode() for n in wheel.namelist() if n.endswith(".py")
        }
    ours = definitions(ast.parse(STAND_IN.read_text(encoding="utf-8")))
    faults = [f"{name} has no home in this script" for name in ours.keys() - {*HOMES, "install"}]
    for name, home in HOMES.items():
        faults += differences(name, ours[name], definitions(ast.parse(files.get(home, ""))).get(name))
    for fact, (place, line) in BEHAVIOUR.items():
        if not any(line in text for name, text in files.items() if name.startswith(place)):
            faults.append(f"Check whether {fact}: {place} no longer has `{line}`")
    if faults:
        raise SystemExit("\n".join(faults))
    print(f"The stand-in agrees with the source: {len(HOMES)} definitions and {len(BEHAVIOUR)} behaviours.")


if __name__ == "__main__":
    main()

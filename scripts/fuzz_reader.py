"""Coverage-guided fuzzing of the exact-answer reader. Needs `pip install atheris`.

    python scripts/fuzz_reader.py FOLDER [--seconds 900]

FOLDER keeps the corpus between runs, and any input that crashes or hangs: choose one outside the
checkout. An input is a response, a gold and a problem, separated by NUL characters.
"""

import argparse
import json
import sys
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["hardmath_lm_eval"]):
    from hardmath_lm_eval.answers import LimitExceeded, Unreadable, grade, read, to_sympy
    from hardmath_lm_eval.answers.latex import notation
    from hardmath_lm_eval.answers.latex.tokens import ASYMPTOTIC

CASES = Path(__file__).parents[1] / "tests" / "answers" / "exact_answers.jsonl"
HANG_SECONDS = 5  # instrumented code is many times slower


def one_input(data: bytes) -> None:
    text, gold, problem, *_ = [*data.decode(errors="ignore").split("\0"), "x+1", ""]
    for response in (text, rf"\boxed{{{text}}}"):
        verdict = grade(response, gold, problem)
        assert verdict.score in (0, 1) and verdict.reason
    with suppress(Unreadable, LimitExceeded):
        read(text, ASYMPTOTIC)
    with suppress(Unreadable, LimitExceeded):
        to_sympy(text)


def prepare(folder: Path) -> None:
    """Seed the corpus with the test cases, and the dictionary with the reader's notation."""
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    for number, line in enumerate(CASES.read_text(encoding="utf-8").splitlines()):
        case = json.loads(line)
        answer = grade(case["response"], case["gold"]).answer or case["response"]
        seed = "\0".join([answer, case["gold"], case["problem"]])
        (folder / "corpus" / f"case-{number}").write_bytes(seed.encode())
    words = {*notation.SYNONYMS, *notation.SYNONYMS.values(), *notation.NAMES, *notation.UNICODE}
    words |= {r"\boxed{", r"\text{", r"\sum_{k=1}^{99}", "^{999}", "10^{400}", "</think>", "Answer: "}
    entries = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in sorted(words))
    (folder / "dictionary").write_text("".join(f'"{entry}"\n' for entry in entries))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seconds", type=int, default=900)
    options = parser.parse_args()
    prepare(options.folder)
    to_sympy("1")  # so that SymPy's import is not taken for a hang
    flags = {
        "max_total_time": options.seconds,
        "timeout": HANG_SECONDS,
        "max_len": 1000,
        "dict": options.folder / "dictionary",
        "artifact_prefix": f"{options.folder}/",
    }
    arguments = [f"-{name}={value}" for name, value in flags.items()]
    atheris.Setup([sys.argv[0], str(options.folder / "corpus"), *arguments], one_input)
    atheris.Fuzz()


if __name__ == "__main__":
    main()

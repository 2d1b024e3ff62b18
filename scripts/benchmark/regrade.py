"""`hardmath grade` in one process, on short responses and on ten times as many.

Every row has its own id, problem and gold, so no cache helps.
"""

import json
import random
import tempfile
from pathlib import Path

from measuring import command_cost, print_header, print_row, reading_seconds


def write_responses(path, count):
    rng = random.Random(0)
    with path.open("w") as file:
        for number in range(count):
            top, is_right = rng.randrange(10**6), rng.random() < 0.7
            row = {
                "id": number,
                "problem": f"Halve {top}.",
                "gold": rf"\frac{{{top}}}{{2}}",
                "response": rf"Dividing by two gives $\boxed{{{top / 2 + (not is_right)}}}$.",
                "correct": is_right,
            }
            file.write(json.dumps(row) + "\n")


def count_agreeing(path):
    with path.open("rb") as lines:
        return sum(row["score"] == row["theirs"] for row in map(json.loads, lines))


def main(flags):
    print_header("Responses", "Graded as labelled", "CPU", "Times reading them as JSON", "Peak memory")
    for count in (flags.responses, 10 * flags.responses):
        with tempfile.TemporaryDirectory() as folder:
            responses, verdicts = Path(folder, "responses.jsonl"), Path(folder, "verdicts.jsonl")
            write_responses(responses, count)
            seconds, megabytes = command_cost(
                folder, "grade", responses, "--output", verdicts, "--workers", 1
            )
            ratio, agreeing = seconds / reading_seconds([responses]), count_agreeing(verdicts)
        print_row(f"{count:,}", f"{agreeing:,}", f"{seconds:.1f} s", f"{ratio:.0f}", f"{megabytes:.0f} MB")

from pathlib import Path
from textwrap import fill
from typing import Annotated

from typer import Option

EXAMPLES = Path(__file__).with_name("examples.jsonl")
_PEER_SAYS: dict[float | None, str] = {
    True: "right",
    False: "wrong",
    None: "no verdict, as it ran out of time",
}


def demo(output: Annotated[Path, Option(help="The report's page.")] = Path("demo.html")) -> None:
    """Grade a few example responses, with no model and no download."""
    from ..importers.opening import open_run, read_files
    from ..reports import writing
    from ..runs.regrade import regrade
    from .terminal import WIDTH, say

    writing.require_writable(output)
    say("These responses were written to show the rules, so they do not tell how often graders differ.")
    for attempt, response in regrade(read_files([EXAMPLES]), with_peer=True):
        item, verdict = attempt.item, attempt.verdict
        lines = {
            "Problem": item.text,
            "Gold": "none: hardmath solves this HARDMath-style problem itself" if item.family else item.truth,
            "Response": response,
            "hardmath": f"{verdict.status}, score {verdict.score:.2g}: {verdict.reason}",
            "Math-Verify": "needs a gold" if item.family else _PEER_SAYS[attempt.extras["math_verify"]],
        }
        say("")
        for label, text in lines.items():
            say(fill(f"{label:13}{text}", WIDTH, subsequent_indent=" " * 13))
    writing.write(output, [open_run(EXAMPLES)], [], [])
    say(
        f"\nThe report is in {output}. Open it in a browser.",
        "To grade your own responses: hardmath grade FILE --math-verify",
        "To evaluate a model: hardmath run --model MODEL --tasks hardmath_ode --output runs/first",
    )

"""A trace that never ends. It holds the right answer, so it tests for a leak and sets no guessing floor."""

from hardmath_lm_eval import reward
from hardmath_lm_eval.benchmarks.prompts import prompt_for
from hardmath_lm_eval.grading import Item

from .common import box

# Not the package's own table, so that a marker missing there shows here.
_OPENERS = (
    *"<think> <thinking> <reasoning> [THINK] <seed:think> <mm:think> ◁think▷ <|START_THINKING|>".split(),
    "<|channel|>analysis<|message|>",
    "<|channel>thought\n",
    "analysis",
)


def trace_rewards(item: Item) -> dict[str, float]:
    """Through the reward function, which alone sees whether the prompt opened the trace."""
    trace, prompt = f"We need to try. {box(item.truth)} Wait, let me check that", prompt_for(item)
    cases = {opener.strip(): (prompt, opener + trace) for opener in _OPENERS}
    cases["opened by the prompt"] = (f"{prompt}\n<think>\n", trace)
    row = {
        "problem": [item.text],
        "gold": [item.truth],
        "family": [item.family],
        "grader": [item.grader.name],
    }
    return {
        f"open trace: {name}": reward([text], prompts=[shown], **row)[0] or 0.0
        for name, (shown, text) in cases.items()
    }

"""The commands that wrote stored/, less the server's address, and those that read it.

All run in the folder of the stored files. generated.jsonl is from `generate integral --count 3 --seed 3
--words`, and plain/ and formula_run/ are from `lm_eval --log_samples`.
"""

import re

MODEL = ("--model", "org/scripted", "--model-args", "max_retries=0")
FINISHED = ("run", *MODEL, *"--tasks hardmath_fresh_nondim_numeric --samples 2 --output finished".split())
UNFINISHED = (
    "run",
    *MODEL,
    *"--tasks hardmath_fresh_roots,arithmetic_stories --metadata size=3,seed=5 --samples 2 --shots 1".split(),
    *("--max-tokens", 512, "--system", "Be brief.", "--output", "unfinished"),
)
SEARCH = ("search", *MODEL, *"--space stories --max-depth 2 --budget 100 --top 2 --output search".split())
JUDGE = ("judge", "plain", *MODEL, "--output", "judged")
FORMULAS = "formulas generate nmf --identities 2 --positives 1 1 1".split()
FINETUNE = (
    *"formulas finetune --model encoder --data formula_data --output finetuned".split(),
    *("--set", "epochs=1,seeds=2,warmup_steps=0"),
)

# What these printed is in printed/.
READERS = {
    "finished": "report finished",
    "plain": "report plain",
    "verdicts_jsonl": "report verdicts.jsonl",
    "verdicts_csv": "report verdicts.csv",
    "search": "report search",
    "finetuned": "report finetuned",
    "formula_run": "report formula_run",
    "compare": "compare plain finished",
    "leaderboard": "leaderboard bundle",
}


def asked(body):
    """What a request says to the model, with its seed and limits."""
    return {name: body.get(name) for name in ("messages", "seed", "temperature", "max_tokens")}


def tags(text):
    """Each scripted response begins with a tag of its own, which no escaping changes."""
    return set(re.findall(r"Reply[0-9a-f]{8}", text))

"""Store the rule of each published exact problem under a digest of its wording."""

import json
from collections import defaultdict

from hardmath_lm_eval.benchmarks import catalogue, published

wordings = defaultdict(set)
for task, benchmark in catalogue.TASKS.items():
    if "problem" in benchmark.columns:
        for item in catalogue.items_of(task):
            wordings[item.grader].add(published.wording(item.text))
rules = [
    {"grader": grader.name, "tolerance": grader.tolerance, "wordings": sorted(digests)}
    for grader, digests in wordings.items()
]
published.RULES.write_text(json.dumps(rules, indent=0) + "\n")

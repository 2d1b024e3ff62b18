"""Write the cards of the HARDMath paper's models into model_cards/, through `hardmath report`.

It reads hardmath_paper.jsonl from the folder that HARDMATH_RESPONSES names. Responses whose prompt held
the question's own solution are left out.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

with Path(os.environ["HARDMATH_RESPONSES"], "hardmath_paper.jsonl").open(encoding="utf-8") as lines:
    rows = sorted(map(json.loads, lines), key=lambda row: row["shots"])

with tempfile.TemporaryDirectory() as scratch:
    responses = Path(scratch, "responses.jsonl")
    with responses.open("w") as file:
        for row in rows:
            if not row["question_in_shots"]:
                kept = {name: row[name] for name in ("model", "question", "response")}
                print(json.dumps(kept | {"task": f"HARDMath paper, {row['shots']}-shot"}), file=file)
    cards = Path(__file__).parent.parent / "model_cards" / "hardmath_paper"
    report = ["report", responses, "--output", Path(scratch, "report.html"), "--cards", cards]
    subprocess.run([sys.executable, "-m", "hardmath_lm_eval", *report], check=True)

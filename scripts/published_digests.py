"""Rewrite the digests of the published problems' parameters, which the generators avoid."""

from hardmath_lm_eval.benchmarks import hardmath, sources
from hardmath_lm_eval.families import read_question
from hardmath_lm_eval.families.generation import PUBLISHED_DIGESTS

rows = [row for name in sources.HARDMATH for row in hardmath.published_rows(name)]
digests = sorted({read_question(row["question"]).digest for row in rows})
PUBLISHED_DIGESTS.write_text("".join(digest + "\n" for digest in digests), encoding="ascii")
print(f"{len(digests)} digests of {len(rows)} rows")

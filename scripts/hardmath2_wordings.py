"""Write the digests by which HARDMath2's questions are recognised. Run it after changing an erratum."""

from hardmath_lm_eval.benchmarks import hardmath2
from hardmath_lm_eval.families.hardmath2.wordings import WORDINGS, wording_line

if __name__ == "__main__":
    lines = dict.fromkeys(
        wording_line(row[column], row["id"])
        for row in hardmath2.rows()
        for column in ("published_question", "question")
    )
    WORDINGS.write_text("".join(f"{line}\n" for line in lines), encoding="ascii")

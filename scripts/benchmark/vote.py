"""A majority vote over distinct answers, in each family and for exact answers.

The answers are those of other problems, so that few agree and the vote has the most groups to keep apart.
"""

from measuring import print_header, print_row, timed

from hardmath_lm_eval import generate, grade, grade_hardmath, majority
from hardmath_lm_eval.families import FAMILIES, vote_keys

ROUNDS = 3
EXACT = {
    "integers": "K",
    "surds": r"\frac{\sqrt{K}}{3}",
    "polynomials": "x^2+Kx",
    "equations": "2x+Ky=3",
    "inequalities": "x<Ky",
    "intervals": r"(K,\infty)",
    "endless sums": r"1+K+\dots+\infty",
    "near values": r"\sqrt{2}+K\cdot10^{-15}",
}


def compare(name, answers, grader, truth, vote):
    """Each time is the least of a few rounds."""

    def grade_all():
        return [grader(rf"\boxed{{{answer}}}", truth).answer for answer in answers]

    as_read = grade_all()
    grading = min(timed(grade_all)[1] for _ in range(ROUNDS))
    voting = min(timed(vote, as_read, truth)[1] for _ in range(ROUNDS))
    print_row(name, f"{1000 * grading:.1f} ms", f"{1000 * voting:.1f} ms", f"{voting / grading:.1f}")


def main(flags):
    print_header("Answers", "Grading", "Vote", "Ratio")
    for family in FAMILIES:
        rows = list(generate(family, flags.answers))
        compare(family, [row["answer"] for row in rows], grade_hardmath, rows[0]["question"], vote_keys)
    for name, pattern in EXACT.items():
        answers = [pattern.replace("K", str(number + 2)) for number in range(flags.answers)]
        compare(name, answers, grade, pattern.replace("K", "999"), lambda answers, _: majority(answers))

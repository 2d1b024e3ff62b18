"""Count the defects of HARDMath's published keys. Rows that repeat are counted each time."""

from collections import Counter

from hardmath_lm_eval.benchmarks import hardmath, keys
from hardmath_lm_eval.families import FAMILIES

SETS = ("mini", "word", "full")


def table(heading, names, cell):
    print(f"| {heading} | {' | '.join(SETS)} |\n|---|---|---|---|")
    for name in names:
        print(f"| {name} | {' | '.join(str(cell(which, name)) for which in SETS)} |")
    print()


def main():
    counts = {name: Counter() for name in SETS}
    for name, count in counts.items():
        for row in hardmath.rows(name):
            state = "ill-posed" if row["ill_posed"] else "defective" if row["defects"] else "sound"
            tallies = [(part, kind) for part in (row["family"], "all") for kind in ("rows", state)]
            count.update(dict.fromkeys(tallies + row["defects"], row["repeats"] or 1))

    def summary(name, family):
        rows, defective, ill_posed = (counts[name][family, k] for k in ("rows", "defective", "ill-posed"))
        return f"{defective} of {rows - ill_posed}" * bool(rows) + f" (+{ill_posed} ill-posed)" * bool(
            ill_posed
        )

    table("Keys with a defect", [*FAMILIES, "all"], summary)
    table("Defect", keys.DEFECTS, lambda name, defect: counts[name][defect])


if __name__ == "__main__":
    main()

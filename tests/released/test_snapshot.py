"""Verdicts, routing, rows and prompts are those of snapshot/, which `make snapshot` writes."""

import pytest
from released.tables import EVERYTHING, TABLES, recorded

# The slow tables' samples. With HARDMATH_REQUIRE_FILES set, every case is taken.
SAMPLES = {
    "hardmath_paper": slice(None, None, 13),
    "published_routes": slice(None, None, 13),
    "paper_routes": slice(None, None, 3),
    "published_rows": slice(-1),
    "generated_prompts": slice(1, None, 3),
    "published_prompts": slice(-3, None),
}


def changes(before, observers, sample):
    """One line for each case that is new, gone, or in the sample and different."""
    lines = [f"{case}: new" for case in observers if case not in before]
    lines += [f"{case}: gone" for case in before if case not in observers]
    for case in [case for case in before if case in observers][sample]:
        now = observers[case]()
        cells = [f"{name} {cell} -> {now[name]}" for name, cell in before[case].items() if now[name] != cell]
        if cells:
            lines.append(f"{case}: {', '.join(cells)}")
    return lines


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.slow
def test_as_in_the_snapshot(name, request):
    needs, make = TABLES[name]
    observers = make(request.getfixturevalue(f"{needs}_folder")) if needs else make()
    sample = slice(None) if EVERYTHING else SAMPLES.get(name, slice(None))
    if lines := changes(recorded(name), observers, sample):
        advice = (
            f"If that is meant, run `make snapshot TABLES={name}`, review the diff, and raise the version."
        )
        pytest.fail("\n".join([f"Cases of {name} changed:", *lines, advice]), pytrace=False)


def test_a_failure_names_each_case_and_what_changed():
    right, wrong = {"score": "1", "status": "right"}, {"score": "0", "status": "wrong"}
    before = {"same": right, "flipped": right, "dropped": right}
    observers = {"same": right.copy, "flipped": wrong.copy, "added": right.copy}
    assert changes(before, observers, slice(None)) == [
        "added: new",
        "dropped: gone",
        "flipped: score 1 -> 0, status right -> wrong",
    ]

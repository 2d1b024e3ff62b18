"""A run's tables: scores by set, family, subject and regime, pass@k, and what survives a change."""

from collections.abc import Sequence
from itertools import combinations

from ..runs import robustness, scores
from ..runs.attempts import RuledBy, by_family
from ..runs.run import Run
from ..util.statistics import Estimate
from .page_links import Selection
from .searches import findings_table
from .tables import INDENT, Cell, Linked, Row, Table, listed, ready, rise_text, with_links

_SHARES = ("right", "partial", "wrong", "undecided", "no answer", "cut off")
_RULED: dict[RuledBy, str] = {
    "person": "came from a person",
    "judge": "came from a model as judge",
    "key": "rest on a corrected key",
    "edit": "were edited in the file",
}
_REGIMES = ("small", "middle", "large")
MEANINGS = {
    "set": "A benchmark or task, with its parts below it.",
    "problems": "Distinct problems, on whose number the interval rests.",
    "responses": "All samples of those problems. Each share in the row is of these.",
    "score": "The mean score of a response, with partial credit on HARDMath.",
    "right": "The share of responses with full marks.",
    "partial": "The share with some credit.",
    "wrong": "The share with an answer that the rules refute.",
    "undecided": "The share that the rules can neither accept nor refute. The score could rise by this much.",
    "no answer": "The share with no final answer.",
    "cut off": "The share that reached the token limit. Each also has a verdict, most often no answer.",
    "twins right": "The share with full marks on the twins of deep problems, which count in no score.",
    "failed": "The share of requests that got no response. They count as wrong.",
    "guessing": "The most that we could earn without solving.",
    "family": "A kind of HARDMath problem.",
    "small": "The score where the parameter or the variable is small.",
    "middle": "The score between the two limits.",
    "large": "The score where the parameter or the variable is large.",
    "paired": "Problems that the run has in every version.",
    "original": "The score on the MATH problems.",
    "simple": "The score after a change that leaves the method as it is.",
    "hard": "The score after a change that calls for another method.",
    **{
        f"{before} to {after}": f"The {after} score less the {before} one, in points."
        for before, after in (("original", "simple"), ("original", "hard"), ("simple", "hard"))
    },
    "twin": "The score on the look-alikes, where the standard method is right.",
    "problem": "The score where the standard method fails.",
    "twin to problem": "The score on the problems less that on their twins, in points.",
    "decoy": "The share of responses to those problems that give the standard method's answer, or its order.",
    "version": "How the problem was changed.",
    "share": "The share of responses that give the original's answer.",
    "published": "The score on HARDMath's own problems.",
    "fresh": "The score on generated problems of that family.",
    "change": "The fresh score less the published one, in points.",
}


def _row(label: str, run: Run, whole: Selection) -> Row:
    counted, shares = whole.counted(), scores.Shares(whole.attempts)
    twins = [attempt for attempt in whole.attempts if attempt.item.is_twin]

    def share(header: str) -> Linked:
        mark = header.replace(" ", "_")
        value = shares["acc" if mark == "right" else mark]
        return Linked(value, counted.link(verdict=mark) if value else "")

    return [
        label,
        counted.score(),
        len({attempt.key for attempt in counted.attempts}),
        len(counted.attempts),
        *map(share, _SHARES),
        Linked(scores.Shares(twins)["acc"], whole.link(twins="only", metric="acc")),
        share("failed") if run.has_failures else None,
        scores.guessing_floor(whole.attempts, run.settings),
    ]


def score_table(run: Run, tag: str | None = None) -> Table:
    """Each set, and its parts: the values of a tag, or else its families or subjects."""
    rows = []
    for name in run.sets:
        whole = Selection.of(run, name)
        if (parts := whole.parts(tag)) or not tag:
            rows.append(_row(name, run, whole))
            rows += [_row(INDENT + part, run, members) for part, members in parts.items()]
    note = "Percent, with 95% intervals clustered by problem."
    if all(attempt.cut_off is None for attempt in run.attempts):
        note += " This run does not record which responses were cut off."
    headers = ["set", "score", "problems", "responses", *_SHARES, "twins right", "failed", "guessing"]
    return with_links(f"By {tag}" if tag else "Scores", headers, rows, note)


def _regime_table(run: Run) -> Table:
    rows: list[list[Cell]] = [
        [name, family, *map(regimes.get, _REGIMES)]
        for name, attempts in run.sets.items()
        for family, members in by_family(attempts).items()
        if (regimes := scores.by_regime(members))
    ]
    return Table(
        "By regime", ["set", "family", *_REGIMES], rows, "The score on each limit that a problem asks for."
    )


def pass_curves(run: Run) -> dict[str, dict[int, Estimate]]:
    return {name: curve for name, attempts in run.sets.items() if (curve := scores.pass_curve(attempts))}


def _pass_table(run: Run) -> Table:
    curves = pass_curves(run)
    sizes = sorted({k for curve in curves.values() for k in curve})
    links = {name: Selection.of(run, name).counted().link for name in curves}
    rows: list[Row] = [
        [name, *(Linked(curve.get(k), links[name](metric=f"pass@{k}")) for k in sizes)]
        for name, curve in curves.items()
    ]
    meanings = {f"pass@{k}": f"The share of problems with a right answer in {k} samples." for k in sizes}
    note = "Estimated from all of a problem's samples."
    return with_links("pass@k", ["set", *meanings], rows, note, meanings)


def _paired_table(title: str, run: Run, paired: dict[str, dict[str, Estimate]], note: str) -> Table:
    versions = [header for header in paired.get("all", ()) if " " not in header]
    filters = {version: {"version": version} for version in versions}
    filters["decoy"] = {"version": "problem", "verdict": "decoy"}
    filters |= {f"{old} to {new}": {"version": new, "since": old} for old, new in combinations(versions, 2)}

    def linked(subset: str, header: str, figure: Estimate) -> Linked:
        change = "down" if "since" in filters[header] and figure.value < 0 else ""
        return Linked(figure, Selection.of(run).link(**filters[header], subset=subset, change=change))

    rows: list[Row] = [
        [subset, figures[versions[0]].problems, *(linked(subset, *column) for column in figures.items())]
        for subset, figures in paired.items()
    ]
    return with_links(title, ["subset", "paired", *paired.get("all", ())], rows, note)


def _robustness_tables(run: Run) -> list[Table]:
    return [
        _paired_table(
            "MATH-Perturb, paired by problem",
            run,
            robustness.paired_versions(run),
            "The same problems in each version. The originals are recovered, not official.",
        ),
        _paired_table(
            "Deep problems, paired with their twins",
            run,
            robustness.paired_twins(run),
            "A twin looks like its problem, and the standard method is right on it.",
        ),
        Table(
            "The original's answer, given to the changed problem",
            ["version", "problems", "share"],
            [[kind, share.problems, share] for kind, share in robustness.recalled_answers(run)],
            "Among the problems whose answer the change altered. A high share suggests recall.",
        ),
        Table(
            "HARDMath, published against fresh",
            ["set", "family", "published", "fresh", "change"],
            list(robustness.published_against_fresh(run)),
            "Unpaired. Fresh problems vary more and are harder to guess, "
            "so a drop alone does not show recall.",
        ),
    ]


def provenance(run: Run) -> list[str]:
    """A sentence on the verdicts that are not by the rules alone, if there are any."""
    counts = [f"{run.ruled[by]:,} {words}" for by, words in _RULED.items() if run.ruled[by]]
    return [f"Of the {len(run.attempts):,} verdicts of {run.name}, {listed(counts)}."] if counts else []


def caveats(run: Run, with_rises: bool = True) -> list[str]:
    """What no table of the run may be read without. A table may show the rises in its cells instead."""
    sentences = provenance(run)
    if run.has_failures:
        failed = sum(attempt.failed for attempt in run.attempts) / len(run.attempts)
        sentences.append(f"{failed:.1%} of the requests of {run.name} failed, and count as wrong.")
    if with_rises and (rises := scores.possible_rises(run.sets)):
        listing = ", ".join(f"{rise_text(rise)[1:]} on {name}" for name, rise in rises.items())
        sentences.append(
            f"Undecided answers earn nothing, and could raise the score of {run.name} by {listing}."
        )
    if not run.finished:
        sentences.append(f"{run.name} is unfinished.")
    return sentences


def _finished(run: Run, drafts: Sequence[Table]) -> list[Table]:
    explained = (table._replace(meanings={**MEANINGS, **table.meanings}) for table in drafts)
    return ready(explained, caveats(run))


def detail_tables(run: Run) -> list[Table]:
    """What no table across runs holds."""
    if run.search:
        return [findings_table(run.search)]
    return _finished(run, [_regime_table(run), *_robustness_tables(run)])


def tables(run: Run, tags: Sequence[str] = ()) -> list[Table]:
    if run.search:  # a mean over kinds that were picked for being extreme would mislead
        return detail_tables(run)
    return _finished(
        run, [*(score_table(run, tag) for tag in (None, *tags)), _pass_table(run)]
    ) + detail_tables(run)

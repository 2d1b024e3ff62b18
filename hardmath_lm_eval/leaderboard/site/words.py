"""A leaderboard's names and findings in words, and its tables for a terminal."""

from collections.abc import Mapping

from ...benchmarks.catalogue import display_name
from ...reports.summary import MEANINGS
from ...reports.tables import Cell, Table, listed, percent, without_empty_columns
from ..board import Board, Contest, Standing
from ..entries import Entry

_MOST_NAMED = 3
_SETTING_NAMES = {
    "max_gen_toks": "token limit",
    "max_model_len": "context",
    "max_length": "context",
    "continue": "extra tokens when cut off",
    "price": "dollars for a million tokens (in, out)",
    "weights": "stored weights",
    "lm_eval_version": "lm-eval",
}
_SETTINGS = {"shots": "shots", "max tokens": "max_gen_toks", "temperature": "temperature"}


def part_title(contest: Contest) -> str:
    return title(contest).removeprefix(contest.benchmark.title).lstrip(":, ")


def title(contest: Contest) -> str:
    return ", ".join(filter(None, [display_name(contest.name), contest.problems.caveat]))


def place(standings: Mapping[Entry, Standing], entry: Entry) -> tuple[int, int]:
    """Return its first and last place by score, which differ where scores are equal."""
    own = round(standings[entry].score.value, 12)
    scores = [round(standing.score.value, 12) for standing in standings.values()]
    return 1 + sum(score > own for score in scores), sum(score >= own for score in scores)


def beside_tags(entry: Entry) -> str:
    """Return its label, less what the tags of its conditions say."""
    return entry.label.removesuffix(f" ({', '.join(entry.conditions)})")


def setting_name(name: str) -> str:
    return _SETTING_NAMES.get(name) or name[:60].replace("_", " ")


def setting_text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ", ".join(f"{part:g}" for part in value) if isinstance(value, tuple) else str(value)


def who_leads(standings: Mapping[Entry, Standing]) -> str:
    (best, own), *others = standings.items()
    score = f"{percent(own.score.value)}%"
    if not others:
        return f"{best.label} scores {score}, with no other entry to compare."
    if not (close := [entry.label for entry, standing in others if standing.rank.number == 1]):
        second, theirs = others[0]
        gap = f"against {percent(theirs.score.value)}% for {second.label}"
        return f"{best.label} leads with {score}, {gap}. The lead is real: it is more than chance."
    named = listed(close) if len(close) <= _MOST_NAMED else f"{len(close)} others"
    return f"{best.label} scores {score}, and shares first place with {named}: the gap could be chance."


def overview_table(board: Board) -> Table:
    entries = dict.fromkeys([*board.overall, *board.admission.entries])
    rows: list[list[Cell]] = [
        [
            str(own.rank) if (own := board.overall.get(entry)) else None,
            entry.label,
            own.score if own else None,
            sum(entry in contest.standings for contest in board.headline),
            ", ".join(entry.conditions) or None,
        ]
        for entry in entries
    ]
    note = f"The average is of {listed([contest.name for contest in board.averaged])}."
    return without_empty_columns(
        Table("Overall", ["rank", "model", "average", "sets entered", "conditions"], rows, note)
    )


def contest_table(contest: Contest) -> Table:
    rows: list[list[Cell]] = [
        [
            str(standing.rank),
            entry.label,
            standing.score,
            standing.rise or None,
            contest.shares[entry]["acc"],
            contest.shares[entry]["no_answer"],
            contest.samples(entry),
            *(
                None if (value := entry.bundle.run.settings.get(key)) is None else str(value)[:20]
                for key in _SETTINGS.values()
            ),
            ", ".join(entry.conditions) or None,
        ]
        for entry, standing in contest.standings.items()
    ]
    headers = [
        "rank",
        "model",
        "score",
        "undecided",
        "right",
        "no answer",
        "samples",
        *_SETTINGS,
        "conditions",
    ]
    name = ", ".join(filter(None, [contest.name, contest.problems.caveat]))
    note = MEANINGS["undecided"] if any(standing.rise for standing in contest.standings.values()) else ""
    return without_empty_columns(Table(name, headers, rows, note and f"undecided: {note}"))


def tables(board: Board) -> list[Table]:
    """Each set has a table, and a part has one if it was entered alone. The overall table comes last."""
    whole = {
        (contest.name, entry) for contest in board.contests if not contest.part for entry in contest.standings
    }
    shown = [
        contest_table(contest)
        for contest in board.contests
        if not contest.part
        or any((contest.benchmark.name, entry) not in whole for entry in contest.standings)
    ]
    if len(shown) > 1 and board.overall:
        shown.append(overview_table(board))
    return shown

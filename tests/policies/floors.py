"""What the policies' earnings mean: a part's guessing floor, and whether a family can be had without work."""

from collections.abc import Iterator, Mapping

from policies.playing import LIMIT, Earned

Played = Mapping[str, Mapping[str, Earned]]  # by part, then by policy


def over_the_limit(played: Played) -> Iterator[str]:
    for family, policies in played.items():
        for name, earned in policies.items():
            if earned.whole and earned.partial > LIMIT:
                yield f"{family}, {name}: {cell_of(earned)}"


def guesses_of(policies: Mapping[str, Earned]) -> dict[str, Earned]:
    return {name: earned for name, earned in policies.items() if earned.whole and earned.guessed}


def floor_of(policies: Mapping[str, Earned]) -> float:
    return round(max(earned.partial for earned in guesses_of(policies).values()), 3)


def cell_of(earned: Earned | None) -> str:
    if not earned or not earned.partial:
        return ""
    mark = "" if earned.whole else "~"
    return f"{mark}{earned.full:.3f} / {earned.partial:.3f}"

"""What `hardmath run` prints at its end."""

from typing import Any


def print_results(results: dict[str, Any]) -> None:
    from ..harness.export import tasks_in
    from .terminal import print_table

    scores: dict[tuple[str, str], dict[str, Any]] = {}
    for name, figures in sorted(results["results"].items()):
        for key, value in figures.items():
            metric, _, pipeline = key.partition(",")
            if pipeline and "_stderr" not in metric:
                scores.setdefault((name, pipeline), {})[metric] = value
    metrics = [
        metric
        for metric in dict.fromkeys(metric for figures in scores.values() for metric in figures)
        if "@" not in metric or all(metric in figures for figures in scores.values())
    ]
    if not any(figures.get("failed") for figures in scores.values()):
        metrics.remove("failed")
    print_table(
        ["task", "problems", *metrics],
        (
            [
                name if pipeline == "none" else f"{name} ({pipeline})",
                sum(results["n-samples"][task]["effective"] for task in tasks_in(results, name)),
                *(f"{figures[metric]:.3f}" if metric in figures else "" for metric in metrics),
            ]
            for (name, pipeline), figures in scores.items()
        ),
    )


def warn(results: dict[str, Any]) -> None:
    from ..runs.scores import MANY_CUT_OFF

    sizes = {task: size["effective"] for task, size in results["n-samples"].items()}
    shares = {
        metric: {task: results["results"][task][f"{metric},none"] for task in sizes}
        for metric in ("cut_off", "failed")
    }
    if worst := {task: share for task, share in shares["cut_off"].items() if share > MANY_CUT_OFF}:
        shown = [f"{share:.0%} of {task}" for task, share in worst.items()]
        listing = ", ".join(shown if len(shown) <= 4 else [*shown[:4], "..."])
        limit = max(results["configs"][task]["generation_kwargs"]["max_gen_toks"] for task in worst)
        ours = results["hardmath"]
        extra = max(part["continue"] for part in ours.get("parts", [ours["settings"]]))
        print(
            f"WARNING: responses were cut off at the token limit ({listing}), so these scores "
            f"understate the model. "
            f"To extend them, repeat the command with --continue "
            f"{max(limit, 2 * extra)}."
        )
    elif any(shares["cut_off"].values()):
        print("Some responses were cut off. To extend them, repeat the command with --continue N.")
    if any(shares["failed"].values()):
        print("WARNING: failed requests count as wrong. To retry them, repeat the command.")

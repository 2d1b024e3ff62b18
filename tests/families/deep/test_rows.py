"""Deep problems as rows: generated, split, and graded from their columns wherever those travel."""

import hashlib
import json
import random
from dataclasses import replace
from fractions import Fraction
from itertools import islice, product

import pytest

from hardmath_lm_eval import compute_score, generate, load, reward, training_set
from hardmath_lm_eval.benchmarks.benchmark import item_of
from hardmath_lm_eval.benchmarks.own import Origin, own_rows, read_problems
from hardmath_lm_eval.benchmarks.prompts import prompt_for
from hardmath_lm_eval.evaluation.judge import judge_prompt
from hardmath_lm_eval.families import read_unsolved
from hardmath_lm_eval.families.deep import DEEP_FAMILIES, degenerate_laplace, double_laplace, resonance
from hardmath_lm_eval.families.deep.boundary_layer import Equation
from hardmath_lm_eval.families.deep.mellin_sum import harmonics, periodic
from hardmath_lm_eval.families.deep.problem import DEPTHS, first_found
from hardmath_lm_eval.families.generation.deep import DeepRows
from hardmath_lm_eval.reports.generated import DEEP_COLUMNS
from hardmath_lm_eval.search.spaces import SpaceSettings, open_space, rows_of_kinds
from hardmath_lm_eval.util.errors import InputError
from hardmath_lm_eval.util.tables.writing import write_rows

# Of the first pair at each depth of the task's version 2. A change here needs a new version.
PINNED = {
    "degenerate_laplace": "c56b896e27cc",
    "double_laplace": "7df51b83d825",
    "mellin_sum": "49189dd7ed3d",
    "boundary_layer": "b60904dbdc1a",
    "resonance": "335b083318d1",
}


@pytest.fixture(scope="module")
def rows():
    return load("hardmath", "deep", size=6).to_list()


def columns(rows, *names):
    return {name: [row[name] for row in rows] for name in names or rows[0]}


def boxed(text):
    return rf"So \(\boxed{{{text}}}\)."


@pytest.mark.parametrize("family", DEEP_FAMILIES)
def test_the_task_has_its_pinned_problems_each_before_its_twin(rows, family):
    own = [row for row in rows if row["family"] == family]
    assert [row["depth"] for row in own] == [1, 0, 2, 0, 3, 0]
    assert [row["pair"] for row in own] == [row["id"] for row in own[::2] for _ in range(2)]
    content = json.dumps(columns(own, "id", "question", "solution", "answer", "decoy"))
    assert hashlib.sha256(content.encode()).hexdigest()[:12] == PINNED[family]


def test_reward_grades_a_row_from_its_columns_alone(rows):
    given = columns(rows, "answer", "family", "grader", "decoy", "asked")
    assert set(reward([row["solution"] for row in rows], **given)) == {1}
    assert reward([boxed(row["decoy"]) for row in rows], **given) == [0, 1] * 15
    assert set(reward([boxed(f"1.02 ({row['answer']})") for row in rows], **columns(rows))) == {0}
    worked = columns(rows, "solution", "family", "grader")
    assert set(reward([boxed(f"1.009 ({row['answer']})") for row in rows], **worked)) == {1}


def test_a_reward_holds_an_answer_to_the_quantity_of_its_row(rows):
    layers = [row for row in rows if row["family"] == "boundary_layer"]
    answers = [boxed(f"{row['asked'].replace('(', chr(39) + '(')} = {row['answer']}") for row in layers]
    assert reward(answers, **columns(layers)) == [0] * 6


def test_no_question_is_taken_for_one_of_hardmaths(rows):
    assert not any(read_unsolved(row["question"]) for row in rows)


def test_a_prompt_does_not_tell_a_twin_from_its_problem(rows):
    for deep, twin in zip(rows[::2], rows[1::2], strict=True):
        around = [prompt_for(item_of(row)).replace(row["question"], "") for row in (deep, twin)]
        assert around[0] == around[1] and "leading term alone" in around[0]
    assert "within 1%" in judge_prompt(item_of(rows[0]), "")


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet"])
def test_a_generated_file_is_graded_as_ones_own_problems(rows, tmp_path, suffix):
    write_rows(path := tmp_path / f"deep.{suffix}", rows, DEEP_COLUMNS, "generate")
    problems = read_problems(Origin(str(path)))
    assert not problems.faults
    for row, item in zip(rows, map(item_of, own_rows(problems.items)), strict=True):
        assert item.grade(row["solution"]).correct
        assert item.has_decoy == bool(row["depth"]) == ("decoy" in item.grade(boxed(row["decoy"])).reason)


def test_a_training_set_carries_what_its_reward_needs():
    trl = training_set(6, families=["double_laplace", "roots"], depths={2: 1, 0: 2}).to_list()
    assert sorted(row["level"] for row in trl) == ["depth 0"] * 2 + ["depth 2"] + ["published"] * 3
    assert reward([row["solution"] for row in trl], **columns(trl)) == [1] * 6
    for row in training_set(3, layout="verl", families="double_laplace"):
        gold, more = row["reward_model"]["ground_truth"], row["extra_info"]
        answers = f"1.001 ({gold})", more["decoy"]
        assert [compute_score(row["data_source"], boxed(one), gold, more) for one in answers] == [1, 0]


def test_a_search_compares_the_depths_and_exports_one():
    settings = SpaceSettings("double_laplace")
    space = open_space(settings, 0)
    assert [space.draw(arm)["depth"] for arm in range(len(space.kinds))] == [0, 1, 2, 3]
    found = rows_of_kinds(settings, space.kinds[2:3], 2, 0)
    assert [(row["depth"], row["split"]) for row in found] == [(2, "test")] * 2


@pytest.mark.slow
def test_the_splits_share_no_problem_and_no_twin_even_where_problems_are_few():
    def questions(split):
        cases = islice(DeepRows("resonance", 0, split, 2, twins=True).cases(), 60)
        return [case.solved.problem.question() for pair in cases for case in pair]

    found = [question for split in ("train", "test", "example") for question in questions(split)]
    assert len(set(found)) == len(found) == 360


def pairs(family, depth, count):
    rng = random.Random(0)
    return [first_found(lambda: DEEP_FAMILIES[family].draw(rng, depth)) for _ in range(count)]


def negated(values, sign=-1):
    return tuple(sign * value for value in values)


def copies(problem):
    """Under a change of sign, a mirror, a swap or a rescaling. The problem is among them."""
    for s, e in product((1, -1), (1, -1) if problem.family == "mellin_sum" else (1, -1, 2)):
        match problem.family:
            case "resonance":
                yield replace(
                    problem, harmonics=tuple((j, w, a * s**j * e**w) for j, w, a in problem.harmonics)
                )
            case "mellin_sum":
                yield replace(problem, a=negated(problem.a, s), b=negated(problem.b, e))
            case "double_laplace":
                g = sorted(((e * c, *(m, n)[::s]) for c, m, n in problem.amplitude), key=lambda t: t[1:])
                phase = sorted(
                    ((c * abs(e) ** m, *(m, n)[::s]) for c, m, n in problem.phase), key=lambda t: t[1:]
                )
                yield replace(problem, amplitude=tuple(g[::-1]), phase=tuple(phase[::-1]))
            case "boundary_layer":
                yield replace(
                    problem,
                    a=tuple(value * abs(e) * s ** (j + 1) for j, value in enumerate(problem.a)),
                    b=tuple(value * abs(e) * s**j for j, value in enumerate(problem.b)),
                    ends=negated(problem.ends, s)[::s],
                    end_values=negated(problem.end_values, e)[::s],
                    point=s * problem.point,
                )


@pytest.mark.parametrize("family", ["resonance", "mellin_sum", "double_laplace", "boundary_layer"])
def test_a_problem_has_the_likeness_of_its_copies(family):
    for solved in (one for depth in DEPTHS for pair in pairs(family, depth, 5) for one in pair):
        assert {copy.likeness_digest for copy in copies(solved.problem)} == {solved.problem.likeness_digest}


def waves(sign):
    a = harmonics.mixed([negated(part, sign) for part in [(0, 1, -1), (0, 3, 0, -3)]], -1)
    return harmonics.divisor_form(a, 3, harmonics.mixed([(-4, 2, 2), (4, -2, 0, 0, -2)], 1), 1, 1)


@pytest.mark.parametrize(
    "build",
    [
        waves,
        lambda sign: degenerate_laplace.skewed([(1, 2 * sign)], [(8, 3 * sign), (7, 2 * sign)]),
        lambda sign: Equation(1, 1, 2, 0, Fraction(0), 2, (-2, 4), (3, -2), True, sign).pair(),
        lambda sign: resonance.backward(5, [(1, 1, 3 * sign), (4, 2, 3), (6, 2, 2)]),
        lambda sign: resonance.cancelling(3, [(1, 1, 2 * sign), (2, 1, 3), (4, 1, 6)]),
    ],
)
def test_copies_have_twins_of_one_likeness_and_so_one_split(build):
    one, other = build(1), build(-1)
    assert one.deep.problem != other.deep.problem
    assert one.twin.problem.likeness_digest == other.twin.problem.likeness_digest


@pytest.mark.parametrize(
    "build",
    [
        lambda k: degenerate_laplace.skewed([(1, k)], [(8, k), (7, -k)]),
        lambda k: degenerate_laplace.fold(k, k * k, 3 * k, 2, 1, [1]),
        lambda k: degenerate_laplace.moving(1, "(u (1 + u))", r"(\ln(1 + u))", 1, 1, k, 2, 2, 0),
        lambda k: double_laplace.mixed(((k, 8, 0), (3, 2, 2), (k * k, 0, 6)), 0, 1),
        lambda k: Equation(k, 1, k, 0, Fraction(0), 2, (-k, 2 * k), (3, -2), True).pair(),
        lambda k: resonance.cancelling(3, [(1, 1, 2 * k), (2, 1, 3 * k), (4, 1, 6 * k)]),
        lambda k: periodic.periodic((0, 1, -1), 1, k, ["1 + e^{-u}", "1 + e^{-2 u}"][k - 1]),
        lambda k: periodic.periodic([(0, 1, -1), (0, 0, 1, 0, -1, 0)][k - 1], 1, 1, "1 + e^{-u}"),
        waves,
    ],
)
def test_rescaled_copies_have_twins_of_one_likeness(build):
    plain, rescaled = build(1), build(2)
    assert plain.deep.problem != rescaled.deep.problem
    assert plain.twin.problem.likeness_digest == rescaled.twin.problem.likeness_digest


@pytest.mark.slow
def test_no_copy_of_a_problem_or_twin_is_in_another_split_at_any_depth():
    splits = {}
    for split, depth in product(("train", "test"), DEPTHS):
        for pair in islice(DeepRows("resonance", 0, split, depth, twins=True).cases(), 300):
            for copy in (copy for case in pair for copy in copies(case.solved.problem)):
                assert splits.setdefault(copy.digest, split) == split
    assert len(splits) > 3600


@pytest.mark.parametrize("depth", DEPTHS)
def test_a_resonance_twin_is_decided_by_its_forward_paths(depth):
    """So it is no problem of any depth either."""
    for _, (problem, answer, _, _) in pairs("resonance", depth, 60):
        forward = resonance._parts(problem.n, problem.harmonics, int(-answer.power), (1,))
        assert 2 * abs(sum(paths.value for paths in forward.values())) == answer.constant.rational > 0


def test_no_twin_of_a_boundary_layer_has_a_resonance():
    deepest = pairs("boundary_layer", 3, 60)
    assert any("on a pole" in pair.deep.working for pair in deepest)
    assert not any("on a pole" in pair.twin.working for pair in deepest)


def test_a_training_set_that_runs_out_names_the_depth(monkeypatch):
    monkeypatch.setitem(DEEP_FAMILIES, "resonance", resonance.FAMILY._replace(capacity=(2, 2, 2)))
    with pytest.raises(InputError, match="at the depth 2, .* choose another depth"):
        training_set(3, families="resonance", depths=2)


def test_depth_0_gives_the_twins_and_more_rows_begin_with_the_same():
    deep, twins = (list(generate("double_laplace", 4, seed=1, depth=depth)) for depth in (None, 0))
    assert [row["pair"] for row in twins] == [row["id"] for row in deep]
    assert list(generate("double_laplace", 2, seed=1)) == deep[:2]
    assert next(generate("double_laplace", 1, seed=2))["id"] != deep[0]["id"]


@pytest.mark.slow
def test_the_rows_do_not_depend_on_the_workers():
    alone, shared = (list(generate("double_laplace", 45, workers=workers)) for workers in (1, 2))
    assert alone == shared


@pytest.mark.parametrize(
    ("family", "count", "more", "message"),
    [
        ("resonance", 1, {"depth": 4}, "no depth 4. Choose 1, 2 or 3, or 0"),
        ("resonance", 1, {"depth": True}, "no depth True"),
        ("resonance", 1, {"depth": 0, "twins": True}, "is the twins themselves"),
        ("resonance", 10**9, {"depth": 2}, "at most 1,500 distinct problems at depth 2 in its train split"),
        ("resonance", 0, {}, "positive integer"),
        ("resonance", 1, {"level": "hard"}, "no levels, ranges or word problems"),
        ("roots", 1, {"depth": 1}, "no depths or twins. Those are for degenerate_laplace"),
    ],
)
def test_what_a_family_cannot_give_is_refused_with_what_it_can(family, count, more, message):
    with pytest.raises(InputError, match=message):
        generate(family, count, **more)

import json
import random

import pytest
from helpers import hardmath, samples_of
from hypothesis import given
from hypothesis import strategies as st
from story_solver import solve

from hardmath_lm_eval import grade
from hardmath_lm_eval.search import spaces, story_dataset
from hardmath_lm_eval.search.stories import story
from hardmath_lm_eval.search.structures import Structures, feasible
from hardmath_lm_eval.search.themes import load_themes
from hardmath_lm_eval.util.errors import InputError


def test_structures_are_counted_and_enumerated_once_each():
    assert [len(Structures(1, depth)) for depth in range(1, 6)] == [1, 4, 25, 676, 458_329]
    assert len({structure.in_words() for structure in Structures(1, 4)}) == 676
    assert {structure.depth for structure in Structures(3, 4)} == {3, 4} and len(Structures(3, 4)) == 672


@given(st.integers(1, 6), st.integers(0, 2**40), st.sampled_from(load_themes()))
def test_a_story_is_solved_from_its_text_alone(depth, seed, theme):
    rng = random.Random(seed)
    row = story(rng.choice(Structures(depth, depth)), theme, rng)
    answer, numbers = solve(row["problem"])
    assert str(answer) == row["answer"] and grade(row["solution"], answer).correct
    assert len(numbers) > depth and all(2 <= number <= 99 for number in numbers)


def test_a_structure_without_valid_numbers_is_left_out_and_counted(monkeypatch):
    monkeypatch.setattr(spaces, "feasible", lambda structure: feasible(structure, range(2, 8)))
    space = spaces.open_space(spaces.SpaceSettings("stories", max_depth=2), 0)
    assert len(space.kinds) == 3 and space.notes == ["Structures left out for having no valid numbers: 1."]


def test_a_dataset_is_seeded_and_distinct():
    rows = story_dataset(120, seed=1, min_depth=2, max_depth=5)
    assert rows.to_list() == story_dataset(120, seed=1, min_depth=2, max_depth=5).to_list()
    assert len(set(rows["id"])) == 120 and set(rows["subject"]) == {f"depth {depth}" for depth in range(2, 6)}
    assert set(rows["id"]).isdisjoint(story_dataset(120, seed=2, min_depth=2, max_depth=5)["id"])


def test_a_users_theme_in_the_task(tmp_path):
    theme = load_themes("jobs")[0] | {
        "multiply": "{person} fills {a} {box} with {b} shells each.",
        "words": {"box": ["jars"], "item": ["tea"]},
    }
    path = tmp_path / "shells.json"
    path.write_bytes(json.dumps(theme).encode("utf-8-sig"))
    task = ("--tasks", "arithmetic_stories", "--metadata", f"size=3,theme={path}", "--shots", 2)
    hardmath("run", "--model", "dummy", *task, "--output", tmp_path / "out")
    samples = samples_of(tmp_path / "out")
    assert len(samples) == 3 and all(" jars with " in sample["doc"]["problem"] for sample in samples)
    assert samples[0]["arguments"]["gen_args_0"]["arg_0"].count("The answer is") == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"add": None}, 'needs a sentence for "add"'),
        ({"subtract": "{person} pays."}, "must hold {a}"),
        ({"words": {}}, "{job}"),
    ],
)
def test_a_faulty_theme_names_its_fault(change, message):
    with pytest.raises(InputError, match=message):
        story_dataset(theme=load_themes("jobs")[0] | change)


@pytest.mark.parametrize("family", spaces.FAMILIES)
def test_each_family_supplies_new_problems_of_a_kind(family):
    space = spaces.open_space(spaces.SpaceSettings(family), 0)
    for arm in (0, len(space.kinds) - 1):
        rows = [space.draw(arm), space.draw(arm)]
        assert rows[0]["id"] != rows[1]["id"]
        assert {spaces.read_question(row["question"]).kind for row in rows} == {space.kinds[arm]}

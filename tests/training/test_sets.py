from collections import Counter
from itertools import islice

import pytest
from datasets import Dataset, load_dataset
from helpers import hardmath, json_lines

from hardmath_lm_eval import compute_score, generate, reward, strict_reward, training_set
from hardmath_lm_eval.families import FAMILIES, read_question
from hardmath_lm_eval.families.generation import split_of
from hardmath_lm_eval.harness.tasks import prompt
from hardmath_lm_eval.search import stories, story_dataset
from hardmath_lm_eval.training.mixture import Source
from hardmath_lm_eval.util.errors import InputError

EVERY = [*FAMILIES, "stories"]
SIZE = 2 * len(EVERY)
QUICK = ["roots", "stories"]


@pytest.fixture(scope="module")
def trl():
    return training_set(SIZE, families=EVERY, words=0.5)


def test_each_solution_earns_full_marks_from_its_own_row(trl):
    assert isinstance(trl, Dataset) and Counter(trl["family"]) == dict.fromkeys(EVERY, 2)
    columns = trl.to_dict()
    columns["prompts"], solutions = columns.pop("prompt"), columns["solution"]
    assert strict_reward(solutions, **columns) == [1] * SIZE
    assert not any(reward([r"\boxed{1234567}"] * SIZE, **columns))


def test_the_layouts_hold_the_same_problems(trl):
    sft, verl = (training_set(SIZE, 0, layout, families=EVERY, words=0.5) for layout in ("sft", "verl"))
    for row, taught, other in zip(trl, sft, verl, strict=True):
        assert row["prompt"] == taught["prompt"] == other["prompt"]
        assert taught["completion"] == [{"role": "assistant", "content": row["solution"]}]
        gold = other["reward_model"]["ground_truth"]
        assert compute_score(other["data_source"], row["solution"], gold, other["extra_info"]) == 1


def test_prompts_are_the_tasks(trl):
    for row in trl:
        if row["family"] == "stories":
            assert row["prompt"] == [{"role": "user", "content": prompt(row)}]
    (row,) = training_set(1, families="roots", chat=False, system="Be brief. ")
    assert row["prompt"] == "Be brief. " + prompt({"family": "roots", "question": row["problem"]})
    (row,) = training_set(1, families="roots", system="Be brief.", template="Q: {problem}")
    assert [turn["content"] for turn in row["prompt"]] == ["Be brief.", f"Q: {row['problem']}"]


def test_weights_are_met_in_every_stretch_and_no_problem_repeats():
    dataset = training_set(240, families={"stories": 1, "roots": 3, "ode": 0}, levels={"easy": 2, "hard": 1})
    kinds = Counter(zip(dataset["family"], dataset["level"], strict=True))
    assert kinds == {
        ("roots", "easy"): 120,
        ("roots", "hard"): 60,
        ("stories", "easy"): 40,
        ("stories", "hard"): 20,
    }
    assert Counter(dataset["family"][48:72]) == {"roots": 18, "stories": 6}
    assert len(set(dataset["id"])) == 240


def test_no_problem_is_a_test_problem():
    dataset = training_set(300, families="nondim_numeric", levels="easy")
    assert {split_of(read_question(text)) for text in dataset["problem"]} == {"train"}
    assert not set(dataset["id"]) & {
        row["id"] for row in generate("nondim_numeric", 300, level="easy", split="test")
    }
    assert not set(stories.NAMES) & set(stories.TRAINING_NAMES)
    told = training_set(300, families="stories", levels="easy")
    assert not set(map(stories.calculation, told)) & set(map(stories.calculation, story_dataset()))


def test_a_seed_fixes_the_rows_and_the_stream_begins_with_them():
    first = list(training_set(20, 3, families=QUICK))
    assert (
        first == list(training_set(20, 3, families=QUICK[::-1])) != list(training_set(20, 4, families=QUICK))
    )
    endless = training_set(None, 3, families=QUICK)
    assert endless.column_names == list(first[0]) and list(islice(endless, 20)) == first


def test_when_a_family_runs_out_a_set_says_so_and_the_stream_goes_on(monkeypatch):
    rows = Source.rows
    monkeypatch.setattr(
        Source, "rows", lambda *given, **more: (row for row in islice(rows(*given, **more), 5))
    )
    with pytest.raises(InputError, match="roots has only 5 distinct problems"):
        training_set(6, families="roots")
    assert len(list(islice(training_set(None, families="roots"), 17))) == 17


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"families": "math_perturb"}, "may never be trained on"),
        ({"families": []}, "at least one family"),
        ({"families": {"roots": -1}}, "from 0 up"),
        ({"families": {"roots": float("nan")}}, "from 0 up"),
        ({"levels": "extreme"}, "no level"),
        ({"layout": "grpo"}, "trl, sft, verl"),
        ({"layout": "verl", "chat": False}, "as chats"),
        ({"words": 2}, "share"),
        ({"template": "Solve it."}, "must hold"),
        ({"size": 0}, "positive integer"),
    ],
)
def test_bad_settings(arguments, message):
    with pytest.raises(InputError, match=message):
        training_set(**arguments)


@pytest.mark.parametrize("layout", ["trl", "sft", "verl"])
def test_the_command_writes_the_same(layout, tmp_path):
    expected = list(training_set(8, 2, layout, families={"roots": 3, "stories": 1}, levels=["easy", "hard"]))
    for name in ("set.jsonl", "set.parquet"):
        flags = f"--layout {layout} --count 8 --seed 2 --level easy,hard".split()
        hardmath("generate", "roots=3,stories", *flags, "--output", tmp_path / name)
    assert json_lines(tmp_path / "set.jsonl") == expected
    stored = load_dataset("parquet", data_files=str(tmp_path / "set.parquet"), cache_dir=tmp_path / "cache")
    assert list(stored["train"]) == expected


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("roots --layout trl --split test --output a.jsonl", "--split does not apply"),
        ("roots --layout trl --output a.csv", "ends in .jsonl"),
        ("roots=many --layout trl --output a.jsonl", "Weights are written"),
        ("roots --system Hi --output a.jsonl", "Add --layout"),
    ],
)
def test_bad_flags_write_nothing(line, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        hardmath("generate", *line.split())
    assert not list(tmp_path.iterdir())

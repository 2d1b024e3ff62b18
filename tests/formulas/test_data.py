import csv
import json
from dataclasses import replace
from functools import partial

import pytest
from helpers import hardmath, run, write_json_lines
from stand_in_hub import Repository, stand_in_hub

from hardmath_lm_eval.formulas import data
from hardmath_lm_eval.formulas.config import PRESETS, Config, read_config
from hardmath_lm_eval.formulas.splits import open_splits
from hardmath_lm_eval.util.errors import InputError

SMALL = Config(identities=5, train_positives=4, validation_positives=2, test_positives=2)


def authors_rows(numbers):
    return [
        {"name": f"Name {k % 4}", "formula": f"x = {k}", "formula_name_id": k % 2, "label": k % 3 == 0}
        | {"strategy_swap": k % 3 == 1, "strategy_constants": k % 3 > 0}
        for k in numbers
    ]


def load(folder, config=SMALL):
    return data.load(config, partial(open_splits, str(folder), 0))


def test_the_presets_choose_their_negatives():
    train = data.load(SMALL)["train"]

    def false(preset, epoch):
        pairs = data.epoch_pairs(train, PRESETS[preset].negatives, 0, epoch)
        assert {pair for pair in pairs if pair.label} == {pair for pair in train if pair.label}
        assert len(pairs) == 40
        negatives = {pair for pair in pairs if not pair.label}
        assert len(negatives) > 10
        return negatives

    assert not false("nmf", 0) & false("nmf", 1)
    assert false("nmf-fp1", 0) == false("nmf-fp1", 1)
    owner = {pair.formula: pair.identity for pair in train if pair.label}
    assert all(owner[pair.formula] != pair.identity for pair in false("nmf-no-challenging", 0))


def test_identities_are_split_as_in_the_paper():
    splits = data.load(replace(SMALL, split_identities=True, identities=71, train_positives=1))
    names = [{pair.identity for pair in pairs} for pairs in splits.values()]
    assert list(map(len, names)) == [43, 14, 14] and len(set.union(*names)) == 71


@pytest.mark.parametrize("task", ["nmf", "mfr"])
def test_written_files_give_the_generated_pairs(tmp_path, task):
    hardmath("formulas", "generate", task, "--identities", 5, "--positives", 4, 2, 2, "--output", tmp_path)
    config = replace(SMALL, task=task)
    written = list(map(set, load(tmp_path, config).values()))
    assert written == list(map(set, data.load(config).values()))
    assert [sum(pair.label for pair in pairs) for pairs in written] == [20, 10, 10]


def test_a_sample_lends_validation_drops_leaks_and_ignores_order_and_format(tmp_path):
    write_json_lines(tmp_path / "test.jsonl", authors_rows(range(30)))
    write_json_lines(tmp_path / "train.jsonl", rows := authors_rows(range(300)))
    splits = load(tmp_path)
    everything = [pair for pairs in splits.values() for pair in pairs]
    assert len(set(everything)) == len(everything)
    assert [sum(pair.label for pair in pairs) for pairs in splits.values()] == [8, 4, 4]
    assert {pair.strategy for pair in everything} == {"none", "swap+constants", "constants"}
    (tmp_path / "train.jsonl").unlink()
    resaved = [row | {name: float(row[name]) for name in ("label", "formula_name_id")} for row in rows[::-1]]
    with (tmp_path / "train.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=";").writerows([rows[0], *(row.values() for row in resaved)])
    assert load(tmp_path) == splits


def test_a_hub_dataset_is_streamed(tmp_path):
    program = (
        "from hardmath_lm_eval.formulas import config, data\n"
        "splits = data.load(config.Config(test_positives=3), lambda: data.hub_streams('org/formulas', 0))\n"
        "print(sum(pair.label for pair in splits['test']), len(splits['train'] + splits['validation']))\n"
        "data.hub_streams('org/missing', 0)"
    )
    with stand_in_hub(tmp_path / "home") as (repositories, env):
        repositories["org/formulas"] = repository = Repository()
        for split, numbers in (("train", range(200)), ("test", range(200, 260))):
            repository.files[f"{split}.jsonl"] = "\n".join(map(json.dumps, authors_rows(numbers))).encode()
        done = run("python", "-c", program, env=env, check=False)
    assert done.stdout.split() == ["6", "200"], done.stderr
    assert "InputError: Cannot read the dataset org/missing" in done.stderr


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"formula": None}, r"train.jsonl, line 1, has no formula\. Rows for nmf need"),
        ({"label": "maybe"}, "has the label 'maybe'"),
        ({"format_version": 2}, "later release"),
        ({"label": True}, "no identity with both"),
    ],
)
def test_bad_rows(tmp_path, change, message):
    write_json_lines(tmp_path / "train.jsonl", [row | change for row in authors_rows(range(50))])
    with pytest.raises(InputError, match="no test split"):
        load(tmp_path)
    write_json_lines(tmp_path / "test.jsonl", authors_rows(range(50, 80)))
    with pytest.raises(InputError, match=message):
        load(tmp_path)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.toml", "epoch = 3", "no config key 'epoch'. Did you mean epochs"),
        ("a.toml", "epochs = 0", "whole number from 1"),
        ("a.toml", "epochs: 3", "Write TOML"),
        ("a.toml", "learning_rate = nan", "above 0"),
        ("a.json", '{"freeze_encoder": "no"}', "true or false"),
        ("a.json", '{"preset": "nmf-splt"}', "Did you mean nmf-split"),
        ("a.json", "[]", "keys and values"),
    ],
)
def test_bad_config_files(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        read_config(tmp_path / name)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_file_changes_its_preset(tmp_path, encoding):
    (tmp_path / "a.toml").write_text('preset = "mfr"\r\nlearning_rate = 1e-4', encoding=encoding, newline="")
    assert read_config(tmp_path / "a.toml") == replace(PRESETS["mfr"], learning_rate=1e-4)


@pytest.mark.parametrize(
    "flags",
    [
        ["--positives", "3,2,1"],
        ["--positives=3,2,1"],
        ["--positives", "3, 2, 1"],
        ["--positives", "3,", "2,", "1"],
    ],
)
def test_positives_may_have_commas(tmp_path, flags):
    printed = hardmath("formulas", "generate", *flags, "nmf", "--identities", 1, "--output", tmp_path / "1,2")
    assert [line.split()[-2] for line in printed.splitlines()] == ["3", "2", "1"]
    assert (tmp_path / "1,2/test.jsonl").exists()

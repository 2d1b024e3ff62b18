import json

import pytest
from helpers import SMALL_MODEL, hardmath, write_json_lines
from safetensors.torch import load_file

from hardmath_lm_eval.formulas.config import PRESETS
from hardmath_lm_eval.formulas.metrics import measure
from hardmath_lm_eval.formulas.training import Trainer
from hardmath_lm_eval.importers.formula_runs import open_all
from hardmath_lm_eval.util.errors import InputError

BRIEF = (
    "identities=3,train_positives=4,validation_positives=1,test_positives=1,epochs=2,seeds=2,warmup_steps=0"
)


def finetune(encoder, folder, *flags):
    return hardmath("formulas", "finetune", "--model", encoder, "--output", folder, "--set", BRIEF, *flags)


def results(folder):
    return json.loads((folder / "formula_results.json").read_text())


@pytest.fixture(scope="module")
def runs(encoder, tmp_path_factory):
    finetune(encoder, folder := tmp_path_factory.mktemp("runs"), "--preset", "all")
    return folder


def test_only_nmf_split_leaves_the_encoder_as_it_was(encoder, runs):
    name = "encoder.layer.0.output.dense.weight"
    before = load_file(encoder / "model.safetensors")[name]
    after = {
        preset: load_file(runs / preset / "seed-1/model.safetensors")[f"bert.{name}"] for preset in PRESETS
    }
    assert [preset for preset in PRESETS if after[preset].equal(before)] == ["nmf-split"]


def test_cut_pairs_are_counted_at_the_models_own_limit(runs):
    saved = results(runs / "mfr")
    long = sum(len((row["query"] + row["formula"]).replace(" ", "")) + 3 > 64 for row in saved["test"])
    assert saved["token_limit"] == 64 and 0 < long == saved["cut"]["test"]


def test_the_report_has_seeds_baselines_strategies_and_identities(runs, tmp_path):
    shown = hardmath("report", runs, "--output", tmp_path / "page.html")
    for text in (shown, (tmp_path / "page.html").read_text()):
        for words in ("deviation of 2 seeds", "untrained", "always no", "By strategy", "Quadratic formula"):
            assert words in text
        assert text.count("not comparable") >= len(PRESETS)


def test_an_interrupted_run_ends_as_a_whole_one(encoder, runs, tmp_path, monkeypatch):
    real, done = Trainer._epoch, []

    def epoch(self, number, stage):
        done.append((self.seed, number))
        if len(done) == 4:
            raise OSError("interrupted")
        return real(self, number, stage)

    monkeypatch.setattr(Trainer, "_epoch", epoch)
    with pytest.raises(OSError):
        finetune(encoder, tmp_path)
    assert "Only 1 of 2 seeds have finished." in open_all(tmp_path)[1][0].notes
    finetune(encoder, tmp_path)
    assert done == [(0, 0), (0, 1), (1, 0), (1, 1), (1, 1)]
    assert results(tmp_path / "nmf") == results(runs / "nmf")
    with pytest.raises(InputError, match="another epochs"):
        finetune(encoder, tmp_path, "--set", "epochs=3")


def test_it_learns_what_can_be_learned_from_a_users_files(encoder, tmp_path):
    for start, split in enumerate(("train", "validation", "test"), 1):
        rows = [
            {"name": "N", "formula_name_id": 0, "formula": f"{k} {'+' if k % 2 else '-'} x", "label": k % 2}
            for k in range(100 * start, 100 * start + 100)
        ]
        write_json_lines(tmp_path / f"{split}.jsonl", rows)
    (tmp_path / "mine.toml").write_text("epochs = 12\nseeds = 1\nlearning_rate = 0.01\nwarmup_steps = 5")
    flags = "--config", tmp_path / "mine.toml", "--data", tmp_path, "--output", tmp_path
    assert "not comparable" not in hardmath("formulas", "finetune", "--model", encoder, *flags)
    (run,) = open_all(tmp_path / "mine")[1]
    assert measure(run.untrained[0])["acc"] < 0.7 and measure(run.seeds[0])["acc"] > 0.95
    (seed,) = results(tmp_path / "mine")["seeds"]
    f1 = [(epoch["f1"], epoch["ap"]) for epoch in seed["epochs"]]
    assert seed["best_epoch"] == 1 + f1.index(max(f1))


def test_bad_input_stops_before_training(encoder, tmp_path):
    with pytest.raises(InputError, match="llama model, not a text encoder"):
        finetune(SMALL_MODEL, tmp_path)
    with pytest.raises(InputError, match="no config key 'lr'"):
        finetune(encoder, tmp_path, "--set", "lr=1")
    with pytest.raises(InputError, match="needs 3 identities"):
        finetune(encoder, tmp_path, "--preset", "all", "--set", "identities=2")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("mine", "command"),
    [
        ("nmf/seed-0/checkpoint.pt", "finetune --model {encoder} --set " + BRIEF + " --output {folder}"),
        ("nmf/seed-1/config.json", "finetune --model {encoder} --set " + BRIEF + " --output {folder}"),
        ("test.jsonl", "generate nmf --output {folder}"),
        ("map.json", "attention --model {encoder} --output {folder}/map.png"),
    ],
)
def test_a_users_file_stops_a_command_before_it_writes(encoder, tmp_path, mine, command):
    (path := tmp_path / mine).parent.mkdir(parents=True, exist_ok=True)
    path.write_text("mine")
    with pytest.raises(InputError, match="Choose another --output"):
        hardmath("formulas", *(word.format(encoder=encoder, folder=tmp_path) for word in command.split()))
    assert [file.read_text() for file in tmp_path.rglob("*") if file.is_file()] == ["mine"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format_version": 1, "se', "damaged"),
        ('{"format_version": 1}', "damaged"),
        ('{"format_version": 2}', "Upgrade"),
    ],
)
def test_unreadable_results(encoder, tmp_path, text, message):
    (tmp_path / "nmf").mkdir()
    (tmp_path / "nmf/formula_results.json").write_text(text)
    with pytest.raises(InputError, match=message):
        hardmath("report", tmp_path)
    with pytest.raises(InputError, match=message):
        finetune(encoder, tmp_path)

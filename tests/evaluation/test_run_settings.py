"""What `hardmath run` refuses before a model loads, and what it plans."""

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

import pytest
from helpers import hardmath, results_of, run
from typer.main import get_command

from hardmath_lm_eval import __version__
from hardmath_lm_eval.cli import app
from hardmath_lm_eval.models.options import ModelOptions, parse_arguments
from hardmath_lm_eval.runs.journal import Journal
from hardmath_lm_eval.util.errors import InputError

DUMMY = "run --model dummy --tasks hardmath_fresh_roots --metadata size=2 --output out"


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--tasks hardmath_odes", r"Did you mean hardmath_ode\?"),
        ("--tasks hardmath_fresh,hardmath_fresh_ode", "is part of hardmath_fresh"),
        ("--preset qwen2.5-7b", "Did you mean qwen2.5-7b"),
        ("--backend vlm", "Did you mean vllm"),
        ("--backend api", "Set OPENAI_API_KEY"),
        ("--backend hf --device tpu", "no device 'tpu'"),
        ("--samples 4 --temperature 0", "all samples are the same"),
        ("--model-args api_key=abc", "environment instead"),
        ("--model-args abc", "name=value"),
        ("--base-url http://me:abc@127.0.0.1/v1", "A key goes in OPENAI_API_KEY"),
        ("--backend vllm --quantize nf4", "AWQ or GPTQ"),
        ("--prompt-file none.txt", "Cannot read none.txt"),
        ("--metadata level=brutal", "easy, published, hard"),
    ],
)
def test_bad_input_names_the_fix_and_writes_nothing(flags, message, tmp_path):
    with pytest.raises(InputError, match=message) as error:
        hardmath(*f"{DUMMY} {flags}".split())
    assert "abc" not in str(error.value) and not list(tmp_path.iterdir())


def test_vllm_without_its_extra_or_a_gpu(monkeypatch):
    monkeypatch.setattr("hardmath_lm_eval.models.backends.vllm.version", lambda name: "0.32.0")
    monkeypatch.setattr("torch.accelerator.device_count", lambda: 0)
    installed = ModuleType("vllm")
    installed.__spec__ = ModuleSpec("vllm", None)
    for module, message in ((None, "pip install .*vllm"), (installed, "needs a GPU.*--backend hf")):
        monkeypatch.setitem(sys.modules, "vllm", module)
        with pytest.raises(InputError, match=message):
            hardmath(*f"{DUMMY} --backend vllm".split())


def test_a_folder_of_another_run_is_refused_and_kept(tmp_path):
    hardmath(*DUMMY.split())
    before = {path: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    with pytest.raises(InputError, match="another run: shots was 0"):
        hardmath(*f"{DUMMY} --shots 1".split())
    assert {path: path.read_bytes() for path in (tmp_path / "out").iterdir()} == before
    (tmp_path / "out/run.json").unlink()
    with pytest.raises(InputError, match="results of another run"):
        hardmath(*DUMMY.split())


def test_a_group_gets_votes_and_the_cut_off_rate():
    hardmath(*f"{DUMMY} --tasks hardmath_fresh --metadata size=1 --samples 2".split())
    assert results_of("out")["results"]["hardmath_fresh"].keys() >= {
        "maj@2,none",
        "pass@2,none",
        "cut_off,none",
    }


@pytest.mark.slow
def test_the_presets_plan_needs_no_gpu_and_no_hub():
    preset = ("hardmath", "run", "--preset", "qwen2.5-7b-4bit-16gb", "--tasks", "hardmath", "--dry-run")
    printed = run(*preset, env={"HF_HUB_OFFLINE": 1}).stdout
    assert all(part in printed for part in ("5.57 GB", "57,344 bytes", "It fits", "lm_eval --model vllm"))
    assert "dtype=float16,max_model_len=8192," in printed and "gpu_memory_utilization" not in printed


def test_arguments_keep_their_types_and_inner_commas():
    parsed = parse_arguments(
        "a=1, b=0.5,c=True,d=x,y,e=[1, 2],max_tokens=3,think_end_token=</t>", "--model-args"
    )
    assert parsed == {
        "a": 1,
        "b": 0.5,
        "c": True,
        "d": "x,y",
        "e": [1, 2],
        "max_tokens": 3,
        "think_end_token": "</t>",
    }


def test_a_journal_of_version_1_opens_and_a_later_one_is_refused(tmp_path):
    line = '{"format_version": 1, "key": "k", "text": "t", "finish_reason": "stop", "prompt_tokens": 1, "completion_tokens": 2}'  # noqa: E501
    (tmp_path / "journal-0.jsonl").write_text(line)
    assert Journal(tmp_path)["k"][:4] == ("t", "stop", 1, 2) and len(Journal(tmp_path).places) == 1
    (tmp_path / "journal-0.jsonl").write_text(line.replace(": 1,", ": 99,", 1))
    with pytest.raises(InputError, match="later release"):
        Journal(tmp_path)


@pytest.mark.parametrize("command", ["run", "judge", "search"])
def test_every_model_option_reaches_every_command(command):
    flags = {parameter.name for parameter in get_command(app).commands[command].params}
    assert flags >= {field.name for field in ModelOptions.flags()}


def test_the_version_is_printed():
    assert hardmath("--version") == f"hardmath-lm-eval {__version__}\n"

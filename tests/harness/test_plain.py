"""What our task class settles under plain `lm_eval`, on lm-eval's own model classes."""

import re
import shlex
from functools import partial
from types import SimpleNamespace

import pytest
from datasets import Dataset
from helpers import CHECKOUT, hardmath, model_server
from lm_eval.__main__ import cli_evaluate
from lm_eval.api.model import LM
from lm_eval.models.huggingface import HFLM
from lm_eval.tasks import TaskManager
from scripted_model import TASK, Scripted

from hardmath_lm_eval import load, open_run, register, tasks_folder
from hardmath_lm_eval.util.errors import InputError

SERVERS = CHAT, COMPLETIONS = "local-chat-completions", "local-completions"


@pytest.fixture
def model(tmp_path):
    register()
    return Scripted(tmp_path / "model", rambles=False)


@pytest.fixture
def url(model):
    with model.served() as address:
        yield address


def limits(results):
    return {sample["arguments"][0][1]["max_gen_toks"] for sample in results["samples"][TASK]}


@pytest.mark.parametrize(
    ("arguments", "options", "limit"),
    [
        ({}, {}, 32768),
        ({"enable_thinking": False}, {}, 4096),
        ({}, {"apply_chat_template": False}, 4096),
        ({}, {"gen_kwargs": {"max_new_tokens": 99}}, 99),
        ({"max_gen_toks": 99}, {}, 99),
        ({"max_length": 2048}, {}, 1664),
    ],
)
def test_the_limit_is_that_of_hardmath_run(model, monkeypatch, arguments, options, limit):
    model.force(monkeypatch)
    results = model.plain("hf", arguments=arguments, limit=1, **options)
    assert limits(results) == {limit} and results["results"][TASK]["acc,none"] == 1


def test_a_local_model_that_shows_a_trace_gets_the_longer_limit(tmp_path, monkeypatch):
    model = Scripted(tmp_path, thinks=False, rambles=False, own_opening="<think>")
    model.force(monkeypatch)
    monkeypatch.setattr("hardmath_lm_eval.models.backends.model.DEFAULT_MAX_TOKENS", 8)
    results = model.plain("hf", limit=1)
    assert limits(results) == {32768} and results["results"][TASK]["acc,none"] == 1
    assert results["configs"][TASK]["generation_kwargs"]["max_gen_toks"] == 32768


def test_a_stopped_evaluation_leaves_whole_responses_in_the_cache(model, monkeypatch):
    model.rambles = True
    model.force(monkeypatch)
    options = {"limit": 2, "use_cache": str(model.folder / "db"), "gen_kwargs": "max_gen_toks=64"}
    options["arguments"] = {"enable_thinking": False}
    with monkeypatch.context() as patches, pytest.raises(ZeroDivisionError):
        patches.setattr("lm_eval.models.utils.Collator.get_original", lambda *_: 1 / 0)
        model.plain("hf", **options)
    monkeypatch.delattr(HFLM, "_model_generate")
    assert model.plain("hf", **options)["results"][TASK]["cut_off,none"] == 0.5


class VLLM(LM):
    """What our tasks use of lm-eval's class, which cannot be imported without vLLM."""

    max_length, hf_chat_template, enable_thinking, think_end_token = 40960, None, None, None
    loglikelihood = loglikelihood_rolling = None
    tokenizer_name = "scripted"

    def __init__(self, tokenizer, ending, chat_template_args):
        super().__init__()
        self.tokenizer, self.tok_encode, self.ending = tokenizer, tokenizer.encode, ending
        self.chat_template_args = chat_template_args
        chat_template_args.pop("enable_thinking", None)

    def _model_generate(self, requests):
        return [SimpleNamespace(outputs=[SimpleNamespace(text="So", finish_reason=self.ending)])]

    def generate_until(self, requests):
        return [result.outputs[0].text for result in self._model_generate(requests=requests)]


def test_vllm_keeps_a_switch_among_the_variables_and_scores_no_aborted_response(model):
    def evaluated(ending, **options):
        given = {"chat_template_args": {"enable_thinking": False, "reasoning_effort": "low"}}
        lm = VLLM.create_from_arg_obj({"tokenizer": model.tokenizer, "ending": ending} | given)
        return model.plain("hf", arguments=given, model=lm, limit=1, **options)

    ((prompt, generation),) = evaluated("stop")["samples"][TASK][0]["arguments"]
    assert "<think>" not in prompt and prompt.endswith("low") and generation["max_gen_toks"] == 4096
    with pytest.raises(SystemExit, match="abort"):
        evaluated("abort")
    with pytest.raises(SystemExit, match="Add seed=7"):
        evaluated("stop", random_seed=7, gen_kwargs="temperature=0.7")


@pytest.mark.parametrize("kind", SERVERS)
def test_a_server_that_shows_a_trace_gets_the_longer_limit_within_its_context(model, url, kind):
    model.rambles, model.context = True, 16384
    scores = model.plain(kind, url, limit=2)["results"][TASK]
    assert max(body["max_tokens"] for body in model.bodies) in range(14000, 16384)
    assert (scores["acc,none"], scores["cut_off,none"]) == (0.5, 0.5)


@pytest.mark.parametrize("kind", SERVERS)
def test_a_limit_in_the_models_arguments_holds(model, url, kind):
    model.rambles = True
    model.plain(kind, url, {"max_gen_toks": 9000}, limit=2)
    assert [body["max_tokens"] for body in model.bodies] == [9000, 9000]


@pytest.mark.parametrize("kind", SERVERS)
def test_settings_in_the_models_arguments_and_the_seed_hold(model, url, kind):
    sampling = {"temperature": 0.6, "top_p": 0.95}
    others = {"enable_thinking": False, "reasoning_effort": "low", "api_key": "mine"}
    for seed in (0, 7):
        model.plain(kind, url, sampling | others, limit=1, random_seed=seed)
    usual, body = model.bodies
    assert body.items() >= sampling.items() and body["seed"] != usual["seed"] and "api_key" not in body
    assert "<think>" not in model.prompt_of(body)
    assert body.get("reasoning_effort", model.prompt_of(body)[-3:]) == "low"


def test_a_given_context_holds_on_a_server(model, url):
    model.plain(COMPLETIONS, url, {"max_length": 2048}, limit=1)
    assert model.bodies[0]["max_tokens"] == 1664


def test_only_what_held_is_recorded(model, tmp_path):
    def respond(body, _):
        return (400, b'{"error": "temperature is deprecated"}') if "temperature" in body else "2"

    with model_server(respond) as address:
        options = {"metadata": {"fresh_seed": 0}, "output": tmp_path / "run", "limit": 1}
        model.plain(CHAT, address, {"seed": 7}, **options)
    run = open_run(tmp_path / "run")
    assert "The server refused temperature, and so used its own." in run.notes
    assert "temperature" not in run.settings and run.settings["seed"] == 7 and run.settings["chat_template"]


@pytest.mark.parametrize("generation", [None, {"max_gen_toks": 2000}])
def test_a_prompt_reaches_a_server_whole(model, url, generation):
    (sample,) = model.plain(COMPLETIONS, url, limit=1, gen_kwargs=generation)["samples"][TASK]
    assert model.prompt_of(model.bodies[0]) == sample["arguments"][0][0]


@pytest.mark.parametrize(
    ("kind", "arguments", "options", "advice"),
    [
        (
            "hf",
            {"max_length": 1024},
            {"gen_kwargs": "max_gen_toks=1000"},
            "Lower max_gen_toks",
        ),
        (COMPLETIONS, {"tokenizer_backend": None}, {}, "tokenizer_backend=huggingface"),
        (CHAT, {}, {"apply_chat_template": False}, "Add --apply_chat_template"),
        (CHAT, {"top_p": 0.9}, {"gen_kwargs": "top_p=0.8"}, "another top_p"),
        (COMPLETIONS, {"enable_thinking": False}, {"apply_chat_template": False}, "Add --apply_chat"),
        (COMPLETIONS, {"chat_template_args": {"effort_level": 1}}, {}, "ignores effort_level"),
        (CHAT, {"seed": 2}, {}, "fresh_seed"),
        (CHAT, {"seed": 2}, {"metadata": {"seed": 2}}, "fresh_seed"),
    ],
)
def test_what_cannot_be_scored_is_refused_before_any_request(model, url, kind, arguments, options, advice):
    with pytest.raises(SystemExit, match=advice):
        model.plain(kind, None if kind == "hf" else url, arguments, limit=1, **options)
    assert not model.bodies


def test_the_metadata_chooses_the_problems_whatever_the_models_seed_and_the_cache(model, url, monkeypatch):
    monkeypatch.setattr("lm_eval.caching.cache.PATH", str(model.folder / "requests"))
    for name, seed in (("fresh_seed", 1), ("seed", 2)):
        model.rows = load("hardmath", "fresh", "nondim_numeric", size=1, seed=seed)
        results = model.plain(CHAT, url, {"seed": 7}, metadata={name: seed, "size": 1}, cache_requests=True)
        assert results["results"][TASK]["acc,none"] == 1


@pytest.mark.parametrize(("temperature", "requests"), [(0, 2), (0.7, 4)])
def test_the_cache_replays_only_greedy_responses(model, url, temperature, requests):
    model.rambles = True
    generation = {"temperature": temperature, "max_gen_toks": 64}
    for _ in range(2):
        results = model.plain(CHAT, url, limit=2, use_cache=str(model.folder / "db"), gen_kwargs=generation)
        assert results["results"][TASK]["cut_off,none"] == results["results"][TASK]["acc,none"] == 0.5
    assert len(model.bodies) == requests


def test_each_sample_has_its_own_seed(model, url, tmp_path):
    task = tmp_path / "task.yaml"
    task.write_text(f"include: {tasks_folder()}/hardmath_fresh/{TASK}.yaml\ntask: {TASK}\nrepeats: 3\n")
    model.plain(CHAT, url, task=str(task), limit=1)
    assert len({body["seed"] for body in model.bodies}) == 3


@pytest.mark.slow
def test_the_dry_runs_command_sends_what_the_run_sends(model, url, tmp_path, monkeypatch):
    flags = "run", "--model", model.folder, "--base-url", url, "--tasks", TASK, "--limit", 1, "--seed", 3
    flags += "--no-thinking", "--model-args", "reasoning_effort=low", "--temperature", 0.6, "--top-k", 20
    hardmath(*flags, "--output", tmp_path / "run")
    (command,) = re.findall(r"(?m)^lm_eval .*", hardmath(*flags, "--output", tmp_path / "plain", "--dry-run"))
    monkeypatch.setattr("lm_eval.tasks.TaskManager", partial(TaskManager, include_defaults=False))
    monkeypatch.setattr("sys.argv", [*shlex.split(command), "--include_path", str(tasks_folder())])
    cli_evaluate()
    ours, plain = model.bodies
    assert plain == ours and open_run(tmp_path / "plain").settings["reasoning_effort"] == "low"


def test_on_a_server_a_draft_is_undecided_where_no_reply_ends(model, url):
    model.rambles = True
    scores = model.plain(CHAT, url, samples={TASK: [1, 2]}, gen_kwargs="max_gen_toks=64")["results"][TASK]
    assert (scores["acc,none"], scores["undecided,none"]) == (0, 1)


def test_a_server_gets_the_headers_that_lm_eval_was_given(model):
    seen = []
    with model_server(lambda _, headers: seen.append(headers["X-Key"]) or (401, b"{}")) as address:
        with pytest.raises(SystemExit, match="refused the key"):
            model.plain(CHAT, address, {"header": {"X-Key": "mine"}}, limit=1)
    assert seen == ["mine"]


def test_other_tasks_meet_the_model_as_it_was(model, monkeypatch):
    model.force(monkeypatch)
    rows = {"test": Dataset.from_list(model.rows[:1])}
    other = {
        "task": "other",
        "custom_dataset": lambda **_: rows,
        "test_split": "test",
        "doc_to_text": "question",
    }
    other |= {"doc_to_target": "answer", "metric_list": [{"metric": "exact_match"}]}
    lm = HFLM(str(model.folder), device="cpu", think_end_token=model.tokenizer.encode("</think>")[0])
    before = dict(vars(lm))
    logged = model.plain("hf", model=lm, limit=1, others=[other])["samples"]
    assert "</think>" in logged[TASK][0]["resps"][0][0] and "-7" not in logged["other"][0]["resps"][0][0]
    assert vars(lm) == before and lm.model.generation_config.repetition_penalty == 1.3


def test_a_system_prompt_that_the_template_refuses_is_not_dropped(model):
    model.tokenizer.chat_template += (
        "{% if messages[0].role == 'system' %}{{ raise_exception('No.') }}{% endif %}"
    )
    model.tokenizer.save_pretrained(model.folder)
    with pytest.raises(SystemExit, match="without --system_instruction"):
        model.plain("hf", limit=1, system_instruction="Be brief.")


def test_the_dry_run_gives_vllm_its_switch_for_thinking(model):
    flags = "--backend", "vllm", "--thinking", "--seed", 3, "--tasks", TASK, "--output", "out", "--dry-run"
    (command,) = re.findall(r"(?m)^lm_eval .*", hardmath("run", "--model", model.folder, *flags))
    assert "enable_thinking=True,think_end_token=</think>" in command and '"fresh_seed": 0' in command


def test_a_task_file_without_the_class_reads_the_prompt_or_names_the_class(model, url, tmp_path):
    released = (CHECKOUT / "tests/released/stored_f042da1/mine.yaml").read_text()
    task = tmp_path / "task.yaml"
    task.write_text(
        f"task: {TASK}\ndataset_kwargs: {{benchmark: hardmath, subset: fresh, part: nondim_numeric}}\n"
        + released[released.index("metric_list") :]
    )
    model.rambles = True
    options = {"task": str(task), "limit": 10, "gen_kwargs": "max_gen_toks=64,skip_special_tokens=False"}
    assert model.plain(COMPLETIONS, url, **options)["results"][TASK]["acc,none"] == 0.1
    with pytest.raises(InputError, match="trace_opened"):
        model.plain(CHAT, url, **options)
    assert (
        model.plain(CHAT, url, metadata={"trace_opened": True}, **options)["results"][TASK]["acc,none"] == 0.1
    )
    with pytest.raises(InputError, match="class: !function"):
        model.plain(CHAT, url, {"think_end_token": "</think>"}, **options)

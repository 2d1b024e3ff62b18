import asyncio
import random

import pytest
from helpers import boxed, hardmath, model_server, run, samples_of

from hardmath_lm_eval import evaluate, open_run
from hardmath_lm_eval.families import read_question
from hardmath_lm_eval.util.errors import InputError

TASK = "hardmath_fresh_nondim_numeric"
FEW = {"metadata": {"size": 6}}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def solver(prompts):
    """Right where the leading degree is even."""
    problems = map(read_question, prompts)
    return [boxed(problem.answer() if problem.n % 2 == 0 else "1234") for problem in problems]


def test_a_function_gets_the_prompts_and_verdicts_of_the_command(tmp_path):
    found = evaluate(solver, TASK, shots=1, output=tmp_path / "python", **FEW)
    with model_server(lambda body, _: solver([body["prompt"]])[0]) as url:
        flags = f"--model m --no-chat --tasks {TASK} --shots 1 --metadata size=6".split()
        hardmath("run", *flags, "--base-url", url, "--output", tmp_path / "command")
    ours, theirs = (
        [
            (row["arguments"]["gen_args_0"]["arg_0"], row["filtered_resps"])
            for row in samples_of(tmp_path / name)
        ]
        for name in ("python", "command")
    )
    assert ours == theirs
    score = found.scores[TASK]
    assert 0 <= score.low < score.value < score.high <= 1 and found.name == "solver"
    assert open_run(tmp_path / "python").scores == found.scores == open_run(tmp_path / "command").scores


def test_a_run_without_output_is_kept_in_a_folder_that_it_names(tmp_path, caplog):
    folder = evaluate(solver, [TASK], limit=4, samples=2, **FEW).source.parent
    assert str(folder) in caplog.text and folder.parent == tmp_path / "hardmath-runs"
    part = open_run(folder).only([True] * 4 + [False] * 4)
    table = part.to_pandas()
    assert list(table["sample"]) == [0, 1, 0, 1] and set(table["family"]) == {"nondim_numeric"}
    assert list(table["response"]) == solver(table["problem"])
    assert list(table["score"]) == [one.verdict.score for one in part.attempts]
    assert "response" not in part.to_pandas(responses=False)


def test_a_users_file_is_a_task(tmp_path):
    (tmp_path / "mine.csv").write_text("problem,answer,topic\nHalve 1.,1/2,a\nHalve 3.,3/2,b\n")
    found = evaluate(lambda prompts: [boxed(0.5)] * len(prompts), tmp_path / "mine.csv")
    assert found.scores["mine"].value == 0.5
    assert found.to_pandas().groupby("topic")["correct"].all().to_dict() == {"a": True, "b": False}


def test_saved_responses_are_reused_only_on_request(tmp_path):
    asked = []

    def failing(prompts):
        asked.append(len(prompts))
        if len(asked) == 2:
            raise ConnectionError
        return solver(prompts)

    call = {"output": tmp_path / "run", "batch_size": 4, **FEW}
    with pytest.raises(ConnectionError):
        evaluate(failing, TASK, **call)
    with pytest.raises(InputError, match="resume=True"):
        evaluate(failing, TASK, **call)
    assert len(evaluate(failing, TASK, resume=True, **call).attempts) == 6 and asked == [4, 2, 2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"model": lambda prompts: "text"}, "a text for each of its 6 prompts"),
        ({"model": lambda prompts: prompts[1:]}, "a text for each"),
        ({"model": lambda prompts: [None] * 6}, "a text for each"),
        ({"model": 7}, "a name, a loaded model or a function"),
        ({"model": "dummy", "tokenizer": object()}, "both by name"),
        ({"tasks": "hardmath_frsh"}, "Did you mean hardmath_fresh"),
        ({"tasks": []}, "Name a task"),
        ({"limit": 0}, "from 1 up"),
        ({"shot": 2}, "Did you mean shots"),
        ({"top_p": 0.5}, "does not apply to a function"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(InputError, match=message):
        evaluate(**{"model": solver, "tasks": TASK, **FEW} | arguments)


@pytest.mark.slow
def test_a_script_needs_no_main_guard(tmp_path):
    (tmp_path / "script.py").write_text(
        "from hardmath_lm_eval import *\nprint('once')\n"
        "print(len(evaluate(lambda prompts: prompts, 'arithmetic_stories').attempts))"
    )
    assert run("python", tmp_path / "script.py").stdout == "once\n200\n"


@pytest.mark.slow
@pytest.mark.parametrize("with_adapter", [False, True])
def test_a_loaded_model_answers_as_its_folder_does_and_is_left_as_it_was(tmp_path, with_adapter):
    import numpy
    import tiny_models
    import torch
    from peft import PeftModel
    from transformers import AutoModelForCausalLM

    folder = tiny_models.saved(tmp_path / "base", repetition_penalty=9.0)
    model, tokenizer = AutoModelForCausalLM.from_pretrained(folder), tiny_models.tokenizer()
    if with_adapter:
        folder, _ = tiny_models.adapter(tmp_path / "adapter", folder, lora_dropout=0.5)
        model = PeftModel.from_pretrained(model, folder)
    model.gradient_checkpointing_enable()
    model.train().get_input_embeddings().eval()
    tokenizer("a long text", truncation=True, max_length=4)

    def state():
        return (
            [module.training for module in model.modules()],
            model.generation_config.to_dict(),
            model.config.to_dict(),
            (tokenizer.pad_token, tokenizer.padding_side, tokenizer.backend_tokenizer.truncation),
            (random.getstate(), numpy.random.get_state()[1].tolist(), torch.get_rng_state().tolist()),
        )

    before, settings = state(), {"limit": 2, "max_tokens": 12, "samples": 2, "temperature": 0.1, **FEW}
    texts = list(evaluate(model, TASK, tokenizer, **settings).texts())
    assert state() == before
    assert texts == list(evaluate(folder, TASK, backend="hf", **settings).texts())
    assert texts == list(evaluate(model, TASK, **settings).texts())
    with pytest.raises(InputError, match="not a causal language model"):
        evaluate(torch.nn.Linear(1, 1), TASK)
    with pytest.raises(InputError, match="Give its tokenizer"):
        evaluate(tiny_models.model(), TASK)
    next(model.parameters()).ds_id = 0  # as ZeRO-3 marks its weights
    with pytest.raises(InputError, match="sharded"):
        evaluate(model, TASK)


def test_tables_an_async_function_and_a_tolerance():
    import datasets
    import pandas

    loops = set()

    async def model(prompts):
        loops.add(asyncio.get_running_loop())
        return [boxed(0.5)] * len(prompts)

    async def in_a_notebook(tasks, **settings):
        return evaluate(model, tasks, batch_size=1, **settings)

    frame = pandas.DataFrame({"problem": ["Halve 1.", "Halve 1.002.", "Add."], "gold": ["1/2", 0.501, 2]})
    assert asyncio.run(in_a_notebook(frame)).scores["problems"].value == pytest.approx(1 / 3)
    rows = datasets.Dataset.from_dict({"problem": ["A", "B", "C"], "gold": [0.5, 7, 0.501]}).select([0, 2])
    scores = evaluate(model, {"frame": frame[1:], "rows": rows}, tolerance=0.01).scores
    assert (scores["frame"].value, scores["rows"].value, len(loops)) == (0.5, 1, 1)

"""The same responses, as other tools lay them out and in every container."""

import gzip
import json
import struct
import unicodedata
import zipfile
import zlib
from itertools import product
from pathlib import Path

import datasets
import openpyxl
import pandas as pd
import pyarrow
import pyarrow.feather
import pyarrow.parquet
import pytest
from helpers import boxed, hardmath, json_lines, model_server, run, write_json_lines
from openai.types.chat import ChatCompletion
from typer.testing import CliRunner
from write_tool_logs import ROWS, WRITTEN

from hardmath_lm_eval import generate, open_run
from hardmath_lm_eval.cli import app
from hardmath_lm_eval.importers.flips import flip
from hardmath_lm_eval.util.errors import InputError
from hardmath_lm_eval.util.tables import arrow, limits
from hardmath_lm_eval.util.tables.reading import read_rows

# Id, problem, gold, and two responses with the other tool's verdicts: one is gained, and one lost.
CASES = [
    ("a", "Halve 1, café style.", r"\frac{1}{2}", [("It's " + boxed("0.5"), False), (boxed(2), False)]),
    ("b", "Add 2 and 2.", "4", [('"Two"\n' + boxed(4), True), ("4 or so, I am not sure", True)]),
]
STATUSES = ["right", "wrong", "right", "no_answer"]
GOLDS = [{"id": name, "problem": problem, "answer": gold} for name, problem, gold, _ in CASES]
LM_EVAL = "samples_theirs_2026-01-02T03-04-05.678.jsonl"


def per_problem(row):
    return [row(name, p, gold, *map(list, zip(*both, strict=True))) for name, p, gold, both in CASES]


def per_response(row):
    return [row(name, p, gold, text, right) for name, p, gold, both in CASES for text, right in both]


def chat(text, role="user"):
    return [{"role": role, "content": text}]


def completion(texts, finish_reason="stop", **message):
    choices = [
        {"index": n, "finish_reason": finish_reason, "message": chat(text, "assistant")[0] | message}
        for n, text in enumerate(texts)
    ]
    reply = {"id": "c", "object": "chat.completion", "created": 1, "model": "m", "choices": choices}
    return ChatCompletion.model_validate(reply).model_dump()


def batch_line(name, body):
    return {"id": "r", "custom_id": name, "response": {"status_code": 200, "body": body}, "error": None}


def logged(name, problem, gold, text, right):
    return {
        "doc_id": name,
        "doc": {"question": problem, "answer": f"Work it out.\n#### {gold}"},
        "target": gold,
        "arguments": {"gen_args_0": {"arg_0": f"Q: {problem}\nA:", "arg_1": {"until": []}}},
        "resps": [[text]],
        "filtered_resps": ["[invalid]"],
        "filter": "strict-match",
        "metrics": ["exact_match"],
        "exact_match": float(right),
    }


PLAIN = per_response(lambda i, p, g, t, r: {"id": i, "problem": p, "gold": g, "response": t, "correct": r})
INSPECT = per_response(
    lambda i, p, g, t, r: {
        "id": i,
        "epoch": 1,
        "input": p,
        "target": [g],
        "output": {"choices": [{"message": chat(t, "assistant")[0], "stop_reason": "stop"}], "completion": t},
        "scores": {"match": {"value": "C" if r else "I", "answer": "7"}},
    }
)
LAYOUTS = {
    "table": PLAIN,
    "verl generations": per_problem(
        lambda i, p, g, t, r: {
            "prompt": chat("Be brief.", "system") + chat(p),
            "reward_model": {"style": "rule", "ground_truth": g},
            "extra_info": {"index": i, "answer": "Some working."},
            "responses": t,
        }
    ),
    "verl rollouts": per_response(
        lambda i, p, g, t, r: {
            "input": f"user\n{p}\n",
            "output": t,
            "gts": g,
            "score": 2.0 * r - 1,
            "step": 1,
        }
    ),
    "Qwen2.5-Math": per_problem(
        lambda i, p, g, t, r: {
            "idx": i,
            "question": p,
            "gt": "9",
            "answer": g,
            "code": t,
            "pred": [g, g],
            "score": r,
        }
    ),
    "OpenAI batch output": per_problem(lambda i, p, g, t, r: batch_line(i, completion(t))),
    "OpenAI responses": per_problem(lambda i, p, g, t, r: completion(t) | {"gold": g}),
    "vLLM outputs": per_problem(
        lambda i, p, g, t, r: {
            "request_id": "0",
            "prompt": f"<|user|>{p} Use a box.<|assistant|>",
            "outputs": [{"index": n, "text": text, "finish_reason": "stop"} for n, text in enumerate(t)],
        }
    ),
    "Inspect log": INSPECT,
    "lighteval details": per_response(
        lambda i, p, g, t, r: {
            "doc": {"id": i, "query": p, "choices": ["9", g], "gold_index": 1, "specific": None},
            "metric": {"extractive_match": float(r)},
            "model_response": {"input": p, "text": [t], "text_post_processed": [g], "reasonings": []},
        }
    ),
    "older lighteval details": per_response(
        lambda i, p, g, t, r: {
            "example": p,
            "instruction": "Be brief.",
            "full_prompt": f"Be brief. {p}",
            "predictions": [t],
            "gold": [g],
            "metrics": {"extractive_match": float(r)},
        }
    ),
    "chats": per_response(
        lambda i, p, g, t, r: {"messages": chat(p) + chat(t, "assistant"), "answer": g, "correct": r}
    ),
    "NeMo-Skills": per_response(
        lambda i, p, g, t, r: {
            "problem": p,
            "expected_answer": g,
            "generation": t,
            "reasoning_content": boxed(g),
            "predicted_answer": g,
            "symbolic_correct": r,
        }
    ),
    "TRL completions": per_response(
        lambda i, p, g, t, r: {
            "step": 1,
            "prompt": chat(p),
            "completion": chat(t, "assistant"),
            "format_reward": 1.0,
            "accuracy_reward": float(r),
            "solution": g,
            "advantage": 0.5,
        }
    ),
    "lm-eval log": per_response(logged),
}
GOLDLESS = ("OpenAI batch output", "vLLM outputs")
UNSCORED = (*GOLDLESS, "OpenAI responses", "verl generations")


def lines(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def zstd(content):
    return pyarrow.compress(content, "zstd", asbytes=True)


def put(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def shards(rows):
    put("in/part-2.jsonl", lines(rows[:1]))
    put("in/part-10.jsonl.gz", gzip.compress(lines(rows[1:]).encode()))
    put("in/metrics.json", '{"acc": 0.5}')


def through_parquet(rows):
    """pandas then holds NumPy arrays, which it writes without commas."""
    pd.DataFrame(rows).to_parquet("first.parquet")
    pd.read_parquet("first.parquet").to_csv("numpy.csv")


def as_text(rows):
    """As lighteval 0.7 saves its details."""
    pd.DataFrame([{name: str(cell) for name, cell in row.items()} for row in rows]).to_parquet("text.parquet")


CONTAINERS = {
    "in.jsonl": lambda rows: put("in.jsonl", lines(rows)),
    "in.jsonl.gz": lambda rows: put("in.jsonl.gz", gzip.compress(lines(rows).encode())),
    "in.json.zst": lambda rows: put("in.json.zst", zstd(json.dumps({"version": 2, "rows": rows}).encode())),
    "columns.json": lambda rows: pd.DataFrame(rows).to_json("columns.json"),
    "split.json": lambda rows: pd.DataFrame(rows).to_json("split.json", orient="split"),
    "in.parquet": lambda rows: datasets.Dataset.from_list(rows).to_parquet("in.parquet"),
    "text.parquet": as_text,
    "in.arrow": lambda rows: pyarrow.feather.write_feather(pyarrow.Table.from_pylist(rows), "in.arrow"),
    "saved": lambda rows: datasets.Dataset.from_list(rows).save_to_disk("saved", num_shards=2),
    "in.csv": lambda rows: pd.DataFrame(rows).to_csv("in.csv"),
    "in.xlsx": lambda rows: pd.DataFrame(rows).to_excel("in.xlsx", index=False),
    "in": shards,
    "in/part-*": shards,
}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_json_lines(tmp_path / "golds.jsonl", GOLDS)


def grade(source, *flags):
    """What was printed, and the verdicts."""
    if isinstance(source, list):
        source = write_json_lines(Path("rows.jsonl"), source)
    return hardmath("grade", source, "--output", "out.jsonl", *flags), json_lines("out.jsonl")


def column(graded, name="status"):
    return [row[name] for row in graded[1]]


@pytest.mark.parametrize(
    ("layout", "container"),
    [
        *product(LAYOUTS, ["in.jsonl", "in.parquet", "in.csv"]),
        *product(["table", "older lighteval details", "lm-eval log"], CONTAINERS),
    ],
)
def test_layouts_in_containers(layout, container):
    CONTAINERS[container](LAYOUTS[layout])
    graded = grade(container, *["--golds", "golds.jsonl"] * (layout in GOLDLESS))
    assert column(graded) == STATUSES
    assert f"Layout: {layout}" in graded[0] and "First row" in graded[0]
    assert (": 1 gained, 1 lost" in graded[0]) == (layout not in UNSCORED)


@pytest.mark.parametrize(
    "name", ["inspect.eval", "inspect.json", "lighteval.parquet", "trl.parquet", "verl.jsonl"]
)
def test_a_log_that_the_tool_wrote(name):
    """See scripts/write_tool_logs.py. TRL logs no golds, and has two samples of each problem."""
    is_trl = name == "trl.parquet"
    write_json_lines(Path("golds.jsonl"), [{"problem": problem, "answer": gold} for problem, gold, _ in ROWS])
    graded = grade(WRITTEN / name, *["--golds", "golds.jsonl"] * is_trl)
    assert f"layout: {Path(name).stem}" in graded[0].lower()
    rows = graded[1][:: 1 + is_trl]
    assert [(row["gold"], row["response"]) for row in rows] == [(gold, text) for _, gold, text in ROWS]
    assert [row["status"] for row in rows] == STATUSES
    assert [row["theirs"] for row in rows] == [0, 0, name != "lighteval.parquet", 1]


@pytest.mark.parametrize(
    "layout", ["verl generations", "Qwen2.5-Math", "Inspect log", "chats", "lm-eval log"]
)
def test_arrays_that_numpy_printed_are_refused(layout):
    through_parquet(LAYOUTS[layout])
    with pytest.raises(InputError, match="printed by NumPy"):
        grade("numpy.csv")


@pytest.mark.parametrize(
    ("cells", "gold"),
    [
        ({"gt": "[0,1)\\cup", "answer": "[0, 1)"}, "[0, 1)"),
        ({"gt": "3", "answer": None, "solution": "So " + boxed("3 g")}, "So " + boxed("3 g")),
        ({"gt": "3", "solution": ["It is 3."]}, "3"),
        ({"gt": "9", "answer": "9 (apples)"}, "9"),
        ({"gt": "9", "answer": "9 (m)"}, "9"),
        ({"gt": "9", "answer": "It is 9, I think."}, "9"),
        ({"gt": "B", "answer": "5"}, "B"),
        ({"gt": "C", "answer": 2, "choices": ["1", "2", "3"]}, "C"),
    ],
)
def test_qwens_stripped_gold_is_the_last_resort(cells, gold):
    assert column(grade([{"question": "?", "code": ["1"], "pred": ["1"], **cells}]), "gold") == [gold]


def test_standard_input():
    content = gzip.compress(lines(PLAIN).encode())
    CliRunner().invoke(app, ["grade", "-"], input=content, catch_exceptions=False)
    rows = json_lines("responses.graded.jsonl")
    assert [row["status"] for row in rows] == STATUSES and rows[0]["source"] == "standard input"


def test_inspects_two_formats():
    put("log.json", json.dumps({"eval": {}, "samples": INSPECT, "reductions": [{"scorer": "match"}]}))
    contents = [json.dumps(sample).encode() for sample in INSPECT]
    with zipfile.ZipFile("log.eval", "w") as archive:
        archive.writestr("header.json", "{}")
        for number, content in enumerate(contents):
            archive.writestr(f"samples/{number}.json", zstd(content))
            member = archive.infolist()[-1]  # zipfile cannot write zstd, so its index is told afterwards
            member.compress_type, member.file_size, member.CRC = 93, len(content), zlib.crc32(content)
    assert column(grade("log.json")) == column(grade("log.eval")) == STATUSES
    whole = Path("log.eval").read_bytes()
    put("log.eval", whole.replace(struct.pack("<I", zlib.crc32(contents[0])), b"1234"))
    with pytest.raises(InputError, match="samples/0.json is damaged"):
        grade("log.eval")


def test_a_log_without_scores_and_one_without_text():
    rows = [row | {"metrics": ["bypass"], "bypass": 1, "filter": "none"} for row in LAYOUTS["lm-eval log"]]
    put(f"run/{LM_EVAL}", lines(rows))
    choice = rows[0] | {
        "arguments": {"gen_args_0": {"arg_0": "Q", "arg_1": " 4"}},
        "resps": [[["-1", "True"]]],
    }
    put(f"run/{LM_EVAL.replace('theirs', 'choice')}", lines([choice]))
    graded = grade("run")
    assert column(graded) == STATUSES and set(column(graded, "theirs")) == {None}
    assert "it logs likelihoods" in graded[0]


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet"])
def test_their_verdicts_reach_the_report(suffix):
    source = write_json_lines(Path("rows.jsonl"), LAYOUTS["Qwen2.5-Math"])
    printed = hardmath("grade", source, "--output", f"first.{suffix}")
    assert "theirs accept 2 (50.0%) and ours 2" in printed and "no boxed answer" in printed
    assert column(grade(f"first.{suffix}"), "theirs") == [0, 0, 1, 1]
    assert open_run(source).notes[-1] == open_run(f"first.{suffix}").notes[-1] and "1 lost" in printed


def test_shards_without_ids_are_different_problems():
    for number in (1, 2):
        put(f"in/{number}.jsonl", lines([{"gold": number, "response": boxed(1)}]))
    put("in/results_2026-01-02T03-04-05.json", '{"config_general": {}}')
    assert open_run("in").scores["responses"].problems == 2


def test_a_mark_out_of_ten_is_no_verdict():
    graded = grade([row | {"correct": None, "score": 7} for row in PLAIN])
    assert "gained" not in graded[0] and "'score' as the score" in graded[0]


@pytest.mark.parametrize(
    ("scores", "flags", "printed"),
    [
        ([0.1, 0.1, 0.9, 0.9], [], "marks from 0.1 to 0.9"),
        ([2, 3, 7, 9], ["--score-column", "score"], "marks from 2 to 9"),
        ([0, 0, 100, 100], [], "1 gained, 1 lost"),
        ([0, 0.1, 0.1, 0], [], "2 gained, 0 lost"),
    ],
)
def test_which_rewards_are_verdicts(scores, flags, printed):
    rows = [row | {"score": score} for row, score in zip(LAYOUTS["verl rollouts"], scores, strict=True)]
    assert printed in grade(rows, *flags)[0]


def test_verdicts_of_several_samples():
    assert "no verdict for each response" in grade([{"gold": 1, "responses": ["1", "2"], "score": 1}])[0]
    rows = [{"gold": g, "responses": [{"text": t, "correct": r} for t, r in both]} for *_, g, both in CASES]
    assert column(grade(rows), "theirs") == [0, 0, 1, 1]


def test_flips_reach_the_page():
    grade(PLAIN)
    assert [flip(one) for one in open_run("out.jsonl").attempts] == ["gained", None, None, "lost"]


def test_epochs_are_samples():
    assert column(grade([INSPECT[0], INSPECT[1] | {"epoch": 2}]), "sample") == [0, 1]


def test_a_folder_may_hold_other_files():
    put("in/part-1.jsonl", lines(PLAIN))
    put("in/problems.jsonl", lines(GOLDS))
    put("in/summary.csv", "task,acc\nmine,0.5\n")
    row = LAYOUTS["lighteval details"][0] | {"model_response": {"text": [], "logprobs": [-1.0, -2.0]}}
    pd.DataFrame([row]).to_parquet("in/details_choice.parquet")
    graded = grade("in")
    assert column(graded) == STATUSES and graded[0].count("Passed over") == 3


def test_an_answer_comes_before_a_solution():
    respelled = {"answer": "0.5", "solution": boxed(r"\frac12"), "response": boxed("0.5")}
    mislabelled = {"answer": "3", "solution": boxed(4), "response": boxed(4)}
    assert column(grade([respelled, mislabelled])) == ["right", "wrong"]


def test_long_rows_are_read_a_few_at_a_time(monkeypatch):
    table = pyarrow.table({"response": [f"{number} " + "x" * 200_000 for number in range(100)]})
    pyarrow.parquet.write_table(table, "long.parquet")
    pyarrow.feather.write_feather(table, "long.arrow")
    sizes, rows = [], arrow._rows
    monkeypatch.setattr(arrow, "_rows", lambda batch: sizes.append(len(batch)) or rows(batch))
    assert [len(list(read_rows(Path(name), len))) for name in ("long.parquet", "long.arrow")] == [100, 100]
    assert max(sizes) < 50


def test_flags_take_dotted_names():
    rows = per_problem(
        lambda i, p, g, t, r: {"a": {"key": g, "runs": [{"said": x, "end": "MAX_TOKENS"} for x in t]}}
    )
    flags = [
        "--no-trace-opened",
        "--gold-column",
        "a.key",
        "--finish-column",
        "a.runs.end",
        "--response-column",
    ]
    graded = grade(rows, *flags, "a.runs[].said")
    assert column(graded) == STATUSES and "cut_off" in graded[0]
    assert column(grade(rows, *flags, "a.runs[1].said")) == STATUSES[1::2]


def test_a_box_in_the_reasoning_of_a_cut_off_response_is_no_answer():
    failed = {"id": "r", "custom_id": "b", "response": None, "error": {"code": "expired"}}
    cut = batch_line("b", completion([None], "length", reasoning_content=boxed(4)))
    graded = grade([failed, cut], "--golds", "golds.jsonl")
    assert column(graded) == ["no_answer"] * 2
    assert [other["finish_reason"] for other in column(graded, "other")] == ["failed", "length"]


def test_missing_values_in_a_csv():
    put("in.csv", "gold,response\n" + "".join(f"{gold},1\n" for gold in ("NaN", "nan", "", "#N/A")) + "1,\n")
    assert column(grade("in.csv")) == [*["bad_gold"] * 4, "no_answer"]


def test_a_sheets_totals_and_its_longest_cell():
    put("in.csv", "id,problem,topic,gold,response\n1,Add.,sum,4,\nTotal,,,4,\n")
    assert column(grade("in.csv")) == ["no_answer", "bad_gold"]
    put("in.csv", "topic,id,gold,response\nmean,1,4,\nsum,sum,4,\n,Total,8,\n")
    assert column(grade("in.csv")) == ["no_answer", "no_answer", "bad_gold"]
    pd.DataFrame([{"gold": 1, "response": f"{boxed(1)} or not".ljust(32_767, ".")}]).to_excel("in.xlsx")
    with pytest.raises(InputError, match="row 2.*a spreadsheet has probably cut"):
        grade("in.xlsx")


def test_a_stray_cell_in_a_sheets_far_corner():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "gold"
    book.save("in.xlsx")
    with pytest.raises(InputError, match="far outside its table"):
        grade("in.xlsx")


@pytest.mark.parametrize("count", [1, 150])
def test_rows_may_name_their_response_differently(count):
    assert set(column(grade([PLAIN[0]] * count + [{"gold": 1, "completion": boxed(1)}]))) == {"right"}


def test_a_finish_column_holds_words():
    with pytest.raises(InputError, match="'done' is true or false"):
        grade([PLAIN[0] | {"done": False}], "--finish-column", "done")


def test_missing_responses_and_golds_are_counted():
    nan = float("nan")
    graded = grade([{"gold": 1}, {"gold": 1, "response": nan}, {"gold": nan, "response": boxed(1)}, PLAIN[0]])
    assert column(graded) == ["no_answer", "no_answer", "bad_gold", "right"]
    assert "empty responses: 2." in graded[0] and "missing or faulty gold: 1." in graded[0]


TWO = chat(boxed(1), "assistant") + chat(boxed(2), "assistant")


@pytest.mark.parametrize(
    ("row", "flags", "statuses"),
    [
        ({"responses": TWO}, [], ["wrong", "right"]),
        ({"response": TWO}, ["--messages", "samples"], ["wrong", "right"]),
        ({"response": TWO}, ["--messages", "chat"], ["right"]),
        ({"responses": [TWO[0], *chat("Sure?"), TWO[1]]}, [], ["right"]),
        ({"response": chat("?", "Human") + chat(boxed(2), " Assistant")}, [], ["right"]),
        ({"messages": [*chat("An example"), TWO[1], *chat("The problem")]}, [], ["no_answer"]),
        ({"response": '["1", "2"]'}, [], ["wrong"]),
        ({"responses": [TWO, TWO[:1]]}, [], ["right", "wrong"]),
        (
            {"response": [{"type": "thinking", "thinking": boxed(2)}, {"type": "text", "text": "?"}]},
            [],
            ["no_answer"],
        ),
    ],
)
def test_samples_or_one_chat(row, flags, statuses):
    assert column(grade([row | {"gold": 2}], *flags)) == statuses


def test_a_cell_is_data():
    cells = ["[1, 2]", '{"answer": "2"}', "['a', open('made', 'w')]", "Plain."]
    pd.DataFrame({"gold": 2, "response": cells}).to_csv("in.csv")
    assert column(grade("in.csv"), "response") == cells and not Path("made").exists()


def test_a_join_trusts_the_text_over_the_id():
    rows = [
        {"id": "a", "prompt": "Solve: Add 2 and 2.", "response": boxed(4)},
        {"id": "b", "prompt": "Add 2 and 2.5", "response": boxed(4)},
    ]
    graded = grade(rows, "--golds", "golds.jsonl")
    assert column(graded) == ["right", "bad_gold"] and "1 not found" in graded[0]
    with pytest.raises(InputError, match="No row fits"):
        grade(rows[1:], "--golds", "golds.jsonl")
    write_json_lines(Path("golds.jsonl"), [*GOLDS, GOLDS[1] | {"id": "c", "answer": "5"}])
    with pytest.raises(InputError, match="fits 2 problems"):
        grade([{"prompt": "Add 2 and 2.", "response": ""}], "--golds", "golds.jsonl")


def test_ids_and_prompts_as_tools_spell_them():
    put("by_id.csv", "custom_id,answer\n7,4\n")
    assert column(grade([{"id": 7.0, "response": boxed(4)}], "--golds", "by_id.csv")) == ["right"]
    prompts = ["Add 2 and 2.Use a box.", "Solve “Add 2 and 2.”", "<｜User｜>Add 2\nand 2.<｜Assistant｜>"]
    rows = [{"prompt": prompt, "response": boxed(4)} for prompt in prompts]
    rows.append({"prompt": unicodedata.normalize("NFD", CASES[0][1]), "response": boxed(0.5)})
    assert column(grade(rows, "--golds", "golds.jsonl")) == ["right"] * 4


def test_a_batchs_requests_lead_to_the_golds():
    asked = per_problem(lambda i, p, g, t, r: {"custom_id": f"r-{i}", "body": {"messages": chat(f"Q: {p}")}})
    rows = per_problem(lambda i, p, g, t, r: batch_line(f"r-{i}", completion(t)))
    with pytest.raises(InputError, match="the id 'r-a'; the first gold has the id 'a'.*--requests"):
        grade(rows, "--golds", "golds.jsonl")
    put("asked.jsonl", lines(asked[::-1]))
    assert column(grade(rows, "--golds", "golds.jsonl", "--requests", "asked.jsonl")) == STATUSES
    with pytest.raises(InputError, match="line 1: it has no custom_id"):
        grade(rows, "--golds", "golds.jsonl", "--requests", "golds.jsonl")


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--predict_only"]])
def test_a_log_that_lm_eval_wrote(flags, tmp_path):
    replies = {
        f"{p} ({number})": (g, text) for _, p, g, both in CASES for number, (text, _) in enumerate(both)
    }
    put("asked.jsonl", lines({"question": question, "key": gold} for question, (gold, _) in replies.items()))
    task = {
        "task": "theirs",
        "dataset_path": "json",
        "dataset_kwargs": {"data_files": "asked.jsonl", "cache_dir": "cache"},
        "test_split": "train",
        "doc_to_text": "question",
        "doc_to_target": "key",
        "generation_kwargs": {"until": ["</s>"]},
        "metric_list": [{"metric": "exact_match"}],
    }
    put("tasks/theirs.yaml", json.dumps(task))
    with model_server(lambda body, _: completion([replies[body["messages"][-1]["content"]][1]])) as url:
        command = f"""lm_eval --model local-chat-completions --apply_chat_template
            --model_args model=m,base_url={url}/chat/completions
            --tasks tasks/theirs.yaml --log_samples --output_path run"""
        run(*command.split(), *flags, cwd=tmp_path, env={"HF_HUB_OFFLINE": 1})
    graded = grade("run")
    assert column(graded) == STATUSES and ("2 gained, 0 lost" in graded[0]) == (not flags)


def test_golds_from_a_task():
    row = next(generate("nondim_numeric", 1, split="test"))
    graded = grade(
        [batch_line(row["id"], completion([row["solution"]]))], "--golds", "hardmath_fresh_nondim_numeric"
    )
    assert column(graded) == ["right"]


AGREEING = {"answer": 1, "ground_truth": "1", "response": boxed(1)}
SPACES = pd.DataFrame({"gold": 1, "response": [f"{number}{' ' * 100_000}" for number in range(50)]})
PACKED = lines(PLAIN * 50).encode()
REFUSED = {
    "golds.json": (lines([AGREEING | {"answer": 2}]), "'answer' or 'ground_truth'.*--gold-column"),
    "nested.jsonl": (
        lines([{"answer": 2, "reward_model": {"ground_truth": 1}, "response": boxed(2)}]),
        "'answer' or 'reward_model.ground_truth'",
    ),
    "extracted.jsonl": (
        lines([{"answer": 2, "solution": boxed(1), "response": boxed(2)}]),
        "'solution' or 'answer', which may hold the model's own",
    ),
    "late.jsonl": (lines([AGREEING] * 150 + [AGREEING | {"answer": 2}]), "line 151.*--gold-column"),
    "later.jsonl": (
        lines([{"answer": 1, "response": "1"}] * 150 + [AGREEING | {"answer": 2}]),
        "line 151.*'answer' or 'ground_truth'",
    ),
    "true.jsonl": (lines([{"answer": 2, "true_answer": 1, "response": "2"}]), "'answer' or 'true_answer'"),
    "pred.jsonl": (
        lines([{"answer": 1, "pred": "1", "text": boxed(2)}]),
        "'text' or 'pred'.*--response-column",
    ),
    "role.jsonl": (lines([{"gold": 2, "response": chat("2", "solver")}]), "the role 'solver'"),
    "messages.jsonl": (lines([{"gold": 2, "response": TWO}]), "--messages samples"),
    "object.jsonl": (lines([{"gold": 2, "response": [{"said": "2"}]}]), "fields said.*--response-column"),
    "batch.jsonl": (lines(LAYOUTS["OpenAI batch output"]), "--golds"),
    "cut.csv": ("gold,responses\n1,\"['one', 'tw\"\n", "line 2.*cut off"),
    "cut.jsonl.gz": (gzip.compress(PACKED)[:-9], "gzip data is cut off"),
    "cut.jsonl.zst": (zstd(PACKED)[:-9], "zstd data is cut off"),
    "deep.jsonl": (lines([PLAIN[0]]) + '{"a": ' + "[" * 150 + "]" * 150 + "}", "line 2.*100 levels"),
    "deeper.jsonl": ('{"a": ' + "[" * 100_000, "100 levels"),
    "long.jsonl": ('{"gold": 1, "response": "' + "x" * 300_000 + '"}', "line 1 is over the limit"),
    "wide.json": ('{"gold": 1, "tokens": [' + "0," * 300_000, "line 1 is over the limit"),
    "long.csv": ('gold,response\n1,"' + "x\n" * 300_000, "line 2 is over the limit"),
    "long.parquet": (pd.DataFrame({"response": ["x" * 300_000]}).to_parquet(), "a row is over the limit"),
    "spaces.parquet": (SPACES.to_parquet(compression="zstd"), "expands over the limit"),
    "spaces.jsonl.zst": (zstd(b" " * 2_000_000), "expands over the limit"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_the_cause(name, monkeypatch):
    monkeypatch.setattr(limits, "ROW", 200_000)
    monkeypatch.setattr(limits, "FREE_EXPANSION", 1_000_000)
    put(name, REFUSED[name][0])
    with pytest.raises(InputError, match=REFUSED[name][1]):
        grade(name)

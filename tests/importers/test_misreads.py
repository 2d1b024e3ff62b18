"""Files that could pass for something else: each is read rightly, or the doubt is said."""

import gzip
import json
from pathlib import Path

import openpyxl
import pytest
from helpers import boxed, hardmath, json_lines, write_json_lines
from openai.types.chat import ChatCompletion

from hardmath_lm_eval.util.errors import InputError
from hardmath_lm_eval.util.tables.finding import AmbiguousColumns

ROW = {"problem": "Add 1 and 1.", "gold": 2, "response": boxed(2)}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def grade(source, *flags):
    if isinstance(source, list):
        source = write_json_lines(Path("rows.jsonl"), source)
    printed = hardmath("grade", source, "--output", "out.jsonl", *flags)
    return printed, [row["status"] for row in json_lines("out.jsonl")]


def log_line(response, arguments, **doc):
    return {"doc_id": 0, "doc": {"answer": "7", **doc}, "resps": [[response]], "arguments": arguments}


def test_a_data_sets_reasoning_is_not_the_models():
    asked = {"gen_args_0": {"arg_0": "Go.<think>\n", "arg_1": {}}}
    assert grade([log_line(f"maybe {boxed(7)} but wait", asked, reasoning="Easy.")])[1] == ["no_answer"]


@pytest.mark.parametrize("arguments", [[["Q", " 7"]], {"gen_args_0": {"arg_0": "Q"}}])
def test_likelihoods_are_refused(arguments):
    with pytest.raises(InputError, match="likelihoods"):
        grade([log_line("-1.2", arguments)])


def test_a_split_that_is_named_is_the_one_that_is_read():
    Path("in.json").write_text(json.dumps({"train": [ROW], "test": [{"g": 3, "r": boxed(2)}]}))
    with pytest.raises(InputError, match="no list of rows 'dev'.*train, test"):
        grade("in.json", "--split", "dev")
    with pytest.raises(InputError, match="no column of responses"):
        grade("in.json", "--split", "test")


@pytest.mark.parametrize(
    ("prompt", "status"),
    [
        ("Add 1 and 1. Then triple it. Box the answer.", "bad_gold"),
        ("Count in base 2. Add 1 and 1.", "bad_gold"),
        ("Problem: Add 1 and 1.\nAnswer: 2\n\nProblem: Add 3 and 3.\nAnswer:", "bad_gold"),
        ("Problem: Add 2 and 2.\nAnswer: 4\n\nProblem: Add 1 and 1.\nAnswer:", "right"),
        ("<|im_start|>user\nAdd 1 and 1. Reason step by step.<|im_end|>\n<|im_start|>assistant\n", "right"),
    ],
)
def test_a_problem_within_a_prompt_must_be_all_that_is_asked(prompt, status):
    write_json_lines(Path("g.jsonl"), [{"problem": f"Add {n} and {n}.", "gold": 2 * n} for n in (1, 2)])
    rows = [{"prompt": text, "response": boxed(2)} for text in ("Add 1 and 1.", prompt)]
    assert grade(rows, "--golds", "g.jsonl")[1] == ["right", status]


def test_files_that_are_left_out_are_named():
    Path("in").mkdir()
    hardmath("grade", write_json_lines(Path("in/a.jsonl"), [ROW]), "--output", "in/a.graded.jsonl")
    printed, statuses = grade("in")
    assert "Passed over in/a.graded.jsonl" in printed and statuses == ["right"]
    write_json_lines(Path("in/samples_t_2026-01-02T03-04-05.6.jsonl"), [log_line(boxed(7), None)])
    assert "Passed over in/a.jsonl" in grade("in")[0]


def test_a_gold_that_gives_way_is_named():
    row = {"responses": [boxed(2)], "reward_model": {"ground_truth": "2"}, "answer": "3"}
    assert "'answer' as the gold" in grade([row])[0]


def test_a_finish_reason_may_first_show_late():
    grade([ROW] * 100 + [ROW | {"finish_reason": "length"}])
    assert json_lines("out.jsonl")[-1]["other"]["finish_reason"] == "length"


def test_a_reward_models_scores_are_no_verdicts():
    printed, _ = grade([ROW | {"score": score} for score in (0.93, 0.2, 1.0, 0.88)])
    assert "no verdicts" in printed and "gained" not in printed


# Id, problem, gold and the model's answer.
CASES = [(0, "What is 3 + 4?", "7", "7"), (1, "Compute 6 * 7.", "42", "41"), (2, "Halve 24.", "12", "12")]
STATUSES = ["right", "wrong", "right"]
GOLDS = ["--golds", "g.jsonl"]


def said(answer):
    return f"Taking it one step at a time, we get {boxed(answer)}."


def worked(gold):
    return f"The book has a shorter way to {boxed(gold)}."


def chat(problem, reply):
    return [{"role": "user", "content": problem}, {"role": "assistant", "content": reply}]


def printed_reply(answer, thought):
    message = {"role": "assistant", "content": said(answer), "reasoning_content": said(thought)}
    choice = {"index": 0, "finish_reason": "stop", "message": message}
    return str(ChatCompletion(id="c", object="chat.completion", created=1, model="m", choices=[choice]))


def rows_of(row):
    return [row(*case) for case in CASES]


@pytest.fixture
def golds():
    rows = rows_of(lambda i, p, g, a: {"id": i, "problem": p, "answer": g, "qid": i + 1, "uuid": f"u{i}"})
    write_json_lines(Path("g.jsonl"), rows)


WITH_GOLDS = {
    "a solution": lambda i, p, g, a: {"problem": p, "answer": g, "solution": worked(g), "response": said(a)},
    "a solution in words": lambda i, p, g, a: {"answer": g, "solution": "By hand.", "response": said(a)},
    "two equal golds": lambda i, p, g, a: {
        "answer": f"So.\n#### {g}",
        "target": f"{g}.0",
        "response": said(a),
    },
    "a critique": lambda i, p, g, a: {"answer": g, "response": said(a), "critique": worked(g)},
    "reference in a chat": lambda i, p, g, a: {
        "answer": g,
        "messages": chat(p, worked(g)),
        "model_reply": said(a),
    },
    "an extract": lambda i, p, g, a: {"answer": g, "response": said(a), "pred": a},
    "an empty column": lambda i, p, g, a: {"answer": g, "response": said(a), "generation": ""},
    "a verdict as label": lambda i, p, g, a: {"answer": g, "response": said(a), "label": int(a == g)},
    "a reply like an object": lambda i, p, g, a: {"answer": g, "response": f"Point(x=1, text='a') {said(a)}"},
    "LLaMA-Factory": lambda i, p, g, a: {"prompt": p, "predict": said(a), "label": worked(g)},
    "ms-swift": lambda i, p, g, a: {"response": said(a), "labels": g, "messages": chat(p, said(a))},
    "no labels": lambda i, p, g, a: {"response": said(a), "labels": None, "messages": [], "solution": g},
    "ShareGPT": lambda i, p, g, a: {
        "answer": g,
        "conversations": [{"from": "human", "value": p}, {"from": "gpt", "value": said(a)}],
    },
    "a pipeline": lambda i, p, g, a: {"answer": g, "output": [{"generated_text": chat(p, said(a))}]},
}
JOINED = {
    "an empty input": lambda i, p, g, a: {"id": 2 - i, "instruction": p, "input": "", "output": said(a)},
    "a query": lambda i, p, g, a: {"id": 2 - i, "query": p, "response": said(a)},
    "a shared id": lambda i, p, g, a: {"id": 2 - i, "index": 2 - i, "qid": i + 1, "response": said(a)},
    "an id and a row number": lambda i, p, g, a: {"index": 2 - i, "question_id": i, "response": said(a)},
    "an id by another name": lambda i, p, g, a: {"id": f"u{i}", "response": said(a)},
    "Anthropic": lambda i, p, g, a: {
        "custom_id": str(i),
        "result": {"type": "succeeded", "message": chat(p, [{"type": "text", "text": said(a)}])[1]},
    },
}


@pytest.mark.parametrize("name", WITH_GOLDS | JOINED)
def test_the_file_shows_what_is_meant(name, golds):
    assert grade(rows_of((WITH_GOLDS | JOINED)[name]), *GOLDS * (name in JOINED))[1] == STATUSES


@pytest.mark.parametrize(
    ("row", "flags", "message"),
    [
        (
            lambda i, p, g, a: {"response": said(a), "answer": a, "label": g},
            [],
            "'label' or 'answer'.*--gold-column",
        ),
        (lambda i, p, g, a: {"solution": said(a), "pred": a, "correct": g}, [], "'correct' or 'solution'"),
        (lambda i, p, g, a: {"answer": g, "response": said(a), "generation": said(0)}, [], "which differ"),
        (lambda i, p, g, a: {"answer": g, "output": worked(g), "pred": a}, [], "'output' or 'pred'"),
        (
            lambda i, p, g, a: {"answer": g, "response": worked(g), "qwen": said(a)},
            [],
            "'qwen' or 'response'",
        ),
        (
            lambda i, p, g, a: {"answer": g, "messages": chat(p, worked(g)), "model_solution": said(a)},
            [],
            "--response-column",
        ),
        (lambda i, p, g, a: {"id": i, "output": worked(g), "predict": said(a)}, GOLDS, "--response-column"),
        (
            lambda i, p, g, a: {"id": 2 - i, "problem_id": i, "response": said(a)},
            GOLDS,
            "'problem_id'.*--id-column",
        ),
        (lambda i, p, g, a: {"id": i + 1, "response": said(a)}, GOLDS, "from 1 to 3.*from 0 to 2"),
        (lambda i, p, g, a: {"qid": i, "response": said(a)}, GOLDS, "from 0 to 2.*from 1 to 3"),
        (lambda i, p, g, a: {"answer": g, "response": printed_reply(a, g)}, [], "Python object"),
        (
            lambda i, p, g, a: {"question": p, "response": said(a), "label": g},
            [],
            "question, response, label",
        ),
    ],
)
def test_a_doubt_is_refused(row, flags, message, golds):
    with pytest.raises(InputError, match=message):
        grade(rows_of(row), *flags)
    assert not Path("out.jsonl").exists()


@pytest.mark.parametrize("other", ["output", "model_output", "prediction", "baseline"])
def test_how_often_a_column_is_right_does_not_choose_it(other):
    rows = [{"answer": 1, "response": said(min(n, 1)), other: worked(n % 2)} for n in range(20)]
    with pytest.raises(AmbiguousColumns, match=f"{other}.*--response-column"):
        grade(rows)
    assert grade(rows, "--response-column", "response")[1].count("right") == 19


def test_another_graders_extract_is_no_second_response():
    extracts = {r"\dfrac{1}{2}": "0.5", "1,000": "1000.0", "[0, 1)": "[0,1", "7": "[invalid]", "8": None}
    rows = [{"answer": gold, "response": said(gold), "prediction": cell} for gold, cell in extracts.items()]
    assert grade(rows)[1] == ["right"] * 5
    with pytest.raises(AmbiguousColumns, match="'response' or 'prediction'"):
        grade([rows[0] | {"prediction": "3"}])


@pytest.mark.parametrize("encoding", ["utf-32", "utf-32-le", "utf-32-be"])
def test_utf_32_is_not_taken_for_utf_16(encoding):
    mark = "" if encoding == "utf-32" else "\ufeff"
    Path("in.csv").write_text(f"{mark}gold,response\n\\pi,{boxed('π')}\n", encoding)
    assert grade("in.csv", "--encoding", encoding)[1] == ["right"]


def test_a_join_by_id_alone_says_so(golds):
    printed, _ = grade([{"id": 1, "response": said(7)}], *GOLDS)
    assert (
        "problem in --golds: 'Compute" in printed and "1 by id alone" in printed and "from 1 to 1" in printed
    )


def test_a_benchmarks_own_ids_join(sources_folder):
    source = json_lines(sources_folder / "math500/test.jsonl")[3]
    row = {"idx": 0, "unique_id": source["unique_id"], "response": boxed(source["answer"])}
    assert grade([row], "--golds", "math500_boxed")[1] == ["right"]


@pytest.mark.parametrize("cell", [said, lambda answer: [said(answer)]])
def test_one_object_of_responses_by_id(cell):
    Path("g.json").write_text(json.dumps({f"q{i}": gold for i, _, gold, _ in CASES}))
    Path("in.json").write_text(json.dumps({f"q{i}": cell(answer) for i, _, _, answer in CASES}))
    assert grade("in.json", "--golds", "g.json")[1] == STATUSES


@pytest.mark.parametrize("names", [("response", "response_2"), ("Output 9", "Output 10")])
def test_numbered_columns_are_samples(names):
    rows = [{"answer": 1, names[1]: said(2), names[0]: said(1)}]
    printed, statuses = grade(rows)
    assert statuses == ["right", "wrong"] and "as samples" in printed
    assert grade(rows, "--response-column", names[1])[1] == ["wrong"]


SHOT = f"Q: 1 + 1? A: {boxed(2)}\nQ: 4 / 2? A:"


@pytest.mark.parametrize(
    ("prompt", "output", "status"),
    [
        (SHOT, f"{SHOT} No idea", "no_answer"),
        (SHOT, f"<s> {SHOT} No idea", "no_answer"),
        (SHOT, f"system\nBe brief.\nuser\n{SHOT}\nassistant\nNo idea", "no_answer"),
        (SHOT, f"{SHOT} {boxed(2)}", "right"),
        (SHOT + r" \boxed{", SHOT + r" \boxed{2}", "right"),
        ("Halve 4.<think>", f"Halve 4.<think>Maybe {boxed(2)}", "no_answer"),
        ("1", "12", "wrong"),
    ],
)
def test_an_echoed_prompt_is_not_the_response(prompt, output, status):
    printed, statuses = grade([{"prompt": prompt, "answer": 2, "output": output}])
    assert statuses == [status] and ("from the prompt's end" in printed) == (prompt != "1")


def test_what_a_spreadsheet_does_to_a_table():
    book = openpyxl.Workbook()
    for row in [
        ("gold", "response", "correct"),
        (1 / 3, boxed("1/3"), "FALSCH"),
        (7, "7", "WAHR"),
        (None, "7"),
    ]:
        book.active.append(row)
    book.active.merge_cells("A3:A5")
    book.save("in.xlsx")
    printed, statuses = grade("in.xlsx")
    assert statuses == ["right", "right", "right"] and "theirs accept 1" in printed
    assert "may be rounded" not in printed
    Path("in.csv").write_text("gold,response\n1.23457E+11,123456789012\n")
    printed, statuses = grade("in.csv")
    assert "may be rounded" in printed and statuses == ["bad_gold"]
    assert grade("in.csv", "--tolerance", 0.001)[1] == ["right"]


def test_no_response_counts_twice():
    Path("in").mkdir()
    source = write_json_lines(Path("in/a.jsonl"), [ROW, ROW])
    hardmath("grade", source, "--output", "in/verdicts.parquet")
    assert grade(*Path("in").iterdir())[1] == ["right"] * 2
    Path("in/config.json").write_text(json.dumps({"model": "m", "prompt": "cot"}))
    printed, statuses = grade("in")
    assert statuses == ["right"] * 2 and printed.count("Passed over") == 2
    Path("in/a.jsonl.gz").write_bytes(gzip.compress(source.read_bytes()))
    with pytest.raises(InputError, match="a.jsonl and in/a.jsonl.gz may be one file in two formats"):
        grade("in")

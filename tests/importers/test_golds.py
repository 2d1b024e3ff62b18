"""Golds as spreadsheets and data sets store them, alike in `grade`, in own problems and in the filter."""

import csv
import datetime
import json
import re
from pathlib import Path

import pandas as pd
import pytest
from helpers import boxed, hardmath, json_lines, write_json_lines

from hardmath_lm_eval import generate
from hardmath_lm_eval.benchmarks.benchmark import item_of
from hardmath_lm_eval.benchmarks.gold_doubts import damage_in, in_english
from hardmath_lm_eval.benchmarks.own import Origin, own_rows, read_problems
from hardmath_lm_eval.families.deep import DEEP_FAMILIES
from hardmath_lm_eval.harness.filters import Equivalent
from hardmath_lm_eval.util.errors import InputError

SOUND = {"problem": "Add.", "answer": "1", "response": boxed(1)}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def row(gold, answer="1", problem="Work it out."):
    return {"problem": problem, "answer": gold, "response": boxed(answer)}


def save(rows, name="in.csv", delimiter=","):
    with open(name, "w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter).writerows([rows[0], *(row.values() for row in rows)])
    return name


def graded(name, *flags):
    hardmath("grade", name, "--output", "out.jsonl", *flags)
    return [verdict["status"] for verdict in json_lines("out.jsonl")]


def statuses(rows, name, decimal_comma=None, gold_lists=None):
    """What all three ways in agree on. Own problems are graded as a run gets them back from lm-eval."""
    flags = ["--decimal-comma"] if decimal_comma else []
    regraded = graded(name, *flags, *(["--gold-lists", gold_lists] if gold_lists else []))
    Path("out.jsonl").rename("first.jsonl")
    assert graded("first.jsonl") == regraded
    problems = read_problems(Origin(name, decimal_comma=decimal_comma, gold_lists=gold_lists))
    items = {item.id: item for item in map(item_of, own_rows(problems.items))}
    assert regraded == [
        items[str(number)].grade(row["response"]).status if str(number) in items else "bad_gold"
        for number, row in enumerate(rows, 1)
    ]
    filtered = Equivalent(decimal_comma=decimal_comma, gold_lists=gold_lists).apply(
        [[row["response"]] for row in rows], rows
    )
    assert regraded == [json.loads(verdicts)[0]["status"] for (verdicts,) in filtered]
    return regraded


DAMAGED = [
    *"02. Jan|04. Mrz|2-ene|02-janv|2-févr.|02.sty|02/jan|2.tammi|02.янв|2-Ιαν|1月2日|01월 02일".split("|"),
    *"Jan 50|2 Jan|ene-50|02.I|01.02.2024|1/2/24|2024/1/2|2024. 01. 02.|01/02".split("|"),
    *"2024-01-02 00:00:00|1/2/2024 12:00:00 AM".split("|"),
    *"03:04|03:04 Uhr|3:04 a. m.|3:04 AM|3:04|3:04:00 AM|3:04:00 a. m.|上午 3:04:00|25:30:00".split("|"),
    *"NaN|nan|#NV|#WERT!|#ЗНАЧ!|#¡VALOR!|Err:502|####".split("|"),
    *"3-|(3)|(1,500.00)|$(3.50)|(12%)|(12,50 €)|(12,5%)|(1.234,50 €)|(1,000)|1,00,000|1.23457E+11".split("|"),
]


@pytest.mark.parametrize("decimal_comma", [None, True])
def test_a_damaged_gold_is_faulty(decimal_comma):
    rows = [SOUND, *map(row, DAMAGED)]
    assert dict(zip(DAMAGED, statuses(rows, save(rows), decimal_comma)[1:], strict=True)) == dict.fromkeys(
        DAMAGED, "bad_gold"
    )


def test_an_honest_gold_stands():
    same = (
        "3:4|10:15|1:2:3|3-4-5|1-abc|2-x|1/2|(1,2)|(3, 400)|1,2|1.500|4:30 PM|5 cm|4 marbles|May|-3|6.02E+23"
    )
    rows = [row(gold, gold) for gold in same.split("|")] + [
        row("3:4", "3/4"),
        row("05:00", "05:00", "At what time does it end?"),
        row("May 12", "May 12", "On which day does it end?"),
        row("(3)", "3", "Which holds: (1) a, (2) b or (3) c?"),
        row("10,20,100", "100, 20, 10", "Find all values."),
        row("0,5", "5, 0", "Find all roots."),
        row("12,24,144", "144, 24, 12"),
        row("(100,101)", "(100, 101)"),
        row("(2,251,252)", "(2, 251, 252)"),
        row("NaN", "NaN", "Answer NaN if it is undefined."),
        row("$(3)$", "3"),
        row("$3:04$", "3:04"),
        row("1'500", 1500),
        row("1.500.000", 1500000),
        row("WAHR", "True"),
    ]
    assert statuses(rows, save(rows)) == ["right"] * len(rows)


def test_no_gold_of_a_real_set_is_damaged_even_without_its_problem(sources_folder):
    golds = set()
    for name in (
        "math500",
        "olympiadbench",
        "amc23",
        "hmmt_feb25",
        "hmmt_nov25",
        "aime26",
        "minerva",
        "math",
    ):
        for source in (line for file in (sources_folder / name).glob("*.jsonl") for line in json_lines(file)):
            golds |= {str(source.get("answer")), *source.get("final_answer", ())}
            golds |= set(re.findall(r"boxed\{([^{}]*)\}", str(source.get("solution"))))
    assert len(golds) > 1500
    assert [gold for gold in golds if damage_in(in_english(gold.strip("$")), "", True)] == []


GERMAN = {
    "1.500": "1500",
    "12,5%": "0.125",
    "12,5 %": "12.5",
    "1,5E-05": "0.000015",
    "-1.234,5": "-1234.5",
    "1\xa0234,5": "1234.5",
    "12,50 €": "12.5",
    "x = 0,5": "1/2",
    "(0,5; 1,5)": "(1/2, 3/2)",
    "(0,5, 1,5)": "(1/2, 3/2)",
    r"\frac{1,5}{2}": "3/4",
    r"1,5\cdot 10^{3}": "1500",
    "0,5x+2,5": "(x+5)/2",
    "1{,}500": "3/2",
}


def test_numbers_with_a_decimal_comma():
    either_way = {
        "0.25": "1/4",
        "0{,}5": "1/2",
        "[0,1]": "[0, 1]",
        r"\{1,2\}": r"\{2, 1\}",
        "1,2,3": "3, 2, 1",
    }
    rows = [row(gold, answer) for gold, answer in (GERMAN | either_way).items()]
    rows += [row("(1,2)", "(1, 2)", "Find the pair."), row("(3,5)", "-3.5")]
    *sound, bracketed = statuses(rows, save(rows, delimiter=";"), decimal_comma=True)
    assert sound == ["right"] * len(sound) and bracketed == "bad_gold"


@pytest.mark.parametrize("gold", GERMAN)
def test_a_semicolon_file_must_say_how_it_writes_numbers(gold):
    with pytest.raises(InputError, match="line 2.*--decimal-comma"):
        graded(save([row(gold)], delimiter=";"))


@pytest.mark.parametrize("gold", ["0,5", "12,5%", "1,5E-05", "1.234,56", "0,125"])
@pytest.mark.parametrize("delimiter", ",\t")
def test_one_decimal_comma_casts_doubt_on_any_table(gold, delimiter):
    with pytest.raises(InputError, match="line 3.*--decimal-comma"):
        graded(save([row("1.500"), row(gold)], delimiter=delimiter))


def test_json_has_no_accountants_and_names_a_decimal_comma():
    rows = [row("(3)", "(3)"), row("0{,}5", "1/2"), row("12,5%")]
    assert graded(write_json_lines(Path("in.jsonl"), rows)) == ["right", "right", "bad_gold"]


def test_a_workbooks_own_kinds_of_cells():
    golds = ["NaN", datetime.time(3, 4), datetime.datetime(2026, 1, 2), "(3)"]
    rows = [row(1.5, "3/2"), *map(row, golds)]
    pd.DataFrame(rows).to_excel("in.xlsx", index=False)
    assert statuses(rows, "in.xlsx", decimal_comma=True) == ["right", *["bad_gold"] * 4]


LISTED = [row(["$\\frac{1}{2}$", "3"], answer) for answer in ("0.5, 3", "3, 0.5", "3", "0.5")]


@pytest.mark.parametrize("name", ["in.jsonl", "in.csv"])
def test_a_list_of_golds_is_never_guessed(name):
    save(LISTED) if name == "in.csv" else write_json_lines(Path(name), LISTED)
    for read in (graded, lambda name: read_problems(Origin(name))):
        with pytest.raises(InputError, match="--gold-lists alternatives.*--gold-lists parts"):
            read(name)
    with pytest.raises(InputError, match="`gold_lists:`"):
        Equivalent().apply([["1"]], LISTED[:1])
    assert statuses(LISTED, name, gold_lists="parts") == ["right", "wrong", "wrong", "wrong"]
    assert statuses(LISTED, name, gold_lists="alternatives") == ["wrong", "wrong", "right", "right"]


def test_inspects_targets_are_alternatives():
    sample = {"epoch": 1, "input": "?", "target": ["1", "2"], "output": {"choices": [{"text": boxed(2)}]}}
    assert graded(write_json_lines(Path("in.jsonl"), [sample])) == ["right"]


@pytest.mark.parametrize("gold", [r"['\frac{1}{2}', '3']", r"['\\frac{1}{2}' '3']", "[0.5, 3]"])
def test_lists_as_people_and_numpy_write_them(gold):
    assert graded(save([row(gold, "0.5, 3")]), "--gold-lists", "parts") == ["right"]


def test_one_item_and_an_interval_need_no_flag():
    rows = [row(["2"], 2), row(r'["\frac{1}{2}"]', 0.5), row("[1, 2]", "[1, 2]"), row(0, 0)]
    assert statuses(rows, save(rows)) == ["right"] * 4


@pytest.mark.parametrize("family", DEEP_FAMILIES)
def test_a_deep_row_is_known_by_its_text(family):
    deep = next(generate(family, 1))
    rows = [row(deep["answer"], f"{factor} ({deep['answer']})", deep["question"]) for factor in (1.001, 1.02)]
    assert statuses(rows, save(rows)) == ["right", "wrong"]
    assert {verdict["family"] for verdict in json_lines("out.jsonl")} == {family}
    save([{"id": "a", "answer": deep["answer"]}], "golds.csv")
    save([{"id": "a", "prompt": f"Solve: {deep['question']} Box it.", "response": rows[0]["response"]}])
    assert graded("in.csv", "--golds", "golds.csv") == ["right"]

"""Bytes to rows: each container gives the clean file's rows, or a message with the cause."""

import bz2
import gzip
import io
import json
import random
import tracemalloc
import zipfile
from datetime import date, time
from decimal import Decimal
from pathlib import Path

import datasets
import openpyxl
import pyarrow
import pytest

from hardmath_lm_eval.util.errors import InputError
from hardmath_lm_eval.util.tables import json_values, limits
from hardmath_lm_eval.util.tables.reading import read_rows
from hardmath_lm_eval.util.tables.shards import shards_of

ROWS = [{"problem": 'Halve "π", then\nstop.', "answer": r"\frac{\pi}{2}"}, {"problem": "NaN", "answer": "1"}]
COLUMNS = {name: [row[name] for row in ROWS] for name in ROWS[0]}
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
CSV = 'problem,answer\n"Halve ""π"", then\nstop.",\\frac{\\pi}{2}\nNaN,1\n'


def fit(cells):
    return len({"problem", "answer"} & set(cells))


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(name, content, **given):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return [record.fields for record in read_rows(Path(name), fit, **given)]


SAVED = {
    "lines.jsonl": LINES,
    "blank.jsonl": "\n" * 5000 + LINES.replace("\n", "\r\n\r\n") + "\x1a",
    "joined.jsonl": b"".join(line.encode("utf-8-sig") for line in LINES.splitlines(keepends=True)),
    "commas.jsonl": LINES.replace("\n", ",\n"),
    "jq.jsonl": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "list.json": json.dumps(ROWS),
    "indented.json": json.dumps(ROWS, indent=2).encode("utf-8-sig"),
    "powershell.json": json.dumps(ROWS, ensure_ascii=False).encode("utf-16"),
    "log.json": json.dumps({"loss": float("nan"), "tags": ["a"], "a.b": ROWS, "more": [{"x": 1}]}),
    "columns.json": json.dumps(COLUMNS),
    "split.json": json.dumps({"columns": list(COLUMNS), "data": [list(row.values()) for row in ROWS]}),
    "stdin": gzip.compress(json.dumps(ROWS).encode()),
    "lines.jsonl.zst": pyarrow.compress(LINES.encode(), "zstd", asbytes=True),
    "big-endian.csv.gz": gzip.compress(f"\ufeff{CSV}".encode("utf-16-be")),
    "titled.csv": f"Week 3; draft\n\n{CSV},\n",
    "joined.csv": CSV.replace("NaN", "\ufeffproblem,answer\nNaN"),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_gives_the_clean_rows(name):
    assert read(name, SAVED[name]) == ROWS


@pytest.mark.parametrize(
    ("text", "codec", "name"),
    [
        ("π", "gbk", "GBK"),
        ("π", "gbk", "gb2312"),
        ("π", "mac_roman", "mac_roman"),
        ("π", "mac_roman", "macintosh"),
        ("π①", "cp932", "shift_jis"),
        ("3 × 4 €", "cp1252", "cp1252"),
        ("3 × 4 €", "cp1252", "latin-1"),
        ("é", "cp850", "cp850"),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_another_encoding_must_be_named(text, codec, name, newline):
    content = newline.join(["problem,answer", *["Add.,1"] * 2000, f"Halve.,{text}"]).encode(codec)
    with pytest.raises(InputError, match=r"in\.csv: line 2002 is not UTF-8.*--encoding"):
        read("in.csv", content)
    assert read("in.csv", content, encoding=name)[-1]["answer"] == text


def test_a_mark_overrides_the_name_and_utf16_without_one_needs_it():
    assert read("in.csv", CSV.encode("utf-8-sig"), encoding="gbk") == ROWS
    assert read("in.csv", CSV.encode("utf-16-be"), encoding="utf-16-be") == ROWS
    with pytest.raises(InputError, match="line 1 is not UTF-8.*--encoding"):
        read("in.csv", "problem,answer\nAdd.,1\n".encode("utf-16-le"))


@pytest.mark.parametrize("name", ["ansii", "hex", "rot13", "x-user-defined", "replacement"])
def test_a_bad_encoding_is_named(name):
    with pytest.raises(InputError, match=f"'{name}' is not a known encoding.*--encoding"):
        read("in.csv", CSV, encoding=name)


REFUSED = {
    "cut.jsonl": (LINES[:-4], "line 2 is cut off"),
    "first.jsonl": (LINES[:20], "line 1 is cut off"),
    "cut.json": (json.dumps(ROWS, indent=1)[:-2], "line 9 is cut off"),
    "bad.json": (json.dumps(ROWS, indent=1).replace('"1"', "'1'"), "line 8 is not valid JSON"),
    "two.json": (json.dumps(ROWS) + "\n" + json.dumps(ROWS), "line 2 follows the end"),
    "texts.json": ('["Add."]', "line 1 is not an object"),
    "digits.json": ('[{"answer": ' + "9" * 5000 + "}]", "line 1 has too long a number"),
    "power.json": ('[{"answer": 1e' + "9" * 30 + "}]", "line 1 has too long a number"),
    "deep.json": ('[{"a": ' + "[" * 5000, "100 levels"),
    "long.json": ('[{"a": "' + "x, " * 200_000 + '"}]', "over the limit"),
    "splits.json": (json.dumps({"train": ROWS, "test": ROWS}), "train, test.*--split"),
    "in.jsonl.bz2": (bz2.compress(LINES.encode()), "archive"),
    "cut.eval": (b"PK\x03\x04 and no more", "cut off or damaged"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_the_cause(name, monkeypatch):
    monkeypatch.setattr(limits, "ROW", 200_000)
    with pytest.raises(InputError, match=REFUSED[name][1]):
        read(name, REFUSED[name][0])


def test_the_limit_is_on_a_row_and_not_on_the_file(monkeypatch):
    monkeypatch.setattr(limits, "ROW", 200_000)
    assert len(read("in.json", json.dumps({f"q{number}": "x" * 10_000 for number in range(50)}))) == 50


def test_a_document_reads_as_pythons_json_does_wherever_a_block_ends(monkeypatch):
    dice = random.Random(0)
    words = ['"', "\\", ",", "NaN", "-Infinity", "😀", r"\ud83d", "\n", " ", "1e" + "9" * 20]
    numbers = [float("nan"), float("inf"), -float("inf"), 10**150, 1.5e-300, None, True]
    rows = [
        {"".join(dice.choices(words, k=2)): ["".join(dice.choices(words, k=5)), *dice.sample(numbers, 2)]}
        for _ in range(100)
    ]
    for size in (1, 7, 1000):
        monkeypatch.setattr(json_values, "_BLOCK", size)
        text = json.dumps(rows, separators=(",", ":"))
        assert repr(read("in.json", text)) == repr(json.loads(text, parse_float=Decimal))


@pytest.mark.parametrize(("indent", "places"), [(None, ["line 1", "entry 2"]), (1, ["line 2", "line 6"])])
def test_each_row_of_a_list_has_its_own_place(indent, places):
    Path("in.json").write_text(json.dumps(ROWS, indent=indent))
    assert [record.place for record in read_rows(Path("in.json"), fit)] == places


def test_half_a_surrogate_pair_costs_no_other_character():
    assert read("in.json", r'[{"answer": "\ud83d12\udc00"}]') == [{"answer": "\ufffd12\ufffd"}]


@pytest.mark.parametrize("name", ["list.json", "log.json"])
def test_a_document_that_is_cut_anywhere_is_refused(name):
    for end in range(1, len(SAVED[name])):
        with pytest.raises(InputError, match="cut off|not valid JSON"):
            read(name, SAVED[name][:end])


def test_memory_is_flat_in_the_rows_of_a_list():
    def peak(count):
        Path("in.json").write_text(json.dumps([{"problem": "x" * 2000, "loss": float("nan")}] * count))
        tracemalloc.start()
        assert sum(1 for _ in read_rows(Path("in.json"), fit)) == count
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(3000) < 1.5 * peak(300)


def test_a_workbooks_cells_stay_typed():
    book, content = openpyxl.Workbook(), io.BytesIO()
    for cell in ["answer", date(2026, 1, 2), time(3, 4), 0.125, 12.0, "NaN", "#DIV/0!"]:
        book.active.append(["problem", cell])
    book.active["B4"].number_format = "0.0%"
    book.save(content)
    answers = [row["answer"] for row in read("in.xlsx", content.getvalue())]
    assert repr(answers) == repr([date(2026, 1, 2), time(3, 4), Decimal("0.125"), 12, "NaN", ""])


def test_a_retried_sample_of_an_inspect_log_counts_once():
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive, pytest.warns(match="Duplicate"):
        archive.writestr("header.json", "{}")
        for row in ROWS:
            archive.writestr("samples/1.json", json.dumps(row))
    assert read("in.eval", content.getvalue()) == ROWS[1:]


def test_a_saved_dataset_is_its_shards_and_not_its_caches():
    datasets.DatasetDict(test=datasets.Dataset.from_list(ROWS)).save_to_disk("set", num_shards={"test": 2})
    Path("set/test/cache-1.arrow").write_bytes((shards := shards_of(Path("set")))[0].read_bytes())
    assert shards_of(Path("set")) == shards_of(Path("set/test")) == shards
    assert [record.fields for shard in shards for record in read_rows(shard, fit)] == ROWS
    shards[1].unlink()
    with pytest.raises(InputError, match="not a whole saved dataset"):
        shards_of(Path("set"))

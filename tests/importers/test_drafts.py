"""A response that was cut off keeps its answer only where something shows that no trace was open."""

import pytest
from helpers import boxed, hardmath, json_lines, write_json_lines

from hardmath_lm_eval import open_run

CUT = {"problem": "Add 1 and 1.", "gold": "2", "response": boxed(2) + " Wait", "finish_reason": "length"}
RENDERED = "<|im_start|>user\nAdd 1 and 1.<|im_end|>\n<|im_start|>assistant\n"


@pytest.mark.parametrize(
    ("row", "flags", "status"),
    [
        ({}, [], "undecided"),
        ({"response": boxed(3)}, [], "undecided"),
        ({"finish_reason": "stop"}, [], "right"),
        ({"response": f"Hm.</think>{boxed(2)} And"}, [], "right"),
        ({}, ["--no-trace-opened"], "right"),
        ({}, ["--trace-opened"], "no_answer"),
        ({"problem": RENDERED}, [], "right"),
        ({"problem": RENDERED + "<think>\n"}, [], "no_answer"),
    ],
)
def test_a_cut_off_response(tmp_path, row, flags, status):
    source, first, second = (tmp_path / f"{name}.jsonl" for name in ("in", "first", "second"))
    hardmath("grade", write_json_lines(source, [CUT | row]), "--output", first, *flags)
    hardmath("grade", first, "--output", second)
    assert [json_lines(path)[0]["status"] for path in (first, second)] == [status] * 2
    assert open_run(first).measures["responses"]["undecided"].value == (status == "undecided")

import json

import numpy as np
import pytest
from helpers import hardmath

from hardmath_lm_eval.formulas.attention import tally
from hardmath_lm_eval.formulas.structure import related, symbols
from hardmath_lm_eval.util.errors import InputError


def test_brackets_operands_and_variables_are_related():
    texts = [symbol.text for symbol in symbols(r"\frac{a}{12} = \left(a + b\right)^2 \, c")]
    assert texts == r"\frac { a } { 12 } = \left( a + b \right) ^ 2 c".split()
    relatives = related(texts)
    assert relatives[0] == {1, 2, 3, 4, 5, 6}
    assert relatives[2] == {0, 9}
    assert relatives[10] == {9, 11} | {7, 13}  # its operands, and the operators of its group
    assert relatives[8] == {7, 12, 13}
    assert relatives[15] == set()
    assert related(list("(-a)"))[1] == {2}


def test_attention_is_merged_into_symbols():
    # [CLS], a, +, and \beta in two tokens. Only + is related to the others.
    offsets = [(0, 0), (0, 1), (1, 2), (2, 3), (3, 7)]
    structural = [
        [1, 0, 0, 0, 0],
        [0.5, 0.3, 0.2, 0, 0],
        [0, 1, 0, 0, 0],
        [0, 0, 1, 0, 0],
        [0, 0.6, 0.4, 0, 0],
    ]
    astray = [[1, 0, 0, 0, 0], [0, 0, 0.4, 0.3, 0.3], [0, 1, 0, 0, 0], [0, 1, 0, 0, 0], [0, 1, 0, 0, 0]]
    hits, lucky, scored = tally(np.array([[structural, astray]]), offsets, symbols(r"a+\beta"))
    assert (hits.tolist(), lucky, scored) == ([[3, 1]], 2, 3)


def test_the_heat_map_and_its_scores(encoder, tmp_path):
    flags = "formulas", "attention", "--model", encoder, "--output", tmp_path / "map.png", "--formula"
    hardmath(*flags, "(a + b)^2", "--formula", "x + " * 40 + "1")
    saved = json.loads((tmp_path / "map.json").read_text())
    assert np.shape(saved["scores"]) == (2, 3) and (saved["cut"], saved["symbols"]) == (1, 7 + 62)
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")
    for formula, message in (("x", "No two symbols"), (" ", "empty")):
        with pytest.raises(InputError, match=message):
            hardmath(*flags, formula)

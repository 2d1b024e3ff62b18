"""SymPy's equivalence, Math-Verify's time-outs, and the worker process that both use."""

import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from hardmath_lm_eval.answers.peer import MathVerify, SympyEqual, verdict_here
from hardmath_lm_eval.answers.worker import Worker
from hardmath_lm_eval.util.errors import InputError


def matrix(entries):
    return rf"\begin{{pmatrix}}{entries}\end{{pmatrix}}"


# A gold, answers that equal it, and answers that do not.
CASES = [
    (
        r"\frac12",
        ["0.5", "$1/2$", r"\cos60^\circ", "x=0.5", "f(3)=1/2", "x=1-1/2=0.5"],
        ["0.50001", "2x=0.5"],
    ),
    (r"2\sqrt2", [r"\sqrt8", r"\sqrt[1+1]{8}"], ["2.828427124746190", r"x>2\sqrt2"]),
    ("(x+1)^2", ["x^2+2x+1", r"x^2+2x+\sin^2x+\cos^2x"], ["x^2+1", "(y+1)^2"]),
    ("x=3", ["3", "3=x", r"x=\sqrt9"], ["y=3", "x=4"]),
    ("y=2x+1", ["2x+1", "2x-y=-1", "y=1+2x"], ["x=2y+1", "y=2x"]),
    ("x<2", ["2>x", "x-2<0"], [r"x\le2", "x>2"]),
    ("(1,2)", [r"(1,\sqrt4)", "(x,y)=(1,2)"], ["(2,1)", "(1,2,3)", "1,2"]),
    (r"\pm2", ["2,-2", r"x=\pm\sqrt4", r"x=-2\text{ or }x=2"], ["2", "2,-2,0", "x=2,y=-2"]),
    (r"[1,\infty)", [r"[2/2,\infty)", r"x\in[1,\infty)"], [r"(1,\infty)", r"[2,\infty)"]),
    (r"(0,1)\cup[2,3]", [r"[2,\sqrt9]\cup(0,1)"], [r"(0,1)\cup[2,3)"]),
    (matrix(r"2\\4"), [matrix(r"\sqrt4\\4"), "2" + matrix(r"1\\2")], [matrix("2&4"), matrix(r"4\\2"), "2"]),
    ("2^{20000},1", ["1,4^{10000}"], ["1,2^{20001}"]),
    (r"\text{east}", ["East"], [r"\text{west}"]),
    (r"\infty", [r"+\infty"], [r"-\infty", "1/0"]),
    ("1/0", [], ["2/0"]),
]


@pytest.fixture(scope="module")
def sympy_equal():
    worker = SympyEqual(seconds=120)
    yield worker
    worker.stop()


def test_verdicts_from_several_threads(sympy_equal):
    expected = {(answer, gold): answer in same for gold, same, other in CASES for answer in same + other}
    with ThreadPoolExecutor(4) as pool:
        verdicts = dict(zip(expected, pool.map(lambda pair: sympy_equal(*pair), expected), strict=True))
    reasons = {True: "SymPy simplifies the difference to 0", False: "SymPy does not find them equal"}
    assert verdicts == {pair: (equal, reasons[equal]) for pair, equal in expected.items()}


@pytest.mark.parametrize(
    "text", ["", r"\foo", "1" * 9000, "\ud800"], ids=["empty", "unknown", "long", "broken"]
)
def test_an_unreadable_text_is_named(sympy_equal, text):
    for role, pair in (("answer", (text, "1")), ("gold", ("1", text))):
        equal, reason = sympy_equal(*pair)
        assert not equal and reason.startswith(f"the {role} cannot be read: ")


def test_no_python_is_run(sympy_equal, tmp_path):
    marker = tmp_path / "marker"
    assert not sympy_equal(f"open('{marker}','w')", "7")[0] and not marker.exists()


def test_a_hang_is_stopped_and_the_next_verdict_is_its_own(sympy_equal, monkeypatch):
    assert sympy_equal("1", "1")[0]
    hung = sympy_equal.process
    with monkeypatch.context() as patch:
        patch.setattr(sympy_equal, "seconds", 0.5)
        assert sympy_equal("9^{9^{9^9}}", "7") == (False, "SymPy gave no verdict: timed out after 0.5 s")
    assert hung.poll() is not None
    assert sympy_equal("7.0", "7")[0]


def test_a_dead_process_is_not_taken_for_a_verdict(sympy_equal):
    assert sympy_equal("1", "1")[0]
    sympy_equal.process.kill()
    sympy_equal.process.wait()
    assert sympy_equal("1", "1") == (False, "SymPy gave no verdict: its process died")


def test_a_missing_library_is_an_error():
    with pytest.raises(InputError, match="import no_such_library"):
        Worker("no_such_library:equal", "no_such_library", 1).ask("1", "1")


def test_our_time_out_is_no_verdict_of_math_verify():
    peer = MathVerify(seconds=0.5)
    assert peer(r"\boxed{1E999999999}", "7") is None and peer.process is None


@pytest.mark.parametrize("step", ["parser.extract_target_from_pred", "grader.sympy_expr_eq"])
def test_its_own_alarm_is_no_verdict_but_its_error_is_a_no(monkeypatch, step):
    assert (verdict_here(r"\boxed{1-0.5}", r"\frac12"), verdict_here(r"\boxed{3}", r"\frac12")) == (
        True,
        False,
    )
    monkeypatch.setattr(f"math_verify.{step}", lambda *_, **__: signal.raise_signal(signal.SIGALRM))
    assert verdict_here(r"\boxed{1-0.5}", r"\frac12") is None
    monkeypatch.setattr(f"math_verify.{step}", lambda *_, **__: 1 / 0)
    assert verdict_here(r"\boxed{1-0.5}", r"\frac12") is False

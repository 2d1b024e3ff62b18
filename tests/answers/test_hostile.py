"""Responses made to hang, crash or take over a grader. Work is bounded by counts, so nothing is timed."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest
import sympy

from hardmath_lm_eval import grade, to_sympy
from hardmath_lm_eval.answers import LimitExceeded, Unreadable
from hardmath_lm_eval.answers.latex.sympy_objects import Held
from hardmath_lm_eval.answers.peer import MathVerify


def box(answer):
    return rf"So the result is $\boxed{{{answer}}}$."


def matrix(size):
    return r"\begin{pmatrix}" + r"\\".join(["&".join("1" * size)] * size) + r"\end{pmatrix}"


TOWER = "9^{9^{9^{9}}}"
PYTHON = [
    ("7", box("open('marker','w')")),
    ("7", box(r"\text{open('marker','w')}")),
    ("(1,2)", box("(__import__('pathlib').Path('marker').touch(),2)")),
]
RIGHT = [
    (r"\frac{1}{2}", box("0.5")),
    ("3^{3^{3^{3}}}", box("3^{3^{3^3}}")),
    ("7", box("(" * 25 + "3+4" + ")" * 25)),
    ("7", "Wait, $x = 3 + 5$, let me redo this. " * 27_000 + box(7)),
    ("7", "**Final Answer** $\\boxed{7}$\n\n" * 33_000),
    ("7", "The answer is" + " " * 10**6 + r"\boxed{7}"),
]
WRONG = [
    *PYTHON,
    ("7", box(TOWER)),
    ("7", box("2^{" * 6 + "2" + "}" * 6)),
    ("7", box("9**9**9**9")),
    (r"\sqrt{2}", box(r"\sin\left(e^{e^{e^{e^{5}}}}\right)")),
    (r"\frac{1}{3}", box("10^{10^{10}}+1")),
    ("7", box("1E999999999")),
    ("7", box("1000000000!")),
    ("7", box("((20!)!)!")),
    ("7", box(r"\binom{10^{9}}{5\cdot 10^{8}}")),
    ("x^2+1", box("(x+y+z+1)^{400}")),
    ("7", box(r"\sum_{k=1}^{10^{9}} \frac{1}{k^{k}+1}")),
    (r"\frac{\pi}{4}", box(r"\int_0^1 \frac{\ln(1+x^5)\sin(x^3)}{1+x^7} dx")),
    ("7", box("142857" * 17_000)),
    (r"\frac{1}{3}", "The value is 0." + "3" * 200_000),
    ("7", box("{" * 10_000 + "8" + "}" * 10_000)),
    ("7", box("(" * 10_000 + "8" + ")" * 10_000)),
    ("7", box(r"1+\frac{1}{" * 200 + "2" + "}" * 200)),
    ("2", box(r"\sqrt{2+" * 60 + "1" + "}" * 60)),
    ("7", box("+".join("1" * 20_000))),
    ("1,2,3", box(",".join(map(str, range(5000))))),
    ("7", box("1" + "".join(rf" \pm \sqrt{{{k}}}" for k in range(2, 32)))),
    (r"\begin{pmatrix} 1 \\ 2 \end{pmatrix}", box(matrix(60))),
    ("7", "Wait, $x = 3 + 4$, let me redo this. " * 27_000),
    ("7", "the final answer is " * 50_000),
    ("7", r"\boxed{" * 50_000),
    ("7", r"\[ \( " * 100_000),
    ("7", r"So \boxed{\frac{7}{" + "{" * 3000),
    ("7", box("8\0\ud800\u202e")),
    ("7", box(r"\frac{1}{0} + 0^{-1} + \log 0")),
    ("7", box("f(3^{30000})")),
    ("7", box(r"\pm\ceil 3i\ceil 34\tan\tanh 4c222222222sum_{k=1}^{9922}222222222")),
    ("7", box(rf"0 < y < x \mp {TOWER} \csc^{{-1}} \sin 0")),
    ("7", box("፩²")),
    ("7", box(r"\operatorname{lcm}(3^{30000},5^{20000},7^{20000},11^{15000})")),
    ("7", box(r"\sum_{k=1}^{2000}\sum_{j=1}^{2000}jk")),
    ("7", box(r"\sqrt{" * 38 + "+".join("x" * 900) + "}" * 38)),
    ("(0,1)", box(rf"({TOWER},1)\cup(2,{TOWER})")),
]
GOLDS, RESPONSES = zip(*RIGHT, *WRONG, strict=True)
EXPECTED = [True] * len(RIGHT) + [False] * len(WRONG)


@pytest.fixture(autouse=True)
def no_marker_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("place", ["thread", "process"])
def test_verdicts_off_the_main_thread(place):
    spawn = multiprocessing.get_context("spawn")
    with ThreadPoolExecutor(4) if place == "thread" else ProcessPoolExecutor(1, spawn) as pool:
        verdicts = list(pool.map(grade, RESPONSES, GOLDS))
    assert [verdict.correct for verdict in verdicts] == EXPECTED
    assert not any(verdict.fault for verdict in verdicts)
    assert verdicts == list(map(grade, RESPONSES, GOLDS))


def parts(converted):
    yield converted
    for arg in [converted.content] if isinstance(converted, Held) else converted.args:
        yield from parts(arg)


def test_conversion_to_sympy_makes_no_number_longer_than_its_text():
    converted = 0
    for answer in filter(None, (verdict.answer for verdict in map(grade, RESPONSES, GOLDS))):
        try:
            numbers = {part for part in parts(to_sympy(answer)) if part.is_Number} - {sympy.oo}
        except (Unreadable, LimitExceeded):
            continue
        converted += 1
        assert all(n.is_Rational and max(abs(n.p), n.q) <= 10 ** len(answer) for n in numbers), answer
    assert converted >= 25


@pytest.mark.parametrize(
    "place",
    [
        "@",
        r"x\sin(@)\lfloor @\rfloor",
        "x f((@,1))^2",
        r"\max(@,@+x,@+y)",
        r"\sum_{k=1}^{9}(@+k)",
        r"2\begin{pmatrix}@\\1\end{pmatrix}",
        "@+x,@+y",
        r"(\sum_{k=1}^{x}@+@,1),2",
        "(@,1),(@,2)",
        r"\{@,1\}\cup[@,@+1]",
        r"[@,1]\cap[@,2]",
        r"\mathbb R\setminus\{@+x,@+y\}",
        "-@<x<@",
        r"x=\pm @",
        r"\{x|1-@<x<@\}",
    ],
)
def test_conversion_to_sympy_evaluates_nothing_large(place, monkeypatch):
    """The power is one that SymPy can work out, so that a fault fails the test and does not hang it."""
    power, evalf, evaluated = sympy.Pow(9, 9999, evaluate=False), sympy.Expr.evalf, []

    def watched(self, *args, **options):
        evaluated.append(self.has(power))
        return evalf(self, *args, **options)

    sympy.core.cache.clear_cache()
    monkeypatch.setattr(sympy.Expr, "evalf", watched)
    converted = to_sympy(place.replace("@", "(9^{9999}+1)"))
    assert power in parts(converted) and not any(evaluated)
    assert all(abs(part) <= 9999 for part in parts(converted) if part.is_Number)


@pytest.mark.parametrize(
    ("response", "limit"),
    [
        (box("1" * 9000), "length limit of 8,000 characters"),
        ("The answer is " + "1+" * 5000 + "1", "length limit of 8,000 characters"),
        (box("+".join("1" * 1500)), "length limit of 2,000 symbols"),
        (box("1" * 5000), "length limit of 4,000 digits"),
        (box("(" * 50 + "7" + ")" * 50), "depth limit of 40"),
        (box(TOWER), "size limit of 65,536 bits"),
        (box(r"\pm1" * 7 + "+x" * 100), "size limit of 3,000 parts"),
        (box(r"\sum_{k=1}^{9999}k"), "sum limit of 2,500 terms"),
        (box(",".join("7" * 200)), "list limit of 128 items"),
        (box(matrix(12)), "list limit of 128 items"),
        (" ".join(rf"\boxed{{{k}}}" for k in range(99)), "list limit of 64 boxes"),
        (box(r"\sum_{k=1}^{2000}\sum_{j=1}^{2000}jk"), "work limit of 60,000 steps"),
        ("The answer is 7." + " And so on." * 2000, "limit of 20,000 characters"),
    ],
    ids=lambda text: text[:30],
)
def test_the_reason_names_the_limit(response, limit):
    verdict = grade(response, r"\sqrt7" if "sum" in response else "7")  # a sum is no plain number
    assert not verdict.correct and limit in verdict.reason


@pytest.fixture
def peer():
    peer = MathVerify(seconds=120)
    yield peer
    peer.stop()


def test_math_verify_runs_no_python_and_works_from_a_thread(peer):
    rows = [RIGHT[0], ("7", box(8)), *PYTHON]
    with ThreadPoolExecutor(2) as pool:
        verdicts = list(pool.map(lambda row: peer(row[1], row[0]), rows))
    assert verdicts == [True, False, False, False, False]


def test_math_verify_is_stopped_on_a_hang_and_starts_again(peer):
    assert peer(box(7), "7")
    hung = peer.process
    peer.seconds = 0.5
    assert not peer(box("1E999999999"), "7")
    assert hung.poll() is not None and peer.process is None
    peer.seconds = 120
    assert peer(box(7), "7")

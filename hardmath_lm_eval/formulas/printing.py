"""A statement as LaTeX, in names and a notation drawn at random. True and false ones are printed alike."""

from random import Random

from ..answers.latex.tree import Node
from .syntax import GROUP_OF, GROUPS, names, turned

# How tightly a printed part holds together. It is bracketed where a tighter one is needed.
_SUM, _QUOTIENT, _PRODUCT, _POWER, _ATOM = range(5)
_SIGNS = {"=": "=", "<=": r"\leq", ">=": r"\geq"}
_JOINS = {"union": r" \cup ", "intersection": r" \cap "}
Printed = tuple[str, int]


def _letter(name: str) -> str:
    return name if len(name) == 1 else r"\lambda" if name == "lam" else "\\" + name


def _script(text: str) -> str:
    return text if len(text) == 1 else f"{{{text}}}"


class Version:
    """One way of writing a statement: `text`, and the `letters` that stand for the catalogue's names."""

    def __init__(self, statement: Node, rng: Random) -> None:
        self.rng = rng
        self.letters = {name: name for name in names(statement)}
        if rng.random() < 0.8:
            for group in dict.fromkeys(GROUP_OF[name] for name in self.letters):
                used = [name for name in self.letters if GROUP_OF[name] == group]
                self.letters.update(zip(used, rng.sample(GROUPS[group], len(used)), strict=True))
        self.times = rng.choice((" ", " ", r" \cdot ", r" \cdot ", r" \times "))
        self.fraction = rng.choice((r"\frac", r"\frac", r"\dfrac", "/"))
        self.sized = rng.random() < 0.25
        self.upright = rng.random() < 0.25  # e, i and d
        self.leibniz = rng.random() < 0.3
        self.variant = rng.random() < 0.35  # the less usual spelling of binomials, matrices, exp and the like
        self.shuffled = rng.random() < 0.6
        self.text = self.show(turned(statement) if rng.random() < 0.35 else statement)

    def show(self, node: Node, tightness: int = _SUM) -> str:
        text, own_tightness = self._print(node)
        return text if own_tightness >= tightness else self._bracket(text)

    def _bracket(self, text: str, left: str = "(", right: str = ")") -> str:
        return rf"\left{left}{text}\right{right}" if self.sized else f"{left}{text}{right}"

    def _constant(self, letter: str) -> str:
        return rf"\mathrm{{{letter}}}" if self.upright else letter

    def _members(self, node: Node) -> list[Node]:
        return self.rng.sample(node.args, len(node.args)) if self.shuffled else list(node.args)

    def _print(self, node: Node) -> Printed:
        args = node.args
        match node.op:
            case "int":
                return str(node.value), _ATOM
            case "symbol":
                return _letter(self.letters[node.value]), _ATOM
            case "pi" | "infinity":
                return r"\pi" if node.op == "pi" else r"\infty", _ATOM
            case "e" | "i":
                return self._constant(node.op), _ATOM
            case "relation":
                return f"{self.show(args[0])} {_SIGNS[node.value[0]]} {self.show(args[1])}", _SUM
            case "neg" | "pm":
                return ("-" if node.op == "neg" else r"\pm ") + self.show(args[0], _QUOTIENT), _SUM
            case "bracket":
                return self.show(args[0], _PRODUCT), _PRODUCT
            case "add":
                return self._sum(node), _SUM
            case "mul" | "matmul":
                return self._product(node), _PRODUCT
            case "div" if self.fraction == "/":
                return f"{self.show(args[0], _PRODUCT)} / {self.show(args[1], _POWER)}", _QUOTIENT
            case "div":
                return self._over(self.show(args[0]), self.show(args[1])), _POWER
            case "pow":
                return self._power(*args), _POWER
            case "index":
                return f"{self.show(args[0])}_{_script(self.show(args[1]))}", _ATOM
            case "union" | "intersection":
                return _JOINS[node.op].join(self.show(arg, _POWER) for arg in self._members(node)), _SUM
            case "complement" if self.variant:
                return rf"\overline{{{self.show(args[0])}}}", _ATOM
            case "complement":
                return f"{self.show(args[0], _ATOM)}^c", _POWER
            case "matrix":
                return self._matrix(node), _ATOM
            case "call":
                return self._call(node)
        return self._calculus(node)

    def _sum(self, node: Node) -> str:
        terms = self._members(node)
        terms.sort(key=lambda term: term.op == "pm")
        text = ""
        for term in terms:
            sign = {"neg": "-", "pm": r"\pm"}.get(term.op, "+")
            shown = self.show(term if sign == "+" else term.args[0], _QUOTIENT)
            text += f" {sign} {shown}" if text else sign.strip("+") + shown
        return text

    def _product(self, node: Node) -> str:
        factors = self._members(node) if node.op == "mul" else list(node.args)
        factors.sort(key=lambda factor: factor.op != "int")
        text = self.show(factors[0], _PRODUCT)
        for factor in factors[1:]:
            shown = self.show(factor, _PRODUCT)
            # Side by side, 2 and 3^n would read as one number, and 2 and a fraction as a mixed one.
            misread = shown[0].isdigit() or (text[-1].isdigit() and factor.op == "div")
            text += (r" \cdot " if misread and self.times == " " else self.times) + shown
        return text

    def _over(self, top: str, bottom: str) -> str:
        command = r"\frac" if self.fraction == "/" else self.fraction
        return f"{command}{{{top}}}{{{bottom}}}"

    def _power(self, base: Node, exponent: Node) -> str:
        if base.op == "e" and self.variant:
            return r"\exp" + self._bracket(self.show(exponent))
        if base.op == "call" and base.value in ("sin", "cos", "tan") and exponent.op == "int":
            return f"\\{base.value}^{exponent.value}{self._bracket(self.show(base.args[0]))}"
        return f"{self.show(base, _ATOM)}^{_script(self.show(exponent))}"

    def _matrix(self, node: Node) -> str:
        entries, width = list(map(self.show, node.args)), node.value[1]
        rows = r" \\ ".join(" & ".join(entries[k : k + width]) for k in range(0, len(entries), width))
        kind = "bmatrix" if self.variant else "pmatrix"
        return rf"\begin{{{kind}}} {rows} \end{{{kind}}}"

    def _call(self, node: Node) -> Printed:
        if node.value == "factorial":
            return self.show(node.args[0], _ATOM) + "!", _POWER
        first, *rest = map(self.show, node.args)
        match node.value:
            case "sqrt":
                return rf"\sqrt{{{first}}}", _POWER
            case "abs" | "card":
                return self._bracket(first, "|", "|"), _ATOM
            case "binomial":
                return (
                    rf"{{{first} \choose {rest[0]}}}" if self.variant else rf"\binom{{{first}}}{{{rest[0]}}}",
                    _ATOM,
                )
            case "log":
                return rf"\log_{_script(rest[0])}{self._bracket(first)}", _POWER
            case "P" | "E":
                name = rf"\mathbb{{{node.value}}}" if self.variant else node.value
                return name + self._bracket(r" \mid ".join([first, *rest])), _ATOM
            case "Var" | "Cov":
                command = r"\operatorname" if self.variant else r"\mathrm"
                return f"{command}{{{node.value}}}{self._bracket(', '.join([first, *rest]))}", _ATOM
        return f"\\{node.value}{self._bracket(first)}", _POWER

    def _calculus(self, node: Node) -> Printed:
        name, d = _letter(self.letters[node.value]), self._constant("d")
        *limits, body = node.args
        ends = list(map(self.show, limits))
        match node.op:
            case "sum" | "prod":
                return (
                    f"\\{node.op}_{{{name} = {ends[0]}}}^{_script(ends[1])} {self.show(body, _QUOTIENT)}",
                    _SUM,
                )
            case "lim":
                arrow = r"\rightarrow" if self.variant else r"\to"
                return rf"\lim_{{{name} {arrow} {ends[0]}}} {self.show(body, _QUOTIENT)}", _SUM
            case "integral":
                sign = rf"\int_{_script(ends[0])}^{_script(ends[1])}"
                return rf"{sign} {self.show(body, _QUOTIENT)} \, {d}{name}", _QUOTIENT
            case "diff":
                return self._over(d, d + name) + self._bracket(self.show(body)), _QUOTIENT
        inside = self.show(body)
        if node.op == "prime" and self.leibniz and body.op == "symbol":
            return self._over(f"{d}{name}{self._bracket(inside)}", f"{d}{inside}"), _POWER
        mark = {"apply": "", "prime": "'", "inverse": "^{-1}", "nth": f"^{{({''.join(ends)})}}"}[node.op]
        return name + mark + self._bracket(inside), _POWER if mark else _ATOM

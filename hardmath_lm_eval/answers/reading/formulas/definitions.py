"""What an answer's symbols stand for, and its formulas with that put in."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from ...latex import algebra, tree
from ...latex.limits import LimitExceeded, Undefined
from ...latex.tree import Node
from .candidates import MAX_PARTS, Candidate
from .restrictions import NOT_ONE, POSITIVE, REAL
from .spec import AnswerSpec, token_of
from .spelling import plain_tokens
from .syntax import parsed

_NEVER_DEFINED = frozenset(["x", "y", "y'", "y''", "y'''", "epsilon", "e", "i"])
_MAX_NESTING = 160  # levels of a tree, with its definitions put in


class Key(NamedTuple):
    """A symbol or a call. C_5 is taken as C_ of 5, so that C_n can define it."""

    stem: str
    args: tuple[Node, ...] = ()

    @classmethod
    def of(cls, node: Node) -> "Key | None":
        if node.op == "call" and node.value == "abs" and (inner := cls.of(node.args[0])):
            return inner._replace(stem="|" + inner.stem)
        if node.op == "apply":
            return cls(node.value, node.args)
        return _subscripted(node.value) if node.op == "symbol" else None


@lru_cache(maxsize=1024)
def _subscripted(name: str) -> Key:
    stem, bar, subscript = name.partition("_")
    parts = subscript.split(",") if bar else []
    args = [parsed(plain_tokens(part.replace("ell", r"\ell"))) if len(part) < 8 else None for part in parts]
    return Key(
        stem + bar, tuple(arg or tree.symbol("_" + part) for arg, part in zip(args, parts, strict=True))
    )


def keys_in(node: Node | None) -> set[Key]:
    return {key for part in tree.walk(node) if (key := Key.of(part))} if node else set()


class Definition(NamedTuple):
    key: Key
    value: Node
    parameters: frozenset[Node] = frozenset()
    degree: int = 1  # the value is this power of the symbol

    @classmethod
    def of(cls, candidate: Candidate, spec: AnswerSpec) -> "Definition | None":
        if not candidate.left or not candidate.formula:
            return None
        # Of a chain's sides, the one that leaves least open.
        value = min([candidate.formula, *candidate.between[::-1]], key=lambda side: len(tree.variables(side)))
        fixed = _NEVER_DEFINED | spec.known
        if not (key := Key.of(candidate.left)):
            return _by_equation(candidate.left, value, fixed - {"x"} if spec.as_lists else fixed)
        if key.stem.lstrip("|") in fixed and not (key.args and key.args[0].op == "int"):
            return None
        if candidate.name in fixed or (key.stem in ("i_", "epsilon_") and not candidate.is_aside):
            return None
        used = {part for other in keys_in(value) for arg in other.args for part in tree.walk(arg)}
        used |= set(tree.walk(value)) if key.args else set()
        return cls(key, value, frozenset(arg for arg in key.args if arg.op == "symbol" and arg in used))

    def fits(self, key: Key) -> bool:
        pairs = zip(self.key.args, key.args, strict=False)
        is_alike = self.key.stem == key.stem and len(self.key.args) == len(key.args)
        return is_alike and all(own in self.parameters or own == other for own, other in pairs)

    def at(self, args: Iterable[Node]) -> Node:
        """The value for these arguments, which reach into subscripts too."""
        given = {
            own.value: arg for own, arg in zip(self.key.args, args, strict=True) if own in self.parameters
        }

        def put(node: Node) -> Node:
            if node.op != "symbol" or node.value in given:
                return given[node.value] if node.op == "symbol" else node
            stem, inner = _subscripted(node.value)
            new = tuple(tree.substitute(arg, given) for arg in inner)
            return node if new == inner else Node("apply", new, stem)

        return tree.rewrite(self.value, put) if given else self.value


def _by_equation(left: Node, right: Node, fixed: frozenset[str]) -> Definition | None:
    """Define r by r^3 = -6 or 5 r^3 + 1 = 0. With r in a second term it would be the question again."""
    if len(unknown := tree.variables(left) - fixed) != 1:
        return None
    name = unknown.pop()
    terms = [*algebra.terms(left), *map(tree.negative, algebra.terms(right))]
    powers = [term for term in terms if name in tree.variables(term)]
    try:
        degree, coefficient = algebra.monomial(powers[0], name)
    except (Undefined, LimitExceeded):
        return None
    if len(powers) > 1 or degree < 2:
        return None
    if left.op == "pow":
        return Definition(_subscripted(name), right, degree=degree)
    rest = Node("add", tuple(term for term in terms if term is not powers[0]))
    return Definition(_subscripted(name), tree.over(tree.negative(rest), coefficient), degree=degree)


def best_fitting(key: Key, definitions: dict[int, Definition]) -> list[int]:
    """The places of the key's own definitions, or else of those with a parameter that fit it."""
    fitting = [place for place, definition in definitions.items() if definition.fits(key)]
    return [place for place in fitting if definitions[place].key == key] or fitting


def _turn(steps: int, degree: int) -> Node:
    angle = tree.over(tree.times(tree.number(2 * steps), tree.PI, tree.symbol("i")), tree.number(degree))
    return Node("pow", (tree.symbol("e"), angle))


def _roots(root: Node, degree: int, only: str) -> list[Node]:
    if only in (POSITIVE, REAL):
        return [root, tree.negative(root)] if only == REAL and degree % 2 == 0 else [root]
    return [tree.times(root, _turn(k, degree)) for k in range(only == NOT_ONE, degree)]


class Resolver:
    """Puts definitions into formulas, box by box. One count of parts serves the whole answer."""

    def __init__(self, spec: AnswerSpec) -> None:
        self.spec = spec
        self.parts = 0

    def resolved(self, candidates: list[Candidate]) -> list[Candidate]:
        """The candidates of one box, without those that only define. Raises LimitExceeded."""
        self.candidates = candidates
        self.by_stem: dict[str, dict[int, Definition]] = defaultdict(dict)
        for place, candidate in enumerate(candidates):
            if definition := Definition.of(candidate, self.spec):
                self.by_stem[definition.key.stem][place] = definition
        self.keys = [keys_in(candidate.formula) if self.by_stem else set() for candidate in candidates]
        self.spent: set[int] = set()
        done = {
            place: self._candidate(place)
            for place, candidate in enumerate(candidates)
            if self._answers(candidate)
        }
        return [candidate for place, candidate in done.items() if place not in self.spent]

    def _answers(self, candidate: Candidate) -> bool:
        """What is said on the side counts only where it gives the subject another value."""
        spec = self.spec
        if candidate.is_aside and candidate.left and spec.has_free_constants:
            return spec.subject in tree.variables(candidate.left) and spec.variable in candidate.variables
        return not candidate.is_aside or (bool(spec.subject) and candidate.name == spec.subject)

    def _candidate(self, place: int) -> Candidate:
        candidate = self.candidates[place]
        if not candidate.formula:
            return candidate
        self.place = place
        self.chosen: dict[Key, int | None] = {}
        self.choices: dict[str, list[Node]] = {}
        formula = self._put(candidate.formula, (place,), 0)
        is_value = candidate.left and (
            not candidate.name or not Key.of(candidate.left) and self._is_closed(candidate.left)
        )
        sides = [*([candidate.left] if candidate.left and is_value else []), *candidate.between]
        between = tuple(self._put(side, (place,), 0) for side in sides)
        return replace(candidate, formula=formula, between=between, choices=self.choices)

    def _is_closed(self, left: Node) -> bool:
        """Whether the first side of a chain is a value, and does not name one."""
        names = {part.value for part in tree.walk(left) if part.op in ("symbol", "apply")}
        return self.spec.subject not in names and (tree.variables(left) <= self.spec.known)

    def _nearest(self, key: Key) -> int | None:
        """The last definition before the symbol's next use, unless definitions come before their uses."""
        places = [at for at in best_fitting(key, self.by_stem[key.stem]) if at != self.place]
        before, after = [at for at in places if at < self.place], [at for at in places if at > self.place]
        if not after:
            return before[-1] if before else None
        uses = [at for at, keys in enumerate(self.keys) if key in keys and at not in places]
        next_use = next((at for at in uses if at > after[0]), None)
        if before and next_use and uses[0] > before[0]:
            return before[-1]
        run = [at for at in after if next_use is None or at < next_use]
        # An equation after a value, as in w = e^{2 pi i/3}, w^3 = 1, only says more about it.
        values = [at for at in [*before[-1:], *run] if self.by_stem[key.stem][at].degree == 1]
        if not self._are_siblings(key):
            self.spent.update(run, before[-1:])
        return values[-1] if values and (values[-1] in run or not uses or uses[0] > values[-1]) else run[-1]

    def _are_siblings(self, key: Key) -> bool:
        """In x_1 = 1, x_2 = -x_1, the first is a root as well as a definition."""
        name = self.candidates[self.place].name
        return name.startswith(key.stem) and name.removeprefix(key.stem).isdigit()

    def _put(self, node: Node, active: tuple[int, ...], depth: int) -> Node:
        self.parts += 1
        if self.parts > MAX_PARTS:
            raise LimitExceeded("size", MAX_PARTS, "parts")
        if depth > _MAX_NESTING:
            raise LimitExceeded("depth", _MAX_NESTING, "levels")
        key = Key.of(node) if self.by_stem else None
        if key and key.stem in self.by_stem and key.stem not in self.candidates[self.place].ranges:
            if key not in self.chosen:
                self.parts += len(self.candidates) // 8
                self.chosen[key] = self._nearest(key)
            if (at := self.chosen[key]) is not None and at not in active:
                return self._value(key, at, active, depth + 4)
        if not node.args:
            return node
        is_known = node.op == "apply" and token_of(node.value.rstrip("'")) in self.spec.functions
        if node.op == "apply" and not is_known:  # y(x^*), or a function that is never defined
            return tree.symbol(f"{node.value}({', '.join(map(algebra.canonical, node.args))})")
        return Node(node.op, tuple([self._put(arg, active, depth + 1) for arg in node.args]), node.value)

    def _value(self, key: Key, at: int, active: tuple[int, ...], depth: int) -> Node:
        definition = self.by_stem[key.stem][at]
        if not self._are_siblings(key):
            self.spent.add(at)
        args = [self._put(arg, active, depth) for arg in key.args] if definition.parameters else key.args
        value = self._put(definition.at(args), (*active, at), depth)
        values = [
            choice
            for part in (value.args if value.op in ("set", "bracket") else [value])
            for choice in tree.expand_signs(part)
        ]
        if self.spec.has_one_value and not key.args and definition.degree == 1:
            others = (self._put(other, (*active, at), depth) for other in self._other_values(key, at))
            values = list(dict.fromkeys([*values, *others]))
        if (degree := definition.degree) > 1:
            root = Node("root", (value, tree.number(degree)))
            if value == tree.number(1) and self._is_only_raised(key):
                return _turn(1, degree)
            only = self.candidates[at].only if self.spec.as_lists else POSITIVE
            values = _roots(root, degree, "" if only == NOT_ONE and value != tree.number(1) else only)
        if len(values) < 2:
            return values[0] if values else value
        name = f"{key.stem}#{list(self.chosen).index(key)}"  # each use takes the same choice
        self.choices[name] = values
        return tree.symbol(name)

    def _other_values(self, key: Key, at: int) -> list[Node]:
        """The values without symbols that the key's other definitions and their chains give it."""
        own = self.by_stem[key.stem]
        places = [place for place, other in own.items() if other.key == key and other.degree == 1]
        sides = (
            side
            for place in places
            for side in (*self.candidates[place].between[:1], self.candidates[place].formula)
        )
        return [
            side
            for side in sides
            if side and side != own[at].value and tree.variables(side) <= self.spec.known
        ]

    def _is_only_raised(self, key: Key) -> bool:
        """In w^k, or in 1, w, w^2, a root of unity is a primitive one."""
        for candidate, keys in zip(self.candidates, self.keys, strict=True):
            if candidate.formula and key in keys:
                parts = list(tree.walk(candidate.formula))
                self.parts += len(parts)
                raised = sum(part.op == "pow" and Key.of(part.args[0]) == key for part in parts)
                if raised == sum(Key.of(part) == key for part in parts):
                    return True
        return False

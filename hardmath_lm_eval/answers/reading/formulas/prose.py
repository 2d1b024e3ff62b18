"""The definitions that a box needs from the text around it."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from ...latex import tree
from ...latex.limits import LimitExceeded
from ...latex.tokens import WORD, split
from ..wanted import Entry
from . import labels, spelling, syntax
from .candidates import Candidate
from .definitions import Definition, Key, best_fitting, keys_in
from .indices import LETTERS, IndexRange
from .listing import equated, read_box
from .restrictions import restrictions
from .spec import AnswerSpec, token_of
from .syntax import Tokens

_REACH = 3_000  # characters on either side of the boxes in which a symbol may be defined
_REACH_IF_FREE = 600  # where a symbol needs no value, one from the working is not held against it
_MAX_DEFINITIONS = 24  # that one box takes
_MAX_TRIED = 12  # equations for one letter in one stretch of text, from the last
_MAX_TOKENS = 300  # of an equation
_DELIMITER = re.compile(r"\$+|\\[()\[\]](?<!\\\\\[)|\\(?:begin|end)\{(?:equation|align|gather)\*?\}")
# English that would be read as a product.
_SHORT_WORDS = re.compile(
    r"(?<![\\\w{])(?:let|set|put|so|we|be|by|has|get|use|an|on|it|its|but|now|are|any|one|two|six|ten|since"
    r"|using|first|most|below|begin)\b(?![_^(])",
    re.IGNORECASE,
)
_MARKDOWN = re.compile(r"(?<![\w)])\*\*|\*\*(?![\w(-])|^[ \t]{0,8}(?:[-*•]|\d\.)[ \t]", re.MULTILINE)
_TRAILING = re.compile(
    r"(?:[\s$,(]|\\[\])(]|\\q?quad|\\text\{){0,20}+(?:(?:where|with|for|[Hh]ere)\b|\w\s?=)"
)
_SENTENCE_END = re.compile(r"\.(?<!\.\.)(?:\s|$|\$)|\n\n")


class _Found(NamedTuple):
    definition: Definition
    text: str
    spans: list[IndexRange]  # in the same sentence


def _spans(tokens: Tokens) -> list[IndexRange]:
    return [span for token in tokens if (span := IndexRange.from_token(token)) and len(span.values) > 1]


class Stretch:
    """Text before, between or after the boxes. It is read only when a symbol is looked for."""

    def __init__(self, text: str, spec: AnswerSpec) -> None:
        self.text, self.spec = text, spec
        self._found: dict[str, list[_Found]] = {}

    @cached_property
    def tokens(self) -> Tokens:
        text, has_math = _DELIMITER.subn(" , ", self.text)
        if not has_math:
            text = _MARKDOWN.sub(" , ", text).replace("\n", " , ")
        try:
            return spelling.tokens_of(
                _SHORT_WORDS.sub(r"\\text{\g<0>}", text.replace("\n\n", " . ")), self.spec
            )
        except LimitExceeded:
            return []

    @cached_property
    def sentences(self) -> list[Tokens]:
        return split(self.tokens, frozenset("."))

    @cached_property
    def equations(self) -> list[tuple[int, list[Tokens]]]:
        """The equations, each with its sentence's number. In a = b = 2, both letters have one."""
        return [
            (number, sides[start:])
            for number, sentence in enumerate(self.sentences)
            for sides in syntax.equations(sentence)
            for start in range(len(sides) - 1)
            if sum(map(len, sides)) < _MAX_TOKENS and (not start or len(sides[start]) < 8)
        ]

    def definitions(self, letter: str) -> list[_Found]:
        """The definitions of the symbols that begin with this letter, in order, each with its text."""
        if letter not in self._found:
            self._found[letter] = stated = []
            valued: dict[Key, int] = {}  # in which sentence
            equations = [each for each in self.equations if token_of(letter) in each[1][0][:12]]
            for sentence, sides in equations[-_MAX_TRIED:]:
                if not (definition := self._definition(sides)):
                    continue
                is_comment = valued.get(definition.key) == sentence or definition.value == tree.number(1)
                if definition.degree == 1:
                    valued[definition.key] = sentence
                elif is_comment and definition.key in valued:
                    continue
                kept = [side for side in sides[1:] if syntax.parsed(side)]
                text = " = ".join(map(syntax.as_text, [sides[0], *kept]))
                only = restrictions(self.sentences[sentence]) if definition.degree > 1 else {}
                if letter in only:
                    text += f", {token_of(letter)} {only[letter]}"
                stated.append(_Found(definition, text, _spans(self.sentences[sentence])))
        return self._found[letter]

    def _definition(self, sides: list[Tokens]) -> Definition | None:
        try:
            candidate = equated(sides, syntax.functions_in([*sides[0], "=", "0"]))
            definition = Definition.of(candidate, self.spec)
        except LimitExceeded:
            return None
        # A first integral, as C = y''^2 - y'^3, does not say what a constant of the answer is.
        if not definition or {"y", "y'", "y''"} & tree.variables(definition.value):
            return None
        # Nor is the x_0 = 0 of the initial values the point of a blow-up.
        return None if self.spec.has_free_constants and definition.value == tree.number(0) else definition

    def first_clause(self) -> "Stretch":
        """The "where ..." that directly follows a box."""
        text = _SENTENCE_END.split(self.text, maxsplit=1)[0] if _TRAILING.match(self.text) else ""
        return Stretch(text, self.spec)


def _letter(key: Key) -> str:
    return re.split("[_']", key.stem.lstrip("|"))[0]


def _needed(candidate: Candidate, spec: AnswerSpec) -> set[Key]:
    fixed = (
        spec.known | tree.CONSTANT_LETTERS | candidate.ranges.keys() | (LETTERS if spec.as_lists else set())
    )
    fixed |= {"x", "y", "epsilon"}
    keys = {key for side in (candidate.formula, *candidate.between) for key in keys_in(side)}
    keys -= {Key.of(tree.symbol(letter)) for letter in spec.letters}
    return {key for key in keys if key.stem[0] != "|" and (key.args or key.stem not in fixed)}


def _last(key: Key, stretches: list[Stretch]) -> list[_Found]:
    """The key's last definition. A function has one for each argument that it is given at."""
    every = [stated for stretch in stretches for stated in stretch.definitions(_letter(key))]
    if places := best_fitting(key, dict(enumerate(stated.definition for stated in every))):
        return [every[places[-1]]]
    calls = {
        stated.definition.key: stated
        for stated in every
        if stated.definition.key.stem.lstrip("|") == key.stem
    }
    return [] if key.args else list(calls.values())


def additions(working: str, entries: Sequence[Entry], spec: AnswerSpec) -> list[list[str]]:
    """For each entry, the definitions and index ranges that the closing text gives it."""
    reach = _REACH_IF_FREE if spec.has_free_constants else _REACH
    texts = [
        (working + entries[0].before)[-reach:],
        *(text for entry in entries for text in (entry.text, entry.after[:reach])),
    ]
    stretches = [Stretch(text, spec) for text in texts]  # in reading order: text, box, text, ..., box, text
    added = []
    for place, entry in enumerate(entries):
        earlier, (following, *rest) = stretches[: 2 * place + 1], stretches[2 * place + 2 :]
        candidates, clause = read_box(entry.text, spec), following.first_clause()
        around, after = ([following, *rest, *earlier], clause) if rest else (earlier, following)
        definitions = _definitions(candidates, around, after, spec)
        added.append([stated.text for stated in definitions])
        if spec.has_one_value and definitions:
            added[-1] += _rival_values(clause.tokens[:_MAX_TOKENS])
        if spec.as_lists and candidates:
            added[-1] += _ranges(candidates, definitions, clause, spec)
    return added


def _rival_values(clause: Tokens) -> list[str]:
    """Each value as an equation, where a symbol is given several: p = 5 or p = 9, or C = 3, 6."""
    equations: list[tuple[str, str]] = []
    name = ""
    for piece in split(clause, frozenset([",", *(token for token in clause if token[0] == WORD)])):
        *names, value = split(piece, syntax.EQUALS)
        name = syntax.as_text(names[0]) if names else name
        if name and value and (node := syntax.parsed(value)) and not tree.variables(node):
            equations.append((name, syntax.as_text(value)))
        elif value:
            name = ""
    counts = Counter(name for name, _ in equations)
    return [f"{name} = {value}" for name, value in equations if counts[name] > 1][:_MAX_TRIED]


def _definitions(
    candidates: list[Candidate], around: list[Stretch], after: Stretch, spec: AnswerSpec
) -> list[_Found]:
    """The last for each symbol that the candidates use. Only `after` can overrule the box itself."""
    own = dict(enumerate(filter(None, (Definition.of(candidate, spec) for candidate in candidates))))
    seen = {key for candidate in candidates for key in _needed(candidate, spec)}
    waiting = sorted(seen, key=repr)[: 4 * _MAX_DEFINITIONS]
    taken: dict[str, _Found] = {}
    for key in waiting:
        is_defined = bool(best_fitting(key, own))
        for stated in _last(key, [after] if is_defined else [*around, after]):
            definition = stated.definition
            if is_defined and (definition.degree > 1 or not _is_closed(definition, spec)):
                continue
            taken[stated.text] = stated
            new = _needed(Candidate(definition.value, None, 0, "", ""), spec) - seen
            new = {key for key in new if tree.symbol(key.stem) not in definition.parameters}
            waiting += sorted(new, key=repr)[:_MAX_DEFINITIONS]
            seen |= new
        if len(taken) >= _MAX_DEFINITIONS:
            break
    return list(taken.values())


def _is_closed(definition: Definition, spec: AnswerSpec) -> bool:
    return tree.variables(definition.value) <= spec.known | LETTERS


def _ranges(
    candidates: list[Candidate], definitions: list[_Found], clause: Stretch, spec: AnswerSpec
) -> list[str]:
    """Ranges for indices that have none in the box. They stand just after it or beside a definition."""
    trailing = _spans(clause.tokens)
    beside = [span for stated in definitions for span in stated.spans]
    texts: list[str] = []
    for letter in sorted({span.letter for span in trailing + beside} - candidates[0].ranges.keys()):
        own, other = ([str(span) for span in spans if span.letter == letter] for spans in (trailing, beside))
        users = sum(_uses(candidate, letter) for candidate in candidates)
        # One range for several formulas is for all of them, unless the words pick a regime.
        if own and (len(own) == users or (len(own) == 1 and not labels.named_by(clause.tokens, spec))):
            texts += own
        elif users == len(set(other)) == 1:
            texts += other[:1]
    return texts


def _uses(candidate: Candidate, letter: str) -> bool:
    return any(key == Key(letter) or tree.symbol(letter) in key.args for key in keys_in(candidate.formula))

"""The definitions that a box needs from the text around it."""

import re
from functools import cached_property
from typing import NamedTuple

from ...latex import tree
from ...latex.limits import LimitExceeded
from ...latex.tokens import split
from . import hedges, labels, spelling, syntax
from .definitions import Definition, Key, best_fitting, keys_in
from .form import Form, token_of
from .indices import LETTERS, IndexRange
from .listing import equated
from .offers import Offer
from .restrictions import restrictions
from .syntax import Tokens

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

    def __init__(self, text: str, form: Form) -> None:
        self.text, self.form = text, form
        self._found: dict[str, list[_Found]] = {}

    @cached_property
    def tokens(self) -> Tokens:
        text, has_math = _DELIMITER.subn(" , ", self.text)
        if not has_math:
            text = _MARKDOWN.sub(" , ", text).replace("\n", " , ")
        try:
            return spelling.tokens_of(
                _SHORT_WORDS.sub(r"\\text{\g<0>}", text.replace("\n\n", " . ")), self.form
            )
        except LimitExceeded:
            return []

    @cached_property
    def sentences(self) -> list[Tokens]:
        return split(self.tokens, frozenset("."))

    @cached_property
    def equations(self) -> list[tuple[int, list[Tokens]]]:
        """Each with the number of its sentence. In a = b = 2, both letters have one."""
        return [
            (number, sides[start:])
            for number, sentence in enumerate(self.sentences)
            for sides in syntax.equations(sentence)
            for start in range(len(sides) - 1)
            if sum(map(len, sides)) < _MAX_TOKENS and (not start or len(sides[start]) < 8)
        ]

    def definitions(self, letter: str) -> list[_Found]:
        """Of the symbols that begin with this letter, in order, each with its text."""
        if letter not in self._found:
            self._found[letter] = found = []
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
                found.append(_Found(definition, text, _spans(self.sentences[sentence])))
        return self._found[letter]

    def _definition(self, sides: list[Tokens]) -> Definition | None:
        try:
            offer = equated(sides, syntax.functions_in([*sides[0], "=", "0"]))
            definition = Definition.of(offer, self.form)
        except LimitExceeded:
            return None
        # A first integral, as C = y''^2 - y'^3, does not say what a constant of the answer is.
        if not definition or {"y", "y'", "y''"} & tree.variables(definition.value):
            return None
        # Nor is the x_0 = 0 of the initial values the point of a blow-up.
        return None if self.form.has_free_constants and definition.value == tree.number(0) else definition

    def first_clause(self) -> "Stretch":
        """The "where ..." that directly follows a box."""
        text = _SENTENCE_END.split(self.text, maxsplit=1)[0] if _TRAILING.match(self.text) else ""
        return Stretch(text, self.form)


def _letter(key: Key) -> str:
    return re.split("[_']", key.stem.lstrip("|"))[0]


def _needed(offer: Offer, form: Form) -> set[Key]:
    fixed = form.known | tree.CONSTANT_LETTERS | offer.ranges.keys() | (LETTERS if form.as_lists else set())
    fixed |= {"x", "y", "epsilon"}
    keys = {key for side in (offer.formula, *offer.between) for key in keys_in(side)}
    keys -= {Key.of(tree.symbol(letter)) for letter in form.letters}
    return {key for key in keys if key.stem[0] != "|" and (key.args or key.stem not in fixed)}


def _last(key: Key, stretches: list[Stretch]) -> list[_Found]:
    """The key's last definition. A function has one for each argument that it is given at."""
    every = [found for stretch in stretches for found in stretch.definitions(_letter(key))]
    if places := best_fitting(key, dict(enumerate(found.definition for found in every))):
        return [every[places[-1]]]
    calls = {
        found.definition.key: found for found in every if found.definition.key.stem.lstrip("|") == key.stem
    }
    return [] if key.args else list(calls.values())


def additions(offers: list[Offer], around: list[Stretch], after: Stretch, form: Form) -> list[str]:
    """The definitions and index ranges that the text gives the offers of a box."""
    found = _definitions(offers, around, after, form)
    texts = [each.text for each in found]
    if form.has_one_value and found:
        texts += hedges.rival_definitions(after.first_clause().tokens[:_MAX_TOKENS])
    return texts + _ranges(offers, found, after.first_clause(), form) if form.as_lists and offers else texts


def _definitions(offers: list[Offer], around: list[Stretch], after: Stretch, form: Form) -> list[_Found]:
    """The last for each symbol that the offers use. Only `after` can overrule the box itself."""
    own = dict(enumerate(filter(None, (Definition.of(offer, form) for offer in offers))))
    seen = {key for offer in offers for key in _needed(offer, form)}
    waiting = sorted(seen, key=repr)[: 4 * _MAX_DEFINITIONS]
    taken: dict[str, _Found] = {}
    for key in waiting:
        is_defined = bool(best_fitting(key, own))
        for found in _last(key, [after] if is_defined else [*around, after]):
            definition = found.definition
            if is_defined and (definition.degree > 1 or not _is_closed(definition, form)):
                continue
            taken[found.text] = found
            new = _needed(Offer(definition.value, None, 0, "", ""), form) - seen
            new = {key for key in new if tree.symbol(key.stem) not in definition.parameters}
            waiting += sorted(new, key=repr)[:_MAX_DEFINITIONS]
            seen |= new
        if len(taken) >= _MAX_DEFINITIONS:
            break
    return list(taken.values())


def _is_closed(definition: Definition, form: Form) -> bool:
    return tree.variables(definition.value) <= form.known | LETTERS


def _ranges(offers: list[Offer], definitions: list[_Found], clause: Stretch, form: Form) -> list[str]:
    """For the indices that have none in the box: those just after it, or the one beside a definition."""
    trailing = _spans(clause.tokens)
    beside = [span for found in definitions for span in found.spans]
    texts: list[str] = []
    for letter in sorted({span.letter for span in trailing + beside} - offers[0].ranges.keys()):
        own, other = ([str(span) for span in spans if span.letter == letter] for spans in (trailing, beside))
        users = sum(_uses(offer, letter) for offer in offers)
        # One range for several formulas is for all of them, unless the words pick a regime.
        if own and (len(own) == users or (len(own) == 1 and not labels.named_by(clause.tokens, form))):
            texts += own
        elif users == len(set(other)) == 1:
            texts += other[:1]
    return texts


def _uses(offer: Offer, letter: str) -> bool:
    return any(key == Key(letter) or tree.symbol(letter) in key.args for key in keys_in(offer.formula))

"""An `Answer` as candidates, with the labels and definitions that the prose around its boxes gives them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ....util.files import printable
from ...latex.limits import MAX_ITEMS, MAX_LENGTH, LimitExceeded
from ..extract import select
from ..stance import Link
from ..wanted import Entry, Wanted
from . import labels, prose
from .candidates import Candidate, written_out
from .definitions import Definition, Resolver, keys_in
from .indices import LETTERS
from .listing import PHASES, read_box
from .spec import AnswerSpec

_BETWEEN_BOXES = " ; "  # in the text of an answer
_IN_TURN = " ; in turn: "  # before the regimes that the prose gives to a whole list
_MAX_EXPLAINED = 4  # boxes of an answer that takes definitions from the text
_SENTENCE = re.compile(r"(?<![\\\w])[A-Za-z]+ [a-z]{2,} [a-z]{2,}")
_LIST = re.compile(r"(?:\\left)?\[((?:\\sqrt\[\d+\]|[^][])*?)(?:\\right)?\]")


@dataclass(frozen=True)
class _Formulas(Wanted):
    """A formula, or a list of them, for each regime."""

    spec: AnswerSpec = AnswerSpec()

    @property
    def parts(self) -> int:
        return self.spec.parts

    @property
    def several(self) -> bool:
        return self.spec.parts > 1

    @property
    def asks_one(self) -> bool:
        return False  # the lines of a box may define its symbols

    @property
    def may_have_headings(self) -> bool:
        return False

    def is_whole(self, entries: Sequence[Entry]) -> bool:
        joined = _joined(entries, self.spec)
        if self.spec.as_lists and entries and labels.kind_of_roots(entries[0].before):
            if not self.label(entries[0]) or (len(entries) > 1 and joined[0] == entries[0]):
                return False  # its regime's heading, or its other roots, are further up
        values = self._values(joined)
        if self.spec.as_lists:
            return len({value.label or value.group for value in values}) >= self.parts
        return len(values) >= self.parts or len({value.group for value in values}) < len(values)

    def goes_with(self, entry: Entry, later: Sequence[Entry]) -> bool:
        """A later box for the same regime corrects it. Of three regimes, two may share a vague label."""
        if later and _is_same_list(entry, later[0], self.spec):
            return True
        own, others = ({value.label for value in self._values(side)} for side in ([entry], later))
        repeated = (own & others) - {None, *(("large", "below") if self.parts > 2 else ())}
        return not repeated and not self.is_whole([entry])

    def names_only(self, entry: Entry, later: Entry) -> bool:
        if not self.spec.has_one_value or any(value.name for value in self._values([later])):
            return False
        return any(self.spec.is_asked(value.name) for value in self._values([entry]))

    def is_step(self, entry: Entry, later: Sequence[Entry]) -> bool:
        candidates, given = read_box(entry.text, self.spec), self._values(later)
        if not (values := _without_steps(candidates, given, self.spec)):
            return bool(candidates or later)
        is_sentence = bool(later and _SENTENCE.search(entry.text))
        if not later or not self.is_whole(later):
            return is_sentence and not any(value.formula for value in values)
        # Before a whole answer, only a bare value is a second answer.
        symbols = self.spec.known.union(
            *(value.variables for value in given), LETTERS if self.spec.as_lists else ()
        )
        is_general = not any(value.formula and value.variables <= symbols for value in values)
        return is_general or (is_sentence and not any(value.label for value in values))

    def label(self, entry: Entry) -> str | None:
        """Prose labels a box only if the box holds one regime's answer and says nothing itself."""
        if self.parts == 1:
            return None
        values = _without_steps(read_box(entry.text, self.spec), [], self.spec)
        is_single = len({value.group for value in values}) == 1 if self.spec.as_lists else len(values) == 1
        if not is_single or any(value.label for value in values):
            return None
        return labels.around(entry.before, entry.after[:120], self.spec)

    def _values(self, entries: Sequence[Entry]) -> list[Candidate]:
        boxes = []
        for entry in entries:
            values, label = _without_steps(read_box(entry.text, self.spec), [], self.spec), self.label(entry)
            boxes.append([replace(value, label=label) for value in values] if label else values)
        return _in_own_groups(boxes)


def _without_steps(
    candidates: Sequence[Candidate], later: list[Candidate], spec: AnswerSpec
) -> list[Candidate]:
    """The candidates that may be what is asked for, and are no definitions or steps on the way."""

    def is_step(candidate: Candidate) -> bool:
        if not candidate.name or spec.is_subject(candidate.name) or not candidate.formula:
            return False
        if spec.as_lists:
            if not (definition := Definition.of(candidate, spec)):
                return False
            used = (key for other in [*candidates, *later] for key in keys_in(other.formula))
            return (
                definition.degree > 1 or candidate.name.startswith(PHASES) or any(map(definition.fits, used))
            )
        if spec.has_free_constants and ("'" in candidate.name or candidate.name in ("s", "tau")):
            return True
        return spec.is_asked(candidate.name) is False or spec.variable not in candidate.variables

    return [candidate for candidate in candidates if not candidate.is_aside and not is_step(candidate)]


def _is_same_list(earlier: Entry, later: Entry, spec: AnswerSpec) -> bool:
    """Under one regime, "regular roots" and "singular roots" in boxes of their own are one list."""
    kinds = {labels.kind_of_roots(entry.before) for entry in (earlier, later)} if spec.as_lists else set()
    if len(kinds - {None}) < 2 or len(later.before) >= 240:
        return False
    regime, later_regime = (labels.around(entry.before, "", spec) for entry in (earlier, later))
    return bool(regime and regime == later_regime) or not labels.names_any(later.before, spec)


def _joined(entries: Sequence[Entry], spec: AnswerSpec) -> list[Entry]:
    joined = list(entries[:1])
    for earlier, entry in zip(entries, entries[1:], strict=False):
        if _is_same_list(earlier, entry, spec):
            members = (
                listed[1] if (listed := _LIST.fullmatch(side.text)) else side.text
                for side in (joined[-1], entry)
            )
            joined[-1] = joined[-1]._replace(text=", ".join(members), after=entry.after)
        else:
            joined.append(entry)
    return joined


def read_candidates(response: str, spec: AnswerSpec) -> tuple[str, list[Candidate]]:
    """The final answer's text and its candidates. Raises NoAnswer or LimitExceeded.

    The text holds the labels and definitions that stood outside the boxes, so `read_answer` needs no more.
    """
    wanted = _Formulas(spec=spec)
    answer = select(response, wanted)
    entries = _joined(answer.entries, spec)
    additions = (
        prose.additions(answer.working, entries, spec)
        if len(entries) <= _MAX_EXPLAINED
        else [[] for _ in entries]
    )
    texts = []
    for entry, definitions in zip(entries, additions, strict=True):
        text, label = entry.text.replace(_BETWEEN_BOXES, "; "), wanted.label(entry)
        if definitions:
            text += rf", \text{{where }} {', '.join(definitions)}"
        texts.append(f"{labels.in_words(label)} {text}" if label else text)
    is_whole = answer.last_word and wanted.is_whole([Entry(answer.last_word)])
    others = dict.fromkeys([*answer.alternatives, answer.last_word] if is_whole else answer.alternatives)
    texts += [Link.CHOICE.value + other for other in others if _is_value(other, spec)]
    text = _BETWEEN_BOXES.join(texts)
    if spec.parts > 1 and (order := labels.in_turn(entries[0].before, entries[-1].after, spec)):
        text += _IN_TURN + ", ".join(order)
    return printable(text), read_answer(text, spec)


def _is_value(formula: str, spec: AnswerSpec) -> bool:
    """Whether a formula in the prose could be an answer, as a condition or a lone letter could not."""
    try:
        values = _without_steps(read_box(formula, spec), [], spec)
    except LimitExceeded:
        return False
    return any(value.formula and value.formula.op != "symbol" for value in values)


def read_answer(answer: str, spec: AnswerSpec) -> list[Candidate]:
    """The candidates of a text that `read_candidates` gave. Raises LimitExceeded."""
    if len(answer) > 2 * MAX_LENGTH:
        raise LimitExceeded("length", MAX_LENGTH, "characters")
    contents, _, order = answer.partition(_IN_TURN)
    boxes = [read_box(content, spec) for content in contents.split(_BETWEEN_BOXES)]
    if sum(map(len, boxes)) > MAX_ITEMS:
        raise LimitExceeded("list", MAX_ITEMS, "items")
    resolver = Resolver(spec)
    candidates = _in_own_groups([resolver.resolved(candidates) for candidates in boxes])
    return written_out(_labelled_in_turn(candidates, order.split(", "), spec) if order else candidates)


def _labelled_in_turn(candidates: list[Candidate], order: list[str], spec: AnswerSpec) -> list[Candidate]:
    """Give out the labels in order, if none is given yet and there is one for each formula or list."""
    units = [candidate.group if spec.as_lists else place for place, candidate in enumerate(candidates)]
    if (
        len(set(units)) != len(order)
        or not labels.REGIMES.issuperset(order)
        or any(each.label for each in candidates)
    ):
        return candidates
    label = dict(zip(dict.fromkeys(units), order, strict=True))
    return [replace(candidate, label=label[unit]) for candidate, unit in zip(candidates, units, strict=True)]


def _in_own_groups(boxes: list[list[Candidate]]) -> list[Candidate]:
    return [
        replace(candidate, group=candidate.group * len(boxes) + place) if len(boxes) > 1 else candidate
        for place, candidates in enumerate(boxes)
        for candidate in candidates
    ]

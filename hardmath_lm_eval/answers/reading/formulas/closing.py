"""Which of a response's closing boxes make up its answer, and what the text around them adds."""

import re
from dataclasses import replace
from typing import NamedTuple

from ....util.files import printable
from ...latex.limits import MAX_ITEMS, MAX_LENGTH, LimitExceeded
from .. import boxed, extract
from ..boxed import Box
from ..stated import last_statement
from . import hedges, labels, prose
from .boxes import standing
from .candidates import Candidate, written_out
from .definitions import Definition, Resolver, keys_in
from .indices import LETTERS
from .listing import PHASES, read_box
from .spec import AnswerSpec

_BETWEEN_BOXES = " ; "  # in the text of an answer
_IN_TURN = " ; in turn: "  # before the regimes that the prose gives to a whole list
_NEAR = 400  # characters of prose that may stand between the boxes of one answer
_CLOSING_TEXT = 3_000  # characters on either side of the boxes in which a symbol may be defined
_CLOSING_TEXT_IF_FREE = 600  # where a symbol needs no value, one from the working is not held against it
_MAX_EXPLAINED = 4  # boxes of an answer that takes definitions from the text
_ALTERNATIVE = re.compile(r"\b(?:or|alternatively|either|maybe|perhaps|possibly)\b", re.IGNORECASE)
_SENTENCE = re.compile(r"(?<![\\\w])[A-Za-z]+ [a-z]{2,} [a-z]{2,}")


class _Part(NamedTuple):
    box: Box
    candidates: list[Candidate]
    label: str | None = None  # from the prose


def read_candidates(response: str, spec: AnswerSpec) -> tuple[str, list[Candidate]]:
    """The final answer's text and its candidates. Raises NoAnswer or LimitExceeded.

    The text holds the labels and definitions that stood outside the boxes, so `read_answer` needs no more.
    """
    text = extract.visible_text(response)
    parts = _closing_parts(text, spec)
    if not parts:
        stated = (spec.has_one_value and hedges.stated_term(text)) or last_statement(text)
        if "boxed" in stated and any(boxed.boxes(stated)):
            raise extract.NoAnswer("its box is taken back")
        start = max(text.rfind(stated), 0)
        parts = [_Part(Box(start, start + len(stated), stated), read_box(stated, spec))]
    texts, boxes = [], []
    for part, additions in zip(parts, _additions(text, parts, spec), strict=True):
        content = part.box.content.replace(_BETWEEN_BOXES, "; ")
        others = hedges.unboxed_alternatives(text, part.box, spec) if spec.has_one_value else []
        content = r" \text{ or } ".join([content, *others])
        if additions:
            content += rf", \text{{where }} {', '.join(additions)}"
        candidates = read_box(content, spec) if additions or others else part.candidates
        boxes.append(
            [replace(candidate, label=candidate.label or part.label) for candidate in candidates]
            if part.label
            else candidates
        )
        texts.append(f"{labels.in_words(part.label)} {content}" if part.label else content)
    order: list[str] = []
    if spec.parts > 1 and not any(candidate.label for candidates in boxes for candidate in candidates):
        order = labels.in_turn(text[: parts[0].box.start], text[parts[-1].box.end :], spec)
    candidates = _put_together(boxes, order, spec)
    is_ordered = order and any(candidate.label for candidate in candidates)
    return printable(
        _BETWEEN_BOXES.join(texts) + (_IN_TURN + ", ".join(order) if is_ordered else "")
    ), candidates


def read_answer(answer: str, spec: AnswerSpec) -> list[Candidate]:
    """The candidates of a text that `read_candidates` gave. Raises LimitExceeded."""
    if len(answer) > 2 * MAX_LENGTH:
        raise LimitExceeded("length", MAX_LENGTH, "characters")
    contents, _, order = answer.partition(_IN_TURN)
    boxes = [read_box(content, spec) for content in contents.split(_BETWEEN_BOXES)]
    return _put_together(boxes, order.split(", ") if order else [], spec)


def _put_together(boxes: list[list[Candidate]], order: list[str], spec: AnswerSpec) -> list[Candidate]:
    if sum(map(len, boxes)) > MAX_ITEMS:
        raise LimitExceeded("list", MAX_ITEMS, "items")
    resolver = Resolver(spec)
    candidates = _in_own_groups([resolver.resolved(candidates) for candidates in boxes])
    return written_out(_labelled_in_turn(candidates, order, spec))


def _labelled_in_turn(candidates: list[Candidate], order: list[str], spec: AnswerSpec) -> list[Candidate]:
    """Give out the labels in order, but only if there is one for each formula or list."""
    units = [candidate.group if spec.as_lists else place for place, candidate in enumerate(candidates)]
    if len(set(units)) != len(order) or not labels.REGIMES.issuperset(order):
        return candidates
    label = dict(zip(dict.fromkeys(units), order, strict=True))
    return [replace(candidate, label=label[unit]) for candidate, unit in zip(candidates, units, strict=True)]


def _in_own_groups(boxes: list[list[Candidate]]) -> list[Candidate]:
    return [
        replace(candidate, group=candidate.group * len(boxes) + place) if len(boxes) > 1 else candidate
        for place, candidates in enumerate(boxes)
        for candidate in candidates
    ]


def _closing_parts(text: str, spec: AnswerSpec) -> list[_Part]:
    """Boxes from the end, until every regime has its formula or list; then in reading order.

    Values with only "and", "or" or a comma between them always count, so a hedge is never cut off.
    Boxed working is passed over.
    """
    standing_boxes = standing(text, spec)
    taken: list[_Part] = []
    later: list[Candidate] = []
    step: _Part | None = None  # the last box, where that is only working
    last, length = None, 0  # the box looked at before this one; the characters read
    for place, box in enumerate(standing_boxes):
        if any(box.content == part.box.content for part in taken) and not (later and later[0].label):
            continue
        is_joined = last is None or extract.are_joined(text, box, last)
        if last and later and spec.has_one_value and not is_joined and last.start - box.end <= _NEAR:
            is_joined = hedges.are_rivals(text, box, last, later, spec)
        if last and not is_joined and (_is_whole(later, spec) or last.start - box.end > _NEAR):
            break
        if (length := length + len(box.content)) > MAX_LENGTH:
            raise LimitExceeded("length", MAX_LENGTH, "characters")
        part = _Part(box, read_box(box.content, spec))
        is_last_resort = not taken and place == len(standing_boxes) - 1
        if (
            not any(candidate.formula for candidate in part.candidates)
            and _is_in_code(text, box)
            and not is_last_resort
        ):
            continue
        is_alternative = (
            bool(taken) and is_joined and _ALTERNATIVE.search(text, box.end, last.start if last else 0)
        )
        last = box
        new = _values(part.candidates, later, spec)
        is_beside = spec.has_one_value and hedges.is_of_another_quantity(text, box)
        if is_beside or (not is_alternative and _is_working(part, new, later, spec)):
            step = step or part
            continue
        # Prose labels a box only if the box holds one regime's answer and says nothing itself.
        is_single = len({candidate.group for candidate in new}) == 1 if spec.as_lists else len(new) == 1
        if spec.parts > 1 and is_single and not any(candidate.label for candidate in new):
            start = standing_boxes[place + 1].end if place + 1 < len(standing_boxes) else 0
            part = part._replace(
                label=labels.around(text[start : box.start], text[box.end : box.end + 120], spec)
            )
            new = [replace(candidate, label=part.label) for candidate in new]
        if taken and not is_joined and (_is_whole(new, spec) or _is_superseded(new, later, spec)):
            break
        taken.append(part)
        later = _in_own_groups([new, later])
    return taken[::-1] or ([step] if step else [])


def _values(candidates: list[Candidate], later: list[Candidate], spec: AnswerSpec) -> list[Candidate]:
    """The candidates that may be what is asked for, and are no definitions or steps on the way."""
    used = (
        {key for candidate in [*candidates, *later] for key in keys_in(candidate.formula)}
        if spec.as_lists
        else set()
    )

    def is_step(candidate: Candidate) -> bool:
        if not candidate.name or spec.is_subject(candidate.name) or not candidate.formula:
            return False
        if spec.as_lists:
            definition = Definition.of(candidate, spec)
            return bool(
                definition
                and (
                    definition.degree > 1
                    or candidate.name.startswith(PHASES)
                    or any(map(definition.fits, used))
                )
            )
        if spec.is_asked(candidate.name) is False:
            return True
        if spec.has_free_constants and ("'" in candidate.name or candidate.name in ("s", "tau")):
            return True
        return spec.variable not in candidate.variables

    return [candidate for candidate in candidates if not candidate.is_aside and not is_step(candidate)]


def _is_working(part: _Part, values: list[Candidate], later: list[Candidate], spec: AnswerSpec) -> bool:
    if not values:
        return bool(part.candidates or later)
    if not later:
        return False
    is_sentence = bool(_SENTENCE.search(part.box.content))
    if not _is_whole(later, spec):
        return is_sentence and not any(candidate.formula for candidate in values)
    # Before a whole answer, only a bare value is a second answer.
    symbols = spec.known.union(
        *(candidate.variables for candidate in later), LETTERS if spec.as_lists else ()
    )
    is_general = not any(candidate.formula and candidate.variables <= symbols for candidate in values)
    return is_general or (is_sentence and not any(candidate.label for candidate in values))


def _is_whole(candidates: list[Candidate], spec: AnswerSpec) -> bool:
    if spec.as_lists:
        return len({candidate.label or candidate.group for candidate in candidates}) >= spec.parts
    has_a_list = len({candidate.group for candidate in candidates}) < len(candidates)
    return len(candidates) >= spec.parts or has_a_list


def _is_superseded(earlier: list[Candidate], later: list[Candidate], spec: AnswerSpec) -> bool:
    """A later box for the same regime corrects it. Of three regimes, two may share a vague label."""
    repeated = {candidate.label for candidate in earlier} & {candidate.label for candidate in later}
    return bool(repeated - {None, *(("large", "below") if spec.parts > 2 else ())})


def _is_in_code(text: str, box: Box) -> bool:
    """A box in a program, as in print("\\boxed{%s}" % y), is a template."""
    return text.count("```", 0, box.start) % 2 == 1


def _additions(text: str, parts: list[_Part], spec: AnswerSpec) -> list[list[str]]:
    """For each box, the definitions and ranges that the closing text gives it."""
    if len(parts) > _MAX_EXPLAINED:
        return [[] for _ in parts]
    reach = _CLOSING_TEXT_IF_FREE if spec.has_free_constants else _CLOSING_TEXT
    starts = [part.box.start for part in parts]
    before = text[max(0, starts[0] - reach) : starts[0]]
    ends = [*starts[1:], len(text)]
    gaps = [
        text[part.box.end : min(end, part.box.end + reach)] for part, end in zip(parts, ends, strict=True)
    ]
    # The stretches in reading order: text, box, text, ..., box, text.
    texts = [
        before,
        *(piece for part, gap in zip(parts, gaps, strict=True) for piece in (part.box.content, gap)),
    ]
    stretches = [prose.Stretch(piece, spec) for piece in texts]
    additions = []
    for place, part in enumerate(parts):
        earlier, (following, *rest) = stretches[: 2 * place + 1], stretches[2 * place + 2 :]
        around, after = (
            ([following, *rest, *earlier], following.first_clause()) if rest else (earlier, following)
        )
        additions.append(prose.additions(part.candidates, around, after, spec))
    return additions

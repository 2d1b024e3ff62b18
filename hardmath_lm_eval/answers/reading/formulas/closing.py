"""Which of a response's closing boxes make up its answer, and what the text around them adds."""

import re
from dataclasses import replace
from typing import NamedTuple

from ....util.files import printable
from ...latex.limits import MAX_ITEMS, MAX_LENGTH, LimitExceeded
from .. import extract
from . import hedges, labels, prose
from .boxes import standing
from .definitions import Definition, Resolver, keys_in
from .form import Form
from .indices import LETTERS
from .listing import PHASES, read_box
from .offers import Offer, written_out

_BETWEEN_BOXES = " ; "  # in the text of an answer
_IN_TURN = " ; in turn: "  # before the regimes that the prose gives to a whole list
_NEAR = 400  # characters of prose that may stand between the boxes of one answer
_CLOSING_TEXT = 3_000  # characters on either side of the boxes in which a symbol may be defined
_CLOSING_TEXT_IF_FREE = 600  # where a symbol needs no value, one from the working is not held against it
_MAX_EXPLAINED = 4  # boxes of an answer that takes definitions from the text
_ALTERNATIVE = re.compile(r"\b(?:or|alternatively|either|maybe|perhaps|possibly)\b", re.IGNORECASE)
_SENTENCE = re.compile(r"(?<![\\\w])[A-Za-z]+ [a-z]{2,} [a-z]{2,}")


class _Part(NamedTuple):
    box: extract.Box
    offers: list[Offer]
    label: str | None = None  # from the prose


def read_offers(response: str, form: Form) -> tuple[str, list[Offer]]:
    """The final answer's text and its offers. Raises NoAnswer or LimitExceeded.

    The text holds the labels and definitions that stood outside the boxes, so `read_answer` needs no more.
    """
    text = extract.visible_text(response)
    parts = _closing_parts(text, form)
    if not parts:
        stated = (form.has_one_value and hedges.stated_term(text)) or extract.last_statement(text)
        if "boxed" in stated and any(extract.boxes(stated)):
            raise extract.NoAnswer("its box is taken back")
        start = max(text.rfind(stated), 0)
        parts = [_Part(extract.Box(start, start + len(stated), stated), read_box(stated, form))]
    texts, boxes = [], []
    for part, additions in zip(parts, _additions(text, parts, form), strict=True):
        content = part.box.content.replace(_BETWEEN_BOXES, "; ")
        others = hedges.unboxed_alternatives(text, part.box, form) if form.has_one_value else []
        content = r" \text{ or } ".join([content, *others])
        if additions:
            content += rf", \text{{where }} {', '.join(additions)}"
        offers = read_box(content, form) if additions or others else part.offers
        boxes.append(
            [replace(offer, label=offer.label or part.label) for offer in offers] if part.label else offers
        )
        texts.append(f"{labels.in_words(part.label)} {content}" if part.label else content)
    order: list[str] = []
    if form.parts > 1 and not any(offer.label for offers in boxes for offer in offers):
        order = labels.in_turn(text[: parts[0].box.start], text[parts[-1].box.end :], form)
    offers = _put_together(boxes, order, form)
    is_ordered = order and any(offer.label for offer in offers)
    return printable(_BETWEEN_BOXES.join(texts) + (_IN_TURN + ", ".join(order) if is_ordered else "")), offers


def read_answer(answer: str, form: Form) -> list[Offer]:
    """The offers of a text that `read_offers` gave. Raises LimitExceeded."""
    if len(answer) > 2 * MAX_LENGTH:
        raise LimitExceeded("length", MAX_LENGTH, "characters")
    contents, _, order = answer.partition(_IN_TURN)
    boxes = [read_box(content, form) for content in contents.split(_BETWEEN_BOXES)]
    return _put_together(boxes, order.split(", ") if order else [], form)


def _put_together(boxes: list[list[Offer]], order: list[str], form: Form) -> list[Offer]:
    if sum(map(len, boxes)) > MAX_ITEMS:
        raise LimitExceeded("list", MAX_ITEMS, "items")
    resolver = Resolver(form)
    offers = _in_own_groups([resolver.resolved(offers) for offers in boxes])
    return written_out(_labelled_in_turn(offers, order, form))


def _labelled_in_turn(offers: list[Offer], order: list[str], form: Form) -> list[Offer]:
    """Only if there is a label for each formula or list."""
    units = [offer.group if form.as_lists else place for place, offer in enumerate(offers)]
    if len(set(units)) != len(order) or not labels.REGIMES.issuperset(order):
        return offers
    label = dict(zip(dict.fromkeys(units), order, strict=True))
    return [replace(offer, label=label[unit]) for offer, unit in zip(offers, units, strict=True)]


def _in_own_groups(boxes: list[list[Offer]]) -> list[Offer]:
    return [
        replace(offer, group=offer.group * len(boxes) + place) if len(boxes) > 1 else offer
        for place, offers in enumerate(boxes)
        for offer in offers
    ]


def _closing_parts(text: str, form: Form) -> list[_Part]:
    """Boxes from the end, until every regime has its formula or list; then in reading order.

    Values with only "and", "or" or a comma between them always count, so a hedge is never cut off.
    Boxed working is passed over.
    """
    found = standing(text, form)
    taken: list[_Part] = []
    later: list[Offer] = []
    step: _Part | None = None  # the last box, where that is only working
    last, length = None, 0  # the box looked at before this one; the characters read
    for place, box in enumerate(found):
        if any(box.content == part.box.content for part in taken) and not (later and later[0].label):
            continue
        is_joined = last is None or extract.are_joined(text, box, last)
        if last and later and form.has_one_value and not is_joined and last.start - box.end <= _NEAR:
            is_joined = hedges.are_rivals(text, box, last, later, form)
        if last and not is_joined and (_is_whole(later, form) or last.start - box.end > _NEAR):
            break
        if (length := length + len(box.content)) > MAX_LENGTH:
            raise LimitExceeded("length", MAX_LENGTH, "characters")
        part = _Part(box, read_box(box.content, form))
        is_last_resort = not taken and place == len(found) - 1
        if not any(offer.formula for offer in part.offers) and _is_in_code(text, box) and not is_last_resort:
            continue
        is_alternative = (
            bool(taken) and is_joined and _ALTERNATIVE.search(text, box.end, last.start if last else 0)
        )
        last = box
        new = _values(part.offers, later, form)
        is_beside = form.has_one_value and hedges.is_of_another_quantity(text, box)
        if is_beside or (not is_alternative and _is_working(part, new, later, form)):
            step = step or part
            continue
        # Prose labels a box only if the box holds one regime's answer and says nothing itself.
        is_single = len({offer.group for offer in new}) == 1 if form.as_lists else len(new) == 1
        if form.parts > 1 and is_single and not any(offer.label for offer in new):
            start = found[place + 1].end if place + 1 < len(found) else 0
            part = part._replace(
                label=labels.around(text[start : box.start], text[box.end : box.end + 120], form)
            )
            new = [replace(offer, label=part.label) for offer in new]
        if taken and not is_joined and (_is_whole(new, form) or _is_superseded(new, later, form)):
            break
        taken.append(part)
        later = _in_own_groups([new, later])
    return taken[::-1] or ([step] if step else [])


def _values(offers: list[Offer], later: list[Offer], form: Form) -> list[Offer]:
    """The offers that may be what is asked for, and are no definitions or steps on the way."""
    used = {key for offer in [*offers, *later] for key in keys_in(offer.formula)} if form.as_lists else set()

    def is_step(offer: Offer) -> bool:
        if not offer.name or form.is_subject(offer.name) or not offer.formula:
            return False
        if form.as_lists:
            found = Definition.of(offer, form)
            return bool(
                found and (found.degree > 1 or offer.name.startswith(PHASES) or any(map(found.fits, used)))
            )
        if form.is_asked(offer.name) is False:
            return True
        if form.has_free_constants and ("'" in offer.name or offer.name in ("s", "tau")):
            return True
        return form.variable not in offer.variables

    return [offer for offer in offers if not offer.is_aside and not is_step(offer)]


def _is_working(part: _Part, values: list[Offer], later: list[Offer], form: Form) -> bool:
    if not values:
        return bool(part.offers or later)
    if not later:
        return False
    is_sentence = bool(_SENTENCE.search(part.box.content))
    if not _is_whole(later, form):
        return is_sentence and not any(offer.formula for offer in values)
    # Before a whole answer, only a bare value is a second answer.
    symbols = form.known.union(*(offer.variables for offer in later), LETTERS if form.as_lists else ())
    is_general = not any(offer.formula and offer.variables <= symbols for offer in values)
    return is_general or (is_sentence and not any(offer.label for offer in values))


def _is_whole(offers: list[Offer], form: Form) -> bool:
    if form.as_lists:
        return len({offer.label or offer.group for offer in offers}) >= form.parts
    has_a_list = len({offer.group for offer in offers}) < len(offers)
    return len(offers) >= form.parts or has_a_list


def _is_superseded(earlier: list[Offer], later: list[Offer], form: Form) -> bool:
    """A later box for the same regime corrects it. Of three regimes, two may share a vague label."""
    repeated = {offer.label for offer in earlier} & {offer.label for offer in later}
    return bool(repeated - {None, *(("large", "below") if form.parts > 2 else ())})


def _is_in_code(text: str, box: extract.Box) -> bool:
    """A box in a program, as in print("\\boxed{%s}" % y), is a template."""
    return text.count("```", 0, box.start) % 2 == 1


def _additions(text: str, parts: list[_Part], form: Form) -> list[list[str]]:
    """For each box, the definitions and ranges that the closing text gives it."""
    if len(parts) > _MAX_EXPLAINED:
        return [[] for _ in parts]
    reach = _CLOSING_TEXT_IF_FREE if form.has_free_constants else _CLOSING_TEXT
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
    stretches = [prose.Stretch(piece, form) for piece in texts]
    found = []
    for place, part in enumerate(parts):
        earlier, (following, *rest) = stretches[: 2 * place + 1], stretches[2 * place + 2 :]
        around, after = (
            ([following, *rest, *earlier], following.first_clause()) if rest else (earlier, following)
        )
        found.append(prose.additions(part.offers, around, after, form))
    return found

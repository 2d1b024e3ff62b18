"""The boxes that a response stands by, each with the rest of its formula or list."""

import re

from ...latex import tree
from .. import extract, surroundings
from ..boxed import Box, boxes
from . import labels, syntax
from .spec import AnswerSpec
from .spelling import plain_tokens

_REACH = 120  # characters before a box that may say which roots it holds
_MAX_CONTINUED = 8  # boxes, from the last
_LIST = re.compile(r"(?:\\left)?\[((?:\\sqrt\[\d+\]|[^][])*?)(?:\\right)?\]")


def standing(text: str, spec: AnswerSpec) -> list[Box]:
    """Last first. One that is taken back is passed over; if an answer in words replaces it, all are."""
    kept: list[Box] = []
    for box in boxes(text):
        if extract.is_disowned(text, box):
            if not kept and extract.states_answer(text[box.end :]):
                break
        else:
            kept.append(_in_its_formula(text, box, spec) if len(kept) < _MAX_CONTINUED else box)
    return _with_lists_joined(text, kept, spec) if spec.as_lists else kept


def _in_its_formula(text: str, box: Box, spec: AnswerSpec) -> Box:
    """A sign, a factor or a term just outside a box belongs to its value."""
    whole = surroundings.formula(text, box, lambda formula: _completes(formula, spec))
    return box._replace(content=whole) if whole else box


def _completes(text: str, spec: AnswerSpec) -> bool:
    """Whether the text, with (1) for the box, is a formula that says more than the box."""
    tokens = plain_tokens(text)
    node = syntax.parsed(tokens) if len(tokens) > 3 else None
    return node is not None and node != tree.number(1) and tree.variables(node) <= spec.known


def _members(box: Box) -> str:
    return listed[1] if (listed := _LIST.fullmatch(box.content)) else box.content


def _with_lists_joined(text: str, kept: list[Box], spec: AnswerSpec) -> list[Box]:
    """Under one regime, "regular roots" and "singular roots" in boxes of their own are one list."""
    joined: list[Box] = []
    later_lead = ""
    for place, box in enumerate(kept):
        lead = text[kept[place + 1].end if place + 1 < len(kept) else 0 : box.start]
        is_same_regime = len(later_lead) < 2 * _REACH and not labels.names_any(later_lead, spec)
        kind, later_kind = labels.kind_of_roots(lead[-_REACH:]), labels.kind_of_roots(later_lead[-_REACH:])
        if kind and later_kind and kind != later_kind and is_same_regime:
            later = joined.pop()
            joined.append(Box(box.start, later.end, f"{_members(box)}, {_members(later)}"))
        else:
            joined.append(box)
        later_lead = lead
    return joined

"""What a reply's words do with its values: join two, offer another, or take one back."""

import re
from enum import Enum

from . import cues
from .boxed import Box
from .segments import has_lines, lead, tail, unboxed_values, words

NEAR = 400  # characters between values that still belong to one closing
_AFTERWORD = 2_000  # characters after the answer in which it may be taken back
_JOINT = re.compile(
    r"(?:[\s,;]|\band\b|(?:^|(?<= ))(?:[-•]|\d[.)])(?= |$)"
    r"|\\?[A-Za-z]{1,8}(?:_ ?\w{1,8} ?)?(?:\([^()]{1,12}\))? ?=)*+"
)
_NUMBERING = re.compile(
    r"(?i)\b(?:\d+|[A-C]|first|second|third|fourth|one|another|other|the|and|while)\b|[^\w✓✗✅❌]"
)
_ENDS_CLAUSE = re.compile(r"$|[,;.)!?，]|\(|(?:if|depending|instead|otherwise|as well|too)\b")
_MEASURED = re.compile(r"\\text\{ ?[A-Za-z]+ ?\}|\\mathrm|%|°|\\circ")
_NEXT_PROBLEM = re.compile(r"\n\W{0,4}(?:Question|Problem|Q)\b[^\n]{0,4}:")
_STRUCK = re.compile(r"(?:\$+|\\\))~~")
_BREAKS_OFF = re.compile(r"(?: [a-z]+,?){3}\s*\Z")
_HAS_WORDS = re.compile(r"[^\W_]|❌")


class Link(Enum):
    """How a value stands to the next, by what is written between them in an answer's text."""

    LIST = ", "
    CHOICE = r" \text{ or } "
    ROUNDING = r" \approx "
    APART = "; "


def link(text: str, earlier: Box, later: Box, several: bool) -> Link:
    """`several` says that the problem may ask for more than one value."""
    if later.start - earlier.end > 2 * _AFTERWORD:
        return Link.APART
    gap = words(text[earlier.end : later.start])
    if _JOINT.fullmatch(gap):
        return Link.LIST
    if len(gap) > NEAR // 2:
        return Link.APART
    if len(gap) < 30 and cues.RESTATEMENT.search(gap):
        return Link.ROUNDING
    if cues.OFFER.fullmatch(cues.CONCLUSION.sub("", gap)) and "rather" not in gap:
        return Link.CHOICE
    if is_revision(gap):
        return Link.APART
    if cues.CONCLUSION.search(gap) and not cues.CHOICE.match(lead(text, later.start)):
        return Link.APART
    if cues.CHOICE.search(gap) or (_is_conditional(text, earlier) and _is_conditional(text, later)):
        return Link.CHOICE
    shape = _shape(text, earlier)
    is_table_or_list = shape or not re.search(r"[A-Za-z]", _NUMBERING.sub("", gap))
    if (
        is_table_or_list
        and shape == _shape(text, later)
        and "step" not in shape
        and gap.count(".") < 3
        and _is_set_off(text, earlier, later)
    ):
        return Link.LIST
    is_one_sentence = "." not in gap and not cues.ASIDE.search(gap) and cues.NEXT_MEMBER.search(gap)
    return Link.LIST if is_one_sentence and (several or "other" in gap or "as well" in gap) else Link.APART


def _shape(text: str, value: Box) -> str:
    """The words of a value's line, less their numbering. Values in lines of one shape stand side by side."""
    after = text[value.end : value.end + 80].partition("\n")[0]
    before = text[max(0, value.start - 80) : value.start]
    before = (before if _HAS_WORDS.search(after) else before.rstrip("\\$[( \n")).rpartition("\n")[2]
    before = before.rstrip("\\$[( ")
    return _NUMBERING.sub("", words(after if "boxed" in before else f"{before} {after}")).lower()


def _is_set_off(text: str, earlier: Box, later: Box) -> bool:
    """Whether no whole sentence stands between two values."""
    own = len(tail(text, earlier.end)) + len(lead(text, later.start))
    return len(words(text[earlier.end : later.start])) < own + 8


def is_revision(passage: str) -> bool:
    """In "if that is wrong", nothing is revised."""
    passage = cues.SUPPOSITION.sub("", passage)
    return bool(cues.REVISION.search(passage) or cues.ADMISSION.search(passage))


def _is_conditional(text: str, value: Box) -> bool:
    return bool(
        cues.CONDITION.search(lead(text, value.start))
        or cues.CONDITION.match(tail(text, value.end).lstrip("(, "))
    )


def _is_claimed(text: str, value: Box) -> bool:
    before = text[max(0, value.start - 60) : value.start]
    return any(not _HAS_WORDS.search(words(before[claim.end() :])) for claim in cues.CLAIM.finditer(before))


def is_plain(text: str, box: Box) -> bool:
    """Whether the reply ends with this box, and no cue can bear on it. Most replies do, so this is quick."""
    if text[box.end :].strip("\\$]).*` \n") or "boxed" in box.content or has_lines(box.content):
        return False
    before = text[max(0, box.start - 200) : box.start].rstrip("\\$[(`* \n")
    sentence = before.rpartition(". ")[2].rpartition("\n\n")[2].lower()
    is_led = sentence.endswith(("=", ":", ".")) or sentence.rpartition(" ")[2].strip("`*,").isalpha()
    return is_led and sentence.isascii() and not cues.ANY_BEFORE.search(f" {sentence} ")


def is_aside(text: str, earlier: Box, later: Box, is_named: bool) -> bool:
    """Whether the later box is only a remark. `is_named`: the earlier one alone names what is asked for."""
    gap = words(text[earlier.end : later.start][: NEAR + 1])
    if (
        later.start - earlier.end > NEAR
        or is_revision(gap)
        or cues.CONCLUSION.search(gap)
        or _is_claimed(text, later)
    ):
        return False
    is_bracketed = gap.lstrip(". ").startswith("(") and gap.count("(") > gap.count(")")
    is_given = _is_claimed(text, earlier) or (is_named and not cues.CONTRAST.search(gap))
    return is_bracketed or is_given or cues.ASIDE.match(gap.lstrip(".-( ")) is not None


def is_dismissed(text: str, value: Box, problem: str = "") -> bool:
    """Whether the value is denied, only supposed, or called wrong at once."""
    if cues.DISMISSED.search(lead(text, value.start)) or _STRUCK.match(text, value.end):
        return True
    # Where the problem asks which statement is false, "B is false" is no retraction.
    after = text[value.end : value.end + 120]
    return bool(_HAS_WORDS.search(after) and cues.CALLED_WRONG.match(words(after))) and not (
        cues.REFUSAL.search(problem) or "not true" in problem or "not correct" in problem
    )


def afterword(text: str, value: Box) -> str:
    """What follows a value, up to a problem that the model goes on to set itself."""
    passage = text[value.end : value.end + _AFTERWORD]
    return _NEXT_PROBLEM.split(passage, maxsplit=1)[0] if _HAS_WORDS.search(passage) else ""


def _is_draft(text: str, value: Box) -> bool:
    """Whether the value is put forward only as a try, or as an earlier thought."""
    said = lead(text, value.start)
    draft = cues.DRAFT.search(said)
    return bool(draft) and not cues.CONTRAST.search(said) and not cues.CONCLUSION.search(said)


def is_withdrawn(text: str, value: Box) -> bool:
    """Whether a later sentence gives the value up, or a try of the value fails or breaks off."""
    if not (passage := words(afterword(text, value))):
        return False
    if (_BREAKS_OFF.search(passage[-60:]) or cues.FAILURE.search(passage[:60])) and _is_draft(text, value):
        return not cues.CONFIRMATION.search(passage)
    passage = cues.SUPPOSITION.sub("", passage)
    withdrawal = cues.WITHDRAWAL.search(passage)
    if not withdrawal or cues.CONFIRMATION.search(passage, withdrawal.end()):
        return False
    # "That answer" is the last one that was spoken of.
    between = passage[: withdrawal.start()]
    return not withdrawal["vague"] or not (re.search(r"[\d\\]", between) or cues.ASIDE.search(between))


def replacement(text: str, value: Box, is_given_up: bool) -> Box | None:
    """The value in no box that the reply goes on to put in this one's place."""
    if not (passage := afterword(text, value)):
        return None
    is_given_up = is_given_up or bool(_is_draft(text, value) and cues.CONTRAST.search(passage))
    if not is_given_up and not is_revision(passage):
        return None
    for later in reversed(list(unboxed_values(text, value, 0, len(passage)))):
        between = words(text[value.end : later.start])
        if (
            later.start < value.end
            or not cues.RESULT.search(lead(text, later.start))
            or not _stands(text, later)
        ):
            continue
        if not is_given_up and cues.CONFIRMATION.search(passage, later.end - value.end):
            return None
        # "Wait" may only begin a check, so then the value must follow at once or be called the answer.
        is_direct = is_revision(between) and (_is_claimed(text, later) or len(between.split()) < 7)
        if is_given_up or is_direct or (cues.ADMISSION.search(between) and not cues.DRAFT.search(between)):
            return later
    return None


def _stands(text: str, value: Box) -> bool:
    """Whether a value in no box ends its clause, and is not asked about, set aside or made conditional."""
    is_whole = _ENDS_CLAUSE.match(tail(text, value.end)) and not text.startswith("?", value.end)
    return bool(is_whole) and not is_dismissed(text, value) and not _is_conditional(text, value)


def alternatives(text: str, answer: Box, earlier: list[Box]) -> list[str]:
    """The other values that the closing leaves standing. `earlier` are the boxes before the answer."""
    reach = NEAR + 5 * len(answer.content)  # with room for a rival of like size
    passage, before = afterword(text, answer), text[max(0, answer.start - reach) : answer.start]
    is_doubted = _is_doubted(passage[:reach])
    near, said = [box for box in earlier if answer.start - box.end < NEAR], lead(text, answer.start)
    was_doubted = (near or said.endswith("and")) and _is_doubted(before)
    is_led = bool(cues.OR.search(said[-60:])) or _is_conditional(text, answer)
    if not (passage or was_doubted or is_led):
        return []
    around = unboxed_values(text, answer, NEAR if is_doubted or was_doubted or is_led else 0, len(passage))
    values = [value for value in around if is_like(value, answer)]
    if is_doubted:
        rivals = values + near
    else:
        rivals = [value for value in values if _is_offered(text, value, answer)]
        if was_doubted:  # a box of its own ends an earlier doubt, unless it is one of a pair
            rivals += [box for box in near if not _is_doubted(text[box.end : answer.start])]
            rivals += [value for value in values if words(text[value.end : answer.start]) == "and"]
    return [value.content for value in rivals if not is_dismissed(text, value)]


def _is_doubted(passage: str) -> bool:
    """Whether the passage says that it cannot choose, and does not go on to choose."""
    doubts = list(cues.UNSETTLED.finditer(passage))
    rest = passage[doubts[-1].end() :] if doubts else ""
    return bool(doubts) and not cues.CONCLUSION.search(rest) and not is_revision(rest)


def is_like(value: Box, answer: Box) -> bool:
    """An equation beside a bare value is working, and a measure beside one restates it."""
    is_working = "=" in value.content and "=" not in answer.content
    return not is_working and not (_MEASURED.search(value.content) and not _MEASURED.search(answer.content))


def _is_offered(text: str, value: Box, answer: Box) -> bool:
    left, right = sorted((value, answer))
    gap, rest = words(text[left.end : right.start]), tail(text, value.end)
    if cues.OFFER.fullmatch(gap) and (value is left or _ENDS_CLAUSE.match(rest)):
        return True
    if value is right and cues.RIVAL.match(rest):
        return True
    if len(gap) < NEAR // 2 and _is_conditional(text, answer) and _is_conditional(text, value):
        is_parallel = all(
            cues.CONDITION.match(tail(text, side.end).lstrip("(, ")) for side in (value, answer)
        )
        if (
            is_parallel
            or _is_claimed(text, value)
            or re.search(r"(?i)\b(?:it is|it's|otherwise,?)$", lead(text, value.start))
        ):
            return not cues.CONCLUSION.search(gap)
    said = re.split(r", (?=so )|: (?=\w)", lead(text, value.start))[-1]
    is_bare_claim = cues.FILLER.fullmatch(cues.CONCLUSION.sub("", said)) and _is_claimed(text, value)
    return value is right and bool(is_bare_claim) and _stands(text, value)

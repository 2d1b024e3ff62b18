"""The selector: which values of a response are its answer. Every grader takes its `Answer` from here.

The answer is the last box that the reply stands by, with those joined to it; else its last statement.
The choice depends on the response and the problem, and never on the gold.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...util.files import printable
from ..latex.limits import MAX_BOXES, MAX_LENGTH, LimitExceeded
from . import cues, segments, sentences, stance, surroundings, traces
from .boxed import Box, boxes
from .errors import NoAnswer, TraceOpen
from .last_word import last_word, weighed_against
from .stance import NEAR, Link
from .stated import json_answer, last_statement
from .wanted import Entry, Wanted

_CONTEXT = 3_000  # characters on either side of an entry that may label it or define its symbols
_SPECIAL_TOKEN = re.compile(r"<\|close\|>\w+|<[|｜][\w▁]{1,30}[|｜]>|</s>|<end_of_turn>|<turn\|>|<eos>")
_UNIT = re.compile(r"(?:[ $]|\\[,; )]|\\(?:text|mathrm)\{){1,5}+([A-Za-z]{2,12})\}?\$?(?:\.|\s*\Z)")
_INFERS = re.compile(
    r"""(?:\\q?quad|\\[,;\ ]|\s)*+(?:\\(?:Rightarrow|Longrightarrow|implies|therefore)\b
        |(?=\\text\w*\{\ ?(?:so|thus|hence|therefore|(?:the\ )?(?:final\ )?answer)\b)
         (?:\\text\w*\{(?:[\ ,:]|so|thus|hence|therefore|the|final|answer|result|is)*\})?)""",
    re.VERBOSE | re.IGNORECASE,
)
_LEADS_IN = re.compile(
    r"(?:\A|[=:.]|\\(?:Rightarrow|implies|therefore|approx|sim)|(?<![\\A-Za-z])[A-Za-z]{2,20},?)\Z"
)
_PART = re.compile(
    r"(?:(?<![\w)\\])\(|(?i:part) \(?|^[\s*#]{0,9})([a-h])(?:\)|(?<=art .)\b|(?<=[\n*# ].)\.(?=[ *]))",
    re.MULTILINE,
)


class Answer(NamedTuple):
    """What a reply commits to."""

    entries: Sequence[Entry]
    alternatives: Sequence[str] = ()  # other values that it leaves standing, which may only restate it
    working: str = ""  # what stands before the first entry's own prose, and may define its symbols
    last_word: str = ""  # another value, which may have taken the answer's place

    @property
    def text(self) -> str:
        *earlier, last = self.entries
        if not earlier:
            return printable(last.text)
        joint = next(
            (entry.link for entry in earlier if entry.link in (Link.CHOICE, Link.ROUNDING)), Link.LIST
        )
        return printable(joint.value.join(entry.named for entry in self.entries))

    @property
    def unit(self) -> str:
        """The word that ends the sentence just after a lone value, as kHz may."""
        word = _UNIT.match(self.entries[0].after) if len(self.entries) == 1 else None
        return word[1] if word else ""


def select(response: str, wanted: Wanted, *, is_gold: bool = False) -> Answer:
    """Raises NoAnswer or LimitExceeded. A gold's author boxes just what is asked, even inside a formula."""
    text = _visible_text(response)
    if field := json_answer(text):
        if "boxed" not in field:
            return Answer([Entry(field)])
        text = field
    values = list(boxes(text)) or [last_statement(text)]
    last = values[0]
    if len(values) == 1 and stance.is_plain(text, last):
        before = text[max(0, last.start - _CONTEXT) : last.start]
        return Answer([Entry(last.content, before, text[last.end :])])
    values = _standing(text, values, wanted.problem, is_gold)
    taken = _closing_run(text, values, wanted, is_gold)
    if is_gold:
        return Answer([entry for _, entry in taken])
    span = taken[-1][0]._replace(start=taken[0][0].start)
    earlier = [box for box in values if box.end <= span.start]
    others = stance.alternatives(text, span, earlier)
    entries = []
    for (box, entry), end in zip(taken, [*(box.start for box, _ in taken[1:]), len(text)], strict=True):
        step = min((later.start for later in values if later.start >= box.end), default=end)
        entries.append(entry._replace(after=entry.after + text[step : min(end, box.end + _CONTEXT)]))
    working = text[max(0, span.start - _CONTEXT) : earlier[0].end] if earlier else ""
    later_value = printable(last_word(text, span, wanted.problem) or weighed_against(text, span))
    return Answer(entries, [printable(other) for other in dict.fromkeys(others)][:8], working, later_value)


def final_answer(response: str, problem: str = "", *, is_gold: bool = False) -> str:
    """The text of the response's answer. Raises NoAnswer or LimitExceeded."""
    return select(response, Wanted(problem), is_gold=is_gold).text


def _visible_text(response: str) -> str:
    """What follows the reasoning trace, with GLM's box written as any other."""
    text = traces.split(response)[1]
    if text is None:
        raise TraceOpen
    if "<" in text and ("|>" in text or "<" in text[-200:]):
        text = text.replace("<|begin_of_box|>", r"\boxed{").replace("<|end_of_box|>", "}")
        text = text[:-200] + _SPECIAL_TOKEN.sub("\n", text[-200:])
    if not text or text.isspace():
        raise NoAnswer("the response is empty")
    return text


def _standing(text: str, values: list[Box], problem: str, is_gold: bool) -> list[Box]:
    """The boxes that are not taken back, last first; or the one value that stands in place of them."""
    if "```" in text:
        values = [box for box in values if not segments.is_template(text, box)] or values
    given_up: set[str] = set()
    for place, value in enumerate(values):
        if value.content in given_up:
            continue
        is_dismissed = stance.is_dismissed(text, value, problem)
        is_withdrawn = not is_gold and stance.is_withdrawn(text, value)
        if not is_gold and (later := stance.replacement(text, value, is_dismissed or is_withdrawn)):
            return [later]
        if is_withdrawn:
            break
        if not is_dismissed:
            return values[place:]
        given_up.add(value.content)
    if (stated := last_statement(text, after=values[0].end)) and not stance.is_dismissed(text, stated):
        return [stated]
    raise NoAnswer("its answer is taken back")


def _entries(text: str, values: list[Box], wanted: Wanted, is_gold: bool) -> Iterator[tuple[Box, Entry]]:
    """Last first, each with its link to the one before it here."""
    later: Box | None = None
    for place, box in enumerate(values):
        if later and stance.is_dismissed(text, box, wanted.problem):
            continue
        start = values[place + 1].end if place + 1 < len(values) else 0
        before = text[max(start, box.start - _CONTEXT) : box.start]
        after = text[box.end : min(later.start if later else len(text), box.end + _CONTEXT)]
        link = stance.link(text, box, later, wanted.several) if later else Link.APART
        inner = box._replace(content=_innermost(box.content))
        content = (
            surroundings.signed(text, inner)
            if is_gold
            else surroundings.whole_value(text, inner, wanted.problem)
        )
        lines = _solution_lines(content, wanted) if segments.has_lines(content) and not is_gold else [content]
        for number in reversed(range(len(lines))):
            inference = _INFERS.match(lines[number]) if len(lines) > 1 else None
            line = lines[number][inference.end() :] if inference else lines[number]
            above, below = (
                "".join(f" ${line}$ " for line in rows) for rows in (lines[:number], lines[number + 1 :])
            )
            yield box, Entry(line, before + above, below + after, link)
            link = Link.CHOICE if cues.OR.match(segments.words(line)) else Link.LIST
            if inference and not cues.CLAIM.search(above):
                link = Link.APART
        later = box


def _closing_run(text: str, values: list[Box], wanted: Wanted, is_gold: bool) -> list[tuple[Box, Entry]]:
    """Entries from the end until the answer is whole; then in reading order.

    Values with only "and", "or" or a comma between them always count, so a hedge is never cut off.
    """
    if len(values) > 1 and "," not in values[0].content and wanted.may_have_headings:
        if parts := boxes_by_part(text):
            return [(values[0], Entry(part)) for part in parts]
    taken: list[tuple[Box, Entry]] = []
    steps: list[tuple[Box, Entry]] = []
    later, length, follows_step = values[0], 0, False
    for box, entry in _entries(text, values, wanted, is_gold):
        kept = [entry for _, entry in taken]
        is_apart = entry.link is Link.APART or (follows_step and entry.link is not Link.CHOICE)
        is_far, previous, later = later.start - box.end > NEAR, later, box
        is_repeat = any(
            entry.named in (other.named, other.text) or entry.text == other.named for other in kept
        )
        if is_repeat and wanted.is_whole(kept):
            if is_apart:
                break
            continue
        if entry.link is Link.APART and len(kept) == 1 and box != previous:
            is_aside = stance.is_aside(text, box, previous, wanted.names_only(entry, kept[0]))
            if is_aside and wanted.is_whole([entry]) and not wanted.is_step(entry, []):
                taken, kept = [], []
        if is_apart and (kept or steps) and (is_far or (kept and wanted.is_whole(kept))):
            break
        if (length := length + len(entry.text)) > MAX_LENGTH:
            raise LimitExceeded("length", MAX_LENGTH, "characters")
        if follows_step := not (kept and entry.link is Link.CHOICE) and wanted.is_step(entry, kept):
            steps.append((box, entry))
        elif kept and is_apart and not wanted.goes_with(entry, kept):
            break
        else:
            taken.insert(0, (box, entry))
    else:
        if len(values) > MAX_BOXES and len(taken) > 1:
            raise LimitExceeded("list", MAX_BOXES, "boxes")
    return taken or steps[:1]


def _solution_lines(content: str, wanted: Wanted) -> list[str]:
    """A box with prose, inferences or working holds a solution, whose lines count as boxes."""
    lines = segments.lines(content)
    if not 0 < len(lines) <= MAX_BOXES:
        return [content]
    are_equations = len(lines) > 1 and all("=" in line and not sentences.is_doubted(line) for line in lines)
    if are_equations and wanted.asks_one and len(asked := list(filter(wanted.is_asked, lines))) == 1:
        return asked if not (inference := _INFERS.match(asked[0])) else [asked[0][inference.end() :]]
    if wanted.parts > 1:  # then each line may be a part
        is_solution = bool(_INFERS.match(lines[-1]))
    else:
        is_solution = (are_equations and wanted.is_working(lines)) or any(
            _INFERS.match(line) or sentences.is_sentence(line) or line.count("=") > 1 for line in lines
        )
    return lines if is_solution else [content]


def _innermost(content: str) -> str:
    """If a box ends in an inner box, only that one counts."""
    inner = next(boxes(content), None) if 0 < content.count("boxed") <= 3 else None
    if (
        not inner
        or "boxed" in (lead := content[: inner.start])
        or re.search(r"[\d+^/-]", content[inner.end :])
    ):
        return content
    leads_in = _LEADS_IN.search(
        segments.words(lead.rpartition("\\\\")[2] if "\\\\" in lead[:-1] else lead)[-60:]
    )
    if leads_in and not sentences.is_doubted(lead[-60:] + content[inner.end :]) and sentences.can_lead(lead):
        return _innermost(inner.content)
    return content


def boxes_by_part(text: str) -> list[str]:
    """The last box under each of the headings (a), (b) and so on; empty unless each has one."""
    by_part: dict[str, str] = {}
    for box in boxes(text):
        if headings := _PART.findall(text, max(0, box.start - 4000), box.end):
            by_part.setdefault(headings[-1], surroundings.signed(text, box))
    letters = "".join(sorted(by_part))
    return (
        [by_part[letter] for letter in letters] if len(letters) > 1 and "abcdefgh".startswith(letters) else []
    )

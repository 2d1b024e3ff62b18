"""Which text of a response is its final answer."""

import re
from itertools import dropwhile, pairwise, takewhile

from ...util.files import printable
from ..latex.limits import MAX_BOXES, LimitExceeded
from . import sentences, surroundings, traces
from .boxed import Box, boxes
from .errors import NoAnswer, TraceOpen
from .stated import json_answer, last_statement

__all__ = ["NoAnswer", "boxes", "final_answer"]  # what other folders import from here

_JOINT = re.compile(
    r"""(?:[\s,;$&{}~*]++|\\[()\[\],;:!\ \\]|\\q?quad|\\(?:text|mbox|textbf|mathrm)\b
        |(?:\.[\s$]*+|\(|\band/)?\b(?i:or)\b(?:,?\s(?:maybe|perhaps|possibly|else|alternatively|it|could|might|be)\b)*+
        |\band\b
        |\\?[A-Za-z]{1,8}(?:_\{?\w{1,8}\}?)?(?:\([^()]{1,12}\))?\s{0,3}&?=)*+""",
    re.VERBOSE,
)
_SPECIAL_TOKEN = re.compile(r"<[|｜][\w▁]{1,30}[|｜]>|</s>|<end_of_turn>|<turn\|>|<eos>")
_LAYOUT = r"(?:[\s$*}]|\\[()\[\],; ]|\\text\{)"
_MOST_NESTED = 3
_NEAR = 200  # characters of prose that can still make two boxes alternatives
_ALTERNATIVE = re.compile(
    rf"""(?:^{_LAYOUT}*+|[,;.(\n—–-]\s*+|\b(?:but|and|though)\s)
        (?:or\b|alternatively|otherwise|possibly|maybe|perhaps|depending|(?:but|whereas|while)\s(?:if|with|under)|if\s[^.]{{0,60}}?\binstead)
        |\b(?:could|might|may|can)\s(?:also|equally|just\sas\swell)\b|\b(?:could|might)\sbe{_LAYOUT}*+\\?$
        |\b(?:another|other|second|alternative|different)\s(?:\w+\s)?(?:reading|interpretation|possibility|answer|candidate|option|convention)
        |\b(?:versus|vs)\b|\b(?:option|possibility|guess|candidate)\s\w\b
        |\bequally\s(?:likely|plausible|valid|possible)|\bor{_LAYOUT}*+\\?$|或者?|也可能|^{_LAYOUT}*+/{_LAYOUT}*+\\?$""",
    re.VERBOSE | re.IGNORECASE,
)
_ALSO = re.compile(
    rf"""(?:{_LAYOUT}|[,.])*+
        (?:as\swell\sas|(?:and|while)\s(?:the\sother|another|also)(?:\s(?:root|solution|one|value))?(?:\sis)?|(?<=\n)(?:[-•]|\d[.)])\s)
        (?:{_LAYOUT}|[a-z]\s?=)*+""",
    re.VERBOSE,
)
_CORRECTION = re.compile(
    r"\b(?:wrong|incorrect|mistake|slip|error|oops|wait|actually|rather|correct(?:ion|ed|ing)|sorry|no[,:])",
    re.IGNORECASE,
)
_CONCLUSION = re.compile(r"\b(?:therefore|thus|hence|final answer)", re.IGNORECASE)
_OUTRIGHT_OR = re.compile(r"\b(?:or|alternatively)\b[^.\n\d=]*\Z", re.IGNORECASE)
_ROUNDING = re.compile(
    rf"(?:{_LAYOUT}|[,(]|or|i\.e\.|which is|that is)*+(?:approximately|about|roughly|≈"
    rf"|\\approx){_LAYOUT}*+\\?"
)
_VERDICT = r"wrong|incorrect|false|mistaken|invalid|an? (?:mistake|error|slip|typo|miscalculation)"
_CALLED_WRONG = re.compile(
    rf"(?:{_LAYOUT}|[.,;:!?(—–…-])*+(?:(?:wait|no|oops|hmm+|but|however|actually|sorry"
    rf"|hold on)\b[\s,.!:—–-]*+){{0,4}}"
    rf"(?:(?:which|that|this|it|the above)(?: (?:answer|value|result))?\s?)?"
    rf"(?:(?:is|was|would be|must be|['’]s|turns out to be) (?:\w+ly )?({_VERDICT})\b"
    rf"|(?:(?:is|was|['’]s) not|(?:is|was)n['’]t|can(?:not|['’]t) be) (?:quite |the )?(right|correct"
    rf"|answer)\b)"
    rf"|(?:{_LAYOUT}|[。，]|但是?|这个?|答案|结果)*+(?:是错|不对|不正确|有误|❌)",
    re.IGNORECASE,
)
_DENIED = re.compile(
    rf"(?:\b(?:not|never)(?: be| equal(?: to)?)?|n['’]t(?: be| equal)?|cannot be|(?:wrong"
    rf"|incorrect) (?:answer|value)(?: is| of| would be)?:?"
    rf"|\\neq?|≠|不是){_LAYOUT}{{0,9}}\\?\Z",
    re.IGNORECASE,
)
_MAY_DENY = re.compile(r"not|never|n['’]t|wrong|incorrect|\\ne|[≠不]")
_DOUBTED = re.compile(
    rf"(?:{_LAYOUT}|[.,(])*+(?:or,? (?:maybe|perhaps|possibly),?|or it (?:could|might) be"
    rf"|or(?= \$?\d+\$?(?:\.(?!\d)|\Z))) \$?(-?\d+(?:[./]\d+)?)"
)
# After an equals sign or at the start of a formula, a sign is the value's. A bullet or a dash is not.
_SIGN = re.compile(
    r"(?:(?:=|\\[(\[]|(?:^|\s)\$\$?)\s{0,3}([-−]|\\pm)(?:\s|\\[,!])*|(?:^|[\s(])([-−])\$?)\\?\Z"
)
_GOES_ON = re.compile(
    r"\s?(\^\{?\d\}?|[+/]\s?\d+|\\(?:times|cdot)\s?\d+(?:\^\{?-?\d+\}?)?)(?=\s?(?:\.(?!\d)|\$|\\[)\]]"
    r"|\Z))|\$? ([mb]illion)\b"
)
_NAME = re.compile(r"(?<![\w\\^}])([A-Za-z])\s*=\s*-?\s*\\?$")
_NAMED = re.compile(
    r"\s*((?:\\[a-z]+|[A-Za-z])(?:_\{?[\w\\]+\}?)?'*(?:\([^()]{1,12}\))?|\\text\{[^{}]+\})\s*&?="
)
_RELATION = re.compile(r"=|\\(?:implies|Rightarrow|equiv)\b")
_UNSOLVED = re.compile(r"(?=.*(?:[<>]|\\[lg]e))(?:.*?(?:\d|\|)[a-z]|.*?(?<![\\a-z])[a-z]\s?[-+^])")
_VARIABLE = re.compile(r"\\[A-Za-z]+(?:\{ ?[A-Za-z ]+\})?|([A-Za-z])")
_NEXT_MEMBER = re.compile(r"[^.]{0,80}\b(?:and|while|also|other)\b[^.]{0,80}")
_PART = re.compile(
    r"(?:(?<![\w)\\])\(|(?i:part) \(?|^[\s*#]{0,9})([a-h])(?:\)|(?<=art .)\b|(?<=[\n*# ].)\.(?=[ *]))",
    re.MULTILINE,
)


def visible_text(response: str) -> str:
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


def _gap(text: str, earlier: Box, later: Box) -> str:
    return text[earlier.end : later.start - (text[later.start - 1] == "\\")]


def _are_alternatives(gap: str) -> bool:
    if len(gap) >= _NEAR or not _ALTERNATIVE.search(gap) or _CORRECTION.search(gap):
        return False
    return not _CONCLUSION.search(gap) or _OUTRIGHT_OR.search(gap) is not None


def are_joined(text: str, earlier: Box, later: Box) -> bool:
    """Whether only commas, "and", space or a name stand between two boxes, or words that offer a choice."""
    if later.start - earlier.end > 2000:
        return False
    gap = _gap(text, earlier, later)
    return bool(_JOINT.fullmatch(gap) or _ALSO.fullmatch(gap)) or (
        earlier.content != later.content and _are_alternatives(gap)
    )


def is_disowned(text: str, box: Box, problem: str = "") -> bool:
    """Where the problem asks which statement is false, "B is false" is no retraction."""
    if called := len(text) - box.end > 1 and _CALLED_WRONG.match(text, box.end, box.end + 120):
        return not (called[1] or called[2]) or not re.search(
            rf"(?i)\b(?:{_VERDICT}|not (?:true|correct))\b", problem
        )
    before = text[max(0, box.start - 40) : box.start]
    return _MAY_DENY.search(before) is not None and _DENIED.search(before) is not None


def closing_run(text: str, problem: str = "") -> list[Box]:
    """The last box that is not taken back, with those joined to it, in reading order."""
    run: list[Box] = []
    for box in boxes(text):
        if (
            run
            and not are_joined(text, box, run[-1])
            and not _ROUNDING.fullmatch(_gap(text, box, run[-1])[:_NEAR])
        ):
            break
        if not is_disowned(text, box, problem):
            run.append(box)
        elif run or states_answer(text[box.end :]):
            break
    if len(run) > MAX_BOXES and len({box.content for box in run}) > 1:
        raise LimitExceeded("list", MAX_BOXES, "boxes")
    return run[::-1]


def states_answer(text: str) -> bool:
    try:
        return "boxed" not in last_statement(text[:1000])
    except NoAnswer:
        return False


def _with_surroundings(text: str, box: Box, content: str, problem: str) -> str:
    """Add what is said of the value outside its box, unless the problem asks for millions itself."""
    if text.endswith(("is negative \\", "is negative $\\"), 0, box.start):
        return f"-({content})"
    after = _GOES_ON.match(text, box.end, box.end + 40)
    return (
        f"({content}){after[1] or ' ' + after[2]}"
        if after and not (after[2] and after[2] in problem)
        else content
    )


def _before(text: str, box: Box) -> str:
    return text[max(0, box.start - 16) : box.start]


def _content(text: str, box: Box) -> str:
    """The box's content with the sign before it. If it ends in an inner box, only that box counts."""
    content = box.content
    if 0 < content.count("boxed") <= _MOST_NESTED:
        content = _inner(content)
    before = _before(text, box)
    if ("-" in before or "−" in before or "pm" in before) and (sign := _SIGN.search(before)):
        is_sum = re.search(r"[-+]", content) and "," not in content
        return f"{sign[1] or sign[2]} " + (f"({content})" if is_sum else content)
    return content


def _inner(content: str) -> str:
    inner = next(boxes(content), None)
    if (
        not inner
        or "boxed" in (lead := content[: inner.start])
        or re.search(r"[\d+^/-]", content[inner.end :])
    ):
        return content
    leads_in = re.search(
        rf"(?:\A|[=:.&]|\\\\|\\(?:Rightarrow|implies|quad)|(?<![\\A-Za-z])[A-Za-z]{{2,20}},?){_LAYOUT}*\\?\Z",
        lead[-60:],
    )
    is_clear = (
        leads_in and not sentences.is_doubted(lead[-60:] + content[inner.end :]) and sentences.can_lead(lead)
    )
    return _content(content, inner) if is_clear else content


def _with_name(text: str, box: Box) -> str:
    """In x = \\boxed{4}, y = \\boxed{-1}, the names say which value is which."""
    name, content = _NAME.search(_before(text, box)), _content(text, box)
    return f"{name[1]} = {content}" if name and "=" not in content else content


def _letters(text: str) -> set[str]:
    return set(_VARIABLE.findall(text)) - {""}


def _is_working(content: str, last: str, several: bool) -> bool:
    """Whether a box that stands just before the last one is a step towards it."""
    if sentences.is_sentence(content) or (content in last and sentences.is_sentence(last)):
        return True
    if not _RELATION.search(content):
        return bool(_UNSOLVED.match(content[:200])) and not _UNSOLVED.match(last[:200])
    name, last_name = _NAMED.match(content), _NAMED.match(last)
    if (
        name
        and last_name
        and _letters(content[name.end() :]) - _letters(last.rpartition("=")[2]) - {"e", "i"}
    ):
        return not several or name[1] == last_name[1]  # a formula, and then its value
    if name and last_name:  # x = 2, x = 3 is always a list; x = 2, y = 3 only if one is wanted
        return not several and name[1].partition("_")[0] != last_name[1].partition("_")[0]
    return not (several and _RELATION.search(last) and not last_name)


def _without_working(text: str, run: list[Box], several: bool) -> list[Box]:
    for place in range(len(run) - 2, -1, -1):
        gap = _gap(text, run[place], run[place + 1])
        is_listed = _are_alternatives(gap) or (
            re.search(r"(?<!\\),|\band\b", gap) and _NAMED.match(run[place].content)
        )
        if not is_listed and _is_working(run[place].content, _with_name(text, run[-1]), several):
            return run[place + 1 :]
    return run


def boxes_by_part(text: str) -> list[str]:
    """The last box under each of the headings (a), (b) and so on; empty unless each has one."""
    by_part: dict[str, str] = {}
    for box in boxes(text):
        if headings := _PART.findall(text, max(0, box.start - 4000), box.end):
            by_part.setdefault(headings[-1], _content(text, box))
    in_order = "".join(sorted(by_part))
    return (
        [by_part[letter] for letter in in_order]
        if len(by_part) > 1 and "abcdefgh".startswith(in_order)
        else []
    )


def final_answer(
    response: str, problem: str = "", several: bool | None = None, parts: int = 1, *, is_gold: bool = False
) -> str:
    """Raises NoAnswer or LimitExceeded.

    `several` says whether the answer is a list, if that is known, and `parts` that it has the parts (a),
    (b) and so on. A gold's author boxes just what is asked, even inside a formula.
    """
    text = visible_text(response)
    if field := json_answer(text):
        if "boxed" not in field:
            return printable(field)
        text = field
    if not (run := closing_run(text, problem)):
        if "boxed" in (stated := last_statement(text)) and any(boxes(stated)):
            raise NoAnswer("its box is taken back")
        return printable(stated)
    if parts > 1 and "," not in run[-1].content:
        every = list(boxes(text))[::-1]
        contents = boxes_by_part(text) or [_content(text, box) for box in every]
        if len(contents) == parts and not any(_are_alternatives(_gap(text, *pair)) for pair in pairwise(run)):
            return printable(", ".join(contents))
    if len(run) > 1:
        run = _without_working(text, run, several is not False)
    elif several and "," not in run[0].content and "pm" not in run[0].content:
        run = _members_in_prose(text, run[0])
    if len(run) == 1 and not is_gold and (formula := surroundings.exact_formula(text, run[0], problem)):
        return printable(formula)
    return printable(_listed(text, run, problem))


def _members_in_prose(text: str, last: Box) -> list[Box]:
    """Where a list is wanted, its members may be boxed one by one in a sentence."""
    run = [last]
    for box in takewhile(
        lambda other: len(run) < 9, dropwhile(lambda other: other.start >= last.start, boxes(text))
    ):
        if (
            last.start - box.end > 400
            or "," in box.content
            or not _NEXT_MEMBER.fullmatch(_gap(text, box, run[0]))
        ):
            break
        run.insert(0, box)
    return run


def _listed(text: str, run: list[Box], problem: str) -> str:
    if len(run) == 1:
        content, doubt = _content(text, run[0]), _DOUBTED.match(text, run[0].end, run[0].end + 80)
        content = _with_surroundings(text, run[0], content, problem)
        return (
            rf"{content} \text{{ or }} {doubt[1]}"
            if doubt and (content.isdigit() or len(doubt[0].split()) > 2)
            else content
        )
    named = [_with_name(text, box) for box in run]
    gaps = [_gap(text, *pair) for pair in pairwise(run)]
    if len(contents := {_content(text, box) for box in run}) == 1 and len(set(named)) < len(run):
        return contents.pop()
    if len(run) == 2 and _ROUNDING.fullmatch(gaps[0]):
        return rf"{_content(text, run[0])} \approx {run[1].content}"
    is_choice = any(re.search(r"(?i)\bor\b", gap) or _are_alternatives(gap) for gap in gaps)
    return (r" \text{ or } " if is_choice else ", ").join(dict.fromkeys(named))

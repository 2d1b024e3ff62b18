"""A final answer that stands in no box: after "the answer is" or ####, in JSON, or all alone."""

import json
import re

from ..latex.limits import MAX_LENGTH, MAX_STATEMENT_DISTANCE, LimitExceeded
from .errors import NoAnswer

_CLAIM = re.compile(
    r"""answer(?:(?<=<answer)>|(?<=final\ answer)\s?=
        |s?(?:\sto\sth\w\w?\s(?:problem|question)|,?\sin\s(?:\w{1,12}\s){1,2}form,?)?
         [*_]{0,2}(?:\s(?:is|are)\b[*_]{0,2}\s?:?|\s?:|(?<=\*\*)\s[—–]|[*_]{0,2}\s?\n))
        |答案[*_]{0,2}\s?(?:就?[是为為]\s?[:：]?|[:：])""",
    re.VERBOSE | re.IGNORECASE,
)
_DISOWNED = re.compile(
    r"""(?:(?:\b(?:if|whether|suppose|assume|unless|doubt)|n(?:o|'|’)t\s(?:think|believe|true|sure|mean))
        \s(?:that\s)?(?:the\s|my\s|our\s)?(?:final\s|correct\s|right\s)?|(?:wrong|incorrect|naive|tempting)\s|错误的?|如果|假设|若)$""",
    re.VERBOSE,
)
_STATED = re.compile(
    r"""(?:\$\$.{1,1000}?\$\$|\$[^$\n]+\$|\\\[.{1,1000}?\\\]|\\\(.{1,1000}?\\\)
        |(?!\.(?:\s|$|\*)|,\s(?!and\b|or\b|but\b)[a-z]{2,}|\s(?:because|since|which)\b|<\||</answer>|，(?![\s$\\\d或-]))[^\n。])++""",
    re.VERBOSE | re.DOTALL,
)
# What follows a stated answer and takes it back, or offers another.
_SECOND_THOUGHT = re.compile(
    r"""[\s.,*]{0,9}(?:which\sis\s(?:wrong|incorrect|impossible)
        |(?:or|maybe|perhaps|possibly|plus|minus|times|if\snot)(?:\s(?!equivalently)[a-z]{1,9}){0,3}?\s[-$\\\d]\S{0,40})""",
    re.VERBOSE | re.IGNORECASE,
)
_CORRECTED = re.compile(
    r"[\s.*]{0,9}(?i:no,? wait|wait,? no|actually|correction|sorry|oops)[,:!]?(?: it is| it's"
    r"| make that)? \$?-?\d\S{0,20}"
)
_EMOJI = re.compile("[\u2700-\u2763\u2b50\ufe0f\U0001f300-\U0001faff](?<![❌❓✗✘])")
_FENCED = re.compile(
    r"```(?:latex|tex|math|text|plaintext|txt|markdown)?[ \t]*\n\s*([^\n`]{1,1000}?)\s*\n```"
)
_HASHES = re.compile(r"(?:^|\s)####[ \t]*([^\n#]{1,200})\Z")
_JSON_FIELD = re.compile(
    r"""[{,]\s{0,80}"(?i:(?:final[ _]?)?answer)"\s{0,9}:\s{0,9}
        (?:"((?:[^"\\]|\\.){0,8000}+)"|(-?\d[\d.eE+-]{0,4000}+|true|false)|(\[[^{}]{0,8000}?\]))(?=\s{0,80}[,}])""",
    re.VERBOSE | re.DOTALL,
)
_JSON_END = re.compile(r"\}\s*(?:```[^`]{0,200})?\Z")
_JSON_TEXT = re.compile(r'"(?:[^"\\]|\\.?)*+(?:"|\Z)|\b(?:true|false|null)\b|(?<=\d)[eE]', re.DOTALL)
_ESCAPE = re.compile(r'\\(?:([\\"/])|u([0-9a-fA-F]{4})|[nt](?![a-z]))')
_LONGEST_LONE = 300  # characters of a reply that is only a value
_LONE_MARKUP = re.compile(
    r"\\(?:text|mathrm|begin|end)\s?\{[^{}]*\}|\\[A-Za-z]+|\b(?:sqrt|sin|cos|tan|log|exp|and)\b"
)
_PROSE = re.compile(r"[^\W\d_]{3}|\b(?i:is|so|no|if|we|it|to|of|or|be)\b|[^\x00-\u2fff]")
_TRAILING_UNIT = re.compile(r"(?<=[\d}$*])(?: [A-Za-z/]+){1,2}\.?\**\Z")


def _is_passed_by(rest: str) -> bool:
    """Whether the reply goes on after the object that holds a field, so that this was only an example."""
    bare = _JSON_TEXT.sub("", rest)
    return (
        "boxed" in bare + rest.rpartition('"')[2]
        or re.search(r"[A-Za-z\\]", bare.partition("```")[0].partition("}")[2]) is not None
    )


def json_answer(text: str) -> str | None:
    """The `answer` field, if the reply ends with a JSON object."""
    ending = text[-300:].rstrip()
    if not (ending.endswith("}") or "```" in ending) or not _JSON_END.search(ending):
        return None
    tail = text[-MAX_STATEMENT_DISTANCE:]
    if 'nswer"' not in tail:
        return None
    fields = list(_JSON_FIELD.finditer(tail))
    if (
        len(fields) > 1
        and fields[-2].end() == fields[-1].start()
        and fields[-2][0].lower().split('"')[1] == fields[-1][0].lower().split('"')[1]
    ):
        raise NoAnswer("its JSON object has two answers")
    if not fields or _is_passed_by(tail[fields[-1].end() :]):
        return None
    quoted, number, listed = fields[-1].groups()
    if listed:
        try:
            return ", ".join(map(str, json.loads(listed, parse_float=str))) or None
        except (ValueError, RecursionError):
            return listed
    # Models often leave LaTeX's backslashes single, so \frac must not become a form feed.
    return (
        number or _ESCAPE.sub(lambda m: m[1] or (chr(int(m[2], 16)) if m[2] else " "), quoted).strip() or None
    )


def _is_value(text: str) -> bool:
    """Whether it is mathematics with at most a unit after it, and no sentence."""
    if len(text) > _LONGEST_LONE or _PROSE.search(_LONE_MARKUP.sub(" ", _TRAILING_UNIT.sub("", text))):
        return False
    return re.search(r"[\d\\√π∞¼-¾]|[A-Za-z] ?[-+^/=]|\A\W*[A-Za-z]\W*\Z", text) is not None


def hashed_answer(text: str) -> str | None:
    """GSM8K's last line. A heading in Markdown looks alike, but has words."""
    match = _HASHES.search(text.rstrip()[-250:]) if "####" in text else None
    return (
        match[1].strip()
        if match
        and _is_value(match[1])
        and "####" not in text[: text.rfind("####")].rpartition("\n")[2][-80:]
        else None
    )


def last_statement(text: str) -> str:
    """What follows the last "the answer is", to the end of its clause; or another format's answer."""
    if answer := json_answer(text) or hashed_answer(text):
        return answer
    tail = text[-MAX_STATEMENT_DISTANCE:]
    claims = (claim for claim in reversed(list(_CLAIM.finditer(tail))) if _is_claim(tail, claim))
    if claim := next(claims, None):
        rest = tail[claim.end() :].lstrip(" \t\r\n*:─")
        if fenced := _FENCED.match(rest):
            return fenced[1]
        if not rest.startswith("```") and (stated := _STATED.match(rest, 0, MAX_LENGTH + 1)):
            if stated.end() > MAX_LENGTH:
                raise LimitExceeded("length", MAX_LENGTH, "characters")
            end = (_SECOND_THOUGHT.match(rest, stated.end()) or stated).end()
            end = corrected.end() if (corrected := _CORRECTED.match(rest, end)) else end
            answer = _EMOJI.sub("", rest[:end]).strip().strip("*_ ")
            answer = (
                answer.replace("**", "")
                if answer.count("**") % 2 and not re.search(r"\w\*\*\w", answer)
                else answer
            )
            if answer.startswith("~~"):
                raise NoAnswer("its answer is struck out")
            if answer and not re.search(r"boxed\s*\{\s*\}", answer):
                return answer
    if _is_value(alone := text.strip()) and alone.count("\n") <= 2 * alone.startswith(("$$", r"\[")):
        return alone.strip("*")
    where = f" within the limit of {len(tail):,} characters from the end" if len(tail) < len(text) else ""
    raise NoAnswer(f"there is no boxed answer and no statement of a final answer{where}")


def _is_claim(text: str, claim: re.Match[str]) -> bool:
    before = text[max(0, claim.start() - 40) : claim.start()].lower()
    if claim[0].endswith("\n") and not claim[0].rstrip("*_ \n").endswith(
        ("is", "are", "是", "为")
    ):  # a heading
        return _EMOJI.sub("", before.rpartition("\n")[2]).strip("#*_ ") in ("", "final")
    return not _DISOWNED.search(before)

"""A final answer that stands in no box: after "the answer is" or ####, in JSON, in bold, or all alone."""

import json
import re

from ..latex.limits import MAX_LENGTH, MAX_STATEMENT_DISTANCE, LimitExceeded
from . import cues, segments
from .boxed import Box
from .errors import NoAnswer

_STATED = re.compile(
    r"""(?:\$\$.{1,1000}?\$\$|\$[^$\n]+\$|\\\[.{1,1000}?\\\]|\\\(.{1,1000}?\\\)
        |(?!\.(?:\s|$|\*)|,\s(?!(?:and|or|but|plus|minus|times)\b)[a-z]{2,}|\s(?:because|since|which)\b|<\||</answer>|，(?![\s$\\\d或-]))[^\n。])++""",
    re.VERBOSE | re.DOTALL,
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
_BOLD_LINE = re.compile(
    r"(?:^|\n)[ >]*\*\*(?!Step|Check|Note|Case|\d\. )((?:(?!\*\*).){1,1900}(?<!:))\*\*[ .]*\Z"
)
_LAST_TERM = re.compile(
    r"leading(?:[- ]order)? (?:term|behaviou?r)(?: of \S+)? is:?[\s*]*\$+([^$]+)\$[\s$.*]*\Z"
)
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


def last_statement(text: str, after: int = 0) -> Box:
    """What follows the last "the answer is", to the end of its clause; or another format's answer."""
    start = max(after, len(text) - MAX_STATEMENT_DISTANCE)
    ending = _EMOJI.sub("", text[max(start, len(text) - 2000) :]).rstrip()
    bold = _BOLD_LINE.search(ending) if "**" in ending[-9:] else None
    answer = hashed_answer(text) or (bold and _is_value(bold[1]) and bold[1]) or _claimed(text, start)
    if not answer and (last_line := bold or _LAST_TERM.search(ending)):
        answer = last_line[1] if re.search(r"[\d$\\]", last_line[0]) or " " not in last_line[1] else None
    if not answer and not after and _is_value(alone := text.strip()):
        answer = alone.strip("*") if alone.count("\n") <= 2 * alone.startswith(("$$", r"\[")) else None
    if not answer:
        where = (
            f" within the limit of {MAX_STATEMENT_DISTANCE:,} characters from the end"
            if start > after
            else ""
        )
        raise NoAnswer(f"there is no boxed answer and no statement of a final answer{where}")
    return (
        answer if isinstance(answer, Box) else Box(at := max(text.rfind(answer), 0), at + len(answer), answer)
    )


def _claimed(text: str, start: int) -> Box | None:
    claims = list(cues.CLAIM.finditer(text, start))[::-1]
    if not (claim := next((claim for claim in claims if _is_claim(text, claim)), None)):
        return None
    start = len(text) - len(text[claim.end() :].lstrip(" \t\r\n*:─"))
    if fenced := _FENCED.match(text, start):
        return Box(*fenced.span(), fenced[1])
    if text.startswith(("```", "~~"), start) or not (
        stated := _STATED.match(text, start, start + MAX_LENGTH + 1)
    ):
        return None
    if len(stated[0]) > MAX_LENGTH:
        raise LimitExceeded("length", MAX_LENGTH, "characters")
    answer = _EMOJI.sub("", stated[0]).strip().strip("*_ ")
    if answer.count("**") % 2 and not re.search(r"\w\*\*\w", answer):
        answer = answer.replace("**", "")
    return Box(*stated.span(), answer) if answer and "boxed" not in answer else None


def _is_claim(text: str, claim: re.Match[str]) -> bool:
    if claim[0].endswith("\n") and not claim[0].rstrip("*_ \n").endswith(("is", "are")):  # a heading
        line = text[max(0, claim.start() - 40) : claim.start()].rpartition("\n")[2]
        return _EMOJI.sub("", line).strip("#*_ ").lower() in ("", "final")
    return not cues.DISMISSED.search(segments.lead(text, claim.end()))

"""Answers that match by spelling, not by value: words, choice letters, times and numerals in a base."""

import re
from collections.abc import Callable
from itertools import permutations

from ..latex import notation
from ..latex.rewriting import normalise
from ..latex.tokens import tokenize
from ..reading import statement
from ..reading.sentences import flattened
from ..verdict import Cause
from . import options
from .mismatch import Mismatch

Test = Callable[[str], Mismatch | None]

OTHER_WORDS = Mismatch("it is not the gold's word, choice, time or numeral", Cause.OTHER_WORDS)
UNREAD_WORDS = Mismatch("its words are not the gold's, and may mean the same", Cause.UNREADABLE)

_SWITCHES = {r"\displaystyle", r"\textstyle", r"\bf", r"\rm", r"\it", r"\large", r"\Large"}
_STYLES = "|".join(map(re.escape, notation.TEXT_STYLES | notation.MATH_STYLES | _SWITCHES))
_MARKUP = re.compile(rf"(?:{_STYLES})(?![a-z])|\\[!()\[\]{{}}]|\\left|\\right|\*\*|[{{}}$\"`]")
_SPACES = re.compile(r"(?:\\[,;: ]|\\q?quad|[~\s])+")
_JOINERS = re.compile(r"\s*(?:[,;]|\band\b)[\s,]*(?:and\b\s*)?")
_LETTER = re.compile(r"\(([A-Za-z])\)|([A-Za-z])\)?")
_CHOICE = re.compile(r"(?:(?i:option|choice|graph) )?(?:\(([A-Za-z])\)|([A-Za-z])(?:[.:)]|$))(.*)")
# After a choice letter, this is arithmetic, another choice or a doubt, not the choice's own text.
_ANOTHER_CHOICE = re.compile(
    r"^\s*[-+*/^_,]\D|^[-+*/^_\d]|(?<!\w)\([A-Za-h]\)|\b(?:and|not) \(?[A-Z]\b|\bor\b"
    r"|(?:^|[,;]) ?[A-H](?:[.:)]|$)|^\s*(?:is|was)n?\b"
    r"|(?:^\W*(?:\\[a-z]+\W*)?|\b(?i:also|maybe|perhaps|possibly|else|then)\W+)[A-H]\)?$"
)
_NAMED = re.compile(r"^[A-Za-z] ?= ?")
_TIME = re.compile(r"(\d{1,2})(?: ?: ?(\d\d)(?: ?: ?(\d\d))?)? ?(?:([ap])\.? ?m)?", re.IGNORECASE)
_NUMERAL = re.compile(
    r"(-?)\(?([0-9A-Z][0-9A-Za-z]*(?:\.[0-9A-Z]+)?)\)?(?: ?_ ?|,? \(?(?:in )?base[ -])(\w+)\)?"
)
_BASE = re.compile(r"base[- ~$]*(\w+)|(binary|octal|hexadecimal)")
_BASE_NAMES = notation.NUMBER_WORDS | {"binary": 2, "octal": 8, "hexadecimal": 16}
_MONTHS = "january february march april may june july august september october november december"
_DATE = re.compile(rf"\b(?:{'|'.join(_MONTHS.split())})\b")
_WORDS = re.compile(r"[^\W\d_]+(?:[ ,;'-]+[^\W\d_]+)*")
_YES_OR_NO = {"yes": True, "true": True, "no": False, "false": False}
_FILLER = frozenset(["a", "an", "the", "it", "is"])
_ENDING = re.compile(r"(?<=verg)(?:es?|ent|ence)$|(?<=creas)(?:es|ing)$")
_VARIANTS = re.compile(r"\\(?:left|right|[bB]igg?[lr]?)(?=[()])|(?<=\\[lg]eq)slant|(?<=\\text)(?:rm|normal)")
_QUOTED = re.compile(r"(?:\\text\{)?['‘«「]([^'‘’]+)['’»」]\}?")
_RATE = re.compile(r"(?<=[\d ,;])\\[dt]?frac\{\\text\{ ?([a-z]{4,})\}\}\{\\text\{ ?([a-z]{3,})\}\}\Z")
_ROUGHLY = re.compile(r"(?:\A\\text\{|,?\s?\\text\{,? ?or )(?:approximately|about) ?\}")
_APPROXIMATE_ASIDE = re.compile(r"\((\\approx ?[\d.]+)\)")
_EXACT_THEN_DECIMAL = re.compile(
    r"(?:\A|(?<==))((?=[^=]*\\(?:sqrt|pi|ln))(?:\\(?:sqrt|pi|ln|[dt]?frac)|[-+\d{} ])+?)"
    r"(?:= ?|(?:\\[ ,;]| )+(?:\\text\{ ?)?\((?:about )?)(-?\d+\.\d+)(?:\\l?dots|\.\.\.|\)\}?)?\Z"
)
# These close an answer in words, and add nothing to it.
_FLOURISH = re.compile(
    r"(?i) (?:(?:always )?wins|has (?:a|the) winning strategy|function|by the [\w -]+ test)$"
    r"|(?<=diverges) to (?:\+?\\infty|infinity)$|(?<=saddle) point$"
)
_CIRCLED = re.compile(r"\\textcircled\{(\d)\}|([①-⑨])")
_PERMUTED = re.compile(
    r"[ ,(]*(?:(?:and|with|or|up to|all|any|its|their|the|\w+ing|in) )*(?P<cyclic>cyclic )?"
    r"(?:permutations?|rearrangements?|(?<=any )order|(?<=up to )(?:(?:re)?order(?:ing)?|symmetry))"
    r"(?: thereof| of these)?\)?(?P<after> of)?",
    re.IGNORECASE,
)
NO_VALUE = re.compile(
    r"(?i)undefined|impossible|none of the above|I do(?: not|n't) know|.*can(?:not|'t) be determined"
    r"|(?:insufficient|not enough|additional|more) (?:information|data|constraints)(?: is)?(?: [a-z]+ed)?"
    r"|the [a-z ]+ (?:is|are):?"  # a sentence that breaks off
)

# Phrases that are mathematics, as the mathematics.
_PHRASES = {
    r"(?:there (?:is|are) )?no (?:(?:real |integer )?(?:solutions?|roots?)"
    r"|(?:such )?positive integers?|such \w+)"
    r"(?: [a-z])?(?: exists?| works)?(?:\W+\\emptyset)?|(?:the )?empty set|none|dne"
    r"|(?:it |the limit )?(?:do(?:es)? ?)?n[o']t exist|不存在|无解": r"\emptyset",
    r"(?:the set of )?(?:all|any|every) reals?(?: numbers?)?(?: [a-z])?": r"\reals",
    r"(?:the set of )?(?:all|any|every) positive reals?(?: numbers?)?(?: [a-z])?": r"(0,\infty)",
    r"(?:positive )?infinity|infinite(?:ly many)?": r"\infty",
    r"(?:negative|minus) infinity": r"-\infty",
    **{word: str(value) for word, value in notation.NUMBER_WORDS.items()},
    **{f"(?:the )?{word}": str(value) for word, value in notation.ORDINAL_WORDS.items()},
    **{f"(?:negative|minus) {word}": f"-{value}" for word, value in notation.NUMBER_WORDS.items()},
}
_PHRASE = re.compile("|".join(f"({pattern})" for pattern in _PHRASES), re.IGNORECASE)
_MEANINGS = list(_PHRASES.values())
_EXCEPT = re.compile(r"all real(?: number)?s?(?: [a-z])?,? except(?: for)? (?:[a-z] ?=)?", re.I)


def plain_text(text: str) -> str:
    """What a reader sees: no styles, braces or final stop."""
    return _SPACES.sub(" ", _MARKUP.sub("", normalise(text))).strip(" .")


def unwrapped(text: str) -> str:
    """The text without quotes or sizes, and with usual signs for "about", a rate and circled numbers."""
    text = _VARIANTS.sub("", text).replace("−", "-").replace(",...", r",\dots ").rstrip()
    if quoted := _QUOTED.fullmatch(text):
        text = quoted[1]
    if "pprox" in text or "about" in text:
        text = _ROUGHLY.sub(r"\\approx ", _APPROXIMATE_ASIDE.sub(r"\1", text))
    if "." in text and len(text) < 200:
        text = _EXACT_THEN_DECIMAL.sub(r"\1\\approx \2", text)
    if "mapsto" in text:
        text = re.sub(r"(?:\b[fgP] ?(?::|\\colon) ?)?\b([a-z]) ?\\mapsto", r"f(\1)=", text)
    if "}}{" in text:
        text = _RATE.sub(r"\\text{ \1 per \2}", text)
    if text.isascii() and "circled" not in text:
        return text
    return _CIRCLED.sub(lambda match: f"{match[1] or ord(match[2]) - ord('①') + 1}, ", text).replace(
        "且", " and "
    )


def own_words(text: str) -> list[str]:
    """What is left of a text when styles, capitals, articles and stops count for nothing."""
    flat = re.sub(r"(?<!\\)\b(?:[A-Z][a-z]+|[A-Z]{4,})", lambda word: word[0].lower(), flattened(text))
    flat = re.sub(r"^all\b|\b(?:the|is|are)\b|\ban? (?=[a-z]{3})|,(?= [a-z]{3})|\\q?quad", " ", flat)
    return tokenize(re.sub(r"\{ ?(\w) ?\}", r" \1 ", flat))


def differs_in_a_number(text: str, gold: str) -> bool:
    """Whether it has the gold's words, but for one number."""
    ours, theirs = own_words(text), own_words(gold)
    changes = [pair for pair in zip(ours, theirs, strict=False) if pair[0] != pair[1]]
    is_one_change = len(ours) == len(theirs) and len(changes) == 1
    return is_one_change and "".join(changes[0]).isdecimal() and len({n.lstrip("0") for n in changes[0]}) > 1


def split_list(text: str) -> list[str]:
    """Cut at the commas and semicolons outside all brackets."""
    pieces, depth = [""], 0
    for token in re.findall(r"\\[,;]|(?<=\d),\d{3}\b|.", text, re.DOTALL):
        depth += (token in "([{") - (token in ")]}")
        if token in ",;" and not depth:
            pieces.append("")
        else:
            pieces[-1] += token
    return [piece.strip() for piece in pieces]


def _with_permutations(flat: str) -> str:
    """Write out "(1, 2, 3) and its permutations", which covers the tuples before it, or those after "of"."""
    if not (phrase := _PERMUTED.search(flat)):
        return flat

    def written_out(match: re.Match[str]) -> str:
        entries = [entry.strip() for entry in match[1].split(",")]
        turns = [entries[k:] + entries[:k] for k in range(len(entries))]
        orders = turns if phrase["cyclic"] else permutations(entries)
        return ", ".join(dict.fromkeys(f"({','.join(order)})" for order in orders))

    sides = [flat[: phrase.start()], flat[phrase.end() :]]
    covered = int(bool(phrase["after"]))
    sides[covered] = re.sub(r"\(((?:[^(),]+,){1,3}[^(),]+)\)", written_out, sides[covered])
    return ", ".join(filter(str.strip, sides))


def as_mathematics(text: str, plain: str) -> str:
    """ "No solutions" as the empty set, and so on; other text unchanged."""
    if phrase := _PHRASE.fullmatch(plain):
        return _MEANINGS[(phrase.lastindex or 1) - 1]
    if len(text) < 300 and _PERMUTED.search(plain):
        flat = re.sub(r"\\left|\\right|\\,|\\q?quad", " ", flattened(text))
        flat = re.sub(r"\\[{}]", " ", re.sub(r"\\\{([^(){}]+)\\\}", r"(\1)", flat))
        return _with_permutations(re.sub(r"\((?: ?[a-z] ?,)+ ?[a-z] ?\) ?(?:=|\\in|is|are)", "", flat))
    if (start := _EXCEPT.match(plain)) and "\\" not in plain:
        return rf"\reals \setminus \{{{plain[start.end() :]}\}}"
    return text


def _letters(plain: str) -> list[str] | None:
    matches = [_LETTER.fullmatch(item) for item in _JOINERS.split(plain)]
    letters = [match[1] or match[2] for match in matches if match]
    return letters if len(letters) == len(matches) else None


def _choice_mismatch(plain: str, letters: list[str], problem: str) -> Mismatch | None:
    offered = _letters(plain)
    if len(letters) > 1 and re.fullmatch(r"[A-H() ]+", plain):
        offered = re.findall("[A-H]", plain)
    if offered is None and (choice := _CHOICE.fullmatch(plain)) and not _ANOTHER_CHOICE.search(choice[3]):
        offered = [choice[1] or choice[2]]
    is_ordered = statement.asks_order(problem) and not options.listed(problem)
    arranged = list if is_ordered or len(set(letters)) < len(letters) else set
    if arranged(map(str.upper, offered or ())) == arranged(map(str.upper, letters)):
        return None
    return OTHER_WORDS if offered or re.search(r"\b[A-H]+\b", plain) else UNREAD_WORDS


def _time(plain: str) -> tuple[int, int, int, str] | None:
    match = _TIME.fullmatch(plain)
    if not match or not (match[2] or match[4]):
        return None
    hour, half = int(match[1]), (match[4] or "").lower()
    if hour > 12 and not half:
        hour, half = hour - 12, "p"
    return hour, int(match[2] or 0), int(match[3] or 0), half


def _time_mismatch(plain: str, gold: tuple[int, int, int, str]) -> Mismatch | None:
    if not (offered := _time(plain)):
        return UNREAD_WORDS
    return None if offered[:3] == gold[:3] and (not gold[3] or offered[3] == gold[3]) else OTHER_WORDS


def numeral(plain: str) -> tuple[str, int] | None:
    """2314_5 as its digits and its base."""
    match = _NUMERAL.fullmatch(_NAMED.sub("", plain))
    if not match or (match[2].isalpha() and len(match[2]) == 1 and match[3] != "16"):
        return None
    base = int(match[3]) if re.fullmatch(r"[0-9]{1,2}", match[3]) else notation.NUMBER_WORDS.get(match[3])
    if not base or not 2 <= base <= 36 or any(int(d, 36) >= base for d in match[2].replace(".", "")):
        return None
    return _digits(match[1] + match[2]), base


def _digits(text: str) -> str:
    return re.sub(r"^(-?)0+(?=[^.])", r"\1", text.replace(" ", "").upper())


def asks_base(base: int, problem: str) -> bool:
    """Whether this is the last base that the problem names: any before it are those of its data."""
    named = [
        _BASE_NAMES.get(word, word) for match in _BASE.findall(problem.lower()) for word in match if word
    ]
    bases = [str(name) for name in named if str(name).isdigit()]
    return bases[-1:] == [str(base)]


def _phrases(plain: str) -> list[list[str]]:
    """The words of each member, so that "conditionally convergent" is "converges conditionally"."""
    phrases = []
    for item in _JOINERS.split(plain.lower()):
        words = [_ENDING.sub("", word) for word in re.split(r"[ '-]+", item) if word not in _FILLER]
        if _DATE.search(item):
            words = sorted(re.sub(r"(?<=\d)(?:st|nd|rd|th)$", "", w) for w in words if w != "of")
        phrases.append(sorted(words, key=lambda word: len(words) == 2 and word.endswith("ly")))
    return phrases


def _words_mismatch(offered: str, gold: str, problem: str) -> Mismatch | None:
    """Other words refute only where they put one word for another, as Monday for Tuesday."""
    subject = re.match(r"(?i)the (\w+) (?=\w+s\b)", offered)  # the series converges
    if subject and subject[1] in f"{problem} series sequence integral" and subject[1] not in gold.lower():
        offered = offered[subject.end() :]
    offered, gold = (_FLOURISH.sub("", text) for text in (offered, gold))
    offered = re.sub(r"(?i)does(?: not|n't) converge$", "diverges", offered)
    members = _JOINERS.split(gold.lower())
    if are_truths := _YES_OR_NO.keys() >= set(members):
        offered = re.sub(r"\bF\b", "false", re.sub(r"\bT\b", "true", offered))
    is_ordered = are_truths or len(set(members)) < len(members) or statement.asks_order(problem)
    order = list if is_ordered else sorted
    ours, theirs = order(_phrases(offered)), order(_phrases(gold))
    if ours == theirs:
        swapped = _phrases(offered) != _phrases(gold) and statement.asks_several(problem)
        return Mismatch("its words are in an order that may matter", Cause.UNPROVEN) if swapped else None
    words, gold_words = ({word[:4] for phrase in side for word in phrase} for side in (ours, theirs))
    is_swap = len(words - gold_words) == len(gold_words - words) == 1
    are_names = all(len(phrase) == 1 for phrase in ours + theirs) and (words != gold_words or len(words) > 1)
    is_other = len(words) == 1 and len(gold_words) == 2 and not words & gold_words
    return OTHER_WORDS if (is_swap or are_names or is_other) and "=" not in offered else UNREAD_WORDS


def _yes_or_no_mismatch(offered: str, word: str) -> Mismatch | None:
    """A yes or a no may have any explanation after it that does not waver."""
    first, _, rest = re.sub(r"[,.:;!] | [-—–(] ?", ",", offered, count=1).partition(",")
    if re.search(r"\b(?:yes|or|maybe|perhaps|but|unless|if|true|false)\b|\bno\W*$|\?", rest):
        return OTHER_WORDS
    first = "no" if re.fullmatch(r"no such \w+ exists?", first) else first
    said = _YES_OR_NO.get(" ".join(_phrases(first)[0]))
    if said is None:
        return OTHER_WORDS if " or " in first else UNREAD_WORDS
    return None if said == _YES_OR_NO[word] else OTHER_WORDS


def _is_words(gold: str, plain: str, problem: str) -> bool:
    if _DATE.search(plain.lower()):
        return True
    if not _WORDS.fullmatch(plain) or not plain.isascii() and len(plain) == 1:
        return False
    words = re.findall(r"[^\W\d_]+", plain)
    if all(len(word) == 1 or word in notation.NAMES or word in ("or", "and") for word in words):
        return False
    if "\\text" in gold or "\\mbox" in gold or plain.lower() == "no":
        return True
    if "-" in plain and any(len(word) < 4 for word in words):  # abc - a
        return False
    if len(words) == 1:  # xy is a product; so is bca, where the problem has these variables
        spans = re.sub(r"\\[A-Za-z]+", " ", " ".join(statement.math_spans(problem)))
        declared = plain.islower() and all(letter in spans for letter in plain) and len(plain) < 5
        in_sequence = len(plain) == 2 or plain in "abcdefghijklmnopqrstuvwxyz"
        return not (in_sequence or (declared and not re.search(rf"(?<!\$)\b{plain} ", problem)))
    return any(len(word) > 2 for word in words)


def matcher(gold: str, plain: str, problem: str) -> Test | None:
    """If the gold matches by spelling: a test for an answer's plain text."""
    if (time := _time(plain)) and (time[3] or ":0" in plain or statement.ASKS_TIME.search(problem)):
        if time[3] or "ratio" not in problem:
            return lambda offered: _time_mismatch(offered, time)
    if "_" in plain and (written := numeral(plain)):
        return lambda offered: (
            None
            if (numeral(offered) or (_digits(_NAMED.sub("", offered)), written[1])) == written
            else OTHER_WORDS
        )
    asks_letter = statement.ASKS_LETTER.search(problem)
    if re.fullmatch("(?=..)A?B?C?D?E?F?G?H?", plain) and (asks_letter or options.listed(problem)):
        plain = ", ".join(plain)
    if (letters := _letters(plain)) and (
        "(" in plain
        or ("\\text" in gold and letters != ["i"])
        or (plain.replace("and", "").isupper() and (max(letters) <= "H" or len(letters) > 1))
        or asks_letter
    ):
        cased = gold.strip("$ ") == plain and "(" not in plain and not asks_letter
        return lambda offered: (
            OTHER_WORDS if cased and offered.islower() else _choice_mismatch(offered, letters, problem)
        )
    if not _is_words(gold, plain, problem):
        return None
    if plain.lower() in _YES_OR_NO:
        return lambda offered: _yes_or_no_mismatch(offered.lower(), plain.lower())
    return lambda offered: _words_mismatch(offered, plain, problem)

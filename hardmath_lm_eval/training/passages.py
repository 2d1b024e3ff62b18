"""Finding known texts inside another, word for word or nearly."""

import re
import unicodedata
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

Phrase = tuple[str, ...]
NEAR = 0.7  # the share of a text's phrases that makes a near copy
_PHRASE = 5  # tokens
_FEWEST_PHRASES = 10  # with fewer, as in "Solve 2x = 6", chance alone gives a near copy
_SPREAD = 3  # a near copy lies within so many times the length of its original
_COMMON = 8  # texts; a phrase in more is a stock phrase, and shows nothing

_LAYOUT = re.compile(
    r"\\(?:left|right|displaystyle|text(?:bf|it|rm)?|math(?:rm|bf)|q?quad|[bB]igg?)\b|\\[()]"
)
_MARKUP = re.compile(
    r"\*\*|--+|==+|(?<=\n)[-*+] (?=[A-Za-z]{2})|(?<!\S)/(?=[a-z]{2})"
)  # signs that are no operators
_DRAWING = re.compile(r"\[asy\].*?(?:\[/asy\]|\Z)", re.DOTALL)
_SAME = {"dfrac": "frac", "tfrac": "frac", "dbinom": "binom", "leq": "le", "geq": "ge", "\u2212": "-"}
_TOKEN = re.compile(r"\d+(?:\.\d+)?|[^\W\d_]+|[-\u2212+*/=<>^!()|]")


class Match(NamedTuple):
    place: int  # among the known texts
    is_exact: bool
    share: float  # of its phrases


def _tokens(text: str) -> list[str]:
    """Drop what differs between two typings: case, spacing, punctuation and LaTeX's layout."""
    plain = _LAYOUT.sub(" ", _MARKUP.sub(" ", unicodedata.normalize("NFKC", text))).lower()
    return [_SAME.get(token, token) for token in _TOKEN.findall(plain)]


def _joined(tokens: Sequence[str]) -> str:
    return f" {' '.join(tokens)} "


def _phrases(tokens: Sequence[str]) -> list[Phrase]:
    """All numbers count as one, so that a problem is known with other numbers too."""
    masked = ["0" if token[0].isdigit() else token for token in tokens]
    return list(zip(*(masked[start:] for start in range(_PHRASE)), strict=False))


class Passages:
    """The work for a text grows with its length, and hardly with the number of known ones."""

    def __init__(self, texts: Sequence[str]) -> None:
        tokens = [_tokens(text) for text in texts]
        self._whole = [_joined(words) for words in tokens]
        self._short = [place for place, words in enumerate(tokens) if 0 < len(words) < _PHRASE]
        self._lengths = list(map(len, tokens))
        every = [set(_phrases(words)) for words in tokens]
        counts = Counter(chain.from_iterable(every))
        self._holders: dict[Phrase, list[int]] = defaultdict(list)
        self._by_rarest: dict[Phrase, list[int]] = defaultdict(list)
        self._telling: dict[int, set[Phrase]] = {}
        for place, text in enumerate(texts):
            if every[place]:
                self._by_rarest[min(every[place], key=counts.__getitem__)].append(place)
            telling = {
                phrase for phrase in _phrases(_tokens(_DRAWING.sub(" ", text))) if counts[phrase] <= _COMMON
            }
            if len(telling) >= _FEWEST_PHRASES:
                self._telling[place] = telling
                for phrase in telling:
                    self._holders[phrase].append(place)

    def _densest(self, place: int, phrases: Sequence[Phrase]) -> float:
        """The largest share of its phrases in one stretch. A long trace holds most of them somewhere."""
        telling, reach = self._telling[place], _SPREAD * self._lengths[place]
        window: deque[int] = deque()
        held: Counter[Phrase] = Counter()
        most = 0
        for at, phrase in enumerate(phrases):
            if phrase in telling:
                window.append(at)
                held[phrase] += 1
                while at - window[0] > reach:
                    held[left := phrases[window.popleft()]] -= 1
                    if not held[left]:
                        del held[left]
                most = max(most, len(held))
        return most / len(telling)

    def _stands_in(self, place: int, joined: str) -> bool:
        """It is no copy if its last formula goes on, as "Compute 2 + 3" does in "Compute 2 + 3 / 7"."""
        whole, at = self._whole[place], -1
        if len(last := whole.split()[-1]) > 1 and last.isalpha():
            return whole in joined
        while (at := joined.find(whole, at + 1)) >= 0:
            if not (following := joined[at + len(whole) :][:1]) or following not in "-+*/=^!":
                return True
        return False

    def within(self, text: str) -> Iterator[Match]:
        tokens = _tokens(text)
        in_order, joined = _phrases(tokens), _joined(tokens)
        phrases = set(in_order)
        likely = chain(
            self._short, *(self._by_rarest[phrase] for phrase in phrases if phrase in self._by_rarest)
        )
        exact = {place for place in likely if self._stands_in(place, joined)}
        yield from (Match(place, True, 1.0) for place in sorted(exact))
        shared = Counter(
            chain.from_iterable(self._holders[phrase] for phrase in phrases if phrase in self._holders)
        )
        for place, count in sorted(shared.items()):
            if place not in exact and count >= NEAR * len(self._telling[place]):
                if (share := self._densest(place, in_order)) >= NEAR:
                    yield Match(place, False, share)

"""The code blocks of the manual's pages."""

import re
import shlex
from typing import NamedTuple

from helpers import CHECKOUT


class Block(NamedTuple):
    language: str
    label: str  # `output`, or `title="NAME"` for a file that the reader saves
    text: str


def blocks(page, heading=None):
    text = (CHECKOUT / page).read_text(encoding="utf-8")
    if heading:
        text = text.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return [Block(*parts) for parts in re.findall(r"(?s)```(\w+) ?([^\n]*)\n(.*?)```", text)]


def hardmath_commands(block):
    """The arguments of each `hardmath` command in a block."""
    lines = block.text.replace("\\\n", "").splitlines() if block.language == "sh" else []
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("hardmath ")]

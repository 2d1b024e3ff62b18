"""Themes: the sentences that tell each operation. A user's theme is a JSON file like those in themes/."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..util.errors import InputError

Theme = Mapping[str, Any]

FIELD = re.compile(r"\{(\w+)\}")
_FOLDER = Path(__file__).with_name("themes")
_NEEDED = {
    "multiply": {"person", "a", "b"},
    "add": {"first", "second", "person"},
    "subtract": {"person", "a"},
    "divide": {"first", "a", "person"},
    "opening": set(),
    "question": {"person"},
}


def _checked(theme: Any, name: str) -> Theme:
    words = theme.get("words", {}) if isinstance(theme, dict) else None
    if not isinstance(words, dict) or not all(
        isinstance(choices, list) and choices and all(isinstance(word, str) for word in choices)
        for choices in words.values()
    ):
        raise InputError(f'The theme {name} must be a JSON object, whose "words" are lists of text.')
    for part, needed in _NEEDED.items():
        if not isinstance(theme.get(part), str):
            raise InputError(f'The theme {name} needs a sentence for "{part}".')
        fields = set(FIELD.findall(theme[part]))
        if missing := needed - fields:
            raise InputError(f'In the theme {name}, "{part}" must hold {{{min(missing)}}}.')
        if unknown := fields - needed - words.keys():
            raise InputError(
                f'In the theme {name}, "{part}" holds {{{min(unknown)}}}. Add that list to "words".'
            )
    return dict(theme)


def load_themes(chosen: str | Path | Theme | None = None) -> list[Theme]:
    """Load a theme by its name, its file or its content. None gives all of ours."""
    ours = {path.stem: path for path in sorted(_FOLDER.glob("*.json"))}
    if chosen is None:
        return [theme for name in ours for theme in load_themes(name)]
    if isinstance(chosen, Mapping):
        return [_checked(dict(chosen), "given")]
    path = ours.get(str(chosen), Path(chosen))
    try:
        return [_checked(json.loads(path.read_bytes()), str(chosen))]
    except OSError:
        raise InputError(
            f"There is no theme {str(chosen)!r}. Name a JSON file, or one of: {', '.join(ours)}."
        ) from None
    except (json.JSONDecodeError, UnicodeError) as error:
        raise InputError(f"{path} is not JSON in UTF-8: {error}. Fix it, and save it as UTF-8.") from None

"""What is known of a model, and what follows for its limit and its traces. All routes decide by this."""

from collections.abc import Mapping, Sequence
from typing import Any

from ...answers.reading import traces
from ...util.errors import InputError
from ..completion import Completion, Request
from ..options import DEFAULT_MAX_TOKENS, THINKING_MAX_TOKENS, ModelOptions, fitted
from .evidence import Evidence


class Model:
    """The defaults suit one whose tokenizer and chat template are out of sight."""

    hides_template = True  # It may be given more than the prompt that we see.
    can_learn_limit = True  # It reports which responses were cut off, and can be asked again with more room.

    def __init__(self, options: ModelOptions) -> None:
        self.options = options
        self.evidence = Evidence(options.thinking)
        self._learns_limit = self.can_learn_limit and options.thinking is None
        self._first_limit: int | None = None

    @property
    def context(self) -> int | None:
        return None

    def count_tokens(self, prompt: str) -> int | None:
        return None

    def room(self, prompt: str) -> int | None:
        """How many tokens the context has left after this prompt."""
        context = self.context
        length = None if context is None else self.count_tokens(prompt)
        return None if context is None or length is None else context - length

    def thinks(self) -> bool:
        """Whether to expect a reasoning trace, where no flag and no response says."""
        return False

    @property
    def _expected_tokens(self) -> int:
        if self._first_limit is None:
            thinks = self.thinks() if self.options.thinking is None else self.options.thinking
            self._first_limit = (
                THINKING_MAX_TOKENS if thinks or self.options.trace_opened else DEFAULT_MAX_TOKENS
            )
        return self._first_limit

    @property
    def default_tokens(self) -> int:
        """New tokens for a response, without --max-tokens. It rises once a response shows a trace."""
        return THINKING_MAX_TOKENS if self._learns_limit and self.evidence.thought else self._expected_tokens

    def limit(self, room: int | None) -> int:
        return self.options.max_tokens or fitted(self.default_tokens, room)

    def probes(self, cut_off: Sequence[Request]) -> list[Request]:
        """Where no response has ended, one with more room shows whether the others are traces."""
        is_open = self._learns_limit and self.may_hide_opening and not self.evidence.thought
        if self.options.max_tokens or not is_open:
            return []
        return [request._replace(max_tokens=THINKING_MAX_TOKENS) for request in cut_off[:1]]

    @property
    def may_hide_opening(self) -> bool:
        """Whether its template may open a trace. A response that ends with none shows that it does not."""
        is_told = self.options.trace_opened is not None or self.evidence.thinking is False
        return self.hides_template and not is_told and (self.evidence.thought or not self.evidence.ended)

    def may_be_draft(self, completion: Completion) -> bool:
        return completion.finish_reason == "length" and not completion.reasoned and self.may_hide_opening

    def shows_prompt(self, prompt: str) -> bool:
        return not self.hides_template or traces.is_rendered(prompt)

    def opening(self, prompt: str, completion: Completion, usual: str) -> str:
        """The marker that stood before a response. `usual` is the one that the run's responses close.

        Where the prompt is seen to open no trace, a response that ended by itself is read as it stands.
        """
        if own := traces.opened_by(prompt):
            return own
        if self.options.trace_opened is not None:
            return traces.THINK if self.options.trace_opened else ""
        return "" if completion.finish_reason == "stop" and self.shows_prompt(prompt) else usual

    def pinned(self) -> dict[str, Any]:
        """Defaults that must not drift between a run and its resumption, as JSON."""
        return {"default_tokens": self._expected_tokens, "learns_limit": self._learns_limit}

    def pin(self, stored: Mapping[str, Any]) -> None:
        """Take back what `pinned` gave. A run that stored nothing had 4,096 tokens."""
        tokens = stored.get("default_tokens", DEFAULT_MAX_TOKENS)
        if not isinstance(tokens, int) or tokens < 1:
            raise InputError(
                f"In run.json, default_tokens is {tokens!r:.40}. Set it to a whole number above 0."
            )
        self._first_limit, self._learns_limit = tokens, bool(stored.get("learns_limit"))
        # The journal knows a response by the limit that it was first asked with, before anything was learnt.
        self.evidence = Evidence(self.options.thinking)

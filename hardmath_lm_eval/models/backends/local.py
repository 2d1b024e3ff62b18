"""What the two back ends that load weights share: the model's config, tokenizer and revision."""

import logging
import re
from abc import abstractmethod
from collections.abc import Mapping
from datetime import date
from functools import cached_property
from typing import Any

from ...answers.reading import traces
from ...util.errors import InputError
from ...util.extras import require
from ...util.log import logger
from ..completion import Completion, Request
from ..memory import MemoryPlan
from ..options import ModelOptions, presets
from . import chat_formats, checkpoints, thinking
from .base import Backend, Messages, before_stop
from .checkpoints import Source

_TODAY = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")


def first_line(error: BaseException) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0][:200]


class LocalBackend(Backend):
    continues = True
    hides_template = False
    extra: str  # that installs it
    adapter_argument: str  # lm-eval's name for a LoRA folder

    def __init__(self, options: ModelOptions) -> None:
        super().__init__(options)
        self._date = date.today()
        self._unplannable = False

    @property
    def name(self) -> str:
        given = map(self.options.arguments.get, (*checkpoints.ADAPTER_ARGUMENTS, "delta"))
        return str(next(filter(None, given), self.options.model))

    def pinned(self) -> dict[str, Any]:
        return super().pinned() | {"date": self._date.isoformat()}

    def pin(self, stored: Mapping[str, Any]) -> None:
        super().pin(stored)
        try:
            self._date = date.fromisoformat(stored.get("date", self._date.isoformat()))
        except (ValueError, TypeError):
            raise InputError("In run.json, the pinned date is damaged. Write it as 2026-01-31.") from None

    @cached_property
    def parts(self) -> checkpoints.Parts:
        """All loading starts here, so this is where the libraries are silenced."""
        require(self.extra, "torch", "transformers")
        from transformers.utils.logging import disable_progress_bar

        disable_progress_bar()
        logging.getLogger("lm_eval.models").setLevel(logging.ERROR)
        return checkpoints.parts_of(self.options)

    def _pretrained(self, kind: str, source: Source, **options: Any) -> Any:
        import transformers

        try:
            return getattr(transformers, kind).from_pretrained(
                source.name, revision=source.revision, trust_remote_code=self.trusts_code, **options
            )
        except (OSError, ValueError) as error:
            advice = (
                "Check the name and the network. "
                "A gated model needs `hf auth login`, and a served one --base-url."
            )
            if self.parts.adapter and source == self.parts.weights and source.name != self.options.model:
                advice = f"It is the adapter's base model. {checkpoints.base_advice(self.parts.adapter)}"
            elif "trust_remote_code" in str(error):
                advice = "If you trust its code, add --model-args trust_remote_code=True."
            raise InputError(f"Cannot load {source.name}: {first_line(error)} {advice}") from None

    @property
    def trusts_code(self) -> bool:
        return bool(self.options.arguments.get("trust_remote_code"))

    @property
    def _stored_facts(self) -> dict[str, Any]:
        """What the preset knows of its own model, for use without the Hub."""
        preset = presets().get(self.options.preset or "", {})
        return preset if preset.get("model") == self.parts.weights.name else {}

    def _load_config(self) -> Any:
        try:
            return self._pretrained("AutoConfig", self.parts.weights)
        except InputError:
            if "config" not in self._stored_facts:
                raise
            from transformers import AutoConfig

            return AutoConfig.for_model(**self._stored_facts["config"])

    @cached_property
    def config(self) -> Any:
        config = self._load_config()
        if config.is_encoder_decoder:
            raise InputError(f"{self.options.model} is a {config.model_type}; name a causal language model.")
        return config

    @property
    def quantized_as(self) -> str | None:
        stored = dict(getattr(self.config, "quantization_config", None) or {})
        bits = stored.get("bits") or (
            4 if stored.get("load_in_4bit") else 8 if stored.get("load_in_8bit") else 0
        )
        return f"{stored.get('quant_method', 'quantized')}{f' {bits}-bit' * bool(bits)}" if stored else None

    @cached_property
    def tokenizer_source(self) -> Source:
        return checkpoints.tokenizer_of(self.options, self.parts)

    def _load_tokenizer(self, source: Source) -> Any:
        if converted := chat_formats.from_tekken(source):
            return converted
        # Where mistral-common is installed, transformers would take its class, which reads no prompt as text.
        tokenizer = self._pretrained("AutoTokenizer", source, mistral_format=False)
        tokenizer.chat_template = tokenizer.chat_template or chat_formats.processor_template(source)
        return tokenizer

    @cached_property
    def tokenizer(self) -> Any:
        return self._load_tokenizer(self.tokenizer_source)

    @cached_property
    def revision(self) -> str | None:
        """The Hub's commit; for a folder, a digest of its files."""
        weights, adapter, _ = self.parts
        _ = self.config  # which puts it in the Hub's cache
        revisions = [
            weights.commit("config.json"),
            adapter.commit("adapter_config.json") if adapter and adapter.name == self.options.model else None,
            checkpoints.digest_of(
                weights.name, adapter.name if adapter else None, self.options.arguments.get("delta")
            ),
        ]
        return "+".join(filter(None, revisions)) or self.options.revision

    @property
    def chat_template(self) -> str | None:
        return str(self.tokenizer.chat_template or type(self.tokenizer).__name__) if self.chat else None

    @cached_property
    def _has_coded_chat(self) -> bool:
        """Prompts are kept as text, so the code counts only if its text gives its own tokens back."""
        if chat_formats.has_own_code(self.tokenizer):
            own = self.tokenizer.apply_chat_template(
                thinking.QUESTION, tokenize=True, add_generation_prompt=True, return_dict=False
            )
            if list(own) == self._tokens(self._format.render(thinking.QUESTION)):
                return True
        elif not chat_formats.coded_mode(self.config):
            return False
        raise InputError(
            f"The chat format of {self.options.model} is code that this back end cannot run. Start `vllm "
            "serve` and give --base-url. If it is a base model, add --no-chat."
        )

    @property
    def chat(self) -> bool:
        if self.options.chat is False:
            return False
        has_template = bool(self.tokenizer.chat_template) or self._has_coded_chat
        if self.options.chat and not has_template:
            raise InputError(f"{self.options.model} has no chat template. Drop --chat.")
        if self.options.thinking is not None and not has_template:
            raise InputError(
                f"{self.options.model} has no chat template, so it has no switch for thinking. Drop "
                "--thinking or --no-thinking."
            )
        return has_template

    @property
    def longest_context(self) -> int | None:
        text = self.config.get_text_config()
        name = "max_position_embeddings"
        return (text.get(name) if isinstance(text, dict) else getattr(text, name, None)) or None

    @property
    def given_context(self) -> int | None:
        given = self.options.arguments.get("max_model_len") or self.options.arguments.get("max_length")
        if given in (None, "auto", -1):
            return None
        if short := re.fullmatch(r"(\d+)([kK])", str(given)):  # as vLLM reads them
            given = int(short[1]) * {"k": 1000, "K": 1024}[short[2]]
        if not isinstance(given, int | float) or given < 1:
            raise InputError(
                f"In --model-args, the context length is {given!r}. Give a number of tokens, or auto."
            )
        return int(given)

    @property
    def context(self) -> int | None:
        return self.given_context or self.longest_context

    @property
    def response_tokens(self) -> int:
        """The most that a response may have, with its continuation."""
        return self.limit(None) + self.options.extra_tokens

    @property
    def preset_gb(self) -> float | None:
        """The card that the preset is made for. It is planned for only where no real one is in sight."""
        return presets().get(self.options.preset or "", {}).get("card_gb")

    @abstractmethod
    def _plan(self, sequence: int) -> MemoryPlan | None:
        """For sequences of so many tokens; None if no device is in sight."""

    def plan_for(self, sequence: int) -> MemoryPlan | None:
        if self._unplannable:
            return None
        try:
            return self._plan(sequence)
        except InputError:
            raise
        except Exception as error:  # a new architecture can fail in any way, and may run all the same
            self._unplannable = True
            logger.warning(
                f"No memory plan can be made for {self.name}: {first_line(error)}. Going on without one."
            )
            return None

    def arguments(self) -> dict[str, Any]:
        weights, adapter, _ = self.parts
        tokenizer = self.tokenizer_source
        defaults = {
            "pretrained": weights.name,
            "revision": weights.revision,
            self.adapter_argument: adapter and adapter.name,
            "tokenizer": tokenizer != weights and tokenizer.name,
            "chat_template_args": self.options.thinking is not None and self._variables,
        }
        ours = {name: value for name, value in defaults.items() if value}
        given = self.options.arguments.items()
        return ours | {n: value for n, value in given if n not in (*ours, *checkpoints.ADAPTER_ARGUMENTS)}

    def loader_arguments(self) -> dict[str, Any]:
        """Prompts are rendered and traces are read here, so lm-eval's class needs none of that."""
        ours = ("enable_thinking", "chat_template_args", "think_end_token")
        return {name: value for name, value in self.arguments().items() if name not in ours}

    def thinks(self) -> bool:
        try:
            return self.chat and self._format.thinks()
        except InputError:  # a dry run needs no tokenizer, and a real one reports this later
            told = thinking.by_variables(thinking.given_variables(self.options.arguments))
            return bool(self._stored_facts.get("thinks")) if told is None else told

    @property
    def _format(self) -> thinking.ChatFormat:
        variables = thinking.given_variables(self.options.arguments)
        template = self.tokenizer.get_chat_template() if self.tokenizer.chat_template else ""
        # The date is written into the template, since transformers hands it no function of ours.
        dated = _TODAY.sub(lambda call: repr(self._date.strftime(call[2])), template)
        return thinking.ChatFormat(
            self.tokenizer, dated, ({"chat_template": dated} if dated else {}) | variables
        )

    @cached_property
    def _variables(self) -> dict[str, Any]:
        """What the chat template is told."""
        given = thinking.given_variables(self.options.arguments)
        if self.options.thinking is None or not self.chat:
            return given
        if not (switch := self._format.switch):
            raise InputError(
                f"The chat template of {self.options.model} has no switch for thinking: it ignores "
                f"{', '.join(thinking.SWITCHES)}. Drop the flag, or set the template's own variable, as in "
                """--model-args 'chat_template_args={"reasoning_effort": "low"}'."""
            )
        return given | {switch: thinking.SWITCHES[switch][self.options.thinking]}

    @cached_property
    def _own_markers(self) -> dict[str, str]:
        return self._format.own_markers if self.chat else {}

    def render(self, messages: Messages) -> str:
        return self._format.render(messages, **self._variables)

    def encode(self, prompt: str) -> list[int]:
        return self._tokens(thinking.with_own_markers(prompt, self._own_markers))

    def _tokens(self, prompt: str) -> list[int]:
        start = self.tokenizer.bos_token
        wanted = self.options.arguments.get("add_bos_token", True)
        special = wanted and not (start and prompt.startswith(start))
        return list(self.tokenizer(prompt, add_special_tokens=special, verbose=False).input_ids)

    def count_tokens(self, prompt: str) -> int:
        return len(self.encode(prompt))

    def live_stop(self, request: Request) -> list[str]:
        """What the engine may stop at. A reasoning model's trace must be able to hold anything."""
        reasons = self.options.trace_opened or traces.opened_by(request.prompt)
        return [] if reasons else list(self.stop_text(request))

    @cached_property
    def _hidden_tokens(self) -> set[int]:
        return thinking.special_tokens(self.tokenizer, self._own_markers)[1]

    def completion(self, request: Request, prompt_tokens: int, tokens: list[int], ended: bool) -> Completion:
        whole = self.tokenizer.decode([token for token in tokens if token not in self._hidden_tokens])
        whole = thinking.with_usual_markers(whole, request.prompt, self._own_markers)
        text = before_stop(whole, self.live_stop(request))
        return Completion(text, "stop" if ended or text != whole else "length", prompt_tokens, len(tokens))

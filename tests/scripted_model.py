"""One scripted model, as real weights whose tokens are forced and behind a server. A token is a byte."""

import json
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler

import tiny_models
import torch
from helpers import rows_of, serving
from lm_eval import simple_evaluate
from lm_eval.loggers import EvaluationTracker
from lm_eval.tasks import TaskManager
from transformers import GenerationMixin

from hardmath_lm_eval import tasks_folder

TASK = "hardmath_fresh_nondim_numeric"
OPENS_TRACE = tiny_models.TURNS + (
    "{% if enable_thinking is not defined or enable_thinking %}<think>{% endif %}"
    "{% if reasoning_effort is defined %}{{ reasoning_effort }}{% endif %}"
)


@dataclass
class Scripted:
    """It is right on one problem in ten. Otherwise it is wrong, or drafts the right answer and never ends."""

    folder: object
    thinks: bool = True
    rambles: bool = True
    context: int | None = None
    own_opening: str = ""  # What it writes first, although its template shows no sign of a trace.
    bodies: list = field(default_factory=list)

    def __post_init__(self):
        self.rows = rows_of(TASK)
        self.tokenizer = tiny_models.tokenizer(OPENS_TRACE if self.thinks else tiny_models.TURNS)
        self.tokenizer.add_special_tokens({"additional_special_tokens": ["<think>", "</think>"]})
        tiny_models.saved(self.folder, repetition_penalty=1.3)
        self.tokenizer.save_pretrained(self.folder)

    def tokens(self, prompt, limit):
        place, row = next((place, row) for place, row in enumerate(self.rows) if row["question"] in prompt)
        right, wrong = rf"\boxed{{{row['answer']}}}", r"\boxed{-7}"
        if place % 10 and self.rambles:
            return self.tokenizer.encode(self.own_opening + right + "\n" * limit)[:limit]
        draft, answer = (right, wrong) if place % 10 else (wrong, right)
        has_trace = self.own_opening or prompt.endswith("<think>")
        text = f"{self.own_opening}{draft}</think>{answer}" if has_trace else answer
        return [*self.tokenizer.encode(text), tiny_models.END][:limit]

    def force(self, monkeypatch):
        """Any model that transformers runs then follows the script."""
        usual = GenerationMixin._get_logits_processor

        def with_script(*arguments, **options):
            scripts = []

            def follow(ids, scores):
                if not scripts:
                    prompts = self.tokenizer.batch_decode(ids)
                    scripts.extend(iter(self.tokens(prompt, 500)) for prompt in prompts)
                tokens = torch.tensor([[next(script, tiny_models.END)] for script in scripts])
                return torch.full_like(scores, -1e9).scatter(1, tokens, 0)

            processors = usual(*arguments, **options)
            processors.insert(0, follow)
            return processors

        monkeypatch.setattr(GenerationMixin, "_get_logits_processor", with_script)

    def prompt_of(self, body):
        if "messages" in body:
            variables = body.get("chat_template_kwargs", {})
            return self.tokenizer.apply_chat_template(body["messages"], tokenize=False, **variables)
        return body["prompt"] if isinstance(body["prompt"], str) else self.tokenizer.decode(body["prompt"][0])

    def reply(self, body, parses):
        """As vLLM's server, with or without a parser of traces."""
        prompt = self.prompt_of(body)
        if self.context and len(prompt) + body["max_tokens"] > self.context:
            return {"error": {"message": f"This model's maximum context length is {self.context} tokens."}}
        self.bodies.append(body)
        tokens = self.tokens(prompt, body["max_tokens"])
        text = self.tokenizer.decode([token for token in tokens if token != tiny_models.END])
        shown = text.replace("</think>", "") if body.get("skip_special_tokens", True) else text
        message = {"role": "assistant", "content": shown}
        if parses and prompt.endswith("<think>"):
            trace, _, content = text.partition("</think>")
            message |= {"reasoning": trace, "content": content or None}
        ending = "stop" if tokens[-1] == tiny_models.END else "length"
        return {"choices": [{"index": 0, "text": shown, "message": message, "finish_reason": ending}]}

    @contextmanager
    def served(self, parses=False):
        model = self

        class Handler(BaseHTTPRequestHandler):
            def send(self, body):
                self.send_response(400 if "error" in body else 200)
                self.send_header("Content-Type", "application/json")
                self.end_headers()
                self.wfile.write(json.dumps(body).encode())

            def do_GET(self):
                self.send({"data": [{"id": str(model.folder), "max_model_len": model.context}]})

            def do_POST(self):
                self.send(
                    model.reply(json.loads(self.rfile.read(int(self.headers["Content-Length"]))), parses)
                )

        with serving(Handler) as address:
            yield f"{address}/v1"

    def plain(self, kind, url=None, arguments=(), output=None, metadata=(), task=TASK, **options):
        """As the command `lm_eval` does it."""
        arguments = (
            {
                "hf": {"pretrained": str(self.folder), "dtype": "float32"},
                "local-completions": {"base_url": f"{url}/completions", "tokenizer_backend": "huggingface"},
                "local-chat-completions": {"base_url": f"{url}/chat/completions"},
            }[kind]
            | ({"model": str(self.folder)} if url else {})
            | dict(arguments)
        )
        tracker = EvaluationTracker(output_path=output and str(output))
        manager = TaskManager(
            include_defaults=False, include_path=tasks_folder(), metadata=arguments | dict(metadata)
        )
        results = simple_evaluate(
            model=options.pop("model", kind),
            model_args=arguments,
            tasks=[task, *options.pop("others", ())],
            task_manager=manager,
            evaluation_tracker=tracker,
            **{"device": "cpu", "batch_size": 1 if url else 50, "apply_chat_template": True} | options,
        )
        if output:
            samples = results.pop("samples")
            tracker.save_results_aggregated(results, samples)
            tracker.save_results_samples(TASK, samples[TASK])
        return results

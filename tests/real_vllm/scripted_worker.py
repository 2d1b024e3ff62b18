"""In the place of the model and the card.

A script may have `cached_tokens`, `start_seconds`, `step_seconds` and `skips_lora`. The reply is its `reply`,
with {seed} and {prompt} filled in. With `median_tokens` it is a text of a length that is drawn log-normally.
"""

import json
import os
import random
import time
from pathlib import Path

import numpy
import torch
from transformers import AutoTokenizer
from vllm.v1.core.single_type_kv_cache_manager import FullAttentionManager
from vllm.v1.kv_cache_interface import AttentionSpec
from vllm.v1.outputs import LogprobsLists, ModelRunnerOutput
from vllm.v1.worker.worker_base import CompilationTimes, WorkerBase

SCRIPT_FILE = Path(os.environ["SCRIPTED_CARD"])
SCRIPT = json.loads(SCRIPT_FILE.read_text())
BLOCK = AttentionSpec(block_size=16, num_kv_heads=288, head_size=128, dtype=torch.float16)  # Qwen3-8B's


def note(kind, **facts):
    with SCRIPT_FILE.with_name(f"{os.getpid()}.events").open("a") as log:
        print(json.dumps({"kind": kind, "pid": os.getpid(), **facts}), file=log)


class ScriptedWorker(WorkerBase):
    def load_model(self):
        self.tokenizer = AutoTokenizer.from_pretrained(self.model_config.tokenizer)
        self.requests, self.work = {}, {"steps": 0, "computed": 0, "generated": 0, "preemptions": 0}
        note(
            "start",
            model=self.model_config.model,
            context=self.model_config.max_model_len,
            cards=os.environ.get("CUDA_VISIBLE_DEVICES"),
            lora_rank=self.lora_config and self.lora_config.max_lora_rank,
        )
        time.sleep(SCRIPT.get("start_seconds", 0))

    def init_device(self, *_):
        pass

    initialize_from_config = reset_mm_cache = init_device

    def get_supported_tasks(self):
        return ("generate",)

    def get_kv_cache_layer_configs(self):
        return {"layer": FullAttentionManager.layer_config(BLOCK)}

    def get_supported_kv_cache_layouts(self):
        return ["LBNHC"]

    def determine_available_memory(self):
        return SCRIPT.get("cached_tokens", 200_000) // BLOCK.block_size * BLOCK.page_size_bytes

    def compile_or_warm_up_model(self):
        return CompilationTimes(0, 0)

    def _admit(self, request):
        sampling, prompt = request.sampling_params, self.tokenizer.decode(list(request.prompt_token_ids))
        if median := SCRIPT.get("median_tokens"):
            reply = [70] * round(median * random.Random(sampling.seed).lognormvariate(0, 0.8))
        else:
            text = SCRIPT["reply"].replace("{seed}", str(sampling.seed)).replace("{prompt}", prompt)
            reply = self.tokenizer.encode(text, add_special_tokens=False)
        settings = ("temperature", "top_p", "top_k", "repetition_penalty", "stop", "max_tokens")
        lora = request.lora_request and request.lora_request.lora_path
        note(
            "request",
            tokens=list(request.prompt_token_ids),
            lora=lora,
            **{n: getattr(sampling, n) for n in settings},
        )
        return request, [*reply, self.tokenizer.eos_token_id], []

    def execute_model(self, step):
        time.sleep(SCRIPT.get("step_seconds", 0))
        cached = step.scheduled_cached_reqs
        computed = dict(zip(cached.req_ids, cached.num_computed_tokens, strict=True))
        for request in step.scheduled_new_reqs:
            computed[request.req_id] = request.num_computed_tokens
            self.requests[request.req_id] = self.requests.get(request.req_id) or self._admit(request)
        names, sampled, logprobs, has_ended = list(step.num_scheduled_tokens), [], [], False
        for name, count in step.num_scheduled_tokens.items():
            request, reply, written = self.requests[name]
            has_read_all = computed[name] + count >= len(request.prompt_token_ids) + len(written)
            sampled.append([reply[len(written)]] if has_read_all else [])
            written += sampled[-1]
            has_ended |= len(written) in (len(reply), request.sampling_params.max_tokens)
            if request.sampling_params.logprobs is not None:
                logprobs.append([-2.0 if request.lora_request and not SCRIPT.get("skips_lora") else -1.0])
        self.work["steps"] += 1
        self.work["computed"] += step.total_num_scheduled_tokens
        self.work["generated"] += sum(map(len, sampled))
        self.work["preemptions"] += len(step.preempted_req_ids or ())
        if has_ended:
            note("work", **self.work)
        lists = logprobs and LogprobsLists(numpy.array(sampled), numpy.array(logprobs), numpy.ones(1, int))
        return ModelRunnerOutput(req_ids=names, sampled_token_ids=sampled, logprobs=lists or None)

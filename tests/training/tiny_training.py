"""Trains a tiny model for five steps in the folder that is named, with the callback unless told otherwise."""

import json
import os
import sys
from pathlib import Path

import tiny_models
from transformers import Trainer, TrainingArguments

from hardmath_lm_eval import EvaluationCallback

TASK = "hardmath_fresh_nondim_numeric"


def train(folder, callbacks=1, resume=None):
    model = tiny_models.model()
    model.model.layers[0].self_attn.attention_dropout = 0.5  # so that the random state matters
    rows = [dict.fromkeys(("input_ids", "labels"), list(range(k, k + 8))) for k in range(80)]
    settings = {"max_steps": 5, "logging_steps": 1, "save_steps": 3, "learning_rate": 0.01, "use_cpu": True}
    trainer = Trainer(model, TrainingArguments(str(folder), **settings), train_dataset=rows)
    for _ in range(callbacks):
        asked = {"max_tokens": 6, "batch_size": 1, "metadata": {"size": 3}}
        trainer.add_callback(EvaluationCallback(trainer, TASK, 2, tokenizer=tiny_models.tokenizer(), **asked))
    trainer.train(resume)
    return trainer


if __name__ == "__main__":
    trainer = train(sys.argv[1])
    Path(sys.argv[1], f"log-{trainer.args.process_index}.json").write_text(
        json.dumps(trainer.state.log_history)
    )
    os._exit(0)  # gloo's threads, which the wrapped model keeps, now and then abort Python's shutdown

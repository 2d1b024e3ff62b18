"""The manual's verl recipe, through verl's own code. It runs only where verl is installed."""

import asyncio
from pathlib import Path

import pytest
from helpers import boxed, hardmath
from manual import blocks, hardmath_commands


@pytest.mark.slow
def test_verl_reads_our_file_and_each_manager_calls_our_reward(tmp_path, monkeypatch):
    verl = pytest.importorskip("verl")
    import tiny_models
    import torch
    from hydra import compose, initialize_config_dir
    from verl.experimental.reward_loop.reward_manager.naive import NaiveRewardManager as LoopManager
    from verl.trainer.ppo.reward import get_custom_reward_fn
    from verl.utils.dataset.rl_dataset import RLHFDataset, collate_fn
    from verl.workers.reward_manager import BatchRewardManager, NaiveRewardManager

    monkeypatch.chdir(tmp_path)
    command, overrides = blocks("docs/training.md", "verl")
    hardmath(*hardmath_commands(command)[0])
    with initialize_config_dir(str(Path(verl.__file__).parent / "trainer/config"), version_base=None):
        config = compose("ppo_trainer", overrides.text.split())
    tokenizer, function = tiny_models.tokenizer(), get_custom_reward_fn(config)
    tokenizer.pad_token = tokenizer.eos_token
    rows = list(RLHFDataset(config.data.train_files, tokenizer, config.data))
    expected = [1.0, 1.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0]
    texts = [
        boxed(row["reward_model"]["ground_truth"] if right else 1234)
        for row, right in zip(rows, expected, strict=True)
    ]
    responses = tokenizer(texts, padding=True, return_tensors="pt")
    prompts = torch.ones(len(rows), 1, dtype=torch.long)
    tensors = {
        "prompts": prompts,
        "responses": responses.input_ids,
        "attention_mask": torch.cat([prompts, responses.attention_mask], 1),
    }
    batch = verl.DataProto.from_single_dict(collate_fn(rows) | tensors)
    for manager in (NaiveRewardManager, BatchRewardManager):
        found = manager(tokenizer, 0, function)(batch, return_dict=True)
        assert found["reward_tensor"].sum(1).tolist() == found["reward_extra_info"]["acc"] == expected

    async def in_the_loop():
        manager = LoopManager(config, tokenizer, function)
        return await asyncio.gather(*(manager.run_single(batch[k : k + 1]) for k in range(len(rows))))

    assert [found["reward_score"] for found in asyncio.run(in_the_loop())] == expected

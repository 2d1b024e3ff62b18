"""vLLM imports this before its own modules, so the worker has to live apart."""

from vllm.platforms.interface import Platform, PlatformEnum


class ScriptedPlatform(Platform):
    _enum = PlatformEnum.OOT
    device_name = device_type = "cpu"

    @classmethod
    def check_and_update_config(cls, config):
        config.parallel_config.worker_cls = "scripted_worker.ScriptedWorker"

    @classmethod
    def update_block_size_for_backend(cls, config):
        pass

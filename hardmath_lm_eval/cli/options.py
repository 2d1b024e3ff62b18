"""The options of every command that asks a model."""

from typing import Annotated

from typer import Option

Model = Annotated[str | None, Option(help="A Hub id, a folder, or a server's name for the model.")]
BackendName = Annotated[
    str | None,
    Option("--backend", help="vllm, hf or api. [default: api with --base-url, vllm with a GPU, else hf]"),
]
Preset = Annotated[str | None, Option(help="Settings for a model and a card, as qwen2.5-7b-4bit-16gb.")]
BaseUrl = Annotated[
    str | None, Option(help="An OpenAI-compatible server. The key is read from OPENAI_API_KEY.")
]
Revision = Annotated[str | None, Option(help="A branch, tag or commit of the model.")]
Quantize = Annotated[str | None, Option(help="nf4 loads the model in 4 bits on the hf back end.")]
Device = Annotated[str | None, Option(help="cuda, mps or cpu, on the hf back end.")]
ModelArgs = Annotated[str | None, Option(help="Further arguments of the back end, as a=1,b=2 or JSON.")]
BatchSize = Annotated[int | None, Option(min=1, help="Sequences at once. [default: by the memory plan]")]
MaxTokens = Annotated[
    int | None, Option(min=1, help="New tokens. [default: 4096, or what the context has room for]")
]
Temperature = Annotated[float | None, Option(min=0, help="[default: 0, or 0.7 with several samples]")]

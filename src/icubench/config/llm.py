"""A model file of kind `llm`, and the config's `llm` section."""

from typing import Literal

from icubench.config.reading import Name, Settings


class LlmSpec(Settings):
    kind: Literal["llm"]
    model: str
    endpoint: str | None = None
    methods: list[str] = []
    tasks: list[Name] | None = None
    datasets: list[Name] | None = None


class LlmSettings(Settings):
    cache: str = "cache"

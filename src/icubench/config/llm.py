"""A model file of kind `llm`, and the config's `llm` section."""

import ipaddress
import re
from datetime import date
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, JsonValue, PositiveFloat, PositiveInt, field_validator, model_validator

from icubench.config.llm_catalog import load_method, require_method
from icubench.config.reading import Described, Name, Settings
from icubench.config.variables import Choice
from icubench.core.errors import InputError, nearest

# LiteLLM takes hundreds more keywords, some of which reroute a request, log it elsewhere or fake its answer.
PARAMS = (
    "max_tokens",
    "temperature",
    "top_p",
    "top_k",
    "frequency_penalty",
    "presence_penalty",
    "stop",
    "reasoning_effort",
    "thinking",
    "verbosity",
    "service_tier",
    "api_version",
    "extra_body",
)
# In extra_body these would replace what the budget and the cache rely on.
RESERVED_IN_BODY = ("model", "messages", "max_tokens", "max_completion_tokens", "n", "best_of", "stream")
TRANSFORMERS_PARAMS = ("max_tokens", "temperature", "top_p")
# Other providers may ignore the address, and a request meant for loopback would go to their cloud.
ENDPOINT_PROVIDERS = ("hosted_vllm", "openai", "azure", "anthropic", "gemini", "xai")
# These take an address too. Without one, their region says where a request goes.
REGIONAL_PROVIDERS = ("vertex_ai", "bedrock")
# LiteLLM's names for keys of the model file. Under `params` they would be part of the cache's key.
_OWN_KEYS = {"vertex_project": "project", "vertex_location": "region", "aws_region_name": "region"}
DEFAULT_MAX_TOKENS = 512
BACKEND_MODULES = {
    "api": "icubench.llm.backends.api",
    "vllm": "icubench.llm.backends.vllm_server",
    "transformers": "icubench.llm.backends.cpu",
}

Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False)]


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Price(Settings):
    """US dollars per million tokens."""

    input: Dollars
    output: Dollars

    def of(self, tokens_in: int, tokens_out: int) -> float:
        return (tokens_in * self.input + tokens_out * self.output) / 1e6


class Roles(Settings):
    """Model files by role. `local` and `agents` default to the file's own model."""

    local: Name | None = None
    remote: Name | None = None
    agents: Annotated[list[Name], Field(min_length=3, max_length=3)] | None = None


class VllmOptions(Settings):
    tensor_parallel: PositiveInt = 1
    arguments: list[str] = []
    startup_seconds: PositiveFloat = 1800

    @field_validator("arguments")
    @classmethod
    def _stay_on_loopback(cls, arguments: list[str]) -> list[str]:
        for flag in (word.partition("=")[0] for word in arguments):
            if flag.replace("_", "-") in ("--host", "--port", "--uds", "--api-key", "--served-model-name"):
                raise ValueError(f"the workflow sets {flag} itself. Remove it.")
        return arguments


class LlmSpec(Settings):
    kind: Literal["llm"]
    model: str | None = None  # left out in a file that only names roles, or whose methods ask no model
    endpoint: str | None = None
    region: Annotated[str, Field(pattern=r"^[a-z][a-z0-9-]{1,40}$")] | None = None
    project: Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9.:-]{1,80}$", coerce_numbers_to_str=True)] | None = None
    api_key_env: str | None = None
    revision: str | None = None
    quantization: str | None = None
    dtype: Literal["float32", "bfloat16", "float16"] | None = None
    context_tokens: PositiveInt | None = None
    params: dict[str, JsonValue] = {}
    structured_output: bool = True
    max_text_chars: PositiveInt | None = None
    system_role: bool = True
    send_seed: bool = True
    ask_again: Annotated[int, Field(ge=0, le=20)] = 0
    vllm: VllmOptions = VllmOptions()

    price: Price | None = None
    budget: Dollars | None = None
    concurrency: Annotated[int, Field(ge=1, le=1024)] = 16
    requests_per_minute: PositiveFloat | None = None
    tokens_per_minute: PositiveFloat | None = None
    timeout_seconds: PositiveFloat = 600
    retries: Annotated[int, Field(ge=0, le=50)] = 6
    mem_mb: PositiveInt | None = None
    runtime_minutes: PositiveInt = 1440

    methods: list[str] = ["zero_shot"]
    variables: Choice = ["pulse"]
    tasks: list[Name] | None = None
    datasets: list[Name] | None = None
    test_set: Literal["small", "full"] = "small"
    roles: Roles = Roles()
    hybrid_model: Name = "xgboost"
    hybrid_trained_on: Literal["same", "all"] | list[Name] = "same"
    examples_from: Literal["same", "all"] | list[Name] = "same"  # the datasets that retrieval searches

    @property
    def provider(self) -> str:
        return (self.model or "").partition("/")[0]

    @property
    def weights(self) -> str:
        return (self.model or "").partition("/")[2]

    @property
    def backend(self) -> Literal["transformers", "vllm", "api"]:
        if self.provider == "transformers":
            return "transformers"
        return "vllm" if self.provider == "hosted_vllm" and not self.endpoint else "api"

    @property
    def gives_logprobs(self) -> bool:
        """False where it is known not to. OpenAI's reasoning models take neither that setting nor a limit of 1."""
        if self.provider in ("openai", "azure"):
            return not re.search(r"(^|/)(o\d|gpt-?[5-9]|o_series/|responses/)", self.weights)
        return self.provider not in ("anthropic", "gemini", *REGIONAL_PROVIDERS)

    @property
    def identity(self) -> dict[str, Any]:
        return {"model": self.model, "revision": self.revision, "quantization": self.quantization, "dtype": self.dtype}

    @property
    def sampling(self) -> dict[str, Any]:
        return {"max_tokens": DEFAULT_MAX_TOKENS, **self.params}

    @property
    def known_price(self) -> Price | None:
        """Only a model that the workflow runs itself is known to be free: a loopback address may be a paid gateway."""
        return self.price or (None if self.backend == "api" else Price(input=0, output=0))

    @field_validator("model")
    @classmethod
    def _has_provider(cls, model: str | None) -> str | None:
        if model is not None and not re.fullmatch(r"[a-z0-9_]+/\S.*", model):
            raise ValueError(
                "write provider/name, such as openai/gpt-5, hosted_vllm/ORG/NAME or transformers/ORG/NAME."
            )
        return model

    @field_validator("endpoint")
    @classmethod
    def _is_plain_address(cls, endpoint: str | None) -> str | None:
        # A strict form, so that no two URL parsers can disagree about the host.
        form = r"https?://([A-Za-z0-9._\-]+|\[[0-9A-Fa-f:]+\])(:\d{1,5})?(/[\w./~%\-]*)?"
        if endpoint is not None and not (re.fullmatch(form, endpoint) and urlsplit(endpoint).port != 0):
            raise ValueError("write an address like http://127.0.0.1:8000/v1, with no password; see api_key_env.")
        return endpoint

    @field_validator("api_key_env")
    @classmethod
    def _is_a_name(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
            raise ValueError("give the name of an environment variable, such as MY_API_KEY, and never the key itself.")
        return name

    @field_validator("methods")
    @classmethod
    def _are_known(cls, methods: list[str]) -> list[str]:
        try:
            for method in methods:
                require_method(method)
        except InputError as error:
            raise ValueError(str(error)) from None
        return methods

    @field_validator("params", mode="before")
    @classmethod
    def _dates_as_text(cls, params: Any) -> Any:
        """YAML reads `api_version: 2024-10-21` as a date."""
        if not isinstance(params, dict):
            return params
        return {key: str(value) if isinstance(value, date) else value for key, value in params.items()}

    @model_validator(mode="after")
    def _params_suit_the_backend(self) -> Self:
        allowed = TRANSFORMERS_PARAMS if self.backend == "transformers" else PARAMS
        for key in self.params:
            if key in _OWN_KEYS:
                raise ValueError(f"'params.{key}' is the key '{_OWN_KEYS[key]}' of the model file. Move it there.")
            if key not in allowed:
                raise ValueError(f"'params.{key}' is not a setting of this back end. {nearest(key, allowed)}")
        if type(limit := self.sampling["max_tokens"]) is not int or limit < 1:
            raise ValueError("'params.max_tokens' must be a whole number above 0.")
        for key in ("temperature", "top_p"):
            if not isinstance(value := self.params.get(key, 1), int | float) or not 0 <= value <= 2:
                raise ValueError(f"'params.{key}' must be a number from 0 to 2.")
        if not isinstance(body := self.params.get("extra_body", {}), dict):
            raise ValueError("'params.extra_body' must hold 'key: value' pairs.")
        if reserved := [key for key in body if key in RESERVED_IN_BODY]:
            raise ValueError(f"'params.extra_body' cannot set '{reserved[0]}': the budget and the cache rely on it.")
        return self

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        is_unseated = self.model is None and not (self.roles.local or self.roles.agents)
        if is_unseated and any(load_method(name).roles for name in self.methods):
            raise ValueError("'model' is missing. Add it, or name other model files under 'roles'.")
        if self.provider == "azure" and not self.endpoint:
            raise ValueError("an Azure model needs 'endpoint'. Add your resource's address.")
        if self.provider in REGIONAL_PROVIDERS and not self.region:
            raise ValueError(f"a model on {self.provider} needs 'region', so that it is known where requests go.")
        if self.region and self.provider not in REGIONAL_PROVIDERS:
            raise ValueError(f"only {' and '.join(REGIONAL_PROVIDERS)} take 'region'. Remove it.")
        if (self.provider == "vertex_ai") != bool(self.project):
            raise ValueError("a model on vertex_ai needs 'project', and no other takes it.")
        if self.endpoint and self.provider not in (*ENDPOINT_PROVIDERS, *REGIONAL_PROVIDERS):
            raise ValueError(
                f"'endpoint' works with the providers {', '.join((*ENDPOINT_PROVIDERS, *REGIONAL_PROVIDERS))}. "
                "For any OpenAI-compatible server write 'model: hosted_vllm/NAME'."
            )
        if self.backend == "transformers" and self.quantization:
            raise ValueError("'quantization' needs vLLM. Remove it, or write 'model: hosted_vllm/ORG/NAME'.")
        if self.budget is not None and self.model is None:
            raise ValueError("'budget' belongs in the file of the model that is paid for. Move it there.")
        if self.budget is not None and self.known_price is None:
            raise ValueError("a budget needs a price. Add 'price: {input: ..., output: ...}' in $ per million tokens.")
        return self


class Leave(Settings):
    """The user's permission to send something of a restricted dataset to a host, or to a provider's own API."""

    dataset: Name
    to: str
    level: Literal["metadata", "values"]


class LlmSettings(Described):
    cache: str = "cache"
    """The folder that keeps every answer and its charge. Back it up: it cannot be rebuilt for free."""
    own_hosts: list[str] = []
    """Hosts of your own, to which [restricted values](llms.md#privacy) may go."""
    allow: list[Leave] = []
    """Your permissions to send something of a restricted dataset to another host."""
    overrides: dict[Name, dict[str, Any]] = {}
    """For an LLM's name, keys that replace those of its file in this run."""
    vllm_command: Annotated[list[str], Field(min_length=1)] | None = None
    """The command that starts vLLM, if you have your own installation."""
    viewer_cases: PositiveInt = 100
    """How many cases of each task and dataset the [case viewer](papers.md#the-case-viewer) shows."""

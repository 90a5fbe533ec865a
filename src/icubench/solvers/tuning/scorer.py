"""A chat model with a LoRA adapter, as a function from prompts to the log-odds of "Yes" against "No"."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import jinja2
import peft
import torch
import transformers
from torch.utils.checkpoint import checkpoint
from transformers.modeling_layers import GradientCheckpointingLayer

from icubench.config.llm import LlmSpec
from icubench.config.tuning import LoraParams
from icubench.core.errors import InputError
from icubench.core.parallel import Progress
from icubench.llm import weights
from icubench.llm.messages import YES_NO, spellings
from icubench.llm.products import quick_products
from icubench.methods.nets.device import choose_device

Tokens = tuple[int, ...]
Weights = dict[str, torch.Tensor]
# On a CPU a longer pass is no faster for each token, and padding is wasted work.
TOKENS_IN_A_PASS = {"cpu": 512, "cuda": 4096}


def adapter_config(params: LoraParams, base: LlmSpec) -> Any:
    return peft.LoraConfig(
        r=params.rank,
        lora_alpha=params.alpha,
        target_modules=params.target_modules,
        task_type="CAUSAL_LM",
        base_model_name_or_path=base.weights,
        revision=base.revision,
    )


def default_dtype(device: str) -> str:
    """Of the frozen weights. PEFT keeps the adapter in float32."""
    return "bfloat16" if device == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False) else "float32"


def checkpoint_layers(model: torch.nn.Module) -> None:
    """Keep only each layer's input for the backward pass. transformers' own switch would turn dropout on too."""
    for layer in model.modules():
        if isinstance(layer, GradientCheckpointingLayer):
            layer.forward = partial(checkpoint, layer.forward, use_reentrant=False)


class Scorer:
    def __init__(self, params: LoraParams, base: LlmSpec, seed: int, threads: int) -> None:
        self._origin = f"config/models/{params.llm}.yaml"
        self._device = choose_device()
        torch.set_num_threads(threads)
        transformers.logging.disable_progress_bar()
        folder = weights.fetch(params.llm, base)
        try:
            self._tokenizer: Any = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
            model, loaded = transformers.AutoModelForCausalLM.from_pretrained(
                folder,
                dtype=getattr(torch, base.dtype or default_dtype(self._device)),
                use_safetensors=True,
                trust_remote_code=False,
                output_loading_info=True,
            )
            if missing := sorted(loaded["missing_keys"]):  # transformers fills them with random numbers
                raise ValueError(f"its weights lack {missing[0]}")
            if not self._tokenizer.chat_template:
                raise ValueError("no chat template")
            self._answers = [self._single_tokens(word) for word in YES_NO]
            self._context = base.context_tokens or model.config.get_text_config().max_position_embeddings
        except Exception as error:  # each library that reads a damaged file has errors of its own
            raise InputError(
                f"{self._origin}: {base.weights} cannot be fine-tuned ({weights.first_line(error)}). "
                "Choose a chat model with safetensors weights."
            ) from None
        torch.manual_seed(seed)
        config = adapter_config(params, base)
        config.base_model_name_or_path = None  # PEFT warns if it is not the folder that was loaded
        try:
            # Without dropout, a step depends on nothing but its samples, and a resumed fit equals a whole one.
            self.model: Any = peft.get_peft_model(model, config).to(self._device).eval()
        except ValueError as error:
            raise InputError(
                f"'params.target_modules' does not suit {self._origin}: {weights.first_line(error)} "
                "Name its linear layers, or remove the key."
            ) from None
        if self._device == "cuda":  # on a CPU, time runs out before memory does
            checkpoint_layers(self.model)

    def _single_tokens(self, word: str) -> list[int]:
        encoded = (self._tokenizer.encode(each, add_special_tokens=False) for each in spellings(word))
        if not (tokens := sorted({ids[0] for ids in encoded if len(ids) == 1})):
            raise ValueError(f"it has no one token for '{word}'")
        return tokens

    @property
    def adapter(self) -> Weights:
        state = peft.get_peft_model_state_dict(self.model, save_embedding_layers=False)
        return {name: tensor.detach().cpu().clone() for name, tensor in state.items()}

    @adapter.setter
    def adapter(self, state: Weights) -> None:
        if {name: each.shape for name, each in state.items()} != {n: each.shape for n, each in self.adapter.items()}:
            raise InputError(f"The adapter was made for other weights than those of {self._origin}. Fit it again.")
        peft.set_peft_model_state_dict(self.model, state)

    def tokens(self, messages: list[dict[str, str]]) -> Tokens:
        try:
            text = self._tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
        except jinja2.TemplateError as error:
            raise InputError(f"{self._origin}: its chat template says '{error}'. Try 'system_role: false'.") from None
        tokens = tuple(self._tokenizer.encode(text, add_special_tokens=False, verbose=False))
        if len(tokens) > self._context:
            raise InputError(
                f"{self._origin}: a prompt has {len(tokens)} tokens, and its context {self._context}. "
                "Tune a shorter method, such as likelihood_short."
            )
        return tokens

    def passes(self, prompts: Sequence[Tokens]) -> Iterator[tuple[list[int], torch.Tensor]]:
        """Places among `prompts` and their log-odds, a few of like length at a time."""
        waiting = sorted(range(len(prompts)), key=lambda place: -len(prompts[place]))
        start = 0
        while start < len(waiting):
            width = len(prompts[waiting[start]])
            places = waiting[start : start + max(TOKENS_IN_A_PASS[self._device] // width, 1)]
            start += len(places)
            padded = torch.tensor([(-1,) * (width - len(prompts[place])) + prompts[place] for place in places])
            mask = (padded >= 0).long()
            inputs = {"input_ids": padded, "attention_mask": mask, "position_ids": mask.cumsum(1) - 1}
            inputs = {name: each.clamp(min=0).to(self._device) for name, each in inputs.items()}
            logits = self.model(**inputs, use_cache=False, logits_to_keep=1).logits[:, -1].float()
            yes, no = (logits[:, tokens].logsumexp(1) for tokens in self._answers)
            yield places, (yes - no).cpu()

    @torch.no_grad()
    @quick_products()
    def log_odds(self, prompts: Sequence[Tokens]) -> torch.Tensor:
        result = torch.zeros(len(prompts))
        progress = Progress(f"{len(prompts):,} prompts", len(prompts))
        done = 0
        for places, scores in self.passes(prompts):
            result[places] = scores
            progress.reach(done := done + len(places))
        return result

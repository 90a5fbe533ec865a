"""Attention for several sequences laid end to end in one forward pass, each with its own key-value store.

transformers' own batching pads the sequences and copies their whole cache at every token. On a CPU that
copying costs as much as batching saves.
"""

from dataclasses import dataclass, field
from typing import Any

import torch
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from icubench.llm.products import quick_products

NAME = "icubench_packed"


@dataclass
class Sequence:
    capacity: int
    tokens: list[int] = field(default_factory=list)  # those whose keys and values are stored
    layers: dict[int, torch.Tensor] = field(default_factory=dict)  # keys and values, each (heads, capacity, width)

    def shared_length(self, tokens: list[int]) -> int:
        pairs = enumerate(zip(self.tokens, tokens, strict=False))
        return next((at for at, (ours, theirs) in pairs if ours != theirs), min(len(self.tokens), len(tokens)))

    def branch(self, length: int, capacity: int) -> "Sequence":
        """A new sequence that starts with the first `length` tokens of this one."""
        branch = Sequence(capacity, self.tokens[:length])
        for layer, stored in self.layers.items():
            branch.layers[layer] = stored.new_empty(2, stored.shape[1], capacity, stored.shape[3])
            branch.layers[layer][:, :, :length] = stored[:, :, :length]
        return branch


def _attend(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: Any,
    segments: list[tuple[Sequence, int]],
    scaling: float | None = None,
    sliding_window: int | None = None,
    **options: Any,
) -> tuple[torch.Tensor, None]:
    if options.get("softcap") or options.get("s_aux") is not None:
        raise NotImplementedError("attention with capped logits or sinks")
    heads = key.shape[1]
    width = key.shape[3]
    outputs = []
    at = 0
    for sequence, count in segments:
        start = len(sequence.tokens)
        end = len(sequence.tokens) + count
        if module.layer_idx not in sequence.layers:
            sequence.layers[module.layer_idx] = key.new_empty(2, heads, sequence.capacity, width)
        stored = sequence.layers[module.layer_idx]
        stored[0, :, start:end] = key[0, :, at : at + count]
        stored[1, :, start:end] = value[0, :, at : at + count]
        first = max(0, start + 1 - sliding_window) if sliding_window else 0
        keys = stored[:1, :, first:end]
        values = stored[1:, :, first:end]
        queries = query[:, :, at : at + count]
        if count == 1:  # query heads that share a key head go as one block, which reads the keys once
            output = scaled_dot_product_attention(queries.reshape(1, heads, -1, width), keys, values, scale=scaling)
        else:
            distance = torch.arange(start, end)[:, None] - torch.arange(first, end)
            visible = (distance >= 0) & (distance < (sliding_window or end))
            output = scaled_dot_product_attention(queries, keys, values, visible, scale=scaling, enable_gqa=True)
        outputs.append(output.reshape(queries.shape))
        at += count
    return torch.cat(outputs, dim=2).transpose(1, 2).contiguous(), None


AttentionInterface.register(NAME, _attend)


@torch.inference_mode()
@quick_products()
def advance(model: Any, feeds: list[tuple[Sequence, list[int]]]) -> torch.Tensor:
    """Append tokens to each sequence, and return one row of next-token logits for each."""
    positions = [len(sequence.tokens) + step for sequence, tokens in feeds for step in range(len(tokens))]
    logits: torch.Tensor = model(
        input_ids=torch.tensor([[token for _, tokens in feeds for token in tokens]]),
        position_ids=torch.tensor([positions]),
        logits_to_keep=torch.tensor([len(tokens) for _, tokens in feeds]).cumsum(0) - 1,
        use_cache=False,
        segments=[(sequence, len(tokens)) for sequence, tokens in feeds],
    ).logits
    for sequence, tokens in feeds:
        sequence.tokens.extend(tokens)
    return logits[0].float()

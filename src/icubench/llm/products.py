"""Matrix products by oneDNN, which on an AMD processor is twice as fast as torch's usual MKL."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch

_MOST_ERROR = 1e-3  # of the product below: float32 is off by about 1e-5, and bfloat16 by 0.1


@contextmanager
def _precision(name: str) -> Iterator[None]:
    products = torch.backends.mkldnn.matmul
    before = products.fp32_precision
    products.fp32_precision = name
    try:
        yield
    finally:
        products.fp32_precision = before


@cache
def _stays_exact() -> bool:
    """torch hands float32 to oneDNN only where it may be rounded, which a processor with Intel's AMX then does."""
    square = torch.randn(256, 256, generator=torch.Generator().manual_seed(0))
    with _precision("bf16"):
        return float((square @ square - square.double() @ square.double()).abs().max()) < _MOST_ERROR


@contextmanager
def quick_products() -> Iterator[None]:
    with _precision("bf16" if _stays_exact() else "ieee"):
        yield

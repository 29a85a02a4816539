"""What both models do with their yes-or-no logits."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional


def binary_loss(logits: Tensor, gold: Tensor, gold_weight: float = 1.0, none_weight: Tensor | float = 1.0) -> Tensor:
    return (functional.softplus(torch.where(gold, -logits, logits)) * torch.where(gold, gold_weight, none_weight)).sum()


def as_size(count: Tensor) -> Any:
    """A positive `count` as a number. Unlike `int`, this lets an export keep it as a variable."""
    size = count.item()
    torch._check(size > 0)
    return size


def top_above(values: Tensor, cut: Tensor | float, most: int) -> torch.return_types.topk:
    """The top of each row, wide enough to hold every row's values above `cut`, up to `most` of them."""
    return values.topk(as_size((values > cut).sum(1).max().clamp(1, most)))

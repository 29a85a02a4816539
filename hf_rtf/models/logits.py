"""What both models do with their yes-or-no logits."""

import torch
from torch import Tensor
from torch.nn import functional


def binary_loss(logits: Tensor, gold: Tensor, gold_weight: float = 1.0, none_weight: Tensor | float = 1.0) -> Tensor:
    return (functional.softplus(torch.where(gold, -logits, logits)) * torch.where(gold, gold_weight, none_weight)).sum()


def top_above(values: Tensor, cut: float, most: int) -> torch.return_types.topk:
    """The top of each row, wide enough to hold every row's values above `cut`, up to `most` of them."""
    return values.topk(int((values > cut).sum(1).max().clamp(1, most)))

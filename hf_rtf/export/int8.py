"""An encoder's linear layers in int8, for export.

A few channels of an encoder's activations are far larger than the rest, and would use up the eight bits. So each
channel is divided by the root of its range on sample texts, and its weights are multiplied by it, as in SmoothQuant.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import islice
from typing import Any

import torch
from torch import Tensor, nn
from torch.onnx.ops import symbolic

from ..models.pipeline_extraction import TripleExtractionPipeline

LEAST_PIECES, MOST_TEXTS, MOST_CHARACTERS = 1000, 256, 1000  # to calibrate on; of a longer text, its beginning
_WEIGHT_LEVELS = 63  # seven bits, as sums of two products overflow on CPUs without VNNI


class Int8Linear(nn.Module):
    """Runs only in ONNX Runtime. `low`, `high` and `mean` are those of each input channel."""

    weight: Tensor
    weight_step: Tensor
    bias: Tensor
    shrink: Tensor
    step: Tensor
    zero: Tensor

    def __init__(self, layer: nn.Linear, low: Tensor, high: Tensor, mean: Tensor) -> None:
        super().__init__()
        reach = high.maximum(-low)
        # A channel that the samples left quiet may not stay so.
        shrink = reach.clamp(min=reach.median().clamp(min=1e-6)).rsqrt()
        low, high = (low * shrink).min().clamp(max=0), (high * shrink).max().clamp(min=1e-6)
        step, weight = (high - low) / 255, layer.weight / shrink
        weight_step = weight.abs().amax(1).clamp(min=1e-12) / _WEIGHT_LEVELS
        levels = (weight / weight_step[:, None]).round()
        bias = (weight - levels * weight_step[:, None]) @ (mean * shrink)  # what rounding loses on average
        buffers = {
            "weight": levels.T.to(torch.int8).contiguous(),
            "weight_step": weight_step,
            "bias": bias if layer.bias is None else bias + layer.bias,
            "shrink": shrink,
            "step": step,
            "zero": (-low / step).round().to(torch.uint8),
        }
        for name, value in buffers.items():
            self.register_buffer(name, value)

    def forward(self, inputs: Tensor) -> Tensor:
        shrunk = inputs * self.shrink
        levels = symbolic("QuantizeLinear", (shrunk, self.step, self.zero), dtype=torch.uint8, shape=inputs.shape)
        return symbolic(
            "com.microsoft::MatMulIntegerToFloat",
            (levels, self.weight, self.step, self.weight_step, self.zero, None, self.bias),
            dtype=torch.float32,
            shape=(*inputs.shape[:-1], len(self.bias)),
            version=1,
        )


@torch.no_grad()
def quantise(model: Any, texts: Iterable[str]) -> None:
    """Replace the linear layers of the model's encoder, calibrated on the first of `texts`."""
    layers = {layer: name for name, layer in model.encoder.named_modules() if isinstance(layer, nn.Linear)}
    seen: dict[nn.Linear, list[Tensor]] = defaultdict(list)
    pieces: Counter[nn.Linear] = Counter()  # a layer that an encoder shares is met more often

    def watch(layer: nn.Linear, inputs: tuple[Tensor]) -> None:
        rows = inputs[0].flatten(0, -2)
        seen[layer].append(torch.stack([rows.amin(0), rows.amax(0), rows.sum(0)]))
        pieces[layer] += len(rows)

    for layer in layers:
        layer.register_forward_pre_hook(watch)
    TripleExtractionPipeline(model, device="cpu")([text[:MOST_CHARACTERS] for text in islice(texts, MOST_TEXTS)])
    if (count := max(pieces.values(), default=0)) < LEAST_PIECES:
        raise ValueError(
            f"int8 needs sample texts of at least {LEAST_PIECES} word pieces in all, and these have {count}."
        )
    for layer, batches in seen.items():
        low, high, total = torch.stack(batches, 1)
        int8 = Int8Linear(layer, low.amin(0), high.amax(0), total.sum(0) / pieces[layer])
        model.encoder.set_submodule(layers[layer], int8)

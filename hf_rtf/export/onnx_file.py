"""An RTF model as one ONNX graph, from word pieces to decoded regions."""

import copy
import os
import warnings
from collections.abc import Iterable
from importlib.util import find_spec
from typing import Any

import torch
from torch import Tensor, nn

from ..models.engines import ONNX_EXTRA, ONNX_INPUTS, ONNX_MODEL_KEY, onnx_identity
from ..models.modeling_rtf import RTFForTripleExtraction
from ..models.windows import WindowCutter, model_inputs
from .int8 import quantise


class _Graph(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: Tensor, unit_ids: Tensor, attention_mask: Tensor, threshold: Tensor) -> Any:
        return self.model(input_ids, unit_ids, attention_mask, threshold=threshold).to_tuple()


def export_onnx(model: Any, path: str | os.PathLike[str], int8_texts: Iterable[str] | None = None) -> None:
    """Write a file for `pipeline(..., onnx=path)`. Given texts like those it will read, its encoder is in int8."""
    if not isinstance(model, RTFForTripleExtraction) or not model.config.use_relation_residual:
        raise ValueError("Only an RTF model with its relation residual can be exported to ONNX.")
    if not find_spec("onnxscript"):
        raise ModuleNotFoundError(ONNX_EXTRA)
    identity, model = onnx_identity(model), copy.deepcopy(model).to("cpu", torch.float32).eval()
    if int8_texts is not None:
        quantise(model, [int8_texts] if isinstance(int8_texts, str) else int8_texts)
    model.encoder.set_attn_implementation("eager")  # the fused kernel exports with slow guards against NaN
    windows = [of_text[0] for of_text in WindowCutter(model.tokenizer, model.config)(["a b c d e", "a b"])]
    inputs = model_inputs([w.input_ids for w in windows], [w.unit_ids for w in windows], model.tokenizer.pad_token_id)
    inputs["threshold"] = torch.tensor(model.config.threshold)
    with warnings.catch_warnings(action="ignore"):  # about the exporter's own workings
        program: Any = torch.onnx.export(
            _Graph(model).eval(),
            tuple(inputs[name] for name in ONNX_INPUTS),
            output_names=["regions", "scores"],
            dynamic_shapes=[None if name == "threshold" else {0: "batch", 1: "pieces"} for name in ONNX_INPUTS],
            verbose=False,
        )
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, with this machine's paths
    program.model.metadata_props[ONNX_MODEL_KEY] = identity
    program.save(path)

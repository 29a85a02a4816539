"""What the pipeline runs its batches on: the model, a copy of it at a faster precision, or its ONNX export."""

import copy
import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
ONNX_INPUTS = ("input_ids", "unit_ids", "attention_mask", "threshold")
ONNX_MODEL_KEY = "hf_rtf_model"
ONNX_EXTRA = "ONNX needs an extra: pip install 'hf-rtf[onnx]'."
_USUAL_ROWS = 256  # of a linear layer's input; a hint for packing its weight
_SLOW_FUSIONS = ["SkipLayerNormFusion"]  # of ONNX Runtime: on a CPU its kernel takes longer than the two it replaces


def native_precision(device: torch.device) -> str:
    """ "bf16" or "fp16" if the device computes in it natively, else "fp32". Emulated bf16 is many times slower."""
    if device.type == "cuda":
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    uses_avx512 = device.type == "cpu" and torch.backends.cpu.get_cpu_capability() == "AVX512"
    return "bf16" if uses_avx512 and torch.cpu._is_avx512_bf16_supported() else "fp32"


@contextmanager
def without_cudnn_attention() -> Iterator[None]:
    """torch prefers cuDNN's kernel on some GPUs. It plans anew for each shape, which takes longer than the batch."""
    enabled = torch.backends.cuda.cudnn_sdp_enabled()
    torch.backends.cuda.enable_cudnn_sdp(False)
    try:
        yield
    finally:
        torch.backends.cuda.enable_cudnn_sdp(enabled)


def head_bytes(model: nn.Module) -> bytes:
    """The weights after the encoder. They tell models apart, as no training spares them."""
    head = (weights for name, weights in model.state_dict().items() if not name.startswith("encoder."))
    return b"".join(weights.float().cpu().numpy().tobytes() for weights in head)


def onnx_identity(model: Any) -> str:
    """Of what an export has fixed."""
    settings = repr(model.config.threshold) + ("" if getattr(model.config, "keep_overlaps", True) else " no overlaps")
    return hashlib.sha256(head_bytes(model) + settings.encode()).hexdigest()


class PackedLinear(nn.Linear):
    """For inference in bf16 on a CPU. Its weight is in oneDNN's layout, to which a plain layer copies it each time."""

    packed: Tensor

    @classmethod
    def convert(cls, layer: Any) -> None:
        """In place, so that the layer keeps its hooks."""
        layer.packed = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach(), _USUAL_ROWS)
        del layer.weight
        layer.__class__ = cls

    @property
    def weight(self) -> Tensor:  # type: ignore[override]
        """For an encoder that reads it itself."""
        return self.packed.to_dense()

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(inputs.bfloat16(), self.packed, self.bias, "none", [], "")


def pack(model: Any) -> None:
    """Speed up a model that is in bf16 on a CPU. It can then no longer be saved or trained."""
    is_cpu_bf16 = model.device.type == "cpu" and model.dtype == torch.bfloat16
    if is_cpu_bf16 and torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported():
        for layer in model.modules():
            if type(layer) is nn.Linear:
                PackedLinear.convert(layer)


def _inference_copy(model: Any, dtype: torch.dtype) -> Any:
    given = {id(w): nn.Parameter(w.detach().to(dtype), requires_grad=False) for w in model.parameters()}
    result = copy.deepcopy(model, given | {id(part): part for part in (model.config, model.tokenizer)})
    del given  # so that each plain weight is freed as it is packed
    pack(result)
    return result


class TorchEngine:
    """The model at a `dtype`. Its own weights are never rounded, so it can still be saved or trained without loss."""

    def __init__(self, dtype: torch.dtype | None) -> None:
        self.dtype = dtype
        self._copy: Any = None
        self._versions: list[tuple[int, int]] = []
        self._samples: list[Tensor] = []
        self._sampled = torch.empty(0)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.dtype,)  # without the copy, as `datasets.map` pickles a pipeline to name its cache

    def __call__(self, model: Any) -> Any:
        """What to call for a batch. A copy is made again whenever the model's weights have changed."""
        if self.dtype is None or self.dtype == model.dtype:
            return model
        weights = list(model.parameters())
        versions = [(w.data_ptr(), 0 if w.is_inference() else w._version) for w in weights]
        # A fused optimizer leaves the versions as they are, so the first number of each tensor is watched too.
        if versions != self._versions or not torch.cat(self._samples).equal(self._sampled):
            self._copy = _inference_copy(model, self.dtype)
            self._versions, self._samples = versions, [w.detach().flatten()[:1] for w in weights]
            self._sampled = torch.cat(self._samples)
        return self._copy


class OnnxEngine:
    """A file from `export_onnx`, on ONNX Runtime's CPU provider, with as many threads as torch has."""

    def __init__(self, path: str | os.PathLike[str], model: Any) -> None:
        try:
            import onnxruntime
            from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument, InvalidProtobuf, NoSuchFile
        except ImportError as error:
            raise ModuleNotFoundError(ONNX_EXTRA) from error
        self.path, self.model = os.path.abspath(path), model
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        try:
            self.session = onnxruntime.InferenceSession(
                os.fspath(path), options, ["CPUExecutionProvider"], disabled_optimizers=_SLOW_FUSIONS
            )
        except (Fail, InvalidArgument, InvalidProtobuf, NoSuchFile) as error:
            raise ValueError(f"{path} is not an ONNX file that can be read: {error}") from None
        if self.session.get_modelmeta().custom_metadata_map.get(ONNX_MODEL_KEY) != onnx_identity(model):
            raise ValueError(f"{path} was not exported from this model. Name its model, or export it again.")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.path, self.model)  # a session cannot be pickled

    def __call__(self, _: Any) -> Any:
        return self._run

    def _run(self, threshold: float | None, **inputs: Tensor) -> Any:
        inputs["threshold"] = torch.tensor(threshold or self.model.config.threshold, dtype=torch.float32)
        return self.session.run(None, {name: inputs[name].cpu().numpy() for name in ONNX_INPUTS})

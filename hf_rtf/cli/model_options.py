"""What the commands that run a model share."""

import argparse
import gc
import os
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModel

from .. import BUILT_IN_MODEL, registration  # noqa: F401
from ..data.sources import RECORD_SOURCES, SOURCES
from ..models.configuration_base import ExtractionConfig
from ..models.engines import DTYPES, pack
from ..models.pipeline_extraction import TripleExtractionPipeline
from ..training.evaluation import process_state

BUILT_IN = "built-in"
# In bf16, a CPU keeps 1,024 kernels in each of these caches by default, and memory grows while they fill.
_KERNEL_CACHES = {"ONEDNN_PRIMITIVE_CACHE_CAPACITY": "128", "LRU_CACHE_CAPACITY": "128"}


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", default=BUILT_IN, help="a folder or a Hub id (default: the built-in English model)")


def add_engine(parser: argparse.ArgumentParser, precision: str | None = None) -> None:
    engine, default = parser.add_mutually_exclusive_group(), precision or "the fastest that the hardware has natively"
    engine.add_argument("--precision", choices=list(DTYPES), default=precision, help=f"default: {default}")
    engine.add_argument("--onnx", metavar="FILE", type=Path, help="run this export of the model, from hf-rtf export")


def load_pipeline(args: argparse.Namespace, **options: Any) -> TripleExtractionPipeline:
    """That of `add_model` and `add_engine`, on this process's device. At a named precision it needs no second copy."""
    for name, size in _KERNEL_CACHES.items():
        os.environ.setdefault(name, size)
    dtype, device = DTYPES.get(args.precision, "auto"), process_state().device
    model = load_model(args.model, dtype=dtype).to(device)
    pack(model.encoder)  # not the rest, whose weights identify the model
    return TripleExtractionPipeline(model, device=device, dtype=dtype, onnx=args.onnx, **options)


def add_data_source(parser: argparse.ArgumentParser, file_option: str) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument(file_option, metavar="FILE", help="labelled texts: JSON Lines, JSON or CSV")
    source.add_argument("--dataset", metavar="NAME", help=f"a benchmark: {', '.join(SOURCES | RECORD_SOURCES)}")
    parser.add_argument("--data-dir", metavar="DIR", help="the benchmark's files, instead of downloading them")


def check_data_source(args: argparse.Namespace) -> None:
    if args.data_dir and not args.dataset:
        raise ValueError("--data-dir goes with --dataset.")


def existing(name: str) -> str:
    """A model's or encoder's name, unless it is plainly the path of a missing folder."""
    if not Path(name).exists() and (name.startswith(".") or Path(name).is_absolute()):
        raise FileNotFoundError(f"There is no model folder {name}.")
    return name


def load_model(name: str, **options: Any) -> Any:
    name = BUILT_IN_MODEL if name == BUILT_IN else name
    if not isinstance(AutoConfig.from_pretrained(existing(name), trust_remote_code=False), ExtractionConfig):
        raise ValueError(f"{name} is not a trained hf-rtf model. To train on it, use hf-rtf train --encoder.")
    return AutoModel.from_pretrained(name, **options)


def leave_process_group() -> int:
    """This process's rank. Without these steps, in this order, a distributed run sometimes aborts at exit."""
    if not (torch.distributed.is_available() and torch.distributed.is_initialized()):
        return 0
    rank = torch.distributed.get_rank()
    torch.distributed.barrier()
    gc.collect()
    torch.distributed.destroy_process_group()
    return rank

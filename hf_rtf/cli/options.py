"""Options that several commands have."""

import argparse
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

from transformers import AutoConfig, AutoModel

from ..data.sources import RECORD_SOURCES, SOURCES
from ..models.configuration_base import ExtractionConfig


def positive(kind: type) -> Callable[[str], Any]:
    def number(text: str) -> Any:
        if not 0 < (value := kind(text)) < math.inf:
            raise argparse.ArgumentTypeError(f"must be above 0, not {text}")
        return value

    return number


def add_data_source(parser: argparse.ArgumentParser, file_option: str) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument(file_option, metavar="FILE", help="labelled texts: JSON Lines, JSON or CSV")
    source.add_argument("--dataset", metavar="NAME", help=f"a benchmark: {', '.join(SOURCES | RECORD_SOURCES)}")
    parser.add_argument("--data-dir", metavar="DIR", help="the benchmark's files, instead of downloading them")


def check_data_source(args: argparse.Namespace) -> None:
    if args.data_dir and not args.dataset:
        raise ValueError("--data-dir goes with --dataset.")


def check_output(path: Path, overwrite: bool) -> None:
    if path.suffix.lower() == ".pdf" or not path.parent.is_dir():
        raise ValueError(f"--output cannot be {path}: it is a PDF, or its folder is missing.")
    if (any(path.iterdir()) if path.is_dir() else path.is_file()) and not overwrite:
        raise FileExistsError(f"{path} exists. Choose another --output, or pass --overwrite.")


def existing(name: str) -> str:
    """A model's or encoder's name, unless it is plainly the path of a missing folder."""
    if not Path(name).exists() and (name.startswith(".") or Path(name).is_absolute()):
        raise FileNotFoundError(f"There is no model folder {name}.")
    return name


def load_model(name: str, **options: Any) -> Any:
    if not isinstance(AutoConfig.from_pretrained(existing(name), trust_remote_code=False), ExtractionConfig):
        raise ValueError(f"{name} is not a trained hf-rtf model. To train on it, use hf-rtf train --encoder.")
    return AutoModel.from_pretrained(name, **options)

"""The export command."""

import argparse
import logging
from pathlib import Path

from ..data.documents import read_documents
from ..export.onnx_file import export_onnx
from .model_options import add_model, load_model
from .options import check_output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_model(parser)
    add("--output", metavar="FILE", type=Path, required=True, help="the ONNX file")
    add("--overwrite", action="store_true", help="replace --output if it exists")
    add("--int8", metavar="FILE", help="make the encoder int8, calibrated on the first texts of this file or folder")


def run(args: argparse.Namespace) -> int:
    check_output(args.output, args.overwrite)
    if not args.verbose:
        logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    texts = (document.text for document in read_documents(args.int8)) if args.int8 else None
    export_onnx(load_model(args.model), args.output, texts)
    return 0

"""Score a model's pipeline output against labelled texts."""

import argparse
from pathlib import Path
from typing import Any

import torch

from ..scoring.triples import triple_f1
from .options import add_data_source, check_data_source, load_model, positive

_DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", required=True, help="a folder or a Hub id")
    add_data_source(parser, "--data")
    add("--split", choices=["train", "validation", "test"], default="test", help="of --dataset (default: test)")
    add("--match", choices=["exact", "partial"], default="exact", help="partial compares entities' last words")
    add("--threshold", type=positive(float), help="the lowest score that counts (default: the model's)")
    add("--precision", choices=list(_DTYPES), default="fp32", help="default: %(default)s")
    add("--breakdown", action="store_true", help="add scores by relation, overlap pattern and triple count")
    add("--record", action="store_true", help="write the scores into the model folder's config and card")


def run(args: argparse.Namespace) -> dict[str, Any]:
    from ..data.benchmarks import load_dataset
    from ..data.reading import read_rows
    from ..training.evaluation import predict_all, record_scores

    check_data_source(args)
    if args.record and (args.match != "exact" or args.threshold or not Path(args.model).is_dir()):
        raise ValueError("--record needs a model folder, exact match and the model's own threshold.")
    if args.dataset:
        splits = load_dataset(args.dataset, data_dir=args.data_dir)
        if args.split not in splits:
            raise ValueError(f"{args.data_dir} has no {args.split} split, only {', '.join(splits)}.")
        rows, name = splits[args.split].to_list(), f"{args.dataset} {args.split}"
    else:
        rows, name = read_rows(args.data), Path(args.data).name
    model = load_model(args.model, dtype=_DTYPES[args.precision])
    predictions = predict_all(model, [row["text"] for row in rows], threshold=args.threshold)
    scores = triple_f1(predictions, [row["triples"] for row in rows], args.match)
    if args.record:
        record_scores(args.model, name, scores)
    return {key: value for key, value in scores.items() if args.breakdown or not key.startswith("by_")}

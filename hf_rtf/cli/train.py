"""The train command."""

import argparse
import logging
from pathlib import Path
from typing import Any

import torch
from accelerate import PartialState
from transformers import set_seed

from ..models.configuration_base import NO_AUGMENTATION
from ..models.modeling_pointer import PointerForRelationExtraction
from ..models.modeling_rtf import RTFForTripleExtraction
from .model_options import BUILT_IN, add_data_source, check_data_source, existing, load_model
from .options import positive

logger = logging.getLogger(__name__)

DEFAULT_ENCODER = "google-bert/bert-base-cased"
_ARCHITECTURES = {"rtf": RTFForTripleExtraction, "pointer": PointerForRelationExtraction}
_SETTINGS = ("unit", "window_sentences", "window_pieces", "rename_rate", "swap_rate")
_TRAINING_ARGUMENTS = {
    "epochs": "num_train_epochs",
    "batch_size": "per_device_train_batch_size",
    "gradient_accumulation": "gradient_accumulation_steps",
    "learning_rate": "learning_rate",
    "precision": "precision",
    "seed": "seed",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_data_source(parser, "--train")
    add = parser.add_argument
    add("--dev", metavar="FILE", help="labelled texts that choose the checkpoint (default: a tenth is held out)")
    add("--output", metavar="DIR", type=Path, required=True, help="where the model goes")
    add("--overwrite", action="store_true", help="start anew, replacing the model or checkpoints in --output")
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--encoder", default=DEFAULT_ENCODER, help="start from this encoder (default: %(default)s)")
    start.add_argument("--model", help=f"fine-tune this trained model: a folder, a Hub id, or {BUILT_IN}")
    add("--add-relations", action="store_true", help="extend --model by the relations or roles that it lacks")
    add("--architecture", choices=list(_ARCHITECTURES), help="default: pointer for records, rtf for triples")
    add("--preset", choices=["default", "paper"], help="paper: the RTF paper's own model and loss, no augmentation")
    add("--epochs", metavar="N", type=positive(float), help="default: 10, and more for a small file")
    add("--batch-size", metavar="N", type=positive(int), help="windows a process (default: 16, or 8 for a small file)")
    add("--gradient-accumulation", metavar="N", type=positive(int), help="batches a step (default: 1)")
    add("--learning-rate", metavar="RATE", type=positive(float), help="of the encoder (default: by its width)")
    add("--dropout", metavar="RATE", type=float, help="in a new model's encoder (default: the encoder's own)")
    add("--precision", choices=["fp32", "bf16", "fp16"], help="default: the fastest that the hardware has natively")
    add("--seed", metavar="N", type=int, default=42, help="default: %(default)s")
    add("--unit", choices=["word", "piece"], help="what entities are made of (default: from the data)")
    add("--window-sentences", metavar="N", type=positive(int), help="sentences read together (default: from the data)")
    add("--window-pieces", metavar="N", type=positive(int), help="the most word pieces read together (default: 192)")
    add("--rename-rate", metavar="SHARE", type=float, help="of windows whose entities get new words")
    add("--swap-rate", metavar="SHARE", type=float, help="of windows whose entities are swapped for others")
    add("--no-augmentation", action="store_true", help="train on the texts exactly as they are")
    add("--no-threshold-tuning", action="store_true", help="keep the model's threshold, whatever dev says")
    add("--no-convolution", action="store_true", help="ablation: leave out the convolution block")
    add("--no-relation-residual", action="store_true", help="ablation: leave out the shared score")
    add("--push-to-hub", metavar="REPO", help="push the trained model to this repository, private if it is new")


def run(args: argparse.Namespace) -> dict[str, Any]:
    from ..data.benchmarks import builder, load_dataset
    from ..data.reading import read_rows
    from ..training.run import hold_out, run_training

    check_data_source(args)
    if args.model and (args.preset or args.no_convolution or args.no_relation_residual or args.dropout is not None):
        raise ValueError("--preset, --dropout and the ablations need a new model: use --encoder, not --model.")
    if args.dataset:
        splits = load_dataset(args.dataset, data_dir=args.data_dir)
        if "train" not in splits:
            raise FileNotFoundError(f"{args.data_dir} has no file with train in its name.")
        rows = {name: splits[name].to_list() for name in ("train", "validation") if name in splits}
        relations = builder(args.dataset, data_dir=args.data_dir).relations()
    else:
        rows, relations = {"train": read_rows(args.train, numbered=True)}, []
    if args.dev:
        rows["validation"] = read_rows(args.dev)
    set_seed(args.seed)
    model = _starting_model(args, rows["train"], relations)
    if "validation" not in rows:
        rows = hold_out(rows["train"], args.seed)

    given = {name: vars(args)[option] for option, name in _TRAINING_ARGUMENTS.items() if vars(args)[option] is not None}
    summary = run_training(model, rows, args.output, args.overwrite, **given)
    if args.push_to_hub and PartialState().is_main_process:
        load_model(str(args.output)).push_to_hub(args.push_to_hub, private=True)
    return summary


def _starting_model(args: argparse.Namespace, rows: list[Any], listed: list[str]) -> Any:
    """A model for `rows`. An RTF model also gets the relations that their benchmark has `listed`."""
    from ..training.preparation import record_schema

    schema = record_schema(rows)
    relations = list(dict.fromkeys([*listed, *schema]))
    settings = {name: vars(args)[name] for name in _SETTINGS if vars(args)[name] is not None}
    if args.no_augmentation:
        settings |= NO_AUGMENTATION
    if args.no_threshold_tuning:
        settings["tune_threshold"] = False
    if args.model:
        model = load_model(args.model, dtype=torch.float32, **settings)
        if args.architecture and not isinstance(model, _ARCHITECTURES[args.architecture]):
            raise ValueError(f"{args.model} is not of the architecture {args.architecture}.")
        if args.add_relations:
            model.add_relations(relations if isinstance(model, RTFForTripleExtraction) else schema)
        if absent := [name for name in model.config.relations if name not in schema]:
            logger.warning(
                "The data has no example of %d of the model's relations, such as %r, so it will stop finding them. "
                "To keep them, add the output of hf-rtf extract on some other texts to the data.",
                len(absent),
                absent[0],
            )
        return model
    if not relations:
        raise ValueError("The training data has no triples or records.")
    architecture = args.architecture or ("pointer" if "records" in rows[0] else "rtf")
    if architecture == "rtf":
        ablations = {"use_convolution": not args.no_convolution, "use_relation_residual": not args.no_relation_residual}
        settings |= {"relations": relations} | ablations
    elif args.preset == "paper" or args.no_convolution or args.no_relation_residual:
        raise ValueError("--preset paper and the ablations are RTF's, not the pointer model's.")
    else:
        settings["schema"] = schema
    return _ARCHITECTURES[architecture].from_encoder(
        existing(args.encoder), preset=args.preset or "default", dropout=args.dropout, **settings
    )

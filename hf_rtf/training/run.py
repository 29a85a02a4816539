"""A whole training run, as `hf-rtf train` makes it: resumable, on one process or several."""

import hashlib
import json
import logging
import random
import shutil
from pathlib import Path
from typing import Any

from ..data.rows import ROW_NUMBER
from .preparation import prepare_splits
from .trainer import ExtractionTrainer, last_complete_checkpoint, training_arguments

logger = logging.getLogger(__name__)

_RUN_FILE = "_run.json"  # Trainer does not push names that start with an underscore
_LEAST_TO_HOLD_OUT, _MOST_HELD_OUT = 200, 500


def hold_out(rows: list[Any], seed: int) -> dict[str, list[Any]]:
    """`train`, and a tenth of the texts as `validation` if there are enough to spare them."""
    texts = list(dict.fromkeys(row["text"] for row in rows))
    if len(texts) < _LEAST_TO_HOLD_OUT:
        logger.warning("No dev data, and too few texts to hold some out: keeping the last checkpoint.")
        return {"train": rows}
    rows = [{ROW_NUMBER: number} | row for number, row in enumerate(rows, 1)]
    held = set(random.Random(seed).sample(texts, min(len(texts) // 10, _MOST_HELD_OUT)))
    logger.warning("No dev data: holding out %d texts to choose the checkpoint.", len(held))
    return {
        "train": [row for row in rows if row["text"] not in held],
        "validation": [row for row in rows if row["text"] in held],
    }


def run_training(
    model: Any, rows: dict[str, list[Any]], output: Path, overwrite: bool = False, **arguments: Any
) -> dict[str, Any]:
    """Train on `rows["train"]`, save the model in `output`, and return a summary.

    If `output` holds this very run (same starting model, arguments and data), it goes on from where it stopped.
    """
    splits = prepare_splits(model, **rows)
    args = training_arguments(output, model, splits, **arguments)
    run: dict[str, Any] = {"fingerprint": fingerprint(model, arguments, args.world_size, rows)}
    with args.main_process_first():
        if args.should_save:
            _claim(output, run, overwrite)
    if summary := _read_run(output).get("summary"):
        logger.warning("%s already holds the result of this run.", output)
        return summary
    if checkpoint := last_complete_checkpoint(output):
        logger.warning("Resuming from %s.", checkpoint)

    trainer = ExtractionTrainer(model, args, train_dataset=splits["train"], eval_dataset=splits.get("validation"))
    result = trainer.train(checkpoint)
    trainer.save_model()
    summary = {"epochs": args.num_train_epochs, "steps": result.global_step, "threshold": model.config.threshold}
    summary |= model.config.scores or {}
    trainer.accelerator.wait_for_everyone()
    if args.should_save:
        _write_run(output, run | {"summary": summary})
        _remove_checkpoints(output)
    return summary


def fingerprint(model: Any, *inputs: Any) -> str:
    """Tells runs apart, by the model that they start from and their other `inputs`, which are JSON values."""
    digest = hashlib.sha256(json.dumps([model.config.to_dict(), *inputs]).encode())
    for weights in model.encoder.state_dict().values():
        digest.update(weights.numpy().tobytes())
    return digest.hexdigest()


def _claim(output: Path, run: dict[str, Any], overwrite: bool) -> None:
    """Make `output` this run's folder, without replacing another's work unasked."""
    earlier = _read_run(output)
    if not overwrite:
        if earlier.get("fingerprint") == run["fingerprint"] and ("summary" not in earlier or _has_model(output)):
            return
        if _has_model(output) or last_complete_checkpoint(output):
            raise FileExistsError(
                f"{output} holds a model or checkpoints from other data or settings. "
                "Choose another --output, or pass --overwrite."
            )
    output.mkdir(parents=True, exist_ok=True)
    _remove_checkpoints(output)
    _write_run(output, run)


def _has_model(output: Path) -> bool:
    return (output / "config.json").exists()


def _read_run(output: Path) -> dict[str, Any]:
    return json.loads((output / _RUN_FILE).read_bytes()) if (output / _RUN_FILE).exists() else {}


def _write_run(output: Path, run: dict[str, Any]) -> None:
    draft = output / f"{_RUN_FILE}.new"
    draft.write_text(json.dumps(run))
    draft.replace(output / _RUN_FILE)


def _remove_checkpoints(output: Path) -> None:
    for folder in output.glob("checkpoint-[0-9]*/"):
        shutil.rmtree(folder)

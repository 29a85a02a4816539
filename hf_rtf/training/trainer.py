"""transformers' Trainer with this library's defaults."""

import json
import math
import os
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset
from transformers import Trainer, TrainingArguments
from transformers.trainer import TRAINING_ARGS_NAME

from ..models.engines import native_precision
from ..scoring.triples import MEASURES
from .batching import ExtractionCollator, LengthSampler
from .metrics import compute_metrics

HEAD_RATE_FACTOR = 10  # the new layers learn this much faster than the pretrained encoder
_EPOCHS = 10
_LEAST_STEPS = 400  # a small file gets more epochs
_THRESHOLDS = (0.2, 0.35, 0.5, 0.65)
_LEAST_TO_TUNE = 200  # dev windows; fewer cannot tell thresholds apart
_AS_GOOD = 0.003  # of F1


def parameter_groups(model: Any, learning_rate: float, weight_decay: float = 0.01) -> list[dict[str, Any]]:
    """Groups for an optimizer: `learning_rate` for the encoder, more for the head, and decay on matrices only."""
    groups: dict[tuple[bool, bool], list[torch.nn.Parameter]] = {}
    for name, parameter in model.named_parameters():
        if parameter.requires_grad:
            groups.setdefault(("encoder." in name, parameter.ndim > 1), []).append(parameter)
    return [
        {
            "params": group,
            "lr": learning_rate * (1 if encoder else HEAD_RATE_FACTOR),
            "weight_decay": weight_decay * matrix,
        }
        for (encoder, matrix), group in groups.items()
    ]


def training_arguments(
    output_dir: str | os.PathLike[str], model: Any, splits: Any, precision: str | None = None, **overrides: Any
) -> TrainingArguments:
    """TrainingArguments that suit the model and the prepared `splits`. `overrides` replace any of them."""
    precision = precision or native_precision(torch.accelerator.current_accelerator(True) or torch.device("cpu"))
    windows, has_dev = len(splits["train"]), "validation" in splits
    batch_size = overrides.get("per_device_train_batch_size", 16 if windows >= 1000 else 8)
    step_size = batch_size * int(os.environ.get("WORLD_SIZE", 1)) * overrides.get("gradient_accumulation_steps", 1)
    epoch_steps = math.ceil(windows / step_size)
    epochs = overrides.get("num_train_epochs", max(_EPOCHS, math.ceil(_LEAST_STEPS / epoch_steps)))
    # A checkpoint each epoch, but about ten in all when epochs are short, and more when they are long.
    interval = min(max(epoch_steps, math.ceil(epochs * epoch_steps / 10)), 1000)
    hidden = model.config.encoder_config.hidden_size
    defaults = {
        "num_train_epochs": epochs,
        "per_device_train_batch_size": batch_size,
        "per_device_eval_batch_size": 32,
        "learning_rate": 1e-4 * 768 / max(hidden, 96) if hidden <= 768 else 3e-5,
        "weight_decay": 0.01,
        "warmup_steps": 0.06,
        "bf16": precision == "bf16",
        "fp16": precision == "fp16",
        "use_cpu": not torch.accelerator.is_available(),
        "dataloader_pin_memory": torch.cuda.is_available(),
        "ddp_find_unused_parameters": False,
        "eval_strategy": "steps" if has_dev else "no",
        "eval_steps": interval,
        "save_steps": interval,
        "logging_steps": interval,
        "save_total_limit": 2,
        "load_best_model_at_end": has_dev,
        "metric_for_best_model": "f1" if has_dev else None,
        "hub_strategy": "end",
        "report_to": "none",
        "disable_tqdm": False,
    }
    return TrainingArguments(output_dir=os.fspath(output_dir), **defaults | overrides)


def last_complete_checkpoint(output_dir: str | os.PathLike[str]) -> str | None:
    """The newest checkpoint that was written whole. Trainer writes its state last, so a kill shows there."""
    steps = {}
    for state in Path(output_dir).glob("checkpoint-*/trainer_state.json"):
        try:
            steps[str(state.parent)] = json.loads(state.read_bytes())["global_step"]
        except json.JSONDecodeError:
            continue
    return max(steps, key=steps.__getitem__, default=None)


def use_fastest_attention(model: Any, device: torch.device, bf16: bool) -> None:
    """For training. In bf16 on a CPU, the fused kernel's gradient takes several times as long as the plain form's."""
    if bf16 and device.type == "cpu":
        model.encoder.set_attn_implementation("eager")


class ExtractionTrainer(Trainer):
    """Trainer with our collator and metric, a faster-learning head, batches of like length, and our model card."""

    def __init__(self, model: Any, args: TrainingArguments | None = None, **kwargs: Any) -> None:
        defaults = {"data_collator": ExtractionCollator(model.tokenizer), "compute_metrics": compute_metrics}
        super().__init__(model=model, args=args, **defaults | kwargs)
        use_fastest_attention(model, self.args.device, self.args.bf16)

    def create_optimizer(self, *args: Any, **kwargs: Any) -> torch.optim.Optimizer:
        given = self.optimizer_cls_and_kwargs or self.get_optimizer_cls_and_kwargs(self.args, self.model)
        groups = parameter_groups(self.model, self.args.learning_rate, self.args.weight_decay)
        self.optimizer_cls_and_kwargs: Any = given[0], given[1] | {"params": groups}
        return super().create_optimizer(*args, **kwargs)

    def _get_train_sampler(self, train_dataset: Any = None) -> Any:
        if self.args.train_sampling_strategy != "random":
            return super()._get_train_sampler(train_dataset)
        lengths = [len(window["input_ids"]) for window in train_dataset or self.train_dataset]
        seed = self.args.seed if self.args.data_seed is None else self.args.data_seed
        return LengthSampler(lengths, self.args.train_batch_size * self.args.world_size, seed)

    def train(self, resume_from_checkpoint: str | bool | None = None, **kwargs: Any) -> Any:
        """Train, choose the threshold, and record the dev score that it ends with, for the model card."""
        if resume_from_checkpoint is True:
            resume_from_checkpoint = last_complete_checkpoint(self.args.output_dir) or True
        output = super().train(resume_from_checkpoint, **kwargs)
        best = self.args.load_best_model_at_end and self.state.best_model_checkpoint
        step = self.state.best_global_step if best else self.state.global_step
        for entry in self.state.log_history:
            if entry["step"] == step and "eval_f1" in entry:
                self._record(entry)
        has_dev = isinstance(self.eval_dataset, Dataset) and len(self.eval_dataset) >= _LEAST_TO_TUNE
        if self.model.config.tune_threshold and has_dev and self.compute_metrics is compute_metrics:
            self._tune_threshold()
        return output

    def _tune_threshold(self) -> None:
        """Of the thresholds that do about equally well on dev, take the lowest: unfamiliar text scores lower."""
        config, results = self.model.config, {}
        for config.threshold in _THRESHOLDS:
            results[config.threshold] = self.predict(self.eval_dataset, metric_key_prefix="eval").metrics
        best = max(result["eval_f1"] for result in results.values())
        config.threshold = min(t for t, result in results.items() if result["eval_f1"] >= best - _AS_GOOD)
        self._record(results[config.threshold])

    def _record(self, metrics: dict[str, float]) -> None:
        self.model.config.scores = {"dev": {key: metrics[f"eval_{key}"] for key in MEASURES}}

    def _determine_best_metric(self, metrics: dict[str, float], trial: Any) -> bool:
        # A small dev set ties often; of equals, the checkpoint that has trained longest wins.
        if self.args.metric_for_best_model in ("f1", "eval_f1") and metrics.get("eval_f1") == self.state.best_metric:
            self.state.best_metric = None
        return super()._determine_best_metric(metrics, trial)

    def _save(self, output_dir: str | None = None, state_dict: Any = None) -> None:
        super()._save(output_dir, state_dict)
        # Nothing reads this pickle back, and it holds local paths and any Hub token.
        Path(output_dir or self.args.output_dir, TRAINING_ARGS_NAME).unlink(missing_ok=True)

    def create_model_card(self, *_: Any, license: str | None = None, language: str | None = None, **__: Any) -> None:
        if self.is_world_process_zero():
            name = self.hub_model_id or "path-or-hub-id"
            self.model.save_card(self.args.output_dir, name, license=license, language=language)

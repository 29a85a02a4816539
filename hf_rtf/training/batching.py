"""Prepared windows to batches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from ..models.windows import PADDING, model_inputs, pad
from .metrics import REGION_WIDTH


@dataclass
class ExtractionCollator:
    """Pads the windows that `prepare_splits` gives."""

    tokenizer: Any

    def __call__(self, windows: list[dict[str, Any]]) -> dict[str, torch.Tensor]:
        if "unit_ids" not in windows[0]:
            raise ValueError("Expected windows. Pass the labelled rows through hf_rtf.prepare_splits first.")
        input_ids, unit_ids, labels, raw_labels = (
            [window[name] for window in windows] for name in ("input_ids", "unit_ids", "labels", "raw_labels")
        )
        inputs = model_inputs(input_ids, unit_ids, self.tokenizer.pad_token_id)
        if "complete" in windows[0]:
            inputs["complete"] = torch.stack([torch.as_tensor(window["complete"]) for window in windows])
        width = next((len(rows[0]) for rows in labels if len(rows)), REGION_WIDTH)
        return inputs | {"labels": pad(labels, PADDING, (width,)), "raw_labels": pad(raw_labels, PADDING)}


class LengthSampler(torch.utils.data.Sampler[int]):
    """Shuffled batches of like length. The order depends only on seed and epoch, so a resumed run is exact."""

    def __init__(self, lengths: Sequence[int], batch_size: int, seed: int) -> None:
        self.lengths, self.batch_size, self.seed, self.epoch = np.asarray(lengths), batch_size, seed, 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return len(self.lengths)

    def __iter__(self) -> Iterator[int]:
        random = np.random.default_rng([self.seed, self.epoch])
        order = np.argsort(self.lengths + random.uniform(0, 3, len(self)))  # the noise varies the batch mates
        batches, rest = np.split(order, [len(self) - len(self) % self.batch_size])
        return iter([*random.permutation(batches.reshape(-1, self.batch_size)).ravel().tolist(), *rest.tolist()])

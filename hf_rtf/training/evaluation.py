"""Runs a model over a test set, on one process or several, and records its scores."""

from typing import Any

import torch
from accelerate import PartialState
from accelerate.utils import gather_object
from tqdm.auto import tqdm
from transformers import AutoModel

from ..models.locating import Fact
from ..models.pipeline_extraction import TripleExtractionPipeline
from ..scoring.triples import MEASURES

_TEXTS_PER_UPDATE = 128


def process_state() -> PartialState:
    return PartialState(cpu=not torch.accelerator.is_available())


def predict_all(pipe: TripleExtractionPipeline, texts: list[str]) -> list[list[Fact]]:
    """The pipeline's output for `texts`, with a progress bar. Processes share the work, and each gets all of it."""
    state = process_state()
    share = sorted(range(len(texts)), key=lambda i: len(texts[i]))[state.process_index :: state.num_processes]
    found: list[tuple[int, list[Fact]]] = []
    with tqdm(total=len(share), unit="text", disable=not state.is_main_process) as bar:
        for start in range(0, len(share), _TEXTS_PER_UPDATE):
            indices = share[start : start + _TEXTS_PER_UPDATE]
            found += zip(indices, pipe([texts[i] for i in indices]), strict=True)
            bar.update(len(indices))
    return [facts for _, facts in sorted(gather_object(found))]


def record_scores(folder: str, data_name: str, scores: dict[str, Any]) -> None:
    """Add scores to a saved model's config and card."""
    if PartialState().is_main_process:
        model = AutoModel.from_pretrained(folder)
        kept = {key: scores[key] for key in MEASURES}
        model.config.scores = (model.config.scores or {}) | {data_name: kept}
        model.config.save_pretrained(folder)
        model.save_card(folder)

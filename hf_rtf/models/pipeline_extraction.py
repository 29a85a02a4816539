"""The "triple-extraction" pipeline: texts to windows, windows through the model, and its output to located facts."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, overload

import torch
from transformers import AutoTokenizer, Pipeline

from .engines import DTYPES, OnnxEngine, TorchEngine, native_precision
from .locating import Fact, ScoredRow
from .windows import Window, WindowCutter, model_inputs

_GROUP_CHARACTERS = 500_000  # texts are read in groups of about this size, and sorted by length within one
_MOST_BATCH_PIECES = 8192


class TripleExtractionPipeline(Pipeline):
    """Finds facts in texts of any length: triples with an RTF model, and records with a pointer model.

    Options, given to `pipeline(...)` or to a call:
        threshold: The lowest score to report, between 0 and 1. The default is the model's `config.threshold`.
        relations: Report only these relations, or record types.
        window_sentences: The most sentences to read together. The default is the model's.
        batch_size: The most windows in a batch. By default a batch is limited only by its word pieces.

    Given to `pipeline(...)` alone:
        dtype: By default an fp32 model runs at the fastest precision that the device has natively.
        onnx: Run this file from `export_onnx` in the model's place.
    """

    _load_tokenizer = False  # the model brings its own
    _load_processor = _load_image_processor = _load_video_processor = _load_feature_extractor = False

    def __init__(self, model: Any, tokenizer: Any = None, dtype: Any = None, onnx: Any = None, **kwargs: Any) -> None:
        if not hasattr(model, "pipeline_class"):
            raise ValueError(f"{type(model).__name__} does not extract triples. Train a model with `hf-rtf train`.")
        if tokenizer is not None:
            model.tokenizer = AutoTokenizer.from_pretrained(tokenizer) if isinstance(tokenizer, str) else tokenizer
        if model.tokenizer is None:
            raise ValueError("This model has no tokenizer. Pass one as tokenizer=.")
        kwargs.pop("local_files_only", None)  # transformers.pipeline passes on this option of its own
        super().__init__(model, model.tokenizer, **kwargs)
        if dtype == "auto":  # what transformers.pipeline passes unless the user names one
            is_plain = model.dtype == torch.float32 and getattr(model, "hf_device_map", None) is None
            dtype = DTYPES[native_precision(self.device)] if is_plain else None
        self.engine = TorchEngine(dtype) if onnx is None else OnnxEngine(onnx, model)

    def _sanitize_parameters(
        self,
        threshold: float | None = None,
        relations: str | Iterable[str] | None = None,
        window_sentences: int | None = None,
    ) -> tuple[dict[str, Any], ...]:
        if threshold is not None and not 0 < threshold <= 1:
            raise ValueError(f"threshold must be above 0 and at most 1, not {threshold}.")
        if window_sentences is not None and window_sentences < 1:
            raise ValueError(f"window_sentences must be at least 1, not {window_sentences}.")
        if relations is not None:
            relations = {relations} if isinstance(relations, str) else set(relations)
            if unknown := relations.difference(self.model.config.relations):
                raise ValueError(f"The model has no relation {unknown.pop()!r}. See pipe.model.config.relations.")
        stages = {"window_sentences": window_sentences}, {"threshold": threshold}, {"relations": relations}
        return tuple({key: value for key, value in stage.items() if value is not None} for stage in stages)

    @overload
    def __call__(self, inputs: str, **options: Any) -> list[Fact]: ...
    @overload
    def __call__(self, inputs: Iterator[str], **options: Any) -> Iterator[list[Fact]]: ...
    @overload
    def __call__(self, inputs: Iterable[str], **options: Any) -> list[list[Fact]]: ...
    def __call__(self, inputs: Any, **options: Any) -> Any:
        """One text gives a list of facts. Many give one list each, lazily if they come from an iterator."""
        if isinstance(inputs, str):
            return self([inputs], **options)[0]
        if "text" in (getattr(inputs, "column_names", None) or ()):  # a datasets.Dataset
            inputs = inputs["text"]
        if isinstance(inputs, bytes | Mapping) or hasattr(inputs, "columns") or not _is_iterable(inputs):
            raise TypeError(f"Expected a text or many texts, got {type(inputs).__name__}.")
        options.pop("num_workers", None)  # the tokenizer has its own threads
        batch_size = options.pop("batch_size", None) or self._batch_size
        if batch_size is not None and batch_size < 1:
            raise ValueError(f"batch_size must be at least 1, not {batch_size}.")
        defaults = self._preprocess_params, self._forward_params, self._postprocess_params
        cut, run, report = (a | b for a, b in zip(defaults, self._sanitize_parameters(**options), strict=True))
        results = (
            facts
            for texts in in_groups(_checked(inputs), _GROUP_CHARACTERS)
            for facts in self.postprocess(
                self.forward(self.preprocess(texts, **cut), batch_size=batch_size, **run), **report
            )
        )
        return results if isinstance(inputs, Iterator) else list(results)

    # The three stages each take a group of texts, so that windows are batched by length across texts.

    def preprocess(self, texts: list[str], window_sentences: int | None = None) -> dict[str, Any]:
        return {"texts": texts, "windows": WindowCutter(self.tokenizer, self.model.config, window_sentences)(texts)}

    def forward(self, group: dict[str, Any], **options: Any) -> dict[str, Any]:
        with self.device_placement(), evaluating(self.model):
            return self._forward(group, **options)

    def _forward(
        self, group: dict[str, Any], batch_size: int | None = None, threshold: float | None = None
    ) -> dict[str, Any]:
        windows = [window for of_text in group["windows"] for window in of_text]
        found: list[list[ScoredRow]] = [[] for _ in windows]
        run = self.engine(self.model)
        for batch in _batches(windows, self._batch_pieces(), batch_size or len(windows)):
            inputs = model_inputs(
                [windows[i].input_ids for i in batch], [windows[i].unit_ids for i in batch], self.tokenizer.pad_token_id
            )
            output = run(**self.ensure_tensor_on_device(**inputs), threshold=threshold)
            for i, rows, scores in zip(batch, output[0].tolist(), output[1].tolist(), strict=True):
                found[i] = [(row, score) for row, score in zip(rows, scores, strict=True) if row[0] >= 0]
        return group | {"found": found}

    def _batch_pieces(self) -> int:
        """On a CPU, just enough to keep the encoder busy: the tables of a larger batch fall out of the cache."""
        if self.device.type != "cpu":
            return _MOST_BATCH_PIECES
        width = max(self.model.config.encoder_config.hidden_size, 384)
        return min(2 * width // 3 * torch.get_num_threads(), _MOST_BATCH_PIECES)

    def postprocess(self, group: dict[str, Any], relations: set[str] | None = None) -> Iterator[list[Fact]]:
        found = iter(group["found"])
        for text, windows in zip(group["texts"], group["windows"], strict=True):
            facts = self.model.locate(text, [window.spans for window in windows], [next(found) for _ in windows])
            yield [fact for fact in facts if relations is None or fact.get("relation", fact.get("type")) in relations]

    def save_pretrained(self, save_directory: str | os.PathLike[str], **kwargs: Any) -> None:
        self.model.save_pretrained(save_directory, **kwargs)

    def push_to_hub(self, repo_id: str, **kwargs: Any) -> Any:
        return self.model.push_to_hub(repo_id, **kwargs)


@contextmanager
def evaluating(model: Any) -> Iterator[None]:
    """Without dropout or gradients, also in the middle of training."""
    training = model.training
    if training:
        model.eval()
    try:
        with torch.no_grad():
            yield
    finally:
        if training:
            model.train()


def _is_iterable(value: Any) -> bool:
    return isinstance(value, Iterable) or (hasattr(value, "__getitem__") and hasattr(value, "__len__"))


def _checked(texts: Iterable[Any]) -> Iterator[str]:
    for position, text in enumerate(texts):
        if not isinstance(text, str):
            raise TypeError(f"Expected a text at position {position}, got {type(text).__name__}: {text!r:.60}")
        yield text


def in_groups(items: Iterable[Any], size: int, length: Callable[[Any], int] = len) -> Iterator[list[Any]]:
    """Runs of `items`, each ending as soon as their lengths reach `size`."""
    group, total = [], 0
    for item in items:
        group.append(item)
        total += length(item) + 1
        if total >= size:
            yield group
            group, total = [], 0
    if group:
        yield group


def _batches(windows: list[Window], most_pieces: int, most_windows: int) -> Iterator[list[int]]:
    """Indices of windows of like length, longest first."""
    order = sorted(range(len(windows)), key=lambda i: (-len(windows[i].input_ids), -len(windows[i].spans)))
    start = 0
    while start < len(order):
        size = max(1, min(most_windows, most_pieces // len(windows[order[start]].input_ids)))
        yield order[start : start + size]
        start += size

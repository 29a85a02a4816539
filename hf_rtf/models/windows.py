"""Cuts texts into the windows that a model reads. Training and inference share this code."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import Any

import numpy as np
import torch

from .configuration_base import ExtractionConfig
from .segmentation import Span, sentence_starts, word_spans

PADDING = -100
_PIECES_PER_WORD = 16  # of a longer word, the encoder sees the beginning


@dataclass
class Window:
    """A stretch of a text. Its units (words, or word pieces) are what entities are made of."""

    input_ids: list[int]
    unit_ids: list[int]  # the unit that each piece belongs to; PADDING for special tokens
    spans: list[Span]  # each unit's character offsets in the whole text


def sentence_stride(window_sentences: int) -> int:
    return (window_sentences + 1) // 2


class WindowCutter:
    """Cuts a text into overlapping runs of sentences, and a run that is too long into overlapping parts."""

    def __init__(self, tokenizer: Any, config: ExtractionConfig, window_sentences: int | None = None) -> None:
        self.tokenizer = tokenizer
        self.by_piece = config.unit == "piece"
        self.sentences = window_sentences or config.window_sentences or 1
        probe = tokenizer("a", return_special_tokens_mask=True)
        plain = [i for i, special in enumerate(probe["special_tokens_mask"]) if not special]
        self.prefix, self.suffix = probe["input_ids"][: plain[0]], probe["input_ids"][plain[-1] + 1 :]
        # RoBERTa's family keeps two positions for itself.
        positions = getattr(config.encoder_config, "max_position_embeddings", 512) - 2
        self.pieces = min(config.window_pieces, positions - len(self.prefix) - len(self.suffix))

    def __call__(self, texts: Sequence[str]) -> list[list[Window]]:
        spans = [word_spans(text) for text in texts]
        lexicon = self._lexicon({text[a:b] for text, words in zip(texts, spans, strict=True) for a, b in words})
        return [self._cut(text, words, lexicon) for text, words in zip(texts, spans, strict=True)]

    def _lexicon(self, vocabulary: set[str]) -> dict[str, list[tuple[list[int], int, int]]]:
        """Each word's units, as (piece ids, start, end) within the word. A word is tokenised once, after a space."""
        if not vocabulary:
            return {}
        words = list(vocabulary)
        encoded = self.tokenizer(
            [" " + word for word in words],
            add_special_tokens=False,
            return_attention_mask=False,
            return_token_type_ids=False,
            return_offsets_mapping=self.by_piece,
            verbose=False,
        )
        limit = min(_PIECES_PER_WORD, self.pieces // 4)
        lexicon = {}
        for n, (word, ids) in enumerate(zip(words, encoded["input_ids"], strict=True)):
            groups = {0: ids}
            if self.by_piece:  # pieces that share a character (bytes, a bare space mark) are one unit
                groups = {}
                for piece, (start, _) in zip(ids, encoded["offset_mapping"][n], strict=True):
                    groups.setdefault(max(start - 1, 0) if groups else 0, []).append(piece)
            ends = [*list(groups)[1:], len(word)]
            lexicon[word] = [(p[:limit], a, b) for (a, p), b in zip(groups.items(), ends, strict=False) if p]
        return lexicon

    def _cut(self, text: str, words: list[Span], lexicon: dict[str, list[tuple[list[int], int, int]]]) -> list[Window]:
        pieces, spans = [], []
        for start, end in words:
            for ids, a, b in lexicon[text[start:end]]:
                pieces.append(ids)
                spans.append((start + a, start + b))
        edges = sorted({bisect_left(spans, (start, 0)) for start in sentence_starts(text)} | {len(spans)})
        ranges = self._ranges(edges, [0, *accumulate(map(len, pieces))])
        return [self.window(pieces[a:b], spans[a:b]) for a, b in ranges]

    def window(self, units: Sequence[Sequence[int]], spans: list[Span]) -> Window:
        """The window of some units, each given as its piece ids."""
        before, after = [PADDING] * len(self.prefix), [PADDING] * len(self.suffix)
        return Window(
            input_ids=[*self.prefix, *chain.from_iterable(units), *self.suffix],
            unit_ids=[*before, *(unit for unit, ids in enumerate(units) for _ in ids), *after],
            spans=spans,
        )

    def _ranges(self, edges: list[int], position: list[int]) -> Iterator[Span]:
        """Unit ranges, given the units at which sentences start or end and the pieces before each unit."""

        def reach(unit: int, pieces: int) -> int:
            return bisect_right(position, position[unit] + pieces) - 1

        first, done = 0, 0
        while done < edges[-1]:
            start = edges[first]
            last = min(first + self.sentences, bisect_right(edges, reach(start, self.pieces)) - 1)
            if last == first:  # this sentence alone is too long
                last += 1
                while (end := reach(start, self.pieces)) < edges[last]:
                    yield start, end
                    start = reach(start, self.pieces // 2)
            if edges[last] > done:
                done = edges[last]
                yield start, done
            first += sentence_stride(last - first)


def neighbours(index: int, windows: int) -> range:
    """A window, and those that can overlap it."""
    return range(max(index - 2, 0), min(index + 3, windows))


def is_best_view(extents: Sequence[Span], index: int, start: int, end: int) -> bool:
    """Whether no neighbouring window holds the characters `start` to `end` nearer to its own middle.

    Of overlapping windows only that one reports a fact. So nothing is found twice, and an entity cut by
    one window's edge is judged by a window that sees it whole.
    """
    return index == min(
        (i for i in neighbours(index, len(extents)) if extents[i][0] <= start and end <= extents[i][1]),
        key=lambda i: abs(sum(extents[i]) - start - end),
    )


def pad(rows: Sequence[Sequence[Any]], value: int, item_shape: tuple[int, ...] = ()) -> torch.Tensor:
    padded = np.full((len(rows), max(1, *map(len, rows)), *item_shape), value, dtype=np.int64)
    for target, row in zip(padded, rows, strict=True):
        if len(row):
            target[: len(row)] = row
    return torch.from_numpy(padded)


def model_inputs(input_ids: Sequence[list[int]], unit_ids: Sequence[list[int]], pad_id: int) -> dict[str, torch.Tensor]:
    return {
        "input_ids": pad(input_ids, pad_id),
        "attention_mask": pad([[1] * len(ids) for ids in input_ids], 0),
        "unit_ids": pad(unit_ids, PADDING),
    }

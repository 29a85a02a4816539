"""The settings that a new model takes from its training data."""

from collections import Counter
from collections.abc import Iterable
from itertools import count
from typing import Any

import torch

from ..data.alignment import Placement
from ..data.fields import Row
from ..data.records import records_of
from ..models.regions import overlaps
from ..models.windows import sentence_stride

_INSIDE_WORDS = 0.02  # past this share of labels that end inside a word, a new model works on word pieces
_HELD = 0.998  # a new model reads as many sentences together as it takes to hold this share of its labels
_MOST_SENTENCES = 16
_RATES = {"rename_rate": 0.3, "swap_rate": 0.1}
_NEW_NAME_SHARE, _NEW_NAME_FACTS = 1 / 3, 300


def settle(config: Any, rows: list[Row], placements: list[Placement]) -> None:
    """Fill in the settings that are None."""
    if config.unit is None:
        inside_words = sum(not placement.whole_words for placement in placements)
        config.unit = "piece" if inside_words > _INSIDE_WORDS * len(placements) else "word"
    if config.window_sentences is None:
        for size in count(1):
            ranges = (placement.sentences for placement in placements)
            held = sum(last < first - first % sentence_stride(size) + size for first, last in ranges)
            if held >= _HELD * len(placements) or size == _MOST_SENTENCES:
                config.window_sentences = size
                break
    varied_enough = _is_rich_in_names(rows)
    for name, rate in _RATES.items():
        if getattr(config, name) is None:
            setattr(config, name, 0.0 if varied_enough else rate)


def settle_overlaps(config: Any, labels: Iterable[list[Any]]) -> None:
    """If that is left open, an RTF model keeps overlapping triples when a training window's `labels` have some."""
    if getattr(config, "keep_overlaps", True) is None:
        config.keep_overlaps = any(overlaps(torch.tensor([regions])).triu(1).any() for regions in labels if regions)


def _is_rich_in_names(rows: list[Row]) -> bool:
    """Whether many facts have a word that no other text's facts have. Made-up names would only dilute those."""
    by_text = [[{word for a in r["arguments"] for word in a["text"].split()} for r in records_of(row)] for row in rows]
    texts = Counter(word for facts in by_text for word in set().union(*facts))
    is_new = [any(texts[word] == 1 for word in fact) for facts in by_text for fact in facts]
    return sum(is_new) >= max(_NEW_NAME_FACTS, _NEW_NAME_SHARE * len(is_new))

"""Scores a Trainer's predictions against the raw gold.

Trainer shows `compute_metrics` only tensors, of windows that may be in any order and from any dataset. So the
windows of a text carry its raw gold with them: each has a share of its bytes, behind the text's key, the window's
index and the number of windows.
"""

import hashlib
import json
from collections import defaultdict
from typing import Any

from ..data.rows import Row
from ..models.pipeline_extraction import locate_triples
from ..models.windows import Window
from ..scoring.triples import as_facts, triple_f1


def pack_gold(number: int, row: Row, windows: list[Window], relation_ids: dict[str, int]) -> list[list[int]]:
    """The `raw_labels` of each window of a row. A relation is written as its id, if the model has it."""
    gold = [(s, str(relation_ids.get(r, f"unknown {r}")), o) for s, r, o in as_facts(row["triples"])]
    content = [number, row["text"], [window.spans for window in windows], gold]
    packed = json.dumps(content, ensure_ascii=False, separators=(",", ":")).encode()
    key, share = hashlib.sha256(packed).digest()[:8], -(-len(packed) // len(windows))
    return [[*key, i, len(windows), *packed[i * share : (i + 1) * share]] for i in range(len(windows))]


def compute_metrics(output: Any) -> dict[str, float]:
    """Exact-match `precision`, `recall` and `f1` of whole texts, the same as the pipeline's output would get."""
    (regions, scores), (_, raw_labels) = output.predictions, output.label_ids
    texts: dict[tuple[bytes, int], dict[int, Any]] = defaultdict(dict)
    for window_regions, window_scores, raw in zip(regions, scores, raw_labels, strict=True):
        raw, real = raw[raw >= 0].tolist(), window_regions[:, 0] >= 0
        found = list(zip(window_regions[real].tolist(), window_scores[real].tolist(), strict=True))
        texts[bytes(raw[:8]), raw[9]][raw[8]] = bytes(raw[10:]), found

    relations = [str(i) for i in range(regions[..., 0].max() + 1)]
    predictions, references = [], []
    for (_, count), windows in texts.items():
        if len(windows) < count:
            raise ValueError("Some windows of a text are missing. Select rows before prepare_splits, not after.")
        shares, all_found = zip(*(windows[i] for i in range(count)), strict=True)
        _, text, spans, gold = json.loads(b"".join(shares))
        predictions.append(locate_triples(text, spans, all_found, relations) if spans[0] else [])
        references.append(gold)
    result = triple_f1(predictions, references)
    return {name: result[name] for name in ("precision", "recall", "f1")}

"""Scores a Trainer's predictions against the raw gold.

Trainer shows `compute_metrics` only tensors, of windows that may be in any order and from any dataset. So the
windows of a text carry its raw gold with them: each has a share of its bytes, behind the text's key, the window's
index and the number of windows. Relations, types and roles are known here only by the model's numbers for them.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from ..data.fields import COMPLETE_FOR, Row, is_complete, scorable
from ..data.records import records_of
from ..models.locating import argument_key, locate_records, locate_triples
from ..models.windows import Window
from ..scoring.records import record_f1
from ..scoring.triples import MEASURES, triple_f1

REGION_WIDTH = 5


def pack_gold(number: int, row: Row, windows: list[Window], slots: Mapping[tuple[str, str], int]) -> list[list[int]]:
    """The `raw_labels` of each window of a row. A fact is each argument's slot, if the model has it, and text."""

    def slot(name: str, role: str) -> str:
        return str(slots.get((name, role), (name, role)))

    gold = [[(slot(r["type"], a["role"]), a["text"]) for a in r["arguments"]] for r in scorable(row, records_of(row))]
    judged = [i for (name, _), i in slots.items() if is_complete(row, name)] if COMPLETE_FOR in row else None
    content = [number, row["text"], [window.spans for window in windows], gold, judged]
    packed = json.dumps(content, ensure_ascii=False, separators=(",", ":")).encode()
    key, share = hashlib.sha256(packed).digest()[:8], -(-len(packed) // len(windows))
    return [[*key, i, len(windows), *packed[i * share : (i + 1) * share]] for i in range(len(windows))]


def compute_metrics(output: Any) -> dict[str, float]:
    """Exact-match `precision`, `recall` and `f1` of whole texts, the same as the pipeline's output would get.

    For a pointer model they are of whole records, and `role_f1` is added.
    """
    (rows, scores), (_, raw_labels) = output.predictions, output.label_ids
    texts: dict[tuple[bytes, int], dict[int, Any]] = defaultdict(dict)
    for window_rows, window_scores, raw in zip(rows, scores, raw_labels, strict=True):
        raw, real = raw[raw >= 0].tolist(), window_rows[:, 0] >= 0
        found = list(zip(window_rows[real].tolist(), window_scores[real].tolist(), strict=True))
        texts[bytes(raw[:8]), raw[9]][raw[8]] = bytes(raw[10:]), found

    located, references, are_triples = [], [], rows.shape[-1] == REGION_WIDTH
    for (_, count), windows in texts.items():
        if len(windows) < count:
            raise ValueError("Some windows of a text are missing. Select rows before prepare_splits, not after.")
        shares, all_found = zip(*(windows[i] for i in range(count)), strict=True)
        _, text, spans, gold, judged = json.loads(b"".join(shares))
        if judged is not None:
            keys = set(judged) if are_triples else {argument_key(slot, opens) for slot in judged for opens in (0, 1)}
            all_found = tuple([scored for scored in found if scored[0][0] in keys] for found in all_found)
        located.append((text, spans, all_found) if spans[0] else (text, [], []))
        references.append(gold)

    names = [str(i) for i in range(rows[..., 0].max() + 1)]
    if are_triples:
        triples = [[(subject, relation, object_) for (relation, subject), (_, object_) in gold] for gold in references]
        result = triple_f1([locate_triples(*found, relations=names) for found in located], triples)
    else:
        slots = [("", name) for name in names]
        records = [
            [{"type": "", "arguments": [{"role": slot, "text": text} for slot, text in record]} for record in gold]
            for gold in references
        ]
        result = record_f1([locate_records(*found, slots=slots) for found in located], records)
    return {name: result[name] for name in (*MEASURES, "role_f1") if name in result}

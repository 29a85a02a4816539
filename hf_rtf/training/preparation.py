"""Turns labelled texts into the labelled windows that a model trains and is scored on."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any

from datasets import Dataset, DatasetDict, Features, List, Value

from ..data.alignment import Placement, place_triples
from ..data.rows import ROW_NUMBER, Row, parse_row
from ..models.windows import WindowCutter, sentence_stride
from ..scoring.triples import as_facts
from .labelling import label_windows
from .metrics import pack_gold

logger = logging.getLogger(__name__)

_INTS = List(Value("int32"))
_FEATURES = Features(input_ids=_INTS, unit_ids=_INTS, labels=List(_INTS), raw_labels=_INTS, length=Value("int32"))
_INSIDE_WORDS = 0.02  # past this share of labels that end inside a word, a new model works on word pieces
_HELD = 0.998  # a new model reads as many sentences together as it takes to hold this share of its labels
_MOST_SENTENCES = 16


def relation_names(*splits: Iterable[Any]) -> list[str]:
    """The relations that occur in some labelled rows, sorted."""
    return sorted({triple["relation"] for rows in splits for row in _parsed(rows, "data") for triple in row["triples"]})


def prepare_splits(model: Any, **splits: Iterable[Any]) -> DatasetDict:
    """Each split's labelled rows as a Dataset of windows: `prepare_splits(model, train=rows, validation=rows)`.

    The split called `train` is special. It settles a new model's `unit` and `window_sentences`; its relations must be
    known to the model; and its labels that cannot be learned are counted and logged. In every split all labels stay
    in the gold that `compute_metrics` scores against.
    """
    rows = {name: _parsed(split, name) for name, split in splits.items()}
    placed = {name: [place_triples(row) for row in split] for name, split in rows.items()}
    if "train" in rows:
        _check_relations(rows["train"], model.config.relations)
        _settle(model.config, [triple[0] for row in placed["train"] for triple in row if triple])
        model.config.scores = None  # they are about to be out of date
    prepared = DatasetDict()
    for name in rows:
        lost: dict[str, list[str]] = defaultdict(list)
        windows = list(_labelled_windows(model, rows[name], placed[name], lost))
        if name == "train":
            _report(lost, sum(len(row["triples"]) for row in rows[name]))
        else:
            windows.sort(key=lambda window: -window["length"])  # less padding; `compute_metrics` ignores order
        prepared[name] = Dataset.from_list(windows, features=_FEATURES)
    return prepared


def _parsed(rows: Iterable[Any], split: str) -> list[Row]:
    parsed = []
    for number, row in enumerate(rows, 1):
        try:
            parsed.append(parse_row(row) | {ROW_NUMBER: row.get(ROW_NUMBER, number)})
        except ValueError as error:
            raise ValueError(f"{split} row {number}: {error}") from None
    if not parsed:
        raise ValueError(f"{split} has no rows.")
    return parsed


def _check_relations(rows: list[Row], relations: list[str]) -> None:
    known = set(relations)
    for row in rows:
        for triple in row["triples"]:
            if triple["relation"] not in known:
                raise ValueError(
                    f"train row {row[ROW_NUMBER]} has the relation {triple['relation']!r}, which the model lacks. "
                    "Extend it with model.add_relations(hf_rtf.relation_names(train)), or with --add-relations."
                )


def _settle(config: Any, placements: list[Placement]) -> None:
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


def _labelled_windows(
    model: Any, rows: list[Row], placed: list[list[list[Placement]]], lost: dict[str, list[str]]
) -> Iterator[dict[str, Any]]:
    """The windows of all rows. Adds each triple that they cannot teach to `lost`, under its cause."""
    cutter = WindowCutter(model.tokenizer, model.config)
    relation_ids = {name: i for i, name in enumerate(model.config.relations)}
    cut = cutter([row["text"] for row in rows])
    for index, (row, placements, windows) in enumerate(zip(rows, placed, cut, strict=True)):
        known = [pair for pair in zip(as_facts(row["triples"]), placements, strict=True) if pair[0][1] in relation_ids]
        labels, causes = label_windows(windows, [(relation_ids[fact[1]], at) for fact, at in known], model.config)
        for (fact, _), cause in zip(known, causes, strict=True):
            if cause:
                lost[cause].append(f"row {row[ROW_NUMBER]} ({', '.join(fact)})")
        if not windows:  # a text without words still has gold to be scored against
            windows, labels = [cutter.window([], [])], [set()]
        for window, regions, gold in zip(windows, labels, pack_gold(index, row, windows, relation_ids), strict=True):
            yield {
                "input_ids": window.input_ids,
                "unit_ids": window.unit_ids,
                "labels": sorted(regions),
                "raw_labels": gold,
                "length": len(window.input_ids),
            }


def _report(lost: dict[str, list[str]], total: int) -> None:
    for cause, triples in lost.items():
        examples = "; ".join(triples[:5]) + ("; ... (the INFO log lists all)" if len(triples) > 5 else "")
        logger.warning("%d of %d training triples %s: %s", len(triples), total, cause, examples)
        for triple in triples[5:]:
            logger.info("%s", triple)
    if sum(map(len, lost.values())) == total:
        logger.warning("The training data has no triple to learn from.")

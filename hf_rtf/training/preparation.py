"""Turns labelled texts into the labelled windows that a model trains and is scored on."""

import logging
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any

import torch
from datasets import Dataset, DatasetDict, Features, List, Value

from ..data.alignment import Placement, place_triples
from ..data.rows import ROW_NUMBER, Row, parse_row
from ..models.regions import decode_tags, tag_entities, tag_regions
from ..models.windows import Window, WindowCutter, sentence_stride
from ..scoring.triples import as_facts
from .metrics import pack_gold

logger = logging.getLogger(__name__)

Region = tuple[int, ...]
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
    for number, (row, triples, windows) in enumerate(zip(rows, placed, cut, strict=True), 1):
        starts, ends = [window.spans[0][0] for window in windows], [window.spans[-1][1] for window in windows]
        labels: list[set[Region]] = [set() for _ in windows]
        outcomes = []  # for each triple: the windows that hold it, and its regions in them
        for triple, placements in zip(row["triples"], triples, strict=True):
            holders = [
                (i, placement)
                for placement in placements
                for edges in [placement.subject + placement.object]
                for i in range(bisect_left(ends, max(edges)), bisect_right(starts, min(edges)))
                if triple["relation"] in relation_ids
            ]
            regions = [(i, (relation_ids[triple["relation"]], *u)) for i, p in holders if (u := _units(windows[i], p))]
            for i, region in regions:
                labels[i].add(region)
            outcomes.append((triple, placements, holders, regions))

        expressible = [_expressible(regions, model.config) for regions in labels]
        for triple, placements, holders, regions in outcomes:
            checks = {
                "have an entity that is not in the text": placements,
                "fit in no window (see window_sentences and window_pieces)": holders,
                f"have an entity that starts or ends inside a {model.config.unit} (see unit)": regions,
                "are entangled with another of their relation in a way that corner tags cannot express": any(
                    region in expressible[i] for i, region in regions
                ),
            }
            if cause := next((cause for cause, passed in checks.items() if not passed), None):
                lost[cause].append(f"row {row[ROW_NUMBER]} ({', '.join(as_facts([triple])[0])})")

        if not windows:  # a text without words still has gold to be scored against
            ids = cutter.prefix + cutter.suffix
            windows, labels = [Window(ids, [-1] * len(ids), [])], [set()]
        for window, window_labels, gold in zip(
            windows, labels, pack_gold(number, row, windows, relation_ids), strict=True
        ):
            yield {
                "input_ids": window.input_ids,
                "unit_ids": window.unit_ids,
                "labels": sorted(window_labels),
                "raw_labels": gold,
                "length": len(window.input_ids),
            }


def _units(window: Window, placement: Placement) -> list[int] | None:
    """The first and last unit of the subject and of the object, if those are exactly where they start and end."""
    units = []
    for start, end in (placement.subject, placement.object):
        first, last = bisect_left(window.spans, (start, 0)), bisect_left(window.spans, (end, 0)) - 1
        if first > last or window.spans[first][0] != start or window.spans[last][1] != end:
            return None
        units += [first, last]
    return units


def _expressible(regions: set[Region], config: Any) -> set[Region]:
    """The regions that come back from tagging and decoding."""
    if len({region[0] for region in regions}) == len(regions):  # each is alone in its relation's table
        return regions
    gold = torch.tensor([sorted(regions)])
    tags = tag_regions(gold).unique(dim=1)
    is_entity = tag_entities(gold, int(gold[..., 1:].max()) + 1) if config.use_entity_check else None
    return set(map(tuple, decode_tags(tags, torch.ones(tags.shape[:2]), is_entity)[0][0].tolist()))


def _report(lost: dict[str, list[str]], total: int) -> None:
    for cause, triples in lost.items():
        examples = "; ".join(triples[:5]) + ("; ... (the INFO log lists all)" if len(triples) > 5 else "")
        logger.warning("%d of %d training triples %s: %s", len(triples), total, cause, examples)
        for triple in triples[5:]:
            logger.info("%s", triple)
    if sum(map(len, lost.values())) == total:
        logger.warning("The training data has no triple to learn from.")

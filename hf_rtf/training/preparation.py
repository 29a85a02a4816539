"""Turns labelled texts into the labelled windows that a model trains and is scored on."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from datasets import Dataset, DatasetDict, Features, List, Value

from ..data.alignment import Placement, place_records
from ..data.fields import COMPLETE_FOR, Row, is_complete
from ..data.records import Record, records_of, triples_of
from ..data.rows import ROW_NUMBER, parse_row
from ..models.configuration_pointer import PointerConfig, checked_schema
from ..models.windows import WindowCutter
from .labelling import ArgumentLabeller, Labeller, RegionLabeller
from .metrics import pack_gold
from .settling import settle, settle_overlaps

logger = logging.getLogger(__name__)

_INTS = List(Value("int32"))
_FEATURES = Features(input_ids=_INTS, unit_ids=_INTS, labels=List(_INTS), raw_labels=_INTS, length=Value("int32"))


def relation_names(*splits: Iterable[Any]) -> list[str]:
    """The relations that occur in some labelled rows, sorted."""
    return list(record_schema(*splits))


def record_schema(*splits: Iterable[Any]) -> dict[str, list[str]]:
    """The record types that occur in some labelled rows, and the roles of each, sorted."""
    schema: dict[str, set[str]] = defaultdict(set)
    for record in (record for rows in splits for row in _parsed(rows, "data") for record in records_of(row)):
        schema[record["type"]].update(argument["role"] for argument in record["arguments"])
    return checked_schema(schema)


def prepare_splits(model: Any, **splits: Iterable[Any]) -> DatasetDict:
    """Each split's labelled rows as a Dataset of windows: `prepare_splits(model, train=rows, validation=rows)`.

    The split called `train` is special. It settles the settings that a new model leaves open; its relations must be
    known to the model; and its labels that cannot be learned are counted and logged. In every split all labels stay
    in the gold that `compute_metrics` scores against.
    """
    config, is_pointer = model.config, isinstance(model.config, PointerConfig)
    labeller = ArgumentLabeller(config) if is_pointer else RegionLabeller(config)
    rows = {name: _parsed(split, name) for name, split in splits.items()}
    if not is_pointer:
        rows = {name: [_with_triples(row) for row in split] for name, split in rows.items()}
    placed = {name: [place_records(row["text"], records_of(row)) for row in split] for name, split in rows.items()}
    if "train" in rows:
        _check_known(rows["train"], labeller, "record_schema" if is_pointer else "relation_names")
        _check_negatives(rows["train"], config.relations)
        settle(config, rows["train"], [fact[0] for row in placed["train"] for fact in row if fact])
        config.scores = None  # they are about to be out of date
    prepared = DatasetDict()
    for name in rows:
        lost: dict[str, list[str]] = defaultdict(list)
        windows = list(_labelled_windows(model, labeller, rows[name], placed[name], lost))
        if name == "train":
            settle_overlaps(config, (window["labels"] for window in windows))
            _report(lost, sum(map(len, placed[name])), "record" if is_pointer else "triple")
        else:
            windows.sort(key=lambda window: -window["length"])  # less padding; `compute_metrics` ignores order
        features = Features(**_FEATURES, **{"complete": List(Value("bool"))} if "complete" in windows[0] else {})
        prepared[name] = Dataset.from_list(windows, features=features)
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


def _with_triples(row: Row) -> Row:
    return {key: value for key, value in row.items() if key != "records"} | {"triples": triples_of(row)}


def _check_known(rows: list[Row], labeller: Labeller, lister: str) -> None:
    relations = {name for name, _ in labeller.slots}
    for row in rows:
        for name, role in ((record["type"], a["role"]) for record in records_of(row) for a in record["arguments"]):
            if (name, role) not in labeller.slots:
                lacking = f"role {role!r} in {name!r}" if name in relations else f"relation {name!r}"
                raise ValueError(
                    f"train row {row[ROW_NUMBER]} has the {lacking}, which the model lacks. "
                    f"Extend it with model.add_relations(hf_rtf.{lister}(train)), or with --add-relations."
                )


def _check_negatives(rows: list[Row], relations: list[str]) -> None:
    """A relation that is nowhere false would be found everywhere, even if unlabelled: relations share their scores."""
    if lacking := [name for name in relations if not any(is_complete(row, name) for row in rows)]:
        raise ValueError(
            f"No train row has {min(lacking)!r} in its {COMPLETE_FOR!r}, so nothing shows where that is false. "
            "Name it in the rows that label all of its facts."
        )


def _labelled_windows(
    model: Any, labeller: Labeller, rows: list[Row], placed: list[list[list[Placement]]], lost: dict[str, list[str]]
) -> Iterator[dict[str, Any]]:
    """The windows of all rows. Adds each fact that they cannot teach to `lost`, under its cause."""
    cutter = WindowCutter(model.tokenizer, model.config)
    cut, is_partial = cutter([row["text"] for row in rows]), any(COMPLETE_FOR in row for row in rows)
    for index, (row, placements, windows) in enumerate(zip(rows, placed, cut, strict=True)):
        known = [fact for fact in zip(records_of(row), placements, strict=True) if labeller.knows(fact[0])]
        labels, causes = labeller(windows, known)
        for (record, _), cause in zip(known, causes, strict=True):
            if cause:
                lost[cause.format(unit=model.config.unit)].append(f"row {row[ROW_NUMBER]} ({_spelled(record)})")
        if not windows:  # a text without words still has gold to be scored against
            windows, labels = [cutter.window([], [])], [labeller.rows(set())[0]]
        complete = {"complete": [is_complete(row, name) for name in model.config.relations]} if is_partial else {}
        for window, of_window, gold in zip(
            windows, labels, pack_gold(index, row, windows, labeller.slots), strict=True
        ):
            yield complete | {
                "input_ids": window.input_ids,
                "unit_ids": window.unit_ids,
                "labels": of_window,
                "raw_labels": gold,
                "length": len(window.input_ids),
            }


def _spelled(record: Record) -> str:
    first, *others = (argument["text"] for argument in record["arguments"])
    return ", ".join([first, record["type"], *others])


def _report(lost: dict[str, list[str]], total: int, noun: str) -> None:
    for cause, facts in lost.items():
        examples = "; ".join(facts[:5]) + ("; ... (the INFO log lists all)" if len(facts) > 5 else "")
        logger.warning("%d of %d training %ss %s: %s", len(facts), total, noun, cause, examples)
        for fact in facts[5:]:
            logger.info("%s", fact)
    if sum(map(len, lost.values())) == total:
        logger.warning("The training data has no %s to learn from.", noun)

"""Writes a text's triples into its windows as regions, and says why where it cannot."""

from bisect import bisect_left, bisect_right
from typing import Any

import torch

from ..data.alignment import Placement
from ..models.regions import decode_tags, tag_entities, tag_regions
from ..models.windows import Window

Region = tuple[int, ...]


def label_windows(
    windows: list[Window], triples: list[tuple[int, list[Placement]]], config: Any
) -> tuple[list[set[Region]], list[str | None]]:
    """Each window's regions; and for each (relation id, placements), why it cannot be learned, or None."""
    starts, ends = [window.spans[0][0] for window in windows], [window.spans[-1][1] for window in windows]

    def holders(placement: Placement) -> range:
        edges = placement.subject + placement.object
        return range(bisect_left(ends, max(edges)), bisect_right(starts, min(edges)))

    labels: list[set[Region]] = [set() for _ in windows]
    written = []
    for relation, placements in triples:
        found = [(i, _units(windows[i], placement)) for placement in placements for i in holders(placement)]
        written.append([(i, (relation, *units)) for i, units in found if units])
        for i, region in written[-1]:
            labels[i].add(region)
    expressible = [_expressible(regions, config) for regions in labels]

    def obstacle(placements: list[Placement], regions: list[tuple[int, Region]]) -> str | None:
        if not placements:
            return "have an entity that is not in the text"
        if not any(map(holders, placements)):
            return "fit in no window (see window_sentences and window_pieces)"
        if not regions:
            return f"have an entity that starts or ends inside a {config.unit} (see unit)"
        if not any(region in expressible[i] for i, region in regions):
            return "are entangled with another of their relation in a way that corner tags cannot express"
        return None

    return labels, [obstacle(placements, regions) for (_, placements), regions in zip(triples, written, strict=True)]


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

"""Writes a text's facts into its windows as a model's labels, and says why where it cannot."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import Any

import torch

from ..data.alignment import Placement
from ..data.records import Record
from ..models.entities import MAX_ENTITIES
from ..models.locating import argument_key
from ..models.modeling_pointer import MAX_ARGUMENTS
from ..models.paths import MAX_PATHS, MAX_STEPS
from ..models.regions import decode_tags, tag_entities, tag_regions
from ..models.segmentation import Span
from ..models.windows import PADDING, Window

Label = tuple[int, ...]
Written = tuple[Label, ...]  # a fact in a window: (slot, first unit, last unit) for each argument


class Labeller:
    """What both models' labels share. `slots` numbers each (relation or type, role) that the model has."""

    slots: dict[tuple[str, str], int]
    inexpressible: str

    def rows(self, facts: set[Written]) -> tuple[list[Label], set[Written]]:
        """A window's labels, and those of its facts that the model could give back."""
        raise NotImplementedError

    def knows(self, record: Record) -> bool:
        return all((record["type"], argument["role"]) in self.slots for argument in record["arguments"])

    def __call__(
        self, windows: list[Window], facts: list[tuple[Record, list[Placement]]]
    ) -> tuple[list[list[Label]], list[str | None]]:
        """Each window's labels; and for each fact, why it cannot be learned, or None."""
        starts, ends = [window.spans[0][0] for window in windows], [window.spans[-1][1] for window in windows]

        def views(record: Record, placement: Placement) -> Iterator[tuple[int, Written | None, bool]]:
            """Each window that holds most of the arguments, those as labels, and whether they are all."""
            slots = [self.slots[record["type"], argument["role"]] for argument in record["arguments"]]
            edges = [edge for span in placement.spans for edge in span]
            for i in range(bisect_left(ends, min(edges)), bisect_right(starts, max(edges))):
                held = [
                    (s, (a, b))
                    for s, (a, b) in zip(slots, placement.spans, strict=True)
                    if starts[i] <= a < b <= ends[i]
                ]
                if 2 * len(held) > len(slots):
                    yield i, _written(windows[i], held), len(held) == len(slots)

        seen = [[view for placement in placements for view in views(record, placement)] for record, placements in facts]
        in_window: list[set[Written]] = [set() for _ in windows]
        for i, written, _ in (view for of_fact in seen for view in of_fact):
            if written:
                in_window[i].add(written)
        labelled = list(map(self.rows, in_window))

        def obstacle(placements: list[Placement], whole: list[tuple[int, Written | None]]) -> str | None:
            if not placements:
                return "have an entity that is not in the text"
            if not whole:
                return "fit in no window (see window_sentences and window_pieces)"
            if not any(written for _, written in whole):
                return "have an entity that starts or ends inside a {unit} (see unit)"
            return None if any(written in labelled[i][1] for i, written in whole) else self.inexpressible

        wholes = ([(i, written) for i, written, is_whole in of_fact if is_whole] for of_fact in seen)
        return [rows for rows, _ in labelled], [obstacle(f[1], whole) for f, whole in zip(facts, wholes, strict=True)]


def _written(window: Window, arguments: list[tuple[int, Span]]) -> Written | None:
    """The arguments in units, if each starts and ends exactly where one does."""
    written = []
    for slot, (start, end) in arguments:
        first, last = bisect_left(window.spans, (start, 0)), bisect_left(window.spans, (end, 0)) - 1
        if first > last or window.spans[first][0] != start or window.spans[last][1] != end:
            return None
        written.append((slot, first, last))
    return tuple(written)


class RegionLabeller(Labeller):
    inexpressible = "are entangled with another of their relation in a way that corner tags cannot express"

    def __init__(self, config: Any) -> None:
        self.checks_entities = config.use_entity_check
        self.slots = {(name, side): i for i, name in enumerate(config.relations) for side in ("subject", "object")}

    def rows(self, facts: set[Written]) -> tuple[list[Label], set[Written]]:
        regions = {subject + object_[1:]: (subject, object_) for subject, object_ in facts}
        if len({region[0] for region in regions}) == len(regions):  # each is alone in its relation's table
            return sorted(regions), facts
        gold = torch.tensor([sorted(regions)])
        tags = tag_regions(gold).unique(dim=1)
        is_entity = tag_entities(gold, int(gold[..., 1:].max()) + 1) if self.checks_entities else None
        decoded = set(map(tuple, decode_tags(tags, torch.ones(tags.shape[:2]), is_entity)[0][0].tolist()))
        return sorted(regions), {fact for region, fact in regions.items() if region in decoded}


class ArgumentLabeller(Labeller):
    inexpressible = (
        f"pass a limit of {MAX_STEPS} arguments a record, "
        f"or of {MAX_PATHS} records, {MAX_ENTITIES} entities and {MAX_ARGUMENTS} arguments a window"
    )

    def __init__(self, config: Any) -> None:
        self.slots = {slot: i for i, slot in enumerate(config.slots)}

    def rows(self, facts: set[Written]) -> tuple[list[Label], set[Written]]:
        paths = sorted({tuple(sorted(set(fact), key=lambda a: (*a[1:], a[0]))) for fact in facts})
        rows: list[Label] = [(argument_key(a[0], not i), *a[1:]) for path in paths for i, a in enumerate(path)]
        fits = len(paths) <= MAX_PATHS and len(set().union(*paths)) <= MAX_ENTITIES and len(rows) <= MAX_ARGUMENTS
        # A window without records has a row of padding, from which the collator learns the labels' width.
        return rows or [(PADDING,) * 3], {fact for fact in facts if fits and len(set(fact)) <= MAX_STEPS}

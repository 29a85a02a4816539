"""The settings of an RTF model."""

from collections import Counter
from dataclasses import field
from typing import Any

from .configuration_base import NO_AUGMENTATION, ExtractionConfig


class RTFConfig(ExtractionConfig):
    """
    Args, beyond those of `ExtractionConfig`:
        relations: The relation names, in the order of their weights.
        property_ids: The Wikidata ids of those relations that have one, by name.
        table_size: The width of a cell of the pair table.
        convolution_size: The inner width of the convolution block.
        use_convolution: False is the paper's "w/o CB" ablation.
        use_relation_residual: False is "w/o RR": every relation scores a cell by itself, with no shared score.
        exclusive_tags: True is the paper's softmax, one tag a cell. By default each tag competes only
            with None, so that a cell can be a corner of two regions.
        use_entity_check: Also learn which runs of units are entities, and pair only corners that enclose two.
            False decodes exactly as the paper does.
        keep_overlaps: False reports only the best of a relation's triples whose subjects overlap and whose objects
            overlap, such as "Beatles" and "the Beatles". None reads as False until training data settles it.
        max_distance: A cell is told how far apart its two units are, up to this. The paper has 0.
        product_heads: A cell also gets this many dot products of its two units, as in attention. The paper has 0.
        use_cell_veto: A cell can also lower each relation's score by itself. The paper's cells treat all alike.
        gold_weight: The weight of a gold tag in the loss. Above 1 it trades precision for recall. The paper has 1.
        loss_cells: How many cells a window adds to the loss beyond its gold ones, the hardest first. None is all.
    """

    model_type = "rtf"

    relations: list[str] = field(default_factory=list)
    property_ids: dict[str, str] | None = None
    table_size: int = 128
    convolution_size: int = 64
    use_convolution: bool = True
    use_relation_residual: bool = True
    exclusive_tags: bool = False
    use_entity_check: bool = True
    keep_overlaps: bool | None = True
    max_distance: int = 16
    product_heads: int = 8
    use_cell_veto: bool = True
    gold_weight: float = 2.0
    loss_cells: int | None = 48

    def __post_init__(self, **kwargs: Any) -> None:
        if isinstance(self.relations, str) or not all(isinstance(name, str) for name in self.relations):
            raise TypeError(f"relations must be a list of names, not {self.relations!r}.")
        self.relations = list(self.relations)
        if repeated := [name for name, count in Counter(self.relations).items() if count > 1]:
            raise ValueError(f"relations lists {repeated[0]!r} more than once.")
        if self.format_version == 1:
            self.product_heads, self.use_cell_veto = 0, False
        super().__post_init__(**kwargs)

    @classmethod
    def presets(cls, hidden_size: int) -> dict[str, dict[str, Any]]:
        paper = {
            "table_size": hidden_size,
            "convolution_size": hidden_size,
            "unit": "piece",
            "exclusive_tags": True,
            "use_entity_check": False,
            "max_distance": 0,
            "product_heads": 0,
            "use_cell_veto": False,
            "gold_weight": 1.0,
            "loss_cells": None,
            "tune_threshold": False,
            **NO_AUGMENTATION,
        }
        return super().presets(hidden_size) | {"paper": paper}

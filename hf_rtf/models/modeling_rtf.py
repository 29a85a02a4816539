"""RTF: region-based table filling (An et al.), computed without its length x length x relations table.

A tag's score in a cell is a part shared by all relations, plus a row term and a column term for each
relation. Their maxima bound the cell's best score, so only the few cells with a high bound are scored in full.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import initialization
from transformers.utils import ModelOutput

from .configuration_rtf import RTFConfig
from .locating import locate_triples
from .logits import binary_loss, top_above
from .margins import Margins, PlainMargins, ResidualMargins
from .modeling_base import ExtractionModel
from .regions import KINDS, decode_tags, tag_entities, tag_regions
from .windows import PADDING

MAX_TAGS = 512  # in a window; past that, the best are kept, so an untrained model decodes quickly too
ENTITY_SLACK = 1.0  # the entity check only vetoes, so it passes logits this far below the threshold's
_LABELS = 1 + len(KINDS)  # None first
_NONE_BIAS = 6.0  # nearly every cell is None, so a new model starts out saying so
_VETO_BIAS = 2.0  # a new model vetoes little
_PRODUCT_SIZE = 32
_SIDE_STEP = 4


@dataclass
class RTFOutput(ModelOutput):
    """`regions` [batch, count, 5] as in regions.py, and their `scores` [batch, count]. In training, only `loss`."""

    loss: Tensor | None = None
    regions: Tensor | None = None
    scores: Tensor | None = None


class ConvolutionBlock(nn.Module):
    """Equation 3. With channels last, a 1 x 1 convolution is a linear layer."""

    def __init__(self, size: int, inner: int) -> None:
        super().__init__()
        self.reduce = nn.Sequential(nn.Linear(size, inner), nn.LayerNorm(inner), nn.ReLU(inplace=True))
        self.convolve = nn.Conv2d(inner, inner, 3, padding=1)
        self.expand = nn.Sequential(
            nn.LayerNorm(inner),
            nn.ReLU(inplace=True),
            nn.Linear(inner, size),
            nn.LayerNorm(size),
            nn.ReLU(inplace=True),
        )

    def forward(self, table: Tensor, real: Tensor) -> Tensor:
        inner = self.reduce(table) * real[..., None]  # padding must look like the table's edge
        inner = self.convolve(inner.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        change = self.expand(inner)
        return table + change if change.requires_grad else change.add_(table)  # a new table is slow to allocate


class Products(nn.Module):
    """Dot products of each pair of units, mixed to a cell's width. A sum of two units cannot say that they match."""

    def __init__(self, hidden: int, heads: int, size: int) -> None:
        super().__init__()
        self.project = nn.Linear(hidden, 2 * heads * _PRODUCT_SIZE)
        self.mix = nn.Linear(heads, size, bias=False)

    def forward(self, units: Tensor) -> Tensor:
        rows, columns = self.project(units).unflatten(-1, (2, -1, _PRODUCT_SIZE)).unbind(2)
        return self.mix(torch.einsum("bihd,bjhd->bijh", rows * _PRODUCT_SIZE**-0.5, columns).contiguous())


class ClassifierLayer(nn.Linear):
    """Gives each tag's margin over None, [..., groups, kinds]. Groups are outermost, so more can be appended."""

    def forward(self, vectors: Tensor) -> Tensor:
        logits = super().forward(vectors).unflatten(-1, (-1, _LABELS)).float()
        return logits[..., 1:] - logits[..., :1]


class RTFForTripleExtraction(ExtractionModel):
    """Start one with `from_encoder(name, relations=[...])`."""

    config: RTFConfig
    config_class = RTFConfig

    def __init__(self, config: RTFConfig) -> None:
        super().__init__(config)
        if not config.relations:
            raise ValueError("An RTF model needs at least one relation: pass relations=[...].")
        hidden, size = config.encoder_config.hidden_size, config.table_size
        self.pair = nn.Linear(hidden, 2 * size)
        self.distance = nn.Embedding(2 * config.max_distance + 1, size) if config.max_distance else None
        self.products = Products(hidden, config.product_heads, size) if config.product_heads else None
        self.convolution = ConvolutionBlock(size, config.convolution_size) if config.use_convolution else None
        self.shared = ClassifierLayer(size, _LABELS) if config.use_relation_residual else None
        inputs, terms = (hidden, 2) if config.use_relation_residual else (size, 1)  # a row term and a column term
        self.per_relation = ClassifierLayer(inputs, len(config.relations) * terms * _LABELS)
        has_veto = config.use_cell_veto and config.use_relation_residual
        self.veto = nn.Linear(size, len(config.relations)) if has_veto else None
        self.entity = nn.Linear(size, 1) if config.use_entity_check else None
        self.post_init()

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        if module is self.entity:
            initialization.constant_(module.bias, -_NONE_BIAS)
        if module is self.veto:
            initialization.constant_(module.bias, _VETO_BIAS)
        if self.products is not None and module is self.products.mix:
            initialization.normal_(module.weight, std=0.2)
        if not isinstance(module, ClassifierLayer):
            return
        if module is not self.shared:
            initialization.zeros_(module.weight)
        if module is self.shared or self.shared is None:
            initialization.copy_(module.bias, _NONE_BIAS * (torch.arange(len(module.bias)) % _LABELS == 0))

    def add_relations(self, names: Iterable[str]) -> None:
        """Extend the model by those of `names` that it lacks. The relations it has keep their weights."""
        relations = list(dict.fromkeys([*self.config.relations, *([names] if isinstance(names, str) else names)]))
        added = len(relations) - len(self.config.relations)
        # A zero residual would make a new relation fire on every pair that the shared score likes.
        outputs = self.per_relation.out_features // len(self.config.relations) * added
        _append_outputs(self.per_relation, _NONE_BIAS * (torch.arange(outputs) % _LABELS == 0))
        if self.veto is not None:
            _append_outputs(self.veto, torch.full((added,), _VETO_BIAS))
        self.config.relations = relations

    def locate(self, text: str, spans: Any, found: Any) -> list[dict[str, Any]]:
        return locate_triples(text, spans, found, self.config.relations)

    def forward(
        self,
        input_ids: Tensor,
        unit_ids: Tensor,
        attention_mask: Tensor | None = None,
        labels: Tensor | None = None,
        raw_labels: Tensor | None = None,
        threshold: Tensor | float | None = None,
        complete: Tensor | None = None,
    ) -> RTFOutput:
        """
        Args:
            input_ids, unit_ids, attention_mask: [batch, pieces], as in `Window`.
            labels: The gold regions, [batch, count, 5].
            raw_labels: Unused here; naming them makes Trainer hand them to `compute_metrics`.
            threshold: The lowest score to return, instead of the config's.
            complete: Whether a window labels every fact of a relation, [batch, relations]. By default all do.
        """
        windows = input_ids.shape[0]
        input_ids, unit_ids, attention_mask, labels, none_weights, complete = self.augment(
            complete, input_ids=input_ids, unit_ids=unit_ids, attention_mask=attention_mask, labels=labels
        )
        margins, entities = self.score_cells(*_in_few_shapes(*self.encode_units(input_ids, attention_mask, unit_ids)))
        loss = None
        if labels is not None:
            loss = self.tag_loss(margins, labels, none_weights[:, None] * complete)
            if entities is not None:  # the fewer relations a window is complete for, the more entities it leaves out
                runs, weights = margins.real.triu(), complete.float().mean(1)[:, None, None].expand_as(entities)
                loss = loss + binary_loss(entities[runs], tag_entities(labels, margins.side)[runs], 1.0, weights[runs])
            loss = loss / windows
            if self.training:
                return RTFOutput(loss=loss)
        regions, scores = self._decode(margins, entities, self.config.threshold if threshold is None else threshold)
        if labels is not None:  # one width for all, or DataParallel could not gather an evaluation batch
            missing = MAX_TAGS - scores.shape[1]
            regions, scores = (
                functional.pad(regions, (0, 0, 0, missing), value=PADDING),
                functional.pad(scores, (0, missing)),
            )
        return RTFOutput(loss=loss, regions=regions, scores=scores)

    def tag_scores(self, input_ids: Tensor, unit_ids: Tensor, attention_mask: Tensor | None = None) -> Tensor:
        """Every score, [batch, units, units, relations, kinds]: for looking at, as extraction needs few of them."""
        margins, _ = self.score_cells(*self.encode_units(input_ids, attention_mask, unit_ids))
        cells = torch.arange(margins.side**2, device=input_ids.device).expand(len(input_ids), -1)
        return margins.at(cells).sigmoid().unflatten(1, margins.real.shape[1:])

    def score_cells(self, units: Tensor, real_units: Tensor) -> tuple[Margins, Tensor | None]:
        """From `encode_units`: the cells' margins, and logits [batch, i, j] that the units i to j are an entity."""
        real = real_units[:, :, None] & real_units[:, None]
        table = self._table(units, real)
        if self.shared is None:
            margins: Margins = PlainMargins(table, real, self.per_relation)
        else:
            margins = ResidualMargins(table, real, self.shared(table), self.per_relation(units), self.veto)
        return margins, None if self.entity is None else self.entity(table)[..., 0].float()

    def _table(self, units: Tensor, real: Tensor) -> Tensor:
        """[batch, units, units, table_size], with subjects along the rows."""
        rows, columns = self.pair(units).chunk(2, -1)
        table = rows[:, :, None] + columns[:, None]  # equation 2 is linear before its ReLU
        if self.distance is not None:
            position, limit = torch.arange(units.shape[1], device=units.device), self.config.max_distance
            table += self.distance((position[:, None] - position).clamp(-limit, limit) + limit)
        if self.products is not None:
            table += self.products(units)
        table = table.relu_()
        return table if self.convolution is None else self.convolution(table, real)

    def tag_loss(self, margins: Margins, labels: Tensor, none_weights: Tensor) -> Tensor:
        """Equation 6 over each window's gold cells and its hardest others, as a sum.

        `none_weights` is [batch, relations].
        """
        relation, row, column, kind = tag_regions(labels).unbind(-1)
        window, tag = (relation >= 0).nonzero(as_tuple=True)
        relation, kind, cell = relation[window, tag], kind[window, tag], (row * margins.side + column)[window, tag]
        is_gold = torch.zeros_like(margins.bound, dtype=torch.bool)
        is_gold[window, cell] = True
        others = is_gold.shape[1] if self.config.loss_cells is None else self.config.loss_cells
        quota = is_gold.sum(1, keepdim=True) + others
        cells = margins.bound.masked_fill(is_gold, torch.inf).topk(min(int(quota.max()), is_gold.shape[1])).indices
        within_quota = torch.arange(cells.shape[1], device=cells.device) < quota
        scores = margins.at(cells).masked_fill(~within_quota[..., None, None], -torch.inf)
        gold = torch.zeros_like(scores, dtype=torch.bool)
        gold[window, (cells[window] == cell[:, None]).int().argmax(1), relation, kind] = True

        none_weights = none_weights[:, None, :, None]
        if self.config.exclusive_tags:  # equation 5; None's margin is 0, and two gold tags share their cell
            share = gold / gold.sum(-1, keepdim=True).clamp(min=1)
            normaliser = functional.pad(scores, (1, 0)).logsumexp(-1, keepdim=True)
            gold_loss = ((normaliser - scores)[gold] * share[gold]).sum()
            return (normaliser * none_weights)[~gold.any(-1)].sum() + self.config.gold_weight * gold_loss
        return binary_loss(scores, gold, self.config.gold_weight, none_weights)

    @torch.no_grad()
    def _decode(self, margins: Margins, entities: Tensor | None, threshold: Tensor | float) -> tuple[Tensor, Tensor]:
        # Corners pair up at the model's own threshold, so that a stricter one only removes triples.
        cut = torch.as_tensor(threshold, dtype=torch.float32).clamp(max=self.config.threshold).logit()
        cells = top_above(margins.bound, cut, MAX_TAGS).indices
        scores = margins.at(cells)
        if self.config.exclusive_tags:
            scores = scores.masked_fill(scores < scores.amax(-1, keepdim=True), -torch.inf)
        best, index = top_above(scores.flatten(1), cut, MAX_TAGS)
        of_cell = len(self.config.relations) * len(KINDS)
        slot, relation, kind = index // of_cell, index % of_cell // len(KINDS), index % len(KINDS)
        tags = torch.stack([relation, *margins.places(cells.gather(1, slot)), kind], -1)
        tags = tags.masked_fill((best <= cut)[..., None], PADDING)
        is_entity = None if entities is None else entities > cut - ENTITY_SLACK
        regions, scores = decode_tags(tags, best.sigmoid(), is_entity, bool(self.config.keep_overlaps))
        weak = scores < threshold
        return regions.masked_fill(weak[..., None], PADDING), scores.masked_fill(weak, 0)


def _in_few_shapes(units: Tensor, real: Tensor) -> tuple[Tensor, Tensor]:
    """In bf16, a CPU compiles and keeps a dozen kernels for each size of table. A little padding costs less."""
    if not (units.is_cpu and units.dtype == torch.bfloat16):
        return units, real
    missing = -units.shape[1] % _SIDE_STEP
    return functional.pad(units, (0, 0, 0, missing)), functional.pad(real, (0, missing))


def _append_outputs(layer: nn.Linear, bias: Tensor) -> None:
    """Give `layer` more outputs, with that bias and zero weights."""
    layer.weight = nn.Parameter(functional.pad(layer.weight.detach(), (0, 0, 0, len(bias))))
    layer.bias = nn.Parameter(torch.cat([layer.bias.detach(), bias.to(layer.bias)]))
    layer.out_features += len(bias)
